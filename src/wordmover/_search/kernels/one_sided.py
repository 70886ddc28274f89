"""The search for one-sided metrics: the radius bound, a bound from quantised costs, the exact distance.

The bounds are in units of 1 / 65,535 of the greatest distance, which is 1.

A query word with radius r costs at least r, less what it saves by moving to words inside the radius. Its list
has those words nearest first, so their postings can be filled in the same order as the metric fills them.
"""

from typing import NamedTuple

import numpy as np

from wordmover._search.kernels import matches, radii
from wordmover._search.kernels.best_first import (
    MARGIN,
    STAGES,
    best_first,
    describe_query,
    has_room,
    record,
    request_chunk,
    start_query,
)
from wordmover._search.kernels.matches import Rule
from wordmover._search.kernels.near_words import END, WORD_BITS, WORD_MASK
from wordmover._search.kernels.radii import NearWords
from wordmover._search.kernels.state import Batch, Candidates, FirstBuffers, Workspace
from wordmover._search.kernels.sums import (
    FETCHED,
    POSTING_SHARE_BITS,
    WHOLE_POSTING,
    Postings,
    fetch_postings,
    postings_from,
)
from wordmover._search.kernels.table import TOP_COST, Query, ViewArrays
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.greedy import harmonic_distance, room_constant
from wordmover._transport.kernels.heap import push

# How far the radii should exceed the cutoff, in the first pass and in the last.
_SURPLUS = 0.09
_LAST_SURPLUS = 0.25
_CROWD = 300  # with more candidates than this, a second pass with wider radii is faster
_GREAT_CROWD = 1500  # with more than this, it is faster to leave the query pending for new lists
# The first pass aims no higher than this. Leaving out the lightest words avoids most of the postings.
_QUICK = 0.97
_MANY_USES = 0xFFFF  # a saturated count, which also stands for any greater one
# A bag's tally packs three fields into one int64, so that a posting touches one place in memory. From the
# top: 32 bits for the savings, rounded up; 16 for 1 + the last query word that reached the bag; and 16 for
# the number of uses which that word has filled.
_WHOLE_SAVING = 1 << 30
_AHEAD = 24  # how many postings ahead the bags' tallies are prefetched
_Unsigned = np.uint64


class FillingSearch(NamedTuple):
    near: NearWords
    postings: Postings
    budget: int  # how many postings the first pass may read
    must_finish: bool  # if False, queries that the postings cannot serve are left pending
    rule: Rule


@kernel
def by_filling(work: Workspace, corpus: ViewArrays, batch: Batch, given: FillingSearch, halt: Array) -> bool:
    """Search for each pending query. As in entries.py, return True if `work.found` is full."""
    for q in range(len(batch.pending)):
        if batch.pending[q] and has_room(work.found) and not simd.is_set(halt):
            _search(work, corpus, batch, describe_query(batch, q, corpus.norm_range), given, halt)
    return not has_room(work.found)


