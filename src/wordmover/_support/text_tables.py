"""Tables for a terminal, and for `print`. Users' text is never read as Rich's markup."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from wordmover._support.wording import escape_controls

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

_CELL_LENGTH = 240
_LONGEST_FIGURE = 24
_FIGURE = re.compile(r"-?\d[\d,.]*(%| to -?[\d.]+)?|–|")


def cell(value: Any, style: str = "") -> "Text":
    """Format a value for people: a number is rounded, and a text is shortened to one line."""
    from rich.text import Text

    if isinstance(value, Text):
        return value
    if isinstance(value, float):
        is_moderate = value == 0 or 1e-4 <= abs(value) < 1e9
        return Text(f"{value:.4f}" if is_moderate else f"{value:.1e}", style)
    if value is None:
        return Text("", style)
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
    text = re.sub("[ \t\r\n]+", " ", text)
    if len(text) > _CELL_LENGTH:
        text = text[: _CELL_LENGTH - 1] + "…"
    return Text(escape_controls(text), style)


def text_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
    """Columns of numbers are aligned right, and never wrap. With no `columns` there is no header."""
    from rich.table import Table

    rows = list(rows)
    table = Table(box=None, pad_edge=False, show_header=bool(columns), header_style="bold")
    for at, name in enumerate(columns or [""] * len(rows[0])):
        is_numeric = _are_numbers([row[at] for row in rows])
        justify: Any = "right" if is_numeric else "left"
        table.add_column(cell(name), justify=justify, no_wrap=is_numeric, overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    return table


def _are_numbers(cells: list[Any]) -> bool:
    if any(type(each) in (int, float) for each in cells):
        return True
    return all(
        type(each) is str and len(each) < _LONGEST_FIGURE and _FIGURE.fullmatch(each) for each in cells
    )
