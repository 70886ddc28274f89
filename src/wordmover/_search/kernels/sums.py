"""Three ways to sum each bag's gains into a lower bound. radii.py defines the bound and the table.

A sum is in 256ths of the signature's unit. It may saturate at the top of uint16, since no bag gains more.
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
TILE = 2 * LANES  # bags whose sums are written together
_AHEAD = 1024  # entries to prefetch; hardware prefetching alone leaves a scan idle half the time
FETCHED = 6  # how many words ahead in a list the postings are prefetched
RUN = 2048  # entries whose terms are computed together
# A posting is `bag << 11 | share`. For a one-sided metric, the low bits hold the word's count instead.
POSTING_SHARE_BITS = 11
WHOLE_POSTING = (1 << POSTING_SHARE_BITS) - 1
_Unsigned = np.uint64  # an unsigned index skips Numba's check for negative indices


class Postings(NamedTuple):
    """For each word, the bags that hold it, in order. An empty last word stands for all later ones."""

    starts: Ints
    items: Array


@inline
def factor_of(signature: Signature) -> int:
    """Return the factor, rounded up, for which `sum * factor >> 16` is in the units of quantised costs."""
    return math.ceil(signature.unit * 256.2)  # over 256, since a whole share is just under a power of 2


@inline
def base_of(signature: Signature) -> int:
    """Return the value that sums are subtracted from: the base less 1, as `to_bounds` rounds sums down."""
    return max(int(signature.base) - 1, 0)


@inline
def to_bounds(sums: simd.Vector, bases: simd.Vector, factors: simd.Vector) -> simd.Vector:
    return simd.subtract_saturated(bases, simd.multiply_high(sums, factors))


@inline
def _terms(gains: simd.Vector, caps: simd.Vector, shares: simd.Vector) -> simd.Vector:
    """Return each word's gain times its share, up to its cap. Gains and caps come in the high bytes."""
    return simd.minimum(simd.multiply_high(gains, shares), simd.square_high_bytes(caps))


