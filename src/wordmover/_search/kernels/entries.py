"""The kernels of the first stages of WMD and WRD. planner.py says when each is used.

Each bounds the bags for the pending queries of a batch, and hands those candidates to the cascade. It returns
True if it stopped early because `work.found` is full; the caller then empties that, and calls it again.
"""

from typing import NamedTuple

from wordmover._search.kernels import cascade, first_stages, radii, sums
from wordmover._search.kernels.best_first import describe_query, has_room, start_query
from wordmover._search.kernels.cascade import run_cascade
from wordmover._search.kernels.radii import NearWords
from wordmover._search.kernels.state import Batch, Candidates, Workspace
from wordmover._search.kernels.sums import LANES, Postings
from wordmover._search.kernels.table import TOP_COST, ViewArrays
from wordmover._support.arrays import Array, Singles
from wordmover._support.jit import kernel
from wordmover._transport.kernels import simd

SHORT_QUERY = 48  # distinct words; a longer query has so many near words that a scan excludes little
MIN_BATCH = 5  # one scan for this many queries is faster than a scan for each
# The radii should exceed the cutoff by this much, so that one shared word does not make a bag a candidate.
_SURPLUS = 0.04 * TOP_COST


class PostingSearch(NamedTuple):
    """The queries' lists of near words, a large segment's postings, and how far a query may use them."""

    near: NearWords
    postings: Postings
    budget: int  # how many postings a query may read
    may_guess: bool


@kernel
def by_centroids(work: Workspace, corpus: ViewArrays, batch: Batch, centroids: Singles, halt: Array) -> bool:
    """Bound every bag by WCD, the cost between its centroid and the query's."""
    buffers = work.first
    for q in range(len(batch.pending)):
        if batch.pending[q] and has_room(work.found):
            query = describe_query(batch, q, corpus.norm_range)
            bounds = buffers.bounds
            start_query(work, batch.bags, query)
            means = centroids[batch.first : batch.stops[q]]
            scale = corpus.norm_range[1] / query.max_norm
            first_stages.wcd(means, scale, work.pair.right, corpus.bags, query, buffers.mean, bounds)
            run_cascade(work, corpus, batch, query, Candidates(bounds, buffers.touched[:0], len(means)), halt)
    return not has_room(work.found)


@kernel
def by_all_costs(work: Workspace, corpus: ViewArrays, batch: Batch, words: Array, halt: Array) -> bool:
    """Bound every bag from the query's costs to all of `words`, the words that the segment uses."""
    buffers = work.first
    for q in range(len(batch.pending)):
        if batch.pending[q] and has_room(work.found):
            query = describe_query(batch, q, corpus.norm_range)
            bags = corpus.bags
            gains = buffers.gains
            start_query(work, batch.bags, query)
            signature = first_stages.balanced_gains(work, corpus, query, words, halt)
            candidates = Candidates(buffers.bounds, buffers.touched[:0], batch.stops[q] - batch.first)
            starts = bags.starts[batch.first : batch.stops[q] + 1]
            sums.scan(starts, bags.words, corpus.shares, gains, signature, buffers.terms, candidates.bounds)
            run_cascade(work, corpus, batch, query, candidates, halt)
    return not has_room(work.found)


@kernel
def by_postings(work: Workspace, corpus: ViewArrays, batch: Batch, given: PostingSearch, halt: Array) -> bool:
    """Bound only the bags in the postings of near words, using radii just wide enough for the cutoff.

    If that would read more postings than the budget, the query stays pending, or else it guesses: it searches
    at the highest cutoff that the budget allows. The result of a guess is kept only if it has k texts.
    """
    near = given.near
    postings = given.postings
    buffers = work.first
    counts = work.found.counts
    circles = buffers.circles
    for q in range(len(batch.pending)):
        if not batch.pending[q] or not has_room(work.found) or simd.is_set(halt):
            continue
        query = describe_query(batch, q, corpus.norm_range)
        cutoff = batch.cutoffs[q]
        may_guess = given.may_guess and batch.k > 0 and query.size <= SHORT_QUERY
        wanted = cascade.limit_of(cutoff, query) + _SURPLUS
        if wanted > TOP_COST and not may_guess:
            continue
        radii.start_circles(circles, batch.bags, query, near.rows)
        signature, spent = radii.cheapest_radii(circles, near, query, postings.starts, wanted, given.budget)
        is_guess = signature.base < wanted - _SURPLUS / 2
        if is_guess and not (may_guess and signature.base > _SURPLUS):
            continue
        if is_guess:
            batch.cutoffs[q] = min((signature.base - _SURPLUS) / TOP_COST * query.max_cost, cutoff)
        radii.spread_gains(circles, near, query, signature.unit, buffers.zeros[0], 1)
        limit = cascade.limit_of(batch.cutoffs[q], query)
        part = (batch.first, batch.stops[q])
        candidates = first_stages.from_postings(
            buffers, near, postings, query.size, signature, spent, limit, part
        )
        saved_counts = counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
        work.best.items[0] = 0
        batch.pending[q] = False
        if candidates.size:
            start_query(work, batch.bags, query)
            run_cascade(work, corpus, batch, query, candidates, halt)
        if is_guess and work.best.items[0] < batch.k:
            batch.pending[q] = True
            batch.cutoffs[q] = cutoff
            counts[0], counts[1], counts[2], counts[3], counts[4], counts[5] = saved_counts
    return not has_room(work.found)


@kernel
def by_scan(work: Workspace, corpus: ViewArrays, batch: Batch, near: NearWords, halt: Array) -> bool:
    """Give the short queries their widest radii, and scan every bag for up to 32 of them at once."""
    bags = corpus.bags
    query_starts = batch.bags.starts
    buffers = work.first
    while has_room(work.found) and not simd.is_set(halt):
        count = 0
        stop = batch.first
        for q in range(len(batch.pending)):
            if count < LANES and batch.pending[q] and query_starts[q + 1] - query_starts[q] <= SHORT_QUERY:
                buffers.group[count] = q
                count += 1
                stop = max(stop, batch.stops[q])
        if not count:
            break
        group = buffers.group[: count if count >= MIN_BATCH else 1]
        starts = bags.starts[batch.first : stop + 1]
        signature = first_stages.widest_gains(
            buffers, near, corpus.norm_range, len(bags.weights), batch, group
        )
        if len(group) > 1:
            sums.scan_together(starts, bags.words, corpus.shares, buffers.gains, buffers.tile, buffers.rows)
        else:
            sums.scan(
                starts, bags.words, corpus.shares, buffers.gains, signature, buffers.terms, buffers.bounds
            )
        for at, q in enumerate(group):
            if has_room(work.found):
                query = describe_query(batch, q, corpus.norm_range)
                candidates = Candidates(buffers.bounds, buffers.touched[:0], batch.stops[q] - batch.first)
                if len(group) > 1:
                    base, factor = buffers.scales[at, 0], buffers.scales[at, 1]
                    sums.row_to_bounds(buffers.rows[at], candidates.size, base, factor, buffers.bounds)
                start_query(work, batch.bags, query)
                run_cascade(work, corpus, batch, query, candidates, halt)
    return not has_room(work.found)
