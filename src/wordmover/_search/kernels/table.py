"""One query's table of quantised costs, with a row for each corpus word that it has needed so far.

A quantised cost is the least cost that two codes allow, as a share of the greatest possible cost, rounded
down to 16 bits. It is never too high. In a large vocabulary, the rows of rarer words are first computed
roughly, from int8 codes. They are recomputed from the vectors for the few bags that reach the expensive
stages.
"""

from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.product import CODE_ROW, CODE_SCALE, Codes, code_error, dots_of_eight, quantise
from wordmover._search.kernels.rough import (
    PRODUCT_WORDS,
    Rough,
    quantise_to_bytes,
    rough_cosines,
    rough_dots,
    take_word,
)
from wordmover._support.arrays import Array, Floats, Ints, Singles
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
    top: float  # the quantised cost at which the ground cost is capped
    shortest: float  # the norm of the corpus's shortest point, as a share of `max_norm`
    squared: bool
    order: float  # the price of word order, as a share of `max_cost`


class ViewArrays(NamedTuple):
    bags: Bags
    totals: Floats  # by bag: its mass before scaling
    copies: Array  # by bag: the number of its texts that the search may return
    shares: Array  # by entry: its share of the bag's mass, rounded up to uint16
    codes: Codes  # int8, for rough rows; empty in a segment with its own words
    fine_codes: Array  # int16 codes of the commonest words, half the size of their vectors
    first_rough: int  # the rows of words from this number on start rough
    norm_range: tuple[float, float]


class CostTable(NamedTuple):
    """A row has a lane for each word of the query. The last words repeat, to fill a multiple of 16 lanes."""

    costs: Array  # uint16
    words: Array  # the words that have a row
    rows: Array  # by word, or `NO_ROW`
    is_rough: Array  # by row
    refined: Array  # the words whose rows are being computed again
    sizes: Ints  # the rows assigned, the rows filled, and whether `rough` has been filled
    codes: Array  # int16: scratch for eight corpus words, followed by the query's words
    rough: Rough  # the query's words as bytes
    norms: Singles  # by lane, as shares of `max_norm`
    mass: Singles  # by lane; 0 in the repeats


@step
def start_table(table: CostTable, queries: Bags, query: Query, mass: Array) -> None:
    _clear(table)
    table.sizes[2] = 0
    start = queries.starts[query.number]
    stride = padded(queries.vectors32.shape[1], CODE_ROW)
    for row in range(SINGLES + padded(query.size, SINGLES)):
        for k in range(stride - CODE_ROW, stride):
            table.codes[row * stride + k] = 0
    for j in range(padded(query.size, SHORTS)):
        word = np.int64(queries.words[start + min(j, query.size - 1)])
        table.norms[j] = queries.norms[word] / query.max_norm
        table.mass[j] = mass[j] if j < query.size else 0.0
        if j < padded(query.size, SINGLES):
            quantise(queries, word, table.codes[(SINGLES + j) * stride :])


@inline
def _clear(table: CostTable) -> None:
    for word in table.words[: table.sizes[0]]:
        table.rows[word] = NO_ROW
    table.sizes[0] = table.sizes[1] = 0


@inline
def is_whole(table: CostTable, query: Query) -> bool:
    """Return whether the table can hold every word. If not, only the latest bag's rows are sure to stay."""
    return bool(len(table.rows) * padded(query.size, SHORTS) <= len(table.costs))


@inline
def request_rows(table: CostTable, words: Array, width: int) -> None:
    """Assign a row to each word that has none, clearing the table if it is full. Call `fill_rows` next."""
    if min(table.sizes[0] + len(words), len(table.rows)) * width > len(table.costs):
        _clear(table)
    size = table.sizes[0]
    for word in words:
        # This is branch-free, since the processor could not predict whether a word has a row.
        row = table.rows[word]
        table.rows[word] = min(row, size)
        table.words[np.uint64(size)] = word
        size += row == NO_ROW
    table.sizes[0] = size


@step
def fill_rows(table: CostTable, corpus: ViewArrays, query: Query) -> None:
    """Compute the rows that were requested."""
    words = table.words[table.sizes[1] : table.sizes[0]]
    count = 0
    table.sizes[1] = table.sizes[0]
    # For only a few rows, computing the query's rough codes would cost more than it saves.
    first_rough = corpus.first_rough if table.sizes[0] > corpus.first_rough // 16 else NO_ROW
    # Partition the words, with those whose rows come from the vectors first.
    for at, word in enumerate(words):
        words[at], words[count] = words[count], word
        table.is_rough[table.rows[word]] = word >= first_rough
        count += word < first_rough
    if count:
        _fill_from_vectors(table, corpus.bags, corpus.fine_codes, query, words[:count])
    if count < len(words):
        _fill_from_codes(table, corpus.codes, corpus.bags.norms, query, words[count:])


