"""The rounded copies of bags that the bounds work on."""

import math

import numpy as np

from wordmover._search.kernels.levels import CODE_SCALE, Probe, Sketch
from wordmover._support.arrays import Singles
from wordmover._transport.bags import Bags, centroids, frozen, totals_of, vectors_of
from wordmover._transport.kernels.simd import SINGLES
from wordmover._transport.kernels.workspace import aligned

_BLOCK = 4096  # rows widened to float64 at a time


def make_sketch(bags: Bags) -> Sketch:
    vectors = vectors_of(bags)
    count, dimension = vectors.shape
    codes, radii = np.zeros((count, dimension + dimension % 2), np.int16), np.empty(count)
    for start in range(0, count, _BLOCK):
        rows = slice(start, start + _BLOCK)
        points = vectors[rows] * bags.scales[rows, None]
        radii[rows] = np.linalg.norm(points, axis=1)
        points *= CODE_SCALE / np.where(radii[rows] > 0, radii[rows], 1)[:, None]
        codes[rows, :dimension] = np.rint(points)
    return Sketch(frozen(codes, np.int16), frozen(radii, np.float64), frozen(totals_of(bags), np.float64))


def reach_of(sketch: Sketch) -> float:
    """A length that no point exceeds."""
    return float(sketch.radii.max(initial=1e-150))


def rounded_centroids(bags: Bags, reach: float) -> Singles:
    """As shares of `reach`, in rows padded to a multiple of 8."""
    shares = centroids(bags) / reach
    return frozen(np.pad(shares, ((0, 0), (0, -shares.shape[1] % SINGLES))), np.float32)


def make_probe(bags: Bags, sketch: Sketch, bag: int, reach: float, rotate: bool) -> Probe:
    start, stop = bags.starts[bag : bag + 2].tolist()
    size, depth = stop - start, sketch.codes.shape[1]
    entries = np.minimum(np.arange(start, stop + -size % SINGLES), stop - 1)
    words = bags.words[entries]
    mass = bags.counts[entries] * bags.weights[words] / sketch.totals[bag]
    mass[size:] = 0
    pairs = sketch.codes.view(np.int32)[words].reshape(-1, SINGLES, depth // 2).transpose(0, 2, 1)
    panel = aligned(len(words) * depth, np.int16)
    panel.view(np.int32).reshape(pairs.shape)[:] = pairs
    error = math.sqrt(depth) / (2 * CODE_SCALE)
    slack = 2 * error + error**2 + 1e-6  # the last for float32
    radii = sketch.radii[words] / reach
    return Probe(panel, radii.astype(np.float32), mass.astype(np.float32), reach, slack, rotate)
