"""The cascade of WMD and WRD: RWMD, a dual step, Sinkhorn's scaling twice, and then the simplex.

It is most of a search's machine code, so it is compiled once, and each first stage calls it by its address.
"""

from wordmover._search.kernels.best_first import (
    MARGIN,
    STAGES,
    best_first,
    describe_query,
    record,
    request_chunk,
)
from wordmover._search.kernels.bounds import dual_step, query_rwmd, sinkhorn_bound
from wordmover._search.kernels.linking import address_of, call_at
from wordmover._search.kernels.solving import solve_bag
from wordmover._search.kernels.state import Batch, Candidates, Workspace
from wordmover._search.kernels.table import (
    TOP_COST,
    CostTable,
    Query,
    ViewArrays,
    fill_rows,
    refine_rows,
    request_rows,
)
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import mass_at
from wordmover._transport.kernels.heap import Heap, push
from wordmover._transport.kernels.simd import SHORTS

QUERY_RWMD, DUAL_STEP, ROUGH_SINKHORN, FINE_SINKHORN, SOLVE = range(STAGES)
_SMALL_CELLS = 500  # below this many costs, solving takes about as long as the fine Sinkhorn bound


@kernel
def link_cascade(work: Workspace, corpus: ViewArrays, batch: Batch, halt: Array) -> None:
    """Write the cascade's address into a new workspace. The other arguments only give their types."""
    query = describe_query(batch, 0, corpus.norm_range)
    candidates = Candidates(work.first.bounds, work.first.touched, len(work.first.bounds))
    work.cascade[0] = address_of(_cascade, (work, corpus, batch, query, candidates, None, halt))


@inline
def run_cascade(
    work: Workspace, corpus: ViewArrays, batch: Batch, query: Query, candidates: Candidates, halt: Array
) -> None:
    batch.pending[query.number] = False
    call_at(work.cascade[0], (work, corpus, batch, query, candidates, None, halt))


@inline
def limit_of(cutoff: float, query: Query) -> float:
    """Convert a cutoff to the greatest quantised bound that a hit can have."""
    return min(cutoff / query.max_cost, 1.0) * TOP_COST + MARGIN


@inline
def _queue_chunk(
    work: Workspace, corpus: ViewArrays, query: Query, _: None, chunk: Ints, limit: float
) -> None:
    # A step that is not inlined gets a copy of each argument, so it is given only the parts that it needs.
    _queue_by_rwmd(work.table, work.queue, work.potentials, corpus, query, chunk, limit, work.found.counts)


@step
def _queue_by_rwmd(
    table: CostTable,
    queue: Heap,
    v: Array,
    corpus: ViewArrays,
    query: Query,
    chunk: Ints,
    limit: float,
    counts: Ints,
) -> None:
    """Queue bags, keyed by RWMD from the query's side. An item of `chunk` is `bag << 16 | first bound`."""
    starts = corpus.bags.starts
    words = corpus.bags.words
    width = padded(query.size, SHORTS)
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
def _next_stage(
    work: Workspace,
    corpus: ViewArrays,
    batch: Batch,
    query: Query,
    _: None,
    item: int,
    bound: float,
    limit: float,
    halt: Array,
) -> None:
    bag, stage = divmod(item, STAGES)
    work.found.counts[stage] += corpus.copies[bag]
    if stage < SOLVE:
        _improve_bound(work, corpus, query, bag, stage, bound, limit)
    else:
        distance = solve_bag(work.pair, work.exact, corpus.bags, bag, query.size, batch.ground, halt)
        record(work.found, work.best, batch, query.number, bag, distance, corpus.copies[bag])


@inline
def _improve_bound(
    work: Workspace, corpus: ViewArrays, query: Query, bag: int, stage: int, bound: float, limit: float
) -> None:
    """Tighten a bag's lower bound, and queue the bag for its next stage unless the bound excludes it."""
    table = work.table
    duals = work.pair.solver.duals
    bags = corpus.bags
    width = padded(query.size, SHORTS)
    words = bags.words[bags.starts[bag] : bags.starts[bag + 1]]
    v = work.potentials
    request_rows(table, words, width)
    fill_rows(table, corpus, query)
    if stage > DUAL_STEP:
        refine_rows(table, corpus, query, words)
        per_mass = 1 / corpus.totals[bag]
        for i in range(len(words)):
            duals.a[i] = mass_at(bags, bags.starts[bag] + i) * per_mass
    # Start from the longer side's nearest costs, which give the better bound.
    if len(words) > query.size:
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


_cascade = best_first(limit_of, _queue_chunk, _next_stage)
