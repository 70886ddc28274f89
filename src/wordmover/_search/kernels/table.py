"""One query's table of quantised costs, with a row for each word of the corpus that it has needed so far.

A quantised cost is the least cost that two codes allow, as a share of the greatest possible cost, rounded
down to 16 bits. It is never too high. Where the corpus offers its int8 codes, which are quick to fetch, a
short query's rows start rough. The few bags that reach the dear stages get theirs again from the vectors.
"""

from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.product import CODE_ROW, CODE_SCALE, Codes, code_error, dots_of_eight, quantise
from wordmover._support.arrays import Array, Ints, Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags
from wordmover._transport.kernels.simd import SHORTS, SINGLES, WIDE, load, splat

TOP_COST = 65_535
SHORT_QUERY = 48  # words; a longer one has so many near words that a scan by them excludes little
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
    is_rough: Array  # by row
    refined: Array  # the words whose rows are being computed again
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


@inline
def fill_rows(table: CostTable, corpus: Bags, codes: Codes, query: Query) -> None:
    """Compute the rows that were requested."""
    start, table.sizes[1] = table.sizes[1], table.sizes[0]
    if start < table.sizes[0]:
        is_rough = len(codes.codes) > 0 and query.size <= SHORT_QUERY
        _compute_rows(table, corpus, codes, query, table.words[start : table.sizes[0]], is_rough)


@inline
def refine_rows(table: CostTable, corpus: Bags, codes: Codes, query: Query, words: Array) -> None:
    count = 0
    for word in words:
        table.refined[count] = word
        count += table.is_rough[table.rows[word]]
    _compute_rows(table, corpus, codes, query, table.refined[:count], False)


@step
def _compute_rows(
    table: CostTable, corpus: Bags, codes: Codes, query: Query, words: Array, is_rough: bool
) -> None:
    """It takes eight words at a time, so that their codes stay in the cache."""
    dimension, width = corpus.vectors32.shape[1], padded(query.size, SHORTS)
    stride, error, per_norm = padded(dimension, CODE_ROW), code_error(dimension), 1 / query.max_norm
    for word in words[:SINGLES]:
        _prefetch_word(corpus, codes, word, is_rough)
    for first in range(0, len(words), SINGLES):
        some = words[first : first + SINGLES]
        for i, word in enumerate(some):
            table.is_rough[table.rows[word]] = is_rough
            for k in range(0, stride if is_rough else 0, WIDE):
                simd.store(table.codes, i * stride + k, simd.load_wide(codes.codes, word * stride + k))
            if not is_rough:
                quantise(corpus, np.int64(word), table.codes[i * stride :])
        for j in range(0, query.size, SINGLES):
            lanes, norms = table.codes[(SINGLES + j) * stride :], load(table.norms, j)
            for i, word in enumerate(some):
                if j == 0 and first + i + SINGLES < len(words):
                    _prefetch_word(corpus, codes, words[first + i + SINGLES], is_rough)
                unit, own = 1 / CODE_SCALE, error
                if is_rough:
                    unit, own = codes.scales[word], codes.errors[word]
                dots = dots_of_eight(table.codes[i * stride :], lanes, stride, dimension)
                slack, norm = own + error + own * error + 1e-6, corpus.norms[word] * per_norm  # of a cosine
                costs = _to_costs(dots, unit, slack, norm, norms, query.squared)
                simd.store_whole(table.costs, table.rows[word] * width + j, costs)
                simd.store_whole(table.costs, table.rows[word] * width + (j | SINGLES), costs)


@inline
def _prefetch_word(bags: Bags, codes: Codes, word: int, is_rough: bool) -> None:
    simd.prefetch(bags.norms, word)
    if is_rough:
        simd.prefetch(codes.scales, word)
        simd.prefetch(codes.errors, word)
        for k in range(0, codes.codes.shape[1], 64):
            simd.prefetch(codes.codes, word * codes.codes.shape[1] + k)
    else:
        simd.prefetch(bags.scales, word)
        for k in range(0, bags.vectors32.shape[1] if len(bags.vectors32) else 0, 16):
            simd.prefetch(bags.vectors32, word * bags.vectors32.shape[1] + k)


@inline
def _to_costs(
    dots: simd.Vector, unit: float, slack: float, norm: float, s: simd.Vector, squared: bool
) -> simd.Vector:
    # For points of lengths r and s in the unit ball, ‖x − y‖² / 4 = ((r − s) / 2)² + r · s · (1 − cos) / 2.
    scale, offset = splat(np.float32(-0.5 / CODE_SCALE * unit)), splat(np.float32(0.5 - 0.5 * slack))
    turn, r = (
        simd.maximum(simd.multiply_add(dots, scale, offset), splat(np.float32(0))),
        splat(np.float32(norm)),
    )
    half_gap = (r - s) * splat(np.float32(0.5))
    share = simd.multiply_add(half_gap, half_gap, r * s * turn)
    return (share if squared else simd.sqrt(share)) * splat(np.float32(TOP_COST))
