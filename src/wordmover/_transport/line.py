"""Transport on a line. With a convex cost, the plan that keeps the piles in order is optimal."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Floats, Ints
from wordmover._transport.kernels.solver import ROUNDING
from wordmover._transport.moves import Moves, Optimum
from wordmover._transport.refine import two_sum

_DUALITY_GAP = 1e-13  # relative; what rounding leaves between the costs on a line and in space


class LineCosts(NamedTuple):
    x: Floats
    y: Floats
    squared: bool

    def at(self, rows: Ints, columns: Ints) -> Floats:
        gaps = self.x[rows] - self.y[columns]
        return np.square(gaps, out=gaps) if self.squared else np.abs(gaps, out=gaps)

    def between(self, rows: Ints, columns: Ints) -> Floats:
        return self.at(rows[:, None], columns)


@np.errstate(over="ignore", invalid="ignore")  # `plan_of` refuses a cost that overflows
def line_optimum(x: Floats, y: Floats, a: Floats, b: Floats, squared: bool) -> Optimum:
    """The monotone plan between masses with one total. Piles in one place keep their order."""
    x_order, y_order = _order(x), _order(y)
    costs = LineCosts(x[x_order], y[y_order], squared)
    rows, columns, flow = _staircase(a[x_order], b[y_order])
    cost = costs.at(rows, columns)

    # Any potentials that are tight along a staircase are feasible (Hoffman, 1963). Where both sides step at
    # once there is a choice, and the smallest rise keeps a wide gap out of all the later potentials.
    rise = np.where(np.diff(rows), np.diff(cost), 0.0)
    both = np.flatnonzero(np.diff(rows + columns) == 2)
    least = cost[both + 1] - costs.at(rows[both], columns[both + 1])
    rise[both] = np.clip(0, least, costs.at(rows[both + 1], columns[both]) - cost[both])
    middle = len(rise) // 2  # sums run outward from it, so that they meet outliers last
    before, after = (np.add(*_running_sum(part)) for part in (-rise[:middle][::-1], rise[middle:]))
    along = np.concatenate([before[::-1], [0], after])
    u, v = np.empty(len(x)), np.empty(len(y))
    rows, columns = x_order[rows], y_order[columns]
    u[rows], v[columns] = along, cost - along
    moves = Moves(rows, columns, flow, cost)
    return Optimum(moves if flow.all() else moves[flow > 0], u, v)


def collinear_optimum(x: Floats, y: Floats, a: Floats, b: Floats, squared: bool) -> Optimum | None:
    """The optimum for points in space that lie on one line, or None if they do not.

    Such a problem has countless optimal plans, among which the simplex wanders. Projecting the points on a
    line makes no cost greater, so the line's potentials are feasible in space. If the line's plan costs no
    more in space than on the line, they prove it optimal.
    """
    origin = x[np.argsort(x.sum(axis=1))[len(x) // 2]]  # a point that is unlikely to be an outlier
    offsets = np.concatenate([x, y]) - origin
    lengths = np.linalg.norm(offsets, axis=1)
    if not lengths.any():
        return None
    positions = offsets @ (offsets[lengths.argmax()] / lengths.max())
    on_line = line_optimum(positions[: len(x)], positions[len(x) :], a, b, squared)
    moves = on_line.moves
    squares = np.square(x[moves.rows] - y[moves.columns]).sum(axis=1)
    in_space = replace(moves, distance=squares if squared else np.sqrt(squares))
    if not math.isclose(in_space.cost.sum(), moves.cost.sum(), rel_tol=_DUALITY_GAP):
        return None
    return on_line._replace(moves=in_space)


def _order(values: Floats) -> Ints:
    """A stable order. The unstable sort is several times as fast, and does as well if there is no tie."""
    order = values.argsort()
    return order if np.diff(values[order]).all() else values.argsort(kind="stable")


def _staircase(a: Floats, b: Floats) -> tuple[Ints, Ints, Floats]:
    """The rows, columns and flows of the north-west corner rule. It visits every pile, even an empty one."""
    (a_high, a_low), (b_high, b_low) = _running_sum(a), _running_sum(b)
    # As in the simplex, the totals' last difference stays on the heaviest pile.
    excess = (a_high[-1] - b_high[-1]) + (a_low[-1] - b_low[-1])
    if a.max() >= b.max():
        a_low[a.argmax() :] -= excess
    else:
        b_low[b.argmax() :] += excess
    # Where each pile ends. Complex numbers sort by their first part, and then by the second.
    ends = np.empty(len(a) + len(b) - 1, complex)
    ends.real, ends.imag = two_sum(np.append(a_high[:-1], b_high), np.append(a_low[:-1], b_low))
    order = ends[:-1].argsort(kind="stable")
    steps = np.diff(ends[order], prepend=0, append=ends[-1])
    flow = steps.real + steps.imag
    is_down = order < len(a) - 1
    rows = np.append(0, is_down.cumsum())
    columns = np.arange(len(rows)) - rows
    slivers = np.flatnonzero(flow <= ROUNDING * a_high[-1])
    lighter = np.minimum(a[rows[slivers]], b[columns[slivers]])
    flow[slivers[(flow[slivers] <= 2.0**-20 * lighter) | (lighter == 0)]] = 0
    is_corner = np.zeros(len(flow), bool)
    is_corner[1:-1] = (is_down[:-1] != is_down[1:]) & (flow[1:-1] == 0) & (flow[:-2] > 0) & (flow[2:] > 0)
    return rows[~is_corner], columns[~is_corner], flow[~is_corner]


def _running_sum(values: Floats) -> tuple[Floats, Floats]:
    """The cumulative sums, and what rounding has taken from them."""
    high, low = values.cumsum(), np.zeros(len(values))
    np.cumsum(two_sum(high[:-1], values[1:])[1], out=low[1:])
    return high, low
