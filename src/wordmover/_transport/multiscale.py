"""Transport between large sets of points, in linear memory.

An optimal plan has fewer than n + m moves. So we solve on a few pairs, add those whose reduced cost is
negative, and go on until there is none: the potentials then prove the optimum over all pairs. The first pairs
and the first tree come from a coarser problem, in which each two neighbours are one pile.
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

_COARSEST = 16  # piles a side, between which every pair is an arc
_FIRST, _ADDED = 4, 8  # pairs for each pile, at the start and in each round
_LOOSE = 0.02  # a coarse problem is left once a round finds fewer pairs for each pile


class _Side(NamedTuple):
    """Piles in `cell_order`. If there is one more mass than points, it is the spare pile."""

    points: Floats
    mass: Floats

    def starts(self, size: int) -> Ints:
        """Where each group of so many neighbours starts. The spare pile stays alone."""
        return np.append(np.arange(0, len(self.points), size), np.arange(len(self.points), len(self.mass)))

    def merged(self, size: int) -> "_Side":
        if size == 1:
            return self
        starts, placed = self.starts(size), len(self.points)
        mass = np.add.reduceat(self.mass, starts)
        shares = self.mass[:placed] / mass[np.arange(placed) // size]
        return _Side(np.add.reduceat(self.points * shares[:, None], starts[starts < placed]), mass)


def points_optimum(x: Floats, y: Floats, a: Floats, b: Floats, excess: float, *, squared: bool) -> Optimum:
    """Solve the problem with its spare pile. The cost is the distance, or its square."""
    ground, (a, b) = GroundCost(squared, 1.0, math.inf), balanced(a, b, excess)
    with progress("Solving") as advance:
        return run_one(lambda: _solve(padded_points(x), padded_points(y), a, b, ground, advance), long=True)


def _solve(x: Floats, y: Floats, a: Floats, b: Floats, ground: GroundCost, advance: Advance) -> Optimum:
    (source, rows, row_starts), (target, columns, column_starts) = _distinct(x, a), _distinct(y, b)
    network = _solve_level(source, target, ground, advance, is_last=True)
    _, distinct_u, distinct_v = network.optimum()

    # Piles in one place share its moves and its potential.
    groups = np.concatenate([column_starts, len(columns) + row_starts, [len(columns) + len(rows)]])
    whole = Network(a[rows], b[columns], coarser=network, groups=groups)
    (i, j), flow = whole.pairs(), whole.flows()[whole.links()[0]]
    i, j, flow = rows[i[flow > 0]], columns[j[flow > 0]], flow[flow > 0]
    u, v = np.zeros(len(a)), np.zeros(len(b))
    u[rows] = distinct_u.repeat(np.diff(row_starts, append=len(rows)))
    v[columns] = distinct_v.repeat(np.diff(column_starts, append=len(columns)))
    _price_empty_piles(x, a, u, y, columns[columns < len(y)], v, ground)
    _price_empty_piles(y, b, v, x, np.arange(len(x)), u, ground)
    return Optimum(Moves(i, j, flow, _costs(x, y, i, j, ground)), u, v)


def _distinct(points: Floats, mass: Floats) -> tuple[_Side, Ints, Ints]:
    """A pile for each place that has mass; the piles that these stand for; and where each one's begin."""
    piles = np.flatnonzero(mass[: len(points)])
    # Sorting along any odd direction puts equal points side by side.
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
    for turn in count():
        network.optimize(advance)
        if network.is_free:
            break
        by_target = n < m if max(n, m) > 2 * min(n, m) else bool(turn % 2)
        rows, columns = _negative_pairs(network, source.points, target.points, ground, by_target)
        if len(rows) <= (0 if is_last else _LOOSE * max(n, m)):
            break
        network.add(rows, columns, _costs(source.points, target.points, rows, columns, ground))
    return network


