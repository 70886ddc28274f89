"""A network simplex for dense transport problems with positive masses and costs in [0, 1].

Rows are `width` long, a multiple of 4, and the columns past m cost `CLOSED`. tree.py has the basis.
"""

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import DOUBLES, load, splat
from wordmover._transport.kernels.tree import Node, Tree, list_leaves, pivot
from wordmover._transport.kernels.workspace import Workspace

CLOSED = 1e30
TOLERANCE = 2.0**-46  # of reduced costs, relative to the largest potential
_TRUSTED_PIVOTS = 32  # so few updates leave the potentials' rounding well below the tolerance
PIVOTS_PER_NODE = 2000  # a guard against hanging: real problems take under 20


@step
def optimize(work: Workspace, n: int, m: int, halt: Array) -> float:
    """Pivot to an optimal tree. Return how negative a reduced cost may still be, or NaN to give up.

    In a thin problem, the rows that should change places tend to lie in long runs, and each pass in
    order would exchange just one pair, as in bubble sort. So its blocks are priced with a stride,
    which changes after each pivot.
    """
    tree, width = work.tree, padded(m, DOUBLES)
    is_thin = n > 16 * m + 256
    # Pricing a block should cost about what a pivot does.
    rows = 16 if is_thin else max(1, min(max(128, 3 * (n + m)), 1000) // width, n // (8 * m))
    blocks = (n + rows - 1) // rows
    while is_thin and blocks & (blocks - 1):  # add empty ones up to a power of 2, so any odd stride will do
        blocks += blocks & -blocks
    block, stride, listed, chance = 0, 1, n + m, 1
    for _ in range(PIVOTS_PER_NODE):
        tolerance = TOLERANCE * _refresh_potentials(tree, work.cost, listed, width)
        pivots = idle = 0
        while idle < blocks and pivots < n + m + _TRUSTED_PIVOTS:
            start, stop = block * rows, min(block * rows + rows, n)
            if is_thin:
                _follow_parents(tree, work.cost, start, stop, width)
            best = price_rows(work.cost, tree.potential, start, stop, width)
            idle += 1
            block += stride if block + stride < blocks else stride - blocks
            if best < -tolerance:
                cell = simd.tag_of(best)
                i, column = divmod(cell, Node(width))
                reduced = work.cost[cell] + tree.potential[column] - tree.potential[Node(width + i)]
                if is_thin:
                    listed = list_leaves(tree, listed, width, width + i, width + i + 1)
                    chance = chance * 48271 % 2147483647  # Park and Miller's generator
                    stride = (chance | 1) & (blocks - 1)
                pivot(tree, Node(width + i), Node(column), width, reduced)
                pivots, idle = pivots + 1, 0
                if simd.is_set(halt):
                    return np.nan
        if pivots <= _TRUSTED_PIVOTS:
            if is_thin:
                list_leaves(tree, listed, width, width, width + n)
            return tolerance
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
def _follow_parents(tree: Tree, cost: Floats, start: int, stop: int, width: int) -> None:
    """Bring these rows' potentials up to date, since pivots shift only the nodes that are listed."""
    for i in range(start, stop):
        column = tree.parent[Node(width + i)]
        tree.potential[Node(width + i)] = tree.potential[column] + cost[Node(i * width + column)]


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
