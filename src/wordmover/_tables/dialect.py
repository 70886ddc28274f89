"""Working out how a CSV or TSV file was saved: its separator, its quoting and where its header is."""

import csv
import importlib.util
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, NamedTuple

from wordmover._support import limits
from wordmover._support.errors import warn
from wordmover._support.source import Source, size_of
from wordmover._tables.column_names import name_key
from wordmover._tables.formulas import unguarded

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"  # for a table of one column, whose texts may hold bare commas
_SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 4_000_000
_SAMPLE_ROWS = 50
_TITLE_ROWS = 4
_STRAY_CR = "\ud80d"  # a placeholder: it is a lone surrogate, so it cannot occur in decoded text
_LINE = re.compile(r".*\n|.+")
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')


def _private_csv_module() -> Any:
    """Load a private copy of `_csv`, so that raising its field size limit affects no other code."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_csv = _private_csv_module()


class Dialect(NamedTuple):
    separator: str
    quoted: bool
    is_declared: bool = False  # the separator is given by a first line such as "sep=;"


class FileRow(NamedTuple):
    line: int
    cells: list[str]
    typed: str = ""  # its lines, as the file has them

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class RowError(ValueError):
    """A row cannot be read. The message begins with its line, and lacks the file's name."""


class QuoteError(RowError):
    """A quoted cell is not closed properly."""


def records(
    lines: Iterable[str], dialect: Dialect, *, strict: bool = True, keeps_empty: bool = False
) -> Iterator[FileRow]:
    """Yield the non-empty rows, with their cells trimmed.

    With `keeps_empty`, a row that is one quoted empty cell is yielded too.
    """
    line = 1
    size = 0  # of the current row in bytes, counted only once it spans several lines
    taken: list[str] = []  # the lines of the current row

    def tracked_lines() -> Iterator[str]:
        nonlocal size
        for text in lines:
            if taken:
                size = (size or size_of(taken[0])) + size_of(text)
                if size > limits.LINE_BYTES:
                    raise QuoteError(
                        f'line {line}: a cell opens with " and its row passes the limit of '
                        f"{limits.LINE_BYTES:,} bytes. Close the quote, or cut the text."
                    )
            taken.append(text)
            yield text

    try:
        for row in _split(tracked_lines(), dialect, strict=strict):
            if len(row) > limits.CELLS_IN_ROW:
                raise RowError(f"line {line} is past the limit of {limits.CELLS_IN_ROW:,} cells.")
            typed = "".join(taken)
            cells = [cell.strip() for cell in (map(unguarded, row) if "'" in typed else row)]
            if len(taken) > 1:
                cells = [cell.replace("\r\n", "\n") for cell in cells]
            if any(cells) or (keeps_empty and typed.strip() == '""'):
                yield FileRow(line, cells, typed)
            line += len(taken)
            size = 0
            taken.clear()
    except _csv.Error:
        raise QuoteError(
            f'line {line}: a cell opens with " and does not end with one. '
            'Put the whole cell in quotes, and write each quote inside it as "".'
        ) from None


def untrimmed(record: FileRow, dialect: Dialect) -> list[str]:
    """Return a record's cells with their white space and line ends, for passing them on unchanged."""
    if sum(map(len, record.cells)) + len(record.cells) - 1 == len(record.typed.rstrip("\r\n")):
        return record.cells  # the lengths agree, so no white space was trimmed from a cell
    for skips_spaces in (False, True):  # a space before an opening quote is not part of the cell
        rows = _split(_LINE.findall(record.typed), dialect, strict=False, skips_spaces=skips_spaces)
        cells = list(map(unguarded, next(rows)))
        if [cell.replace("\r\n", "\n").strip() for cell in cells] == record.cells:
            return cells
    return record.cells


def _split(
    lines: Iterable[str], dialect: Dialect, *, strict: bool, skips_spaces: bool = True
) -> Iterator[list[str]]:
    has_strays = False

    def masked() -> Iterator[str]:
        """Hide carriage returns inside a line, where the csv module would end the row."""
        nonlocal has_strays
        for line in lines:
            if "\r" in line:
                end = len(line.rstrip("\r\n"))
                if "\r" in line[:end]:
                    has_strays = True
                    line = line[:end].replace("\r", _STRAY_CR) + line[end:]
            yield line

    reader = _csv.reader(
        masked(),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=skips_spaces,
        strict=strict,  # otherwise one stray quote would swallow the rows after it
    )
    return ([cell.replace(_STRAY_CR, "\r") for cell in row] if has_strays else row for row in reader)


