"""The entry points: each bounds every bag in its own way, and hands those candidates to the cascade.

Each searches for the batch's queries from number `q` on, and returns the number at which it stopped.
"""

import math

import numpy as np

from wordmover._search.kernels.cascade import Batch, Corpus, Workspace, is_full, run_cascade, start_query
from wordmover._search.kernels.quantised import TOP_COST, PackedQuery, tabulate
from wordmover._support.arrays import Array, Singles
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import DOUBLES, SINGLES, load, splat

_Unsigned = np.uint64  # spares Numba's test for a negative index
_ZERO = np.float32(0)


@kernel
def search_by_rwmd(
    work: Workspace, corpus: Corpus, batch: Batch, q: int, every_word: Array, halt: Array
) -> int:
    """RWMD from the text's side: the cost if each of its words could go to its nearest query word."""
    heaviest = 0.0
    for weight in corpus.bags.weights:
        heaviest = max(heaviest, weight)
    while q < len(batch.chosen) and not is_full(work.found, corpus):
        query = start_query(work, corpus, batch, q)
        for start in range(0, len(every_word), 64):
            if not simd.is_set(halt):
                _find_nearest(work, corpus, query, every_word[start : start + 64], heaviest)
        _sum_nearest(corpus, work.by_word, heaviest, batch.firsts[q], work.bounds)
        run_cascade(work, corpus, batch, q, query, halt)
        q += 1
    return q


@kernel
def search_by_wcd(
    work: Workspace, corpus: Corpus, batch: Batch, q: int, centroids: Singles, halt: Array
) -> int:
    """WCD: the cost between the two means. `centroids` are shares of the corpus's `max_norm`."""
    depth, dimension, mean = centroids.shape[1], corpus.bags.vectors32.shape[1], work.by_word
    points, stride = work.pair.right.points, padded(dimension, DOUBLES)
    while q < len(batch.chosen) and not is_full(work.found, corpus):
        query = start_query(work, corpus, batch, q)
        for k in range(depth):
            total = 0.0
            for j in range(query.size if k < dimension else 0):
                total += work.pair.right.mass[j] * points[j * stride + k]
            mean[k] = total / query.max_norm
        scale = splat(np.float32(corpus.max_norm / query.max_norm))
        for bag in range(batch.firsts[q], len(centroids)):
            sums = splat(_ZERO)
            for k in range(0, depth, SINGLES):
                gap = load(centroids, bag * depth + k) * scale - load(mean, k)
                sums = simd.multiply_add(gap, gap, sums)
            square = simd.total(sums) * 0.25 * (1 - depth * 2.0**-26)  # a float32 sum drifts with its length
            work.bounds[bag] = square if query.squared else math.sqrt(square)
        run_cascade(work, corpus, batch, q, query, halt)
        q += 1
    return q


@inline
def _find_nearest(work: Workspace, corpus: Corpus, query: PackedQuery, words: Array, heaviest: float) -> None:
    """For each word, its least cost times its weight, as a share of the heaviest weight."""
    table, width, per_weight = work.table, len(query.mass), 1 / (heaviest * TOP_COST)
    tabulate(table, corpus.quantised, query, words)
    for word in words:
        lowest = splat(np.float32(TOP_COST))
        for j in range(0, width, SINGLES):
            lowest = simd.minimum(lowest, simd.load_uint16(table.costs, table.rows[word] * width + j))
        weighted = corpus.bags.weights[word] * per_weight * simd.least(lowest)
        work.by_word[word] = weighted if weighted > 1e-30 else 0.0  # a denormal might round up


@step
def _sum_nearest(corpus: Corpus, nearest: Singles, heaviest: float, first: int, bounds: Singles) -> None:
    (starts, words, counts), totals = corpus.bags[:3], corpus.totals
    bag, at, count = first, starts[min(first, len(totals))], len(totals)
    while bag < count:
        size = starts[bag + 1] - at
        scale = heaviest * (1 - size * 2.0**-23)  # a float32 sum drifts with its length
        # Bags are sorted by size, so nearly always four of one size can be summed side by side.
        is_four = bag + 4 <= count and starts[bag + 4] - at == 4 * size
        gap, sum0, sum1, sum2, sum3 = size if is_four else 0, _ZERO, _ZERO, _ZERO, _ZERO
        for entry in range(at, at + size):
            sum0 += _term(counts, words, nearest, entry)
            sum1 += _term(counts, words, nearest, entry + gap)
            sum2 += _term(counts, words, nearest, entry + 2 * gap)
            sum3 += _term(counts, words, nearest, entry + 3 * gap)
        bounds[_Unsigned(bag)] = sum0 * scale / totals[_Unsigned(bag)]
        if is_four:
            bounds[_Unsigned(bag + 1)] = sum1 * scale / totals[_Unsigned(bag + 1)]
            bounds[_Unsigned(bag + 2)] = sum2 * scale / totals[_Unsigned(bag + 2)]
            bounds[_Unsigned(bag + 3)] = sum3 * scale / totals[_Unsigned(bag + 3)]
        bag, at = (bag + 4, at + 4 * size) if is_four else (bag + 1, at + size)


@inline
def _term(counts: Singles, words: Array, nearest: Singles, entry: int) -> np.float32:
    term: np.float32 = counts[_Unsigned(entry)] * nearest[words[_Unsigned(entry)]]
    return term
