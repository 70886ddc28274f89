"""The exact search among one query's candidates: best first, through ever dearer bounds.

Any first stage may supply the candidates. Each waits in one queue under the best lower bound known for it.
The first in the queue goes through its next stage and returns, and the last stage is the exact solve. The
search ends when the first bound passes the k-th best distance. So a stage runs only on bags that the
stages before it cannot exclude.

Bounds are in the units of quantised costs, and are trusted only to `MARGIN`.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordmover._search.kernels.bounds import dual_step, query_rwmd, sinkhorn_bound
from wordmover._search.kernels.heap import Heap, pop, push
from wordmover._search.kernels.solving import solve_bag
from wordmover._search.kernels.state import Batch, Candidates, Found, Workspace
from wordmover._search.kernels.table import (
    TOP_COST,
    Corpus,
    CostTable,
    Query,
    fill_rows,
    refine_rows,
    request_rows,
    start_table,
)
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags, gather_bag, mass_at
from wordmover._transport.kernels.simd import SHORTS, load, splat

QUERY_RWMD, DUAL_STEP, ROUGH_SINKHORN, FINE_SINKHORN, SOLVE = range(5)
STAGES = 5
MARGIN = 4  # how far float32 may lift a bound; docs/architecture.md has the proof
BLOCK = 32  # candidates whose least bound is kept, so that most need no second look
CHUNK = 64  # candidates that are admitted together, so that their memory is fetched side by side
FOUND = 65_536  # a kernel returns when it has found so many, and is called again
_SMALL_CELLS = 500  # such a problem is solved about as fast as it is bounded finely


@step
def describe_query(batch: Batch, q: int, norm_range: tuple[float, float]) -> Query:
    queries, ground, (min_norm, max_norm) = batch.bags, batch.ground, norm_range
    for word in queries.words[queries.starts[q] : queries.starts[q + 1]]:
        max_norm = max(max_norm, queries.norms[word])
    max_cost = ground.scale * 2 * max_norm * (2 * max_norm if ground.squared else 1.0)
    size = queries.starts[q + 1] - queries.starts[q]
    return Query(q, size, max_norm, max_cost, min_norm / max_norm, ground.squared)


@inline
def limit_of(cutoff: float, query: Query) -> float:
    """The greatest bound that a hit can have."""
    return min(cutoff / query.max_cost, 1.0) * TOP_COST + MARGIN


@inline
def start_query(work: Workspace, queries: Bags, query: Query) -> None:
    gather_bag(queries, query.number, work.pair.right, False)
    work.exact.size[0] = 0
    start_table(work.table, queries, query, work.pair.right.mass)


@step
def run_cascade(
    work: Workspace, corpus: Corpus, batch: Batch, query: Query, candidates: Candidates, halt: Array
) -> None:
    """Solve every candidate that may be among the query's k nearest. `start_query` comes first."""
    queue, admitted = work.queue, 0
    queue.items[0] = work.best.items[0] = 0
    batch.pending[query.number] = False
    # A candidate joins the queue only when the frontier passes its first bound, as the queue runs dry.
    frontier, leap = _find_minima(candidates, work.minima), 256 if batch.k else TOP_COST + 1
    while not simd.is_set(halt):
        limit = limit_of(batch.cutoffs[query.number], query)
        least = queue.keys[1] if queue.items[0] else np.inf
        if frontier <= min(least, limit, TOP_COST):
            start, frontier = frontier, int(min(frontier + leap, limit, TOP_COST)) + 1
            count = _admit(work, corpus, query, candidates, batch.first, start, frontier, limit)
            admitted += count  # each leap should add about half as many again
            leap = 2 * leap if 4 * count < admitted + CHUNK else leap // 2 if 2 * count > admitted else leap
            leap = min(max(leap, 16), 2048)
            continue
        if least > limit:
            return
        bag, stage = divmod(queue.items[1], STAGES)
        pop(queue)
        work.found.counts[stage] += corpus.copies[bag]
        if stage < SOLVE:
            _improve_bound(work, corpus, query, bag, stage, least, limit)
        else:
            distance = solve_bag(work.pair, work.exact, corpus.bags, bag, query.size, batch.ground, halt)
            _record(work.found, work.best, batch, query.number, bag, distance, corpus.copies[bag])


