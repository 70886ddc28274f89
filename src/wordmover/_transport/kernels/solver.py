"""Convert a problem to the simplex's form, solve it, and return its cost, flow and potentials."""

import math

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import DOUBLES, load, splat, store
from wordmover._transport.kernels.simplex import CLOSED, optimize
from wordmover._transport.kernels.start import guess_potentials, start_greedily
from wordmover._transport.kernels.tree import Node, Tree
from wordmover._transport.kernels.workspace import Workspace

TOTALS_TOLERANCE = 1e-6  # totals this close differ by rounding
ACCURACY = 1e-10  # the relative accuracy of every cost that is returned
ROUNDING = 2.0**-51  # the relative error of a total whose masses were each rounded once


@kernel
def solve_each(
    work: Workspace,
    a: Floats,
    b: Floats,
    cost: Floats,
    shapes: Ints,
    values: Floats,
    errors: Floats,
    details: Floats,
    halt: Array,
) -> None:
    """`solve` problems that lie end to end in flat arrays. `shapes` has a row of n and a row of m."""
    for k in range(len(values)):
        n, m = shapes[0, k], shapes[1, k]
        values[k], errors[k] = solve(work, a[:n], b[:m], cost[: n * m], details, halt)
        a, b, cost = a[n:], b[m:], cost[n * m :]


@step
def solve(
    work: Workspace, a: Floats, b: Floats, cost: Floats, details: Floats, halt: Array
) -> tuple[float, float]:
    """Return the cost of a flow, and how far above the optimum it may be.

    Both are NaN unless the masses are valid and balanced and the costs are finite. Unless `details`
    is empty, it receives the flow, then u, then v; what belongs to empty piles is left as it was.
    """
    total, n = _weigh(a)
    other_total, m = _weigh(b)
    low, high = _extremes(cost)
    span = high - low
    gap = abs(total - other_total)
    if not (gap <= TOTALS_TOLERANCE * max(total, other_total) and span < 1e300):
        return np.nan, np.nan
    # Totals that differ only in their last bits are left alone, since scaling would add as much rounding
    # error.
    a_scale = 1.0
    b_scale = total / other_total if gap > 2 * ROUNDING * total else 1.0
    flip = n < m
    row_step = len(b)
    column_step = 1
    u_at = len(cost)
    v_at = len(cost) + len(a)
    if flip:
        a, b, n, m, a_scale, b_scale = b, a, m, n, b_scale, a_scale
        row_step, column_step, u_at, v_at = column_step, row_step, v_at, u_at
    tree = work.tree
    origin = work.origin
    width = padded(m, DOUBLES)
    unit = max(span, 1e-300)
    _take_piles(work, b, b_scale, Node(0))
    _take_piles(work, a, a_scale, Node(width))
    _take_costs(work, cost, n, m, row_step, column_step, low, 1 / unit)
    slack = guess_potentials(work, n, m, halt)
    if simd.is_set(halt):
        return np.nan, np.nan
    start_greedily(work, n, m, slack)
    tolerance = optimize(work, n, m, halt)
    if math.isnan(tolerance):
        return np.nan, np.nan
    settle_flows(tree, work.mass, work.left, work.carry, n + m, width, total)

    value = 0.0
    top_cost = low
    for at in range(1, n + m):
        node = tree.order[at]
        row, column = max(node, tree.parent[node]), min(node, tree.parent[node])
        cell = Node(origin[row] * row_step + origin[column] * column_step)
        value += tree.flow[node] * cost[cell]
        top_cost = max(top_cost, cost[cell] if tree.flow[node] > 0 else low)
        if len(details):
            details[cell] = tree.flow[node]
    if top_cost == low:  # nothing can be cheaper, and constant potentials prove it
        unit = 0.0
    if len(details):
        for i in range(width, width + n):
            details[u_at + origin[i]] = low + unit * tree.potential[i]
        for j in range(m):
            details[v_at + origin[j]] = 0.0 - unit * tree.potential[j]
    return value, tolerance * unit * total


