"""Transport between large sets of points, in linear memory.

An optimal plan has fewer than n + m moves, so this uses column generation. It solves on a few pairs, adds
those whose reduced cost is negative, and repeats until there is none: the potentials then prove the optimum
over all pairs. The first pairs and the first tree come from a coarser problem, which merges neighbouring
piles two by two.
"""

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Floats, Ints
from wordmover._support.progress import Advance, progress
from wordmover._support.scheduler import run_one
from wordmover._transport.balance import balanced
from wordmover._transport.costs import padded_points
from wordmover._transport.kernels.sparse import Potentials
from wordmover._transport.metrics import GroundCost
from wordmover._transport.moves import Moves, Optimum
from wordmover._transport.network import Network
from wordmover._transport.pricing import best_partners, cell_order, pair_costs

_COARSEST = 16  # with at most this many piles on each side, every pair is an arc
_FIRST_PAIRS = 4  # candidate pairs per pile at the start
_ADDED_PAIRS = 8  # the most pairs per pile that a round adds
_COARSE_STOP = 0.02  # a coarse problem stops once a round finds no more than this many pairs per pile


class _Side(NamedTuple):
    """Piles in `cell_order`. If `mass` is one longer than `points`, its last entry is the spare pile."""

    points: Floats
    mass: Floats

    def starts(self, size: int) -> Ints:
        """Return where each group of `size` neighbours starts. The spare pile is a group of its own."""
        return np.append(np.arange(0, len(self.points), size), np.arange(len(self.points), len(self.mass)))

    def merged(self, size: int) -> "_Side":
        if size == 1:
            return self
        starts = self.starts(size)
        placed = len(self.points)
        mass = np.add.reduceat(self.mass, starts)
        shares = self.mass[:placed] / mass[np.arange(placed) // size]
        return _Side(np.add.reduceat(self.points * shares[:, None], starts[starts < placed]), mass)


def points_optimum(x: Floats, y: Floats, a: Floats, b: Floats, excess: float, *, squared: bool) -> Optimum:
    """Solve the problem with its spare pile. The cost is the distance, or its square."""
    ground = GroundCost(squared, 1.0, math.inf)
    a, b = balanced(a, b, excess)
    with progress("Solving") as advance:
        return run_one(lambda: _solve(padded_points(x), padded_points(y), a, b, ground, advance), long=True)


def _solve(x: Floats, y: Floats, a: Floats, b: Floats, ground: GroundCost, advance: Advance) -> Optimum:
    source, rows, row_starts = _distinct(x, a)
    target, columns, column_starts = _distinct(y, b)
    network = _solve_level(source, target, ground, advance, is_last=True)
    _, distinct_u, distinct_v = network.optimum()

    # Split each merged pile's moves among its original piles, which all get its potential.
    groups = np.concatenate([column_starts, len(columns) + row_starts, [len(columns) + len(rows)]])
    whole = Network(a[rows], b[columns], coarser=network, groups=groups)
    i, j = whole.pairs()
    flow = whole.flows()[whole.links()[0]]
    i = rows[i[flow > 0]]
    j = columns[j[flow > 0]]
    flow = flow[flow > 0]
    u, v = np.zeros(len(a)), np.zeros(len(b))
    u[rows] = distinct_u.repeat(np.diff(row_starts, append=len(rows)))
    v[columns] = distinct_v.repeat(np.diff(column_starts, append=len(columns)))
    _price_empty_piles(x, a, u, y, columns[columns < len(y)], v, ground)
    _price_empty_piles(y, b, v, x, np.arange(len(x)), u, ground)
    return Optimum(Moves(i, j, flow, _costs(x, y, i, j, ground)), u, v)


def _distinct(points: Floats, mass: Floats) -> tuple[_Side, Ints, Ints]:
    """Merge piles that are at the same point, and drop empty ones.

    Return the merged piles, the original piles' numbers grouped by merged pile, and where each group starts.
    """
    piles = np.flatnonzero(mass[: len(points)])
    # Sorting by the projection on an arbitrary direction makes equal points adjacent.
    along = np.einsum("ij,j->i", points, np.sin(np.arange(1.0, points.shape[1] + 1)))
    piles = piles[along[piles].argsort(kind="stable")]
    ties = np.flatnonzero(np.diff(along[piles]) == 0)
    is_new = np.ones(len(piles), bool)
    is_new[ties + 1] = (points[piles[ties]] != points[piles[ties + 1]]).any(axis=1)
    places = piles[is_new]
    order = cell_order(points[places])
    ranks = order.argsort()[is_new.cumsum() - 1]
    piles = np.append(piles[ranks.argsort(kind="stable")], np.arange(len(points), len(mass)))
    starts = np.append(0, np.bincount(ranks).cumsum())
    starts = starts[starts < len(piles)]
    return _Side(points[places[order]], np.add.reduceat(mass[piles], starts)), piles, starts


def _solve_level(
    source: _Side, target: _Side, ground: GroundCost, advance: Advance, is_last: bool = False
) -> Network:
    n, m = len(source.points), len(target.points)
    network = _first_network(source, target, ground, advance)
    for iteration in count():
        network.optimize(advance)
        if network.is_free:
            break
        # Search from the larger side if it is over twice the other, or else from each side in turn.
        is_lopsided = max(n, m) > 2 * min(n, m)
        by_target = n < m if is_lopsided else iteration % 2 == 1
        rows, columns = _negative_pairs(network, source.points, target.points, ground, by_target)
        if len(rows) <= (0 if is_last else _COARSE_STOP * max(n, m)):
            break
        network.add(rows, columns, _costs(source.points, target.points, rows, columns, ground))
    return network


def _first_network(source: _Side, target: _Side, ground: GroundCost, advance: Advance) -> Network:
    """Return a network with a first tree and first arcs, taken from the solution of a coarser problem."""
    (x, a), (y, b) = source, target
    if max(len(x), len(y)) <= _COARSEST:
        network = Network(a, b)
        pairs = [(np.arange(len(x))[:, None], np.arange(len(y)))]
    else:
        # Merge each side's piles in twos, unless that side is at most half the size of the other.
        row_step = 2 if 2 * len(x) > len(y) else 1
        column_step = 2 if 2 * len(y) > len(x) else 1
        coarse_target = target.merged(column_step)
        coarser = _solve_level(source.merged(row_step), coarse_target, ground, advance)
        groups = np.concatenate(
            [target.starts(column_step), len(b) + source.starts(row_step), [len(a) + len(b)]]
        )
        network = Network(a, b, coarser=coarser, groups=groups)
        rows, columns = (each[:, None, None] for each in coarser.pairs())
        # Each arc of the coarse tree stands for all the pairs between its two groups.
        fine_rows = rows * row_step + np.arange(row_step)[:, None]
        fine_columns = columns * column_step + np.arange(column_step)
        pairs = [(fine_rows, fine_columns)]
        # Estimate u from the coarse v, and then v from u. The best pairs by these are likely to be needed.
        v = coarser.potentials()[1].high[: len(coarse_target.points)]
        u = _nearest(x, coarse_target.points, v, ground, 1)[1]
        sources, v = _nearest(y, x, u, ground, min(_FIRST_PAIRS, len(x)))
        targets, _ = _nearest(x, y, v, ground, min(_FIRST_PAIRS, len(y)))
        pairs += [(sources, np.arange(len(y))[:, None]), (np.arange(len(x))[:, None], targets)]
    # Every pile has an arc to the spare one, if there is one.
    pairs += [(np.arange(len(x), len(a))[:, None], np.arange(len(y)))]
    pairs += [(np.arange(len(x))[:, None], np.arange(len(y), len(b)))]
    in_range = [(i * len(b) + j)[(i < len(a)) & (j < len(b))] for i, j in pairs]
    cells = np.sort(np.concatenate(in_range))
    is_distinct = np.diff(cells, prepend=-1) > 0
    rows, columns = np.divmod(cells[is_distinct], len(b))
    network.add(rows, columns, _costs(x, y, rows, columns, ground))
    return network


def _negative_pairs(
    network: Network, x: Floats, y: Floats, ground: GroundCost, by_target: bool
) -> tuple[Ints, Ints]:
    """The rows and columns of the pairs of most negative reduced cost, for each source or each target."""
    u, v = network.potentials()
    u, v = Potentials(u.high[: len(x)], u.low[: len(x)]), Potentials(v.high[: len(y)], v.low[: len(y)])
    limit = -2 * network.tolerance  # so that rounding cannot bring back an arc that the network has
    if by_target:
        partners, _ = best_partners(y, x, v, u, ground, _ADDED_PAIRS, limit)
    else:
        partners, _ = best_partners(x, y, u, v, ground, _ADDED_PAIRS, limit)
    own = np.nonzero(partners >= 0)[0]
    others = partners[partners >= 0]
    return (others, own) if by_target else (own, others)


def _nearest(x: Floats, y: Floats, v: Floats, ground: GroundCost, most: int) -> tuple[Ints, Floats]:
    """For each of x, return the partners with the least `cost - v`, and that minimum.

    The minimum is the greatest feasible u.
    """
    zeros = Potentials(*np.zeros((2, len(x))))
    known = Potentials(v, np.zeros(len(y)))
    partners, reduced = best_partners(x, y, zeros, known, ground, most, math.inf)
    return partners, reduced[:, 0].copy()


def _price_empty_piles(
    x: Floats, a: Floats, u: Floats, y: Floats, priced: Ints, v: Floats, ground: GroundCost
) -> None:
    """Give the empty piles of x the greatest u that is feasible beside the `priced` piles of y."""
    empty = np.flatnonzero(a == 0)
    if len(empty):
        empty = empty[cell_order(x[empty])]
        priced = priced[cell_order(y[priced])]
        u[empty] = _nearest(x[empty], y[priced], v[priced], ground, 1)[1]


def _costs(x: Floats, y: Floats, rows: Ints, columns: Ints, ground: GroundCost) -> Floats:
    """Return the costs of these pairs. A pair with the spare pile costs 0."""
    cost = np.zeros(len(rows))
    placed = (rows < len(x)) & (columns < len(y))
    cost[placed] = pair_costs(x, y, rows[placed], columns[placed], ground)
    return cost