@step
def scan(
    starts: Ints, words: Array, shares: Array, table: Array, signature: Signature, terms: Array, bounds: Array
) -> None:
    """Bound the bags that start at `starts`, for one query. `terms` must hold `RUN` entries plus one bag."""
    base = base_of(signature)
    factor = factor_of(signature)
    first = 0
    count = len(starts) - 1
    while first < count:
        size = starts[first + 1] - starts[first]
        stop = min(first + 1 + RUN // size, count)
        offset = starts[first]
        while stop > first + 1 and starts[stop - 1] - offset > RUN:
            stop = (first + stop + 1) // 2
        _fill_terms(words[offset : starts[stop]], shares[offset:], table, terms)
        for bag in range(first, stop):
            simd.prefetch(starts, bag + _AHEAD // 4)
            simd.prefetch(bounds, bag + _AHEAD // 4)
            at, end = starts[_Unsigned(bag)] - offset, starts[_Unsigned(bag + 1)] - offset
            size = end - at
            sums = splat(np.uint16(0))
            while end - at > SHORTS:
                sums = simd.add_saturated(sums, load(terms, at))
                at = at + SHORTS
            sums = simd.add_saturated(sums, simd.first_lanes(load(terms, at), end - at))
            total = simd.total_short(sums) + size  # each term is rounded down by less than 1
            bounds[_Unsigned(bag)] = max(base - (total * factor >> 16), 0)
        first = stop


@inline
def _fill_terms(words: Array, shares: Array, table: Array, terms: Array) -> None:
    whole = len(words) & -SHORTS
    for at in range(0, whole, SHORTS):
        simd.prefetch(words, at + _AHEAD)
        simd.prefetch(shares, at + _AHEAD)
        gains, caps = simd.look_up_pairs(table, words, at)
        store(terms, at, _terms(gains, caps, load(shares, at)))
    for at in range(whole, len(words)):
        gain, cap = np.int64(table[2 * words[at]]), np.int64(table[2 * words[at] + 1])
        terms[at] = min(gain * shares[at] >> 8, cap * cap)


@step
def scan_together(starts: Ints, words: Array, shares: Array, table: Array, tile: Array, rows: Array) -> None:
    """Sum the gains for 32 queries at once, each into one of the `rows`. `row_to_bounds` reads those.

    Sums are rounded up to bytes, to halve their memory. Of every 64 bags, bag i shares a uint16 with bag
    i + 32. `tile` has space for the sums of 64 bags.
    """
    count = len(starts) - 1
    last = len(words) - 1
    for first in range(0, count, TILE):
        for bag in range(first, min(first + TILE, count)):
            start, stop = starts[_Unsigned(bag)], starts[_Unsigned(bag + 1)]
            sums = simd.doubled(splat(np.uint16(stop - start + 255)))  # a term is rounded down by less than 1
            later = words[max(min(_AHEAD // 4, last - stop), 0) :]
            simd.prefetch(words, start + _AHEAD)
            simd.prefetch(words, start + _AHEAD + SHORTS)
            simd.prefetch(shares, start + _AHEAD)
            simd.prefetch(rows, bag % LANES * rows.shape[1] + first // 2 + LANES)
            for entry in range(start, stop):
                simd.prefetch(table, np.int64(later[_Unsigned(entry)]) * 2 * LANES)
                gains, caps = simd.load_high_bytes(table, words[_Unsigned(entry)] * 2 * LANES)
                share = simd.doubled(splat(shares[_Unsigned(entry)]))
                sums = simd.add_saturated(sums, _terms(gains, caps, share))
            store(tile, (bag - first) * LANES, sums)
        for at in range(0, LANES**2, SHORTS):
            store(tile, at, simd.pair_high_bytes(load(tile, at), load(tile, at + LANES**2)))
        for quarter in range(4):
            lane, pair = quarter % 2 * SHORTS, quarter // 2 * SHORTS
            simd.transpose(tile[pair * LANES + lane :], rows[lane, first // 2 + pair :], rows.shape[1])


@inline
def row_to_bounds(row: Array, count: int, base: int, factor: int, bounds: Array) -> None:
    bases, factors = simd.doubled(splat(np.uint16(base))), simd.doubled(splat(np.uint16(factor)))
    for first in range(0, count, TILE):
        simd.prefetch(row, first // 2 + _AHEAD)
        earlier, later = simd.load_high_bytes(row, first // 2)
        store(bounds, first, to_bounds(earlier, bases, factors))
        store(bounds, first + LANES, to_bounds(later, bases, factors))


@inline
def read_postings(
    postings: Postings,
    items: Array,
    table: Array,
    part: tuple[int, int],
    sums: Array,
    noted: tuple[Array, Array],
    count: int,
) -> int:
    """Add the gains of a list's words to their bags' sums, and clear each gain so that it counts once.

    If `count` is −1, `sums` is updated directly. Otherwise each posting's bag and term are appended to
    `noted`, and the new count is returned. The caller then adds the terms, once the sums have been
    prefetched.
    """
    for place in range(len(items)):
        word = items[place] & WORD_MASK
        gain, cap = np.int64(table[2 * word]), np.int64(table[2 * word + 1])
        table[2 * word] = table[2 * word + 1] = 0
        fetch_postings(postings, items[min(place + FETCHED, len(items) - 1)])
        if not gain:
            continue
        start, stop = postings_from(postings, word, part[0])
        for posting in postings.items[start:stop]:
            bag = _Unsigned(posting >> POSTING_SHARE_BITS)
            if bag >= _Unsigned(part[1]):
                break
            term = min(gain * (posting & WHOLE_POSTING) + 7 >> 3, cap * cap)
            if count >= 0:
                simd.prefetch(sums, bag)
                noted[0][_Unsigned(count)] = bag
                noted[1][_Unsigned(count)] = term
                count += 1
            else:
                sums[bag] = min(sums[bag] + term, 0xFFFF)
    return count


@inline
def fetch_postings(postings: Postings, item: int) -> None:
    """Prefetch the first postings of the word in a list item."""
    start = postings.starts[min(item & WORD_MASK, len(postings.starts) - 2)]
    simd.prefetch(postings.items, start)
    simd.prefetch(postings.items, start + 16)


@inline
def postings_from(postings: Postings, word: int, bag: int) -> tuple[int, int]:
    """Return the start and stop of a word's postings, skipping those of bags before `bag`."""
    at = min(word, len(postings.starts) - 2)
    low, high = postings.starts[at], postings.starts[at + 1]
    stop = high
    key = bag << POSTING_SHARE_BITS
    while bag and low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if postings.items[middle] < key else (low, middle)
    return low, stop
