"""From held-out scores to the classifier's probabilities, and to its cutoff for "none of these"."""

import math
from collections.abc import Sequence

import numpy as np

from wordmover._recipes.recipe import Recipe
from wordmover._support.arrays import Array, Floats, Ints

KEPT = -1  # the fold of an example that is never held out
_FOLDS = 5
_ENOUGH = 1500  # each fold costs a fit of the SVM, so no more are held out once they have so many examples

# A normal prior on the logarithms of the two weights, which matters when examples are few.
_USUAL_WEIGHTS = np.log([5.0, 0.5])
_SPREAD = 0.5

# The cutoff for "none of these" should catch a share `_CAUGHT` of random texts. It may lose a share `_LOST`
# of the right answers or, with few examples, `_FEW` of them, but never a share above `_MOST_LOST`.
_CAUGHT = 0.95
_LOST = 0.03
_FEW = 5
_MOST_LOST = 0.2

_RANDOM_TEXTS = 200
_COMMON_WORDS = 3000  # the random texts are drawn from so many of the commonest words
_LONGEST = 100  # the most words in a random text


def folds_of(words: Sequence[list[str]], codes: Ints) -> tuple[Ints, Array]:
    """Deal each class's examples out to the folds. A class's only example is never held out.

    Copies share a fold, or each would give its answer away to the others. Only the first of them should count
    in a score, so it also returns whether each example is a first.
    """
    places: dict[tuple[int, str], int] = {}
    keys = zip(codes.tolist(), (" ".join(each).casefold() for each in words), strict=True)
    originals = np.array([places.setdefault(key, at) for at, key in enumerate(keys)])
    is_first = originals == np.arange(len(codes))
    folds = np.empty(len(codes), np.int64)
    order = np.random.default_rng(0).permutation(np.flatnonzero(is_first))
    folds[order[codes[order].argsort(kind="stable")]] = np.arange(len(order)) % _FOLDS
    folds = folds[originals]
    is_held = (np.bincount(codes[order])[codes] > 1) & (folds * len(order) < _FOLDS * _ENOUGH)
    return np.where(is_held, folds, KEPT), is_first


def fitted_weights(parts: Floats, codes: Ints) -> Floats:
    """Return a weight for the head and one for the votes: temperature scaling (Guo et al., 2017) of each.

    `parts` is held-out examples × classes × 2.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(logs: Floats) -> float:
        likelihood = log_softmax(parts @ np.exp(logs), axis=1)[np.arange(len(codes)), codes].sum()
        return float(np.square((logs - _USUAL_WEIGHTS) / _SPREAD).sum() / 2 - likelihood) / (1 + len(codes))

    return np.asarray(np.exp(minimize(loss, _USUAL_WEIGHTS, bounds=[(-8, 5)] * 2).x))


def fitted_cutoff(right: Array, random: Array) -> float:
    """The score that catches most random texts, or less if that would lose many right held-out answers."""
    lost = np.clip(_FEW / max(len(right), 1), _LOST, _MOST_LOST)  # one odd example must not set the cutoff
    bounds = [
        np.quantile(scores, share) for scores, share in ((right, lost), (random, _CAUGHT)) if len(scores)
    ]
    # Lower it slightly, so that copies of an example whose score is the cutoff itself still get a label.
    return float(min(bounds, default=-math.inf)) - 1e-3


def random_texts(recipe: Recipe, lengths: Sequence[int]) -> list[list[str]]:
    """Common words, drawn by Zipf's law into texts as long as the examples. They are about nothing."""
    words = recipe.model.common_words(_COMMON_WORDS, recipe.lexicon.language)
    if not words:
        return []
    random = np.random.default_rng(0)
    odds = 1 / (3 + np.arange(len(words)))
    sizes = np.clip(random.choice(lengths, _RANDOM_TEXTS), 1, _LONGEST).tolist()
    return [[words[at] for at in random.choice(len(words), size, p=odds / odds.sum())] for size in sizes]