def _first_network(source: _Side, target: _Side, ground: GroundCost, advance: Advance) -> Network:
    """A problem's first tree and first arcs."""
    (x, a), (y, b) = source, target
    if max(len(x), len(y)) <= _COARSEST:
        network, pairs = Network(a, b), [(np.arange(len(x))[:, None], np.arange(len(y)))]
    else:
        down, across = 2 if 2 * len(x) > len(y) else 1, 2 if 2 * len(y) > len(x) else 1
        coarse_target = target.merged(across)
        coarser = _solve_level(source.merged(down), coarse_target, ground, advance)
        groups = np.concatenate([target.starts(across), len(b) + source.starts(down), [len(a) + len(b)]])
        network = Network(a, b, coarser=coarser, groups=groups)
        rows, columns = (each[:, None, None] for each in coarser.pairs())
        pairs = [(rows * down + np.arange(down)[:, None], columns * across + np.arange(across))]
        # Estimate u from the coarse v, and then v from u. The best pairs by these are likely to be needed.
        v = coarser.potentials()[1].high[: len(coarse_target.points)]
        u = _nearest(x, coarse_target.points, v, ground, 1)[1]
        sources, v = _nearest(y, x, u, ground, min(_FIRST, len(x)))
        targets, _ = _nearest(x, y, v, ground, min(_FIRST, len(y)))
        pairs += [(sources, np.arange(len(y))[:, None]), (np.arange(len(x))[:, None], targets)]
    # Every pile has an arc to the spare one, if there is one.
    pairs += [(np.arange(len(x), len(a))[:, None], np.arange(len(y)))]
    pairs += [(np.arange(len(x))[:, None], np.arange(len(y), len(b)))]
    cells = np.sort(np.concatenate([(i * len(b) + j)[(i < len(a)) & (j < len(b))] for i, j in pairs]))
    rows, columns = np.divmod(cells[np.diff(cells, prepend=-1) > 0], len(b))
    network.add(rows, columns, _costs(x, y, rows, columns, ground))
    return network


def _negative_pairs(
    network: Network, x: Floats, y: Floats, ground: GroundCost, by_target: bool
) -> tuple[Ints, Ints]:
    """The rows and columns of the pairs of most negative reduced cost, for each source or each target."""
    u, v = network.potentials()
    u, v = Potentials(u.high[: len(x)], u.low[: len(x)]), Potentials(v.high[: len(y)], v.low[: len(y)])
    limit = -2 * network.tolerance  # so that rounding cannot bring back an arc that the network has
    partners, _ = best_partners(*((y, x, v, u) if by_target else (x, y, u, v)), ground, _ADDED, limit)
    own, others = np.nonzero(partners >= 0)[0], partners[partners >= 0]
    return (others, own) if by_target else (own, others)


def _nearest(x: Floats, y: Floats, v: Floats, ground: GroundCost, most: int) -> tuple[Ints, Floats]:
    """For each of x, the partners with the least `cost - v`, and that least: the greatest feasible u."""
    none, known = Potentials(*np.zeros((2, len(x)))), Potentials(v, np.zeros(len(y)))
    partners, reduced = best_partners(x, y, none, known, ground, most, math.inf)
    return partners, reduced[:, 0].copy()


def _price_empty_piles(
    x: Floats, a: Floats, u: Floats, y: Floats, priced: Ints, v: Floats, ground: GroundCost
) -> None:
    """Give the empty piles of x the greatest u that is feasible beside the `priced` piles of y."""
    if len(empty := np.flatnonzero(a == 0)):
        empty, priced = empty[cell_order(x[empty])], priced[cell_order(y[priced])]
        u[empty] = _nearest(x[empty], y[priced], v[priced], ground, 1)[1]


def _costs(x: Floats, y: Floats, rows: Ints, columns: Ints, ground: GroundCost) -> Floats:
    """The costs of pairs that may have the spare pile."""
    cost, placed = np.zeros(len(rows)), (rows < len(x)) & (columns < len(y))
    cost[placed] = pair_costs(x, y, rows[placed], columns[placed], ground)
    return cost
