"""Lists of near words, from the int8 dot products of a word with the whole vocabulary.

The level of two words is a lower bound on 256 · (1 − cos), from 0 to 255. A word's list holds, lowest level
first, every common word whose level is below one threshold and every rare word below another. These
thresholds are the list's floors: no unlisted word is nearer. An item is `level << 24 | word`, and `END` pads
the list.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordmover._search.kernels.product import CODE_SCALE, Codes, code_error, dots_of_eight, quantise
from wordmover._search.kernels.rough import (
    PRODUCT_WORDS,
    Rough,
    quantise_to_bytes,
    rough_cosines,
    rough_dots,
    take_word,
)
from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import inline, kernel
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import Bags
from wordmover._transport.kernels.simd import BYTES, SINGLES, WIDE, load, splat, store

WORD_BITS = 24
WORD_MASK = (1 << WORD_BITS) - 1
END = 0xFFFF_FFFF


class Lists(NamedTuple):
    starts: Ints
    items: Array  # uint32
    floors: Array  # uint8, a row for each list: the common words' floor, and the rare words'


@kernel
def fill_levels(
    bags: Bags, words: Array, codes: Codes, start: int, stop: int, buffer: Array, levels: Array
) -> None:
    """Write the levels from each of `words` to the vocabulary's words from `start`, a multiple of 8.

    `buffer` is zeros of int16, with a row of codes for each of the words and eight more.
    """
    dimension = bags.vectors32.shape[1]
    stride = codes.codes.shape[1]
    for i in range(len(words)):
        quantise(bags, words[i], buffer[(SINGLES + i) * stride :])
    error = splat(np.float32(code_error(dimension) + 1e-5))  # the 1e-5 covers float32 rounding
    one, top = splat(np.float32(1)), splat(np.float32(255))
    for first in range(start, stop, SINGLES):
        for k in range(0, SINGLES * stride, WIDE):
            simd.prefetch(codes.codes, (first + 2 * SINGLES) * stride + k)
            store(buffer, k, simd.load_wide(codes.codes, first * stride + k))
        slack = simd.multiply_add(load(codes.errors, first), one + error, error)
        offset = (one - slack) * splat(np.float32(256))
        scale = load(codes.scales, first) * splat(np.float32(-256 / CODE_SCALE))
        for i in range(len(words)):
            dots = dots_of_eight(buffer[(SINGLES + i) * stride :], buffer, stride, dimension)
            level = simd.minimum(simd.maximum(simd.multiply_add(dots, scale, offset), one - one), top)
            simd.store_whole(levels, i * levels.shape[1] + first, level)


@kernel
def fill_levels_roughly(
    bags: Bags, words: Array, codes: Codes, start: int, stop: int, buffer: Array, rough: Rough, levels: Array
) -> None:
    """A faster `fill_levels` for many words. Its levels may be a few units lower."""
    stride = codes.codes.shape[1]
    for j in range(padded(len(words), SINGLES)):
        quantise(bags, words[min(j, len(words) - 1)], buffer)
        quantise_to_bytes(buffer, stride, rough, j)
    for first in range(start, stop, PRODUCT_WORDS):
        for k in range(0, PRODUCT_WORDS * stride, 64):
            simd.prefetch(codes.codes, (first + 4 * PRODUCT_WORDS) * stride + k)
        for i in range(PRODUCT_WORDS):
            take_word(rough, codes, first + i, i)
        for j in range(0, len(words), SINGLES):
            d0, d1, d2, d3 = rough_dots(rough, j, stride)
            low = _levels(d0, rough, j, codes, first), _levels(d1, rough, j, codes, first + 1)
            high = _levels(d2, rough, j, codes, first + 2), _levels(d3, rough, j, codes, first + 3)
            store(buffer, 0, simd.interleave_bytes(low + high))
            for place in range(min(SINGLES, len(words) - j)):
                store(levels, (j + place) * levels.shape[1] + first, simd.load_4_bytes(buffer, 2 * place))


@inline
def _levels(dots: simd.Vector, rough: Rough, j: int, codes: Codes, word: int) -> simd.Vector:
    one, top = splat(np.float32(1)), splat(np.float32(255))
    level = (one - rough_cosines(dots, rough, j, codes, np.uint64(word))) * (top + one)
    return simd.minimum(simd.maximum(level, one - one), top)


@kernel
def select_lists(levels: Array, common: int, common_share: float, lists: Lists, spare: Array) -> None:
    """Turn each row of levels into a list, using the highest floors at which the list still fits.

    Rows are padded with 255 to a multiple of 32, and `common` is a multiple of 32 too. `spare` must be 256
    items longer than a list.
    """
    places, unsorted = spare[:256], spare[256:]
    for i in range(len(levels)):
        row = levels[i]
        items = lists.items[lists.starts[i] : lists.starts[i + 1]]
        size = 0
        for tier in range(2):
            start, stop = (common, len(row)) if tier else (0, common)
            most = len(items) - size if tier else int(len(items) * common_share)
            floor = lists.floors[i, tier] = _floor(row[start:stop], most)
            for at in range(start, stop, BYTES):
                marks = simd.below(load(row, at), splat(np.uint8(floor)))
                while marks:
                    unsorted[size] = at + trailing_zeros(marks)
                    size += 1
                    marks &= marks - 1
        for level in range(256):  # a counting sort
            places[level] = 0
        for word in unsorted[:size]:
            places[row[word] + 1] += 1
        for level in range(255):
            places[level + 1] += places[level]
        for word in unsorted[:size]:
            items[places[row[word]]] = np.int64(row[word]) << WORD_BITS | np.int64(word)
            places[row[word]] += 1
        for at in range(size, len(items)):
            items[at] = END


@inline
def _floor(levels: Array, most: int) -> int:
    """Return the highest level that has at most `most` levels below it, by binary search on its bits."""
    floor = 0
    for bit in range(7, -1, -1):
        count = 0
        trial = splat(np.uint8(floor | 1 << bit))
        for at in range(0, len(levels), BYTES):
            count += simd.count_bits(simd.below(load(levels, at), trial))
        floor |= (count <= most) << bit
    return floor
