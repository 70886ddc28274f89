"""Reading a folder, which holds either the shards of one table or one text per file."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from wordmover._documents.formats import DOCUMENT_SUFFIXES, PLAIN_SUFFIXES, RICH_SUFFIXES, read_document
from wordmover._documents.listing import access_below, digest_of, leads_outside, stamp_of, visible_names
from wordmover._support.errors import OptionError, Setting, warn
from wordmover._support.source import Source, suffix_of
from wordmover._tables.arrow import from_cells, valid_text
from wordmover._tables.table import SourceFiles, Table
from wordmover._tables.table_formats import FORMATS, Format

_FAULTS_NAMED = 5
# The shard names of Spark, Hadoop, Beam and Hive. "part-1.txt" is left out, as a likely part of a book.
_SHARD_NAME = re.compile(r"(part-([mr]-)?\d{5}[\w-]*|.*\d{5}-of-\d{5}|0\d{5}_0)(\.txt)?(\.gz)?")
_ABOUT = re.compile(r"(?i)(readme|licen[cs]e|notice|copying)(\.(txt|text|md|rst))?")


def choose_shards(folder: Path, kind: Format | None) -> list[Path]:
    """Return the shards of the folder's table in order of path, or [] if each file is one text."""
    if (folder / "_delta_log").is_dir():
        raise ValueError(f"{folder} is a Delta table, whose files hold deleted rows too. Export it first.")
    files = _data_files(folder)
    shards = _shards(folder, files, kind)
    kinds = sorted({FORMATS[suffix] for suffix in map(suffix_of, shards) if suffix in FORMATS})
    if len(kinds) > 1 and not kind:
        raise OptionError(
            "format",
            f"{folder} holds tables as {' and as '.join(kinds)}. Choose one with ",
            Setting("format"),
            ".",
        )
    if shards and (skipped := set(files).difference(shards)):
        warn(f"{folder} is read as the shards of one table: {_skipped(folder, sorted(skipped))}.")
    return shards


def readable_files(folder: Path) -> list[Path]:
    """Return the files that are read when the folder is an input: its shards, or else its documents."""
    texts = [path for path in _visible_files(folder) if is_document(path.name) and path.is_file()]
    return _shards(folder, _data_files(folder), None) or texts


def _shards(folder: Path, files: list[Path], kind: Format | None) -> list[Path]:
    tables = [
        path
        for path in files
        if FORMATS.get(suffix_of(path), "workbook") != "workbook" or kind == FORMATS.get(suffix_of(path), "")
    ]
    bare = [path for path in files if suffix_of(path) in PLAIN_SUFFIXES]
    numbered = [path for path in files if _is_numbered(path)]
    # A .json file next to other tables is taken as their metadata, unless it is named like a shard.
    tables = [path for path in tables if suffix_of(path) != ".json" or _is_numbered(path)] or tables
    if kind:
        tables = [path for path in tables if FORMATS[suffix_of(path)] == kind]
        numbered = [path for path in numbered if FORMATS.get(suffix_of(path), kind) == kind]
    if numbered:
        suffixes = set(map(suffix_of, numbered))
        return sorted(
            {*numbered, *(path for path in tables if suffix_of(path) in suffixes)}, key=Path.as_posix
        )
    is_job_output = (folder / "_SUCCESS").is_file()  # the marker that Spark and Hadoop write
    if kind or is_job_output:
        return tables or bare or (files if kind else [])
    texts = [path for path in bare if path.stat().st_size]
    if texts and Source(texts[0], "utf-8").is_parquet():
        return texts
    # The tables must outnumber the documents. One rich document is not counted, as it may describe them.
    rich = [path for path in files if suffix_of(path) in RICH_SUFFIXES]
    return tables if len(tables) > max(len(texts), len(texts) + len(rich) - 1) else []


def _is_numbered(path: Path) -> bool:
    """Whether the file is named as a shard."""
    name = path.name.lower()
    if suffix_of(path) in FORMATS:
        name = name.partition(".")[0]
        return bool(re.fullmatch(r"part[-_]\d+", name) or _SHARD_NAME.fullmatch(name))
    return bool(_SHARD_NAME.fullmatch(name))


def _data_files(folder: Path) -> list[Path]:
    """List the files, except READMEs, licences and markers such as _SUCCESS and _temporary/."""

    def is_marked(path: Path) -> bool:
        *above, name = path.relative_to(folder).parts
        is_marker = name.startswith("_") and suffix_of(path) in ("", ".json")
        return is_marker or any(part.startswith("_") and "=" not in part for part in above)

    files = _visible_files(folder)
    return [path for path in files if path.is_file() and not (_ABOUT.fullmatch(path.name) or is_marked(path))]


def is_document(name: str) -> bool:
    return suffix_of(name) in DOCUMENT_SUFFIXES and name.rpartition("/")[2] != "_SUCCESS"


def read_folder(folder: Path, encoding: str) -> Table:
    """Read each document as one row, in order of path. Its id is its path within the folder."""
    paths: list[Path] = []
    others: list[Path] = []
    links: list[Path] = []
    for path in _visible_files(folder):
        if leads_outside(path, folder):
            links.append(path)
        elif is_document(path.name) and path.is_file():
            paths.append(path)
        else:
            others.append(path)
    if links:
        warn(f"{folder}: {_skipped(folder, links)}, which are links to places outside it.")
    if others:
        advice = f"A document ends in {', '.join(DOCUMENT_SUFFIXES[1:])} or has no suffix."
        if any(suffix_of(path) in FORMATS for path in others):
            advice += " To read its tables instead, give their format."
        warn(f"{folder}: {_skipped(folder, others)}. {advice}")
    # A folder of only empty files counts as empty, so that it cannot overwrite an index with blank texts.
    has_text = any(path.stat().st_size for path in paths)
    return read_files(folder, paths if has_text else [], encoding)


def read_files(source: Path, paths: list[Path], encoding: str) -> Table:
    """Read documents below the folder `source`, or the one file `source`."""
    is_folder = source.is_dir()
    folder = source if is_folder else source.parent
    files = SourceFiles(folder.resolve(), is_folder, encoding, [], [], [])
    faults: list[Exception] = []

    def rows() -> Iterator[list[str]]:
        for path in paths:
            try:
                stamp = stamp_of(path)
                text = read_document(path, encoding)
            except (ValueError, ImportError) as error:
                # A plain text file usually fails because of the job's encoding option, so it is not skipped.
                if not is_folder or suffix_of(path) in PLAIN_SUFFIXES:
                    raise
                faults.append(error)
                continue
            files.stamps.append(stamp)
            files.digests.append(digest_of(text))
            files.structures.append(vars(text))
            yield [valid_text(path.relative_to(folder).as_posix()), text.rstrip()]

    arrow = from_cells([pa.field(name, pa.string()) for name in ("id", "text")], rows())
    if faults:
        reasons = " ".join(map(str, faults[:_FAULTS_NAMED]))
        warn(f"{source}: skipped {len(faults):,} of its documents. {reasons}")
    return Table(str(source), arrow, unit="file", files=files, access=access_below(source, paths))


def _skipped(folder: Path, paths: list[Path]) -> str:
    return f"skipped {len(paths):,} of its files, such as {paths[0].relative_to(folder).as_posix()}"


def _visible_files(folder: Path) -> list[Path]:
    return [folder / name for name in visible_names(folder)]
