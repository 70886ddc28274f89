"""Baselines and scoring helpers for cross-validating a learned model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints


def tf_idf_svm() -> Any:
    """Return a linear SVM on TF-IDF of word unigrams and bigrams, and of character 2- to 5-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|[^\w\s]")
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LinearSVC(random_state=0))


def f1(chosen: Array, labels: Ints) -> float:
    return float(2 * (chosen * labels).sum() / (chosen.sum() + labels.sum() or 1))


def best_of_each(merits: Floats, owners: Ints) -> Floats:
    """Leave each left row only its best candidate, as a join does. The others get `-inf`."""
    order = np.lexsort((-merits, owners))
    firsts = order[np.unique(owners[order], return_index=True)[1]]
    return np.where(np.isin(np.arange(len(merits)), firsts), merits, -np.inf)


def by_best_threshold(merits: Floats, labels: Ints, folds: Ints) -> Array:
    """Choose the pairs that pass the threshold with the best F1 on the other folds."""
    chosen = np.zeros(len(merits), bool)
    for fold in np.unique(folds):
        is_held = folds == fold
        threshold = best_threshold(merits[~is_held], labels[~is_held])
        chosen[is_held] = merits[is_held] > threshold
    return chosen


def best_threshold(merits: Floats, labels: Ints | Sequence[int]) -> float:
    """Return the threshold with the best F1. It lies halfway between two consecutive merits."""
    order = np.argsort(-merits, kind="stable")
    ranked = np.append(merits[order], -np.inf)
    true_positives = np.cumsum(np.asarray(labels)[order])
    half_f1 = true_positives / (np.arange(1, len(true_positives) + 1) + true_positives[-1])
    can_split = ranked[:-1] > ranked[1:]  # no threshold can fall between two equal scores
    best = np.where(can_split, half_f1, -1).argmax()
    return float(ranked[best : best + 2].mean())
