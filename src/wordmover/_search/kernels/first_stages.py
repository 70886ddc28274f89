"""The entry points: each bounds the bags in its own way, and hands those candidates to the cascade.

Each searches for those pending queries of a batch that suit it. It returns True if it stopped early, to
have what it found taken away.
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels import cascade, radii, sums
from wordmover._search.kernels.cascade import FOUND, STAGES, Batch, Candidates, Corpus, Workspace
from wordmover._search.kernels.heap import Heap
from wordmover._search.kernels.radii import Circles, NearWords, Signature
from wordmover._search.kernels.sums import LANES, Postings
from wordmover._search.kernels.table import TOP_COST, fill_rows, request_rows
from wordmover._support.arrays import Array, Ints, Singles
from wordmover._support.jit import kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import BYTES, DOUBLES, SHORTS, SINGLES, load, splat, store

TOGETHER = 5  # one scan for this many queries is faster than a scan for each
_BUDGET = 10  # a query may read one posting in so many
_SURPLUS = 0.04 * TOP_COST  # how far the radii should pass the cutoff, so that one shared word is too few


class Sums(NamedTuple):
    """The memory of the first stages. `zeros` are zero between queries."""

    gains: Array
    bounds: Array  # a row for each query of a scan
    terms: Array
    lanes: Array
    rare_gains: Array  # 64 bytes that repeat through the rare words' part of `gains`
    by_word: Singles
    circles: Circles
    heap: Heap
    zeros: tuple[Array, Array]  # gains by word, and sums by bag
    touched: Array


@kernel
def search_by_rwmd(
    work: Workspace, memory: Sums, corpus: Corpus, batch: Batch, words: Array, halt: Array
) -> bool:
    """RWMD from the text's side, which needs a row of costs for each of the corpus's `words`."""
    table, nearest, bags = work.table, memory.by_word, corpus.bags
    for q in range(len(batch.pending)):
        if not batch.pending[q]:
            continue
        query = cascade.describe_query(batch.bags, q, corpus.norm_range, batch.ground)
        cascade.start_query(work, batch.bags, query)
        width, radius = padded(query.size, SHORTS), 1.0
        for start in range(0, len(words), 64):
            if simd.is_set(halt):
                return False
            request_rows(table, words[start : start + 64], width)
            fill_rows(table, bags, query)
            for word in words[start : start + 64]:
                lowest = splat(np.uint16(TOP_COST))
                for j in range(0, width, SHORTS):
                    lowest = simd.minimum(lowest, load(table.costs, table.rows[word] * width + j))
                nearest[word] = simd.least_short(lowest)
                radius = max(radius, nearest[word])
        for word in words:  # with one radius for all and no caps, the gains' bound is this RWMD
            memory.gains[2 * word] = math.ceil((radius - nearest[word]) * (254 / radius))
            memory.gains[2 * word + 1] = 255
        starts, bounds = bags.starts[batch.first : batch.stops[q] + 1], memory.bounds[0]
        signature = Signature(radius, radius / 254, 0, 0)
        sums.scan(starts, bags.words, corpus.shares, memory.gains, signature, memory.terms, bounds)
        cascade.run_cascade(
            work, corpus, batch, query, Candidates(bounds, memory.touched[:0], len(starts) - 1), halt
        )
        batch.pending[q] = False
        if work.found.counts[STAGES] >= FOUND:
            return True
    return False


@kernel
def search_by_wcd(
    work: Workspace, memory: Sums, corpus: Corpus, batch: Batch, centroids: Singles, halt: Array
) -> bool:
    """WCD: the cost between the two means. `centroids` are shares of the corpus's `max_norm`."""
    depth, dimension, mean = centroids.shape[1], corpus.bags.vectors32.shape[1], memory.by_word
    points, stride, bounds = work.pair.right.points, padded(dimension, DOUBLES), memory.bounds[0]
    for q in range(len(batch.pending)):
        if not batch.pending[q]:
            continue
        query = cascade.describe_query(batch.bags, q, corpus.norm_range, batch.ground)
        cascade.start_query(work, batch.bags, query)
        for k in range(depth):
            total = 0.0
            for j in range(query.size if k < dimension else 0):
                total += work.pair.right.mass[j] * points[j * stride + k]
            mean[k] = total / query.max_norm
        scale, count = splat(np.float32(corpus.norm_range[1] / query.max_norm)), batch.stops[q] - batch.first
        for at in range(count):
            squares = splat(np.float32(0))
            for k in range(0, depth, SINGLES):
                gap = load(centroids, (batch.first + at) * depth + k) * scale - load(mean, k)
                squares = simd.multiply_add(gap, gap, squares)
            square = (
                simd.total(squares) * 0.25 * (1 - depth * 2.0**-26)
            )  # a float32 sum drifts with its length
            bounds[at] = np.int32(TOP_COST * min(square if query.squared else math.sqrt(square), 1.0))
        cascade.run_cascade(work, corpus, batch, query, Candidates(bounds, memory.touched[:0], count), halt)
        batch.pending[q] = False
        if work.found.counts[STAGES] >= FOUND:
            return True
    return False


