"""Printing. Users' text passes through `printable`, and is never read as Rich markup."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from wordmover import Figures

ROWS_ON_SCREEN = 20
_CELL_LENGTH = 240
_PIPE_WIDTH = 200
_JSON_BATCH = 256
_FIGURE = re.compile(r"-?\d[\d,.]*(%| to -?[\d.]+)?|–|")
# Controls, line separators, marks that reorder the text around them, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def note(message: str, kind: Literal["error", "warning"] | None = None) -> None:
    """Tell the user something that is no part of the result, on standard error."""
    from rich.text import Text

    text = printable(" ".join(message.splitlines()))
    label = (f"{kind}: ", "bold red" if kind == "error" else "bold yellow") if kind else ""
    console(stderr=True).print(Text.assemble(label, text), soft_wrap=not sys.stderr.isatty())


def note_rest(count: int) -> None:
    """Say how many of `count` results did not fit on the screen, if any."""
    if count > ROWS_ON_SCREEN:
        note(f"… and {count - ROWS_ON_SCREEN:,} more. Write them all with --output FILE, or to a pipe.")


def say(text: str = "", style: str = "") -> None:
    console().print(printable(text), style=style)


def cell(value: Any, style: str = "") -> Text:
    """A value for people: numbers rounded, and texts on one line and not too long."""
    from rich.text import Text

    if isinstance(value, Text):
        return value
    if isinstance(value, float):
        is_moderate = value == 0 or 1e-4 <= abs(value) < 1e9
        return Text(f"{value:.4f}" if is_moderate else f"{value:.1e}", style)
    text = (
        json.dumps(value, ensure_ascii=False)
        if isinstance(value, list)
        else ""
        if value is None
        else str(value)
    )
    text = re.sub("[ \t\r\n]+", " ", text)
    return Text(printable(text if len(text) <= _CELL_LENGTH else text[: _CELL_LENGTH - 1] + "…"), style)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], *, stderr: bool = False) -> None:
    """Columns of numbers stand to the right, and never wrap. With no `columns` there is no header."""
    from rich.table import Table

    rows = list(rows)
    table = Table(box=None, pad_edge=False, show_header=bool(columns), header_style="bold")
    for at, name in enumerate(columns or [""] * len(rows[0])):
        cells = [row[at] for row in rows]
        is_right = any(type(each) in (int, float) for each in cells) or all(
            type(each) is str and len(each) < 24 and _FIGURE.fullmatch(each) for each in cells
        )
        table.add_column(
            cell(name), justify="right" if is_right else "left", no_wrap=is_right, overflow="fold"
        )
    for row in rows:
        table.add_row(*map(cell, row))
    console(stderr=stderr).print(table)


def show_figures(figures: Iterable[Figures], *, stderr: bool = False) -> None:
    screen, is_after_table = console(stderr=stderr), False
    for at, (caption, columns, rows) in enumerate(figures):
        screen.print("\n" * bool(is_after_table or (at and rows)) + printable(caption))
        if is_after_table := bool(rows):
            screen.print(end="\n" * bool(columns))
            show_table(columns, rows, stderr=stderr)


def show_facts(facts: Iterable[tuple[str, Any]]) -> None:
    """Names and their values, in two aligned columns."""
    show_table((), [(cell(name, "bold"), cell(value)) for name, value in facts])


def show_json(result: dict[str, Any]) -> None:
    """Print one object. A value that is an iterator is printed as an array, without being held."""
    indent = 2 if sys.stdout.isatty() else None

    def new_line(depth: int) -> str:
        return "\n" + " " * indent * depth if indent else ""

    def dumped(value: Any, depth: int) -> str:
        return json.dumps(_finite(value), indent=indent).replace("\n", new_line(depth))

    write, comma = sys.stdout.write, "," if indent else ", "
    write("{")
    for at, (name, value) in enumerate(result.items()):
        write(f"{comma if at else ''}{new_line(1)}{json.dumps(name)}: ")
        if not isinstance(value, Iterator):
            write(dumped(value, 1))
            continue
        write("[")
        before = ""
        while batch := list(islice(value, _JSON_BATCH)):
            write(before + dumped(batch, 1)[1:-1].rstrip())
            before = comma
        write(f"{new_line(1) if before else ''}]")
    write(new_line(0) + "}\n")


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
