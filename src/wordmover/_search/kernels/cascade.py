"""The exact search among one query's candidates: best first, through ever dearer bounds.

Any first stage may supply the candidates. Each waits in one queue under the best lower bound known for it.
The first in the queue goes through its next stage and returns, and the last stage is the exact solve. The
search ends when the first bound passes the k-th best distance. So a stage runs only on bags that the
stages before it cannot exclude.

Bounds are in the units of quantised costs, and are trusted only to `MARGIN`.
"""

import numpy as np

from wordmover._search.kernels.bounds import dual_step, query_rwmd, sinkhorn_bound
from wordmover._search.kernels.frontier import CHUNK, advance, start_frontier
from wordmover._search.kernels.solving import solve_bag
from wordmover._search.kernels.state import Batch, Candidates, Found, Workspace
from wordmover._search.kernels.table import (
    TOP_COST,
    Corpus,
    CostTable,
    Query,
    fill_rows,
    is_whole,
    refine_rows,
    request_rows,
    start_table,
)
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags, gather_bag, mass_at
from wordmover._transport.kernels.heap import Heap, pop, push
from wordmover._transport.kernels.simd import SHORTS

QUERY_RWMD, DUAL_STEP, ROUGH_SINKHORN, FINE_SINKHORN, SOLVE = range(5)
STAGES = 5
MARGIN = 4  # how far float32 may lift a bound; docs/architecture.md has the proof
FOUND = 65_536  # a kernel returns when it has found so many, and is called again
_SMALL_CELLS = 500  # such a problem is solved about as fast as it is bounded finely


@step
def describe_query(batch: Batch, q: int, norm_range: tuple[float, float]) -> Query:
    queries, ground, (min_norm, max_norm) = batch.bags, batch.ground, norm_range
    for word in queries.words[queries.starts[q] : queries.starts[q + 1]]:
        max_norm = max(max_norm, queries.norms[word])
    max_cost = ground.scale * 2 * max_norm * (2 * max_norm if ground.squared else 1.0)
    size = queries.starts[q + 1] - queries.starts[q]
    top = TOP_COST * min(ground.cap / max_cost, 1.0)
    return Query(
        q, size, max_norm, max_cost, top, min_norm / max_norm, ground.squared, ground.order / max_cost
    )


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
    queue, table, counts = work.queue, work.table, work.found.counts
    queue.items[0] = work.best.items[0] = 0
    batch.pending[query.number] = False
    frontier = start_frontier(candidates, work.minima, batch.k)
    together = CHUNK if is_whole(table, query) else 1
    while not simd.is_set(halt):
        limit = limit_of(batch.cutoffs[query.number], query)
        least = queue.keys[1] if queue.items[0] else np.inf
        if frontier.edge <= min(least, limit, TOP_COST):
            frontier, count = advance(frontier, candidates, batch.first, limit, work.minima, work.admitted)
            for at in range(0, count, together):
                chunk = work.admitted[at : min(at + together, count)]
                _queue_chunk(table, queue, work.potentials, corpus, query, chunk, limit, counts)
            continue
        if least > limit:
            return
        bag, stage = divmod(queue.items[1], STAGES)
        pop(queue)
        counts[stage] += corpus.copies[bag]
        if stage < SOLVE:
            _improve_bound(work, corpus, query, bag, stage, least, limit)
        else:
            distance = solve_bag(work.pair, work.exact, corpus.bags, bag, query.size, batch.ground, halt)
            record(work.found, work.best, batch, query.number, bag, distance, corpus.copies[bag])


@inline
def request_chunk(table: CostTable, corpus: Corpus, query: Query, chunk: Ints) -> None:
    """Compute the rows of these admitted bags."""
    starts, words = corpus.bags.starts, corpus.bags.words
    for item in chunk:
        simd.prefetch(starts, item >> 16)
        simd.prefetch(corpus.copies, item >> 16)
    for item in chunk:
        simd.prefetch(words, starts[item >> 16])
        simd.prefetch(words, starts[item >> 16] + 16)
    for item in chunk:
        bag = item >> 16
        if corpus.copies[bag]:
            request_rows(table, words[starts[bag] : starts[bag + 1]], padded(query.size, SHORTS))
    fill_rows(table, corpus, query)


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
    request_chunk(table, corpus, query, chunk)
    for item in chunk:
        bag = item >> 16
        if corpus.copies[bag]:
            counts[QUERY_RWMD] += corpus.copies[bag]
            bound = max(item & 0xFFFF, query_rwmd(table, words[starts[bag] : starts[bag + 1]], width, v))
            if bound <= limit:
                push(queue, bound, bag * STAGES + DUAL_STEP)
                simd.prefetch(corpus.shares, starts[bag])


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
        refine_rows(table, corpus, query, words)
        per_mass = 1 / corpus.totals[bag]
        for i in range(len(words)):
            duals.a[i] = mass_at(bags, bags.starts[bag] + i) * per_mass
    if len(words) > query.size:  # the longer side's nearest costs are the better start
        for j in range(width):
            v[j] = 0
    else:
        query_rwmd(table, words, width, v)
    if stage == DUAL_STEP:
        bound = max(bound, dual_step(table, words, corpus.shares[bags.starts[bag] :], width, v, v[width:]))
    else:
        is_fine = stage == FINE_SINKHORN
        bound = max(bound, sinkhorn_bound(table, words, query.size, v, duals, is_fine, limit, query.order))
    if bound <= limit:
        is_small = stage == ROUGH_SINKHORN and len(words) * query.size < _SMALL_CELLS
        push(work.queue, bound, bag * STAGES + (SOLVE if is_small else stage + 1))
        simd.prefetch(corpus.totals, bag)
        simd.prefetch(bags.counts8, bags.starts[bag])


@inline
def record(found: Found, best: Heap, batch: Batch, q: int, bag: int, distance: float, copies: int) -> None:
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
