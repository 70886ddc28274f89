"""The base class of job results, which can be summarised in small tables and converted to JSON."""

import html
import io
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from wordmover._support.text_tables import text_table
from wordmover._support.wording import escape_controls, printable, short

_PRINT_WIDTH = 110
_CELL_LENGTH = 160


class SummaryTable(NamedTuple):
    """A caption, and a table that may be empty."""

    caption: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()


class Summary(list[SummaryTable]):
    """A result in a few captioned tables. It prints as plain text, and a notebook shows it as HTML."""

    def print_to(self, console: Any) -> None:
        """Print it on one of Rich's consoles."""
        follows_table = False
        for at, (caption, columns, rows) in enumerate(self):
            if follows_table or (at > 0 and rows):
                console.print()
            console.print(escape_controls(caption))
            if rows:
                if columns:
                    console.print()
                console.print(text_table(columns, rows))
            follows_table = bool(rows)

    def __repr__(self) -> str:
        from rich.console import Console

        text = io.StringIO()
        plain: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False, "color_system": None}
        self.print_to(Console(file=text, width=_PRINT_WIDTH, force_jupyter=False, **plain))
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def _repr_html_(self) -> str:
        # These classes keep a notebook's MathJax from typesetting "$x$".
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_as_html, self))}</div>'


class Result:
    """The base of the jobs' results. A subclass implements `summary` and `_json`."""

    def summary(self) -> Summary:
        """Return the main figures, which print as plain text."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return what the command prints with `--json`. A number that is not finite is None."""
        return dict(as_json(self._json()))

    def _json(self) -> dict[str, Any]:
        """The content of `to_dict`. A long list may be an iterator, which the command prints as it comes."""
        raise NotImplementedError

    def __str__(self) -> str:
        return str(self.summary())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.summary()[0].caption})"

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def as_json(value: Any) -> Any:
    """Turn tuples and iterators into lists. JSON has no infinity and no NaN, so those become None."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Iterator):
        return [as_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def _as_html(table: SummaryTable) -> str:
    caption = f"<p>{html.escape(printable(table.caption))}</p>"
    if not table.rows:
        return caption
    rows = _html_row(table.columns, "th") + "".join(_html_row(cells, "td") for cells in table.rows)
    return f"{caption}<table>{rows}</table>"


def _html_row(cells: Sequence[Any], tag: str) -> str:
    shown = "".join(f'<{tag} dir="auto">{html.escape(_cell_text(cell))}</{tag}>' for cell in cells)
    return f"<tr>{shown}</tr>"


def _cell_text(cell: Any) -> str:
    if cell is None:
        return ""
    return f"{cell:.4f}" if type(cell) is float else short(cell, _CELL_LENGTH)
