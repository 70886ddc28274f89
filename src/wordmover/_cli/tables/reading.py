"""Opening any of the users' formats as a Table."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wordmover._cli.tables.delimited import read_delimited
from wordmover._cli.tables.dialect import SEPARATORS
from wordmover._cli.tables.formats import read_folder, read_json, read_lines
from wordmover._cli.tables.parquet import read_parquet
from wordmover._cli.tables.source import STDIN, Source, suffix_of
from wordmover._cli.tables.table import Table

Format = Literal["lines", "csv", "tsv", "jsonl", "parquet"]
FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Reading:
    """What the user has said about how a file is saved."""

    format: Format | None = None
    encoding: str = "utf-8"
    no_header: bool = False


def read_table(
    path: Path,
    reading: Reading,
    *,
    named: Iterable[str | None] = (),
    usual: Collection[str] = (),
    needs_columns: bool = False,
) -> Table:
    """Open a file, a folder, or standard input for "-". A table with no rows is an error.

    `named` are the columns that the user asked for, and `usual` those that a header is likely to have.
    """
    names = [name for name in named if name]
    if path != STDIN and path.is_dir():
        table = read_folder(path, reading.encoding)
    elif suffix_of(path) in _WORKBOOKS:
        raise ValueError(f'{path} is a workbook. Save its sheet as "CSV UTF-8" first.')
    else:
        source = Source(path, reading.encoding)
        has_columns = needs_columns or not set(names) <= {"text"}
        kind = reading.format or FORMATS.get(suffix_of(path)) or _format_within(source, has_columns)
        if kind in ("csv", "tsv"):
            separator = "," if kind == "csv" else "\t"
            table = read_delimited(
                source, separator, has_header=not reading.no_header, named=names, usual=usual
            )
        else:
            table = {"lines": read_lines, "jsonl": read_json, "parquet": read_parquet}[kind](source)
    if not table.count:
        below = " below its header" if table.guessed_header else ""
        raise ValueError(f"There is nothing to read in {table.name}{below}.")
    return table


def _format_within(source: Source, has_columns: bool) -> Format:
    """The format of a file whose name does not tell it, such as standard input."""
    with source.open() as file:
        if file.read(5) == b"PAR1\x15":
            return "parquet"
    first = next((line.strip() for line in source.lines() if line.strip()), "")
    if re.match(r'\[?\s*\{\s*"[^"]*"\s*:', first):
        return "jsonl"
    cells = re.split(f"[{SEPARATORS}]", first.replace('"', "").casefold())
    if has_columns or (len(cells) > 1 and "text" in cells):
        return "tsv" if "\t" in first else "csv"
    return "lines"
