"""The lower bound and the exact distance of one bag under a one-sided metric.

Quantised costs give the bound, and show which exact costs are needed. The table's rows may come from the
query's lists of near words; a word without a row then matches nothing.
"""

from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.near_words import END, WORD_BITS, WORD_MASK
from wordmover._search.kernels.radii import Circles, NearWords, least_cost, list_at
from wordmover._search.kernels.solving import ExactCosts
from wordmover._search.kernels.state import Workspace
from wordmover._search.kernels.table import NO_ROW, TOP_COST, CostTable, Query, ViewArrays, is_whole
from wordmover._support.arrays import Array, Ints, Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import (
    Bags,
    PairWorkspace,
    cost_between,
    count_at,
    gather_bag,
    write_point,
)
from wordmover._transport.kernels.greedy import (
    greedy_distance,
    harmonic_distance,
    room_constant,
)
from wordmover._transport.kernels.simd import DOUBLES, SHORTS, SINGLES, load, splat, store
from wordmover._transport.metrics import Filling, GroundCost

_UNKNOWN = -1.0  # an exact cost that has not been needed yet


class Rule(NamedTuple):
    filling: Filling
    lengths: Singles  # by bag: its number of words; empty if the filling needs none


@step
def rows_from_lists(table: CostTable, circles: Circles, near: NearWords, query: Query) -> bool:
    """If every list reaches the ceiling, fill the empty table from them. Return whether it did."""
    width = padded(query.size, SHORTS)
    size = 0
    for j in range(query.size):
        if circles.rows[j] < 0 or not is_whole(table, query):
            return False
        _, floor, rare_floor = list_at(near, circles.rows[j])
        if least_cost(min(floor, rare_floor), circles.norms[j], query) < query.top + 1:
            return False
    for j in range(query.size):
        for item in list_at(near, circles.rows[j])[0]:
            word = item & WORD_MASK
            cost = least_cost(item >> WORD_BITS, circles.norms[j], query)
            if cost >= query.top + 1 or item == END:
                break
            if table.rows[word] == NO_ROW:
                for at in range(size * width, (size + 1) * width, SHORTS):
                    store(table.costs, at, splat(np.uint16(TOP_COST)))
                table.rows[word] = size
                table.words[size] = word
                size += 1
            table.costs[table.rows[word] * width + j] = int(cost)
    table.sizes[0] = table.sizes[1] = size
    return True


@inline
def _lower(quantised: int, query: Query) -> float:
    """Convert a quantised cost to a lower bound on the cost, allowing one unit for rounding."""
    return max(quantised - 1.0, 0.0) / query.top


@step
def bound(table: CostTable, corpus: ViewArrays, query: Query, rule: Rule, bag: int) -> float:
    """Return a lower bound on the distance to a bag, as 1 minus what the query's words can save.

    A query word saves no more than if it moved entirely to its nearest word, and no more than the sum of what
    each of the bag's words would save if it were filled first.
    """
    bags = corpus.bags
    width = padded(query.size, SHORTS)
    filling = rule.filling
    start = bags.starts[bag]
    stop = bags.starts[bag + 1]
    saved = 0.0
    constant = room_constant(filling, rule.lengths[bag]) if filling.base > 0 else 0.0
    zero = splat(np.float32(0))
    one = splat(np.float32(1))
    unit = splat(np.float32(min(1 / query.top, 2.0)))
    for j in range(0, query.size, SINGLES):
        best = total = zero
        for entry in range(start, stop):
            row = table.rows[bags.words[np.uint64(entry)]]
            if row != NO_ROW:
                cost = simd.maximum(simd.load_uint16(table.costs, row * width + j) - one, zero) * unit
                saving = simd.maximum(one - cost, zero)
                uses = count_at(bags, entry) if constant else 1.0
                best = simd.maximum(best, saving)
                total = simd.multiply_add(saving, splat(np.float32(uses / (uses + constant))), total)
        saved += simd.total(simd.minimum(best, total) * load(table.mass, j))
    # Enlarge the saving by its greatest float32 rounding error, so that the result stays a lower bound.
    forward: float = 1 - saved * (1 + (stop - start) * 2.0**-23)
    if not filling.both_ways or not saved:
        return forward
    saved = 0.0
    for entry in range(start, stop):
        row = table.rows[bags.words[np.uint64(entry)]]
        lowest = splat(np.uint16(TOP_COST))
        for j in range(0, width if row != NO_ROW else 0, SHORTS):
            lowest = simd.minimum(lowest, load(table.costs, row * width + j))
        saved += corpus.shares[np.uint64(entry)] * max(1 - _lower(simd.least_short(lowest), query), 0.0)
    return harmonic_distance(forward, 1 - saved / TOP_COST)