@inline
def add_exactly(total: float, carry: float, term: float) -> tuple[float, float]:
    """Add to a sum that keeps its rounding error in `carry` (Knuth's two-sum)."""
    rounded = total + term
    taken = rounded - total
    return rounded, carry + ((total - (rounded - taken)) + (term - taken))


@inline
def _weigh(mass: Floats) -> tuple[float, int]:
    """The total, or NaN if the masses are not valid, and how many are positive."""
    total = 0.0
    carry = 0.0
    count = 0
    valid = True
    for k in range(len(mass)):
        total, carry = add_exactly(total, carry, mass[k])
        count += mass[k] > 0
        valid &= mass[k] >= 0
    return total + carry if valid and count else np.nan, count


@inline
def _extremes(cost: Floats) -> tuple[float, float]:
    """The least and the greatest cost. If any is not finite, their difference is NaN."""
    low = splat(np.inf)
    high = splat(-np.inf)
    nan_check = splat(0.0)
    whole = len(cost) & -DOUBLES
    for at in range(0, whole, DOUBLES):
        costs = load(cost, at)
        low = simd.minimum(low, costs)
        high = simd.maximum(high, costs)
        nan_check = nan_check + (costs - costs)
    for at in range(whole, len(cost)):
        costs = splat(cost[at])
        low = simd.minimum(low, costs)
        high = simd.maximum(high, costs)
        nan_check = nan_check + (costs - costs)
    return simd.least(low), simd.greatest(high) + simd.total(nan_check)


@inline
def _take_piles(work: Workspace, mass: Floats, scale: float, node: Node) -> None:
    for k in range(len(mass)):
        if mass[k] > 0:
            work.mass[node] = mass[k] * scale
            work.origin[node] = k
            node = Node(node + 1)


@inline
def _take_costs(
    work: Workspace, cost: Floats, n: int, m: int, row_step: int, column_step: int, low: float, scale: float
) -> None:
    width = padded(m, DOUBLES)
    origin = work.origin
    is_dense = column_step == 1 and m >= DOUBLES and origin[Node(m - 1)] == m - 1
    for i in range(n):
        store(work.cost, (i + 1) * width - DOUBLES, splat(CLOSED))
        start = origin[Node(width + i)] * row_step
        if is_dense:
            for j in range(0, m, DOUBLES):
                at = min(j, m - DOUBLES)
                store(work.cost, i * width + at, (load(cost, start + at) - splat(low)) * splat(scale))
        else:
            for j in range(m):
                work.cost[Node(i * width + j)] = (cost[Node(start + origin[j] * column_step)] - low) * scale


@inline
def settle_flows(
    tree: Tree, mass: Floats, left: Floats, carry: Floats, count: int, width: int, total: float
) -> None:
    """Recompute the tree's flows from the masses, in twice the precision.

    A cost of 1e18 would turn a stray flow of 1e-17 into an error of 10. So any remaining difference between
    the totals is left on the heaviest pile, and a flow no larger than the masses' rounding error is set to
    zero.
    """
    heaviest = tree.order[0]
    excess = 0.0
    excess_carry = 0.0
    for at in range(count):
        node = tree.order[at]
        left[node] = mass[node] if node >= width else -mass[node]
        carry[node] = 0.0
        excess, excess_carry = add_exactly(excess, excess_carry, left[node])
        heaviest = node if mass[node] > mass[heaviest] else heaviest
    carry[heaviest] = -(excess + excess_carry)
    for at in range(count - 1, 0, -1):
        node = tree.order[at]
        parent = tree.parent[node]
        left[parent], carry[parent] = add_exactly(left[parent], carry[parent] + carry[node], left[node])
        flow = (left[node] + carry[node]) * (1.0 if node >= width else -1.0)
        rounding = min(ROUNDING * total, 2.0**-20 * min(mass[node], mass[parent]))
        tree.flow[node] = flow if flow > rounding else 0.0
