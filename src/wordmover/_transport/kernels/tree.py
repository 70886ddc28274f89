"""The simplex's basis: a spanning tree over rows and columns, and the pivot that changes it.

Invariants:
- Column j is node j, and row i is node `width + i`. Every arc joins a row and a column, and
  `flow[node]` is on the arc from a node to its parent.
- `order` lists the nodes depth first, so a node's subtree is the `size[node]` entries from
  `place[node]` on. Subtrees are therefore walked and moved as plain runs of an array. While a thin
  problem is solved, rows that are leaves may be left out of it (`list_leaves`).
- A tree arc has `cost - potential[row] + potential[column] == 0`: u, and minus v.
- The tree is strongly feasible: an arc with no flow has its row as the child. This is what makes
  the simplex end on degenerate problems, and it is exact in floating point, where `x - y` is 0
  only if x equals y.
"""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._support.jit import inline, step

Node = np.uint32  # an unsigned index skips Numba's check for negative indices


class Tree(NamedTuple):
    parent: Array
    size: Array
    place: Array
    order: Array
    spare: Array  # for reordering
    flow: Floats
    potential: Floats


@step
def arrange(tree: Tree, count: int) -> None:
    """Fill in `size`, `place` and `order`, given the nodes in `spare` with children before parents."""
    parent, size, place, order, nodes = tree.parent, tree.size, tree.place, tree.order, tree.spare
    for k in range(count):
        size[nodes[k]] = 1
    for k in range(count - 1):
        node = nodes[k]
        place[node] = size[parent[node]]  # relative to the parent, until the next loop
        size[parent[node]] += size[node]
    root = nodes[count - 1]
    place[root] = 0
    order[0] = root
    for k in range(count - 2, -1, -1):
        node = nodes[k]
        place[node] += place[parent[node]]
        order[place[node]] = node


@step
def list_leaves(tree: Tree, count: int, width: int, first: int, stop: int) -> int:
    """Drop from `order` the rows that are leaves, except the nodes `first` to `stop`. Return its length.

    A pivot changes no leaf except the entering row, and fewer rows than columns are inner nodes. So without
    the other leaves, a pivot's time depends on the number of columns, however many rows there are.
    """
    listed = 0
    for row in range(first, stop):
        if tree.size[row] == 1:
            tree.spare[listed] = row
            listed += 1
    for at in range(count - 1, -1, -1):
        node = tree.order[at]
        if node < width or tree.size[node] > 1:
            tree.spare[listed] = node
            listed += 1
    arrange(tree, listed)
    return listed


@inline
def pivot(tree: Tree, row: Node, column: Node, width: int, reduced_cost: float) -> None:
    """Bring the arc from `row` to `column` into the tree, and take out the arc that it empties."""
    parent, size, place, flow = tree.parent, tree.size, tree.place, tree.flow

    # Climb from both ends to the apex, their lowest common ancestor. If several arcs empty first, the leaving
    # arc is the last one on the path from the apex down to the row and back up from the column. That rule
    # keeps the tree strongly feasible.
    amount = np.inf
    leaving = row
    apex = row
    while Node(place[column] - place[apex]) >= size[apex]:
        if (apex >= width) & (flow[apex] < amount):
            amount, leaving = flow[apex], apex
        apex = parent[apex]
    inner, outer, leaving, amount = send_around(tree, row, column, apex, width, amount, leaving)
    moved = size[leaving]
    start = place[leaving]
    _reroot(tree, inner, outer, leaving, amount)
    _splice(tree, start, moved, place[outer], reduced_cost if inner == row else -reduced_cost)


@inline
def send_around(
    tree: Tree, row: Node, column: Node, apex: Node, width: int, amount: float, leaving: Node
) -> tuple[Node, Node, Node, float]:
    """Find the leaving arc, given the best one on the row's side, and send flow around the cycle.

    The subtree under that arc holds one end of the new arc, and will hang from the other. Return those two
    ends, the subtree's top and the amount. The path from the inner end to the top is still to be reversed.
    """
    parent = tree.parent
    flow = tree.flow
    by_row = leaving
    node = column
    while node != apex:
        if (node < width) & (flow[node] <= amount):
            amount, leaving = flow[node], node
        node = parent[node]
    inner, outer = (row, column) if leaving == by_row else (column, row)
    moved = np.int64(tree.size[leaving])
    _push(tree, parent[leaving], apex, amount, -moved)
    _push(tree, outer, apex, amount, moved)
    return inner, outer, leaving, amount


@inline
def _push(tree: Tree, node: Node, apex: Node, amount: float, growth: np.int64) -> None:
    """Send flow along the path from `node` up to the apex, and add `growth` to the subtree sizes on it.

    The flow falls and rises on alternate arcs. It falls on the first arc if `growth` is positive.
    """
    change = -amount if growth > 0 else amount
    while node != apex:
        tree.flow[node] += change
        tree.size[node] += growth
        node = tree.parent[node]
        change = -change


@inline
def _reroot(tree: Tree, inner: Node, outer: Node, top: Node, amount: float) -> None:
    """Reverse the path from `inner` up to `top`, and list that subtree's new order in `spare`."""
    parent, size, place, order, spare, flow = tree[:6]
    moved = np.int64(size[top])
    node = inner
    above = outer
    carried = amount
    change = -amount
    listed = np.int64(0)
    hole = np.int64(place[inner])
    while True:
        # List the node and its old subtree, except the range (the hole) that has already been listed.
        start = np.int64(place[node])
        span = np.int64(size[node])
        gap = listed
        for at in range(start, start + span - gap):
            spare[Node(listed)] = order[Node(at if at < hole else at + gap)]
            listed += 1
        size[node] = moved - gap
        hole = start
        old_parent, old_flow = parent[node], flow[node]
        parent[node], flow[node] = above, carried
        if node == top:
            return
        above = node
        node = old_parent
        carried = old_flow + change
        change = -change


@inline
def _splice(tree: Tree, start: Node, count: Node, after: Node, shift: float) -> None:
    """Move the `count` nodes at `start` in `order` to just behind position `after`.

    `spare` gives their new order, and `shift` is added to their potentials.
    """
    place, order = tree.place, tree.order
    if after < start:
        first = np.int64(after) + 1
        for at in range(np.int64(start) - 1, first - 1, -1):
            node = order[Node(at)]
            order[Node(at + count)] = node
            place[node] = at + count
    else:
        first = np.int64(after) + 1 - count
        for at in range(np.int64(start), first):
            node = order[Node(at + count)]
            order[Node(at)] = node
            place[node] = at
    for k in range(np.int64(count)):
        node = tree.spare[k]
        order[Node(first + k)] = node
        place[node] = first + k
        tree.potential[node] += shift
