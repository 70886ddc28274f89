"""A network simplex for dense transport problems with positive masses and costs in [0, 1].

Rows are `width` long, a multiple of 4, and the columns past m cost `CLOSED`. tree.py has the basis.
"""

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import mean_slack, padded, sinkhorn, tighten
from wordmover._transport.kernels.simd import DOUBLES, SINGLES, load, splat
from wordmover._transport.kernels.tree import Node, Tree, arrange, pivot
from wordmover._transport.kernels.workspace import Workspace

CLOSED = 1e30
TOLERANCE = 2.0**-46  # of reduced costs, relative to the largest potential
_TRUSTED_PIVOTS = 32  # so few updates leave the potentials' rounding well below the tolerance
_PIVOTS_PER_NODE = 2000  # a guard against hanging: real problems take under 20


@step
def optimize(work: Workspace, n: int, m: int, halt: Array) -> float:
    """Find an optimal tree. Return how negative a reduced cost may still be, or NaN if we gave up."""
    tree, width, knob = work.tree, padded(m, DOUBLES), work.carry[-8:]
    _guess_potentials(work, n, m, halt)
    _start_greedily(work, n, m)
    block = max(1, min(n, int(knob[1]) // width))
    row = 0
    for _ in range(_PIVOTS_PER_NODE):
        tolerance = TOLERANCE * _refresh_potentials(tree, work.cost, n + m, width)
        pivots = idle = 0
        while idle < n and pivots < n + m + _TRUSTED_PIVOTS:
            stop = min(row + block, n)
            best = _price_rows(work.cost, tree.potential, row, stop, width)
            idle += stop - row
            row = stop if stop < n else 0
            if best < -tolerance:
                cell = simd.tag_of(best)
                i, column = divmod(cell, Node(width))
                reduced = work.cost[cell] + tree.potential[column] - tree.potential[Node(width + i)]
                pivot(tree, Node(width + i), Node(column), width, reduced)
                pivots, idle = pivots + 1, 0
                knob[7] += 1
        if pivots <= _TRUSTED_PIVOTS:
            return tolerance
        if simd.is_set(halt):
            break
    return np.nan


@inline
def _price_rows(cost: Floats, potential: Floats, start: int, stop: int, width: int) -> float:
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


@inline
def _guess_potentials(work: Workspace, n: int, m: int, halt: Array) -> None:
    """Estimate the columns' potentials, which lets the greedy start land near the optimum."""
    duals, potential, knob = work.duals, work.tree.potential, work.carry[-8:]
    width, wide = padded(m, DOUBLES), padded(m, SINGLES)
    for node in range(width + n):
        potential[node] = 0
    if n * m < knob[6]:
        return
    share = 0.0
    for j in range(m):
        share += work.mass[j]
    share = 1 / share
    for j in range(wide):
        duals.b[j], duals.v[j] = work.mass[j] * share if j < m else 0.0, 0
    for i in range(n):
        duals.a[i] = work.mass[Node(width + i)] * share
        source, target = work.cost[i * width :], duals.cost[i * wide :]
        for j in range(m):
            target[j] = source[j]
        for j in range(m, wide):
            target[j] = 0
    tighten(duals, n, m)
    if n * m >= knob[0]:
        temperature = knob[3] * mean_slack(duals, n, m)
        for _ in range(int(knob[2])):
            sinkhorn(duals, n, m, temperature, int(knob[5]))
            tighten(duals, n, m)
            temperature *= knob[4]
    for j in range(m):
        potential[j] = -duals.v[j]


@inline
def _start_greedily(work: Workspace, n: int, m: int) -> None:
    """Let each row in turn fill its cheapest open columns.

    Each move closes one node, which hangs from the other: that builds the tree. On a tie the column
    closes and the row goes on with nothing, so an empty arc always has its row as the child.
    """
    tree, left, width = work.tree, work.left, padded(m, DOUBLES)
    for j in range(m):
        left[j] = work.mass[j]
    closed, open_columns, column = 0, m, Node(0)
    for i in range(n):
        row = Node(width + i)
        supply = work.mass[row]
        while True:
            cell = simd.tag_of(_price_rows(work.cost, tree.potential, i, i + 1, width))
            column = Node(cell - i * width)
            # Whatever the rounding, the last column takes every row, and the last row every column.
            if open_columns == 1 or (supply < left[column] and i < n - 1):
                break
            tree.parent[column], tree.flow[column], tree.spare[closed] = row, left[column], column
            supply, tree.potential[column] = max(supply - left[column], 0.0), CLOSED
            closed, open_columns = closed + 1, open_columns - 1
        tree.parent[row], tree.flow[row], tree.spare[closed] = column, supply, row
        left[column] -= supply
        closed += 1
    tree.spare[closed] = column
    arrange(tree, n + m)
