"""The exact search among one query's candidates: best first, through ever dearer bounds.

Any first stage may supply the candidates. Each waits in one queue under the best lower bound known for it.
The first in the queue goes through its next stage and returns, and the last stage is the exact solve. The
search ends when the first bound passes the k-th best distance. So a stage runs only on bags that the
stages before it cannot exclude.

Bounds are shares of the query's `max_cost`, and are trusted only to `MARGIN`.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordmover._search.kernels import quantised
from wordmover._search.kernels.heap import Heap, pop, push
from wordmover._search.kernels.quantised import MARGIN, TOP_COST, CostTable, PackedQuery, Quantised
from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import Duals, mean_slack, sinkhorn, tighten
from wordmover._transport.kernels.exact import Bags, PairWorkspace, gather_bag, solve_gathered
from wordmover._transport.kernels.simd import SINGLES, load, splat, store
from wordmover._transport.metrics import GroundCost

QUERY_RWMD, DUAL_STEP, ROUGH_SINKHORN, FINE_SINKHORN, SOLVE = range(5)
STAGES = 5
BLOCK = 32
SAMPLE = 512  # first bounds from which we judge how far to move the frontier
_SMALL_CELLS = 500  # such a problem is solved about as fast as it is bounded finely


class Corpus(NamedTuple):
    bags: Bags
    quantised: Quantised
    totals: Floats  # by bag: its mass before scaling
    copies: Array  # by bag: how many texts that may be hits have it
    max_norm: float


class Batch(NamedTuple):
    """Query q is the bag `chosen[q]`. It wants the k nearest, of the bags from `firsts[q]` on."""

    bags: Bags
    chosen: Ints
    firsts: Ints
    cutoffs: Floats  # the search lowers each to its k-th best distance
    k: int  # 0 for all within the cutoff
    ground: GroundCost


class Found(NamedTuple):
    """Bags near the queries: at least those of the k nearest texts, ties included."""

    queries: Ints
    bags: Ints
    distances: Floats
    size: Ints
    reached: Ints  # by stage: how many texts got there


class Workspace(NamedTuple):
    pair: PairWorkspace
    query: PackedQuery
    table: CostTable
    bounds: Singles  # by bag: the first stage's bound, padded with inf to a multiple of `BLOCK`
    by_word: Singles  # for the first stage
    found: Found
    queue: Heap
    sample: Heap
    best: Heap  # minus the k least distances


@inline
def start_query(work: Workspace, corpus: Corpus, batch: Batch, q: int) -> PackedQuery:
    size, count = gather_bag(batch.bags, batch.chosen[q], work.pair.right, False), len(corpus.copies)
    work.table.size[0] = work.queue.items[0] = work.sample.items[0] = work.best.items[0] = 0
    for bag in range(min(batch.firsts[q], count)):
        work.bounds[bag] = np.inf
    for bag in range(count, count + BLOCK):
        work.bounds[bag] = np.inf
    dimension = batch.bags.vectors32.shape[1]
    return quantised.pack_query(work.pair.right, size, dimension, corpus.max_norm, batch.ground, work.query)


@inline
def is_full(found: Found, corpus: Corpus) -> bool:
    """Whether one more query might find more than there is space for."""
    return bool(found.size[0] + len(corpus.copies) > len(found.bags))


@step
def run_cascade(
    work: Workspace, corpus: Corpus, batch: Batch, q: int, query: PackedQuery, halt: Array
) -> None:
    """Solve every candidate that may be among the query's k nearest."""
    # Candidates join the queue only when its first bound passes the frontier, about twice as many each time.
    queue, frontier, leap = work.queue, np.float32(-1), _take_sample(work, len(corpus.copies), batch.k)
    while not simd.is_set(halt):
        limit = np.float32(min(batch.cutoffs[q] / query.max_cost, 1.0) + MARGIN)
        least = queue.keys[1] if queue.items[0] else np.inf
        if frontier < min(least, limit):
            above, frontier = frontier, _next_frontier(work.sample, leap, limit)
            _admit(work, corpus, query, above, frontier, limit)
            leap = min(max(2 * leap, 1), SAMPLE // 8)
            continue
        if least > limit:
            return
        bag, stage = divmod(queue.items[1], STAGES)
        pop(queue)
        work.found.reached[stage] += corpus.copies[bag]
        if stage < SOLVE:
            _improve_bound(work, corpus, query, bag, stage, least, limit)
        else:
            _solve(work, corpus, batch, q, query.size, bag, halt)


@inline
def _take_sample(work: Workspace, count: int, k: int) -> int:
    """Sample the first bounds, and return how many of those stand for k bags."""
    stride = 1 + count // SAMPLE
    for bag in range(0, count if k else 0, stride):
        push(work.sample, float(np.float64(work.bounds[bag])), bag)
    return k // stride


@inline
def _next_frontier(sample: Heap, leap: int, limit: np.float32) -> np.float32:
    for _ in range(min(leap, sample.items[0])):
        pop(sample)
    return min(np.float32(sample.keys[1]), limit) if sample.items[0] else limit


@inline
def _admit(
    work: Workspace,
    corpus: Corpus,
    query: PackedQuery,
    above: np.float32,
    up_to: np.float32,
    limit: np.float32,
) -> None:
    """Queue the bags whose first bound is in a range, under the RWMD from the query's side."""
    for start in range(0, len(corpus.copies), BLOCK):
        marks = 0
        for at in range(0, BLOCK, SINGLES):
            marks |= simd.between(load(work.bounds, start + at), splat(above), splat(up_to)) << at
        while marks:
            bag, marks = start + trailing_zeros(marks), marks & (marks - 1)
            if corpus.copies[bag]:
                work.found.reached[QUERY_RWMD] += corpus.copies[bag]
                words, _ = _tabulate_bag(work.table, corpus, query, bag)
                bound = max(work.bounds[bag], _query_rwmd(work.table, query, words))
                if bound <= limit:
                    push(work.queue, bound, bag * STAGES + DUAL_STEP)


@inline
def _tabulate_bag(table: CostTable, corpus: Corpus, query: PackedQuery, bag: int) -> tuple[Array, Singles]:
    """Give a bag's words their rows of costs. Return the words and their counts."""
    start, stop = corpus.bags.starts[bag], corpus.bags.starts[bag + 1]
    if table.size[0] < len(corpus.quantised.norms):
        quantised.tabulate(table, corpus.quantised, query, corpus.bags.words[start:stop])
    return corpus.bags.words[start:stop], corpus.bags.counts[start:stop]


@inline
def _query_rwmd(table: CostTable, query: PackedQuery, words: Array) -> float:
    """The cost if every word of the query could go to its nearest word of the bag."""
    width, total = len(query.mass), splat(np.float32(0))
    for j in range(0, width, SINGLES):
        lowest = splat(np.float32(TOP_COST))
        for word in words:
            lowest = simd.minimum(lowest, simd.load_uint16(table.costs, table.rows[word] * width + j))
        total = simd.multiply_add(lowest, load(query.mass, j), total)
    bound: float = (
        simd.total(total) * (1 - width * 2.0**-26) / TOP_COST
    )  # a float32 sum drifts with its length
    return bound


@inline
def _improve_bound(
    work: Workspace, corpus: Corpus, query: PackedQuery, bag: int, stage: int, bound: float, limit: np.float32
) -> None:
    """Bound a bag by dual potentials, and queue it for its next stage unless that excludes it."""
    duals, m = work.pair.solver.duals, query.size
    n = _build_problem(work.table, corpus, query, bag, duals)
    bound = max(bound, _dual_bound(duals, n, m, stage, limit))
    if bound <= limit:
        is_small = stage == ROUGH_SINKHORN and n * m < _SMALL_CELLS
        push(work.queue, bound, bag * STAGES + (SOLVE if is_small else stage + 1))


@inline
def _build_problem(table: CostTable, corpus: Corpus, query: PackedQuery, bag: int, duals: Duals) -> int:
    """Give `duals` the bag as rows and the query as columns, with v at each column's least cost."""
    words, counts = _tabulate_bag(table, corpus, query, bag)
    width, scale = len(query.mass), splat(np.float32(1 / TOP_COST))
    for j in range(0, width, SINGLES):
        store(duals.b, j, load(query.mass, j))
        store(duals.v, j, splat(np.float32(1)))
    for i in range(len(words)):
        duals.a[i] = counts[i] * corpus.bags.weights[words[i]] / corpus.totals[bag]
        row = table.rows[words[i]] * width
        for j in range(0, width, SINGLES):
            cost = simd.load_uint16(table.costs, row + j) * scale
            store(duals.cost, i * width + j, cost)
            store(duals.v, j, simd.minimum(cost, load(duals.v, j)))
    return len(words)


@step
def _dual_bound(duals: Duals, n: int, m: int, stage: int, limit: np.float32) -> float:
    if n > m:  # the longer side's nearest costs are the better start
        for j in range(m):
            duals.v[j] = 0
    bound = tighten(duals, n, m)
    if stage == DUAL_STEP:
        return bound
    temperature = 0.15 * mean_slack(duals, n, m)
    for _ in range(3 if stage == FINE_SINKHORN else 1):
        sinkhorn(duals, n, m, temperature, 4 if stage == FINE_SINKHORN else 3)
        bound = max(bound, tighten(duals, n, m))
        temperature *= 0.4
        if bound > limit:
            break
    return bound


@inline
def _solve(work: Workspace, corpus: Corpus, batch: Batch, q: int, m: int, bag: int, halt: Array) -> None:
    pair, found, at = work.pair, work.found, work.found.size[0]
    n, dimension = gather_bag(corpus.bags, bag, pair.left, False), corpus.bags.vectors32.shape[1]
    distance, _ = solve_gathered(pair, n, m, dimension, batch.ground, pair.cost[:0], halt)
    if not distance > batch.cutoffs[q]:  # NaN too, for the caller to refuse
        found.queries[at], found.bags[at], found.distances[at], found.size[0] = q, bag, distance, at + 1
        batch.cutoffs[q] = min(batch.cutoffs[q], _kth_best(work.best, batch.k, distance, corpus.copies[bag]))


@inline
def _kth_best(best: Heap, k: int, distance: float, copies: int) -> float:
    """Count a distance among the k least, and return the greatest of those once there are k."""
    for _ in range(min(k, copies)):
        push(best, -distance, k)
        if best.items[0] > k:
            pop(best)
    return -best.keys[1] if k and best.items[0] == k else np.inf
