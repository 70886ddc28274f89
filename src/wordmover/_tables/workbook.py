"""Reading one sheet of an Excel or OpenDocument workbook. No formula is run: its saved value is read."""

import zipfile
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from wordmover._support import limits
from wordmover._support.errors import LimitError, OptionError, Setting, warn
from wordmover._support.source import Source
from wordmover._support.wording import counted
from wordmover._tables.arrow import table_of
from wordmover._tables.cells import cell_text, whole_number
from wordmover._tables.column_names import find_column, list_columns
from wordmover._tables.delimited import HeaderHints, find_layout
from wordmover._tables.dialect import FileRow, find_header
from wordmover._tables.table import Table
from wordmover._tables.workbook_xml import Place, SheetFacts, reference, sheet_facts

_FIRST_ROWS = 50  # the header is searched for in this many rows
_MOST_EMPTY = 50  # a large sheet may span at most this many cells for each filled one
_Rows = dict[int, list[Any]]  # the cells of each row that has any, by its number from 0
_Merged = list[tuple[Place, Place]]


def read_workbook(source: Source, sheet: str | None, wanted: HeaderHints) -> Table:
    rows, merged = _read_sheet(source, sheet)
    if wanted.has_header:
        _join_header_rows(rows, merged, wanted)
    texts = _as_texts(rows)
    _, columns, _, lines = find_layout(source.name, lambda _: iter(texts), wanted, False)
    # A cell that is merged across rows gives its value to each of those rows.
    for (top, at), (bottom, _) in merged:
        if at in columns and lines and top >= lines[0] - 1 and top in rows:
            for below in filter(rows.__contains__, range(top + 1, bottom + 1)):
                rows[below][at] = rows[top][at]
    cells = [{column: rows[line - 1][at] for at, column in columns.items()} for line in lines]
    return Table(source.name, table_of(lambda: cells, columns.values()), lines, "row", wanted.has_header)


def _as_texts(rows: _Rows) -> list[FileRow]:
    typed = (FileRow(at + 1, [cell_text(cell).strip() for cell in row]) for at, row in rows.items())
    return [row for row in typed if row.filled]


def _join_header_rows(rows: _Rows, merged: _Merged, wanted: HeaderHints) -> None:
    """Merge a header of two rows into one, in place.

    For example, a merged cell "price" above "net" and "gross" gives "price net" and "price gross".
    """
    header = find_header(_as_texts(dict(islice(rows.items(), _FIRST_ROWS))), wanted.named, wanted.usual)
    top = header.line - 1 if header else -1
    groups = [(left, right) for (row, left), (last, right) in merged if row == last == top and right > left]
    below = rows.get(top + 1)
    if not (groups and below):
        return
    grouped = {at: left for left, right in groups for at in range(left, min(right + 1, len(below)))}
    if all(isinstance(cell, str) if at in grouped else cell is None for at, cell in enumerate(below)):
        names = rows[top]
        rows[top] = [
            f"{names[grouped[at]]} {below[at]}" if at in grouped else name for at, name in enumerate(names)
        ]
        del rows[top + 1]


def _read_sheet(source: Source, sheet: str | None) -> tuple[_Rows, _Merged]:
    """Return the rows and the merged ranges of this sheet, or else of the only one with any cells."""
    import python_calamine as calamine

    try:
        with source.open() as file:
            facts = {}
            is_open_document = False
            if zipfile.is_zipfile(file):
                archive = zipfile.ZipFile(file)
                limits.check_unzipped(sum(each.file_size for each in archive.infolist()), source.name)
                facts = sheet_facts(archive)
                is_open_document = "content.xml" in archive.namelist()
            if sheet is None or is_open_document:
                to_check = list(facts)
            else:
                chosen = find_column(str(sheet), list(facts))
                to_check = [chosen] if chosen else []
            for name in to_check:
                _check_extent(facts[name], name, source.name)
            file.seek(0)
            book = calamine.load_workbook(file)
        name = _choose_sheet(book, sheet, source.name)
        found = book.get_sheet_by_name(name, load_merged_cells=not is_open_document)
        chosen_facts = facts.get(name, SheetFacts())
        merged = chosen_facts.merged if is_open_document else found.merged_cell_ranges
        grid = found.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    except (calamine.CalamineError, zipfile.BadZipFile, ParseError, KeyError) as error:
        raise ValueError(
            f"{source.name} is no workbook that can be read, or has a password: {error}"
        ) from None
    width = max([len(grid[0]) if grid else 0, *(column + 1 for _, column in chosen_facts.shown)])
    rows = {
        at: [_value(cell, calamine) for cell in row] + [None] * (width - len(row))
        for at, row in enumerate(grid)
        if row.count(None) < len(row)
    }
    for (row, column), text in chosen_facts.shown.items():
        rows.setdefault(row, [None] * width)[column] = text
    if formulas := chosen_facts.formulas:
        warn(
            f"{source.name} has {counted(len(formulas), 'formula')} with no saved value, such as in "
            f"{reference(formulas[0])}. Each is read as its own text. Save the file in a spreadsheet "
            "program to get their values."
        )
    return dict(sorted(rows.items())), merged


def _value(cell: Any, calamine: Any) -> Any:
    if isinstance(cell, calamine.CellError):
        return cell.value  # such as "#N/A"
    return None if cell == "" else whole_number(cell)  # a workbook stores every number as a float


def _choose_sheet(book: Any, sheet: str | None, file_name: str) -> str:
    import python_calamine as calamine

    shown = [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
    if sheet is not None:
        names = list(filter(None, [find_column(str(sheet), book.sheet_names)]))
    elif len(shown) > 1:
        names = [name for name in shown if book.get_sheet_by_name(name, load_merged_cells=False).height]
        names = names or shown[:1]
    else:
        names = shown
    if len(names) != 1:
        choices = f" from the sheets of {file_name}: {list_columns(shown)}."
        raise OptionError("sheet", "Choose with ", Setting("sheet"), choices)
    return str(names[0])


def _check_extent(facts: SheetFacts, sheet: str, file_name: str) -> None:
    """Raise LimitError if a sheet is very large and almost empty.

    calamine allocates every cell up to the last filled one, so one distant stray cell could take gigabytes.
    """
    rows, columns = facts.size
    if rows * columns > max(limits.SPARSE_SHEET_CELLS, _MOST_EMPTY * facts.filled):
        last_cell = reference((rows - 1, columns - 1))
        raise LimitError(
            f"The sheet {sheet!r} of {file_name} reaches to {last_cell}, but has only "
            f"{counted(facts.filled, 'filled cell')}. Delete the stray cells below and beside the table."
        )
