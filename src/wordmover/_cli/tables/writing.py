"""Writing rows as CSV, TSV, JSON Lines, Parquet or lines. The file appears whole or not at all."""

import csv
import gzip
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from wordmover._cli.tables.reading import FORMATS, Format
from wordmover._cli.tables.source import suffix_of
from wordmover._cli.tables.table import listing
from wordmover._cli.tables.values import cell_text, json_text
from wordmover._support.files import replacing

CellLists = Iterable[Sequence[Any]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


def output_format(path: Path, columns: Sequence[str] = ()) -> Format:
    """The format that a file's name asks for. A single column can also be written as lines, to `.txt`."""
    suffix = suffix_of(path)
    if suffix == ".txt" and len(columns) == 1:
        return "lines"
    if suffix == ".json" or suffix not in FORMATS or path.name.lower().endswith(".parquet.gz"):
        reason = f" to hold {listing(columns)}" if suffix == ".txt" and columns else ""
        raise ValueError(f"Cannot write {path}: its name must end in .csv, .tsv, .jsonl or .parquet{reason}.")
    return FORMATS[suffix]


def write_table(path: Path, columns: Sequence[str], rows: CellLists) -> None:
    kind = output_format(path, columns)
    with replacing(path) as scratch:
        if kind == "parquet":
            _write_parquet(scratch, columns, rows)
            return
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        # Half a surrogate pair, which JSON input can hold, has no UTF-8.
        with opener(scratch, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if kind == "jsonl":
                for row in rows:
                    file.write(json_text(dict(zip(columns, row, strict=True))) + "\n")
            elif kind == "lines":
                _write_lines(file, path, rows)
            else:
                writer = csv.writer(file, delimiter="," if kind == "csv" else "\t")
                writer.writerow(map(spreadsheet_cell, columns))
                writer.writerows(map(spreadsheet_cell, row) for row in rows)


def spreadsheet_cell(value: Any) -> str:
    """A value as text. An apostrophe goes before whatever a spreadsheet would run as a formula."""
    text = cell_text(value)
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_lines(file: IO[str], path: Path, rows: CellLists) -> None:
    for (value,) in rows:
        text = cell_text(value)
        if "\n" in text or "\r" in text:
            raise ValueError(f"Cannot write {path} with one text a line: a text has line breaks. Use .jsonl.")
        file.write(text + "\n")


def _write_parquet(path: Path, columns: Sequence[str], rows: CellLists) -> None:
    import pyarrow
    import pyarrow.parquet

    def array(values: Sequence[Any]) -> Any:
        try:
            return pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError, UnicodeError):  # JSON holds more than Parquet can
            return pyarrow.array([None if value is None else _encodable(value) for value in values])

    by_column = list(zip(*rows, strict=True)) or [()] * len(columns)
    pyarrow.parquet.write_table(pyarrow.table(list(map(array, by_column)), names=list(columns)), path)


def _encodable(value: Any) -> str:
    return cell_text(value).encode(errors="backslashreplace").decode()
