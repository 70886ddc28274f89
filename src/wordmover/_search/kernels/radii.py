"""The radius bound: a lower bound on the distance to every bag, from the query's near words.

Give query word j a radius r[j]. Its gain from a word w of the corpus is `r[j] − cost[w, j]`, or 0 outside the
radius. A flow costs at least `Σ mass[j] · r[j]`, less its gains. Word w can gain at most its own mass times
its greatest gain, and at most `Σ mass[j] · gain[w, j]`, which is its cap. So the bound needs two numbers for
each word, and both are 0 outside all the radii.

Radii are in the units of quantised costs. A gain is rounded up to a byte, in units of `Signature.unit`.
Most caps are below one unit, so a cap's byte is its square root in 256ths of a unit, rounded up.
A table has word w's gain at `2 · w · stride`, and its cap in the next byte.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from wordmover._search.kernels.near_words import END, WORD_BITS, WORD_MASK, Lists
from wordmover._search.kernels.table import TOP_COST, Query
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.exact import Bags, mass_at
from wordmover._transport.kernels.heap import Heap, pop, push

_FINDING = 16  # looking up a word's postings takes about as long as reading this many
# Rare words make up about this share of the mass of a bag that is nearly a hit. So a gain that is given to
# all rare words lowers its bound by this share of the gain.
_RARE_SHARE = 0.25
_ROOTS = np.ceil(np.sqrt(np.arange(255**2 + 1))).astype(np.uint8)


class NearWords(NamedTuple):
    stored: Lists
    extra: Lists  # computed for this batch
    rows: Ints  # by word of the queries: its row among the stored lists and then the extra ones, or −1
    common: int  # words from this number on are rare


class Circles(NamedTuple):
    """The radius around each word of one query, and the state for widening it."""

    mass: Floats
    norms: Floats  # as shares of `max_norm`
    radii: Floats
    gaps: Floats  # its gain from a rare word that is not in its list
    next_radii: Floats  # after its next widening
    rows: Ints
    lengths: Ints  # how much of its list may lie inside the radius
    next_lengths: Ints
    steps: Ints  # how many more postings the next widening would read
    heap: Heap  # the planned widenings, keyed by postings read per unit of bound gained


class Signature(NamedTuple):
    """A summary of one query's radii, which turns a bag's sum of gains into its bound."""

    base: float  # the bound of a bag that has no gain
    unit: float  # the quantised cost that a gain of 1 stands for
    rare_gain: int  # of every rare word that is in no list
    rare_cap: int


@step
def start_circles(circles: Circles, queries: Bags, query: Query, rows: Ints) -> None:
    start = queries.starts[query.number]
    total = 0.0
    for j in range(query.size):
        word = queries.words[start + j]
        circles.mass[j] = mass_at(queries, start + j)
        circles.norms[j] = queries.norms[word] / query.max_norm
        circles.rows[j] = rows[word]
        circles.radii[j] = circles.gaps[j] = circles.lengths[j] = 0
        total += circles.mass[j]
    for j in range(query.size):
        circles.mass[j] /= total


@step
def list_at(near: NearWords, row: int) -> tuple[Array, Any, Any]:
    """A list's items, and its floors for common and for rare words."""
    stored = len(near.stored.floors)
    (starts, items, floors), at = (near.stored, row) if row < stored else (near.extra, row - stored)
    return items[starts[at] : starts[at + 1]], np.int64(floors[at, 0]), np.int64(floors[at, 1])


@inline
def least_cost(level: int, norm: float, query: Query) -> float:
    """Return the least quantised cost from a point of this norm to any corpus point at this level."""
    turn = level / 256
    other = max(norm * (1 - turn), query.shortest)
    share = 0.25 * (other - norm) ** 2 + 0.5 * other * norm * turn
    return TOP_COST * (share if query.squared else math.sqrt(share))


@step
def widest_radii(circles: Circles, near: NearWords, query: Query) -> Signature:
    """Widen each radius to its list's floor for common words, unless rare words would gain too much."""
    size, mass, radii, gaps = query.size, circles.mass, circles.radii, circles.gaps
    for j in range(size):
        items, floor, rare_floor = list_at(near, circles.rows[j])
        length = circles.lengths[j] = min(len(items), int(2 * mass[j] * size * len(items)))
        if length < len(items):  # a light word adds little to the bound, however far it reaches
            floor = min(floor, items[length] >> WORD_BITS)
        radii[j] = least_cost(floor, circles.norms[j], query)
        gaps[j] = max(radii[j] - least_cost(rare_floor, circles.norms[j], query), 0.0)
    widest = 0.0
    # Find the greatest gap that is reached by at least `_RARE_SHARE` of the query's mass.
    for j in range(size):
        sharing = 0.0
        for other in range(size if gaps[j] > widest else 0):
            sharing += mass[other] * (gaps[other] >= gaps[j])
        widest = gaps[j] if sharing >= _RARE_SHARE else widest
    for j in range(size):
        radii[j] = radii[j] - max(gaps[j] - widest, 0.0)
        gaps[j] = min(gaps[j], widest)
    return _signature(circles, size)


