"""Words rounded to int16: half the memory of float32, and twice the products a cycle.

A word's code is its direction times `CODE_SCALE`, rounded. That moves a direction by at most
e = √d / (2 · CODE_SCALE), and integer sums are exact, so a cosine from codes is off by at most 2e + e².
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Singles
from wordmover._support.jit import kernel
from wordmover._transport.kernels.exact import Bags
from wordmover._transport.kernels.simd import SINGLES

CODE_SCALE = 32_000


class Sketch(NamedTuple):
    """What the bounds need besides the bags."""

    codes: Array  # int16, by word; an even number of columns
    radii: Floats  # by word: the length of its point
    totals: Floats  # by bag: its mass before scaling


class Probe(NamedTuple):
    """A query, laid out for the product. Its last word is repeated to fill a multiple of 8 lanes."""

    panel: Array  # int16: for each 8 words, for each pair of dimensions, the 8 pairs of codes
    radii: Singles  # as shares of `reach`
    mass: Singles  # 0 in the repeats
    reach: float  # no point of the query or the corpus is longer, so no cost is above twice this
    heaviest: float  # the greatest weight of a corpus word
    slack: float  # of a cosine
    rotate: bool


def cosine_slack(depth: int) -> float:
    error = math.sqrt(depth) / (2 * CODE_SCALE)
    return 2 * error + error**2 + 1e-6  # the last for float32


@kernel
def fill_sketch(bags: Bags, codes: Array, radii: Floats, totals: Floats) -> None:
    dimension = bags.narrow.shape[1]
    for word in range(len(radii)):
        square = 0.0
        for k in range(dimension):
            value = bags.wide[word, k] if len(bags.wide) else bags.narrow[word, k]
            square += value * value
        length = math.sqrt(square)
        radii[word], scale = length * bags.scales[word], CODE_SCALE / max(length, 1e-150)
        for k in range(dimension):
            value = bags.wide[word, k] if len(bags.wide) else bags.narrow[word, k]
            codes[word, k] = np.rint(value * scale)
    for bag in range(len(totals)):
        totals[bag] = 0
        for entry in range(bags.starts[bag], bags.starts[bag + 1]):
            totals[bag] += bags.counts[entry] * bags.weights[bags.words[entry]]


@kernel
def fill_probe(bags: Bags, sketch: Sketch, bag: int, probe: Probe) -> None:
    start, last, depth = bags.starts[bag], bags.starts[bag + 1] - 1, sketch.codes.shape[1]
    for j in range(len(probe.mass)):
        word = bags.words[min(start + j, last)]
        count = bags.counts[start + j] if start + j <= last else 0.0
        probe.mass[j] = count * bags.weights[word] / sketch.totals[bag]
        probe.radii[j] = sketch.radii[word] / probe.reach
        lane = probe.panel[(j & -SINGLES) * depth + 2 * (j % SINGLES) :]
        for k in range(depth):
            lane[(k & -2) * SINGLES + (k & 1)] = sketch.codes[word, k]
