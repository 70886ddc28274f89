"""How well similarities follow gold scores."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import pearsonr, spearmanr

from wordmover._evaluation.baselines import baselines
from wordmover._evaluation.methods import SYMMETRIC, each_metric, in_order, prepared
from wordmover._mover.mover import Mover
from wordmover._support.arrays import Floats
from wordmover._text.texts import Text, as_texts


class PairScore(NamedTuple):
    """The correlations are NaN for a method that gives every pair the same similarity."""

    method: str
    spearman: float
    pearson: float


def score_pairs(
    mover: Mover, texts_a: Iterable[Text], texts_b: Iterable[Text], gold: Iterable[float]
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
    similarities = {}
    for method, variant in each_metric(recipe, SYMMETRIC, a + b).items():
        similarities[method] = variant.to_similarity(variant.paired(a, b))
    for method, rows in baselines(recipe, a + b, 2 * len(a)).items():
        similarities[method] = (rows[: len(a)] * rows[len(a) :]).sum(axis=1)
    return [_correlate(method, values, scores) for method, values in in_order(similarities).items()]


def _correlate(method: str, similarities: Floats, gold: Floats) -> PairScore:
    similarities = similarities.round(12)  # so that rounding errors break no ties
    if not np.ptp(similarities):
        return PairScore(method, math.nan, math.nan)
    return PairScore(method, float(spearmanr(similarities, gold)[0]), float(pearsonr(similarities, gold)[0]))
