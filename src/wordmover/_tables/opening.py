"""Opening any of the users' tables: a file, a folder, standard input or a frame."""

import os
import re
from array import array
from collections.abc import Collection, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, get_args

import pyarrow as pa

from wordmover._documents.formats import RICH_SUFFIXES
from wordmover._documents.listing import access_below
from wordmover._support.errors import OptionError, Setting, bad_option, warn
from wordmover._support.files import access_of
from wordmover._support.source import STDIN, Source, suffix_of
from wordmover._tables.arrow import Mark, from_cells, marked, marks_of, unmarked, values_of
from wordmover._tables.column_names import ID_NAMES, TEXT_NAMES, name_key
from wordmover._tables.delimited import HeaderHints, read_delimited
from wordmover._tables.dialect import SEPARATORS
from wordmover._tables.folders import choose_shards, read_files, read_folder
from wordmover._tables.frames import table_of_frame
from wordmover._tables.json_rows import read_json
from wordmover._tables.parquet import read_parquet
from wordmover._tables.shards import joined
from wordmover._tables.table import Table
from wordmover._tables.table_formats import FORMATS, Format
from wordmover._tables.workbook import read_workbook

TableLike = Any  # a pandas, Polars or Arrow table, a path, or a TableFile

_MARKUP = re.compile(
    r"(?i)<(\?xml|!doctype|html|(ref|tst|src)set|mteval|dataset|doc|top|seg|tmx|xliff)(?=[\s>])"
)


