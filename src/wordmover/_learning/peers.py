"""A learned model's cross-validated score, beside the unlearned recipe and TF-IDF on the same folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints


def tf_idf_svm() -> Any:
    """A linear SVM on TF-IDF of words, pairs of words and 2 to 5 characters."""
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
        chosen[folds == fold] = merits[folds == fold] > best_threshold(
            merits[folds != fold], labels[folds != fold]
        )
    return chosen


def best_threshold(merits: Floats, labels: Ints | Sequence[int]) -> float:
    """It lies halfway between two of the merits."""
    order = np.argsort(-merits, kind="stable")
    ranked, found = np.append(merits[order], -np.inf), np.cumsum(np.asarray(labels)[order])
    scores = np.where(ranked[:-1] > ranked[1:], found / (np.arange(1, len(found) + 1) + found[-1]), -1)
    return float(ranked[scores.argmax() :][:2].mean())
