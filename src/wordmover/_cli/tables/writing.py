"""Writing rows as CSV, TSV, JSON Lines, Parquet or lines. The file appears whole or not at all."""

import gzip
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain, compress, repeat
from operator import is_not
from pathlib import Path
from typing import IO, Any

from wordmover._cli.tables.carried import ABSENT
from wordmover._cli.tables.dialect import NO_SEPARATOR
from wordmover._cli.tables.formulas import guarded
from wordmover._cli.tables.source import FORMATS, Format, suffix_of
from wordmover._cli.tables.table import Unnamed, listing
from wordmover._cli.tables.values import cell_text, json_text
from wordmover._support.files import replacing

CellLists = Iterable[Sequence[Any]]

# Half a surrogate pair, which JSON input can hold, has no UTF-8.
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
_SPECIAL = {each: re.compile(f'[{each}"\r\n{NO_SEPARATOR}\ufeff]') for each in ",\t"}
_BREAK = re.compile("[\t\n]")


def output_format(path: Path, columns: Sequence[str] = ()) -> Format:
    """The format that a file's name asks for. A single column can also be written as lines, to `.txt`."""
    suffix = suffix_of(path)
    if suffix == ".txt" and len(columns) == 1:
        return "lines"
    if suffix == ".json" or suffix not in FORMATS or path.name.lower().endswith((".parquet.gz", ".pq.gz")):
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
        with opener(scratch, "wt", **_TEXT) as file:
            if kind == "jsonl":
                file.writelines(json_text(_present(columns, row)) + "\n" for row in rows)
            elif kind == "lines":
                _write_lines(file, path, rows)
            elif kind == "csv":
                file.writelines(_delimited(row, ",") for row in chain([_header(columns)], rows))
            else:
                _write_tsv(file, scratch.parent, columns, rows)
    return []


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _present(columns: Sequence[str], row: Sequence[Any]) -> dict[str, Any]:
    return {columns[at]: row[at] for at in compress(range(len(columns)), map(is_not, row, repeat(ABSENT)))}


def _header(columns: Sequence[str]) -> list[str]:
    names = ["" if isinstance(name, Unnamed) else name for name in columns]
    return names if any(names) else list(columns)


def _delimited(row: Iterable[Any], separator: str) -> str:
    """One row. Unlike the csv module's writer, this quotes white space at a cell's ends, so that it stays."""
    special = _SPECIAL[separator].search
    texts = (guarded(cell_text(cell)) for cell in row)
    cells = [quoted(text) if special(text) or text != text.strip() else text for text in texts]
    return (separator.join(cells) or '""') + "\r\n"


def _write_tsv(file: IO[str], folder: Path, columns: Sequence[str], rows: CellLists) -> None:
    """A quoted cell with tabs or line breaks can pass for unquoted rows. A quoted header rules that out."""
    header = _header(columns)
    is_doubtful = any(map(_BREAK.search, header))
    with tempfile.TemporaryFile("w+", dir=folder, **_TEXT) as body:
        for row in rows:
            body.write(line := _delimited(row, "\t"))
            is_doubtful |= line.count("\t") + line.count("\n") > len(columns)
        if is_doubtful:
            file.write("\t".join(quoted(guarded(name)) for name in header) + "\r\n")
        else:
            file.write(_delimited(header, "\t"))
        body.seek(0)
        shutil.copyfileobj(body, file)


def _write_lines(file: IO[str], path: Path, rows: CellLists) -> None:
    for (value,) in rows:
        text = cell_text(value)
        if "\n" in text:
            raise ValueError(f"Cannot write {path} with one text a line: a text has line breaks. Use .jsonl.")
        file.write(text + "\n")
