"""Quantised vectors, and from them word-to-word costs that are never too high.

A word's code is its direction times `CODE_SCALE`, rounded to int16. A quantised cost is the least cost
that two codes allow, as a share of the greatest possible cost, rounded down to 16 bits.
docs/architecture.md proves the slack and the margin.
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags, Gathered
from wordmover._transport.kernels.simd import DOUBLES, SHORTS, SINGLES, add_pair_products, load, splat
from wordmover._transport.metrics import GroundCost

CODE_SCALE = 32_000
TOP_COST = 65_535
MARGIN = 2.0**-14  # of the greatest cost: how far float32 may lift a bound


class Quantised(NamedTuple):
    codes: Array  # int16, by word; an even number of columns
    norms: Floats  # by word: the length of its point


class PackedQuery(NamedTuple):
    """A query, ready for the product. Its last word is repeated to fill a multiple of 8 lanes."""

    codes: Array  # int16: for each 8 words, for each pair of dimensions, the 8 pairs of codes
    norms: Singles  # as shares of `max_norm`
    mass: Singles  # 0 in the repeats
    size: int
    max_norm: float  # no point of the query or the corpus is longer
    max_cost: float  # of two such points
    squared: bool


class CostTable(NamedTuple):
    """The quantised costs from some words to each lane of one query."""

    costs: Array  # uint16, a row for each of those words
    words: Array  # by row
    rows: Array  # by word; valid only where `words` points back
    size: Ints  # how many rows there are


@kernel
def quantise(bags: Bags, codes: Array, norms: Floats) -> None:
    dimension = bags.vectors32.shape[1]
    for word in range(len(norms)):
        square = 0.0
        for k in range(dimension):
            value = bags.vectors64[word, k] if len(bags.vectors64) else bags.vectors32[word, k]
            square += value * value
        norm = math.sqrt(square)
        norms[word], scale = norm * bags.scales[word], CODE_SCALE / max(norm, 1e-150)
        for k in range(dimension):
            value = bags.vectors64[word, k] if len(bags.vectors64) else bags.vectors32[word, k]
            codes[word, k] = np.rint(value * scale)


@step
def pack_query(
    query: Gathered, size: int, dimension: int, max_norm: float, ground: GroundCost, into: PackedQuery
) -> PackedQuery:
    width, depth, even = padded(size, SINGLES), padded(dimension, DOUBLES), padded(dimension, 2)
    for j in range(size):
        max_norm = max(max_norm, _norm(query.points[j * depth :], depth))
    for j in range(width):
        point = query.points[min(j, size - 1) * depth :]
        norm, lane = _norm(point, depth), into.codes[(j & -SINGLES) * even + 2 * (j % SINGLES) :]
        into.norms[j], into.mass[j] = norm / max_norm, query.mass[j] if j < size else 0.0
        scale = CODE_SCALE / max(norm, 1e-150)
        for k in range(even):
            lane[np.uint64((k & -2) * SINGLES + (k & 1))] = np.rint(point[k] * scale)
    max_cost = ground.scale * 2 * max_norm * (2 * max_norm if ground.squared else 1.0)
    return PackedQuery(into.codes, into.norms, into.mass[:width], size, max_norm, max_cost, ground.squared)


@inline
def _norm(point: Floats, depth: int) -> float:
    sums = splat(0.0)
    for k in range(0, depth, DOUBLES):
        sums = simd.multiply_add(load(point, k), load(point, k), sums)
    return math.sqrt(simd.total(sums))


@step
def tabulate(table: CostTable, quantised: Quantised, query: PackedQuery, words: Array) -> None:
    """Give each of these words a row, if it has none. A full table starts afresh."""
    width = len(query.mass)
    first = last = table.size[0] if (table.size[0] + len(words)) * width <= len(table.costs) else 0
    for word in words:
        if table.rows[word] >= last or table.words[table.rows[word]] != word:
            table.rows[word], table.words[last], last = last, word, last + 1
    table.size[0] = last
    _fill_rows(quantised, query, table.words[first:last], table.costs[first * width :])


@inline
def _fill_rows(quantised: Quantised, query: PackedQuery, words: Array, costs: Array) -> None:
    """8 words by 8 lanes at a time, repeating the last word at the end."""
    codes, depth, width, last = quantised.codes, quantised.codes.shape[1], len(query.mass), len(words) - 1
    error, zero = math.sqrt(depth) / (2 * CODE_SCALE), splat(np.int32(0))
    slack = 2 * error + error * error + 1e-6  # of a cosine
    for i in range(0, len(words), 8):
        low, high = _four_rows(words, i, last, depth), _four_rows(words, i + 4, last, depth)
        for j in range(0, width, SINGLES):
            low_sums = high_sums = (zero, zero, zero, zero)
            for k in range(depth // 2):
                simd.prefetch(codes, low[0] + 16 * depth + 16 * k)  # the block after next, in a full table
                lanes = load(query.codes, j * depth + k * SHORTS)
                low_sums = _add_products(low_sums, codes, low, 2 * k, lanes)
                high_sums = _add_products(high_sums, codes, high, 2 * k, lanes)
            for row, dots in enumerate(low_sums + high_sums, i):
                if row <= last:
                    norm = quantised.norms[words[row]] * (1 / query.max_norm)
                    simd.store_uint16(costs, row * width + j, _to_costs(dots, slack, norm, query, j))


@inline
def _four_rows(words: Array, i: int, last: int, depth: int) -> tuple[int, ...]:
    a, b, c, d = min(i, last), min(i + 1, last), min(i + 2, last), min(i + 3, last)
    return words[a] * depth, words[b] * depth, words[c] * depth, words[d] * depth


@inline
def _add_products(
    sums: simd.Vectors, codes: Array, rows: tuple[int, ...], k: int, lanes: simd.Vector
) -> simd.Vectors:
    return (
        add_pair_products(simd.splat_pair(codes, rows[0] + k), lanes, sums[0]),
        add_pair_products(simd.splat_pair(codes, rows[1] + k), lanes, sums[1]),
        add_pair_products(simd.splat_pair(codes, rows[2] + k), lanes, sums[2]),
        add_pair_products(simd.splat_pair(codes, rows[3] + k), lanes, sums[3]),
    )


@inline
def _to_costs(dots: simd.Vector, slack: float, norm: float, query: PackedQuery, j: int) -> simd.Vector:
    # For points of lengths r and s in the unit ball, ‖x − y‖² / 4 = ((r − s) / 2)² + r · s · (1 − cos) / 2.
    scale, offset = splat(np.float32(-0.5 / CODE_SCALE**2)), splat(np.float32(0.5 - 0.5 * slack))
    turn = simd.maximum(simd.multiply_add(simd.to_singles(dots), scale, offset), splat(np.float32(0)))
    r, s = splat(np.float32(norm)), load(query.norms, j)
    half_gap = (r - s) * splat(np.float32(0.5))
    share = simd.multiply_add(half_gap, half_gap, r * s * turn)
    return (share if query.squared else simd.sqrt(share)) * splat(np.float32(TOP_COST))
