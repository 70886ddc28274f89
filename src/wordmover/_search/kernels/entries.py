"""The entry points: one for each kind of segment, so that a program compiles only those that it needs.

Each searches for the pending queries of a batch. It bounds the bags by a first stage, and hands those
candidates to the cascade. It returns True if it stopped early, to have what it found taken away.
"""

from typing import NamedTuple

from wordmover._search.kernels import cascade, first_stages, radii, sums
from wordmover._search.kernels.cascade import FOUND, STAGES, describe_query, run_cascade, start_query
from wordmover._search.kernels.first_stages import Memory
from wordmover._search.kernels.radii import NearWords
from wordmover._search.kernels.state import Batch, Candidates, Workspace
from wordmover._search.kernels.sums import LANES, Postings
from wordmover._search.kernels.table import TOP_COST, Corpus
from wordmover._support.arrays import Array, Singles
from wordmover._support.jit import kernel, step
from wordmover._transport.kernels import simd

SHORT_QUERY = 48  # words; a longer one has so many near words that a scan by them excludes little
TOGETHER = 5  # one scan for this many queries is faster than a scan for each
_SURPLUS = 0.04 * TOP_COST  # how far the radii should pass the cutoff, so that one shared word is too few


class Shared(NamedTuple):
    """What a large segment offers, and how to use it."""

    near: NearWords
    postings: Postings
    words: Array  # that the segment uses
    budget: int  # how many postings a query may read
    may_guess: bool
    may_scan: bool
    must_finish: bool  # or else it leaves pending the queries that postings cannot serve


@kernel
def search_own(
    work: Workspace, memory: Memory, corpus: Corpus, batch: Batch, words: Array, halt: Array
) -> bool:
    """For a segment with its own `words`."""
    return _by_all_costs(work, memory, corpus, batch, words, halt)


@kernel
def search_in_context(
    work: Workspace, memory: Memory, corpus: Corpus, batch: Batch, centroids: Singles, halt: Array
) -> bool:
    for q in range(len(batch.pending)):
        if batch.pending[q] and work.found.counts[STAGES] < FOUND:
            query, bounds = describe_query(batch, q, corpus.norm_range), memory.bounds
            start_query(work, batch.bags, query)
            some, scale = centroids[batch.first : batch.stops[q]], corpus.norm_range[1] / query.max_norm
            first_stages.wcd(some, scale, work.pair.right, corpus.bags, query, memory.by_word, bounds)
            run_cascade(work, corpus, batch, query, Candidates(bounds, memory.touched[:0], len(some)), halt)
    return bool(work.found.counts[STAGES] >= FOUND)


@kernel
def search_shared(
    work: Workspace, memory: Memory, corpus: Corpus, batch: Batch, shared: Shared, halt: Array
) -> bool:
    """Postings serve a low cutoff, a scan by near words other short queries, and all costs the rest."""
    _by_postings(work, memory, corpus, batch, shared, halt)
    if shared.may_scan and shared.must_finish:
        _by_scan(work, memory, corpus, batch, shared.near, halt)
    if shared.must_finish:
        _by_all_costs(work, memory, corpus, batch, shared.words, halt)
    return bool(work.found.counts[STAGES] >= FOUND)


@step
def _by_all_costs(
    work: Workspace, memory: Memory, corpus: Corpus, batch: Batch, words: Array, halt: Array
) -> bool:
    for q in range(len(batch.pending)):
        if batch.pending[q] and work.found.counts[STAGES] < FOUND:
            query, bags, gains = describe_query(batch, q, corpus.norm_range), corpus.bags, memory.gains
            start_query(work, batch.bags, query)
            signature = first_stages.balanced_gains(work, memory, corpus, query, words, halt)
            candidates = Candidates(memory.bounds, memory.touched[:0], batch.stops[q] - batch.first)
            starts = bags.starts[batch.first : batch.stops[q] + 1]
            sums.scan(starts, bags.words, corpus.shares, gains, signature, memory.terms, candidates.bounds)
            run_cascade(work, corpus, batch, query, candidates, halt)
    return bool(work.found.counts[STAGES] >= FOUND)


