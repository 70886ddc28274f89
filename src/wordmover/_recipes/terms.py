"""Words with their vectors and masses, by the recipe."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, filterfalse
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from wordmover._models.model import WordsInText
from wordmover._recipes.recipe import Recipe
from wordmover._support.arrays import Array, Floats
from wordmover._support.errors import LimitError
from wordmover._support.limits import LARGEST, SMALLEST
from wordmover._text.codes import is_code
from wordmover._text.lexicon import Lexicon
from wordmover._text.texts import CleanText
from wordmover._text.weights import Weights
from wordmover._transport.metrics import WRD

UNKNOWN, ZERO_VECTOR, ZERO_WEIGHT = 1, 2, 3  # why a word cannot be used; 0 where it can
_BLOCK = 256  # rows widened to float64 at a time
_SAMPLE = 500  # common words that give the typical length
_MEMO_BYTES = 100_000_000
_BY_WORD = list(map(itemgetter, range(4, 8)))


class Term(NamedTuple):
    """A word, or with contextual vectors one use of a word.

    Terms sort into the order that every bag keeps, with those that cannot be used last. It depends on the
    words alone, so other texts in a batch never change a bag. Sorting by vector before spelling lets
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


# A term's fields. The garbage collector stops watching a plain tuple, but would pass over every `Term` of a
# corpus again and again.
Fields = tuple[int, float, float, str, Array, float, float, float]
KnownTerms = Callable[[str], Term | None]  # an index's own term for a word


class Terms:
    """Terms by their numbers. The first `usable` have no fault."""

    def __init__(self, rows: Sequence[Fields]) -> None:
        self._rows, self.words = rows, list(map(itemgetter(3), rows))
        self.usable = bisect_left(rows, 1, key=itemgetter(0))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> Term:
        return Term._make(self._rows[number])

    def columns(self) -> tuple[list[float], list[float], list[float], Array]:
        """The weights, scales, norms and vectors of the usable terms."""
        rows = self._rows[: self.usable]
        vectors, weights, scales, norms = (list(map(field, rows)) for field in _BY_WORD)
        return weights, scales, norms, np.array(vectors) if rows else np.empty((0, 1), np.float32)


def look_up(recipe: Recipe, words: Iterable[str], known: KnownTerms | None = None) -> list[Fields]:
    """The terms of these distinct words, in any order."""
    memo, terms, new = recipe.memo, [], []
    for word in words:
        if term := (known and known(word)) or memo.get(word):
            terms.append(term)
        else:
            new.append(word)
    if any(map(recipe.lexicon.is_overlong, new)):
        terms += map(_overlong, filter(recipe.lexicon.is_overlong, new))
        new = list(filterfalse(recipe.lexicon.is_overlong, new))
    if new:
        new.sort()  # so that a model is asked in the same order in every run
        meant = list(map(recipe.meant, new)) if recipe.spelling else new
        terms += (fresh := _weigh(recipe, new, meant, _converted(recipe, [_vectors(recipe, meant)])))
        size = len(new) * (Term._make(fresh[0]).vector.nbytes + 400) + 4 * sum(map(len, new))
        # A corpus brings its common words first, so its later batches must not push them out.
        if memo.size + size > _MEMO_BYTES and size < _MEMO_BYTES // 20:
            memo.clear()
            memo.size = 0
        if memo.size + size <= _MEMO_BYTES:
            memo.update(zip(new, fresh, strict=True))
            memo.size += size
    return terms


def look_up_in_context(
    recipe: Recipe, texts: Sequence[CleanText], words: Sequence[list[str]]
) -> list[Fields]:
    """One term for each of the `words` of each text, in order."""
    is_overlong = recipe.lexicon.is_overlong
    readable = [list(filterfalse(is_overlong, found)) for found in words]
    passages = [
        words_in_text(recipe.lexicon, text, found)
        for text, found in zip(texts, readable, strict=True)
        if found
    ]
    flat, terms = list(chain(*readable)), []
    if passages:
        meant = list(map(recipe.meant, flat)) if recipe.spelling else flat
        terms = _weigh(recipe, flat, meant, _converted(recipe, recipe.model.in_context(passages)))
    rest = iter(terms)
    return [_overlong(word) if is_overlong(word) else next(rest) for word in chain(*words)]


