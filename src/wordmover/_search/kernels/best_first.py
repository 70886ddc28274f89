"""The loop of a cascade: an exact search of one query's candidates, using ever more expensive bounds.

Each candidate waits in a priority queue, keyed by its best known lower bound. The first in the queue goes
through its next stage and is queued again; the last stage is the exact distance. The search ends when the
lowest bound exceeds the k-th best distance. So a stage runs only on bags that earlier stages cannot exclude.

Bounds are in the units of quantised costs, and rounding may make them too high by up to `MARGIN`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from wordmover._search.kernels.frontier import CHUNK, advance, start_frontier
from wordmover._search.kernels.state import Batch, Candidates, Found, Workspace
from wordmover._search.kernels.table import (
    TOP_COST,
    CostTable,
    Query,
    ViewArrays,
    fill_rows,
    is_whole,
    request_rows,
    start_table,
)
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags, gather_bag
from wordmover._transport.kernels.heap import Heap, pop, push
from wordmover._transport.kernels.simd import SHORTS

STAGES = 5
MARGIN = 4  # the most that float32 rounding can add to a bound; docs/architecture.md has the proof
FOUND = 65_536  # a kernel returns once it has found this many bags, and is then called again


def best_first(
    limit_of: Callable[[float, Query], float],
    queue_chunk: Callable[..., None],
    next_stage: Callable[..., None],
) -> Callable[..., None]:
    """Make the cascade of one kind of metric, from three steps.

    `limit_of` turns a cutoff into the greatest bound that a hit can have. `queue_chunk` queues new candidates
    under their first bound in the cascade. `next_stage` takes one item of the queue a stage further.
    """

    @step
    def cascade(
        work: Workspace,
        corpus: ViewArrays,
        batch: Batch,
        query: Query,
        candidates: Candidates,
        given: Any,
        halt: Array,
    ) -> None:
        """Solve every candidate that may be among the query's k nearest. Call `start_query` first."""
        queue = work.queue
        queue.items[0] = work.best.items[0] = 0
        frontier = start_frontier(candidates, work.minima, batch.k)
        chunk_size = CHUNK if is_whole(work.table, query) else 1
        while not simd.is_set(halt):
            limit = limit_of(batch.cutoffs[query.number], query)
            least = queue.keys[1] if queue.items[0] else np.inf
            if frontier.edge <= min(least, limit, TOP_COST):
                frontier, count = advance(
                    frontier, candidates, batch.first, limit, work.minima, work.admitted
                )
                for at in range(0, count, chunk_size):
                    chunk = work.admitted[at : min(at + chunk_size, count)]
                    queue_chunk(work, corpus, query, given, chunk, limit)
            elif least <= limit:
                item = queue.items[1]
                pop(queue)
                next_stage(work, corpus, batch, query, given, item, least, limit, halt)
            else:
                return

    return cascade


@step
def describe_query(batch: Batch, q: int, norm_range: tuple[float, float]) -> Query:
    queries = batch.bags
    ground = batch.ground
    min_norm, max_norm = norm_range
    for word in queries.words[queries.starts[q] : queries.starts[q + 1]]:
        max_norm = max(max_norm, queries.norms[word])
    max_cost = ground.scale * 2 * max_norm * (2 * max_norm if ground.squared else 1.0)
    size = queries.starts[q + 1] - queries.starts[q]
    top = TOP_COST * min(ground.cap / max_cost, 1.0)
    return Query(
        q, size, max_norm, max_cost, top, min_norm / max_norm, ground.squared, ground.order / max_cost
    )


@inline
def start_query(work: Workspace, queries: Bags, query: Query) -> None:
    gather_bag(queries, query.number, work.pair.right, False)
    work.exact.size[0] = 0
    start_table(work.table, queries, query, work.pair.right.mass)


@inline
def request_chunk(table: CostTable, corpus: ViewArrays, query: Query, chunk: Ints) -> None:
    """Compute the cost table's rows for the words of these newly admitted bags."""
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


@inline
def record(found: Found, best: Heap, batch: Batch, q: int, bag: int, distance: float, copies: int) -> None:
    """Keep a solved bag if it is within the cutoff, and lower the cutoff to the k-th best distance."""
    cutoffs = batch.cutoffs
    k = batch.k
    if distance > cutoffs[q]:  # NaN is kept, so that the caller can raise an error
        return
    at = found.counts[STAGES]
    found.queries[at] = q
    found.bags[at] = bag
    found.distances[at] = distance
    found.counts[STAGES] = at + 1
    for _ in range(min(k, copies)):
        push(best, -distance, bag)
        if best.items[0] > k:
            pop(best)
    if k and best.items[0] == k:
        cutoffs[q] = min(cutoffs[q], -best.keys[1])


@inline
def has_room(found: Found) -> bool:
    """Return whether `found` has room for everything that one more query could find."""
    return bool(found.counts[STAGES] < FOUND)
