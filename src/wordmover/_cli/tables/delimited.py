"""Reading CSV and TSV. Every cell stays the text that was typed."""

from collections.abc import Collection, Iterator

from wordmover._cli.tables.dialect import QuoteError, Record, find_dialect, find_header, records
from wordmover._cli.tables.source import Source
from wordmover._cli.tables.table import Row, Table, fresh_name, name_key
from wordmover._support.errors import warn


def read_delimited(
    source: Source, separator: str, *, has_header: bool, named: Collection[str], usual: Collection[str]
) -> Table:
    """`named` and `usual` are the columns that the user asked for and that a header is likely to have."""
    named = set(map(name_key, named))
    dialect = find_dialect(source, separator, {*named, *usual})

    def rows() -> Iterator[Record]:
        try:
            yield from records(source.lines(), dialect)
        except QuoteError as error:
            raise ValueError(f"{source.name}, {error}") from None

    first = next(rows(), None)
    if first is None:
        return Table(source.name, [], 0, lambda: iter(()))
    header = (find_header(rows(), named, usual) or first) if has_header else _numbers_as_header(first)
    if header.line > first.line and not first.cells[0].startswith("sep="):
        warn(f"{source.name}: took line {header.line} as the header, and skipped what is above it.")

    def body() -> Iterator[Record]:
        return (row for row in rows() if row.line > header.line)

    count, used = _survey(source.name, header, body())
    columns = _name_columns(header.cells, used)

    def numbered() -> Iterator[tuple[int, Row]]:
        for line, cells in body():
            yield line, {name: cells[at] if at < len(cells) else "" for at, name in columns.items()}

    return Table(source.name, list(columns.values()), count, numbered, guessed_header=has_header)


def _numbers_as_header(first: Record) -> Record:
    return Record(0, [str(number + 1) for number in range(len(first.cells))])


def _survey(name: str, header: Record, body: Iterator[Record]) -> tuple[int, set[int]]:
    """Check each row's width. Give the number of rows, and the unnamed columns that hold something."""
    width = len(header.cells)
    unnamed = [at for at, cell in enumerate(header.cells) if not cell]
    needed = max(at for at, cell in enumerate(header.cells) if cell) + 1
    count, short, first_short = 0, 0, 0
    used: set[int] = set()
    for line, cells in body:
        count += 1
        if any(cells[width:]):
            raise ValueError(
                f"{name}, line {line}: {len(cells)} cells under {width} columns. "
                'Put a cell that holds the separator in "quotes".'
            )
        if len(cells) < needed:
            short, first_short = short + 1, first_short or line
        used.update(at for at in unnamed if at < len(cells) and cells[at])
    if short:
        others = f" (and {short - 1:,} more)" if short > 1 else ""
        warn(f"{name}, line {first_short}{others}: fewer cells than columns. The last ones are left empty.")
    return count, used


def _name_columns(header: list[str], used: set[int]) -> dict[int, str]:
    """A distinct name for each column, by position, but for those that a trailing separator makes."""
    columns: dict[int, str] = {}
    for at, cell in enumerate(header):
        if cell and cell not in columns.values():
            columns[at] = cell
        elif cell or at in used:
            columns[at] = fresh_name(cell or f"column_{at + 1}", [*header, *columns.values()])
    return columns
