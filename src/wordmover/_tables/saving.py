"""Writing a table as CSV, TSV, JSON Lines, Parquet or lines. The file is replaced atomically."""

import gzip
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa

from wordmover._support.errors import warn
from wordmover._support.files import replacing
from wordmover._support.source import suffix_of
from wordmover._support.wording import escape_controls
from wordmover._tables.arrow import Mark, marks_of, records_of, rows_of, unmarked
from wordmover._tables.cells import cell_text
from wordmover._tables.column_names import list_columns
from wordmover._tables.dialect import NO_SEPARATOR
from wordmover._tables.formulas import needs_guard
from wordmover._tables.frames import table_of_frame
from wordmover._tables.table_formats import FORMATS, Format

# JSON input can hold lone surrogates, which UTF-8 cannot encode, so they are written as escapes.
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
_SPECIAL = {each: re.compile(f'[{each}"\r\n{NO_SEPARATOR}\ufeff]') for each in ",\t"}
_BREAK = re.compile("[\t\n]")


class WriteCounts(NamedTuple):
    """How many rows were written, and how many cells got an apostrophe."""

    rows: int
    escaped: int


def write_table(table: Any, path: str | os.PathLike[str] | IO[str], *, escape: bool = True) -> WriteCounts:
    """Write a pandas, Polars or Arrow table, or a `RecordBatchReader`, and return its `WriteCounts`.

    Args:
        path: The suffix chooses the format: .csv, .tsv or .jsonl (each optionally with .gz), .parquet, or
            .txt for a single column. An open text file, such as a pipe, gets one tab-separated line per row.
        escape: In CSV and TSV, put an apostrophe before a cell that a spreadsheet would run as a formula.

    >>> wm.write_table(wm.search(wm.Index.build(["A dog", "Shares"]), "a puppy").table, "hits.csv").rows
    2
    """
    writer = _Writer(table, escape)
    if not isinstance(path, str | os.PathLike):
        path.writelines(map(writer.piped, chain([writer.schema.names], writer.rows())))
        return WriteCounts(writer.count, writer.escaped)
    path = Path(path)
    kind = output_format(path, writer.schema.names)
    with replacing(path) as scratch:
        if kind == "parquet":
            writer.write_parquet(scratch, path)
            return WriteCounts(writer.count, 0)
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(scratch, "wt", **_TEXT) as file:
            if kind == "jsonl":
                records = chain.from_iterable(map(records_of, writer.parts()))
                file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            elif kind == "lines":
                file.writelines(_line(cell, path) for (cell,) in writer.rows())
            elif kind == "csv":
                file.writelines(writer.delimited(row, ",") for row in chain([writer.header()], writer.rows()))
            else:
                writer.write_tsv(file, scratch.parent)
    return WriteCounts(writer.count, writer.escaped)


def output_format(path: Path, columns: Sequence[str] = ()) -> Format:
    """Return the format that a file's name asks for. A single column can also be written to `.txt`."""
    suffix = suffix_of(path)
    if suffix == ".txt" and len(columns) == 1:
        return "lines"
    is_zipped_parquet = path.name.lower().endswith((".parquet.gz", ".pq.gz"))
    if suffix == ".json" or FORMATS.get(suffix, "workbook") == "workbook" or is_zipped_parquet:
        reason = f" to hold {list_columns(columns)}" if suffix == ".txt" and columns else ""
        raise ValueError(f"Cannot write {path}: its name must end in .csv, .tsv, .jsonl or .parquet{reason}.")
    return FORMATS[suffix]


class _Writer:
    """Writes a table or a stream of batches in one pass, and counts the rows and the escaped cells."""

    def __init__(self, table: Any, escape: bool) -> None:
        if isinstance(table, pa.RecordBatchReader):
            self._parts: Iterable[Any] = (pa.Table.from_batches([batch]) for batch in table)
        else:
            table = table_of_frame(table).arrow
            self._parts = [table]
        self.schema = table.schema
        self._escape = escape
        self.count = 0
        self.escaped = 0

    def parts(self) -> Iterator[Any]:
        for part in self._parts:
            self.count += part.num_rows
            yield part

    def rows(self) -> Iterator[Sequence[Any]]:
        return (row for part in self.parts() for row in rows_of(part, as_stored=True))

    def header(self) -> list[str]:
        names = ["" if Mark.UNNAMED in marks_of(field) else field.name for field in self.schema]
        return names if any(names) else list(self.schema.names)

    def delimited(self, row: Iterable[Any], separator: str) -> str:
        """Format one row of CSV or TSV.

        Unlike the csv module, this quotes a cell with leading or trailing white space, to preserve it.
        """
        has_special = _SPECIAL[separator].search
        texts = (self._guarded(cell_text(cell)) for cell in row)
        cells = [_quoted(text) if has_special(text) or text != text.strip() else text for text in texts]
        return (separator.join(cells) or '""') + "\r\n"

    def piped(self, row: Iterable[Any]) -> str:
        texts = (self._guarded(escape_controls(cell_text(cell))) for cell in row)
        return "\t".join(_quoted(text) if text.lstrip(" ").startswith('"') else text for text in texts) + "\n"

    def write_tsv(self, file: IO[str], folder: Path) -> None:
        """Write the table as TSV, with a quoted header if any cell contains a tab or a line break.

        A reader could mistake such a cell for several unquoted cells or rows. The quoted header shows that
        the file uses quoting. The body goes to a temporary file in `folder` until the header is decided.
        """
        header = self.header()
        is_ambiguous = any(map(_BREAK.search, header))
        with tempfile.TemporaryFile("w+", dir=folder, **_TEXT) as body:
            for row in self.rows():
                line = self.delimited(row, "\t")
                body.write(line)
                is_ambiguous |= line.count("\t") + line.count("\n") > len(header)
            if is_ambiguous:
                file.write("\t".join(_quoted(self._guarded(name)) for name in header) + "\r\n")
            else:
                file.write(self.delimited(header, "\t"))
            body.seek(0)
            shutil.copyfileobj(body, file)

    def write_parquet(self, scratch: Path, path: Path) -> None:
        import pyarrow.parquet as pq

        parts = map(unmarked, self.parts())
        first, as_text = next(parts, None) or unmarked(self.schema.empty_table())
        with scratch.open("wb") as file, pq.ParquetWriter(file, first.schema) as writer:
            for part in chain([first], (part.cast(first.schema) for part, _ in parts)):
                writer.write_table(part)
        if as_text:
            warn(
                f"{path} has {list_columns(as_text)} as text, since no Parquet type holds all the values. "
                "Use .jsonl."
            )

    def _guarded(self, text: str) -> str:
        if self._escape and needs_guard(text):
            self.escaped += 1
            return "'" + text
        return text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _line(cell: Any, path: Path) -> str:
    if "\n" in (text := cell_text(cell)):
        raise ValueError(f"Cannot write {path} with one text a line: a text has line breaks. Use .jsonl.")
    return text + "\n"
