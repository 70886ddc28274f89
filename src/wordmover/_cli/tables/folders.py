"""What a folder holds: the shards of one table, or one text a file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from wordmover._cli.tables.source import FORMATS, Format, Source, suffix_of
from wordmover._cli.tables.table import Row, Table
from wordmover._support.errors import warn

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst")
# As Spark, Hadoop, Beam and Hive name them. "part-1.txt" is rather a part of a book.
_SHARD_NAME = re.compile(
    r"part-([mr]-)?\d{5}.*|part[-_]\d+(\.gz|\.(?!txt|text|md|rst).+)?|.*\d{5}-of-\d{5}.*|\d{6}_\d+(\.gz)?"
)
_ABOUT = re.compile(r"(?i)(readme|licen[cs]e|notice|copying)(\.(txt|text|md|rst))?")


def choose_shards(folder: Path, kind: Format | None) -> list[Path]:
    """The files that make up the folder's table, in order of path. None do in a folder of texts."""
    if (folder / "_delta_log").is_dir():
        raise ValueError(f"{folder} is a Delta table, whose files hold deleted rows too. Export it first.")
    files = _data_files(folder)
    shards = _shards(folder, files, kind)
    kinds = sorted({FORMATS[suffix] for suffix in map(suffix_of, shards) if suffix in FORMATS})
    if len(kinds) > 1 and not kind:
        raise ValueError(f"{folder} holds tables as {' and as '.join(kinds)}. Choose one with --format.")
    if shards and (skipped := set(files).difference(shards)):
        warn(f"{folder} is read as the shards of one table: {_skipped(folder, sorted(skipped))}.")
    return shards


def may_be_shard(folder: Path, path: Path) -> bool:
    """Whether reading the folder may read this file. Both paths are resolved."""
    return path.is_file() and folder in path.parents and path in _shards(folder, _data_files(folder), None)


def _shards(folder: Path, files: list[Path], kind: Format | None) -> list[Path]:
    bare = [path for path in files if suffix_of(path) in _TEXT_SUFFIXES]
    is_finished_job = (folder / "_SUCCESS").is_file()
    named = {
        path
        for path in files
        if (suffix_of(path) not in FORMATS and _is_named_as_shard(path))
        or (suffix_of(path) in _TEXT_SUFFIXES and is_finished_job)
    }
    if not named and bare and not suffix_of(bare[0]) and Source(bare[0], "utf-8").is_parquet():
        named = {path for path in bare if not suffix_of(path)}
    tables = [path for path in files if path in named or suffix_of(path) in FORMATS]
    # Beside other tables, a .json file describes them.
    if any(suffix_of(path) != ".json" for path in tables):
        tables = [path for path in tables if suffix_of(path) != ".json" or _is_named_as_shard(path)]
    if kind:
        fitting = [path for path in tables if path in named or FORMATS[suffix_of(path)] == kind]
        return fitting or bare or files
    texts = sum(path.stat().st_size > 0 for path in bare if path not in named)
    return tables if named or len(tables) > texts or any(map(_is_named_as_shard, tables)) else []


def _is_named_as_shard(path: Path) -> bool:
    return bool(_SHARD_NAME.fullmatch(path.name.lower())) and path.suffix not in (".crc", ".md5", ".sha256")


def _data_files(folder: Path) -> list[Path]:
    """All but a README and its like, and what writers mark with "_", such as _SUCCESS and _temporary/."""
    return [
        path
        for path in _visible_files(folder)
        if path.is_file()
        and not _ABOUT.fullmatch(path.name)
        and not any(part.startswith("_") and "=" not in part for part in path.relative_to(folder).parts)
    ]


def read_folder(folder: Path, encoding: str) -> Table:
    """One text a file, in order of path. Its id is its path within the folder."""
    paths: list[Path] = []
    others: list[Path] = []
    for path in _visible_files(folder):
        is_text = suffix_of(path) in _TEXT_SUFFIXES and path.is_file() and path.name != "_SUCCESS"
        (paths if is_text else others).append(path)
    if others:
        warn(
            f"{folder}: {_skipped(folder, others)}. "
            f"A text file ends in {', '.join(_TEXT_SUFFIXES[1:])} or has no suffix."
            + " To read its tables instead, give --format."
            * any(suffix_of(path) in FORMATS for path in others)
        )

    def numbered() -> Iterator[tuple[int, Row]]:
        for number, path in enumerate(paths, 1):
            text = Source(path, encoding).text().rstrip()
            yield number, {"id": path.relative_to(folder).as_posix(), "text": text}

    has_text = any(path.stat().st_size for path in paths)  # or markers alone could replace an index
    return Table(str(folder), ["id", "text"], len(paths) * has_text, numbered, "file")


def _skipped(folder: Path, paths: list[Path]) -> str:
    return f"skipped {len(paths):,} of its files, such as {paths[0].relative_to(folder).as_posix()}"


def _visible_files(folder: Path) -> list[Path]:
    found: list[Path] = []
    waiting = [folder]
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if not entry.name.startswith("."):
                    (waiting if entry.is_dir(follow_symlinks=False) else found).append(Path(entry))
    return sorted(found, key=Path.as_posix)
