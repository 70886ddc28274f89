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

SHORT_QUERY = 48  # words; a longer one has so many near words that a scan by them excludes little
MIN_BATCH = 5  # one scan for this many queries is faster than a scan for each
_SURPLUS = 0.04 * TOP_COST  # how far the radii should pass the cutoff, so that one shared word is too few


class PostingSearch(NamedTuple):
    """The queries' lists of near words, a large segment's postings, and how far a query may use them."""

    near: NearWords
    postings: Postings
    budget: int  # how many postings a query may read
    may_guess: bool


@kernel
def by_centroids(work: Workspace, corpus: ViewArrays, batch: Batch, centroids: Singles, halt: Array) -> bool:
    buffers = work.first
    for q in range(len(batch.pending)):
        if batch.pending[q] and has_room(work.found):
            query, bounds = describe_query(batch, q, corpus.norm_range), buffers.bounds
            start_query(work, batch.bags, query)
            some, scale = centroids[batch.first : batch.stops[q]], corpus.norm_range[1] / query.max_norm
            first_stages.wcd(some, scale, work.pair.right, corpus.bags, query, buffers.mean, bounds)
            run_cascade(work, corpus, batch, query, Candidates(bounds, buffers.touched[:0], len(some)), halt)
    return not has_room(work.found)


@kernel
def by_all_costs(work: Workspace, corpus: ViewArrays, batch: Batch, words: Array, halt: Array) -> bool:
    """`words` are those that the segment uses."""
    buffers = work.first
    for q in range(len(batch.pending)):
        if batch.pending[q] and has_room(work.found):
            query, bags, gains = describe_query(batch, q, corpus.norm_range), corpus.bags, buffers.gains
            start_query(work, batch.bags, query)
            signature = first_stages.balanced_gains(work, corpus, query, words, halt)
            candidates = Candidates(buffers.bounds, buffers.touched[:0], batch.stops[q] - batch.first)
            starts = bags.starts[batch.first : batch.stops[q] + 1]
            sums.scan(starts, bags.words, corpus.shares, gains, signature, buffers.terms, candidates.bounds)
            run_cascade(work, corpus, batch, query, candidates, halt)
    return not has_room(work.found)


@kernel
def by_postings(work: Workspace, corpus: ViewArrays, batch: Batch, given: PostingSearch, halt: Array) -> bool:
    """Give each query radii just wide enough for its cutoff, if the budget allows.

    A guess is a search at the highest cutoff that the budget can serve. It stands if it finds k texts.
    """
    near, postings, buffers, counts = given.near, given.postings, work.first, work.found.counts
    circles = buffers.circles
    for q in range(len(batch.pending)):
        if not batch.pending[q] or not has_room(work.found) or simd.is_set(halt):
            continue
        query, cutoff = describe_query(batch, q, corpus.norm_range), batch.cutoffs[q]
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
        limit, part = cascade.limit_of(batch.cutoffs[q], query), (batch.first, batch.stops[q])
        candidates = first_stages.from_postings(
            buffers, near, postings, query.size, signature, spent, limit, part
        )
        before = counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
        work.best.items[0], batch.pending[q] = 0, False
        if candidates.size:
            start_query(work, batch.bags, query)
            run_cascade(work, corpus, batch, query, candidates, halt)
        if is_guess and work.best.items[0] < batch.k:
            batch.pending[q], batch.cutoffs[q] = True, cutoff
            counts[0], counts[1], counts[2], counts[3], counts[4], counts[5] = before
    return not has_room(work.found)


@kernel
def by_scan(work: Workspace, corpus: ViewArrays, batch: Batch, near: NearWords, halt: Array) -> bool:
    """Give the short queries their widest radii, and scan every bag for up to 32 of them at once."""
    bags, sizes, buffers = corpus.bags, batch.bags.starts, work.first
    while has_room(work.found) and not simd.is_set(halt):
        count, stop = 0, batch.first
        for q in range(len(batch.pending)):
            if count < LANES and batch.pending[q] and sizes[q + 1] - sizes[q] <= SHORT_QUERY:
                buffers.group[count], count, stop = q, count + 1, max(stop, batch.stops[q])
        if not count:
            break
        group, starts = (
            buffers.group[: count if count >= MIN_BATCH else 1],
            bags.starts[batch.first : stop + 1],
        )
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