@inline
def solve(work: Workspace, bags: Bags, bag: int, query: Query, ground: GroundCost, rule: Rule) -> float:
    """Return the exact distance to a bag. Costs that cannot affect it are set to 1 instead of computed."""
    pair = work.pair
    table = work.table
    greedy = work.greedy
    filling = rule.filling
    m = query.size
    n = 0
    nearest = work.first.circles.gaps  # borrowed as scratch, since a one-sided search has no gaps
    if filling.both_ways:
        gather_bag(bags, bag, pair.left, True)
    for entry in range(bags.starts[bag], bags.starts[bag + 1]):
        if filling.both_ways or table.rows[bags.words[entry]] != NO_ROW:
            pair.left.rows[n] = bags.words[entry]
            greedy.uses[n] = count_at(bags, entry)
            n += 1
    if work.exact.size[0] + n > len(work.exact.words):
        work.exact.size[0] = 0
    # Find an upper bound on each query word's least cost. Only costs that may be below it are needed.
    for j in range(m):
        i = _likeliest_row(table, pair.left.rows[:n], query, j) if filling.base == 0 else -1
        nearest[j] = _exact(pair, work.exact, bags, pair.left.rows[i], j, query, ground) if i >= 0 else 1.0
    for i in range(n):
        word = pair.left.rows[i]
        own = 0.0
        row = table.costs[table.rows[word] * padded(m, SHORTS) :][: m if table.rows[word] != NO_ROW else 0]
        if filling.both_ways and len(row):
            own = _exact(pair, work.exact, bags, word, _likeliest_column(row), query, ground)
        for j in range(m):
            is_needed = len(row) and row[j] < query.top + 1 and _lower(row[j], query) <= max(nearest[j], own)
            pair.cost[i * m + j] = (
                _exact(pair, work.exact, bags, word, j, query, ground) if is_needed else 1.0
            )
    length = rule.lengths[bag] if filling.base > 0 else 0.0
    return greedy_distance(
        greedy, pair.cost, pair.right.mass[:m], pair.left.mass[:n], filling, length, pair.cost[:0]
    )


@inline
def _likeliest_row(table: CostTable, words: Ints, query: Query, j: int) -> int:
    """The word with the least quantised cost to query word j, or −1 if none can match."""
    least, found = query.top + 1, -1
    for i in range(len(words)):
        row = table.rows[words[i]]
        if row != NO_ROW and table.costs[row * padded(query.size, SHORTS) + j] < least:
            least, found = table.costs[row * padded(query.size, SHORTS) + j], i
    return found


@inline
def _likeliest_column(row: Array) -> int:
    found = 0
    for j in range(len(row)):
        found = j if row[j] < row[found] else found
    return found


@step
def _exact(
    pair: PairWorkspace, exact: ExactCosts, bags: Bags, word: int, j: int, query: Query, ground: GroundCost
) -> float:
    """Return the exact cost from a word to query word j, and cache it for the query's later bags."""
    m = query.size
    depth = padded(bags.vectors32.shape[1], DOUBLES)
    if exact.rows[word] >= exact.size[0] or exact.words[exact.rows[word]] != word:
        row = exact.size[0]
        exact.rows[word] = row
        exact.words[row] = word
        exact.size[0] = row + 1
        for cell in range(row * m, (row + 1) * m):
            pair.table[cell] = _UNKNOWN
    cell = exact.rows[word] * m + j
    if pair.table[cell] == _UNKNOWN:
        write_point(bags, word, pair.left.points)
        pair.table[cell] = cost_between(pair.left.points, pair.right.points[j * depth :], depth, ground)
    cost: float = pair.table[cell]
    return cost
