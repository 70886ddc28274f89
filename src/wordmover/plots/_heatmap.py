"""A plan's three matrices as heat maps."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from wordmover._explanation.explanation import Explanation
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.errors import bad_option
from wordmover._support.wording import SIDES
from wordmover._transport.moves import Moves
from wordmover._transport.plan import Plan
from wordmover.plots._reading import check, has_no_moves, left_out, masses, names, say_nothing_moves
from wordmover.plots._style import (
    FAINT,
    SHADES,
    TARGET,
    figure_of,
    panels,
    set_titles,
    size_in_points,
    text_widths,
)
from wordmover.plots._ticks import TICK_FONT, label_axis

MatrixName = Literal["flow", "ground_cost", "cost"]

_TITLES: dict[MatrixName, str] = {"flow": "Flow", "ground_cost": "Ground cost", "cost": "Flow × ground cost"}
_MOST_NAMES, _MOST_NUMBERS = 40, 300  # rows or columns shown by default, with labels and without


def heatmap(
    plan: Plan, table: MatrixName = "flow", *, top: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the "flow", the "ground_cost" or their product, "cost", with the costliest move framed.

    With `top`, only the rows and columns of that many heaviest moves are shown. That is also the
    default past 40 labelled piles a side, or 300 without labels. Return the axes.
    """
    check(plan, top)
    if table not in _TITLES:
        raise bad_option("table", '"flow", "ground_cost" or "cost"', table)
    moves = plan._heaviest_first()
    rows, columns = _lines(plan, moves, top)
    [ax] = panels(ax, 1, _size(plan, rows, columns))
    if has_no_moves(plan):
        return say_nothing_moves(plan, ax)

    ground_cost = plan._ground_costs(rows, columns)
    _draw_cells(ax, table, plan.sparse_flow[rows][:, columns].toarray(), ground_cost)
    sides = SIDES.values() if isinstance(plan, Explanation) else SIDES
    for axis, lines, labels, mass, side in zip(
        (ax.yaxis, ax.xaxis), (rows, columns), names(plan), masses(plan), sides, strict=True
    ):
        label_axis(axis, [labels[k] for k in lines], mass[lines] if _has_labels(plan) else None, side)

    inside = np.isin(moves.rows, rows) & np.isin(moves.columns, columns)
    if moves.costliest is not None and inside[moves.costliest]:
        row, column = moves.rows[moves.costliest], moves.columns[moves.costliest]
        _frame(ax, rows.tolist().index(row), columns.tolist().index(column))
    total = {"flow": f", total {moves.mass.sum():.5g}", "cost": f", total {moves.cost.sum():.5g}"}
    note = f"{_key(table, ground_cost, moves)}\n{left_out(moves[inside], moves[~inside])}"
    set_titles(ax, _TITLES[table] + total.get(table, ""), note.strip())
    return ax


def heatmaps(plan: Plan, *, top: int | None = None, ax: Axes | Sequence[Axes] | None = None) -> Figure:
    """Draw the three heatmaps side by side, on three axes or in place of one. Return the figure."""
    check(plan, top)
    width, height = _size(plan, *_lines(plan, plan._heaviest_first(), top))
    axes = panels(ax, 3, (3 * width, height))
    for table, panel in zip(_TITLES, axes, strict=True):
        heatmap(plan, table, top=top, ax=panel)
    return figure_of(axes[0])


def _has_labels(plan: Plan) -> bool:
    return any(piles and piles.labels for piles in (plan.source, plan.target))


def _lines(plan: Plan, moves: Moves, top: int | None) -> tuple[Ints, Ints]:
    """The rows and the columns to show, in order."""
    most = _MOST_NAMES if _has_labels(plan) else _MOST_NUMBERS
    if top is None and max(plan.shape) <= most:
        return np.arange(plan.shape[0]), np.arange(plan.shape[1])
    shown, _ = moves.split(top or most)
    return np.unique(shown.rows), np.unique(shown.columns)


def _size(plan: Plan, rows: Ints, columns: Ints) -> tuple[float, float]:
    """The figure's size in inches, with room for the cells and the longest names beside and below them."""
    beside, below = (
        text_widths([labels[k] for k in lines]).max(initial=0) * TICK_FONT / 72
        for labels, lines in zip(names(plan), (rows, columns), strict=True)
    )
    width = np.clip(1.9 + 0.45 * len(columns), 4.3, 7)
    height = np.clip(1.5 + 0.35 * len(rows), 2.9, 6.8)
    return width + beside, height + below


def _draw_cells(ax: Axes, table: MatrixName, flow: Floats, ground_cost: Floats) -> None:
    moved = flow > 0
    if table == "ground_cost":
        values = ground_cost
        has_value = np.isfinite(ground_cost)
    else:
        values = flow if table == "flow" else flow * np.where(moved, ground_cost, 0)
        has_value = moved
    norm = _paint(ax, values, has_value)
    width, height = np.divide(size_in_points(ax), values.shape[::-1])
    has_room = height >= 14 and width >= 25
    if has_room:
        _write_values(ax, values, has_value, norm, min(TICK_FONT, width / 4))
    if table == "ground_cost":
        rows, columns = np.nonzero(moved)
        corner = 0.33 if has_room else 0
        area = min(height, width, 6) ** 2 / 2
        ax.scatter(columns - corner, rows - corner, s=area, c="white", edgecolors="black", linewidths=0.3)


def _paint(ax: Axes, values: Floats, has_value: Array) -> Normalize:
    known = values[has_value]
    norm = Normalize(known.min(initial=0), known.max() if known.any() else 1)
    masked = np.ma.masked_array(values, ~has_value)
    image = ax.imshow(masked, cmap=SHADES, norm=norm, aspect="auto", interpolation="nearest")
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.05, pad=0.02, aspect=30)
    bar.ax.tick_params(labelsize=TICK_FONT)
    # Grid lines, drawn under the cells, help to follow a row or column across blank cells to its label.
    ax.grid(color=FAINT, alpha=0.2, linewidth=0.5)
    ax.set_axisbelow(True)
    image.set_zorder(1)
    return norm


def _write_values(ax: Axes, values: Floats, has_value: Array, norm: Normalize, size: float) -> None:
    for row, column in np.argwhere(has_value | np.isinf(values)):
        value = values[row, column]
        color = None
        if not np.isinf(value):
            color = "white" if norm(value) > 0.62 else "black"
        ax.text(column, row, _number(value), ha="center", va="center", color=color, size=size)


def _number(value: float) -> str:
    """Format a value in about five characters."""
    if np.isinf(value):
        return "∞"
    if 0.001 <= abs(value) < 10:
        return f"{value:.3f}"
    return f"{value:.4g}" if 10 <= abs(value) < 10_000 or value == 0 else f"{value:.0e}"


def _frame(ax: Axes, row: int, column: int) -> None:
    """Frame one cell, widely enough to be seen where the cells are tiny."""
    width, height = (max(1, abs(high - low) / 30) for low, high in (ax.get_xlim(), ax.get_ylim()))
    corner = (column - width / 2, row - height / 2)
    ax.add_artist(Rectangle(corner, width, height, fill=False, color=TARGET, lw=2, clip_on=False, zorder=4))


def _key(table: MatrixName, ground_cost: Floats, moves: Moves) -> str:
    if table == "ground_cost":
        return "Dots mark the moves." + (" Blank pairs are forbidden." if np.isinf(ground_cost).any() else "")
    return "Every move is free." if moves.costliest is None else "The costliest move is framed."
