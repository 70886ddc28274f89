"""The piles at their positions, with or without the flow between them."""

import numpy as np
from matplotlib.axes import Axes

from wordmover._support.wording import counted
from wordmover._transport.moves import Moves
from wordmover._transport.plan import Plan
from wordmover.plots._projection import pca
from wordmover.plots._reading import check, has_no_moves, headline, left_out, say_nothing_moves
from wordmover.plots._scene import Scene, piles_of
from wordmover.plots._style import panels, set_titles

SIZE = (7.0, 6.4)
_MOST_MOVES = 200


def piles(plan: Plan, *, ax: Axes | None = None) -> Axes:
    """Draw the source piles as discs and the targets as squares, with area by mass. Return the axes.

    Points on a line stand in two rows. Points of more than two dimensions are projected by PCA.
    """
    check(plan)
    title = " and ".join(map(counted, plan.shape, ("source", "target")))
    return _draw(plan, None, ax, title, ["Area shows mass."])


def flow(plan: Plan, *, top: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the piles and the moves, with line width by mass and the costliest as an arrow. Return the axes.

    Only the `top` heaviest moves are drawn (200 by default), and the plot says what that leaves out.
    """
    check(plan, top)
    # Ties in mass are shuffled, since showing only the longest of them would misrepresent the flow.
    shown, rest = plan._moves.heaviest_first(shuffles_ties=True).split(top or _MOST_MOVES)
    return _draw(plan, shown, ax, headline(plan), ["Area and width show mass. " + left_out(shown, rest)])


def _draw(plan: Plan, moves: Moves | None, ax: Axes | None, title: str, notes: list[str]) -> Axes:
    if has_no_moves(plan):
        return say_nothing_moves(plan, panels(ax, 1, SIZE)[0])
    source, target = piles_of(plan)
    [ax] = panels(ax, 1, SIZE)
    places = np.vstack([source.points, target.points])
    dimensions = places.shape[1]
    if dimensions == 1:
        places = np.column_stack([places, np.repeat([1, 0], plan.shape)])
        ax.set_yticks([])
    else:
        ax.set_aspect("equal", adjustable="datalim")
    if dimensions > 2:
        places = pca(places, places)
        notes.append(f"PCA of {dimensions} dimensions: distances here are not the true ones.")
        ax.set(xticks=[], yticks=[])
    margin = 0.05 * np.ptp(places, axis=0)  # the equal aspect ratio would override ax.margins
    ax.update_datalim([places.min(axis=0) - margin, places.max(axis=0) + margin])
    scene = Scene(plan, places, moves)
    scene.draw(ax, most_labels=60 if len(places) <= 80 else 30)
    scene.legend(ax)
    set_titles(ax, title, "\n".join(notes))
    return ax
