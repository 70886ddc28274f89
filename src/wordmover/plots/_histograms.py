"""Piles on a line as two histograms, with the mass that moves between them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import positive_integer
from wordmover._transport.plan import Plan
from wordmover.plots._bands import curve
from wordmover.plots._reading import check, headline
from wordmover.plots._scene import piles_of
from wordmover.plots._style import MOVE, SOURCE, TARGET, panels, set_titles

_SIZE = (8.0, 5.0)
_BINS = 30
_MOST_PLACES = 60  # the widest span, in steps between the closest piles, that is drawn without bins
_GAP = 0.6  # from the middle to each histogram's base, where the tallest bar is 1
_PALE = 0.3


def histograms(plan: Plan, *, bins: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the source's masses as bars above the target's, joined by bands as wide as the mass that moves.

    The piles must be on a line. Each place has its own bar if there are few and their bars would be visible.
    Otherwise, or with `bins`, they are gathered in equal bins (30 by default). Return the axes.

    >>> plan = wm.move(wm.Piles([1, 2, 3], [5, 3, 2]), wm.Piles([2, 3, 4], [1, 4, 5]))
    >>> ax = wm.plots.histograms(plan)
    """
    check(plan)
    source, target = piles_of(plan)
    if not is_on_line(plan):
        raise ValueError(
            f"Histograms need points on a line, but these have {source.points.shape[1]} dimensions. "
            "Draw them with plots.flow."
        )
    centres, width, bars, note = _bars(np.append(source.points, target.points), bins)
    sides = np.split(bars, [len(source)])  # the bars of the source piles, and those of the target piles
    count = len(centres)
    moves = plan._moves
    [ax] = panels(ax, 1, _SIZE)

    # All moves between the same two bars make one band.
    pairs, bands = np.unique(sides[0][moves.rows] * count + sides[1][moves.columns], return_inverse=True)
    mass = np.bincount(bands, moves.mass).astype(np.float64)
    ends = np.divmod(pairs, count)
    heights = [
        np.bincount(own, piles.mass, count) for own, piles in zip(sides, (source, target), strict=True)
    ]
    tallest = np.max(heights)
    lefts = []
    for height, own, sign, color in zip(heights, ends, (1, -1), (SOURCE, TARGET), strict=True):
        moved = np.bincount(own, mass, count).astype(np.float64)
        ax.bar(centres, sign * moved / tallest, width, sign * _GAP, color=color)
        if plan.surplus:
            rest = (height - moved) / tallest
            base = _GAP + moved / tallest
            ax.bar(centres, sign * rest, width, sign * base, color=color, alpha=_PALE)
        lefts.append(centres[own] + (_stacked(own, mass) - moved[own] / 2) * width / tallest)
    shapes = zip(lefts[0], lefts[1], mass * width / tallest, strict=True)
    outlines = [curve(top, bottom, size, (_GAP, -_GAP)) for top, bottom, size in shapes]
    ax.add_collection(PolyCollection(outlines, color=MOVE, alpha=0.55, linewidth=0.25))

    shares = np.array([0, 0.5, 1])
    ax.set_yticks([*(_GAP + shares), *(-_GAP - shares)], [f"{share * tallest:.3g}" for share in shares] * 2)
    ax.set(ylabel="mass", ylim=(-_GAP - 1.08, _GAP + 1.08))
    ax.spines[["top", "right"]].set_visible(False)
    handles = [Patch(color=SOURCE, label="source"), Patch(color=TARGET, label="target")]
    ax.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        borderaxespad=2,
        ncols=2,
        frameon=False,
        fontsize=8.5,
    )
    if plan.surplus:
        note += " Pale mass does not move."
    set_titles(ax, headline(plan), f"A band’s width is its mass.{note}")
    return ax


def is_on_line(plan: Plan) -> bool:
    return all(piles is not None and piles.points.shape[1] == 1 for piles in (plan.source, plan.target))


def _bars(places: Floats, bins: int | None) -> tuple[Floats, float, Ints, str]:
    """The bars' centres and width, each pile's bar, and a note for the caption."""
    distinct = np.unique(places)
    span = float(distinct[-1] - distinct[0])
    step = float(np.diff(distinct).min(initial=span or 1))
    count = _BINS if bins is None else positive_integer("bins", bins)
    if not span or (bins is None and span <= _MOST_PLACES * step):
        return distinct, 0.8 * step, distinct.searchsorted(places), ""
    bars = np.minimum((places - distinct[0]) / span * count, count - 1).astype(np.int64)
    note = f" The piles are gathered in {count:,} bins, but the distance is that of the piles."
    return distinct[0] + (np.arange(count) + 0.5) * span / count, 0.9 * span / count, bars, note


def _stacked(bars: Ints, mass: Floats) -> Floats:
    """The mass of the bands that come before each one at its bar. They keep their order, so none cross."""
    order = bars.argsort(kind="stable")
    before = mass[order].cumsum() - mass[order]
    stacked = np.empty(len(mass))
    stacked[order] = before - before[bars[order].searchsorted(bars[order])]
    return stacked