def common_terms(recipe: Recipe, count: int) -> list[Term]:
    """Those of the model's commonest words that can be used, in order."""
    words = recipe.model.common_words(count, recipe.lexicon.language)
    if recipe.contextual:
        words = [word for word in words if len(recipe.lexicon.words(word)) == 1]
        terms = look_up_in_context(recipe, words, [[word] for word in words])
    else:
        by_word = {Term._make(term).word: term for term in look_up(recipe, set(words))}
        terms = [by_word[word] for word in words]
    return [term for term in map(Term._make, terms) if not term.fault]


def typical_length(recipe: Recipe) -> float:
    """The median length of the common words' vectors."""
    plain = replace(recipe, weights=Weights("uniform", ""), metric=WRD, normalize=True, spelling=None)
    lengths = [term.weight for term in common_terms(plain, _SAMPLE)]
    return float(np.median(lengths)) if lengths else 1.0


def masses_of(recipe: Recipe, words: Sequence[str], vectors: Array) -> Floats:
    """Weigh words again from the vectors of their terms, to the bit as `look_up` would."""
    return recipe.metric.mass(recipe.weigh(words, list(map(recipe.meant, words))), _lengths(vectors))


def _lengths(vectors: Array) -> Floats:
    squares = np.empty(len(vectors))
    for at in range(0, len(vectors), _BLOCK):
        block = vectors[at : at + _BLOCK].astype(np.float64)
        np.add.reduce(np.square(block, block), 1, out=squares[at : at + _BLOCK])
    return np.sqrt(squares)


def _overlong(word: str) -> Term:
    return Term(UNKNOWN, 0.0, 0.0, word, np.empty(0), 0.0, 0.0, 0.0)


def _vectors(recipe: Recipe, words: list[str]) -> Array:
    if not recipe.spelling:
        return recipe.model.vectors(words)
    # Typos share their word's vector, and `Spelling` ignores whichever row a code is given.
    asked = list(dict.fromkeys(filterfalse(is_code, words))) or words[:1]
    rows = dict(zip(asked, range(len(asked)), strict=True))
    return recipe.model.vectors(asked)[[rows.get(word, 0) for word in words]]


def words_in_text(lexicon: Lexicon, text: CleanText, words: list[str]) -> WordsInText:
    string, tokens = lexicon.read(
        lexicon.expanded(text) if isinstance(text, str) else list(map(lexicon.expanded, text or ()))
    )
    spans = [token.span for token in tokens if token.span and not token.skipped]
    if len(spans) == len(words):
        return WordsInText(string, spans)
    # The tokeniser rewrote some words, or one is overlong. So the words are their own context.
    ends = np.cumsum([len(word) + 1 for word in words]).tolist()
    return WordsInText(
        " ".join(words), [(end - len(word) - 1, end - 1) for word, end in zip(words, ends, strict=True)]
    )


def _converted(recipe: Recipe, parts: list[Array]) -> Array:
    vectors = np.concatenate(parts) if len(parts) > 1 else parts[0]
    return recipe.converter(vectors) if recipe.converter else vectors


def _weigh(recipe: Recipe, words: list[str], meant: list[str], vectors: Array) -> list[Fields]:
    vectors = recipe.spelling(words, vectors) if recipe.spelling else vectors
    weights, norms = recipe.weigh(words, meant), _lengths(vectors)
    for at in np.flatnonzero((norms > LARGEST) | ((norms > 0) & (norms < SMALLEST)))[:1]:
        raise LimitError(
            f"The vector of {words[at]!r} has length {norms[at]:g}. "
            f"Scale the vectors so that lengths lie between {SMALLEST:g} and {LARGEST:g}."
        )
    faults = (weights == 0) * ZERO_WEIGHT
    faults[(norms == 0) & recipe.normalize], faults[np.isnan(norms)] = ZERO_VECTOR, UNKNOWN
    scales = 1 / np.where((faults == 0) & recipe.normalize, norms, 1.0)
    order = (each.tolist() for each in (faults, vectors[:, 0], vectors[:, -1]))
    sizes = (each.tolist() for each in (recipe.metric.mass(weights, norms), scales, norms * scales))
    return list(zip(*order, words, vectors, *sizes, strict=True))
