"""Unequal totals: a spare pile, appended to the lighter side, absorbs the surplus at no cost."""

import math
from numbers import Real

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.errors import bad_option
from wordmover._transport.kernels.solver import ROUNDING, TOTALS_TOLERANCE
from wordmover._transport.moves import Optimum
from wordmover._transport.plan import Costs, Plan


def excess_of(a: Floats, b: Floats, penalty: float | None) -> float:
    """Return `sum(a) - sum(b)` if there is a penalty. Otherwise return 0, or raise if the totals differ."""
    if penalty is not None:
        if not isinstance(penalty, Real) or not 0 <= float(penalty) < math.inf:
            raise bad_option("penalty", "a finite number that is not negative", penalty)
        return _exact_sum(np.concatenate([a, -b]))
    if not math.isclose(a.sum(), b.sum(), rel_tol=TOTALS_TOLERANCE):
        raise ValueError(
            f"a sums to {a.sum():.10g} but b to {b.sum():.10g}. Scale them to one total, or pass penalty=."
        )
    return 0.0


def with_spare_pile(a: Floats, b: Floats, excess: float) -> tuple[Floats, Floats]:
    if excess < 0:
        return np.append(a, -excess), b
    if excess > 0:
        return a, np.append(b, excess)
    return a, b


def balanced(a: Floats, b: Floats, excess: float) -> tuple[Floats, Floats]:
    """Return masses with equal totals, by adding the spare pile or by scaling `b`.

    Totals that differ only in their last bits are left alone, since scaling would add as much rounding error.
    """
    if excess:
        return with_spare_pile(a, b, excess)
    total = _exact_sum(a)
    other = _exact_sum(b)
    if abs(total - other) > 2 * ROUNDING * total:
        b = b * (total / other)
    return a, b


def with_penalty(u: Floats, v: Floats, excess: float, penalty: float | None) -> tuple[Floats, Floats]:
    """The potentials without the spare pile's, shifted so that they account for the penalty."""
    if penalty is None or not excess:
        return u, v
    if excess > 0:
        shift = v[-1] + penalty
        v = v[:-1]
    else:
        shift = -u[-1] - penalty
        u = u[:-1]
    return u + shift, v - shift


def plan_of(optimum: Optimum, costs: Costs, excess: float, penalty: float | None) -> Plan:
    """The plan from the optimum of the balanced problem."""
    moves = optimum.moves
    u, v = with_penalty(optimum.u, optimum.v, excess, penalty)
    if excess:
        moves = moves[(moves.rows < len(u)) & (moves.columns < len(v))]
    if not np.isfinite(moves.distance).all():
        raise ValueError("The points lie so far apart that their costs are too large for float64.")
    cost = _exact_sum(moves.cost) + float(penalty or 0) * abs(excess)
    return Plan(cost=cost, _flow=moves, _ground_cost=costs, potentials=(u, v), surplus=abs(excess))


def _exact_sum(values: Floats) -> float:
    return math.fsum(values.data)
