"""The metrics between texts. Everything that tells one from another is here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.errors import bad_option


class GroundCost(NamedTuple):
    """The cost between two points: `min(scale · d, cap)`, where d is their distance or else its square."""

    squared: bool
    scale: float
    cap: float


EUCLIDEAN = GroundCost(False, 1.0, math.inf)
COSINE = GroundCost(True, 0.5, 2.0)  # 1 − cos, between unit vectors


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    mass: Callable[[Floats, Floats], Floats]  # of one use of each word, from its weight and its vector's norm
    cost: GroundCost
    needs_unit_vectors: bool
    symmetric: bool
    bounds: tuple[str, ...]  # the first stages of a search that are valid for it, the best first
    similarity: Callable[[Floats], Floats]


def _by_weight(weights: Floats, norms: Floats) -> Floats:
    return weights


def _reciprocal(distances: Floats) -> Floats:
    return 1 / (1 + distances)


def _complement(distances: Floats) -> Floats:
    return np.maximum(1 - distances, -1)


_TWO_SIDED = "near words", "all costs", "wcd"
WMD = Metric("wmd", "Word Mover’s Distance", _by_weight, EUCLIDEAN, False, True, _TWO_SIDED, _reciprocal)
WRD = Metric("wrd", "Word Rotator’s Distance", np.multiply, COSINE, True, True, _TWO_SIDED, _complement)
METRICS = {metric.name: metric for metric in (WRD, WMD)}


def metric_named(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        names = " or ".join(f'"{each}"' for each in METRICS)
        raise bad_option("metric", f"{names}", name)
    return METRICS[name]
