"""The simplex's first tree: a greedy flow, guided by rough potentials."""

import numpy as np

from wordmover._support.arrays import Array
from wordmover._support.jit import step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import mean_slack, padded, sinkhorn, tighten
from wordmover._transport.kernels.simd import DOUBLES, SINGLES, load, splat, store
from wordmover._transport.kernels.simplex import CLOSED, price_rows
from wordmover._transport.kernels.tree import Node, arrange
from wordmover._transport.kernels.workspace import Workspace


@step
def guess_potentials(work: Workspace, n: int, m: int, halt: Array) -> float:
    """Estimate the potentials, so that the greedy start lands near the optimum. Return the mean slack."""
    duals = work.duals
    potential = work.tree.potential
    width = padded(m, DOUBLES)
    wide = padded(m, SINGLES)
    total = 0.0
    for j in range(m):
        total += work.mass[j]
    share = 1 / total
    for j in range(wide):
        duals.b[j] = work.mass[j] * share if j < m else 0.0
        duals.v[j] = 0
    for i in range(n):
        duals.a[i] = work.mass[Node(width + i)] * share
        for j in range(0, wide, SINGLES):
            low = load(work.cost, i * width + j)
            high = load(work.cost, i * width + min(j + DOUBLES, width - DOUBLES))
            store(duals.cost, i * wide + j, simd.minimum(simd.narrow(low, high), splat(np.float32(1))))
    tighten(duals, n, m)
    # More rounds pay on larger problems, and they allow a lower temperature.
    slack = mean_slack(duals, n, m)
    rounds = 2 + (n + m) // 14
    stages, rounds = (1, rounds) if rounds < 20 else (3, 10)
    temperature = 0.5 * slack / rounds
    for _ in range(stages if m > 1 else 0):
        if simd.is_set(halt):
            break
        sinkhorn(duals, n, m, temperature, rounds)
        tighten(duals, n, m)
        temperature *= 0.4
    for j in range(width):
        potential[j] = -duals.v[j] if j < m else 0.0
    for i in range(n):
        potential[Node(width + i)] = duals.u[i]
    return slack


@step
def start_greedily(work: Workspace, n: int, m: int, slack: float) -> None:
    """Let rows fill their cheapest open columns, in passes that accept ever higher reduced costs.

    Each move exhausts (closes) one of its two nodes, which becomes a child of the other: that builds the
    tree. On a tie the column closes and the row continues with no mass, so an arc without flow always has its
    row as the child.
    """
    tree = work.tree
    left = work.left
    waiting = work.tree.order
    width = padded(m, DOUBLES)
    for k in range(width + n):
        left[k] = work.mass[k]
    for i in range(n):
        waiting[i] = width + i
    closed = 0
    open_rows = n
    open_columns = m
    column = Node(0)
    ceiling = slack / 50
    while open_rows:
        count = open_rows
        kept = 0
        for at in range(count):
            row = waiting[at]
            i = row - width
            while True:
                best = price_rows(work.cost, tree.potential, i, i + 1, width)
                if best > ceiling:
                    waiting[kept] = row
                    kept += 1
                    break
                column = Node(simd.tag_of(best) - i * width)
                # Regardless of rounding, the last column takes every remaining row, and the last row every
                # remaining column.
                row_closes = open_columns == 1 or (left[row] < left[column] and open_rows > 1)
                node, parent = (row, column) if row_closes else (column, row)
                tree.parent[node] = parent
                tree.flow[node] = left[node]
                tree.spare[closed] = node
                left[parent] = max(left[parent] - left[node], 0.0)
                closed += 1
                if row_closes:
                    open_rows -= 1
                    break
                tree.potential[column] = CLOSED
                open_columns -= 1
        ceiling *= 3
    tree.spare[closed] = column
    arrange(tree, n + m)
