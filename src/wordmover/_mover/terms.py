"""Words with their vectors and masses, by the recipe."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from wordmover._mover.recipe import Recipe
from wordmover._support.arrays import Array
from wordmover._support.errors import LimitError
from wordmover._support.limits import LARGEST, SMALLEST
from wordmover._text.model import Passage
from wordmover._text.texts import CleanText

UNKNOWN, ZERO_VECTOR, ZERO_WEIGHT = 1, 2, 3  # why a word cannot be used; 0 where it can
_BLOCK = 4096  # rows widened to float64 at a time
_MEMO_BYTES = 64_000_000


class Term(NamedTuple):
    """A word, or with contextual vectors one use of a word.

    Terms sort into the order that every bag keeps, with those that cannot be used last. It depends on the
    words alone, so a bag is solved the same way in any company. Sorting by vector before spelling lets
    words with one vector stand in for each other.
    """

    fault: int
    first: float  # coordinate of the vector
    last: float
    word: str
    vector: Array
    weight: float  # the mass of one use
    scale: float  # from the vector to its point
    norm: float  # of that point


Known = Callable[[str], Term | None]  # an index's own term for a word


def look_up(recipe: Recipe, words: Iterable[str], known: Known | None = None) -> list[Term]:
    """The terms of these distinct words, in any order."""
    memo, terms, new = recipe.memo, [], []
    for word in words:
        if term := (known and known(word)) or memo.get(word):
            terms.append(term)
        else:
            new.append(word)
    if new:
        new.sort()  # so that a model is asked in the same order in every run
        terms += (fresh := _weigh(recipe, new, _converted(recipe, [recipe.model.vectors(new)])))
        capacity = _MEMO_BYTES // (fresh[0].vector.nbytes + 400)
        if len(memo) + len(new) > capacity:
            memo.clear()
        if len(new) <= capacity:
            memo.update(zip(new, fresh, strict=True))
    return terms


def look_up_in_context(recipe: Recipe, texts: Sequence[CleanText], words: Sequence[list[str]]) -> list[Term]:
    """One term for each of the `words` of each text, in order."""
    passages = [_passage(recipe, text, found) for text, found in zip(texts, words, strict=True) if found]
    if not passages:
        return []
    return _weigh(recipe, list(chain(*words)), _converted(recipe, recipe.model.in_context(passages)))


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
    vectors = np.concatenate(parts) if len(parts) > 1 else parts[0]
    return recipe.converter(vectors) if recipe.converter else vectors


def _weigh(recipe: Recipe, words: list[str], vectors: Array) -> list[Term]:
    norms = np.empty(len(words))
    for at in range(0, len(words), _BLOCK):
        norms[at : at + _BLOCK] = np.sqrt(np.square(vectors[at : at + _BLOCK], dtype=np.float64).sum(axis=1))
    weights, faults = recipe.weigh(words), np.zeros(len(words), np.int8)
    if (extreme := (norms > LARGEST) | ((norms < SMALLEST) & (norms > 0))).any():
        raise LimitError(
            f"The vector of {words[extreme.argmax()]!r} has length {norms[extreme][0]:g}. "
            f"Scale the vectors so that lengths lie between {SMALLEST:g} and {LARGEST:g}."
        )
    faults[weights == 0] = ZERO_WEIGHT
    if recipe.normalize:
        faults[norms == 0] = ZERO_VECTOR
    faults[np.isnan(norms)] = UNKNOWN
    scales = 1 / np.where(faults, 1, norms) if recipe.normalize else np.ones(len(words))
    keys = faults.tolist(), vectors[:, 0].tolist(), vectors[:, -1].tolist()
    numbers = recipe.metric.mass(weights, norms).tolist(), scales.tolist(), (norms * scales).tolist()
    return list(map(Term, *keys, words, vectors, *numbers))
