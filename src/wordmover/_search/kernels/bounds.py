"""Lower bounds on the distance from a query to one bag, whose words must have rows in the cost table.

Each bound is the objective of feasible dual potentials, in the units of quantised costs. `v` holds the
query's potentials, one for each lane of the table, and `spare` is scratch space of the same size.
"""

import numpy as np

from wordmover._search.kernels.sums import WHOLE_SHARE
from wordmover._search.kernels.table import TOP_COST, CostTable
from wordmover._support.arrays import Array, Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import Duals, mean_slack, padded, sinkhorn, tighten
from wordmover._transport.kernels.exact import position_gap
from wordmover._transport.kernels.simd import SHORTS, SINGLES, load, splat, store


@inline
def query_rwmd(table: CostTable, words: Array, width: int, v: Array) -> float:
    """The cost if every word of the query could go to its nearest word of the bag. `v` gets those costs."""
    for j in range(0, width, SHORTS):
        lowest = splat(np.uint16(TOP_COST))
        for word in words:
            lowest = simd.minimum(lowest, load(table.costs, table.rows[word] * width + j))
        store(v, j, lowest)
    return _weighted(v, table.mass, width)


@step
def dual_step(table: CostTable, words: Array, shares: Array, width: int, v: Array, spare: Array) -> float:
    """Give the bag's words the greatest potentials that v allows, then raise v as far as those allow."""
    bound = 0
    top = splat(np.uint16(TOP_COST))
    for j in range(0, width, SHORTS):
        store(spare, j, top)
    for i in range(len(words)):
        row = table.rows[words[i]] * width
        lowest = top
        for j in range(0, width, SHORTS):
            lowest = simd.minimum(lowest, load(table.costs, row + j) - load(v, j))
        u = simd.least_short(lowest)
        bound += (np.int64(shares[i]) - 1) * u  # shares are rounded up, and u is not negative
        for j in range(0, width, SHORTS):
            store(spare, j, simd.minimum(load(spare, j), load(table.costs, row + j) - splat(u)))
    return bound / WHOLE_SHARE + _weighted(spare, table.mass, width)


@inline
def _weighted(costs: Array, mass: Singles, width: int) -> float:
    total = splat(np.float32(0))
    for j in range(0, width, SINGLES):
        total = simd.multiply_add(simd.load_uint16(costs, j), load(mass, j), total)
    # Shrink the sum by its greatest float32 rounding error, so that it stays a lower bound.
    bound: float = simd.total(total) * (1 - width * 2.0**-26)
    return bound


@step
def sinkhorn_bound(
    table: CostTable, words: Array, m: int, v: Array, duals: Duals, fine: bool, limit: float, order: float
) -> float:
    """Return a bound after improving v by Sinkhorn's scaling: once, or up to three times if `fine`.

    `duals.a` must hold the bag's masses. `order` is the weight of word order, as a share of the greatest
    cost. The earlier bounds ignore it.
    """
    n = len(words)
    width = padded(m, SINGLES)
    stride = padded(m, SHORTS)
    scale = splat(np.float32(1 / TOP_COST))
    for j in range(0, width, SINGLES):
        store(duals.b, j, load(table.mass, j))
        store(duals.v, j, simd.load_uint16(v, j) * scale)
    for i in range(n):
        row = table.rows[words[i]] * stride
        for j in range(0, width, SINGLES):
            store(duals.cost, i * width + j, simd.load_uint16(table.costs, row + j) * scale)
        for j in range(m if order else 0):
            duals.cost[i * width + j] = min(duals.cost[i * width + j] + order * position_gap(i, n, j, m), 1.0)
    bound = TOP_COST * tighten(duals, n, m)
    temperature = 0.15 * mean_slack(duals, n, m)
    for _ in range(3 if fine else 1):
        sinkhorn(duals, n, m, temperature, 4 if fine else 3)
        bound = max(bound, TOP_COST * tighten(duals, n, m))
        temperature *= 0.4
        if bound > limit:
            break
    return bound
