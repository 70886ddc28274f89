"""Admit candidates to a cascade's queue in the order of their first bounds, without sorting them.

The frontier is a rising threshold. It advances when the queue has nothing below it, and admits the candidates
whose bounds it passes.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordmover._search.kernels.state import Candidates
from wordmover._search.kernels.table import TOP_COST
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import SHORTS, load, splat

BLOCK = 32  # candidates that share one stored minimum, so that most blocks can be skipped
CHUNK = 64  # candidates that are queued together, so that their memory reads overlap


class Frontier(NamedTuple):
    edge: int  # every candidate with a lower bound has been admitted
    leap: int  # how far the edge moves in the next advance
    admitted: int  # how many candidates have been admitted so far


@inline
def start_frontier(candidates: Candidates, minima: Array, k: int) -> Frontier:
    """Write each block's lowest bound to `minima`, and return a frontier at the lowest of them."""
    bounds = candidates.bounds
    least = TOP_COST + 1
    for at in range(candidates.size, padded(candidates.size, SHORTS * BLOCK)):
        bounds[at] = TOP_COST
    for block in range(padded(candidates.size, SHORTS * BLOCK) // BLOCK):
        simd.prefetch(bounds, (block + 64) * BLOCK)
        both = simd.minimum(load(bounds, block * BLOCK), load(bounds, block * BLOCK + SHORTS))
        lowest = simd.least_short(both)
        minima[np.uint64(block)] = lowest
        least = min(least, lowest)
    return Frontier(least, 256 if k else TOP_COST + 1, 0)


@step
def advance(
    frontier: Frontier, given: Candidates, first: int, limit: float, minima: Array, items: Ints
) -> tuple[Frontier, int]:
    """Move the frontier by one leap. Return the new frontier and the number of bags that it passed.

    Those bags are written to `items`, each as `bag << 16 | bound`.
    """
    low, leap, admitted = frontier
    bounds = given.bounds
    count = 0
    high = int(min(low + leap, limit, TOP_COST)) + 1
    lowest = splat(np.uint16(low))
    span = splat(np.uint16(high - 1 - low))
    for block in range(0, given.size, SHORTS * BLOCK):
        blocks = _blocks_below(minima, block, high)
        ahead = block + 4 * SHORTS * BLOCK
        later = _blocks_below(minima, ahead, high) if ahead < given.size else 0
        while later:
            simd.prefetch(bounds, ahead + BLOCK * trailing_zeros(later))
            later &= later - 1
        while blocks:
            start = block + BLOCK * trailing_zeros(blocks)
            blocks &= blocks - 1
            marks = simd.below(span, load(bounds, start) - lowest)
            marks = ~(marks | simd.below(span, load(bounds, start + SHORTS) - lowest) << SHORTS)
            marks &= (1 << min(max(given.size - start, 0), BLOCK)) - 1
            while marks:
                at = start + trailing_zeros(marks)
                marks &= marks - 1
                bag = np.int64(given.bags[at]) if len(given.bags) else first + at
                items[count] = bag << 16 | bounds[at]
                count += 1
    admitted += count
    # Adapt the leap so that each one admits about half as many candidates as all the earlier ones together.
    leap = 2 * leap if 4 * count < admitted + CHUNK else leap // 2 if 2 * count > admitted else leap
    return Frontier(high, min(max(leap, 16), 2048), admitted), count


@inline
def _blocks_below(minima: Array, first: int, high: int) -> int:
    """Return a bit for each of the 16 blocks from candidate `first`, set if it has a bound below `high`."""
    marks: int = simd.below(splat(np.uint16(high - 1)), load(minima, first // BLOCK))
    return marks ^ 0xFFFF
