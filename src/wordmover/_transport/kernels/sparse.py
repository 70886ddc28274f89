"""The network simplex on a list of arcs. The basis and the rule for the leaving arc are those of tree.py.

Invariants:
- Column j is node j, and row i is node `width + i`. Every mass is positive, and the root is a column.
- `order` lists parents before children, but not depth first, so `place` is free for other uses.
- A tree arc that is not in the list is a forbidden pair, and costs the cap.
- `rebase` computes the potentials in twice the precision, and subtracts them from the costs. Pivots then work
  on these reduced costs, with potentials that start at 0, so their rounding is that of small numbers.
"""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.jit import inline, kernel
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.solver import add_exactly, settle_flows
from wordmover._transport.kernels.tree import Node, Tree, arrange, send_around

_CLOSED = -1.0  # marks, in `left`, a node that has been attached to its parent
# The flow given to a column that rounding has emptied. Being positive, it keeps the tree strongly feasible.
_SLIVER = 5e-324


class Arcs(NamedTuple):
    rows: Array  # nodes, as uint32
    columns: Array
    cost: Floats


class Potentials(NamedTuple):
    """Each is `high + low`, where `low` is the rounding error of `high`."""

    high: Floats
    low: Floats


class Sweeps(NamedTuple):
    """The working arrays of `run_sweeps`, indexed by node. All start as zeros."""

    rise: Floats  # its potential less its parent's
    best: Floats  # the least reduced cost of its arcs
    choice: Array  # the arc with that reduced cost
    seen: Array  # the last sweep that computed its potential


@kernel
def start_tree(tree: Tree, left: Floats, width: int, first: Arcs, groups: Ints, links: Ints) -> None:
    """Build a first tree that places the masses in `left`. Each move closes a node, as in start.py.

    The `first` arcs are filled in their order. The rest follows the tree of a coarser problem, whose node g
    stands for the nodes from `groups[g]` up to `groups[g + 1]`. `links` has that tree's arcs as rows of
    child and parent, the leaves first. Along each, the child's group is emptied into the parent's.
    """
    closed = 0
    rows = len(left) - width
    columns = width
    for at in range(len(first.cost)):
        row, column = np.int64(first.rows[at]), np.int64(first.columns[at])
        if min(left[row], left[column]) != _CLOSED and min(rows, columns) > 1:
            row_closes = left[row] < left[column]
            closed = _close(tree, left, row, column, row_closes, closed)
            rows = rows - row_closes
            columns = columns - (not row_closes)
    # For each group, `cursor` is a node before which the group has no open node.
    cursor = tree.place
    column = np.int64(0)
    for group in range(len(groups) - 1):
        cursor[group] = groups[group]
    for at in range(len(links)):
        child, parent = links[at, 0], links[at, 1]
        row_group, column_group = max(child, parent), min(child, parent)
        row_stop, column_stop = groups[row_group + 1], groups[column_group + 1]
        row = _next_open(left, np.int64(cursor[row_group]), row_stop)
        column = _next_open(left, np.int64(cursor[column_group]), column_stop)
        next_row = _next_open(left, row + 1, row_stop)
        next_column = _next_open(left, column + 1, column_stop)
        while row < row_stop and column < column_stop:
            # Regardless of rounding, the parent group keeps a node open, and only the root stays open at the
            # end.
            row_closes = left[row] < left[column]
            if next_row >= row_stop and (parent == row_group or at == len(links) - 1):
                row_closes = False
            if next_column >= column_stop and parent == column_group:
                row_closes = True
            closed = _close(tree, left, row, column, row_closes, closed)
            if row_closes:
                row, next_row = next_row, _next_open(left, next_row + 1, row_stop)
            else:
                column, next_column = next_column, _next_open(left, next_column + 1, column_stop)
        cursor[row_group], cursor[column_group] = row, column
    tree.spare[closed] = tree.parent[column] = column
    arrange(tree, len(left))


@inline
def _next_open(left: Floats, node: np.int64, stop: int) -> np.int64:
    while node < stop and left[node] == _CLOSED:
        node += 1
    return node


@inline
def _close(tree: Tree, left: Floats, row: np.int64, column: np.int64, row_closes: bool, closed: int) -> int:
    node, parent = (row, column) if row_closes else (column, row)
    tree.parent[node] = parent
    tree.spare[closed] = node
    tree.flow[node] = left[node] if row_closes else max(left[node], _SLIVER)
    left[parent] = max(left[parent] - left[node], 0.0)
    left[node] = _CLOSED
    return closed + 1


@kernel
def settle(tree: Tree, mass: Floats, left: Floats, carry: Floats, width: int, total: float) -> None:
    settle_flows(tree, mass, left, carry, len(mass), width, total)


