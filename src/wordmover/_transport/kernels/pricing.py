"""Finding each point's partners of least reduced cost, without storing the costs of all pairs.

Points are rows padded to whole vectors. A rough test, which errs only on the safe side, discards most
pairs. The others get their exact cost, so the result does not depend on how the rough test rounds.

In up to four dimensions the rough test is a k-d tree over the partners. Cell 1 is the root, cell c has the
halves 2c and 2c + 1, and each leaf is `LEAF` consecutive points. Within a cell, a plane bounds the potential
from above, and a tangent bounds the convex cost from below. Together they give a lower bound on `cost - v`
whose error comes only from curvature.
"""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.exact import cost_between
from wordmover._transport.kernels.simd import DOUBLES, load, splat, store
from wordmover._transport.kernels.sparse import Potentials, reduce_cost
from wordmover._transport.metrics import GroundCost

LEAF = 16
# The offsets of the fields in a cell's record, and the record's length.
_CENTRE = 0
_REACH = 4
_SLOPE = 8
_HEIGHT = 12
CELL = 16
MARGIN = 2.0**-47  # more than the relative rounding of a bound


class Search(NamedTuple):
    """The best partners among `y` for each of `x`. Row i of the last two arrays has them, the best first."""

    x: Floats
    y: Floats
    u: Potentials
    v: Potentials
    ground: GroundCost
    reduced: Floats  # initially the limit that a partner's reduced cost must be below
    partners: Array


class Cells(NamedTuple):
    records: Floats
    raised: Floats  # the partners' potentials, with the margin
    dimensions: int
    stack: Ints  # the cells that are still to be visited
    bounds: Floats  # a vector of bounds for each cell on the stack
    points: Floats  # the points that search together: a vector for each dimension
    limits: Floats  # the `_limit` of each of those points


@kernel
def pair_costs(x: Floats, y: Floats, rows: Ints, columns: Ints, ground: GroundCost, cost: Floats) -> None:
    for at in range(len(cost)):
        cost[at] = cost_between(x[rows[at]], y[columns[at]], x.shape[1], ground)


@inline
def _offer(search: Search, i: int, j: int) -> float:
    """Keep partner j if it is among point i's best. Return the new limit on a partner's `cost - v`."""
    reduced = search.reduced[i]
    partners = search.partners[i]
    at = search.reduced.shape[1] - 1
    cost = cost_between(search.x[i], search.y[j], search.x.shape[1], search.ground)
    value = reduce_cost(cost, search.u, i, search.v, j)
    if value < reduced[at]:
        while at and value < reduced[at - 1]:
            reduced[at] = reduced[at - 1]
            partners[at] = partners[at - 1]
            at -= 1
        reduced[at], partners[at] = value, j
    return _limit(search, i)


@inline
def _limit(search: Search, i: int) -> float:
    u = search.u.high[i]
    worst = search.reduced[i, search.reduced.shape[1] - 1]
    limit: float = u + worst + MARGIN * (abs(u) + abs(worst))
    return limit


@kernel
def search_cells(search: Search, cells: Cells, halt: Array) -> None:
    """Search the k-d tree for four points at a time, one per lane, since neighbours visit the same cells."""
    leaves = len(cells.records) // (2 * CELL)
    squared = search.ground.squared
    stack = cells.stack
    for cell in range(1, 2 * leaves):
        _fit_cell(search.y, cells, cell, leaves, squared)
    for first in range(0, len(search.x), DOUBLES):
        if simd.is_set(halt):
            return
        for lane in range(DOUBLES):
            i = min(first + lane, len(search.x) - 1)
            cells.limits[lane] = _limit(search, i) if i == first + lane else -np.inf
            for k in range(DOUBLES):
                cells.points[k * DOUBLES + lane] = search.x[i, k]
        stack[0] = 1
        waiting = 1
        store(cells.bounds, 0, splat(-np.inf))
        while waiting:
            waiting -= 1
            cell = stack[waiting]
            bound = load(cells.bounds, waiting * DOUBLES)
            limits = load(cells.limits, 0)
            while simd.below(bound, limits) and cell < leaves:
                low = _bound(cells, 2 * cell * CELL, squared)
                high = _bound(cells, (2 * cell + 1) * CELL, squared)
                is_high = simd.total(high) < simd.total(low)
                cell = 2 * cell + is_high
                bound = high if is_high else low
                other = low if is_high else high
                stack[waiting] = cell ^ 1
                store(cells.bounds, waiting * DOUBLES, other)
                waiting += simd.below(other, limits) != 0
            if simd.below(bound, limits):
                _search_leaf(search, cells, first, (cell - leaves) * LEAF)


