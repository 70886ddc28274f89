"""Two rows of words, joined by bands."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from wordmover._explanation.moves import Moves
from wordmover._support.arrays import Floats, Ints
from wordmover._transport.plan import Plan
from wordmover.plots._reading import check, headline, left_out, say_nothing_moves
from wordmover.plots._rows import (
    UPRIGHT_FONT,
    UPRIGHT_SLOT,
    Row,
    arrange,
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
    how much mass that leaves out. Dropped words are grey.
    """
    check(plan, top)
    [ax] = panels(ax, 1, figure_size(plan))
    if not plan.flow.size:
        return say_nothing_moves(plan, ax)
    width, height = size_in_points(ax)
    shown, rest, rows = _choose(plan, top, capacity=max(int(0.9 * width / UPRIGHT_SLOT), 1))
    font = level_font(rows, width)
    centres, scale = arrange(rows, font, width)
    above, below = (1.7 * font if font else UPRIGHT_FONT * row.lengths.max() + 8 for row in rows)
    upper, lower = max(height - above, 0.65 * height), min(below, 0.35 * height)

    ax.set(xlim=(0, width), ylim=(0, height))
    ax.set_axis_off()
    _draw_row(ax, rows[0], centres[0], scale, font, upper, is_upper=True)
    _draw_row(ax, rows[1], centres[1], scale, font, lower, is_upper=False)
    _draw_bands(ax, shown, rows, centres, scale, (upper - _BAR, lower + _BAR))
    has_dropped = any(entry.pile is None for row in rows for entry in row.entries)
    key = "A band’s width is its mass." + (" Grey words were dropped." if has_dropped else "")
    set_titles(ax, headline(plan), f"{key} {left_out(shown, rest)}".strip())
    return ax


def figure_size(plan: Plan) -> tuple[float, float]:
    words = max(plan.flow.shape)
    return (9, 3.2) if words <= 8 else (12, 3.8) if words <= 14 else (12, 5.2)


def _choose(plan: Plan, top: int | None, capacity: int) -> tuple[Moves, Moves, list[Row]]:
    """The moves to draw, the others, and the two rows, of at most `capacity` words each."""
    moves = Moves.of(plan)
    if max(plan.flow.shape) <= capacity:
        shown, rest = moves.split(top or len(moves))
        return shown, rest, [whole_row(plan, side, capacity) for side in (0, 1)]
    shown, rest = moves.split(top or _MOST_MOVES)
    while max(len(np.unique(shown.rows)), len(np.unique(shown.columns))) > capacity:
        shown, rest = moves.split(min(len(shown) - 1, 2 * capacity))
    return shown, rest, untangled_rows(plan, shown)


def _draw_row(
    ax: Axes, row: Row, centres: Floats, scale: float, font: float | None, y: float, *, is_upper: bool
) -> None:
    """Each word's name, and a bar as wide as its mass."""
    outward = 1 if is_upper else -1
    style = literal(entry.name for entry in row.entries)
    style |= {"ha": "center", "size": font or UPRIGHT_FONT}
    if font:
        style |= {"va": "baseline", "y": y + (0.45 if is_upper else -1.15) * font}
    else:
        style |= {"va": "bottom" if is_upper else "top", "y": y + 3 * outward, "rotation": 90}
    for entry, x in zip(row.entries, centres, strict=True):
        ax.text(x=x, s=entry.name, color=FAINT if entry.pile is None else None, **style)
        if entry.pile is not None:
            wide = max(entry.mass * scale, 0.6)
            color = SOURCE if is_upper else TARGET
            ax.add_artist(Rectangle((x - wide / 2, y), wide, -outward * _BAR, color=color, linewidth=0))


def _draw_bands(
    ax: Axes, moves: Moves, rows: list[Row], centres: list[Floats], scale: float, ys: tuple[float, float]
) -> None:
    starts, ends = (
        _positions(row, piles) for row, piles in zip(rows, (moves.rows, moves.columns), strict=True)
    )
    widths = moves.mass * scale
    top = _stack(starts, ends, widths, centres[0] - rows[0].mass * scale / 2)
    bottom = _stack(ends, starts, widths, centres[1] - rows[1].mass * scale / 2)
    outlines = [_band(*band, ys) for band in zip(top, bottom, widths, strict=True)]
    norm = Normalize(min(moves.distance.min(), 0), moves.distance.max() or 1)
    # Heavy bands lie on top, and slivers fade. The edge keeps them from vanishing.
    alpha = np.interp(moves.mass / moves.mass.max(), (0, 0.25), (0.35, 0.85))
    bands = PolyCollection(outlines[::-1], array=moves.distance[::-1], cmap=SHADES, norm=norm)
    bands.set(alpha=alpha[::-1], edgecolor="face", linewidth=0.25)
    ax.add_collection(bands)
    _draw_key(ax, norm, ys)


def _draw_key(ax: Axes, norm: Normalize, ys: tuple[float, float]) -> None:
    top, bottom = np.divide(ys, ax.get_ylim()[1])
    place = ax.inset_axes((1.015, bottom, 0.008, top - bottom))
    bar = ax.figure.colorbar(ScalarMappable(norm, SHADES), cax=place, ticks=MaxNLocator(4), alpha=0.85)
    bar.set_label("distance", size=8.5, color=FAINT)
    bar.ax.tick_params(labelsize=8, colors=FAINT, length=2)
    bar.ax.spines[:].set_visible(False)


def _positions(row: Row, piles: Ints) -> Ints:
    position = {entry.pile: k for k, entry in enumerate(row.entries)}
    return np.array([position[pile] for pile in piles])


def _stack(own: Ints, other: Ints, widths: Floats, edges: Floats) -> Floats:
    """Each band's left edge at its word. They go in the order of their far ends, so they do not cross."""
    lefts, edges = np.empty(len(widths)), edges.copy()
    for move in np.argsort(other, kind="stable"):
        lefts[move] = edges[own[move]]
        edges[own[move]] += widths[move]
    return lefts


def _band(start: float, end: float, width: float, ys: tuple[float, float]) -> Floats:
    t = np.linspace(0, 1, 40)
    left = np.column_stack([start + (end - start) * (3 * t**2 - 2 * t**3), np.interp(t, (0, 1), ys)])
    return np.vstack([left, np.add(left[::-1], (width, 0))])
