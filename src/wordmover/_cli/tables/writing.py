"""Writing rows as CSV, TSV, JSON Lines, Parquet or lines. The file appears whole or not at all."""

import csv
import gzip
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from wordmover._cli.tables.carried import ABSENT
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


def write_table(path: Path, columns: Sequence[str], rows: CellLists) -> list[str]:
    """Return the columns that had to become text: those of a Parquet file that no one type holds."""
    kind = output_format(path, columns)
    with replacing(path) as scratch:
        if kind == "parquet":
            from wordmover._cli.tables.parquet_writing import write_parquet

            return write_parquet(scratch, columns, rows)
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        # Half a surrogate pair, which JSON input can hold, has no UTF-8.
        with opener(scratch, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file:
            if kind == "jsonl":
                for row in rows:
                    cells = {
                        name: cell for name, cell in zip(columns, row, strict=True) if cell is not ABSENT
                    }
                    file.write(json_text(cells) + "\n")
            elif kind == "lines":
                _write_lines(file, path, rows)
            else:
                writer = csv.writer(file, delimiter="," if kind == "csv" else "\t")
                writer.writerow(map(spreadsheet_cell, columns))
                writer.writerows(map(spreadsheet_cell, row) for row in rows)
    return []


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