@inline
def refine_rows(table: CostTable, corpus: ViewArrays, query: Query, words: Array) -> None:
    """Recompute from the vectors those rows of `words` that are still rough."""
    count = 0
    for word in words:
        table.refined[count] = word
        count = count + table.is_rough[table.rows[word]]
        table.is_rough[table.rows[word]] = False
    _fill_from_vectors(table, corpus.bags, corpus.fine_codes, query, table.refined[:count])


@step
def _fill_from_vectors(table: CostTable, corpus: Bags, fine_codes: Array, query: Query, words: Array) -> None:
    """Compute rows from int16 codes, eight words at a time so that the codes stay in the cache."""
    dimension = corpus.vectors32.shape[1]
    per_norm = 1 / query.max_norm
    stride = padded(dimension, CODE_ROW)
    error = code_error(dimension)
    scale = splat(np.float32(CODE_SCALE**-2.0))
    slack = splat(np.float32(2 * error + error * error + 1e-6))
    for word in words[:SINGLES]:
        _prefetch_vector(corpus, fine_codes, word)
    for first in range(0, len(words), SINGLES):
        block = words[first : first + SINGLES]
        for i, word in enumerate(block):
            if word >= len(fine_codes):
                quantise(corpus, np.int64(word), table.codes[i * stride :])
        for j in range(0, query.size, SINGLES):
            lanes = table.codes[(SINGLES + j) * stride :]
            for i, word in enumerate(block):
                if j == 0 and first + i + SINGLES < len(words):
                    _prefetch_vector(corpus, fine_codes, words[first + i + SINGLES])
                code = fine_codes[word] if word < len(fine_codes) else table.codes[i * stride :]
                dots = dots_of_eight(code, lanes, stride, dimension)
                cosines = simd.multiply_add(dots, scale, slack)
                _put_costs(table, query, word, j, cosines, corpus.norms[word] * per_norm)


@step
def _fill_from_codes(table: CostTable, codes: Codes, norms: Floats, query: Query, words: Array) -> None:
    rough = table.rough
    stride = codes.codes.shape[1]
    per_norm = 1 / query.max_norm
    last = len(words) - 1
    for j in range(0 if table.sizes[2] else padded(query.size, SINGLES)):
        quantise_to_bytes(table.codes[(SINGLES + j) * stride :], stride, rough, j)
    table.sizes[2] = True
    for first in range(-2 * PRODUCT_WORDS, len(words), PRODUCT_WORDS):
        for word in words[first + 2 * PRODUCT_WORDS : first + 3 * PRODUCT_WORDS]:
            _prefetch_code(codes, norms, word)
        if first < 0:
            continue
        for i in range(PRODUCT_WORDS):
            take_word(rough, codes, words[min(first + i, last)], i)
        for j in range(0, query.size, SINGLES):
            for i, dots in enumerate(rough_dots(rough, j, stride)):
                word = words[np.uint64(min(first + i, last))]
                cosines = rough_cosines(dots, rough, j, codes, word)
                _put_costs(table, query, word, j, cosines, norms[word] * per_norm)


@inline
def _prefetch_vector(bags: Bags, fine_codes: Array, word: int) -> None:
    dimension = bags.vectors32.shape[1]
    simd.prefetch(bags.norms, word)
    if word < len(fine_codes):
        for k in range(0, dimension, 32):
            simd.prefetch(fine_codes, word * fine_codes.shape[1] + k)
    else:
        simd.prefetch(bags.scales, word)
        for k in range(0, dimension if len(bags.vectors32) else 0, 16):
            simd.prefetch(bags.vectors32, word * dimension + k)


@inline
def _prefetch_code(codes: Codes, norms: Floats, word: int) -> None:
    simd.prefetch(norms, word)
    simd.prefetch(codes.scales, word)
    simd.prefetch(codes.errors, word)
    for k in range(0, codes.codes.shape[1], 64):
        simd.prefetch(codes.codes, word * codes.codes.shape[1] + k)


@inline
def _put_costs(table: CostTable, query: Query, word: int, j: int, cosines: simd.Vector, norm: float) -> None:
    # For points of lengths r and s in the unit ball, ‖x − y‖² / 4 = ((r − s) / 2)² + r · s · (1 − cos) / 2.
    half = splat(np.float32(0.5))
    r = splat(np.float32(norm))
    s = load(table.norms, j)
    turn = simd.maximum(half - half * cosines, splat(np.float32(0)))
    half_gap = (r - s) * half
    share = simd.multiply_add(half_gap, half_gap, r * s * turn)
    costs = (share if query.squared else simd.sqrt(share)) * splat(np.float32(TOP_COST))
    row = table.rows[word] * padded(query.size, SHORTS)
    simd.store_whole(table.costs, row + j, costs)
    simd.store_whole(table.costs, row + (j | SINGLES), costs)
