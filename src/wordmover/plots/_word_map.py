"""Both texts' words on a map of the model's common words."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.spatial.distance import cdist

from wordmover._explanation.explanation import Explanation
from wordmover._support.arrays import Floats
from wordmover._support.errors import OptionError, bad_option
from wordmover._support.wording import percent, short
from wordmover._transport.metrics import METRICS
from wordmover._transport.plan import Piles, Plan
from wordmover.plots._labels import Label
from wordmover.plots._projection import pca, tsne
from wordmover.plots._reading import (
    check,
    has_no_moves,
    headline,
    is_one_sided,
    left_out,
    masses,
    say_nothing_moves,
)
from wordmover.plots._scene import Scene, piles_of
from wordmover.plots._style import FAINT, figure_of, is_drawable, panels, set_titles

_PROJECTIONS = {"pca": ("PCA", pca), "tsne": ("t-SNE", tsne)}
_SIZE = (11.5, 6.7)
_MOST_MOVES = 40
_MOST_BACKGROUND = 50_000
_LANDMARKS = 40  # common words that the zoomed panel names, room allowing


def word_map(
    plan: Plan,
    *,
    projection: Literal["pca", "tsne"] = "pca",
    background: int = 2000,
    zoom: Collection[Hashable] | None = None,
    solve_in_projection: bool = False,
    top: int | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw the words and their flow in two dimensions, as an overview and a zoom. Return the figure.

    Args:
        projection: "pca", or "tsne", whose map of the background is cached on disk.
        background: How many of the model's commonest words to map. With 0, or a plan that is not an
            Explanation, the map is of the piles alone.
        zoom: The words to zoom in on. By default those of the heavy moves or, where they fill the
            map, of the costliest one.
        solve_in_projection: Draw the flow that is best on the flat map, and not the true one. The masses
            stay. The cost is distance on the map, and for WRD half its square, which is what
            1 − cos is between unit vectors.
        top: How many of the heaviest moves to draw: 40 by default.
        ax: Two axes, or one subplot to divide.
    """
    check(plan, top)
    if projection not in _PROJECTIONS:
        raise bad_option("projection", '"pca" or "tsne"', projection)
    if not isinstance(background, Integral) or not 0 <= int(background) <= _MOST_BACKGROUND:
        raise bad_option("background", f"0 to {_MOST_BACKGROUND:,} words", background)
    if solve_in_projection and is_one_sided(plan):
        raise OptionError(
            "solve_in_projection", "solve_in_projection is for WMD and WRD, which move all the mass."
        )
    if has_no_moves(plan):
        overview, detail = panels(ax, 2, _SIZE)
        detail.set_axis_off()
        return figure_of(say_nothing_moves(plan, overview))

    chosen = None if zoom is None else _rows_of(plan, zoom)
    method, project = _PROJECTIONS[projection]
    own = np.vstack([piles.points for piles in piles_of(plan)])
    common = _common_words(plan, background)
    mapped = project(np.vstack([own, common.points]), common.points) if common else project(own, own)
    places, landscape = np.split(mapped, [len(own)])
    drawn = _solved_on_map(plan, places) if solve_in_projection else plan
    shown, rest = drawn._heaviest_first().split(top or _MOST_MOVES)
    scene = Scene(drawn, places, shown)
    centre, reach = _window(places[chosen or _default_zoom(scene, mapped)], mapped)

    overview, detail = panels(ax, 2, _SIZE)
    for panel in (overview, detail):
        panel.scatter(*landscape.T, s=3 if panel is overview else 7, color=FAINT, alpha=0.3, linewidths=0)
        panel.set(xticks=[], yticks=[], aspect="equal")
    _look_at(overview, *_window(mapped, mapped, margin=1.15))
    _look_at(detail, centre, reach)
    square = Rectangle(centre - reach, 2 * reach, 2 * reach, fill=False, linestyle="--", zorder=4)
    overview.add_artist(square)
    scene.draw(overview, most_labels=14, scale=0.55)
    scene.draw(detail, most_labels=80, more_labels=_landmarks(scene, own, common, landscape, centre, reach))
    scene.legend(overview)
    subject = f"{len(common):,} common words" if common else "the piles"
    solved = _difference_note(plan, drawn) if solve_in_projection else f"Solved in {own.shape[1]} dimensions."
    set_titles(overview, headline(plan), f"{method} of {subject}. {solved}")
    set_titles(detail, "Inside the dashed square", left_out(shown, rest) or "Area and width show mass.")
    return figure_of(overview)


