"""From a query's near words to a bound on every bag.

Give query word j a radius r[j], and give each word w of the corpus the gain `max_j (r[j] − cost[w, j])`, or
0 if it is inside no radius. The radii and minus the gains are feasible dual potentials. So a bag is at least
`Σ mass[j] · r[j] − Σ mass[w] · gain[w]` away, and only words with a gain need be read.

Radii are in the units of quantised costs. Gains are rounded up to a byte, in units of `Signature.unit`.
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.heap import Heap, pop, push
from wordmover._search.kernels.near_words import END, WORD_BITS, WORD_MASK, Lists
from wordmover._search.kernels.table import TOP_COST, Query
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.jit import inline, step
from wordmover._transport.kernels.exact import Bags

_FINDING = 8  # finding a word's postings takes about as long as reading so many
_RARE_SHARE = 0.25  # of the mass of a bag that is nearly a hit: what a gain for all rare words costs us


class NearWords(NamedTuple):
    stored: Lists
    extra: Lists  # computed for this batch
    rows: Ints  # by word of the queries: its row among the stored lists and then the extra ones, or −1
    common: int  # words from this number on are rare


class Circles(NamedTuple):
    """For each word of one query."""

    mass: Floats
    norms: Floats  # as shares of `max_norm`
    rows: Ints
    radii: Floats
    lengths: Ints  # how much of its list lies inside the radius
    next_radii: Floats  # after its next widening
    next_lengths: Ints
    steps: Ints  # how many more postings that would read


class Signature(NamedTuple):
    base: float  # the bound of a bag that has no gain
    unit: float
    rare_gain: int  # of every rare word that is in no list


@step
def start_circles(circles: Circles, queries: Bags, query: Query, rows: Ints) -> None:
    start, total = queries.starts[query.number], 0.0
    for j in range(query.size):
        word = queries.words[start + j]
        circles.mass[j] = queries.counts[start + j] * queries.weights[word]
        circles.norms[j], circles.rows[j] = queries.norms[word] / query.max_norm, rows[word]
        circles.radii[j], circles.lengths[j], total = 0.0, 0, total + circles.mass[j]
    for j in range(query.size):
        circles.mass[j] /= total


@inline
def list_at(near: NearWords, row: int) -> tuple[Array, Array]:
    """A list's items and its two floors."""
    lists, at = (
        (near.stored, row) if row < len(near.stored.items) else (near.extra, row - len(near.stored.items))
    )
    return lists.items[at], lists.floors[at]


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
    size, radii, gaps = query.size, circles.radii, circles.steps
    for j in range(size):
        items, floors = list_at(near, circles.rows[j])
        radii[j] = least_cost(floors[0], circles.norms[j], query)
        gaps[j] = math.ceil(max(radii[j] - least_cost(floors[1], circles.norms[j], query), 0.0))
        circles.lengths[j] = len(items)
    rare_gain = 0
    for j in range(size):  # the greatest gap that enough of the query's mass shares
        sharing = 0.0
        for other in range(size):
            sharing += circles.mass[other] * (gaps[other] >= gaps[j])
        rare_gain = max(rare_gain, gaps[j] if sharing >= _RARE_SHARE else 0)
    for j in range(size):
        radii[j] = max(radii[j] - max(gaps[j] - rare_gain, 0), 0.0)
    base, unit, _ = signature_of(circles, size)
    return Signature(base, unit, min(math.ceil(rare_gain / unit), 255))


@step
def cheapest_radii(
    circles: Circles, near: NearWords, query: Query, starts: Ints, wanted: float, budget: int, heap: Heap
) -> Signature:
    """Widen first the radii that buy the most bound for the fewest postings, until it is as high as wanted.

    `starts` are those of the postings. It gives up where it would read more than the budget.
    """
    heap.items[0], base = 0, 0.0
    for j in range(query.size):
        if circles.rows[j] >= 0:
            _offer_widening(circles, near, query, starts, j, heap)
    while base < wanted and heap.items[0] and circles.steps[heap.items[1]] <= budget:
        j = heap.items[1]
        pop(heap)
        base, budget = (
            base + circles.mass[j] * (circles.next_radii[j] - circles.radii[j]),
            budget - circles.steps[j],
        )
        circles.lengths[j], circles.radii[j] = circles.next_lengths[j], circles.next_radii[j]
        _offer_widening(circles, near, query, starts, j, heap)
    return signature_of(circles, query.size)


@step
def _offer_widening(
    circles: Circles, near: NearWords, query: Query, starts: Ints, j: int, heap: Heap
) -> None:
    """Plan a circle's next step: about twice as many words, and all those of the last one's level."""
    items, floors = list_at(near, circles.rows[j])
    level, length, postings = np.int64(min(floors[0], floors[1])), circles.lengths[j], 0
    while length < len(items) and items[length] >> WORD_BITS < level:
        if length > 2 * circles.lengths[j] and items[length] >> WORD_BITS > items[length - 1] >> WORD_BITS:
            level = items[length] >> WORD_BITS
        else:
            word = min(items[length] & WORD_MASK, len(starts) - 2)
            postings += starts[word + 1] - starts[word] + _FINDING
            length += 1
    radius = least_cost(level, circles.norms[j], query)
    circles.next_lengths[j], circles.next_radii[j], circles.steps[j] = length, radius, postings
    if radius > circles.radii[j]:
        push(heap, postings / (circles.mass[j] * (radius - circles.radii[j])), j)


@inline
def signature_of(circles: Circles, size: int) -> Signature:
    base, widest = 0.0, 1.0
    for j in range(size):
        base, widest = base + circles.mass[j] * circles.radii[j], max(widest, circles.radii[j])
    return Signature(base, widest / 254, 0)


@step
def spread_gains(
    circles: Circles, near: NearWords, query: Query, unit: float, gains: Array, stride: int
) -> None:
    """Raise `gains[word * stride]` for every word inside a radius."""
    for j in range(query.size):
        if not circles.lengths[j]:
            continue
        level, gain = -1, 0
        for item in list_at(near, circles.rows[j])[0][: circles.lengths[j]]:
            if item >> WORD_BITS != level:
                level = item >> WORD_BITS
                gain = math.ceil((circles.radii[j] - least_cost(level, circles.norms[j], query)) / unit)
                if gain <= 0 or item == END:
                    break
            at = np.uint64((item & WORD_MASK) * stride)
            gains[at] = max(gains[at], gain)
