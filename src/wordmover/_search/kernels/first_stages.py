"""The first stages of a search, which give every bag of a segment a cheap lower bound."""

import math

import numpy as np

from wordmover._search.kernels import radii, sums
from wordmover._search.kernels.best_first import describe_query
from wordmover._search.kernels.bounds import sinkhorn_bound
from wordmover._search.kernels.radii import NearWords, Signature
from wordmover._search.kernels.state import Batch, Candidates, FirstBuffers, Workspace
from wordmover._search.kernels.sums import LANES, Postings
from wordmover._search.kernels.table import TOP_COST, CostTable, Query, ViewArrays, fill_rows, request_rows
from wordmover._support.arrays import Array, Ints, Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import Duals, padded
from wordmover._transport.kernels.exact import Bags, Gathered
from wordmover._transport.kernels.simd import BYTES, DOUBLES, SHORTS, SINGLES, load, splat, store

# The size range of the sample of corpus entries that is used to balance the radii.
LEAST_SAMPLE = 256
MOST_SAMPLE = 4096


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
    """Write each bag's word centroid distance (WCD): the cost between its mean vector and the query's.

    `centroids × scale` are in units of the query's `max_norm`.
    """
    depth = centroids.shape[1]
    dimension = corpus.vectors32.shape[1]
    factor = splat(np.float32(scale))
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
        # Shrink the sum by its greatest float32 rounding error, so that it stays a lower bound.
        square = simd.total(squares) * 0.25 * (1 - depth * 2.0**-26)
        bounds[bag] = int(TOP_COST * min(square if query.squared else math.sqrt(square), 1.0))


@step
def balanced_gains(work: Workspace, corpus: ViewArrays, query: Query, words: Array, halt: Array) -> Signature:
    """Fill the table of gains from the query's costs to all of `words`, so radii may have any width."""
    table = work.table
    width = padded(query.size, SHORTS)
    gains = work.first.gains
    reach = work.potentials
    shares = work.potentials[width:]
    base = 0.0
    widest = 1.0
    _balance_radii(table, work.pair.solver.duals, corpus, query, work.first.touched, reach)
    for j in range(width):
        shares[j] = min(math.ceil(table.mass[j] * 65_536.1), 65_535)
        base = base + np.float64(table.mass[j]) * reach[j]
        widest = max(widest, reach[j])
    unit = widest / 254
    for start in range(0, len(words), 64):
        if simd.is_set(halt):
            break
        request_rows(table, words[start : start + 64], width)
        fill_rows(table, corpus, query)
        for word in words[start : start + 64]:
            row = table.rows[word] * width
            highest = total = splat(np.uint16(0))
            for j in range(0, width, SHORTS):
                inside = simd.subtract_saturated(load(reach, j), load(table.costs, row + j))
                highest = simd.maximum(highest, inside)
                term = simd.multiply_high(inside, load(shares, j)) + simd.minimum(inside, splat(np.uint16(1)))
                total = simd.add_saturated(total, term)  # each product was rounded down by less than 1
            gains[2 * word] = math.ceil(simd.greatest(highest) / unit)
            gains[2 * word + 1] = radii.cap_byte(256 * simd.total_short(total) / unit)
    return Signature(base, unit, 0, 0)


