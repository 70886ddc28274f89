"""What the plots read from a plan: names, masses, the moves to draw, and captions."""

import numpy as np
from matplotlib.axes import Axes

from wordmover._explanation.explanation import Explanation
from wordmover._support.arrays import Floats
from wordmover._support.errors import positive_integer
from wordmover._support.wording import counted, nothing_moves, numbered, percent, short
from wordmover._transport.metrics import METRICS
from wordmover._transport.moves import Moves
from wordmover._transport.plan import Plan
from wordmover.plots._style import set_titles


def check(plan: Plan, top: int | None = None) -> None:
    if not isinstance(plan, Plan):
        raise TypeError(
            f"A plot takes a Plan, from wm.solve, wm.move or Mover.explain, not {type(plan).__name__}."
        )
    if top is not None:
        positive_integer("top", top)


def names(plan: Plan) -> tuple[list[str], list[str]]:
    """A short, distinct name for each row and each column."""
    sources, targets = (
        list(map(str, labels)) if isinstance(labels, range) else numbered(map(short, labels))
        for labels in plan._names()
    )
    return sources, targets


def masses(plan: Plan) -> tuple[Floats, Floats]:
    """Each row's and each column's mass. Without piles, only what moves is known."""
    if plan.source is None or plan.target is None:
        return plan._moved_masses()
    if not is_one_sided(plan):
        return plan.source.mass, plan.target.mass
    # With a one-sided metric, a word may receive more than its own mass.
    sent, received = plan._moved_masses()
    return np.maximum(plan.source.mass, sent), np.maximum(plan.target.mass, received)


def is_one_sided(plan: Plan) -> bool:
    return isinstance(plan, Explanation) and METRICS[plan.metric].filling is not None


def has_no_moves(plan: Plan) -> bool:
    return 0 in plan.shape or (is_one_sided(plan) and not plan.flow.any())


def headline(plan: Plan) -> str:
    if isinstance(plan, Explanation):
        unmoved = f", with {percent(plan.surplus)} of the mass unmoved" if plan.surplus else ""
        return f"{METRICS[plan.metric].title} {plan.cost:.4f}{unmoved}"
    surplus = f", with a surplus of {plan.surplus:.3g} unmoved" if plan.surplus else ""
    return f"Earth Mover’s Distance {plan.cost:.5g}{surplus}"


def left_out(shown: Moves, rest: Moves) -> str:
    """A caption that says which moves are not drawn, or an empty string if all are."""
    if not rest:
        return ""
    share = rest.mass.sum() / (shown.mass.sum() + rest.mass.sum())
    return f"Not shown: {counted(len(rest), 'more move')}, with {percent(share)} of the mass."


def say_nothing_moves(plan: Plan, ax: Axes) -> Axes:
    """The picture of an explanation in which a text has no usable word, or no word matches."""
    set_titles(ax, headline(plan), nothing_moves(*plan.shape))
    ax.set_axis_off()
    return ax
