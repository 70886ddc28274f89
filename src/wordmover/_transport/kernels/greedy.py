"""The one-sided metrics, whose optimal flow is found greedily. `Filling` defines them.

Costs have a row for each word of text B, and a column for each word of text A. A's distance to B stays
bit-identical if a row whose costs are all 1 is left out, or if a cost that is too high to be used is changed.
"""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags, PairWorkspace, count_at, gather_bag, write_costs
from wordmover._transport.kernels.heap import Heap, allocate_heap, pop, push
from wordmover._transport.kernels.simd import DOUBLES
from wordmover._transport.metrics import Filling, GroundCost


class GreedyWorkspace(NamedTuple):
    uses: Floats  # by row
    heap: Heap  # of the rows that one word of A matches


def allocate_greedy(rows: int) -> GreedyWorkspace:
    return GreedyWorkspace(np.empty(rows), allocate_heap(rows))


@kernel
def measure_greedily(
    work: PairWorkspace,
    greedy: GreedyWorkspace,
    left: Bags,
    right: Bags,
    pairs: Ints,
    rules: tuple[GroundCost, Filling],
    out: Floats,
    halt: Array,
) -> None:
    """As `measure_pairs`, with A on the left. If `out` is longer, the rest receives the last pair's flows."""
    ground, filling = rules
    a = work.left
    b = work.right
    m = 0
    is_tabled = len(work.table) > 0
    for k in range(len(pairs)):
        if k == 0 or pairs[k, 0] != pairs[k - 1, 0]:
            m = gather_bag(left, pairs[k, 0], a, is_tabled)
        n = gather_bag(right, pairs[k, 1], b, is_tabled)
        length = 0.0
        out[k] = np.inf
        if not (n and m) or simd.is_set(halt):
            continue
        for i in range(n):
            greedy.uses[i] = count_at(right, right.starts[pairs[k, 1]] + i)
            length += greedy.uses[i]
            for j in range(m if is_tabled else 0):
                work.cost[i * m + j] = work.table[np.uint64(a.rows[j] * len(right.weights) + b.rows[i])]
        if not is_tabled:
            write_costs(
                b.points, a.points, n, m, padded(left.vectors32.shape[1], DOUBLES), ground, work.cost, halt
            )
        if simd.is_set(halt):
            return
        out[k] = greedy_distance(
            greedy, work.cost, a.mass[:m], b.mass[:n], filling, length, out[len(pairs) :]
        )


@inline
def room_constant(filling: Filling, length: float) -> float:
    """Return `Filling`'s saturation constant K, for a text B of `length` words."""
    return filling.base + filling.per_word * length


@inline
def harmonic_distance(forward: float, backward: float) -> float:
    """1 − the harmonic mean of the two directions' similarities."""
    recall, precision = 1 - forward, 1 - backward
    return 1 - 2 * (recall * precision) / (recall + precision) if recall + precision > 0 else 1.0


@step
def greedy_distance(
    work: GreedyWorkspace, cost: Floats, a: Floats, b: Floats, filling: Filling, length: float, flows: Floats
) -> float:
    """Return the one-sided distance from A, with masses `a`, to B.

    `flows` is either empty or all zeros. In the latter case it receives A's flow and then B's, each laid out
    like the costs.
    """
    n, m = len(b), len(a)
    if filling.base > 0:
        return _fill_rooms(work, cost, a, n, room_constant(filling, length), flows)
    forward = _cover(cost, a, n, (1, m), flows)
    return (
        harmonic_distance(forward, _cover(cost, b, m, (m, 1), flows[n * m :]))
        if filling.both_ways
        else forward
    )


@step
def _cover(cost: Floats, mass: Floats, others: int, steps: tuple[int, int], flow: Floats) -> float:
    """Move each word entirely to its nearest word on the other side, and return the mean cost by mass.

    The cost from word j to the other side's word i is at `j · steps[0] + i · steps[1]`.
    """
    distance = total = 0.0
    for j in range(len(mass)):
        least, nearest = 1.0, -1
        for cell in range(j * steps[0], j * steps[0] + others * steps[1], steps[1]):
            if cost[np.uint64(cell)] < least:
                least, nearest = cost[np.uint64(cell)], cell
        distance = distance + mass[j] * least
        total = total + mass[j]
        if len(flow) and nearest >= 0:
            flow[nearest] = mass[j]
    return distance / total  # so that it is exactly 1 where nothing matches


@step
def _fill_rooms(
    work: GreedyWorkspace, cost: Floats, a: Floats, n: int, constant: float, flow: Floats
) -> float:
    """Move each word of A to B's words, nearest first. The first t uses take `t / (t + constant)` of it."""
    heap = work.heap
    m = len(a)
    saved = 0.0
    for j in range(m):
        heap.items[0] = 0
        uses = 0.0
        filled = 0.0
        for i in range(n):
            if cost[np.uint64(i * m + j)] < 1:
                push(heap, cost[np.uint64(i * m + j)], i)
        while heap.items[0]:
            i = heap.items[1]
            pop(heap)
            uses += work.uses[i]
            moved = a[j] * (uses / (uses + constant) - filled)
            filled = uses / (uses + constant)
            saved += moved * (1 - cost[i * m + j])
            if len(flow):
                flow[i * m + j] = moved
    return 1 - saved
