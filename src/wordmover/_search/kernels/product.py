"""Cosines of quantised vectors, by integer dot products. docs/architecture.md proves the error bounds."""

import math
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.exact import Bags
from wordmover._transport.kernels.simd import SINGLES, WIDE, load, load_wide, pair_products, splat

CODE_SCALE = 32_000
CODE_ROW = 32  # rows of codes are padded with zeros to a multiple of this, which suits every processor


class Codes(NamedTuple):
    """A word's unit vector is within `errors` of `codes × scales`. Zeros pad the rows to a multiple of 8."""

    codes: Array  # int8
    scales: Singles
    errors: Singles


@step
def quantise(bags: Bags, word: int | np.int64, code: Array) -> None:
    """Write a word's code: its direction times `CODE_SCALE`, rounded to int16."""
    dimension = bags.vectors32.shape[1]
    scale = CODE_SCALE * bags.scales[word] / max(bags.norms[word], 1e-150)
    if len(bags.vectors32) and dimension >= SINGLES and 1e-30 < scale < 1e30:
        start = word * dimension
        factor = splat(np.float32(scale))
        for k in range(0, dimension, SINGLES):
            at = min(k, dimension - SINGLES)
            simd.store_whole(code, at, simd.rint(load(bags.vectors32, start + at) * factor))
    else:
        for k in range(dimension):
            value = bags.vectors64[word, k] if len(bags.vectors64) else bags.vectors32[word, k]
            code[k] = np.rint(value * scale)


@inline
def code_error(dimension: int) -> float:
    """Return the greatest distance by which `quantise` can move a unit vector."""
    return 0.51 * math.sqrt(dimension) / CODE_SCALE


@inline
def dots_of_eight(code: Array, block: Array, stride: int, dimension: int) -> simd.Vector:
    """Return the dot products of one code with the eight codes that lie `stride` apart in `block`."""
    x = load_wide(code, 0)
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = pair_products(x - x, x)
    for k in range(0, dimension, WIDE):
        x = load_wide(code, k)
        s0 = s0 + pair_products(x, load_wide(block, k))
        s1 = s1 + pair_products(x, load_wide(block, k + stride))
        s2 = s2 + pair_products(x, load_wide(block, k + 2 * stride))
        s3 = s3 + pair_products(x, load_wide(block, k + 3 * stride))
        s4 = s4 + pair_products(x, load_wide(block, k + 4 * stride))
        s5 = s5 + pair_products(x, load_wide(block, k + 5 * stride))
        s6 = s6 + pair_products(x, load_wide(block, k + 6 * stride))
        s7 = s7 + pair_products(x, load_wide(block, k + 7 * stride))
    return simd.totals((s0, s1, s2, s3, s4, s5, s6, s7))
