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
_TRUSTED_PIVOTS = 32  # after at most this many pivots, the potentials' rounding is far below the tolerance
PIVOTS_PER_NODE = 2000  # a guard against hanging: real problems take under 20


@step
def optimize(work: Workspace, n: int, m: int, halt: Array) -> float:
    """Pivot to an optimal tree. Return how negative a reduced cost may still be, or NaN to give up.

    A thin problem has far more rows than columns. Its rows that should change places tend to lie in long
    runs, and each pass in order would exchange just one pair, as in bubble sort. So its blocks of rows are
    priced with a pseudo-random stride, which changes after each pivot.
    """
    tree = work.tree
    width = padded(m, DOUBLES)
    is_thin = n > 16 * m + 256
    # Pricing a block should cost about what a pivot does.
    rows = 16 if is_thin else max(1, min(max(128, 3 * (n + m)), 1000) // width, n // (8 * m))
    blocks = (n + rows - 1) // rows
    # Pad with empty blocks to a power of 2, so that any odd stride visits every block.
    while is_thin and blocks & (blocks - 1):
        blocks += blocks & -blocks
    block = 0
    stride = 1
    listed = n + m
    random_state = 1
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
                    random_state = random_state * 48271 % 2147483647  # Park and Miller's generator
                    stride = (random_state | 1) & (blocks - 1)
                pivot(tree, Node(width + i), Node(column), width, reduced)
                pivots += 1
                idle = 0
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
        row = splat(potential[Node(width + i)])
        row_best = splat(CLOSED)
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
    """Recompute the potentials to remove the rounding of past pivots. Return their scale, at least 1."""
    potential = tree.potential
    largest = 1.0
    potential[tree.order[0]] = 0
    for at in range(1, count):
        node = tree.order[at]
        parent = tree.parent[node]
        arc = cost[Node((max(node, parent) - width) * width + min(node, parent))]
        potential[node] = potential[parent] + (arc if node >= width else -arc)
        largest = max(largest, abs(potential[node]))
    return largest
