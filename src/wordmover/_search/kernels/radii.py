"""From a query's near words to a bound on every bag.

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

_FINDING = 16  # finding a word's postings takes about as long as reading so many
_RARE_SHARE = 0.25  # of the mass of a bag that is nearly a hit: what a gain for all rare words costs us
_ROOTS = np.ceil(np.sqrt(np.arange(255**2 + 1))).astype(np.uint8)


class NearWords(NamedTuple):
    stored: Lists
    extra: Lists  # computed for this batch
    rows: Ints  # by word of the queries: its row among the stored lists and then the extra ones, or −1
    common: int  # words from this number on are rare


class Circles(NamedTuple):
    """For each word of one query."""

    mass: Floats
    norms: Floats  # as shares of `max_norm`
    radii: Floats
    gaps: Floats  # its gain from a rare word that is not in its list
    next_radii: Floats  # after its next widening
    rows: Ints
    lengths: Ints  # how much of its list may lie inside the radius
    next_lengths: Ints
    steps: Ints  # how many more postings the next widening would read
    heap: Heap  # of those widenings, the best buy first


class Signature(NamedTuple):
    base: float  # the bound of a bag that has no gain
    unit: float
    rare_gain: int  # of every rare word that is in no list
    rare_cap: int


@step
def start_circles(circles: Circles, queries: Bags, query: Query, rows: Ints) -> None:
    start, total = queries.starts[query.number], 0.0
    for j in range(query.size):
        word = queries.words[start + j]
        circles.mass[j] = mass_at(queries, start + j)
        circles.norms[j], circles.rows[j] = queries.norms[word] / query.max_norm, rows[word]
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
    """The least cost from a point of this norm to any point of the corpus at this level."""
    turn = level / 256
    other = max(norm * (1 - turn), query.shortest)
    share = 0.25 * (other - norm) ** 2 + 0.5 * other * norm * turn
    return TOP_COST * (share if query.squared else math.sqrt(share))


@step
def widest_radii(circles: Circles, near: NearWords, query: Query) -> Signature:
    """Let each radius reach its common floor, unless that lifts the gain of all rare words too far."""
    size, mass, radii, gaps = query.size, circles.mass, circles.radii, circles.gaps
    for j in range(size):
        items, floor, rare_floor = list_at(near, circles.rows[j])
        length = circles.lengths[j] = min(len(items), int(2 * mass[j] * size * len(items)))
        if length < len(items):  # a light word adds little to the bound, however far it reaches
            floor = min(floor, items[length] >> WORD_BITS)
        radii[j] = least_cost(floor, circles.norms[j], query)
        gaps[j] = max(radii[j] - least_cost(rare_floor, circles.norms[j], query), 0.0)
    widest = 0.0
    for j in range(size):  # the greatest gap that enough of the query's mass shares
        sharing = 0.0
        for other in range(size if gaps[j] > widest else 0):
            sharing += mass[other] * (gaps[other] >= gaps[j])
        widest = gaps[j] if sharing >= _RARE_SHARE else widest
    for j in range(size):
        radii[j], gaps[j] = radii[j] - max(gaps[j] - widest, 0.0), min(gaps[j], widest)
    return _signature(circles, size)


@step
def cheapest_radii(
    circles: Circles, near: NearWords, query: Query, starts: Ints, wanted: float, budget: int
) -> tuple[Signature, int]:
    """Widen first the radii that buy the most bound for the fewest postings, until it is as high as wanted.

    `starts` are those of the postings. Also return how many are inside the radii: at most the budget.
    """
    heap, base, spent = circles.heap, 0.0, 0
    heap.items[0] = 0
    for j in range(query.size):  # all the lists' heads are fetched side by side, and then what they point to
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
    """Plan a circle's next step: about twice as many words, and all those of the last one's level."""
    items, floor, rare_floor = list_at(near, circles.rows[j])
    level, length, postings = min(floor, rare_floor), circles.lengths[j], 0
    while length < len(items) and items[length] >> WORD_BITS < level:
        if length > 2 * circles.lengths[j] and items[length] >> WORD_BITS > items[length - 1] >> WORD_BITS:
            level = items[length] >> WORD_BITS
        else:
            word = min(items[length] & WORD_MASK, len(starts) - 2)
            postings += starts[word + 1] - starts[word] + _FINDING
            length += 1
    radius = min(least_cost(level, circles.norms[j], query), query.top)
    circles.next_lengths[j], circles.next_radii[j], circles.steps[j] = length, radius, postings
    if radius > circles.radii[j]:
        push(circles.heap, postings / (circles.mass[j] * (radius - circles.radii[j])), j)


@step
def _signature(circles: Circles, size: int) -> Signature:
    base, widest, gain, cap = 0.0, 1.0, 0.0, 0.0
    for j in range(size):
        base, widest = base + circles.mass[j] * circles.radii[j], max(widest, circles.radii[j])
        gain, cap = max(gain, circles.gaps[j]), cap + circles.mass[j] * circles.gaps[j]
    unit = widest / 254
    return Signature(base, unit, math.ceil(gain / unit), cap_byte(256 * cap / unit))


@inline
def cap_byte(cap: float) -> int:
    return int(np.int64(_ROOTS[min(np.uint64(math.ceil(cap)), np.uint64(255**2))]))


@step
def spread_gains(
    circles: Circles, near: NearWords, query: Query, unit: float, table: Array, stride: int
) -> None:
    """Raise the gain and the cap of every listed word inside a radius."""
    for j in range(query.size):
        if not circles.lengths[j]:
            continue
        level, gain, cap, rare_cap = -1, 0, 0, 0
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
            at, cap_at = np.uint64(2 * word * stride), np.uint64(2 * word * stride + 1)
            table[at] = max(table[at], gain)
            before = int(np.int64(table[cap_at]))
            table[cap_at] = cap_byte(before * before + (cap if word < near.common else rare_cap))
