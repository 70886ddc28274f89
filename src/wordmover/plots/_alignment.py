"""Two rows of words, joined by bands."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from wordmover._explanation.explanation import Explanation
from wordmover._support.arrays import Floats
from wordmover._transport.metrics import METRICS
from wordmover._transport.moves import Moves
from wordmover._transport.plan import Plan
from wordmover.plots._bands import outlines
from wordmover.plots._reading import check, has_no_moves, headline, left_out, say_nothing_moves
from wordmover.plots._rows import (
    UPRIGHT_FONT,
    UPRIGHT_SLOT,
    WordLine,
    arrange,
    count_uses,
    level_font,
    untangled_rows,
    whole_row,
)
from wordmover.plots._style import FAINT, SHADES, SOURCE, TARGET, literal, panels, set_titles, size_in_points

_MOST_MOVES = 50
_BAR = 5.0  # the height of a word's bar, in points


def alignment(plan: Plan, *, top: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the source words above the target words, joined by bands: width is mass, and shade is distance.

    Where the words do not all fit, or with `top`, only the heaviest moves are drawn, and the plot says
    how much mass that leaves out. Dropped words are grey. Return the axes.
    """
    check(plan, top)
    [ax] = panels(ax, 1, figure_size(plan))
    if has_no_moves(plan):
        return say_nothing_moves(plan, ax)
    width, height = size_in_points(ax)
    shown, rest, rows = _choose(plan, top, capacity=max(int(0.9 * width / UPRIGHT_SLOT), 1))
    font = level_font(rows, width)
    centres, scale = arrange(rows, font, width)
    # If the names do not fit side by side (`font` is None), they are rotated, and each row of them gets
    # at most a third of the height.
    longest = max(1, *(row.lengths.max() for row in rows))
    size = font or np.clip((height / 3 - 8) / longest, 1, UPRIGHT_FONT)
    above, below = (1.7 * size if font else size * row.lengths.max() + 8 for row in rows)
    upper = height - above
    lower = below

    ax.set(xlim=(0, width), ylim=(0, height))
    ax.set_axis_off()
    _draw_row(ax, rows[0], centres[0], scale, size, upper, is_level=bool(font), is_upper=True)
    _draw_row(ax, rows[1], centres[1], scale, size, lower, is_level=bool(font), is_upper=False)
    _draw_bands(ax, shown, rows, centres, scale, (upper - _BAR, lower + _BAR))
    has_dropped = any(entry.pile is None for row in rows for entry in row.entries)
    key = "A band’s width is its mass." + (" Grey words were dropped." if has_dropped else "")
    if isinstance(plan, Explanation) and METRICS[plan.metric].moves_both_texts:
        key += " The words of both texts go to their nearest."
    set_titles(ax, headline(plan), f"{key} {left_out(shown, rest)}".strip())
    return ax


def figure_size(plan: Plan) -> tuple[float, float]:
    words = max(count_uses(plan, side) for side in (0, 1))
    if words <= 10:
        return 9, 3.2
    if words <= 16:
        return 12, 3.8
    return 12, 5.2


def _choose(plan: Plan, top: int | None, capacity: int) -> tuple[Moves, Moves, list[WordLine]]:
    """The moves to draw, the others, and the two rows, of at most `capacity` words each."""
    moves = plan._heaviest_first()
    if max(plan.shape) <= capacity:
        shown, rest = moves.split(top or len(moves))
        return shown, rest, [whole_row(plan, side, capacity) for side in (0, 1)]
    shown, rest = moves.split(top or _MOST_MOVES)
    while max(len(np.unique(shown.rows)), len(np.unique(shown.columns))) > capacity:
        shown, rest = moves.split(min(len(shown) - 1, 2 * capacity))
    return shown, rest, untangled_rows(plan, shown)


def _draw_row(
    ax: Axes,
    row: WordLine,
    centres: Floats,
    scale: float,
    size: float,
    y: float,
    *,
    is_level: bool,
    is_upper: bool,
) -> None:
    """Draw each word's name, and a bar as wide as its mass."""
    outward = 1 if is_upper else -1
    style = literal(entry.name for entry in row.entries)
    style |= {"ha": "center", "size": size}
    if is_level:
        style |= {"va": "baseline", "y": y + (0.45 if is_upper else -1.15) * size}
    else:
        style |= {"va": "bottom" if is_upper else "top", "y": y + 3 * outward, "rotation": 90}
    for entry, x in zip(row.entries, centres, strict=True):
        ax.text(x=x, s=entry.name, color=FAINT if entry.pile is None else None, **style)
        if entry.pile is not None:
            wide = max(entry.mass * scale, 0.6)
            color = SOURCE if is_upper else TARGET
            ax.add_artist(Rectangle((x - wide / 2, y), wide, -outward * _BAR, color=color, linewidth=0))


def _draw_bands(
    ax: Axes, moves: Moves, rows: list[WordLine], centres: list[Floats], scale: float, ys: tuple[float, float]
) -> None:
    owners, corners = zip(*outlines(moves, rows, centres, scale, ys), strict=True)
    drawn = moves[np.array(owners)]
    norm = Normalize(min(moves.distance.min(), 0), moves.distance.max() or 1)
    bands = PolyCollection(corners, array=drawn.distance, cmap=SHADES, norm=norm)
    # Thin bands are drawn fainter, with an outline that keeps them visible.
    alpha = np.interp(drawn.mass / moves.mass.max(), (0, 0.25), (0.35, 0.85))
    bands.set(alpha=alpha, edgecolor="face", linewidth=0.25)
    ax.add_collection(bands)
    _draw_key(ax, norm, ys)


def _draw_key(ax: Axes, norm: Normalize, ys: tuple[float, float]) -> None:
    top, bottom = np.divide(ys, ax.get_ylim()[1])
    place = ax.inset_axes((1.015, bottom, 0.008, top - bottom))
    bar = ax.figure.colorbar(ScalarMappable(norm, SHADES), cax=place, ticks=MaxNLocator(4), alpha=0.85)
    bar.set_label("distance", size=8.5, color=FAINT)
    bar.ax.tick_params(labelsize=8, colors=FAINT, length=2)
    bar.ax.spines[:].set_visible(False)
