"""One query's table of quantised costs, with a row for each word of the corpus that it has needed so far.

A quantised cost is the least cost that two codes allow, as a share of the greatest possible cost, rounded
down to 16 bits. It is never too high.
"""

from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.product import CODE_ROW, CODE_SCALE, code_error, dots_of_eight, quantise
from wordmover._support.arrays import Array, Ints, Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags
from wordmover._transport.kernels.simd import SHORTS, SINGLES, load, splat

TOP_COST = 65_535
NO_ROW = 0xFFFF_FFFF


class Query(NamedTuple):
    """A bag of the batch, and the scale of its costs."""

    number: int
    size: int
    max_norm: float  # no point of the query or the corpus is longer
    max_cost: float  # between two such points
    shortest: float  # the norm of the corpus's shortest point, as a share of `max_norm`
    squared: bool


class CostTable(NamedTuple):
    """A row has a lane for each word of the query. The last words repeat, to fill a multiple of 16 lanes."""

    costs: Array  # uint16
    words: Array  # by row
    rows: Array  # by word, or `NO_ROW`
    sizes: Ints  # how many rows are given out, and how many of those are filled
    codes: Array  # of the lanes, and of eight words of the corpus before them
    norms: Singles  # by lane, as shares of `max_norm`
    mass: Singles  # by lane; 0 in the repeats


@step
def start_table(table: CostTable, queries: Bags, query: Query, mass: Array) -> None:
    _clear(table)
    start, stride = queries.starts[query.number], padded(queries.vectors32.shape[1], CODE_ROW)
    for row in range(SINGLES + padded(query.size, SINGLES)):
        for k in range(stride - CODE_ROW, stride):
            table.codes[row * stride + k] = 0
    for j in range(padded(query.size, SHORTS)):
        word = np.int64(queries.words[start + min(j, query.size - 1)])
        table.norms[j], table.mass[j] = (
            queries.norms[word] / query.max_norm,
            mass[j] if j < query.size else 0.0,
        )
        if j < padded(query.size, SINGLES):
            quantise(queries, word, table.codes[(SINGLES + j) * stride :])


@inline
def _clear(table: CostTable) -> None:
    for word in table.words[: table.sizes[0]]:
        table.rows[word] = NO_ROW
    table.sizes[0] = table.sizes[1] = 0


@inline
def request_rows(table: CostTable, words: Array, width: int) -> None:
    """Give each of these words a row, if it has none. A full table starts afresh. `fill_rows` must follow."""
    if min(table.sizes[0] + len(words), len(table.rows)) * width > len(table.costs):
        _clear(table)
    size = table.sizes[0]
    for word in words:
        row = table.rows[word]  # without a branch, which the processor could not predict
        table.rows[word], table.words[np.uint64(size)] = min(row, size), word
        size += row == NO_ROW
    table.sizes[0] = size


@step
def fill_rows(table: CostTable, corpus: Bags, query: Query) -> None:
    """Compute the rows that were requested, eight words at a time so that their codes stay in the cache."""
    dimension, width, stop = corpus.vectors32.shape[1], padded(query.size, SHORTS), table.sizes[0]
    stride, error = padded(dimension, CODE_ROW), code_error(dimension)
    slack, per_norm = 2 * error + error * error + 1e-6, 1 / query.max_norm  # the slack is of a cosine
    for word in table.words[table.sizes[1] : min(table.sizes[1] + SINGLES, stop)]:
        _prefetch_vector(corpus, word)
    for first in range(table.sizes[1], stop, SINGLES):
        count = min(SINGLES, stop - first)
        for i in range(count):
            quantise(corpus, np.int64(table.words[first + i]), table.codes[i * stride :])
        for j in range(0, query.size, SINGLES):
            lanes, norms = table.codes[(SINGLES + j) * stride :], load(table.norms, j)
            for row in range(first, first + count):
                if j == 0 and row + SINGLES < stop:
                    _prefetch_vector(corpus, table.words[row + SINGLES])
                dots = dots_of_eight(table.codes[(row - first) * stride :], lanes, stride, dimension)
                costs = _to_costs(
                    dots, slack, corpus.norms[table.words[row]] * per_norm, norms, query.squared
                )
                simd.store_whole(table.costs, row * width + j, costs)
                simd.store_whole(table.costs, row * width + (j | SINGLES), costs)
    table.sizes[1] = stop


@inline
def _prefetch_vector(bags: Bags, word: int) -> None:
    dimension = bags.vectors32.shape[1]
    simd.prefetch(bags.scales, word)
    simd.prefetch(bags.norms, word)
    for k in range(0, dimension if len(bags.vectors32) else 0, 16):
        simd.prefetch(bags.vectors32, word * dimension + k)


@inline
def _to_costs(dots: simd.Vector, slack: float, norm: float, s: simd.Vector, squared: bool) -> simd.Vector:
    # For points of lengths r and s in the unit ball, ‖x − y‖² / 4 = ((r − s) / 2)² + r · s · (1 − cos) / 2.
    scale, offset = splat(np.float32(-0.5 / CODE_SCALE**2)), splat(np.float32(0.5 - 0.5 * slack))
    turn, r = (
        simd.maximum(simd.multiply_add(dots, scale, offset), splat(np.float32(0))),
        splat(np.float32(norm)),
    )
    half_gap = (r - s) * splat(np.float32(0.5))
    share = simd.multiply_add(half_gap, half_gap, r * s * turn)
    return (share if squared else simd.sqrt(share)) * splat(np.float32(TOP_COST))
