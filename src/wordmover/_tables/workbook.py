"""Reading one sheet of an Excel or OpenDocument workbook. No formula is run: its saved value is read."""

import zipfile
from typing import Any

from wordmover._support import limits
from wordmover._support.errors import OptionError, Setting
from wordmover._support.source import Source
from wordmover._tables.arrow import table_of
from wordmover._tables.cells import cell_text, whole_number
from wordmover._tables.column_names import find_column, list_columns
from wordmover._tables.delimited import HeaderHints, find_layout
from wordmover._tables.dialect import FileRow
from wordmover._tables.table import Table


def read_workbook(source: Source, sheet: str | None, wanted: HeaderHints) -> Table:
    name, (grid, merged) = source.name, _sheet(source, sheet)
    grid = [list(map(whole_number, row)) for row in grid]  # a workbook stores every number as a float
    typed = (FileRow(line, [cell_text(cell).strip() for cell in row]) for line, row in enumerate(grid, 1))
    rows = [row for row in typed if row.filled]
    _, columns, _, lines = find_layout(name, lambda _: iter(rows), wanted, False)
    for (top, at), (bottom, _) in merged:  # a cell that is merged downwards holds for each of its rows
        if at in columns and lines and top >= lines[0] - 1:
            for row in grid[top + 1 : bottom + 1]:
                row[at] = grid[top][at]
    cells = [{column: _value(grid[line - 1][at]) for at, column in columns.items()} for line in lines]
    return Table(name, table_of(lambda: cells, columns.values()), lines, "row", wanted.has_header)


def _value(cell: Any) -> Any:
    return None if cell == "" else cell


def _sheet(source: Source, sheet: str | None) -> tuple[list[list[Any]], list[Any]]:
    """Return the rows and the merged ranges of this sheet, or else of the only one with any cells."""
    import python_calamine as calamine

    try:
        with source.open() as file:
            if zipfile.is_zipfile(file):
                limits.check_unzipped(
                    sum(each.file_size for each in zipfile.ZipFile(file).infolist()), source.name
                )
            file.seek(0)
            book = calamine.load_workbook(file)
        shown = [
            each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible
        ]
        if sheet is None:
            names = [name for name in shown if book.get_sheet_by_name(name).height] or shown[:1]
        else:
            names = list(filter(None, [find_column(str(sheet), book.sheet_names)]))
        if len(names) != 1:
            raise OptionError(
                "sheet",
                "Choose with ",
                Setting("sheet"),
                f" from the sheets of {source.name}: {list_columns(shown)}.",
            )
        found = book.get_sheet_by_name(names[0])
        return found.to_python(skip_empty_area=False), found.merged_cell_ranges or []
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"{source.name} is no workbook that can be read, or has a password: {error}"
        ) from None
