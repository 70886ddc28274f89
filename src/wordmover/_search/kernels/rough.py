"""Rough cosines, from the vocabulary's int8 codes and a query's words in bytes.

With VNNI, one instruction adds 64 products of bytes to sums of int32. Without it, products of bytes are twice
as fast as those of int16 only if they are summed in int16. The query then has 7 bits, and each 32 coordinates
are summed apart, in two parts: coordinates 0, 1, 4, 5 and so on, and the others. The codes' parts are short
enough that such a sum cannot overflow.
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.product import CODE_ROW, CODE_SCALE, Codes, code_error
from wordmover._support.arrays import Array, Singles, round_up
from wordmover._support.jit import inline, step
from wordmover._support.scratch import aligned
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import BYTES, HAS_VNNI, SHORTS, SINGLES, load, pair_sums, splat

# How long a part may be before it is rounded, which adds at most 2. (290 + 2) × (110 + 2) fits int16.
STORED_PART, _QUERY_PART = 290, math.inf if HAS_VNNI else 110
_QUERY_TOP = 127 if HAS_VNNI else 63  # of a coordinate; two products of 63 with unsigned bytes fit int16
_RUN = 8 if HAS_VNNI else 4  # coordinates of one word that lie side by side
PRODUCT_WORDS = 4  # words of the vocabulary in one product


class Rough(NamedTuple):
    """A query's words are packed in eights: a run of coordinates of each word, then the next run."""

    codes: Array  # int8
    scales: Singles
    errors: Singles
    starts: Array  # int16: where each sum starts, so that it takes back the 128 in `unsigned`
    offsets: Array  # int32: the same for a whole word
    unsigned: Array  # four stored codes, with 128 added


