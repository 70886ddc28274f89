"""Words with their vectors and masses, by the recipe."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from wordmover._mover.recipe import Recipe
from wordmover._support.arrays import Array, Floats
from wordmover._support.limits import DISTINCT_WORDS_IN_TEXT, LARGEST, SMALLEST
from wordmover._text.model import Passage
from wordmover._text.texts import CleanText

Known = Callable[[str], Array | None]  # an index's own vector for a word

UNKNOWN, ZERO_VECTOR, ZERO_WEIGHT = 1, 2, 3  # why a word cannot be used; 0 where it can
_BLOCK = 4096  # rows widened to float64 at a time


class Vocabulary(NamedTuple):
    words: list[str]
    vectors: Array
    weights: Floats  # the mass of one use
    scales: Floats  # from a vector to its point
    faults: Array


def look_up(recipe: Recipe, words: list[str], known: Known | None = None) -> Vocabulary:
    """One row for each of these distinct words."""
    rows = [known(word) for word in words] if known else []
    if not any(row is not None for row in rows):
        return _weigh(recipe, words, _converted(recipe, [recipe.model.vectors(words)] if words else []))
    new = [word for word, row in zip(words, rows, strict=True) if row is None]
    fresh = iter(_converted(recipe, [recipe.model.vectors(new)] if new else []))
    return _weigh(recipe, words, np.array([next(fresh) if row is None else row for row in rows]))


def look_up_in_context(recipe: Recipe, texts: Sequence[CleanText], words: Sequence[list[str]]) -> Vocabulary:
    """One row for each of the `words` of each text, in order."""
    passages = [_passage(recipe, text, found) for text, found in zip(texts, words, strict=True) if found]
    vectors = _converted(recipe, recipe.model.in_context(passages) if passages else [])
    return _weigh(recipe, [word for found in words for word in found], vectors)


def check_size(recipe: Recipe, words: list[str]) -> None:
    if len(words) <= DISTINCT_WORDS_IN_TEXT:
        return
    count = len(words if recipe.contextual else set(words))
    if count > DISTINCT_WORDS_IN_TEXT:
        raise ValueError(
            f"A text has {count:,} {'words in context' if recipe.contextual else 'distinct words'}, past the "
            f"limit of {DISTINCT_WORDS_IN_TEXT:,}. Split it into passages."
        )


def _passage(recipe: Recipe, text: CleanText, words: list[str]) -> Passage:
    string, tokens = recipe.lexicon.read(text)
    spans = [token.span for token in tokens if token.span and not token.skipped]
    if len(spans) == len(words):
        return Passage(string, spans)
    # The tokeniser rewrote some words, so they are their own context.
    ends = np.cumsum([len(word) + 1 for word in words]).tolist()
    return Passage(
        " ".join(words), [(end - len(word) - 1, end - 1) for word, end in zip(words, ends, strict=True)]
    )


def _converted(recipe: Recipe, parts: list[Array]) -> Array:
    if not parts:
        return np.empty((0, 1), np.float32)
    vectors = np.concatenate(parts) if len(parts) > 1 else parts[0]
    return recipe.converter(vectors) if recipe.converter else vectors


def _weigh(recipe: Recipe, words: list[str], vectors: Array) -> Vocabulary:
    lengths = np.empty(len(words))
    for at in range(0, len(words), _BLOCK):
        lengths[at : at + _BLOCK] = np.sqrt(
            np.square(vectors[at : at + _BLOCK], dtype=np.float64).sum(axis=1)
        )
    weights, faults = recipe.weights(words), np.zeros(len(words), np.int8)
    if (extreme := (lengths > LARGEST) | ((lengths < SMALLEST) & (lengths > 0))).any():
        raise ValueError(
            f"The vector of {words[extreme.argmax()]!r} has length {lengths[extreme][0]:g}. "
            f"Scale the vectors so that lengths lie between {SMALLEST:g} and {LARGEST:g}."
        )
    faults[weights == 0] = ZERO_WEIGHT
    if recipe.normalize:
        faults[lengths == 0] = ZERO_VECTOR
    faults[np.isnan(lengths)] = UNKNOWN
    scales = 1 / np.where(faults, 1, lengths) if recipe.normalize else np.ones(len(words))
    return Vocabulary(words, vectors, weights * lengths if recipe.rotates else weights, scales, faults)
