"""Exact answers where one run of the simplex is not enough: forbidden pairs, or widely varying costs.

The simplex resolves costs to about 2⁻⁴⁶ of their range, so we shrink the range until that is fine
enough. Two changes keep the optimal flows optimal:

- Clipping. If some flow uses no cost above `low + spread`, no optimal flow uses one above
  `low + min(n, m) · spread`, since no cycle could pay for it.
- Subtracting potentials, which leaves the flow on reduced costs near 0, and so allows more clipping.
"""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.scheduler import halt_flag
from wordmover._support.scratch import Borrowed
from wordmover._transport.kernels.solver import ACCURACY, solve_each
from wordmover._transport.kernels.workspace import allocate_workspace

_ROUNDS = 80  # each round gains many digits, and float64 spans 630 orders of magnitude
STOPPED = "The simplex stopped before it reached the optimum."
TOO_WIDE = "These costs and masses span too many orders of magnitude to solve in float64."


class Solution(NamedTuple):
    flow: Floats
    u: Floats
    v: Floats


def find_optimum(a: Floats, b: Floats, cost: Floats) -> Solution:
    """Solve a checked, balanced problem."""
    rows, columns = a > 0, b > 0
    if rows.all() and columns.all():
        return _refine(a, b, cost)
    flow = np.zeros(cost.shape)
    u = np.zeros(len(a))
    v = np.zeros(len(b))
    used = np.ix_(rows, columns)
    flow[used], u[rows], v[columns] = _refine(a[rows], b[columns], cost[used])
    # An empty pile may have any feasible potential.
    u[~rows] = (cost[~rows][:, columns] - v[columns]).min(axis=1, initial=0)
    v[~columns] = (cost[:, ~columns] - u[:, None]).min(axis=0, initial=0)
    return Solution(flow, u, v)


def _refine(a: Floats, b: Floats, cost: Floats) -> Solution:
    allowed = cost < np.inf
    low, high = cost.min(), cost.max(where=allowed, initial=-np.inf)
    if low == np.inf:
        raise ValueError("No flow exists: every pair is forbidden by an infinite cost.")
    if max(-low, high) > 2.0**900:  # leave room for sums of costs
        flow, u, v = _refine(a, b, cost * 2.0**-124)
        return Solution(flow, u * 2.0**124, v * 2.0**124)

    longest_cycle = 2 * min(cost.shape)
    span = high - low if allowed.all() else longest_cycle * (high - low or 1.0)
    reduced = cost
    base_u = np.zeros(len(a))
    base_v = np.zeros(len(b))
    for _ in range(_ROUNDS):
        flow, u, v = _run_simplex(a, b, np.minimum(reduced - low, span))
        used = _used_cells(flow, a, b, allowed)
        spread = reduced[used].max() - low
        rest = _subtract(reduced, u + low, v)
        # Weak duality: no flow can cost less than this one by more than the gap.
        gap = flow[used] @ (rest[used] - rest.min()) if spread else 0.0
        if gap <= ACCURACY * (flow[used] @ np.abs(cost[used])):
            return Solution(flow, base_u + u + low, base_v + v)
        if longest_cycle * spread > span / 16:
            reduced = rest
            base_u = base_u + u + low
            base_v = base_v + v
            low = reduced.min()
            spread = reduced[used].max() - low
        span = longest_cycle * spread or span * 2.0**-40
    raise ArithmeticError(TOO_WIDE)


def _run_simplex(a: Floats, b: Floats, cost: Floats) -> Solution:
    n, m = cost.shape
    value = np.empty(1)
    error = np.empty(1)
    details = np.zeros(n * m + n + m)
    shapes = np.array([[n], [m]], np.int64)
    with Borrowed(allocate_workspace, n * m, n + m) as work:
        solve_each(work, a.copy(), b.copy(), cost.ravel(), shapes, value, error, details, halt_flag())
    if np.isnan(error[0]):
        raise ArithmeticError(STOPPED)
    return Solution(details[: n * m].reshape(n, m), details[n * m : -m], details[-m:])


def _used_cells(flow: Floats, a: Floats, b: Floats, allowed: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the cells with flow, after clearing rounding errors from forbidden pairs.

    Raise ValueError if a forbidden pair carries more than a rounding error.
    """
    rows, columns = np.nonzero((flow > 0) & ~allowed)
    stuck = flow[rows, columns]
    if not is_rounding(stuck, np.minimum(a[rows], b[columns]), a.sum()):
        raise no_flow(stuck.sum())
    flow[rows, columns] = 0
    return np.nonzero(flow)


def is_rounding(stuck: Floats, piles: Floats, total: float) -> bool:
    """Whether these flows on forbidden pairs are only rounding, given the lighter pile of each pair."""
    return bool((stuck <= np.minimum(1e-12 * total, 1e-3 * piles)).all())


def no_flow(mass: float) -> ValueError:
    return ValueError(f"No flow exists: a mass of {mass:g} could move only between forbidden pairs.")


def two_sum(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return the rounded sum and its exact rounding error (Knuth's two-sum)."""
    rounded = x + y
    taken = rounded - x
    return rounded, (x - (rounded - taken)) + (y - taken)


def _subtract(cost: Floats, u: Floats, v: Floats) -> Floats:
    """`cost - u - v`, accurate to the size of the result even where u and v are far larger."""
    rest = np.empty(cost.shape)
    block = max(1, 16_384 // len(v))  # rows whose temporaries stay in the cache
    for start in range(0, len(u), block):
        rows = slice(start, start + block)
        both, error = two_sum(u[rows, None], v)
        rest[rows] = (cost[rows] - both) - error
    return rest
