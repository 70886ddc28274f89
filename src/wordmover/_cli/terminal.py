"""Printing. Users' text passes through `escape_controls`, and is never read as Rich markup."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from wordmover._support.results import Summary, SummaryTable, as_json
from wordmover._support.text_tables import cell, text_table
from wordmover._support.wording import escape_controls

if TYPE_CHECKING:
    from rich.console import Console


ROWS_ON_SCREEN = 20
_PIPE_WIDTH = 200
_JSON_BATCH = 256


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def note(message: str, kind: Literal["error", "warning"] | None = None) -> None:
    """Print a message on standard error, where it does not mix with the result."""
    from rich.text import Text

    text = escape_controls(" ".join(message.splitlines()))
    label = (f"{kind}: ", "bold red" if kind == "error" else "bold yellow") if kind else ""
    console(stderr=True).print(Text.assemble(label, text), soft_wrap=not sys.stderr.isatty())


def note_rest(count: int) -> None:
    """Say how many of `count` results did not fit on the screen, if any."""
    if count > ROWS_ON_SCREEN:
        note(f"… and {count - ROWS_ON_SCREEN:,} more. Write them all with --output FILE, or to a pipe.")


def say(text: str = "", style: str = "") -> None:
    console().print(escape_controls(text), style=style)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], *, stderr: bool = False) -> None:
    console(stderr=stderr).print(text_table(columns, rows))


def show_summary(tables: Iterable[SummaryTable], *, stderr: bool = False) -> None:
    Summary(tables).print_to(console(stderr=stderr))


def show_facts(facts: Iterable[tuple[str, Any]], stderr: bool = False) -> None:
    """Print names and their values in two aligned columns."""
    show_table((), [(cell(name, "bold"), cell(value)) for name, value in facts], stderr=stderr)


def show_json(result: dict[str, Any]) -> None:
    """Print a JSON object. A value that is an iterator is streamed as an array, to save memory."""
    indent = 2 if sys.stdout.isatty() else None

    def new_line(depth: int) -> str:
        return "\n" + " " * indent * depth if indent else ""

    def dumped(value: Any, depth: int) -> str:
        return json.dumps(as_json(value), indent=indent).replace("\n", new_line(depth))

    write = sys.stdout.write
    comma = "," if indent else ", "
    write("{")
    for at, (name, value) in enumerate(result.items()):
        write(f"{comma if at else ''}{new_line(1)}{json.dumps(name)}: ")
        if not isinstance(value, Iterator):
            write(dumped(value, 1))
            continue
        write("[")
        before = ""
        while batch := list(islice(value, _JSON_BATCH)):
            items = dumped(batch, 1)[1:-1].rstrip()  # without the batch's own brackets
            write(before + items)
            before = comma
        write(f"{new_line(1) if before else ''}]")
    write(new_line(0) + "}\n")
