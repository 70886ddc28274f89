"""Opening any of the users' formats as a Table."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from wordmover._cli.tables.delimited import read_delimited
from wordmover._cli.tables.dialect import SEPARATORS
from wordmover._cli.tables.folders import choose_shards, read_folder
from wordmover._cli.tables.json_rows import read_json
from wordmover._cli.tables.lines import read_lines
from wordmover._cli.tables.parquet import read_parquet
from wordmover._cli.tables.shards import joined
from wordmover._cli.tables.source import FORMATS, STDIN, Format, Source, suffix_of
from wordmover._cli.tables.table import Table, name_key

_MARKUP = re.compile(
    r"(?i)<(\?xml|!doctype|html|(ref|tst|src)set|mteval|dataset|doc|top|seg|tmx|xliff)(?=[\s>])"
)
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
    has_columns = needs_columns or not set(map(name_key, names)) <= {"text"}

    def read(source: Source, kind: Format) -> Table:
        if kind not in ("csv", "tsv"):
            return {"lines": read_lines, "jsonl": read_json, "parquet": read_parquet}[kind](source)
        separator = "," if kind == "csv" else "\t"
        return read_delimited(source, separator, has_header=not reading.no_header, named=names, usual=usual)

    def format_of(source: Source, path: Path) -> Format:
        return reading.format or FORMATS.get(suffix_of(path)) or _format_within(source, has_columns)

    def read_shards(shards: list[Path]) -> Table:
        sources = {each: Source(each, reading.encoding) for each in shards}
        filled = [each for each in shards if not sources[each].is_empty()]
        # The first one decides, so that no line at the top of another can pass for a header.
        kind = format_of(sources[filled[0]], filled[0]) if filled else "lines"
        if kind == "parquet" and (empty := set(shards).difference(filled)):
            raise ValueError(
                f"{min(empty)} is empty, as after a failed export. Export it again, or delete it."
            )
        tables = {each: read(sources[each], kind) for each in filled}
        return joined(path, tables, {*usual, *map(name_key, names)} if kind == "jsonl" else None)

    if path != STDIN and path.is_dir():
        shards = choose_shards(path, reading.format)
        table = read_shards(shards) if shards else read_folder(path, reading.encoding)
    elif suffix_of(path) in _WORKBOOKS:
        raise ValueError(f'{path} is a workbook. Save its sheet as "CSV UTF-8" first.')
    else:
        source = Source(path, reading.encoding)
        table = read(source, format_of(source, path))
    if not table.count:
        below = " below its header" if table.guessed_header else ""
        raise ValueError(f"There is nothing to read in {table.name}{below}.")
    return table


def _format_within(source: Source, has_columns: bool) -> Format:
    """The format of a file whose name does not tell it, such as standard input."""
    if source.is_parquet():
        return "parquet"
    head = source.head().lstrip()
    if re.match(r'\[?\s*\{\s*"[^"\n]*"\s*:', head):
        return "jsonl"
    if markup := _MARKUP.match(head):
        raise ValueError(
            f"{source.name} is markup (SGML, XML or HTML): it opens with {markup[0]}, and its tags would "
            "be read as words. Take out its texts, one a line; or give --format lines to read it as it is."
        )
    first, *rest = re.split("[\r\n]+", head.rstrip(), maxsplit=1)
    if has_columns or _is_header(first, "".join(rest)):
        return "tsv" if "\t" in first else "csv"
    return "lines"


def _is_header(line: str, rest: str) -> bool:
    """It names a column "text", and is no sentence such as "Text, call or write"."""
    separators = re.findall(f"[{SEPARATORS}]", line)
    cells = re.split(f"[{SEPARATORS}]", line.replace('"', "").casefold())
    is_prose = any(cell.startswith(" ") and len(cell.split()) > 1 for cell in cells)
    is_split = any(each in rest or not rest for each in set(separators))
    return "text" in cells and is_split and not is_prose
