"""Reading CSV and TSV. Every cell stays the text that was typed."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from wordmover._cli.tables.dialect import Record, RowError, find_dialect, find_header, records, untrimmed
from wordmover._cli.tables.source import Source
from wordmover._cli.tables.table import Row, SparseRow, Table, Unnamed, distinct_names, name_key
from wordmover._support.errors import warn

_FENCE = "```"


class _Survey(NamedTuple):
    rows: int
    used: set[int]  # the columns beyond the header's names that hold something


def read_delimited(
    source: Source, separator: str, *, has_header: bool, named: Collection[str], usual: Collection[str]
) -> Table:
    """`named` and `usual` are the columns that the user asked for and that a header is likely to have."""
    try:
        return _read(source, separator, has_header, set(map(name_key, named)), usual)
    except RowError as error:
        raise ValueError(f"{source.name}, {error}") from None


def _read(source: Source, separator: str, has_header: bool, named: set[str], usual: Collection[str]) -> Table:
    dialect = find_dialect(source, separator, {*named, *usual}, has_header)

    def rows(keeps_empty: bool = False) -> Iterator[Record]:
        return islice(records(source.lines(), dialect, keeps_empty=keeps_empty), dialect.is_declared, None)

    first = next(rows(), None)
    if first is None:
        return Table(source.name, [], 0, lambda: iter(()))
    header = (find_header(rows(), named, usual) or first) if has_header else _numbers_as_header(first)
    # A table that was copied from a page. Anywhere else, a fence is a text.
    is_fenced = header.line == first.line + 1 and re.fullmatch(f"{_FENCE}[a-z]*", first.typed.strip())
    if header.line > first.line and not is_fenced:
        warn(f"{source.name}: took line {header.line} as the header, and skipped what is above it.")
    width = len(header.cells)

    def body() -> Iterator[Record]:
        below = (row for row in rows(keeps_empty=width == 1) if row.line > header.line)
        return _without_closing_fence(below) if is_fenced else below

    # A bare comma in a text would pass for one more cell, but texts hold no tabs.
    is_ragged = not has_header and dialect.separator == "\t"
    needed = max(at for at, cell in enumerate(header.cells, 1) if cell)
    if is_ragged:
        needed = max((int(name) for name in named if re.fullmatch("[0-9]{1,7}", name)), default=needed)
    count, used = _survey(source.name, header, body(), needed, is_ragged)
    if is_ragged:
        columns = {at: str(at + 1) for at in range(max([width - 1, *used]) + 1)}
    else:
        columns = _name_columns(header.cells, used)

    def padded(cells: list[str]) -> list[str]:
        return cells + [""] * (width - len(cells))

    def numbered() -> Iterator[tuple[int, Row]]:
        for line, cells, _ in body():
            yield (
                line,
                SparseRow({columns[at]: cell for at, cell in enumerate(padded(cells)) if at in columns}),
            )

    # Spaces around the names show that spaces around the cells are only there to line them up.
    is_aligned = has_header and untrimmed(header, dialect) != header.cells

    def stored() -> Iterator[list[Any]]:
        for row in body():
            cells = padded(row.cells if is_aligned else untrimmed(row, dialect))
            yield [cells[at] if at < len(cells) else None for at in columns]

    return Table(
        source.name, list(columns.values()), count, numbered, guessed_header=has_header, stored=stored
    )


def _numbers_as_header(first: Record) -> Record:
    return Record(0, [str(number + 1) for number in range(len(first.cells))])


def _without_closing_fence(rows: Iterator[Record]) -> Iterator[Record]:
    last = next(rows, None)
    for row in rows:
        yield last or row
        last = row
    if last and last.typed.strip() != _FENCE:
        yield last


def _survey(name: str, header: Record, body: Iterator[Record], needed: int, is_ragged: bool) -> _Survey:
    """Check that each row has the `needed` cells and, unless the table is ragged, none beyond the header."""
    width = len(header.cells)
    first_unnamed = header.cells.index("") if "" in header.cells else width
    count, short, first_short = 0, 0, 0
    used: set[int] = set()
    for line, cells, _ in body:
        count += 1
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
    return _Survey(count, used)


def _name_columns(header: list[str], used: set[int]) -> dict[int, str]:
    """A distinct name for each column, by position, but for those that a trailing separator makes."""
    named = [at for at, cell in enumerate(header) if cell]
    unnamed = [at for at, cell in enumerate(header) if not cell and at in used]
    names = distinct_names([*(header[at] for at in named), *(f"column_{at + 1}" for at in unnamed)])
    columns = zip(named + unnamed, names, strict=True)
    return {at: name if header[at] else Unnamed(name) for at, name in sorted(columns)}
