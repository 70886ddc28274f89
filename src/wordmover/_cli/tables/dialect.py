"""Working out how a CSV or TSV file was saved: its separator, its quoting and where its header is."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from wordmover._cli.tables.source import Source
from wordmover._cli.tables.table import name_key
from wordmover._support.errors import warn

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # for a table of one column, whose texts may hold bare commas
_SAMPLE_LINES = 1000
_SAMPLE_ROWS = 50
_TITLE_ROWS = 4
_CODE_FENCE = re.compile("```[a-z]*")  # around a table that was copied from a page
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


class Dialect(NamedTuple):
    separator: str
    quoted: bool


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class QuoteError(ValueError):
    """A quoted cell does not end as one should."""


def records(lines: Iterable[str], dialect: Dialect, *, strict: bool = True) -> Iterator[Record]:
    """The rows that are not empty, with their cells trimmed."""
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,  # or one stray quote would swallow the rows after it
    )
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not (len(cells) == 1 and _CODE_FENCE.fullmatch(cells[0])):
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise QuoteError(
            f'line {line}: a cell opens with " and does not end with one. '
            'Put the whole cell in quotes, and write each quote inside it as "".'
        ) from None


def find_dialect(source: Source, usual_separator: str, names: Collection[str]) -> Dialect:
    separator = _separator(list(islice(source.lines(), _SAMPLE_LINES)), usual_separator, names)
    tabs = separator == "\t" or (separator == _NO_SEPARATOR and usual_separator == "\t")
    return Dialect(separator, not tabs or _is_quoted(source, separator))


def find_header(rows: Iterable[Record], named: Collection[str], usual: Collection[str]) -> Record | None:
    """The row of column names. Titles and notes above it are told by their having fewer cells."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    widening: list[Record] = []
    for row in sample:
        if not widening or row.filled > widening[-1].filled:
            widening.append(row)
    choices = [
        (row for row in sample if named and set(named) <= set(map(name_key, row.cells))),
        (row for row in widening if any(name_key(cell) in usual for cell in row.cells)),
        (row for row in widening if row.filled > 1),
        (row for row in sample[: _TITLE_ROWS + 1] if name_key(row.cells[0]) in usual),  # of a single column
        sample,
    ]
    return next((row for choice in choices for row in choice), None)


def _separator(lines: list[str], usual: str, names: Collection[str]) -> str:
    """The separator that splits the most rows alike."""
    first = next((line.strip("\n") for line in lines if line.strip()), "")
    if declared := re.fullmatch(f'"?sep=([{SEPARATORS}])"?', first):
        return declared[1]
    unsplit = takewhile(lambda line: not set(line) & set(SEPARATORS), lines[: _TITLE_ROWS + 1])
    if any(name_key(line.strip('"\n')) in names for line in unsplit):
        return _NO_SEPARATOR

    def merit(separator: str) -> tuple[float, bool, int]:
        rows = records(lines, Dialect(separator, quoted=separator != "\t"), strict=False)
        widths = Counter(len(row.cells) for row in islice(rows, _SAMPLE_ROWS))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        return widths[width] / widths.total() if width > 1 else 0, separator == usual, width

    best = max(SEPARATORS, key=merit)
    if merit(best)[0]:
        return best
    return usual if usual in first else _NO_SEPARATOR


def _is_quoted(source: Source, separator: str) -> bool:
    """Whether a TSV file has a spreadsheet's quoting. In others, a quote is an ordinary character.

    The whole file decides, since its first quote may come late. The reading whose rows are more even wins.
    """
    plain: Counter[int] = Counter()
    stray_quotes = False
    for _, cells in records(source.lines(), Dialect(separator, quoted=False)):
        if not plain and len(cells) > 1 and all(map(_QUOTED_CELL.fullmatch, cells)):
            return True  # a quoted header
        plain[len(cells)] += 1
        stray_quotes = stray_quotes or any('"' in cell and not _QUOTED_CELL.fullmatch(cell) for cell in cells)
    if not stray_quotes:
        return True
    try:
        quoted = Counter(len(row.cells) for row in records(source.lines(), Dialect(separator, quoted=True)))
    except QuoteError:
        return False
    if set(plain) == {1} and quoted.total() < plain.total():
        warn(f"{source.name} has quotes that span lines, read as one cell. If not so, use --format lines.")
        return True
    return _uneven(quoted) < _uneven(plain)


def _uneven(widths: Counter[int]) -> int:
    return widths.total() - max(widths.values(), default=0)