@inline
def _bound(cells: Cells, at: int, squared: bool) -> simd.Vector:
    """Return, for each lane, a lower bound on `cost - v` over the cell whose record starts at `at`."""
    records = cells.records[np.uint64(at) :]
    zero = splat(0.0)
    cost = _rough_cost(cells, records, squared)
    rate = splat(2.0) if squared else splat(1.0) / simd.maximum(cost, splat(1e-150))
    fall = zero
    for k in range(cells.dimensions):
        gap = splat(records[_CENTRE + k]) - load(cells.points, k * DOUBLES)
        tilt = gap * rate - splat(records[_SLOPE + k])
        fall = simd.multiply_add(simd.maximum(tilt, zero - tilt), splat(records[_REACH + k]), fall)
    return splat(1 - MARGIN) * cost - splat(1 + MARGIN) * fall - splat(records[_HEIGHT])


@inline
def _rough_cost(cells: Cells, point: Floats, squared: bool) -> simd.Vector:
    square = splat(0.0)
    for k in range(cells.dimensions):
        gap = splat(point[k]) - load(cells.points, k * DOUBLES)
        square = simd.multiply_add(gap, gap, square)
    return square if squared else simd.sqrt(square)


@inline
def _search_leaf(search: Search, cells: Cells, first: int, start: int) -> None:
    for each in range(start, min(start + LEAF, len(search.y))):
        j = np.uint64(each)
        cost = _rough_cost(cells, search.y[j], search.ground.squared)
        lanes = simd.below(cost - splat(cells.raised[j]), load(cells.limits, 0))
        while lanes:
            lane = _first_lane(lanes)
            cells.limits[lane] = _offer(search, first + lane, each)
            lanes &= lanes - 1


@step
def _fit_cell(y: Floats, cells: Cells, cell: int, leaves: int, squared: bool) -> None:
    """Compute a cell's bounding box, and a plane above its potentials (a paraboloid for squared costs).

    Any slope gives a valid bound. This one is the parent's, improved by one round of least squares on each
    axis.
    """
    records = cells.records
    at = cell * CELL
    first = cell
    count = LEAF
    while first < leaves:
        first, count = 2 * first, 2 * count
    first = (first - leaves) * LEAF
    stop = min(first + count, len(y))
    records[at + _HEIGHT] = -np.inf
    if stop <= first:
        return
    low = splat(np.inf)
    high = splat(-np.inf)
    mean = splat(0.0)
    for j in range(first, stop):
        point = load(y, j * DOUBLES)
        low = simd.minimum(low, point)
        high = simd.maximum(high, point)
        mean = mean + point
    centre = (low + high) * splat(0.5)
    mean = mean / splat(float(stop - first))
    reach = simd.maximum(high - centre, centre - low)
    curvature = 1.0 if squared else 0.0
    above = (cell >> 1) * CELL
    slope = load(records, above + _SLOPE) - splat(2 * curvature) * (centre - load(records, above + _CENTRE))
    slope = slope if cell > 1 else splat(0.0)
    pull = splat(0.0)
    spread = splat(1e-300)
    level = cells.raised[first]
    for j in range(first, stop):
        gap = load(y, j * DOUBLES) - centre
        off = load(y, j * DOUBLES) - mean
        residual = cells.raised[j] - level - simd.total(gap * (slope + gap * splat(curvature)))
        pull = simd.multiply_add(off, splat(residual), pull)
        spread = simd.multiply_add(off, off, spread)
    slope = slope + pull / spread
    height = -np.inf
    for j in range(first, stop):
        gap = load(y, j * DOUBLES) - centre
        height = max(height, cells.raised[j] - simd.total(gap * (slope + gap * splat(curvature))))
    size = simd.total(reach * (simd.maximum(slope, splat(0.0) - slope) + (reach if squared else splat(1.0))))
    store(records, at + _CENTRE, centre)
    store(records, at + _REACH, reach)
    store(records, at + _SLOPE, slope)
    records[at + _HEIGHT] = height + MARGIN * (abs(height) + size)


@kernel
def search_products(
    search: Search, first: int, products: Singles, x_squares: Floats, y_squares: Floats, raised: Floats
) -> None:
    """Search for the partners of the points from row `first` on, using their float32 dot products.

    `x_squares + y_squares - products` is a lower bound on each squared distance.
    """
    count, stride = products.shape
    for row in range(count):
        i = first + row
        limit = _limit(search, i)
        own = splat(x_squares[i])
        for j in range(0, stride, DOUBLES):
            square = own + load(y_squares, j) - simd.load_singles(products, row * stride + j)
            allowed = load(raised, j) + splat(limit)
            if not search.ground.squared:
                allowed = allowed * simd.maximum(allowed, splat(0.0) - allowed)
            lanes = simd.below(square, allowed)
            while lanes:
                limit = _offer(search, i, j + _first_lane(lanes))
                lanes &= lanes - 1


@inline
def _first_lane(lanes: int) -> int:
    lane: int = simd.count_bits((lanes & -lanes) - 1)
    return lane
