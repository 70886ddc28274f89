"""Reading CSV and TSV files, whose cells are kept as text. Workbooks share the search for the header."""

import re
from array import array
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from wordmover._support.errors import warn
from wordmover._support.source import Source
from wordmover._tables.arrow import Mark, from_cells, marked
from wordmover._tables.column_names import distinct_names
from wordmover._tables.dialect import FileRow, RowError, find_dialect, find_header, records, untrimmed
from wordmover._tables.table import Table

_FENCE = "```"


class HeaderHints(NamedTuple):
    """The hints that help to find a file's header row."""

    has_header: bool
    named: Collection[str]  # the columns that the user asked for, normalised by `name_key`
    usual: Collection[str]  # the names that a header is likely to have


class HeaderLayout(NamedTuple):
    header: FileRow
    columns: dict[int, str]  # each column's name, by its position
    body: Callable[[], Iterator[FileRow]]
    lines: "array[int]"


def read_delimited(source: Source, separator: str, wanted: HeaderHints) -> Table:
    try:
        dialect = find_dialect(source, separator, {*wanted.named, *wanted.usual}, wanted.has_header)

        def rows(keeps_empty: bool) -> Iterator[FileRow]:
            skipped = 1 if dialect.is_declared else 0  # the "sep=" line
            return islice(records(source.lines(), dialect, keeps_empty=keeps_empty), skipped, None)

        # Only TSV rows may be ragged. In CSV, an extra cell is more likely an unquoted comma in a text.
        header, columns, body, lines = find_layout(source.name, rows, wanted, dialect.separator == "\t")
    except RowError as error:
        raise ValueError(f"{source.name}, {error}") from None
    # Spaces around the names show that spaces around the cells are only there to line them up.
    is_aligned = wanted.has_header and bool(columns) and untrimmed(header, dialect) != header.cells
    width = len(header.cells)

    def cells(row: FileRow) -> list[str | None]:
        values = row.cells if is_aligned else untrimmed(row, dialect)
        # A short row gets empty cells up to the header's width, and nulls beyond it.
        if len(values) < width:
            values = values + [""] * (width - len(values))
        return [values[at] if at < len(values) else None for at in columns]

    unnamed = {at for at in columns if at < width and not header.cells[at]}
    marks = {at: Mark.PADDED | (Mark.UNNAMED if at in unnamed else Mark(0)) for at in columns}
    fields = [marked(name, pa.string(), marks[at]) for at, name in columns.items()]
    return Table(source.name, from_cells(fields, map(cells, body())), lines, guessed_header=wanted.has_header)


def find_layout(
    name: str, rows: Callable[[bool], Iterator[FileRow]], wanted: HeaderHints, may_be_ragged: bool
) -> HeaderLayout:
    """Find the header, and check the rows below it.

    `rows(keeps_empty)` iterates over the file. With True, it includes rows that are one quoted empty cell.
    """
    if (first := next(rows(False), None)) is None:
        return HeaderLayout(FileRow(0, []), {}, lambda: iter(()), array("q"))
    if wanted.has_header:
        header = find_header(rows(False), wanted.named, wanted.usual) or first
    else:
        header = FileRow(0, [str(number + 1) for number in range(len(first.cells))])
    # A table copied from a web page may be wrapped in a Markdown code fence. It counts as a fence only
    # directly above the header; anywhere else, backticks are ordinary text.
    is_fenced = header.line == first.line + 1 and re.fullmatch(f"{_FENCE}[a-z]*", first.typed.strip())
    if header.line > first.line and not is_fenced:
        warn(f"{name}: took line {header.line} as the header, and skipped what is above it.")
    width = len(header.cells)

    def body() -> Iterator[FileRow]:
        below = (row for row in rows(width == 1) if row.line > header.line)
        return _without_closing_fence(below) if is_fenced else below

    is_ragged = may_be_ragged and not wanted.has_header
    needed = max(at for at, cell in enumerate(header.cells, 1) if cell)
    if is_ragged:
        needed = max((int(each) for each in wanted.named if re.fullmatch("[0-9]{1,7}", each)), default=needed)
    lines, used = _survey(name, header, body(), needed, is_ragged)
    if is_ragged:
        last_column = max([width - 1, *used])
        return HeaderLayout(header, {at: str(at + 1) for at in range(last_column + 1)}, body, lines)
    return HeaderLayout(header, _name_columns(header.cells, used), body, lines)


def _without_closing_fence(rows: Iterator[FileRow]) -> Iterator[FileRow]:
    last = next(rows, None)
    for row in rows:
        yield last or row
        last = row
    if last and last.typed.strip() != _FENCE:
        yield last


def _survey(
    name: str, header: FileRow, body: Iterator[FileRow], needed: int, is_ragged: bool
) -> "tuple[array[int], set[int]]":
    """Return each row's line number, and the columns that hold data from the first unnamed one onwards.

    Warn about rows with fewer than `needed` cells. Unless the table is ragged, raise ValueError for a row
    with data beyond the header's width.
    """
    width = len(header.cells)
    first_unnamed = header.cells.index("") if "" in header.cells else width
    lines = array("q")
    used: set[int] = set()
    short = first_short = 0
    for line, cells, _ in body:
        lines.append(line)
        if any(cells[width:]) and not is_ragged:
            raise ValueError(
                f"{name}, line {line}: {len(cells)} cells under {width} columns. "
                'Put a cell that holds the separator in "quotes".'
            )
        if len(cells) < needed:
            short += 1
            first_short = first_short or line
        if len(cells) > first_unnamed:
            used.update(at for at in range(first_unnamed, len(cells)) if cells[at])
    if short:
        others = f" (and {short - 1:,} more)" if short > 1 else ""
        warn(f"{name}, line {first_short}{others}: fewer cells than columns. The last ones are left empty.")
    return lines, used


def _name_columns(header: list[str], used: set[int]) -> dict[int, str]:
    """Return a distinct name for each column, by position.

    Columns with neither a name nor any data, such as those from a trailing separator, are left out.
    """
    named = [at for at, cell in enumerate(header) if cell]
    unnamed = [at for at, cell in enumerate(header) if not cell and at in used]
    names = distinct_names([*(header[at] for at in named), *(f"column_{at + 1}" for at in unnamed)])
    return dict(sorted(zip(named + unnamed, names, strict=True)))
