"""The files that commands write. Their names are checked before the work, not after it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import wordmover as wm
from wordmover._cli.tables.folders import may_be_shard
from wordmover._cli.tables.source import STDIN
from wordmover._cli.tables.table import listing
from wordmover._cli.tables.writing import CellLists, output_format, write_table
from wordmover._cli.terminal import note
from wordmover._explanation.wording import counted
from wordmover._support.errors import warn
from wordmover._support.files import replacing

if TYPE_CHECKING:
    from wordmover._explanation.page import Section


def check_paths(
    inputs: Sequence[Path | None], *, tables: Sequence[Path | None] = (), others: Sequence[Path | None] = ()
) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    if inputs.count(STDIN) > 1:
        raise ValueError("Only one of the files can be standard input.")
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, [*tables, *others]):
        if path in tables:
            output_format(path)
        if path.resolve() in taken or any(may_be_shard(each, path.resolve()) for each in taken):
            raise ValueError(
                f"Cannot write {path}: this command already reads or writes it. Use another name."
            )
        if path.is_dir():
            raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
        if not path.parent.is_dir():
            raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        taken.append(path.resolve())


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
