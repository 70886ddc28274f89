"""Word-to-word costs that are never too high, from an integer matrix product of codes.

A level is the least cost that two codes allow, given their slack, as a share of the greatest possible
cost and rounded down to 16 bits.
"""

import numpy as np

from wordmover._search.kernels.codes import CODE_SCALE, Probe, Sketch
from wordmover._support.arrays import Array, Singles
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.exact import Bags
from wordmover._transport.kernels.simd import SHORTS, SINGLES, add_pair_products, load, splat, splat_pair

Index = np.uint64  # unsigned, which spares Numba's test for a negative index
_ZERO = np.float32(0)
TOP_LEVEL = 65_535
MARGIN = 2.0**-14  # of the greatest cost: a thousand float32 roundings, where a bound makes a few dozen


@kernel
def fill_table(
    bags: Bags, sketch: Sketch, probe: Probe, words: Array, table: Array, nearest: Singles, halt: Array
) -> None:
    """For each word, its levels, and its least cost times its weight. A short table is just scratch."""
    width, per_weight = len(probe.mass), 1 / (probe.heaviest * TOP_LEVEL)
    for start in range(0, len(words), SINGLES):
        block = words[start : start + SINGLES]
        levels = table[start * width :] if len(table) >= len(words) * width else table
        fill_levels(sketch, probe, block, levels)
        for i in range(len(block)):
            lowest = simd.load_levels(levels, i * width)
            for j in range(SINGLES, width, SINGLES):
                lowest = simd.minimum(lowest, simd.load_levels(levels, i * width + j))
            weighted = bags.weights[block[i]] * per_weight * simd.least(lowest)
            nearest[block[i]] = weighted if weighted > 1e-30 else 0.0  # a denormal might round up
        if simd.is_set(halt):
            return


@kernel
def bound_by_nearest(
    bags: Bags, sketch: Sketch, heaviest: float, nearest: Singles, first: int, bounds: Singles
) -> None:
    """For each bag from `first` on, the cost if every word could go to its nearest query word."""
    counts, words, totals, count = bags.counts, bags.words, sketch.totals, len(sketch.totals)
    bag, at = first, bags.starts[min(first, count)]
    while bag < count:
        size = bags.starts[bag + 1] - at
        scale = heaviest * (1 - size * 2.0**-23)  # a float32 sum drifts with its length
        # Bags are sorted by size, so nearly always four of one size can be summed side by side.
        is_four = bag + 4 <= count and bags.starts[bag + 4] - at == 4 * size
        gap, sum0, sum1, sum2, sum3 = size if is_four else 0, _ZERO, _ZERO, _ZERO, _ZERO
        for entry in range(at, at + size):
            sum0 += _term(counts, words, nearest, entry)
            sum1 += _term(counts, words, nearest, entry + gap)
            sum2 += _term(counts, words, nearest, entry + 2 * gap)
            sum3 += _term(counts, words, nearest, entry + 3 * gap)
        bounds[Index(bag)] = sum0 * scale / totals[Index(bag)]
        if is_four:
            bounds[Index(bag + 1)] = sum1 * scale / totals[Index(bag + 1)]
            bounds[Index(bag + 2)] = sum2 * scale / totals[Index(bag + 2)]
            bounds[Index(bag + 3)] = sum3 * scale / totals[Index(bag + 3)]
        bag, at = (bag + 4, at + 4 * size) if is_four else (bag + 1, at + size)


@inline
def _term(counts: Singles, words: Array, nearest: Singles, entry: int) -> np.float32:
    term: np.float32 = counts[Index(entry)] * nearest[words[Index(entry)]]
    return term


@step
def fill_levels(sketch: Sketch, probe: Probe, words: Array, levels: Array) -> None:
    """One row of levels for each word: 8 words by 8 lanes at a time, repeating the last word at the end."""
    codes, depth, width, last = sketch.codes, sketch.codes.shape[1], len(probe.mass), len(words) - 1
    zero = splat(np.int32(0))
    for i in range(0, len(words), 8):
        low, high = _four_rows(words, i, last, depth), _four_rows(words, i + 4, last, depth)
        for j in range(0, width, SINGLES):
            low_sums = high_sums = (zero, zero, zero, zero)
            for k in range(depth // 2):
                simd.prefetch(codes, low[0] + 16 * depth + 16 * k)  # the table's block after next
                lanes = load(probe.panel, j * depth + k * SHORTS)
                low_sums = _add_products(low_sums, codes, low, 2 * k, lanes)
                high_sums = _add_products(high_sums, codes, high, 2 * k, lanes)
            for row, dots in enumerate(low_sums + high_sums, i):
                if row <= last:
                    radius = sketch.radii[words[row]] * (1 / probe.reach)
                    simd.store_levels(levels, row * width + j, _to_levels(dots, radius, probe, j))


@inline
def _four_rows(words: Array, i: int, last: int, depth: int) -> tuple[int, ...]:
    return (
        words[min(i, last)] * depth,
        words[min(i + 1, last)] * depth,
        words[min(i + 2, last)] * depth,
        words[min(i + 3, last)] * depth,
    )


@inline
def _add_products(
    sums: simd.Vectors, codes: Array, rows: tuple[int, ...], k: int, lanes: simd.Vector
) -> simd.Vectors:
    return (
        add_pair_products(splat_pair(codes, rows[0] + k), lanes, sums[0]),
        add_pair_products(splat_pair(codes, rows[1] + k), lanes, sums[1]),
        add_pair_products(splat_pair(codes, rows[2] + k), lanes, sums[2]),
        add_pair_products(splat_pair(codes, rows[3] + k), lanes, sums[3]),
    )


@inline
def _to_levels(dots: simd.Vector, radius: float, probe: Probe, j: int) -> simd.Vector:
    # (1 - cos) / 2 is WRD's share. WMD's is ‖x - y‖ / 2 = √(((r - s) / 2)² + r · s · (1 - cos) / 2).
    scale, offset = splat(np.float32(-0.5 / CODE_SCALE**2)), splat(np.float32(0.5 - 0.5 * probe.slack))
    share = simd.maximum(simd.multiply_add(simd.to_singles(dots), scale, offset), splat(np.float32(0)))
    if not probe.rotate:
        r, s = splat(np.float32(radius)), load(probe.radii, j)
        half_gap = (r - s) * splat(np.float32(0.5))
        share = simd.sqrt(simd.multiply_add(half_gap, half_gap, r * s * share))
    return share * splat(np.float32(TOP_LEVEL))
