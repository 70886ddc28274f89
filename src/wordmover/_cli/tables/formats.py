"""Reading the formats that need no guessing: lines, JSON Lines and folders of texts."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordmover._cli.tables.source import Source, suffix_of
from wordmover._cli.tables.table import Row, Table
from wordmover._support.errors import warn

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".rst")


def read_lines(source: Source) -> Table:
    def numbered() -> Iterator[tuple[int, Row]]:
        for number, line in enumerate(source.lines(), 1):
            if text := line.strip():
                yield number, {"text": text}

    is_blank = Counter(line.isspace() or not line for line in source.lines())
    return Table(source.name, ["text"], is_blank[False], numbered, all_lines=is_blank.total())


def read_json(source: Source) -> Table:
    """JSON Lines, or one array of the same objects. A key that a row lacks is None there."""
    is_array = next((line.lstrip() for line in source.lines() if line.strip()), "").startswith("[")
    unit = "item" if is_array else "line"

    def objects() -> Iterator[tuple[int, Row]]:
        for number, value in _array_items(source) if is_array else _line_items(source):
            if not isinstance(value, dict | str):
                raise ValueError(f'{source.name}, {unit} {number}: expected an object, like {{"text": "…"}}.')
            yield number, {"text": value} if isinstance(value, str) else value

    blank: Row = {}
    count = 0
    for _, row in objects():
        count += 1
        if not row.keys() <= blank.keys():
            blank |= dict.fromkeys(row)
    return Table(source.name, list(blank), count, lambda: ((at, blank | row) for at, row in objects()), unit)


def _line_items(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield number, _parse_json(line.rstrip(), source, number)


def _array_items(source: Source) -> Iterator[tuple[int, Any]]:
    return enumerate(_parse_json("".join(source.lines()), source, 1), 1)


def _parse_json(text: str, source: Source, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"{source.name}, line {first_line + error.lineno - 1}, character {error.colno}: "
            f"not valid JSON ({error.msg}). Each line must be one whole object."
        ) from None


def read_folder(folder: Path, encoding: str) -> Table:
    """One text a file, in order of path. Its id is its path within the folder."""
    names: list[str] = []
    others: list[str] = []
    for path in _visible_files(folder):
        is_text = suffix_of(path) in _TEXT_SUFFIXES and path.is_file()
        (names if is_text else others).append(path.relative_to(folder).as_posix())
    if others:
        warn(
            f"{folder}: skipped {len(others):,} of its files, such as {min(others)}. "
            f"A text file ends in {', '.join(_TEXT_SUFFIXES[1:])} or has no suffix."
        )
    names.sort()

    def numbered() -> Iterator[tuple[int, Row]]:
        for number, name in enumerate(names, 1):
            yield number, {"id": name, "text": "".join(Source(folder / name, encoding).lines()).rstrip()}

    return Table(str(folder), ["id", "text"], len(names), numbered, "file")


def _visible_files(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _visible_files(Path(entry))
            else:
                yield Path(entry)
