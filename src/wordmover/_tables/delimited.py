"""Reading rows of cells under a header: CSV and TSV, whose cells stay as they were typed, and workbooks."""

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
    """What helps to find a header."""

    has_header: bool
    named: Collection[str]  # the columns that the user asked for, as `name_key` spells them
    usual: Collection[str]  # those that a header is likely to have


class HeaderLayout(NamedTuple):
    header: FileRow
    columns: dict[int, str]  # by position
    body: Callable[[], Iterator[FileRow]]
    lines: "array[int]"


def read_delimited(source: Source, separator: str, wanted: HeaderHints) -> Table:
    try:
        dialect = find_dialect(source, separator, {*wanted.named, *wanted.usual}, wanted.has_header)

        def rows(keeps_empty: bool) -> Iterator[FileRow]:
            return islice(
                records(source.lines(), dialect, keeps_empty=keeps_empty), dialect.is_declared, None
            )

        # A bare comma in a text would pass for one more cell, but texts hold no tabs.
        header, columns, body, lines = find_layout(source.name, rows, wanted, dialect.separator == "\t")
    except RowError as error:
        raise ValueError(f"{source.name}, {error}") from None
    # Spaces around the names show that spaces around the cells are only there to line them up.
    is_aligned = wanted.has_header and bool(columns) and untrimmed(header, dialect) != header.cells
    width = len(header.cells)

    def cells(row: FileRow) -> list[str | None]:
        own = row.cells if is_aligned else untrimmed(row, dialect)
        return [own[at] if at < len(own) else "" if at < width else None for at in columns]

    unnamed = {at for at in columns if at < width and not header.cells[at]}
    marks = {at: Mark.PADDED | (Mark.UNNAMED if at in unnamed else Mark(0)) for at in columns}
    fields = [marked(name, pa.string(), marks[at]) for at, name in columns.items()]
    return Table(source.name, from_cells(fields, map(cells, body())), lines, guessed_header=wanted.has_header)


def find_layout(
    name: str, rows: Callable[[bool], Iterator[FileRow]], wanted: HeaderHints, may_be_ragged: bool
) -> HeaderLayout:
    """Find the header, and check the rows below it. `rows(True)` also gives those that are only ""."""
    if (first := next(rows(False), None)) is None:
        return HeaderLayout(FileRow(0, []), {}, lambda: iter(()), array("q"))
    if wanted.has_header:
        header = find_header(rows(False), wanted.named, wanted.usual) or first
    else:
        header = FileRow(0, [str(number + 1) for number in range(len(first.cells))])
    # A table that was copied from a page. Anywhere else, a fence is a text.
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
        return HeaderLayout(
            header, {at: str(at + 1) for at in range(max([width - 1, *used]) + 1)}, body, lines
        )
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
    """Return each row's line, and the columns beyond the header's names that hold something.

    Each row should have the `needed` cells and, unless the table is ragged, none beyond the header.
    """
    width = len(header.cells)
    first_unnamed = header.cells.index("") if "" in header.cells else width
    lines, used, short, first_short = array("q"), set[int](), 0, 0
    for line, cells, _ in body:
        lines.append(line)
        if any(cells[width:]) and not is_ragged:
            raise ValueError(
                f"{name}, line {line}: {len(cells)} cells under {width} columns. "
                'Put a cell that holds the separator in "quotes".'
            )
        if len(cells) < needed:
            short, first_short = short + 1, first_short or line
        if len(cells) > first_unnamed:
            used.update(at for at in range(first_unnamed, len(cells)) if cells[at])
    if short:
        others = f" (and {short - 1:,} more)" if short > 1 else ""
        warn(f"{name}, line {first_short}{others}: fewer cells than columns. The last ones are left empty.")
    return lines, used


def _name_columns(header: list[str], used: set[int]) -> dict[int, str]:
    """A distinct name for each column, by position, but for those that a trailing separator makes."""
    named = [at for at, cell in enumerate(header) if cell]
    unnamed = [at for at, cell in enumerate(header) if not cell and at in used]
    names = distinct_names([*(header[at] for at in named), *(f"column_{at + 1}" for at in unnamed)])
    return dict(sorted(zip(named + unnamed, names, strict=True)))
