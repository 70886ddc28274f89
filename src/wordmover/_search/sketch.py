"""The rounded copies of bags that the bounds work on."""

import numpy as np

from wordmover._search.kernels.codes import Sketch, fill_sketch
from wordmover._support.arrays import Array, Singles, round_up
from wordmover._transport.bags import Bags, centroids, frozen
from wordmover._transport.kernels.simd import SINGLES


def make_sketch(bags: Bags) -> Sketch:
    count, dimension = len(bags.weights), bags.narrow.shape[1]
    codes = np.zeros((count, round_up(dimension, 2)), np.int16)
    arrays: tuple[Array, Array, Array] = codes, np.empty(count), np.empty(len(bags.starts) - 1)
    fill_sketch(bags, *arrays)
    return Sketch(*map(frozen, arrays))


def reach_of(sketch: Sketch) -> float:
    """A length that no point exceeds."""
    return float(sketch.radii.max(initial=1e-150))


def rounded_centroids(bags: Bags, reach: float) -> Singles:
    """As shares of `reach`, in rows padded to a multiple of 8."""
    shares = centroids(bags) / reach
    return frozen(np.pad(shares, ((0, 0), (0, -shares.shape[1] % SINGLES))), np.float32)
