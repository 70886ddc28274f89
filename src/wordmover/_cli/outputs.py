"""The files that commands write. Their names are checked before the work, not after it."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import wordmover as wm
from wordmover._cli.tables.folders import readable_files
from wordmover._cli.tables.source import STDIN
from wordmover._cli.tables.table import listing
from wordmover._cli.tables.writing import CellLists, output_format, write_table
from wordmover._cli.terminal import note
from wordmover._explanation.wording import counted
from wordmover._support.errors import warn
from wordmover._support.files import CATALOG, refuse_part_of_index, replacing

if TYPE_CHECKING:
    from wordmover._explanation.page import Section


def check_paths(
    inputs: Sequence[Path | None], *, tables: Sequence[Path | None] = (), others: Sequence[Path | None] = ()
) -> None:
    """Refuse outputs that cannot be written, or that would replace each other or a file that is read."""
    if inputs.count(STDIN) > 1:
        raise ValueError("Only one of the files can be standard input.")
    taken: list[Path] = []
    for path in filter(None, [*tables, *others]):
        if path in tables:
            output_format(path)
        if path.is_dir():
            raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
        refuse_part_of_index(path)
        if path.resolve() in taken or (path.exists() and any(_reads(each, path) for each in inputs if each)):
            raise ValueError(
                f"Cannot write {path}: this command already reads or writes it. Use another name."
            )
        if not path.parent.is_dir():
            raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        taken.append(path.resolve())


def _reads(source: Path, path: Path) -> bool:
    """Whether reading a source may read this file, which exists."""
    if source == STDIN:
        with suppress(OSError, ValueError):
            return os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
        return False
    if not source.is_dir():
        return source.exists() and source.samefile(path)
    if wm.Index.exists(source):
        from wordmover._index.storage.catalog import read_catalog

        model = json.loads(read_catalog(source / CATALOG).mover)["model"]["location"]
        return bool(model) and _reads(Path(model), path)
    is_model = any(source.glob("tokenizer*"))  # of which any file may be read
    return (
        source.resolve() in path.resolve().parents
        if is_model
        else any(map(path.samefile, readable_files(source)))
    )


def save_table(path: Path, columns: Sequence[str], rows: CellLists, count: int, noun: str) -> None:
    if mixed := write_table(path, columns, rows):
        warn(f"{path} has {listing(mixed)} as text, since no Parquet type holds all the values. Use .jsonl.")
    note(f"Wrote {counted(count, noun)} to {path}.")


def save_page(path: Path, sections: "list[Section]", title: str) -> None:
    from wordmover._explanation.page import page

    with replacing(path) as scratch:
        scratch.write_text(page(sections, title), encoding="utf-8", errors="backslashreplace")
    note(f"Wrote {path}.")


def save_picture(path: Path, plan: "wm.Plan") -> None:
    from wordmover.plots._save import save_plot

    save_plot(plan, path)
    note(f"Wrote {path}.")