def allocate_rough(words: int, dimension: int) -> Rough:
    words, stride = round_up(words, SINGLES), round_up(dimension, CODE_ROW)
    codes, starts = aligned(words * stride, np.int8), aligned(words * stride // SHORTS, np.int16)
    scales, errors = np.zeros((2, words), np.float32)
    return Rough(
        codes, scales, errors, starts, np.zeros(words, np.int32), aligned(PRODUCT_WORDS * stride, np.int8)
    )


@step
def quantise_to_bytes(code: Array, dimension: int, rough: Rough, j: int) -> None:
    """Round an int16 code to bytes, and store it as the query's word j."""
    stride, zero = padded(dimension, CODE_ROW), splat(np.float32(0))
    first, place, unit = (j & -SINGLES) * stride, j % SINGLES, _unit(code, stride)
    units, per_unit, squares, total = splat(unit), splat(np.float32(1) / unit), zero, 0
    for block in range(0, stride, BYTES):
        sums = zero
        for k in range(block, block + BYTES, SINGLES):
            values = simd.load_int16(code, k)
            whole = simd.rint(values * per_unit)
            gaps = values - whole * units
            sums, squares = sums + whole, simd.multiply_add(gaps, gaps, squares)
            simd.store_whole(rough.unsigned, 0, whole)
            for at in (k, k + 4):
                goal = first + (at & -_RUN) * SINGLES + _RUN * place + (at & _RUN - 1)
                simd.store(rough.codes, goal, simd.load_4_bytes(rough.unsigned, at - k))
        for part, some in enumerate(simd.totals_by_twos(sums)):
            rough.starts[first // SHORTS + block // 2 + 2 * place + part] = -128 * int(some)
            total += int(some)
    rough.offsets[j], rough.scales[j] = -128 * total, unit / CODE_SCALE
    error = 1.001 * math.sqrt(simd.total(squares)) / CODE_SCALE + code_error(dimension)
    rough.errors[j] = error + 1e-5  # this and the factor are for float32


@inline
def _unit(code: Array, stride: int) -> np.float32:
    """The least that keeps every coordinate and every part short enough."""
    highest, longest = splat(np.float32(0)), 0.0
    for block in range(0, stride, BYTES):
        squares = splat(np.float32(0))
        for k in range(block, block + BYTES, SINGLES):
            square = simd.load_int16(code, k) * simd.load_int16(code, k)
            squares, highest = squares + square, simd.maximum(highest, square)
        longest = max(longest, max(simd.totals_by_twos(squares)))
    top = math.sqrt(simd.greatest(highest))
    return np.float32(max(1.0, top / _QUERY_TOP, math.sqrt(longest) / _QUERY_PART))


@inline
def take_word(rough: Rough, codes: Codes, word: int, i: int) -> None:
    """Make a word the i-th of the next product."""
    stride = codes.codes.shape[1]
    for k in range(0, stride, BYTES):
        code = load(codes.codes, word * stride + k)
        simd.store(rough.unsigned, i * stride + k, code + splat(np.int8(-128)))


@inline
def _dots_by_vnni(rough: Rough, j: int, stride: int) -> simd.Vectors:
    """Even and odd runs have their own sums, so that eight instructions are under way at once."""
    lanes = simd.load_64_bytes(rough.codes, 0)
    even = odd = (lanes - lanes, lanes - lanes, lanes - lanes, lanes - lanes)
    for k in range(0, stride, 2 * _RUN):
        even, odd = _add_run(even, rough, j, k, stride), _add_run(odd, rough, j, k + _RUN, stride)
    offsets = load(rough.offsets, j)
    return (
        pair_sums(even[0] + odd[0]) + offsets,
        pair_sums(even[1] + odd[1]) + offsets,
        pair_sums(even[2] + odd[2]) + offsets,
        pair_sums(even[3] + odd[3]) + offsets,
    )


@inline
def _add_run(sums: simd.Vectors, rough: Rough, j: int, k: int, stride: int) -> simd.Vectors:
    x, y = rough.unsigned, simd.load_64_bytes(rough.codes, j * stride + SINGLES * k)
    return (
        simd.add_byte_products(sums[0], simd.repeat_8_bytes(x, k), y),
        simd.add_byte_products(sums[1], simd.repeat_8_bytes(x, k + stride), y),
        simd.add_byte_products(sums[2], simd.repeat_8_bytes(x, k + 2 * stride), y),
        simd.add_byte_products(sums[3], simd.repeat_8_bytes(x, k + 3 * stride), y),
    )


@inline
def _dots_in_parts(rough: Rough, j: int, stride: int) -> simd.Vectors:
    t0 = t1 = t2 = t3 = splat(np.int32(0))
    for k in range(0, stride, BYTES):
        start, at = load(rough.starts, (j * stride + SINGLES * k) >> 4), j * stride + SINGLES * k
        sums = _add_sixteen((start, start, start, start), rough, k, at, stride)
        s0, s1, s2, s3 = _add_sixteen(sums, rough, k + 16, at + 4 * BYTES, stride)
        t0, t1, t2, t3 = t0 + pair_sums(s0), t1 + pair_sums(s1), t2 + pair_sums(s2), t3 + pair_sums(s3)
    return t0, t1, t2, t3


@inline
def _add_sixteen(sums: simd.Vectors, rough: Rough, k: int, at: int, stride: int) -> simd.Vectors:
    """Add the products of 16 coordinates. LLVM unrolls four steps, but would not unroll eight."""
    (s0, s1, s2, s3), x = sums, rough.unsigned
    for four in range(4):
        here, y = k + 4 * four, load(rough.codes, at + BYTES * four)
        s0, s1 = s0 + simd.byte_products(x, here, y), s1 + simd.byte_products(x, here + stride, y)
        s2, s3 = (
            s2 + simd.byte_products(x, here + 2 * stride, y),
            s3 + simd.byte_products(x, here + 3 * stride, y),
        )
    return s0, s1, s2, s3


# The products of the four words that were taken with the query's eight from j.
rough_dots = _dots_by_vnni if HAS_VNNI else _dots_in_parts


@inline
def rough_cosines(
    dots: simd.Vector, rough: Rough, j: int, codes: Codes, word: int | np.uint64
) -> simd.Vector:
    """The greatest cosines that one word's products allow."""
    error, errors = splat(codes.errors[word]), load(rough.errors, j)
    slack = simd.multiply_add(errors, error, errors + error)
    return simd.multiply_add(simd.to_singles(dots), load(rough.scales, j) * splat(codes.scales[word]), slack)
