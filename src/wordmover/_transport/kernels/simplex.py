"""A network simplex for dense transport problems with positive masses and costs in [0, 1].

Rows are `width` long, a multiple of 4, and the columns past m cost `CLOSED`. tree.py has the basis.
"""

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import DOUBLES, load, splat
from wordmover._transport.kernels.tree import Node, Tree, pivot
from wordmover._transport.kernels.workspace import Workspace

CLOSED = 1e30
TOLERANCE = 2.0**-46  # of reduced costs, relative to the largest potential
_TRUSTED_PIVOTS = 32  # so few updates leave the potentials' rounding well below the tolerance
_PIVOTS_PER_NODE = 2000  # a guard against hanging: real problems take under 20


@step
def optimize(work: Workspace, n: int, m: int, halt: Array) -> float:
    """Pivot to an optimal tree. Return how negative a reduced cost may still be, or NaN to give up."""
    tree, width = work.tree, padded(m, DOUBLES)
    # Pricing a block should cost about what a pivot does. Thin problems have the dearest pivots.
    block = max(1, min(max(128, 3 * (n + m)), 1000) // width, n // (8 * m))
    row = 0
    for _ in range(_PIVOTS_PER_NODE):
        tolerance = TOLERANCE * _refresh_potentials(tree, work.cost, n + m, width)
        pivots = idle = 0
        while idle < n and pivots < n + m + _TRUSTED_PIVOTS:
            stop = min(row + block, n)
            best = price_rows(work.cost, tree.potential, row, stop, width)
            idle += stop - row
            row = stop if stop < n else 0
            if best < -tolerance:
                cell = simd.tag_of(best)
                i, column = divmod(cell, Node(width))
                reduced = work.cost[cell] + tree.potential[column] - tree.potential[Node(width + i)]
                pivot(tree, Node(width + i), Node(column), width, reduced)
                pivots, idle = pivots + 1, 0
        if pivots <= _TRUSTED_PIVOTS:
            return tolerance
        if simd.is_set(halt):
            break
    return np.nan


@inline
def price_rows(cost: Floats, potential: Floats, start: int, stop: int, width: int) -> float:
    """The least reduced cost in these rows, tagged with its cell."""
    best = splat(CLOSED)
    for i in range(start, stop):
        row, row_best = splat(potential[Node(width + i)]), splat(CLOSED)
        for j in range(0, width, DOUBLES):
            reduced = load(cost, i * width + j) + load(potential, j) - row
            row_best = simd.minimum(row_best, simd.tag(reduced, i * width + j))
        best = simd.minimum(best, row_best)
    lowest: float = simd.least(best)
    return lowest


@inline
def _refresh_potentials(tree: Tree, cost: Floats, count: int, width: int) -> float:
    """Compute the potentials afresh, shedding the rounding of past pivots. Return their scale."""
    potential, largest = tree.potential, 1.0
    potential[tree.order[0]] = 0
    for at in range(1, count):
        node = tree.order[at]
        parent = tree.parent[node]
        arc = cost[Node((max(node, parent) - width) * width + min(node, parent))]
        potential[node] = potential[parent] + (arc if node >= width else -arc)
        largest = max(largest, abs(potential[node]))
    return largest
