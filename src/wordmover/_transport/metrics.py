"""The metrics between texts. Everything that distinguishes one metric from another is defined here."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Literal, NamedTuple, Self

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.errors import OptionError, Setting, bad_option


class GroundCost(NamedTuple):
    """The cost between two points: `min(scale · d, cap)`, where d is their distance or else its square.

    With `order`, a bag lists its words in text order. Word i of n has the position `(i + ½) / n`, and
    `order` times the gap between two words' positions is added to their cost.
    """

    squared: bool
    scale: float
    cap: float
    order: float = 0.0


EUCLIDEAN = GroundCost(False, 1.0, math.inf)
COSINE = GroundCost(True, 0.5, 2.0)  # 1 − cos, between unit vectors


class Filling(NamedTuple):
    """How a one-sided metric moves text A: each word flows to the occurrences of B's words, nearest first.

    The first t occurrences (or uses) take at most `t / (t + K)` of the word's mass, where
    `K = base + per_word × B's length`, as in BM25. The remaining mass is unmatched, and costs 1. With
    `both_ways`, B is also moved to A, and the similarity is the harmonic mean of the two directions.
    """

    both_ways: bool
    base: float = 0.0
    per_word: float = 0.0


MetricName = Literal["wrd", "wmd", "cover", "overlap", "relevance"]
_HIGHEST_ORDER = 1_000_000
_K1, _B = 1.5, 0.75  # BM25's usual constants


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    # The mass of one occurrence of each word, from its weight and its vector's norm.
    mass: Callable[[Floats, Floats], Floats]
    cost: GroundCost
    needs_unit_vectors: bool
    symmetric: bool
    bounds: tuple[str, ...]  # the first stages of a search that are valid for this metric, best first
    least_similarity: float | None  # the similarity is max(1 − d, this), or 1 / (1 + d) if this is None
    filling: Filling | None = None  # for the one-sided metrics
    ceiling: float | None = None  # for one-sided metrics: the 1 − cos from which words do not match
    needs_collection: bool = False  # whether it needs a corpus, for BM25's IDF and mean text length
    mean_length: float | None = None

    def with_ceiling(self, ceiling: float | None) -> Self:
        if ceiling is None:
            return self
        if self.filling is None:
            others = Setting("metric", "cover"), ", overlap and relevance"
            raise OptionError("ceiling", "A ceiling is for ", *others, f", not for {self.name.upper()}.")
        if not isinstance(ceiling, Real) or isinstance(ceiling, bool) or not 0 < ceiling <= 2:
            raise bad_option("ceiling", "above 0 and at most 2", ceiling)
        # The first factor keeps rounding from matching words that lie exactly at the ceiling.
        cost = GroundCost(True, (1 + 2.0**-46) * COSINE.scale / max(float(ceiling), 1e-100), 1.0)
        return replace(self, ceiling=float(ceiling), cost=cost)

    def with_order(self, order: float) -> Self:
        if not isinstance(order, Real) or isinstance(order, bool) or not 0 <= order <= _HIGHEST_ORDER:
            raise bad_option("order", f"a number from 0 to {_HIGHEST_ORDER:,}", order)
        if order and self.filling:
            others = Setting("metric", "wrd"), " and wmd"
            raise OptionError("order", "Word order has a price only with ", *others, f", not {self.name}.")
        return replace(self, cost=self.cost._replace(order=float(order))) if order else self

    @property
    def is_ordered(self) -> bool:
        return self.cost.order > 0

    def with_mean_length(self, words: float | None) -> Self:
        if words is None or not self.needs_collection:
            return self
        return replace(self, mean_length=words, filling=Filling(False, _K1 * (1 - _B), _K1 * _B / words))

    @property
    def moves_both_texts(self) -> bool:
        return self.filling is not None and self.filling.both_ways

    @property
    def label(self) -> str:
        """The metric's name as it is printed in tables."""
        return self.name if self.filling else self.name.upper()

    def similarity(self, distances: Floats) -> Floats:
        least = self.least_similarity
        return 1 / (1 + distances) if least is None else np.maximum(1 - distances, least)

    def require_symmetry(self, job: str) -> None:
        if not self.symmetric:
            reason = (
                f"{job} needs the same distance in both directions, which {self.name} does not have. Use "
            )
            raise OptionError("metric", reason, Setting("metric", "overlap"), ", its symmetric form, or wrd.")


def _by_weight(weights: Floats, norms: Floats) -> Floats:
    return weights


def _one_sided(name: str, ceiling: float, both_ways: bool = False) -> Metric:
    title = f"{name.capitalize()} distance"
    bounds = ("near words",)
    metric = Metric(name, title, np.multiply, COSINE, True, both_ways, bounds, 0.0, Filling(both_ways))
    return metric.with_ceiling(ceiling)


_TWO_SIDED = "near words", "wcd"
WMD = Metric("wmd", "Word Mover’s Distance", _by_weight, EUCLIDEAN, False, True, _TWO_SIDED, None)
WRD = Metric("wrd", "Word Rotator’s Distance", np.multiply, COSINE, True, True, _TWO_SIDED, -1.0)
COVER = _one_sided("cover", 1.0)
OVERLAP = _one_sided("overlap", 1.0, both_ways=True)
RELEVANCE = replace(_one_sided("relevance", 0.6), needs_collection=True)
METRICS = {metric.name: metric for metric in (WRD, WMD, COVER, OVERLAP, RELEVANCE)}


def metric_named(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        *others, last = (f'"{each}"' for each in METRICS)
        raise bad_option("metric", f"{', '.join(others)} or {last}", name)
    return METRICS[name]
