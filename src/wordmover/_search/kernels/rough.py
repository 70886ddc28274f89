"""Rough cosines, from the vocabulary's int8 codes and the query's words rounded to bytes.

With VNNI, one instruction adds 64 byte products to int32 sums. Without it, byte products are twice as fast as
int16 products only if they are also summed in int16. To prevent overflow, the query's codes then have 7 bits,
and each block of 32 coordinates is summed separately, in two parts: coordinates 0, 1, 4, 5 and so on, and the
others. Codes are scaled so that the norm of each part is small enough for such a sum.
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

# The greatest norm of a part before rounding, which adds at most 2. (290 + 2) × (110 + 2) fits int16.
STORED_PART = 290
_QUERY_PART = math.inf if HAS_VNNI else 110
# The largest coordinate of a query's code. Without VNNI, two products of 63 with unsigned bytes fit int16.
_QUERY_TOP = 127 if HAS_VNNI else 63
_RUN = 8 if HAS_VNNI else 4  # consecutive coordinates of one word in the packed layout
PRODUCT_WORDS = 4  # words of the vocabulary in one product


class Rough(NamedTuple):
    """The query's byte codes, packed eight words at a time: `_RUN` coordinates of each, then the next."""

    codes: Array  # int8
    scales: Singles
    errors: Singles
    starts: Array  # int16: each sum's initial value, which cancels the 128 added in `unsigned`
    offsets: Array  # int32: the same for a whole word
    unsigned: Array  # four stored codes, with 128 added


def allocate_rough(words: int, dimension: int) -> Rough:
    words = round_up(words, SINGLES)
    stride = round_up(dimension, CODE_ROW)
    codes = aligned(words * stride, np.int8)
    starts = aligned(words * stride // SHORTS, np.int16)
    scales, errors = np.zeros((2, words), np.float32)
    return Rough(
        codes, scales, errors, starts, np.zeros(words, np.int32), aligned(PRODUCT_WORDS * stride, np.int8)
    )


@step
def quantise_to_bytes(code: Array, dimension: int, rough: Rough, j: int) -> None:
    """Round an int16 code to bytes, and store it as the query's word j."""
    stride = padded(dimension, CODE_ROW)
    zero = splat(np.float32(0))
    first = (j & -SINGLES) * stride
    place = j % SINGLES
    unit = _unit(code, stride)
    units = splat(unit)
    per_unit = splat(np.float32(1) / unit)
    squares = zero
    total = 0
    for block in range(0, stride, BYTES):
        sums = zero
        for k in range(block, block + BYTES, SINGLES):
            values = simd.load_int16(code, k)
            whole = simd.rint(values * per_unit)
            gaps = values - whole * units
            sums = sums + whole
            squares = simd.multiply_add(gaps, gaps, squares)
            simd.store_whole(rough.unsigned, 0, whole)
            for at in (k, k + 4):
                target = first + (at & -_RUN) * SINGLES + _RUN * place + (at & _RUN - 1)
                simd.store(rough.codes, target, simd.load_4_bytes(rough.unsigned, at - k))
        for part, part_total in enumerate(simd.totals_by_twos(sums)):
            rough.starts[first // SHORTS + block // 2 + 2 * place + part] = -128 * int(part_total)
            total += int(part_total)
    rough.offsets[j] = -128 * total
    rough.scales[j] = unit / CODE_SCALE
    error = 1.001 * math.sqrt(simd.total(squares)) / CODE_SCALE + code_error(dimension)
    rough.errors[j] = error + 1e-5  # the 1e-5 and the 1.001 above cover float32 rounding


@inline
def _unit(code: Array, stride: int) -> np.float32:
    """Return the smallest quantisation step that keeps every coordinate and part within its limit."""
    highest = splat(np.float32(0))
    longest = 0.0
    for block in range(0, stride, BYTES):
        squares = splat(np.float32(0))
        for k in range(block, block + BYTES, SINGLES):
            square = simd.load_int16(code, k) * simd.load_int16(code, k)
            squares = squares + square
            highest = simd.maximum(highest, square)
        longest = max(longest, max(simd.totals_by_twos(squares)))
    top = math.sqrt(simd.greatest(highest))
    return np.float32(max(1.0, top / _QUERY_TOP, math.sqrt(longest) / _QUERY_PART))


@inline
def take_word(rough: Rough, codes: Codes, word: int, i: int) -> None:
    """Copy a vocabulary word's code into slot i of the next product, as unsigned bytes."""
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
    x = rough.unsigned
    y = simd.load_64_bytes(rough.codes, j * stride + SINGLES * k)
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
        start = load(rough.starts, (j * stride + SINGLES * k) >> 4)
        at = j * stride + SINGLES * k
        sums = _add_sixteen((start, start, start, start), rough, k, at, stride)
        s0, s1, s2, s3 = _add_sixteen(sums, rough, k + 16, at + 4 * BYTES, stride)
        t0, t1, t2, t3 = t0 + pair_sums(s0), t1 + pair_sums(s1), t2 + pair_sums(s2), t3 + pair_sums(s3)
    return t0, t1, t2, t3


@inline
def _add_sixteen(sums: simd.Vectors, rough: Rough, k: int, at: int, stride: int) -> simd.Vectors:
    """Add the products of 16 coordinates. LLVM unrolls four steps, but would not unroll eight."""
    s0, s1, s2, s3 = sums
    x = rough.unsigned
    for four in range(4):
        here = k + 4 * four
        y = load(rough.codes, at + BYTES * four)
        s0 = s0 + simd.byte_products(x, here, y)
        s1 = s1 + simd.byte_products(x, here + stride, y)
        s2 = s2 + simd.byte_products(x, here + 2 * stride, y)
        s3 = s3 + simd.byte_products(x, here + 3 * stride, y)
    return s0, s1, s2, s3


# The dot products of the four words loaded by `take_word` with the eight query words from j on.
rough_dots = _dots_by_vnni if HAS_VNNI else _dots_in_parts


@inline
def rough_cosines(
    dots: simd.Vector, rough: Rough, j: int, codes: Codes, word: int | np.uint64
) -> simd.Vector:
    """Return upper bounds on the cosines of one word with eight query words, from their dot products."""
    error = splat(codes.errors[word])
    errors = load(rough.errors, j)
    slack = simd.multiply_add(errors, error, errors + error)
    return simd.multiply_add(simd.to_singles(dots), load(rough.scales, j) * splat(codes.scales[word]), slack)
