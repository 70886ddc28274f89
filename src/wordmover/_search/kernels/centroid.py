"""The centroid bound, which comes first for contextual vectors: they share no vocabulary to tabulate."""

import math

import numpy as np

from wordmover._support.arrays import Singles
from wordmover._support.jit import kernel
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.simd import SINGLES, load, splat


@kernel
def bound_by_centroid(
    centroids: Singles, scale: float, query: Singles, rotate: bool, first: int, bounds: Singles
) -> None:
    """As shares of the greatest cost, where `centroids × scale` and `query` lie in the unit ball."""
    depth, factor = len(query), splat(np.float32(scale))
    for bag in range(first, len(centroids)):
        sums = splat(np.float32(0))
        for k in range(0, depth, SINGLES):
            gap = load(centroids, bag * depth + k) * factor - load(query, k)
            sums = simd.multiply_add(gap, gap, sums)
        square = simd.total(sums) * 0.25
        bounds[bag] = square if rotate else math.sqrt(square)