@kernel
def search_by_postings(
    work: Workspace,
    memory: Sums,
    corpus: Corpus,
    batch: Batch,
    given: tuple[NearWords, Postings, bool],
    halt: Array,
) -> bool:
    """For a query with a low cutoff: radii just wide enough, and only the postings inside them.

    If it may guess, it tries a query with a higher cutoff too, at the highest cutoff that its budget of
    postings can serve. That answers the query if k texts lie within it.
    """
    (near, postings, may_guess), counts = given, work.found.counts
    for q in range(len(batch.pending)):
        if not batch.pending[q] or simd.is_set(halt):
            continue
        query, cutoff = (
            cascade.describe_query(batch.bags, q, corpus.norm_range, batch.ground),
            batch.cutoffs[q],
        )
        limit, budget = (
            cascade.limit_of(cutoff, query),
            len(postings.items) // _BUDGET + 30_000 * may_guess + 1000,
        )
        radii.start_circles(memory.circles, batch.bags, query, near.rows)
        signature, spent = radii.cheapest_radii(
            memory.circles, near, query, postings.starts, limit + _SURPLUS, budget, memory.heap
        )
        is_guess = signature.base < limit + _SURPLUS / 2
        if is_guess and not (may_guess and batch.k and signature.base > _SURPLUS):
            continue
        if is_guess:
            batch.cutoffs[q] = (signature.base - _SURPLUS / 4) / TOP_COST * query.max_cost
        radii.spread_gains(memory.circles, near, query, signature.unit, memory.zeros[0], 1)
        limit, stop = cascade.limit_of(batch.cutoffs[q], query), batch.stops[q]
        candidates = _gather_postings(
            memory, near, postings, query.size, signature, spent, limit, batch.first, stop
        )
        before = counts[0], counts[1], counts[2], counts[3], counts[4], counts[5]
        work.best.items[0] = 0
        if candidates.count:
            cascade.start_query(work, batch.bags, query)
            cascade.run_cascade(work, corpus, batch, query, candidates, halt)
        batch.pending[q] = is_guess and work.best.items[0] < batch.k
        if batch.pending[q]:
            batch.cutoffs[q] = cutoff
            counts[0], counts[1], counts[2], counts[3], counts[4], counts[5] = before
        if counts[STAGES] >= FOUND:
            return True
    return False


