"""Writing a command's output files, and checking their paths before the work starts."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wordmover as wm
from wordmover._cli.flags import AsJson
from wordmover._cli.terminal import note
from wordmover._support.wording import counted

Paths = Sequence[Path | None]


@dataclass(frozen=True)
class OutputFlags:
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .jsonl or .parquet.")
    ] = None
    no_escape: Annotated[
        bool, Option("--no-escape", help="In CSV and TSV, leave cells such as =1+1 as they are.")
    ] = False
    as_json: AsJson = False

    def save(self, table: Any, noun: str, path: Path | None = None) -> None:
        path = path or self.output
        note(f"Wrote {counted(self._write(table, path), noun)} to {path}.")

    def pipe(self, table: Any) -> None:
        self._write(table, sys.stdout)

    def _write(self, table: Any, target: Any) -> int:
        rows, escaped = wm.write_table(table, target, escape=not self.no_escape)
        if escaped:
            note(
                f"Put an apostrophe before {counted(escaped, 'cell')} that a spreadsheet would run as a "
                "formula. To write such cells as they are, give --no-escape."
            )
        return rows


def check_paths(inputs: Paths, tables: Paths = (), others: Paths = ()) -> None:
    """Raise if an output cannot be written, or would overwrite an input or another output."""
    # The checks import pyarrow, which is slow, so skip them when there is nothing to check.
    if any([*tables, *others]) or Path("-") in inputs:
        from wordmover._cli.overwrite_checks import check_outputs

        check_outputs(inputs, tables, others)


def save_file(write: Callable[[Path], object], path: Path | None) -> None:
    if path:
        write(path)
        note(f"Wrote {path}.")


def save_picture(plan: "wm.Plan", path: Path | None) -> None:
    if path:
        from wordmover.plots._save import save_plot  # Matplotlib is an optional dependency

        save_file(partial(save_plot, plan), path)
