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
from wordmover._search.kernels.sums import LANES, WHOLE_POSTING, Postings
from wordmover._search.kernels.table import TOP_COST, fill_rows, request_rows
from wordmover._support.arrays import Array, Ints, Singles
from wordmover._support.jit import kernel
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import BYTES, DOUBLES, SHORTS, SINGLES, load, splat, store

TOGETHER = 5  # one scan for this many queries is faster than a scan for each
_SURPLUS = 0.04 * TOP_COST  # how far the radii should pass the cutoff, so that one shared word is too few


class Sums(NamedTuple):
    """The memory of the first stages. `zeros` are zero between queries."""

    gains: Array
    bounds: Array  # a row for each query of a scan
    lanes: Array
    rare_gains: Array  # for each query of a scan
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
        for word in words:  # with one radius for all, the gains' bound is this RWMD
            memory.gains[word] = math.ceil((radius - nearest[word]) * (254 / radius))
        starts, bounds = bags.starts[batch.first : batch.stops[q] + 1], memory.bounds[0]
        sums.scan(starts, bags.words, corpus.shares, memory.gains, Signature(radius, radius / 254, 0), bounds)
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
    given: tuple[NearWords, Postings],
    halt: Array,
) -> bool:
    """For a query with a low cutoff: radii just wide enough, and only the postings inside them."""
    (near, postings), (gains, by_bag), circles, touched = given, memory.zeros, memory.circles, memory.touched
    for q in range(len(batch.pending)):
        if not batch.pending[q] or simd.is_set(halt):
            continue
        query = cascade.describe_query(batch.bags, q, corpus.norm_range, batch.ground)
        limit = cascade.limit_of(batch.cutoffs[q], query)
        radii.start_circles(circles, batch.bags, query, near.rows)
        budget = len(postings.items) // 8 + 1000
        base, unit, _ = radii.cheapest_radii(
            circles, near, query, postings.starts, limit + _SURPLUS, budget, memory.heap
        )
        if base < limit + _SURPLUS / 2:
            continue
        radii.spread_gains(circles, near, query, unit, gains, 1)
        reached = count = 0
        for j in range(query.size):
            if circles.lengths[j]:
                items = radii.list_at(near, circles.rows[j])[0][: circles.lengths[j]]
                reached = sums.read_postings(
                    postings, items, gains, batch.first, batch.stops[q], by_bag, touched, reached
                )
        for bag in touched[:reached]:
            bound, by_bag[bag] = max(base - by_bag[bag] * (unit / WHOLE_POSTING), 0.0), 0
            if bound <= limit:
                touched[count], memory.bounds[0, count], count = bag, np.int32(bound), count + 1
        if count:
            cascade.start_query(work, batch.bags, query)
            cascade.run_cascade(
                work, corpus, batch, query, Candidates(memory.bounds[0], touched, count), halt
            )
        batch.pending[q] = False
        if work.found.counts[STAGES] >= FOUND:
            return True
    return False


@kernel
def search_by_scan(
    work: Workspace, memory: Sums, corpus: Corpus, batch: Batch, given: tuple[NearWords, Ints], halt: Array
) -> bool:
    """For up to 32 chosen queries whose words all have lists: the widest radii, and one scan of every bag."""
    (near, chosen), bags, gains, lanes = given, corpus.bags, memory.gains, memory.lanes
    words, stop, is_together = padded(len(bags.weights), BYTES), batch.first, len(chosen) >= TOGETHER
    for q in chosen:
        stop = max(stop, batch.stops[q])
    starts, stride = bags.starts[batch.first : stop + 1], LANES if is_together else 1
    for first in range(0, len(chosen), stride):
        group = chosen[first : first + stride]
        for at in range(0, words * stride, BYTES):
            store(gains, at, splat(np.uint8(0)))
        signature = Signature(0.0, 0.0, 0)
        for at, q in enumerate(group):
            query = cascade.describe_query(batch.bags, q, corpus.norm_range, batch.ground)
            lane = sums.lane_of(at)
            radii.start_circles(memory.circles, batch.bags, query, near.rows)
            signature = radii.widest_radii(memory.circles, near, query)
            radii.spread_gains(memory.circles, near, query, signature.unit, gains[at:], stride)
            lanes[lane], lanes[LANES + lane] = np.int32(signature.base), math.ceil(signature.unit * 256.01)
            for place in range(at, LANES, stride):
                memory.rare_gains[place] = signature.rare_gain
        for at in range(near.common * stride, words * stride, BYTES):
            store(gains, at, simd.maximum(load(gains, at), load(memory.rare_gains, 0)))
        if is_together:
            sums.scan_together(starts, bags.words, corpus.shares, gains, lanes, memory.bounds[: len(group)])
        else:
            sums.scan(starts, bags.words, corpus.shares, gains, signature, memory.bounds[0])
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