@step
def _gather_postings(
    memory: Sums,
    near: NearWords,
    postings: Postings,
    size: int,
    signature: Signature,
    spent: int,
    limit: float,
    first: int,
    stop: int,
) -> Candidates:
    """Sum the gains in `memory.zeros`, and leave zeros there again."""
    (table, by_bag), bounds, touched, circles = memory.zeros, memory.bounds[0], memory.touched, memory.circles
    base, factor = int(signature.base), sums.factor_of(signature)
    reached = -1 if 16 * spent > stop - first else 0  # then one pass over all the sums is quicker than a list
    for j in range(size):
        if circles.lengths[j]:
            items = radii.list_at(near, circles.rows[j])[0][: circles.lengths[j]]
            reached = sums.read_postings(postings, items, table, first, stop, by_bag, touched, reached)
    if reached < 0:
        bases, factors = splat(np.uint16(base)), splat(np.uint16(factor))
        for at in range(0, stop - first, SHORTS):
            store(bounds, at, sums.to_bounds(load(by_bag, first + at), bases, factors))
            store(by_bag, first + at, splat(np.uint16(0)))
        return Candidates(bounds, touched[:0], stop - first)
    count = 0
    for bag in touched[:reached]:
        bound, by_bag[bag] = max(base - 1 - (by_bag[bag] * factor >> 16), 0), 0
        if bound <= limit:
            touched[count], bounds[count], count = bag, bound, count + 1
    return Candidates(bounds, touched, count)


@kernel
def search_by_scan(
    work: Workspace, memory: Sums, corpus: Corpus, batch: Batch, given: tuple[NearWords, Ints], halt: Array
) -> bool:
    """For up to 32 chosen queries whose words all have lists: the widest radii, and one scan of every bag."""
    (near, chosen), bags, stop = given, corpus.bags, batch.first
    for q in chosen:
        stop = max(stop, batch.stops[q])
    starts, stride = bags.starts[batch.first : stop + 1], LANES if len(chosen) >= TOGETHER else 1
    for first in range(0, len(chosen), stride):
        group = chosen[first : first + stride]
        signature = _fill_gains(memory, near, corpus.norm_range, len(bags.weights), batch, group, stride)
        if stride > 1:
            sums.scan_together(starts, bags.words, corpus.shares, memory.gains, memory.lanes, memory.bounds)
        else:
            sums.scan(
                starts, bags.words, corpus.shares, memory.gains, signature, memory.terms, memory.bounds[0]
            )
        for at, q in enumerate(group):
            if batch.pending[q] and not simd.is_set(halt):
                query = cascade.describe_query(batch.bags, q, corpus.norm_range, batch.ground)
                candidates = Candidates(memory.bounds[at], memory.touched[:0], batch.stops[q] - batch.first)
                cascade.start_query(work, batch.bags, query)
                cascade.run_cascade(work, corpus, batch, query, candidates, halt)
                batch.pending[q] = False
                if work.found.counts[STAGES] >= FOUND:
                    return True
    return False


@step
def _fill_gains(
    memory: Sums,
    near: NearWords,
    norm_range: tuple[float, float],
    words: int,
    batch: Batch,
    group: Ints,
    stride: int,
) -> Signature:
    """Fill the table of gains and the lanes for a group of queries. Return the last one's signature."""
    table, rare, signature = memory.gains, memory.rare_gains, Signature(0.0, 0.0, 0, 0)
    for is_spreading in (False, True):  # the lists add to what all rare words have, so that comes first
        for at, q in enumerate(group):
            query = cascade.describe_query(batch.bags, q, norm_range, batch.ground)
            radii.start_circles(memory.circles, batch.bags, query, near.rows)
            signature, lane = radii.widest_radii(memory.circles, near, query), sums.lane_of(at)
            memory.lanes[lane], memory.lanes[LANES + lane] = int(signature.base), sums.factor_of(signature)
            for place in range(at, 2 * LANES, 2 * stride):
                rare[place], rare[place + stride] = signature.rare_gain, signature.rare_cap
            if is_spreading:
                radii.spread_gains(memory.circles, near, query, signature.unit, table[at:], stride)
        for at in range(0, 0 if is_spreading else 2 * stride * padded(words, BYTES), BYTES):
            store(table, at, load(rare, at & BYTES) if at >= 2 * stride * near.common else splat(np.uint8(0)))
    return signature