@inline
def _find_minima(candidates: Candidates, minima: Array) -> int:
    """Write the least bound of each block, and return the least of all."""
    bounds, least = candidates.bounds, TOP_COST + 1
    for at in range(candidates.size, padded(candidates.size, SHORTS * BLOCK)):
        bounds[at] = TOP_COST
    for block in range(padded(candidates.size, SHORTS * BLOCK) // BLOCK):
        both = simd.minimum(load(bounds, block * BLOCK), load(bounds, block * BLOCK + SHORTS))
        lowest = simd.least_short(both)
        minima[np.uint64(block)], least = lowest, min(least, lowest)
    return least


@inline
def _admit(
    work: Workspace,
    corpus: Corpus,
    query: Query,
    given: Candidates,
    first: int,
    low: int,
    high: int,
    limit: float,
) -> int:
    """Queue the candidates whose first bound is from `low` up to `high`. Return how many those are."""
    bounds, chunk, size, count = given.bounds, work.chunk, 0, 0
    lowest, span = splat(np.uint16(low)), splat(np.uint16(high - 1 - low))
    is_whole = len(work.table.rows) * padded(query.size, SHORTS) <= len(work.table.costs)
    for block in range(0, given.size, SHORTS * BLOCK):
        blocks = _blocks_below(work.minima, block, high)
        ahead = block + 4 * SHORTS * BLOCK
        later = _blocks_below(work.minima, ahead, high) if ahead < given.size else 0
        while later:
            simd.prefetch(bounds, ahead + BLOCK * trailing_zeros(later))
            later &= later - 1
        while blocks:
            start, blocks = block + BLOCK * trailing_zeros(blocks), blocks & (blocks - 1)
            marks = simd.below(span, load(bounds, start) - lowest)
            marks = ~(marks | simd.below(span, load(bounds, start + SHORTS) - lowest) << SHORTS)
            marks &= (1 << min(max(given.size - start, 0), BLOCK)) - 1
            while marks:
                at, marks = start + trailing_zeros(marks), marks & (marks - 1)
                bag = np.int64(given.bags[at]) if len(given.bags) else first + at
                simd.prefetch(corpus.bags.starts, bag)
                simd.prefetch(corpus.copies, bag)
                chunk[size], size = bag << 16 | bounds[at], size + 1
        if size >= CHUNK or (size and block + SHORTS * BLOCK >= given.size):
            together = size if is_whole else 1  # a table that may start afresh holds one bag's rows
            for at in range(0, size, together):
                some, counts = chunk[at : at + together], work.found.counts
                _queue_chunk(work.table, work.queue, work.potentials, corpus, query, some, limit, counts)
            count, size = count + size, 0
    return count


@inline
def _blocks_below(minima: Array, first: int, high: int) -> int:
    """One bit for each of 16 blocks from this candidate on, set if it has a bound below `high`."""
    marks: int = simd.below(splat(np.uint16(high - 1)), load(minima, first // BLOCK))
    return marks ^ 0xFFFF


@step
def _queue_chunk(
    table: CostTable,
    queue: Heap,
    v: Array,
    corpus: Corpus,
    query: Query,
    chunk: Ints,
    limit: float,
    counts: Ints,
) -> None:
    """Queue bags under the RWMD from the query's side. Each item has its first bound in its low 16 bits."""
    starts, words, width = corpus.bags.starts, corpus.bags.words, padded(query.size, SHORTS)
    for item in chunk:
        simd.prefetch(words, starts[item >> 16])
        simd.prefetch(words, starts[item >> 16] + 16)
    for item in chunk:
        bag = item >> 16
        if corpus.copies[bag]:
            request_rows(table, words[starts[bag] : starts[bag + 1]], width)
    fill_rows(table, corpus, query)
    for item in chunk:
        bag = item >> 16
        if corpus.copies[bag]:
            counts[QUERY_RWMD] += corpus.copies[bag]
            bound = max(item & 0xFFFF, query_rwmd(table, words[starts[bag] : starts[bag + 1]], width, v))
            if bound <= limit:
                push(queue, bound, bag * STAGES + DUAL_STEP)
                simd.prefetch(corpus.totals, bag)
                simd.prefetch(corpus.bags.counts8, starts[bag])


@inline
def _improve_bound(
    work: Workspace, corpus: Corpus, query: Query, bag: int, stage: int, bound: float, limit: float
) -> None:
    """Bound a bag by better potentials, and queue it for its next stage unless that excludes it."""
    table, duals, bags, width = work.table, work.pair.solver.duals, corpus.bags, padded(query.size, SHORTS)
    words, v = bags.words[bags.starts[bag] : bags.starts[bag + 1]], work.potentials
    request_rows(table, words, width)
    fill_rows(table, corpus, query)
    if stage > DUAL_STEP:
        refine_rows(table, bags, query, words)
    per_mass = 1 / corpus.totals[bag]
    for i in range(len(words)):
        duals.a[i] = mass_at(bags, bags.starts[bag] + i) * per_mass
    if len(words) > query.size:  # the longer side's nearest costs are the better start
        for j in range(width):
            v[j] = 0
    else:
        query_rwmd(table, words, width, v)
    if stage == DUAL_STEP:
        bound = max(bound, dual_step(table, words, duals.a, width, v, v[width:]))
    else:
        bound = max(bound, sinkhorn_bound(table, words, query.size, v, duals, stage == FINE_SINKHORN, limit))
    if bound <= limit:
        is_small = stage == ROUGH_SINKHORN and len(words) * query.size < _SMALL_CELLS
        push(work.queue, bound, bag * STAGES + (SOLVE if is_small else stage + 1))


@inline
def _record(found: Found, best: Heap, batch: Batch, q: int, bag: int, distance: float, copies: int) -> None:
    """Keep a solved bag if it is within the cutoff, and lower that to the k-th best distance."""
    cutoffs, k = batch.cutoffs, batch.k
    if distance > cutoffs[q]:  # NaN is kept, for the caller to refuse
        return
    at = found.counts[STAGES]
    found.queries[at], found.bags[at], found.distances[at], found.counts[STAGES] = q, bag, distance, at + 1
    for _ in range(min(k, copies)):
        push(best, -distance, bag)
        if best.items[0] > k:
            pop(best)
    if k and best.items[0] == k:
        cutoffs[q] = min(cutoffs[q], -best.keys[1])