@kernel
def rebase(tree: Tree, arcs: Arcs, cap: float, own: Floats, base: Potentials, reduced: Floats) -> None:
    """Compute the potentials in `base` and the arcs' `reduced` costs, with costs capped at `cap`.

    `own` receives the uncapped cost of the arc from each node to its parent.
    """
    parent = tree.parent
    high, low = base
    for node in range(len(own)):
        own[node] = np.inf
    for at in range(len(reduced)):
        row, column = arcs.rows[at], arcs.columns[at]
        if parent[row] == column or parent[column] == row:
            own[row if parent[row] == column else column] = arcs.cost[at]
    root = tree.order[0]
    own[root] = -np.inf  # it has no arc
    high[root] = low[root] = 0.0
    for at in range(1, len(own)):
        node = tree.order[at]
        rough, error = add_exactly(min(own[node], cap), -low[parent[node]], -high[parent[node]])
        high[node], low[node] = add_exactly(rough, 0.0, error)
    for at in range(len(reduced)):
        reduced[at] = reduce_cost(min(arcs.cost[at], cap), base, arcs.rows[at], base, arcs.columns[at])


@inline
def reduce_cost(cost: float, u: Potentials, i: int, v: Potentials, j: int) -> float:
    """Return `cost - u[i] - v[j]`, with a rounding error relative to the result rather than to u and v."""
    both, error = add_exactly(u.high[i], u.low[i] + v.low[j], v.high[j])
    return (cost - both) - error


@kernel
def run_sweeps(
    tree: Tree, arcs: Arcs, width: int, tolerance: float, most: int, work: Sweeps, halt: Array
) -> int:
    """Pivot on reduced costs for at most `most` sweeps. Return the number of pivots.

    A sweep picks each node's best arc by the potentials, and tries them in turn. Only then are the potentials
    brought up to date, since doing that at each pivot would take far longer than the pivot.
    """
    potential = tree.potential
    best = work.best
    choice = work.choice
    pivots = 0
    for at in range(len(potential)):
        potential[at] = 0.0
    for sweep in range(1, most + 1):
        for at in range(len(arcs.cost)):
            row, column = arcs.rows[at], arcs.columns[at]
            reduced = arcs.cost[at] + potential[column] - potential[row]
            if reduced < -tolerance:
                for node in (row, column):
                    if reduced < best[node]:
                        best[node], choice[node] = reduced, at
        before = pivots
        for at in range(len(potential)):
            if best[at] < 0 and not simd.is_set(halt):
                best[at] = 0.0
                arc = choice[at]
                row, column = arcs.rows[arc], arcs.columns[arc]
                pivots += _try_pivot(tree, work.rise, row, column, arcs.cost[arc], width, tolerance)
        if pivots == before:
            break
        _refresh(tree, work, sweep)
    return pivots


@inline
def _try_pivot(
    tree: Tree, rise: Floats, row: Node, column: Node, cost: float, width: int, tolerance: float
) -> bool:
    """Recompute an arc's reduced cost around its cycle, and pivot if it is still negative."""
    parent, size, flow = tree.parent, tree.size, tree.flow
    apex = row
    other = column
    reduced = cost
    while apex != other:  # a node with the smaller subtree cannot be above the other
        if size[apex] < size[other]:
            reduced = reduced - rise[apex]
            apex = parent[apex]
        else:
            reduced = reduced + rise[other]
            other = parent[other]
    if reduced >= -tolerance / 2:
        return False
    amount = np.inf
    leaving = row
    node = row
    while node != apex:
        if (node >= width) & (flow[node] < amount):
            amount, leaving = flow[node], node
        node = parent[node]
    node, above, top, amount = send_around(tree, row, column, apex, width, amount, leaving)

    # Reverse the path from the new arc's inner end up to the leaving arc.
    moved = size[top]
    below = Node(0)
    carried = amount
    change = -amount
    step = cost if node == row else -cost
    while True:
        old_parent, old_flow, old_rise, old_size = parent[node], flow[node], rise[node], size[node]
        parent[node], flow[node], rise[node], size[node] = above, carried, step, moved - below
        if node == top:
            return True
        above = node
        node = old_parent
        below = old_size
        carried = old_flow + change
        change = -change
        step = -old_rise


@inline
def _refresh(tree: Tree, work: Sweeps, sweep: int) -> None:
    """Recompute the potentials, and repair `order` so that parents come before their children again."""
    parent = tree.parent
    order = tree.order
    fresh = tree.spare
    path = tree.place
    seen = work.seen
    fresh[0] = order[0]
    seen[order[0]] = sweep
    count = 1
    for at in range(1, len(order)):
        node = order[at]
        depth = 0
        if seen[node] == sweep:
            continue
        while seen[parent[node]] != sweep:
            path[Node(depth)] = node
            node = parent[node]
            depth += 1
        while True:
            tree.potential[node] = tree.potential[parent[node]] + work.rise[node]
            fresh[Node(count)] = node
            seen[node] = sweep
            count += 1
            if not depth:
                break
            node = path[Node(depth - 1)]
            depth -= 1
    for at in range(len(order)):
        order[at] = fresh[at]
