"""Colours, fonts and axes that all the plots share."""

import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, cast

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from wordmover._support.arrays import Floats

# Blue and orange stay distinct under every common colour blindness. The markers' shapes differ too.
SOURCE, TARGET = "#0072b2", "#e69f00"
COSTLIEST, MOVE, FAINT = "#882255", "#8c8c8c", "#757575"
# This colour map darkens steadily, so it also works in greyscale.
SHADES = LinearSegmentedColormap.from_list("wordmover", ["#b5e3f7", "#7fb2e5", "#8478c4", COSTLIEST])


def panels(ax: Axes | Sequence[Axes] | None, count: int, size: tuple[float, float]) -> list[Axes]:
    """`count` axes in a row: on a new figure of `size` inches, in the place of one axes, or as given."""
    if ax is None:
        from matplotlib import pyplot  # it picks a backend, which callers with their own axes do not need

        return list(pyplot.figure(figsize=size, layout="constrained").subplots(1, count, squeeze=False)[0])
    axes = [ax] if isinstance(ax, Axes) else list(ax)
    if len(axes) == count:
        return axes
    place = axes[0].get_subplotspec() if len(axes) == 1 else None
    if place is None:
        raise ValueError(f"ax must be {count} axes, or one subplot to divide, not {len(axes)} axes.")
    axes[0].set_axis_off()
    grid = place.subgridspec(1, count)
    return [figure_of(axes[0]).add_subplot(grid[k]) for k in range(count)]


def figure_of(ax: Axes) -> Figure:
    return cast(Figure, ax.figure)


def size_in_points(ax: Axes) -> tuple[float, float]:
    scale = 72 / ax.figure.dpi
    return ax.bbox.width * scale, ax.bbox.height * scale


def set_titles(ax: Axes, title: str, note: str = "") -> None:
    """A title, and under it a smaller note."""
    # A line wider than the axes would make the figure's layout shrink them.
    letters = max(int(size_in_points(ax)[0] / 4.2), 20)
    note = "\n".join(textwrap.fill(line, letters) for line in note.splitlines())
    ax.set_title(title, loc="left", fontsize=11, pad=8 + 11 * len(note.splitlines()), **literal([title]))
    if note:
        text = ax.annotate(note, (0, 1), (0, 4), xycoords="axes fraction", textcoords="offset points")
        text.set(fontsize=8.5, color=FAINT, va="bottom", **literal([note]))


def literal(texts: Iterable[str]) -> dict[str, Any]:
    """Text properties that draw these strings as they are: never as TeX, and in fonts that have them."""
    return {"parse_math": False, "usetex": False, "fontfamily": _fonts_for(texts)[0]}


def is_drawable(text: str) -> bool:
    """Whether the installed fonts have all of its letters."""
    return not _fonts_for([text])[1]


def _fonts_for(texts: Iterable[str]) -> tuple[list[str], set[int]]:
    """The font families that these strings need, and the letters that none has."""
    missing = {ord(letter) for text in texts for letter in text if not letter.isspace()}
    missing -= _letters(font_manager.findfont(font_manager.FontProperties()))
    families = list(rcParams["font.family"])
    if not missing:
        return families, missing
    for font in _fallbacks():
        if missing and not missing.isdisjoint(letters := _letters(font.fname)):
            families.append(font.name)
            missing -= letters
    return families, missing


def text_widths(texts: Sequence[str]) -> Floats:
    """The width of each text, in multiples of the font size."""
    font = font_manager.FontProperties(family=literal(texts)["fontfamily"], size=100)
    return np.array(
        [text_to_path.get_text_width_height_descent(text, font, False)[0] / 100 for text in texts]
    )


def _fallbacks() -> list[font_manager.FontEntry]:
    """Installed upright fonts, sans-serif first, except Last Resort, which draws every letter as a box."""
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight in (400, "normal") and "Last Resort" not in font.name
    ]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name))


@cache
def _letters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())
