"""Three ways to sum each bag's gains by mass, and so to bound it. radii.py defines the bound."""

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
    """For each word, the bags that hold it, in order. The last word stands for all later ones: it has none."""

    starts: Ints
    items: Array


@step
def scan(
    starts: Ints, words: Array, shares: Array, gains: Array, signature: Signature, bounds: Array
) -> None:
    """Bound the bags that start at `starts`, for one query."""
    unit = signature.unit / WHOLE_SHARE
    for bag in range(len(starts) - 1):
        total = 0
        for entry in range(starts[_Unsigned(bag)], starts[_Unsigned(bag + 1)]):
            total += np.int64(shares[_Unsigned(entry)]) * np.int64(gains[words[_Unsigned(entry)]])
        bounds[_Unsigned(bag)] = np.int32(max(signature.base - total * unit, 0.0))


@inline
def lane_of(query: int) -> int:
    """In a scan's vectors, the even queries come before the odd ones."""
    return query // 2 + query % 2 * SHORTS


@step
def scan_together(
    starts: Ints, words: Array, shares: Array, gains: Array, lanes: Array, bounds: Array
) -> None:
    """`scan` for 32 queries at once, each with a byte in every row of `gains` and a row of `bounds`.

    `lanes` holds their bases, then 256 times their units rounded up, then space for 16 bags' bounds.
    """
    tile, count = lanes[2 * LANES :], len(starts) - 1
    for first in range(0, count, SHORTS):
        for bag in range(first, min(first + SHORTS, count)):
            start, stop = starts[_Unsigned(bag)], starts[_Unsigned(bag + 1)]
            even = odd = splat(np.uint16(stop - start))  # each product is rounded down by less than 1
            for entry in range(start, stop):
                simd.prefetch(gains, np.int64(words[_Unsigned(min(entry + 24, len(words) - 1))]) * LANES)
                share, row = (
                    splat(shares[_Unsigned(entry)]),
                    simd.load_high_bytes(gains, words[_Unsigned(entry)] * LANES),
                )
                even = simd.add_saturated(even, simd.multiply_high(row[0], share))
                odd = simd.add_saturated(odd, simd.multiply_high(row[1], share))
            for at, sums in ((0, even), (SHORTS, odd)):
                loss = simd.add_saturated(
                    simd.multiply_high(sums, load(lanes, LANES + at)), splat(np.uint16(2))
                )
                store(tile, (bag - first) * LANES + at, simd.subtract_saturated(load(lanes, at), loss))
        for query in range(len(bounds)):
            lane = lane_of(query)
            for at in range(SHORTS):
                bounds[_Unsigned(query), _Unsigned(first + at)] = tile[_Unsigned(at * LANES + lane)]


@step
def read_postings(
    postings: Postings,
    items: Array,
    gains: Array,
    first: int,
    stop: int,
    sums: Array,
    touched: Array,
    count: int,
) -> int:
    """Add the gains of a list's words to the sums of their bags, and clear them so that none counts twice.

    Bags that get their first gain are appended to `touched`. Return how many that then holds.
    """
    for item in items:
        word = item & WORD_MASK
        gain, gains[word], row = gains[word], 0, min(word, len(postings.starts) - 2)
        for posting in postings.items[postings.starts[row] : postings.starts[row + 1] if gain else 0]:
            bag = posting >> POSTING_SHARE_BITS
            if bag >= stop:
                break
            if bag >= first:
                touched[_Unsigned(count)] = bag
                count += sums[_Unsigned(bag)] == 0
                sums[_Unsigned(bag)] += gain * (posting & WHOLE_POSTING)
    return count
