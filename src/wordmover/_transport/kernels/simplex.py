"""A network simplex for dense transport problems with positive masses and costs in [0, 1].

Rows are `width` long, a multiple of 4, and the columns past m cost `CLOSED`. tree.py has the basis.
"""

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import mean_slack, padded, sinkhorn, tighten
from wordmover._transport.kernels.simd import DOUBLES, SINGLES, load, splat, store
from wordmover._transport.kernels.tree import Node, Tree, arrange, pivot
from wordmover._transport.kernels.workspace import Workspace

CLOSED = 1e30
TOLERANCE = 2.0**-46  # of reduced costs, relative to the largest potential
_TRUSTED_PIVOTS = 32  # so few updates leave the potentials' rounding well below the tolerance
_PIVOTS_PER_NODE = 2000  # a guard against hanging: real problems take under 20


@step
def optimize(work: Workspace, n: int, m: int, halt: Array) -> float:
    """Find an optimal tree. Return how negative a reduced cost may still be, or NaN if we gave up."""
    tree, width = work.tree, padded(m, DOUBLES)
    _start_greedily(work, n, m, _guess_potentials(work, n, m))
    # Pricing a block should cost about what a pivot does. Thin problems have the dearest pivots.
    block = max(1, min(max(128, 3 * (n + m)), 1000) // width, n // (8 * m))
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
def _guess_potentials(work: Workspace, n: int, m: int) -> float:
    """Estimate the potentials, so that the greedy start lands near the optimum. Return the mean slack."""
    duals, potential = work.duals, work.tree.potential
    width, wide, total = padded(m, DOUBLES), padded(m, SINGLES), 0.0
    for j in range(m):
        total += work.mass[j]
    share = 1 / total
    for j in range(wide):
        duals.b[j], duals.v[j] = work.mass[j] * share if j < m else 0.0, 0
    for i in range(n):
        duals.a[i] = work.mass[Node(width + i)] * share
        for j in range(0, wide, SINGLES):
            low = load(work.cost, i * width + j)
            high = load(work.cost, i * width + min(j + DOUBLES, width - DOUBLES))
            store(duals.cost, i * wide + j, simd.minimum(simd.narrow(low, high), splat(np.float32(1))))
    tighten(duals, n, m)
    # More rounds pay on larger problems, and they allow a lower temperature.
    slack, rounds = mean_slack(duals, n, m), 2 + (n + m) // 14
    stages, rounds = (1, rounds) if rounds < 20 else (3, 10)
    temperature = 0.5 * slack / rounds
    for _ in range(stages if m > 1 else 0):
        sinkhorn(duals, n, m, temperature, rounds)
        tighten(duals, n, m)
        temperature *= 0.4
    for j in range(width):
        potential[j] = -duals.v[j] if j < m else 0.0
    for i in range(n):
        potential[Node(width + i)] = duals.u[i]
    return slack


@inline
def _start_greedily(work: Workspace, n: int, m: int, slack: float) -> None:
    """Let rows fill their cheapest open columns, in passes that accept ever higher reduced costs.

    Each move closes one node, which hangs from the other: that builds the tree. On a tie the column
    closes and the row goes on with nothing, so an empty arc always has its row as the child.
    """
    tree, left, waiting, width = work.tree, work.left, work.tree.order, padded(m, DOUBLES)
    for k in range(width + n):
        left[k] = work.mass[k]
    for i in range(n):
        waiting[i] = width + i
    closed, open_rows, open_columns, column = 0, n, m, Node(0)
    ceiling = slack / 50
    while open_rows:
        count, kept = open_rows, 0
        for at in range(count):
            row = waiting[at]
            i = row - width
            while True:
                best = _price_rows(work.cost, tree.potential, i, i + 1, width)
                if best > ceiling:
                    waiting[kept], kept = row, kept + 1
                    break
                column = Node(simd.tag_of(best) - i * width)
                # Whatever the rounding, the last column takes every row, and the last row every column.
                row_closes = open_columns == 1 or (left[row] < left[column] and open_rows > 1)
                node, parent = (row, column) if row_closes else (column, row)
                tree.parent[node], tree.flow[node], tree.spare[closed] = parent, left[node], node
                left[parent], closed = max(left[parent] - left[node], 0.0), closed + 1
                if row_closes:
                    open_rows -= 1
                    break
                tree.potential[column], open_columns = CLOSED, open_columns - 1
        ceiling *= 3
    tree.spare[closed] = column
    arrange(tree, n + m)