@inline
def _balance_radii(
    table: CostTable, duals: Duals, corpus: ViewArrays, query: Query, sample: Array, reach: Array
) -> None:
    """Write radii to `reach`: the dual potentials of the flow from the query to a sample of the corpus.

    These suit most bags. All are then widened by the same amount, until most of the sample's mass lies inside
    some radius.
    """
    bags = corpus.bags
    width = padded(query.size, SHORTS)
    total = 0.0
    wanted = min(8 * query.size, bags.starts[-1] - bags.starts[-2], MOST_SAMPLE)
    count = min(len(bags.words), max(wanted, LEAST_SAMPLE))
    for i in range(count):
        sample[i] = bags.words[i * len(bags.words) // count]
        total += bags.weights[sample[i]]
    for i in range(count):
        duals.a[i] = bags.weights[sample[i]] / total
    request_rows(table, sample[:count], width)
    fill_rows(table, corpus, query)
    for j in range(width):
        reach[j] = 0
    sinkhorn_bound(table, sample[:count], query.size, reach, duals, True, np.inf, 0.0)
    level = -np.inf
    # Take the mean of the sample's potentials, and then twice the mean of those above the last mean.
    for _ in range(3):
        above, mass = 0.0, 1e-30
        for i in range(count):
            share = duals.a[i] * (duals.u[i] >= level)
            above = above + share * duals.u[i]
            mass = mass + share
        level = above / mass - 1e-6
    for j in range(query.size):
        reach[j] = int(TOP_COST * min(max(duals.v[j] + level, 0.0), 1.0))


@step
def widest_gains(
    buffers: FirstBuffers,
    near: NearWords,
    norm_range: tuple[float, float],
    words: int,
    batch: Batch,
    group: Ints,
) -> Signature:
    """Fill the table of gains and the scales for a group of queries. Return the last one's signature."""
    table = buffers.gains
    rare = buffers.rare_gains
    stride = LANES if len(group) > 1 else 1
    signature = Signature(0.0, 0.0, 0, 0)
    # The first pass gives all rare words their default gain and cap. The second adds the listed words' gains.
    for is_spreading in (False, True):
        for at, q in enumerate(group):
            query = describe_query(batch, q, norm_range)
            radii.start_circles(buffers.circles, batch.bags, query, near.rows)
            signature = radii.widest_radii(buffers.circles, near, query)
            buffers.scales[at, 0], buffers.scales[at, 1] = sums.base_of(signature), sums.factor_of(signature)
            for place in range(2 * at, 2 * LANES, 2 * stride):
                rare[place], rare[place + 1] = signature.rare_gain, signature.rare_cap
            if is_spreading:
                radii.spread_gains(buffers.circles, near, query, signature.unit, table[2 * at :], stride)
        for at in range(0, 0 if is_spreading else 2 * stride * padded(words, BYTES), BYTES):
            store(table, at, load(rare, at & BYTES) if at >= 2 * stride * near.common else splat(np.uint8(0)))
    return signature


@step
def from_postings(
    buffers: FirstBuffers,
    near: NearWords,
    postings: Postings,
    size: int,
    signature: Signature,
    spent: int,
    limit: float,
    part: tuple[int, int],
) -> Candidates:
    """Sum the gains for the bags in `part` by reading postings, and return the candidates.

    The gains come in `buffers.zeros`, which is all zeros again on return.
    """
    table, by_bag = buffers.zeros
    bounds = buffers.bounds
    touched = buffers.touched
    circles = buffers.circles
    first, stop = part
    base = sums.base_of(signature)
    factor = sums.factor_of(signature)
    # With many postings, one pass over all the sums is faster than listing the bags reached. −1 selects it.
    reached = -1 if 16 * spent > stop - first else 0
    for j in range(size):
        if circles.lengths[j]:
            for item in radii.list_at(near, circles.rows[j])[0][: min(circles.lengths[j], sums.FETCHED)]:
                sums.fetch_postings(postings, item)
    for j in range(size):
        if circles.lengths[j]:
            items = radii.list_at(near, circles.rows[j])[0][: circles.lengths[j]]
            reached = sums.read_postings(postings, items, table, part, by_bag, (touched, bounds), reached)
    if reached < 0:
        bases, factors = splat(np.uint16(base)), splat(np.uint16(factor))
        for at in range(0, stop - first, SHORTS):
            store(bounds, at, sums.to_bounds(load(by_bag, first + at), bases, factors))
            store(by_bag, first + at, splat(np.uint16(0)))
        return Candidates(bounds, touched[:0], stop - first)
    for at, bag in enumerate(touched[:reached]):
        by_bag[bag] = min(by_bag[bag] + bounds[np.uint64(at)], 0xFFFF)
    count = 0
    for bag in touched[:reached]:
        gain = by_bag[bag]
        by_bag[bag] = 0
        bound = max(base - (gain * factor >> 16), 0)
        if bound <= limit and gain:  # a repeated bag has no gain, since its sum was just cleared
            touched[count] = bag
            bounds[count] = bound
            count += 1
    return Candidates(bounds, touched, count)