def _common_words(plan: Plan, count: int) -> Piles | None:
    return plan._background(count) if count and isinstance(plan, Explanation) and plan._background else None


def _solved_on_map(plan: Plan, places: Floats) -> Plan:
    from wordmover._transport.problems import solve  # loads Numba, which drawing alone does not need

    cost = cdist(*np.split(places, [plan.shape[0]]))
    if isinstance(plan, Explanation) and (ground := METRICS[plan.metric].cost).squared:
        # Squared distance replaces the cosine, which would depend on the map's arbitrary origin.
        cost = ground.scale * cost**2
    cost[np.isinf(plan.ground_cost)] = np.inf
    flat = solve(*masses(plan), cost, penalty=0 if plan.surplus else None)
    return replace(plan, _flow=flat.flow, _ground_cost=cost)


def _difference_note(plan: Plan, flat: Plan) -> str:
    kept = np.minimum(plan.flow, flat.flow).sum() / plan.flow.sum()
    return f"Solved on the map: {percent(max(round(1 - kept, 9), 0))} goes elsewhere."


def _rows_of(plan: Plan, words: Collection[Hashable]) -> list[int]:
    """Where these words stand among the source piles and then the target piles, in any letter case."""
    labels = [str(label).casefold() for side in plan._names() for label in side]
    wanted = {str(word).casefold() for word in ([words] if isinstance(words, str) else words)}
    if unknown := sorted(wanted.difference(labels)):
        raise ValueError(f"Cannot zoom in on {unknown[0]!r}: no pile of the plan has that label.")
    return [row for row, label in enumerate(labels) if label in wanted]


def _default_zoom(scene: Scene, mapped: Floats) -> list[int]:
    weight = scene.mass[scene.ends].min(axis=1)
    heavy = scene.ends[weight >= 0.2 * weight.max()].ravel()
    fills_map = _window(scene.places[heavy], mapped)[1] > 0.75 * _window(mapped, mapped, 1)[1]
    return list(scene.ends[scene.costliest or 0] if fills_map else heavy)


def _window(places: Floats, mapped: Floats, margin: float = 1.3) -> tuple[Floats, float]:
    """The centre and half the side of a square around `places`, wide enough to show some surroundings."""
    reach = max(margin * np.ptp(places, axis=0).max(), 0.15 * np.ptp(mapped, axis=0).max()) / 2
    centre = (places.min(axis=0) + places.max(axis=0)) / 2
    has_extent = reach > 1e-12 * np.abs(mapped).max()
    return centre, reach if has_extent else 1


def _look_at(ax: Axes, centre: Floats, reach: float) -> None:
    ax.set(xlim=(centre[0] - reach, centre[0] + reach), ylim=(centre[1] - reach, centre[1] + reach))


def _landmarks(
    scene: Scene, own: Floats, common: Piles | None, landscape: Floats, centre: Floats, reach: float
) -> list[Label]:
    """Labels for the common words in the window that are closest in meaning to the heaviest words."""
    if common is None or common.labels is None:
        return []
    taken = {name.casefold() for name in scene.names}
    inside = np.flatnonzero((np.abs(landscape - centre) < reach).all(axis=1))
    heaviest = own[np.argsort(-scene.mass)[:_LANDMARKS]]
    inside = inside[cdist(common.points[inside], heaviest).min(axis=1).argsort()]
    labels = (Label(short(common.labels[k]), landscape[k], 0, FAINT, is_minor=True) for k in inside)
    # The user did not ask for these words, so one that no font can draw is passed over.
    usable = (label for label in labels if label.text.casefold() not in taken and is_drawable(label.text))
    return list(islice(usable, _LANDMARKS))