@inline
def _search(
    work: Workspace, corpus: ViewArrays, batch: Batch, query: Query, given: FillingSearch, halt: Array
) -> None:
    """Search with narrow radii, and again with wide ones if a bag outside all radii could be a hit."""
    rule = given.rule
    buffers = work.first
    q = query.number
    counts = work.found.counts
    saved_counts = counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
    part = batch.first, batch.stops[q]
    for is_last in (False, True):
        radii.start_circles(buffers.circles, batch.bags, query, given.near.rows)
        wanted = _cover_within(batch.cutoffs[q], rule)
        wanted = wanted + _LAST_SURPLUS if is_last else min(wanted + _SURPLUS, _QUICK)
        budget = len(given.postings.items) * 1000 if is_last else given.budget
        radii.cheapest_radii(
            buffers.circles, given.near, query, given.postings.starts, wanted * query.top, budget
        )
        base = _base(buffers.circles, query)
        suffices = base == 1 or _bound(base, rule) > _limit(batch.cutoffs[q], query)
        if not (suffices or given.must_finish):
            return
        if not (suffices or is_last or (batch.k and base > 0)):
            continue
        touched = _fill_postings(buffers, given, query, part)
        candidates = _collect(
            buffers, rule, base, touched, _limit(batch.cutoffs[q], query), part, is_last and not suffices
        )
        most_candidates = _CROWD if given.must_finish else _GREAT_CROWD
        if candidates.size > most_candidates and wanted < _QUICK and not is_last:
            if given.must_finish:
                continue
            return
        if candidates.size:
            start_query(work, batch.bags, query)
            is_listed = matches.rows_from_lists(work.table, buffers.circles, given.near, query)
            _cascade(work, corpus, batch, query, candidates, (rule, is_listed), halt)
        if suffices or is_last or _bound(base, rule) > _limit(batch.cutoffs[q], query):
            batch.pending[q] = False
            return
        counts[0], counts[1], counts[2], counts[3], counts[4], counts[5] = saved_counts


@inline
def _limit(cutoff: float, query: Query) -> float:
    return min(cutoff, 1.0) * TOP_COST + MARGIN


@inline
def _bound(forward: float, rule: Rule) -> int:
    """Convert a lower bound on the query-to-bag distance into a quantised bound on the metric."""
    return int(TOP_COST * max(harmonic_distance(forward, 0.0) if rule.filling.both_ways else forward, 0.0))


@inline
def _cover_within(cutoff: float, rule: Rule) -> float:
    """The inverse of `_bound`: the greatest distance on the query's side that a hit can have."""
    cutoff = min(cutoff, 1.0)
    return 2 * cutoff / (1 + cutoff) if rule.filling.both_ways else cutoff


@inline
def _base(circles: radii.Circles, query: Query) -> float:
    """The least distance of a bag that has no word inside a radius. It is 1 only if all reach the ceiling."""
    shortfall = 0.0
    is_full = True
    for j in range(query.size):
        shortfall += circles.mass[j] * (1 - circles.radii[j] / query.top)
        is_full &= circles.radii[j] == query.top
    return 1.0 if is_full else 1 - max(shortfall, 1e-9)


@step
def _fill_postings(buffers: FirstBuffers, given: FillingSearch, query: Query, part: tuple[int, int]) -> int:
    """Sum each bag's savings. List the bags that save anything in `buffers.touched`; return their count."""
    circles = buffers.circles
    postings = given.postings
    count = 0
    for j in range(query.size):
        if not circles.lengths[j]:
            continue
        items = radii.list_at(given.near, circles.rows[j])[0][: circles.lengths[j]]
        for place, item in enumerate(items):
            inside = circles.radii[j] - radii.least_cost(item >> WORD_BITS, circles.norms[j], query)
            if inside <= 0 or item == END:
                break
            fetch_postings(postings, items[min(place + FETCHED, len(items) - 1)])
            start, stop = postings_from(postings, item & WORD_MASK, part[0])
            word_postings = postings.items[start:stop]
            saving = _WHOLE_SAVING * circles.mass[j] * inside / query.top
            count = _fill_word(buffers, given.rule, word_postings, part[1], j, saving, count)
    return count


