"""Small tables with captions: how a job's result sums itself up, in a notebook or on a terminal."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from wordmover._explanation.markup import escape
from wordmover._explanation.wording import short


class Figures(NamedTuple):
    """A caption, and a table that may be empty. Its cells are ready to be shown."""

    caption: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()


class Summarised:
    """A result that a notebook shows as its `summary`."""

    def summary(self) -> list[Figures]:
        """Return the result's main `Figures`."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.summary()[0].caption})"

    def _repr_html_(self) -> str:
        # These classes keep a notebook's MathJax from typesetting "$x$".
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_html, self.summary()))}</div>'


def hundredfold(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f}"


def _html(figures: Figures) -> str:
    def row(cells: Sequence[Any], tag: str) -> str:
        shown = (
            "" if cell is None else f"{cell:.4f}" if type(cell) is float else short(cell, 160)
            for cell in cells
        )
        return f"""<tr>{"".join(f'<{tag} dir="auto">{escape(text)}</{tag}>' for text in shown)}</tr>"""

    rows = row(figures.columns, "th") + "".join(row(cells, "td") for cells in figures.rows)
    return f"<p>{escape(figures.caption)}</p>" + (f"<table>{rows}</table>" if figures.rows else "")