@dataclass(frozen=True)
class TableFile:
    """A path together with the options for reading it. Every job takes one in place of a table.

    Attributes:
        path: A file, a folder of shards or of texts, or "-" for standard input.
        format: "lines", "csv", "tsv", "jsonl", "parquet" or "workbook", if the suffix does not say.
        encoding: Such as "cp1252" or "utf-16".
        header: Whether the first row names the columns. If not, they are "1", "2" and so on.
        sheet: The name of a workbook's sheet, if more than one has cells.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    format: Format | None = None
    encoding: str = "utf-8"
    header: bool = True
    sheet: str | None = None


def read_table(
    path: str | os.PathLike[str],
    *,
    format: Format | None = None,
    encoding: str = "utf-8",
    header: bool = True,
    sheet: str | None = None,
) -> Any:
    """Return a file or a folder as a `pyarrow.Table`. `TableFile` describes the options.

    It reads CSV and TSV as people save them, with any separator or a title above the header. Their cells stay
    texts, so that 007 is not 7. It also reads JSON Lines, Parquet, workbooks and one text a line.

    Raises:
        ValueError: The file has no rows, or cannot be read without a guess. The message names the line.

    >>> _ = Path("pets.csv").write_text("id;text\\n007;A dog runs\\n")
    >>> wm.read_table("pets.csv").to_pylist()
    [{'id': '007', 'text': 'A dog runs'}]
    """
    file = TableFile(path, format=format, encoding=encoding, header=header, sheet=sheet)
    table = open_table(file, usual=(*TEXT_NAMES, *ID_NAMES)).arrow
    for at, field in enumerate(table.schema):
        if Mark.PADDED in marks_of(field):
            trimmed = from_cells([field], zip(values_of(table, at))).column(0)
            table = table.set_column(at, field.name, trimmed)
    return unmarked(table)[0]


def as_file(source: TableLike) -> TableFile | None:
    """Return a path or a `TableFile` as a `TableFile`, and None for a table in memory."""
    if isinstance(source, str | os.PathLike):
        return TableFile(source)
    return source if isinstance(source, TableFile) else None


def is_table(source: Any) -> bool:
    """Return whether `source` is a table or a path, rather than a list or a column of values."""
    return bool(as_file(source)) or hasattr(source, "columns") or hasattr(source, "schema")


def open_table(
    source: TableLike,
    *,
    named: Iterable[str | None] = (),
    usual: Collection[str] = (),
    needs_columns: bool = False,
) -> Table:
    """Open a file, a folder or a frame as a `Table`. Raise ValueError for a file with no rows.

    `named` are the columns that the user asked for, and `usual` those that a header is likely to have.
    """
    if (file := as_file(source)) is None:
        return source if isinstance(source, Table) else table_of_frame(source)
    if file.format not in (None, *get_args(Format)):
        raise bad_option("format", f"one of {', '.join(get_args(Format))}", file.format)
    path = Path(file.path).expanduser()
    wanted = HeaderHints(file.header, {name_key(str(name)) for name in named if name}, usual)
    has_columns = needs_columns or not set(wanted.named) <= {"text"}

    def read(source: Source, kind: Format) -> Table:
        if kind in ("csv", "tsv"):
            return read_delimited(source, "," if kind == "csv" else "\t", wanted)
        if kind == "workbook":
            return read_workbook(source, file.sheet, wanted)
        return {"lines": _read_lines, "jsonl": read_json, "parquet": read_parquet}[kind](source)

    def format_of(source: Source, path: Path) -> Format:
        return file.format or FORMATS.get(suffix_of(path)) or _guess_format(source, has_columns)

    def read_shards(shards: list[Path]) -> Table:
        sources = {each: Source(each, file.encoding) for each in shards}
        filled = [each for each in shards if not sources[each].is_empty()]
        # The first shard decides the format of all, so that a later shard's first line cannot be mistaken
        # for a CSV header.
        kind = format_of(sources[filled[0]], filled[0]) if filled else "lines"
        if kind == "parquet" and (empty := set(shards).difference(filled)):
            raise ValueError(
                f"{min(empty)} is empty, as after a failed export. Export it again, or delete it."
            )
        tables = {each: read(sources[each], kind) for each in filled}
        table = joined(path, tables, {*usual, *wanted.named} if kind == "jsonl" else None)
        return replace(table, access=access_below(path, filled))

    if path != STDIN and path.is_dir():
        shards = choose_shards(path, file.format)
        table = read_shards(shards) if shards else read_folder(path, file.encoding)
    elif suffix_of(path) in RICH_SUFFIXES and not file.format:
        table = read_files(path, [path], file.encoding)
    elif suffix_of(path) == ".numbers":
        raise ValueError(f"{path} is a workbook of Apple's Numbers. Export it to Excel or CSV first.")
    else:
        opened = Source(path, file.encoding)
        table = read(opened, format_of(opened, path))
        table = replace(table, access=access_of([path]))
    if not len(table):
        place = f"{table.name} below its header" if table.guessed_header else table.name
        raise ValueError(f"There is nothing to read in {place}.")
    return table


def _read_lines(source: Source) -> Table:
    numbers = array("q")
    last = 0
    stray = 0  # the first line with a carriage return inside it

    def rows() -> Iterator[list[str]]:
        nonlocal last, stray
        for last, line in enumerate(source.lines(), 1):
            if text := line.strip():
                numbers.append(last)
                if not stray and "\r" in text:
                    stray = last
                yield [line.rstrip("\r\n")]

    arrow = from_cells([marked("text", pa.string(), Mark.PADDED)], rows())
    if stray:
        warn(f"{source.name}, line {stray}: a carriage return within the line is taken for a space.")
    return Table(source.name, arrow, numbers, all_lines=last)


def _guess_format(source: Source, has_columns: bool) -> Format:
    """Guess a file's format from its content, for when its name does not tell, as with standard input."""
    if source.is_parquet():
        return "parquet"
    head = source.head().lstrip()
    if re.match(r'\[?\s*\{\s*"[^"\n]*"\s*:', head):
        return "jsonl"
    if markup := _MARKUP.match(head):
        raise OptionError(
            "format",
            f"{source.name} is markup (SGML, XML or HTML): it opens with {markup[0]}, and its tags would "
            "be read as words. Take out its texts, one a line; or give ",
            Setting("format", "lines"),
            " to read it as it is.",
        )
    first, *rest = re.split("[\r\n]+", head.rstrip(), maxsplit=1)
    if has_columns or _is_header(first, "".join(rest)):
        return "tsv" if "\t" in first else "csv"
    return "lines"


def _is_header(line: str, rest: str) -> bool:
    """Return whether the line names a column "text", and is not prose like "Text, call or write"."""
    separators = re.findall(f"[{SEPARATORS}]", line)
    cells = re.split(f"[{SEPARATORS}]", line.replace('"', "").casefold())
    is_prose = any(cell.startswith(" ") and len(cell.split()) > 1 for cell in cells)
    is_split = any(each in rest or not rest for each in set(separators))
    return "text" in cells and is_split and not is_prose