@inline
def _fill_word(
    buffers: FirstBuffers, rule: Rule, postings: Array, stop: int, j: int, saving: float, count: int
) -> int:
    """Add query word j's saving from one near word to each bag before `stop` in that word's postings.

    Return the new number of touched bags.
    """
    filling, lengths = rule
    for posting in postings[:_AHEAD]:
        _fetch_bag(buffers, lengths, posting >> POSTING_SHARE_BITS)
    for at, posting in enumerate(postings):
        later = postings[_Unsigned(min(at + _AHEAD, len(postings) - 1))]
        _fetch_bag(buffers, lengths, later >> POSTING_SHARE_BITS)
        bag = _Unsigned(posting >> POSTING_SHARE_BITS)
        word_count = posting & WHOLE_POSTING
        if bag >= _Unsigned(stop):
            break
        tally = buffers.tallies[bag]
        buffers.touched[_Unsigned(count)] = bag
        count = count + (tally == 0)
        # The uses that query word j has filled in this bag, before and after this posting.
        before = (tally & _MANY_USES) * (tally >> 16 & 0xFFFF == j + 1)
        after = min(before + (word_count if word_count < WHOLE_POSTING else _MANY_USES), _MANY_USES)
        if filling.base > 0:
            constant = room_constant(filling, lengths[bag])
            uses = after if after < _MANY_USES else 1e18
            share = constant * (uses - before) / ((uses + constant) * (before + constant))
        else:
            share = before == 0
        buffers.tallies[bag] = (tally >> 32) + int(saving * share) + 1 << 32 | j + 1 << 16 | after
    return count


@inline
def _fetch_bag(buffers: FirstBuffers, lengths: Array, bag: int) -> None:
    simd.prefetch(buffers.tallies, bag)
    simd.prefetch(lengths, bag)


@step
def _collect(
    buffers: FirstBuffers,
    rule: Rule,
    base: float,
    touched: int,
    limit: float,
    part: tuple[int, int],
    wants_all: bool,
) -> Candidates:
    """Return the touched bags that may be hits, or every bag if `wants_all`. Reset the tallies to zero."""
    first, stop = part
    bounds = buffers.bounds
    count = 0
    for at in range(stop - first if wants_all else 0):
        bounds[at] = _bound(base, rule)
    for at, bag in enumerate(buffers.touched[:touched]):
        later = buffers.touched[_Unsigned(min(at + 2 * _AHEAD, touched - 1))]
        simd.prefetch(buffers.tallies, later)
        bound = _bound(base - (buffers.tallies[bag] >> 32) / _WHOLE_SAVING, rule)
        buffers.tallies[bag] = 0
        if wants_all:
            bounds[bag - first] = bound
        else:
            buffers.touched[_Unsigned(count)] = bag
            bounds[_Unsigned(count)] = bound
            count += bound <= limit
    if wants_all:
        return Candidates(bounds, buffers.touched[:0], stop - first)
    return Candidates(bounds, buffers.touched, count)


@inline
def _queue_chunk(
    work: Workspace, corpus: ViewArrays, query: Query, given: tuple[Rule, bool], chunk: Ints, limit: float
) -> None:
    """Queue bags, keyed by the bound from their quantised costs.

    `given` is the rule, and whether the table was already filled from the lists of near words.
    """
    rule, is_listed = given
    if not is_listed:
        request_chunk(work.table, corpus, query, chunk)
    for item in chunk:
        bag = item >> 16
        work.found.counts[0] += corpus.copies[bag]
        bound = matches.bound(work.table, corpus, query, rule, bag) if corpus.copies[bag] else 1.0
        if bound < 1 and bound * TOP_COST <= limit:
            push(work.queue, max(item & 0xFFFF, bound * TOP_COST), bag)


@inline
def _solve(
    work: Workspace,
    corpus: ViewArrays,
    batch: Batch,
    query: Query,
    given: tuple[Rule, bool],
    bag: int,
    bound: float,
    limit: float,
    halt: Array,
) -> None:
    rule, is_listed = given
    for stage in range(1, STAGES):
        work.found.counts[stage] += corpus.copies[bag]
    if not is_listed:
        work.admitted[0] = bag << 16
        request_chunk(work.table, corpus, query, work.admitted[:1])
    distance = matches.solve(work, corpus.bags, bag, query, batch.ground, rule)
    if distance < 1:  # at distance 1, the bag shares nothing with the query
        record(work.found, work.best, batch, query.number, bag, distance, corpus.copies[bag])


_cascade = best_first(_limit, _queue_chunk, _solve)
