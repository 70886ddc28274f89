"""The search for a one-sided metric: the radius bound from postings, then a bound from quantised costs, then
the exact distance. These bounds are in units of 1 / 65,535 of the greatest distance, which is 1.

A query word with radius r costs at least r, less what it saves by filling the words inside the radius. Its
list has them nearest first, so the postings can be filled in the metric's own order.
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

_SURPLUS, _LAST_SURPLUS = 0.09, 0.25  # how far the radii should pass the cutoff
_CROWD, _GREAT_CROWD = 300, 1500  # with more candidates, wider radii are quicker; and so are new lists
_QUICK = 0.97  # radii that leave out so little, of the lightest words, spare most of the postings
_MANY_USES = 0xFFFF  # stands for any greater number
# A bag's tally has three fields, so that a posting touches one place in memory. From the top: 32 bits of
# savings, rounded up; 16 for the last query word that reached it, plus 1; and 16 for the uses that it filled.
_WHOLE_SAVING = 1 << 30
_AHEAD = 24  # postings whose bags are fetched early
_Unsigned = np.uint64


class FillingSearch(NamedTuple):
    near: NearWords
    postings: Postings
    budget: int  # how many postings the first pass may read
    must_finish: bool  # or else it leaves pending the queries that postings cannot serve
    rule: Rule


@kernel
def by_filling(work: Workspace, corpus: ViewArrays, batch: Batch, given: FillingSearch, halt: Array) -> bool:
    """A first stage's kernel, like those of entries.py."""
    for q in range(len(batch.pending)):
        if batch.pending[q] and has_room(work.found) and not simd.is_set(halt):
            _search(work, corpus, batch, describe_query(batch, q, corpus.norm_range), given, halt)
    return not has_room(work.found)


@inline
def _search(
    work: Workspace, corpus: ViewArrays, batch: Batch, query: Query, given: FillingSearch, halt: Array
) -> None:
    """Try narrow radii first. They suffice if a bag with no word inside any of them cannot be a hit."""
    rule, buffers, q, counts = given.rule, work.first, query.number, work.found.counts
    before = counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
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
        crowd = _CROWD if given.must_finish else _GREAT_CROWD
        if candidates.size > crowd and wanted < _QUICK and not is_last:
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
        counts[0], counts[1], counts[2], counts[3], counts[4], counts[5] = before


@inline
def _limit(cutoff: float, query: Query) -> float:
    return min(cutoff, 1.0) * TOP_COST + MARGIN


@inline
def _bound(forth: float, rule: Rule) -> int:
    """From a lower bound on the query's side alone."""
    return int(TOP_COST * max(harmonic_distance(forth, 0.0) if rule.filling.both_ways else forth, 0.0))


@inline
def _cover_within(cutoff: float, rule: Rule) -> float:
    """The inverse of `_bound`: the greatest distance on the query's side that a hit can have."""
    cutoff = min(cutoff, 1.0)
    return 2 * cutoff / (1 + cutoff) if rule.filling.both_ways else cutoff


@inline
def _base(circles: radii.Circles, query: Query) -> float:
    """The least distance of a bag that has no word inside a radius. It is 1 only if all reach the ceiling."""
    short, is_full = 0.0, True
    for j in range(query.size):
        short += circles.mass[j] * (1 - circles.radii[j] / query.top)
        is_full &= circles.radii[j] == query.top
    return 1.0 if is_full else 1 - max(short, 1e-9)


@step
def _fill_postings(buffers: FirstBuffers, given: FillingSearch, query: Query, part: tuple[int, int]) -> int:
    """Sum what each bag saves. List those that save anything in `buffers.touched`, and count them."""
    circles, postings, count = buffers.circles, given.postings, 0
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
            some = postings.items[start:stop]
            saving = _WHOLE_SAVING * circles.mass[j] * inside / query.top
            count = _fill_word(buffers, given.rule, some, part[1], j, saving, count)
    return count


@inline
def _fill_word(
    buffers: FirstBuffers, rule: Rule, postings: Array, stop: int, j: int, saving: float, count: int
) -> int:
    """Let query word j go on to fill one word's uses, in each bag before `stop` that holds it."""
    filling, lengths = rule
    for posting in postings[:_AHEAD]:
        _fetch_bag(buffers, lengths, posting >> POSTING_SHARE_BITS)
    for at, posting in enumerate(postings):
        later = postings[_Unsigned(min(at + _AHEAD, len(postings) - 1))]
        _fetch_bag(buffers, lengths, later >> POSTING_SHARE_BITS)
        bag, more = _Unsigned(posting >> POSTING_SHARE_BITS), posting & WHOLE_POSTING
        if bag >= _Unsigned(stop):
            break
        tally = buffers.tallies[bag]
        buffers.touched[_Unsigned(count)], count = bag, count + (tally == 0)
        before = (tally & _MANY_USES) * (tally >> 16 & 0xFFFF == j + 1)
        after = min(before + (more if more < WHOLE_POSTING else _MANY_USES), _MANY_USES)
        if filling.base > 0:
            constant, uses = room_constant(filling, lengths[bag]), after if after < _MANY_USES else 1e18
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
    """The touched bags that may be hits, or else all the bags. It leaves the sums at zero."""
    (first, stop), bounds, count = part, buffers.bounds, 0
    for at in range(stop - first if wants_all else 0):
        bounds[at] = _bound(base, rule)
    for at, bag in enumerate(buffers.touched[:touched]):
        later = buffers.touched[_Unsigned(min(at + 2 * _AHEAD, touched - 1))]
        simd.prefetch(buffers.tallies, later)
        bound, buffers.tallies[bag] = _bound(base - (buffers.tallies[bag] >> 32) / _WHOLE_SAVING, rule), 0
        if wants_all:
            bounds[bag - first] = bound
        else:
            buffers.touched[_Unsigned(count)], bounds[_Unsigned(count)] = bag, bound
            count += bound <= limit
    if wants_all:
        return Candidates(bounds, buffers.touched[:0], stop - first)
    return Candidates(bounds, buffers.touched, count)


@inline
def _queue_chunk(
    work: Workspace, corpus: ViewArrays, query: Query, given: tuple[Rule, bool], chunk: Ints, limit: float
) -> None:
    """Queue bags under the bound from their quantised costs. `given` also says if lists filled the table."""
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
    if distance < 1:  # or else it shares nothing with the query
        record(work.found, work.best, batch, query.number, bag, distance, corpus.copies[bag])


_cascade = best_first(_limit, _queue_chunk, _solve)
