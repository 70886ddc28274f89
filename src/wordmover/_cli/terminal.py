"""Printing. Users' text passes through `printable`, and is never read as Rich markup."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from wordmover._cli.tables.carried import plain
from wordmover._cli.tables.formulas import guarded
from wordmover._cli.tables.values import cell_text, to_json
from wordmover._cli.tables.writing import CellLists, quoted

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

ROWS_ON_SCREEN = 20
_CELL_LENGTH = 240
_PIPE_WIDTH = 200
_JSON_BATCH = 256
# Controls, line separators, marks that reorder the text around them, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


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


def say(text: str = "", style: str = "") -> None:
    console().print(printable(text), style=style)


def cell(value: Any, style: str = "") -> Text:
    """A value for people: numbers rounded, and texts on one line and not too long."""
    from rich.text import Text

    if isinstance(value, Text):
        return value
    value = plain(value)
    if isinstance(value, float):
        is_moderate = value == 0 or 1e-4 <= abs(value) < 1e9
        return Text(f"{value:.4f}" if is_moderate else f"{value:.1e}", style)
    text = re.sub("[ \t\r\n]+", " ", cell_text(value))
    return Text(printable(text if len(text) <= _CELL_LENGTH else text[: _CELL_LENGTH - 1] + "…"), style)


def table(
    columns: Sequence[str], rows: CellLists, *, numeric: Collection[str] = (), header: bool = True
) -> Table:
    """Columns of numbers, and the `numeric` ones, stand to the right and never wrap."""
    from rich.table import Table

    rows = list(rows)
    made = Table(box=None, pad_edge=False, show_header=header, header_style="bold")
    for at, name in enumerate(columns):
        right = name in numeric or any(type(plain(row[at])) in (int, float) for row in rows)
        made.add_column(cell(name), justify="right" if right else "left", no_wrap=right, overflow="fold")
    for row in rows:
        made.add_row(*map(cell, row))
    return made


def show_table(
    columns: Sequence[str], rows: CellLists, *, numeric: Collection[str] = (), header: bool = True
) -> None:
    console().print(table(columns, rows, numeric=numeric, header=header))


def show_facts(facts: Iterable[tuple[str, Any]]) -> None:
    """Names and their values, in two aligned columns."""
    console().print(
        table(["", ""], [(cell(name, "bold"), cell(value)) for name, value in facts], header=False)
    )


def show_rows(columns: Sequence[str], rows: CellLists, *, count: int | None = None) -> None:
    """A result of many rows: a table on a terminal, and in a pipe one line of tab-separated cells a row.

    Where their `count` is given, a terminal gets only the first screenful.
    """
    if not sys.stdout.isatty():
        print(*map(_piped_cell, columns), sep="\t")
        for row in rows:
            print("\t".join(map(_piped_cell, row)))
    elif count is None or count <= ROWS_ON_SCREEN:
        show_table(columns, rows)
    else:
        show_table(columns, islice(rows, ROWS_ON_SCREEN))
        note_rest(count)


def note_rest(count: int) -> None:
    """Say how many of `count` results did not fit on the screen, if any."""
    if count > ROWS_ON_SCREEN:
        note(f"… and {count - ROWS_ON_SCREEN:,} more. Write them all with --output FILE, or to a pipe.")


def _piped_cell(value: Any) -> str:
    text = guarded(printable(cell_text(value)))
    return quoted(text) if text.lstrip(" ").startswith('"') else text


def show_json(result: dict[str, Any]) -> None:
    """Print one object. A value that is an iterator is printed as an array, without being held."""
    indent = 2 if sys.stdout.isatty() else None

    def new_line(depth: int) -> str:
        return "\n" + " " * indent * depth if indent else ""

    def dumped(value: Any, depth: int) -> str:
        return json.dumps(to_json(value), indent=indent).replace("\n", new_line(depth))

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
