"""How well a model does on labels that it has not seen."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover._learning.classifier.classifier import HeldOut
from wordmover._learning.matcher.examples import Examples
from wordmover._learning.matcher.features import ComparedCells
from wordmover._learning.matcher.pair_model import PairModel
from wordmover._learning.peers import best_of_each, by_best_threshold, f1, tf_idf_svm
from wordmover._matching.accuracy import trigram_vectors
from wordmover._mover.mover import Mover, recipe_of
from wordmover._recipes.paired import paired
from wordmover._support.arrays import Floats
from wordmover._support.progress import progress
from wordmover._support.wording import counted

_FOLDS = 5


class Validation(NamedTuple):
    measure: str
    caption: str
    scores: dict[str, float]  # empty if there are too few labels


def of_classifier(texts: Sequence[str], held_out: HeldOut) -> Validation:
    """Score a classifier and its baselines, on the folds that were used to calibrate it."""
    codes, folds, is_scored = (each[: len(texts)] for each in held_out[:3])
    if not len(held := folds[is_scored]):
        reason = "No class has two different examples, so none can be held out for a score."
        return Validation("accuracy", reason, {})
    every = np.array(texts, object)
    peer = np.empty(len(held), np.int64)
    with progress("Scoring the peer", len(set(held))) as advance, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        for fold in np.unique(held):
            rest = folds != fold
            peer[held == fold] = tf_idf_svm().fit(every[rest], codes[rest]).predict(every[is_scored & ~rest])
            advance(1)
    guesses = {
        "Classifier": held_out.guesses,
        "nearest example": held_out.nearest,
        "TF-IDF, linear SVM": peer,
    }
    caption = f"Cross-validated on {counted(len(held), 'example')}, held out a fifth at a time."
    truth = codes[is_scored]
    return Validation(
        "accuracy", caption, {name: float(np.mean(each == truth)) for name, each in guesses.items()}
    )


def of_matcher(given: Examples, features: Floats, mover: Mover) -> Validation:
    """Cross-validate a matcher and its baselines, which get their best thresholds.

    All the pairs of one left row are in the same fold.
    """
    labels = given.labels
    numbers: dict[ComparedCells, int] = {}
    owners = np.array([numbers.setdefault(row, len(numbers)) for row in given.left])
    # To stratify the folds, shuffle the left rows, sort them by their true pairs, and deal them out in turn.
    shuffled = np.random.default_rng(0).permutation(len(numbers))
    true_pairs = np.bincount(owners, labels)
    order = shuffled[true_pairs[shuffled].argsort(kind="stable")]
    folds = order.argsort()[owners] % _FOLDS
    if any(len(set(labels[folds != fold])) < 2 for fold in set(folds)):
        return Validation("F1", "There are too few labelled rows to hold any out for a score.", {})
    odds = np.empty(len(labels))
    with progress("Cross-validating", len(set(folds))) as advance:
        for fold in np.unique(folds):
            model = PairModel.fit(features[folds != fold], labels[folds != fold])
            odds[folds == fold] = model.base + model.shares(features[folds == fold]).sum(axis=1)
            advance(1)
    left = _texts(given.left, list(given.columns), given.texts[0])
    right = _texts(given.right, list(given.columns.values()), given.texts[1])
    trigrams = trigram_vectors([*left, *right])
    merits = {
        "Matcher": odds,
        "distance alone": -paired(recipe_of(mover), left, right)[0],
        "trigram TF-IDF": (trigrams[: len(left)] * trigrams[len(left) :]).sum(axis=1),
    }
    caption = (
        f"Cross-validated on {counted(len(labels), 'pair')}, held out a fifth of the left rows at a time."
    )
    if (found := given.are_candidates) is not None:
        merits = {name: best_of_each(np.where(found, each, -np.inf), owners) for name, each in merits.items()}
        caption += " As in a join, a row has at most one match."
    scores = {
        name: f1(each >= 0 if name == "Matcher" else by_best_threshold(each, labels, folds), labels)
        for name, each in merits.items()
    }
    return Validation("F1", caption, scores)


def _texts(rows: Sequence[ComparedCells], columns: list[str], searched: list[str]) -> list[str]:
    """Return each row's text: the cells that a join without a matcher would compare, or else all cells."""
    places = [columns.index(name) for name in searched if name in columns] or range(len(columns))
    return [" ".join(row[at] for at in places) for row in rows]
