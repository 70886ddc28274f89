"""The first stages, which bound every bag of a segment."""

import math
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels import radii, sums
from wordmover._search.kernels.cascade import describe_query
from wordmover._search.kernels.radii import Circles, NearWords, Signature
from wordmover._search.kernels.state import Batch, Candidates, Corpus
from wordmover._search.kernels.sums import LANES, Postings
from wordmover._search.kernels.table import TOP_COST, CostTable, Query, fill_rows, request_rows
from wordmover._support.arrays import Array, Ints, Singles
from wordmover._support.jit import step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags, Gathered
from wordmover._transport.kernels.simd import BYTES, DOUBLES, SHORTS, SINGLES, load, splat, store


class Memory(NamedTuple):
    bounds: Array  # a row for each query of a scan
    gains: Array  # the table of gains and caps
    rare_gains: Array  # 64 bytes that repeat through the rare words' part of that table
    terms: Array
    lanes: Array
    group: Ints  # the queries of a scan
    by_word: Singles
    circles: Circles
    zeros: tuple[Array, Array]  # a table of gains, and sums by bag: both are zero between queries
    touched: Array


@step
def wcd(
    centroids: Singles,
    scale: float,
    points: Gathered,
    corpus: Bags,
    query: Query,
    mean: Singles,
    bounds: Array,
) -> None:
    """WCD: the cost between the two means. `centroids × scale` are shares of the query's `max_norm`."""
    depth, dimension, factor = centroids.shape[1], corpus.vectors32.shape[1], splat(np.float32(scale))
    for k in range(depth):
        total = 0.0
        for j in range(query.size if k < dimension else 0):
            total += points.mass[j] * points.points[j * padded(dimension, DOUBLES) + k]
        mean[k] = total / query.max_norm
    for bag in range(len(centroids)):
        squares = splat(np.float32(0))
        for k in range(0, depth, SINGLES):
            gap = load(centroids, bag * depth + k) * factor - load(mean, k)
            squares = simd.multiply_add(gap, gap, squares)
        square = simd.total(squares) * 0.25 * (1 - depth * 2.0**-26)  # a float32 sum drifts with its length
        bounds[bag] = int(TOP_COST * min(square if query.squared else math.sqrt(square), 1.0))


@step
def nearest_gains(
    table: CostTable, corpus: Corpus, query: Query, words: Array, nearest: Singles, gains: Array, halt: Array
) -> Signature:
    """The gains whose bound is RWMD from the text's side: one radius for all the query, and no caps."""
    width, radius = padded(query.size, SHORTS), 1.0
    for start in range(0, len(words), 64):
        if simd.is_set(halt):
            break
        request_rows(table, words[start : start + 64], width)
        fill_rows(table, corpus.bags, corpus.codes, query)
        for word in words[start : start + 64]:
            lowest = splat(np.uint16(TOP_COST))
            for j in range(0, width, SHORTS):
                lowest = simd.minimum(lowest, load(table.costs, table.rows[word] * width + j))
            nearest[word] = simd.least_short(lowest)
            radius = max(radius, nearest[word])
    for word in words:
        gains[2 * word], gains[2 * word + 1] = math.ceil((radius - nearest[word]) * (254 / radius)), 255
    return Signature(radius, radius / 254, 0, 0)


@step
def widest_gains(
    memory: Memory, near: NearWords, norm_range: tuple[float, float], words: int, batch: Batch, group: Ints
) -> Signature:
    """Fill the table of gains and the lanes for a group of queries. Return the last one's signature."""
    table, rare, stride = memory.gains, memory.rare_gains, LANES if len(group) > 1 else 1
    signature = Signature(0.0, 0.0, 0, 0)
    for is_spreading in (False, True):  # the lists add to what all rare words have, so that comes first
        for at, q in enumerate(group):
            query = describe_query(batch, q, norm_range)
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


@step
def from_postings(
    memory: Memory,
    near: NearWords,
    postings: Postings,
    size: int,
    signature: Signature,
    spent: int,
    limit: float,
    part: tuple[int, int],
) -> Candidates:
    """Sum the gains in `memory.zeros` for a part of the bags, and leave zeros there again."""
    (table, by_bag), bounds, touched, circles = memory.zeros, memory.bounds[0], memory.touched, memory.circles
    (first, stop), base, factor = part, int(signature.base), sums.factor_of(signature)
    reached = -1 if 16 * spent > stop - first else 0  # then one pass over all the sums is quicker than a list
    for j in range(size):
        if circles.lengths[j]:
            items = radii.list_at(near, circles.rows[j])[0][: circles.lengths[j]]
            reached = sums.read_postings(postings, items, table, part, by_bag, touched, reached)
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