@step
def cheapest_radii(
    circles: Circles, near: NearWords, query: Query, starts: Ints, wanted: float, budget: int
) -> tuple[Signature, int]:
    """Widen the radii greedily, by most bound gained per posting, until the base reaches `wanted`.

    `starts` are the postings' offsets. Return the signature and the cost in postings, which is at most
    `budget`.
    """
    heap = circles.heap
    base = 0.0
    spent = 0
    heap.items[0] = 0
    # Prefetch the head of every list, and then the offsets of their postings, so that the reads overlap.
    for j in range(query.size):
        if circles.rows[j] >= 0:
            simd.prefetch(list_at(near, circles.rows[j])[0], 0)
    for j in range(query.size):
        if circles.rows[j] >= 0:
            for item in list_at(near, circles.rows[j])[0][:4]:
                simd.prefetch(starts, item & WORD_MASK)
    for j in range(query.size):
        if circles.rows[j] >= 0:
            _offer_widening(circles, near, query, starts, j)
    while base < wanted and heap.items[0]:
        j = heap.items[1]
        pop(heap)
        if spent + circles.steps[j] <= budget:
            base += circles.mass[j] * (circles.next_radii[j] - circles.radii[j])
            spent += circles.steps[j]
            circles.lengths[j], circles.radii[j] = circles.next_lengths[j], circles.next_radii[j]
            _offer_widening(circles, near, query, starts, j)
    return _signature(circles, query.size), spent


@step
def _offer_widening(circles: Circles, near: NearWords, query: Query, starts: Ints, j: int) -> None:
    """Queue word j's next widening: it about doubles the words inside, and never splits a level."""
    items, floor, rare_floor = list_at(near, circles.rows[j])
    level = min(floor, rare_floor)
    length = circles.lengths[j]
    postings = 0
    while length < len(items) and items[length] >> WORD_BITS < level:
        if length > 2 * circles.lengths[j] and items[length] >> WORD_BITS > items[length - 1] >> WORD_BITS:
            level = items[length] >> WORD_BITS
        else:
            word = min(items[length] & WORD_MASK, len(starts) - 2)
            postings += starts[word + 1] - starts[word] + _FINDING
            length += 1
    radius = min(least_cost(level, circles.norms[j], query), query.top)
    circles.next_lengths[j] = length
    circles.next_radii[j] = radius
    circles.steps[j] = postings
    if radius > circles.radii[j]:
        push(circles.heap, postings / (circles.mass[j] * (radius - circles.radii[j])), j)


@step
def _signature(circles: Circles, size: int) -> Signature:
    base, widest, gain, cap = 0.0, 1.0, 0.0, 0.0
    for j in range(size):
        base = base + circles.mass[j] * circles.radii[j]
        widest = max(widest, circles.radii[j])
        gain = max(gain, circles.gaps[j])
        cap = cap + circles.mass[j] * circles.gaps[j]
    unit = widest / 254
    return Signature(base, unit, math.ceil(gain / unit), cap_byte(256 * cap / unit))


@inline
def cap_byte(cap: float) -> int:
    """Encode a cap as a byte: its square root, rounded up."""
    return int(np.int64(_ROOTS[min(np.uint64(math.ceil(cap)), np.uint64(255**2))]))


@step
def spread_gains(
    circles: Circles, near: NearWords, query: Query, unit: float, table: Array, stride: int
) -> None:
    """Raise the gain and the cap of every listed word inside a radius."""
    for j in range(query.size):
        if not circles.lengths[j]:
            continue
        level = -1
        gain = 0
        cap = 0
        rare_cap = 0
        items = list_at(near, circles.rows[j])[0][: circles.lengths[j]]
        for place, item in enumerate(items):
            simd.prefetch(table, 2 * (items[np.uint64(min(place + 48, len(items) - 1))] & WORD_MASK) * stride)
            if item >> WORD_BITS != level:
                level = item >> WORD_BITS
                inside = (circles.radii[j] - least_cost(level, circles.norms[j], query)) / unit
                if inside <= 0 or item == END:
                    break
                gain, cap = math.ceil(inside), math.ceil(256 * circles.mass[j] * inside)
                rare_cap = math.ceil(256 * circles.mass[j] * max(inside - circles.gaps[j] / unit, 0.0))
            word = item & WORD_MASK
            at = np.uint64(2 * word * stride)
            cap_at = np.uint64(2 * word * stride + 1)
            table[at] = max(table[at], gain)
            before = int(np.int64(table[cap_at]))
            table[cap_at] = cap_byte(before * before + (cap if word < near.common else rare_cap))