@step
def _by_postings(
    work: Workspace, memory: Memory, corpus: Corpus, batch: Batch, shared: Shared, halt: Array
) -> None:
    """Give each query radii just wide enough for its cutoff, if the budget allows.

    A guess is a search at the highest cutoff that the budget can serve. It stands if it finds k texts.
    """
    near, postings, circles, counts = shared.near, shared.postings, memory.circles, work.found.counts
    for q in range(len(batch.pending)):
        if not batch.pending[q] or counts[STAGES] >= FOUND or simd.is_set(halt):
            continue
        query, cutoff = describe_query(batch, q, corpus.norm_range), batch.cutoffs[q]
        may_guess = shared.may_guess and batch.k > 0 and query.size <= SHORT_QUERY
        wanted = cascade.limit_of(cutoff, query) + _SURPLUS
        if wanted > TOP_COST and not may_guess:
            continue
        radii.start_circles(circles, batch.bags, query, near.rows)
        signature, spent = radii.cheapest_radii(circles, near, query, postings.starts, wanted, shared.budget)
        is_guess = signature.base < wanted - _SURPLUS / 2
        if is_guess and not (may_guess and signature.base > _SURPLUS):
            continue
        if is_guess:
            batch.cutoffs[q] = min((signature.base - _SURPLUS) / TOP_COST * query.max_cost, cutoff)
        radii.spread_gains(circles, near, query, signature.unit, memory.zeros[0], 1)
        limit, part = cascade.limit_of(batch.cutoffs[q], query), (batch.first, batch.stops[q])
        candidates = first_stages.from_postings(
            memory, near, postings, query.size, signature, spent, limit, part
        )
        before = counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
        work.best.items[0], batch.pending[q] = 0, False
        if candidates.size:
            start_query(work, batch.bags, query)
            run_cascade(work, corpus, batch, query, candidates, halt)
        if is_guess and work.best.items[0] < batch.k:
            batch.pending[q], batch.cutoffs[q] = True, cutoff
            counts[0], counts[1], counts[2], counts[3], counts[4], counts[5] = before


@step
def _by_scan(
    work: Workspace, memory: Memory, corpus: Corpus, batch: Batch, near: NearWords, halt: Array
) -> None:
    """Give the short queries their widest radii, and scan every bag for up to 32 of them at once."""
    bags, sizes = corpus.bags, batch.bags.starts
    while work.found.counts[STAGES] < FOUND and not simd.is_set(halt):
        count, stop = 0, batch.first
        for q in range(len(batch.pending)):
            if count < LANES and batch.pending[q] and sizes[q + 1] - sizes[q] <= SHORT_QUERY:
                memory.group[count], count, stop = q, count + 1, max(stop, batch.stops[q])
        if not count:
            return
        group, starts = memory.group[: count if count >= TOGETHER else 1], bags.starts[batch.first : stop + 1]
        signature = first_stages.widest_gains(
            memory, near, corpus.norm_range, len(bags.weights), batch, group
        )
        if len(group) > 1:
            sums.scan_together(starts, bags.words, corpus.shares, memory.gains, memory.tile, memory.rows)
        else:
            sums.scan(starts, bags.words, corpus.shares, memory.gains, signature, memory.terms, memory.bounds)
        for at, q in enumerate(group):
            if work.found.counts[STAGES] < FOUND:
                query = describe_query(batch, q, corpus.norm_range)
                candidates = Candidates(memory.bounds, memory.touched[:0], batch.stops[q] - batch.first)
                if len(group) > 1:
                    base, factor = memory.scales[at, 0], memory.scales[at, 1]
                    sums.row_to_bounds(memory.rows[at], candidates.size, base, factor, memory.bounds)
                start_query(work, batch.bags, query)
                run_cascade(work, corpus, batch, query, candidates, halt)
