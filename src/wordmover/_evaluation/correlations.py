"""How well similarities follow gold scores."""

import math
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import pearsonr, spearmanr

from wordmover._evaluation.baselines import baselines
from wordmover._evaluation.methods import SYMMETRIC, each_metric, in_order, prepared
from wordmover._mover.mover import Mover
from wordmover._support.arrays import Floats
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.scheduler import Scheduler
from wordmover._support.wording import counted, in_percent
from wordmover._text.texts import CleanText, Text, as_texts


class PairScore(NamedTuple):
    """The correlations are NaN for a method that gives every pair the same similarity."""

    method: str
    spearman: float
    pearson: float


@dataclass(frozen=True, repr=False)
class Correlations(Result):
    """The number of `pairs`, and the `scores`: each `method`, with its `spearman` and `pearson`."""

    pairs: int
    scores: list[PairScore]
    recipe: dict[str, Any] = field(default_factory=dict)

    def _json(self) -> dict[str, Any]:
        return {
            "pairs": self.pairs,
            "recipe": self.recipe,
            "scores": [each._asdict() for each in self.scores],
        }

    def summary(self) -> Summary:
        """Return a summary with a row for each method."""
        rows = [[method, *map(in_percent, figures)] for method, *figures in self.scores]
        caption = f"Correlation × 100 with the gold scores of {counted(self.pairs, 'pair')}"
        return Summary([SummaryTable(caption, ["method", "Spearman", "Pearson"], rows)])


def score_pairs(
    mover: Mover,
    texts_a: Iterable[Text],
    texts_b: Iterable[Text],
    gold: Iterable[float],
    executor: Executor | None = None,
) -> list[PairScore]:
    a, b = list(as_texts(texts_a, "texts_a")), list(as_texts(texts_b, "texts_b"))
    scores = np.fromiter(gold, np.float64)
    if not len(a) == len(b) == len(scores):
        raise ValueError(
            f"There are {len(a):,} and {len(b):,} texts, and {len(scores):,} scores: they must match."
        )
    if not np.isfinite(scores).all():
        raise ValueError(
            f"The gold score of pair {np.isfinite(scores).argmin() + 1:,} is not a finite number."
        )
    if len(np.unique(scores)) < 2:
        raise ValueError("A correlation needs pairs with at least two different gold scores.")
    recipe = prepared(mover, a + b)
    variants = each_metric(recipe, SYMMETRIC, a + b)
    by_variant = Scheduler(1, executor).map(partial(_similarities, a, b), variants.values())
    similarities = dict(zip(variants, by_variant, strict=True))
    for method, rows in baselines(recipe, a + b, 2 * len(a)).items():
        similarities[method] = (rows[: len(a)] * rows[len(a) :]).sum(axis=1)
    return [_correlate(method, values, scores) for method, values in in_order(similarities).items()]


def _similarities(a: list[CleanText], b: list[CleanText], mover: Mover) -> Floats:
    return mover.to_similarity(mover.paired(a, b))


def _correlate(method: str, similarities: Floats, gold: Floats) -> PairScore:
    similarities = similarities.round(12)  # so that rounding errors break no ties
    if not np.ptp(similarities):
        return PairScore(method, math.nan, math.nan)
    return PairScore(method, float(spearmanr(similarities, gold)[0]), float(pearsonr(similarities, gold)[0]))