def find_dialect(source: Source, usual_separator: str, names: Collection[str], has_header: bool) -> Dialect:
    sample = []
    size = 0
    for line in islice(source.lines(), _SAMPLE_LINES):
        sample.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS:
            break
    first = next((line.strip("\r\n") for line in sample if line.strip()), "")
    declared = re.fullmatch(f'"?sep=([{SEPARATORS}])"?', first)
    if declared:
        separator = declared[1]
    elif not has_header and first and all("\t" in line.strip(" \r\n") for line in sample if line.strip()):
        # Without a header, TSV rows may differ in width, and `_separator` might pick the commas in the texts.
        separator = "\t"
    else:
        separator = _separator(sample, first, usual_separator, names)
    is_tsv = separator == "\t" or (separator == NO_SEPARATOR and usual_separator == "\t")
    is_quoted = not is_tsv or _is_quoted(source, separator, has_header)
    return Dialect(separator, is_quoted, bool(declared))


def find_header(rows: Iterable[FileRow], named: Collection[str], usual: Collection[str]) -> FileRow | None:
    """Return the row of column names. Titles and notes above it are recognised by having fewer cells."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    widening: list[FileRow] = []  # the rows that have more filled cells than any row above them
    for row in sample:
        if not widening or row.filled > widening[-1].filled:
            widening.append(row)
    # The candidates for the header, from the strongest evidence to the weakest.
    choices = [
        (row for row in sample if named and set(named) <= set(map(name_key, row.cells))),
        (row for row in widening if any(name_key(cell) in usual for cell in row.cells)),
        (row for row in widening if row.filled > 1 or _is_index_and_one_column(row)),
        (row for row in sample[: _TITLE_ROWS + 1] if name_key(row.cells[0]) in usual),  # one-column table
        sample,
    ]
    return next((row for choice in choices for row in choice), None)


def _is_index_and_one_column(row: FileRow) -> bool:
    """Return whether the row looks like ",text", the header that pandas writes for a single column."""
    return len(row.cells) == 2 and not row.cells[0]


def _separator(lines: list[str], first: str, usual: str, names: Collection[str]) -> str:
    """Return the separator that splits the largest share of rows into the same number of cells."""
    unsplit = takewhile(lambda line: not set(line) & set(SEPARATORS), lines[: _TITLE_ROWS + 1])
    if any(name_key(line.strip('"\r\n')) in names for line in unsplit):
        return NO_SEPARATOR

    def best_evenness(separator: str) -> tuple[float, bool, int]:
        quotings = (False, True) if separator == "\t" else (True,)
        return max(evenness(Dialect(separator, quoted)) for quoted in quotings)

    def evenness(dialect: Dialect) -> tuple[float, bool, int]:
        """Return the share of rows with the commonest width, followed by two tie-breakers."""
        rows = islice(records(lines, dialect, strict=False), _SAMPLE_ROWS)
        widths = Counter(len(row.cells) for row in rows)
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        share = widths[width] / widths.total() if width > 1 else 0
        return share, dialect.separator == usual, width

    best = max(SEPARATORS, key=best_evenness)
    if best_evenness(best)[0]:
        return best
    return usual if usual in first else NO_SEPARATOR


def _is_quoted(source: Source, separator: str, has_header: bool) -> bool:
    """Return whether a TSV file quotes its cells as spreadsheets do, or uses quotes as ordinary characters.

    The whole file is read, since its first quote may come late. If the two readings differ, the one whose
    rows are more consistent in width wins.
    """
    plain: Counter[int] = Counter()
    has_strays = has_doubled = False
    for _, cells, typed in records(source.lines(), Dialect(separator, quoted=False)):
        if not plain and (has_header or len(cells) > 1) and all(map(_QUOTED_CELL.fullmatch, cells)):
            return True  # a quoted header
        plain[len(cells)] += 1
        if '"' in typed:
            has_strays |= any('"' in cell and not _QUOTED_CELL.fullmatch(cell) for cell in cells)
            has_doubled |= any(re.match('" *""', cell) for cell in cells)
    if not has_strays:
        return True
    try:
        quoted = Counter(len(row.cells) for row in records(source.lines(), Dialect(separator, quoted=True)))
    except QuoteError:
        return False
    if quoted == plain:
        return has_doubled
    if set(plain) == {1} and quoted.total() < plain.total():
        warn(
            f"{source.name} has quotes that span lines, read as one cell. If not so, read it in the format "
            "lines."
        )
        return True
    if not has_header and quoted.total() < plain.total() and min(plain) >= min(quoted, default=0):
        # Without a header, rows may differ in width, and every line has enough cells to be a row.
        return False
    return _uneven(quoted) < _uneven(plain)


def _uneven(widths: Counter[int]) -> int:
    """Return the number of rows that do not have the commonest width."""
    return widths.total() - max(widths.values(), default=0)
