"""Three ways to sum each bag's gains, and so to bound it. radii.py defines the bound and the table.

A sum is in 256ths of the signature's unit. It may stop at the top of uint16, since no bag gains more.
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.near_words import WORD_MASK
from wordmover._search.kernels.radii import Signature
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.simd import BYTES, SHORTS, load, splat, store

WHOLE_SHARE = 65_535
LANES = BYTES  # queries in one scan
POSTING_SHARE_BITS = 11  # a posting has its share in its low bits, rounded up, and its bag in the others
WHOLE_POSTING = (1 << POSTING_SHARE_BITS) - 1
_Unsigned = np.uint64  # spares Numba's test for a negative index


class Postings(NamedTuple):
    """For each word, the bags that hold it, in order. An empty last word stands for all later ones."""

    starts: Ints
    items: Array


@inline
def factor_of(signature: Signature) -> int:
    """A sum, times this and over 65,536, is in the units of quantised costs. It is rounded up."""
    return math.ceil(signature.unit * 256.2)  # a whole share is a little less than a power of 2


@inline
def to_bounds(sums: simd.Vector, bases: simd.Vector, factors: simd.Vector) -> simd.Vector:
    return simd.subtract_saturated(bases, simd.multiply_high(sums, factors) + splat(np.uint16(1)))


@step
def scan(
    starts: Ints, words: Array, shares: Array, table: Array, signature: Signature, bounds: Array
) -> None:
    """Bound the bags that start at `starts`, for one query."""
    base, factor, bag, count = int(signature.base) - 1, factor_of(signature), 0, len(starts) - 1
    while bag < count:
        # Bags are sorted by size, so nearly always two of one size can be summed side by side.
        start, stop = starts[_Unsigned(bag)], starts[_Unsigned(bag + 1)]
        is_pair = bag + 1 < count and starts[_Unsigned(bag + 2)] - stop == stop - start
        gap, one, other = (stop - start) * is_pair, 0, 0
        for entry in range(start, stop):
            one += _gain(words, shares, table, entry)
            other += _gain(words, shares, table, entry + gap)
        bounds[_Unsigned(bag)] = max(base - (one * factor >> 24), 0)
        bounds[_Unsigned(bag + is_pair)] = max(base - (other * factor >> 24), 0)
        bag += 1 + is_pair


@inline
def _gain(words: Array, shares: Array, table: Array, entry: int) -> int:
    at = 2 * np.int64(words[_Unsigned(entry)])
    gain: int = np.int64(shares[_Unsigned(entry)]) * np.int64(table[_Unsigned(at)])
    return min(gain, int(np.int64(table[_Unsigned(at + 1)]) << 16))


@inline
def lane_of(query: int) -> int:
    """In a scan's vectors, the even queries come before the odd ones."""
    return query // 2 + query % 2 * SHORTS


@step
def scan_together(
    starts: Ints, words: Array, shares: Array, table: Array, lanes: Array, bounds: Array
) -> None:
    """`scan` for 32 queries at once, each with a row of `bounds`.

    `lanes` holds their bases, then their factors, then space for the bounds of 16 bags.
    """
    tile, count, last = lanes[2 * LANES :], len(starts) - 1, len(words) - 1
    for first in range(0, count, SHORTS):
        for bag in range(first, min(first + SHORTS, count)):
            start, stop = starts[_Unsigned(bag)], starts[_Unsigned(bag + 1)]
            even = odd = splat(np.uint16(stop - start))  # each product is rounded down by less than 1
            ahead = min(48, last - stop)
            for entry in range(start, stop):
                simd.prefetch(table, np.int64(words[_Unsigned(max(entry + ahead, 0))]) * 2 * LANES)
                at, share = words[_Unsigned(entry)] * 2 * LANES, splat(shares[_Unsigned(entry)])
                gains, caps = simd.load_high_bytes(table, at), simd.load_high_bytes(table, at + LANES)
                even = simd.add_saturated(even, simd.minimum(simd.multiply_high(gains[0], share), caps[0]))
                odd = simd.add_saturated(odd, simd.minimum(simd.multiply_high(gains[1], share), caps[1]))
            at = (bag - first) * SHORTS
            store(tile, at, to_bounds(even, load(lanes, 0), load(lanes, LANES)))
            store(tile, at + SHORTS**2, to_bounds(odd, load(lanes, SHORTS), load(lanes, LANES + SHORTS)))
        for parity in range(2):
            simd.transpose(tile[parity * SHORTS**2 :], bounds[parity, first:], 2 * bounds.shape[1])


@inline
def read_postings(
    postings: Postings,
    items: Array,
    table: Array,
    first: int,
    stop: int,
    sums: Array,
    touched: Array,
    count: int,
) -> int:
    """Add the gains of a list's words to the sums of their bags, and clear them so that none counts twice.

    Unless `count` is −1, append to `touched` the bags that get their first gain, and return the new count.
    """
    low, high = first << POSTING_SHARE_BITS, stop << POSTING_SHARE_BITS
    for item in items:
        at, row = 2 * (item & WORD_MASK), min(item & WORD_MASK, len(postings.starts) - 2)
        gain, cap = np.int64(table[at]), np.int64(table[at + 1]) << 8
        table[at] = table[at + 1] = 0
        for posting in postings.items[postings.starts[row] : postings.starts[row + 1] if gain else 0]:
            if posting >= high:
                break
            if posting >= low:
                bag = _Unsigned(posting >> POSTING_SHARE_BITS)
                if count >= 0:
                    touched[_Unsigned(count)] = bag
                    count += sums[bag] == 0
                sums[bag] = min(sums[bag] + min(gain * (posting & WHOLE_POSTING) + 7 >> 3, cap), 0xFFFF)
    return count
