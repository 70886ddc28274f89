"""Looking up each word's vector and mass, as a recipe defines them."""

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
_SAMPLE = 500  # how many common words are sampled to find a vector's typical length
_MEMO_BYTES = 100_000_000
_COLUMN_GETTERS = list(map(itemgetter, range(4, 8)))  # a term's vector, weight, scale and norm


class Term(NamedTuple):
    """A word, or with contextual vectors one use of a word.

    Every bag lists its terms in their sort order, in which unusable terms come last. That order depends only
    on the words, so the other texts in a batch never change a bag. Terms sort by vector before spelling, so
    that words with the same vector are interchangeable.
    """

    fault: int  # 0, or why the word cannot be used
    first: float  # the vector's first and last coordinates, as sort keys
    last: float
    word: str
    vector: Array
    weight: float  # the mass of one use
    scale: float  # the vector times this is the word's point: 1 / length when normalising, or else 1
    norm: float  # the length of the vector once it is multiplied by `scale`


# A term as a plain tuple, for speed. The garbage collector stops tracking a plain tuple, but would scan
# every `Term` of a corpus again and again.
Fields = tuple[int, float, float, str, Array, float, float, float]
KnownTerms = Callable[[str], Term | None]  # an index's own term for a word


class Terms:
    """Terms by their numbers. The first `usable` have no fault."""

    def __init__(self, rows: Sequence[Fields]) -> None:
        self._rows = rows
        self.words = list(map(itemgetter(3), rows))
        self.usable = bisect_left(rows, 1, key=itemgetter(0))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> Term:
        return Term._make(self._rows[number])

    def columns(self) -> tuple[list[float], list[float], list[float], Array]:
        """The weights, scales, norms and vectors of the usable terms."""
        rows = self._rows[: self.usable]
        vectors, weights, scales, norms = (list(map(field, rows)) for field in _COLUMN_GETTERS)
        return weights, scales, norms, np.array(vectors) if rows else np.empty((0, 1), np.float32)


def look_up(recipe: Recipe, words: Iterable[str], known: KnownTerms | None = None) -> list[Fields]:
    """The terms of these distinct words, in any order."""
    memo = recipe.memo
    terms, new = [], []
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
        vectors = _converted(recipe, [_vectors(recipe, meant)])
        fresh = _weigh(recipe, new, meant, vectors)
        terms += fresh
        size = len(new) * (Term._make(fresh[0]).vector.nbytes + 400) + 4 * sum(map(len, new))
        # Only a small batch may clear a full cache. A corpus's common words come in its first batches,
        # and its later, large batches must not evict them.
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
    flat = list(chain(*readable))
    terms = []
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
    """Recompute the words' masses from their terms' vectors, bit-identical to those of `look_up`."""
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
    # Each corrected word is embedded once. Codes are not embedded: they get row 0, which `Spelling` ignores.
    asked = list(dict.fromkeys(filterfalse(is_code, words))) or words[:1]
    rows = dict(zip(asked, range(len(asked)), strict=True))
    return recipe.model.vectors(asked)[[rows.get(word, 0) for word in words]]


def words_in_text(lexicon: Lexicon, text: CleanText, words: list[str]) -> WordsInText:
    """Locate the words in their text, for a contextual model."""
    expanded = lexicon.expanded(text) if isinstance(text, str) else list(map(lexicon.expanded, text or ()))
    string, tokens = lexicon.read(expanded)
    spans = [token.span for token in tokens if token.span and not token.skipped]
    if len(spans) == len(words):
        return WordsInText(string, spans)
    # The tokeniser rewrote some words, or one is overlong, so the spans do not match the words.
    # The words, joined by spaces, stand in for the text.
    ends = np.cumsum([len(word) + 1 for word in words]).tolist()
    return WordsInText(
        " ".join(words), [(end - len(word) - 1, end - 1) for word, end in zip(words, ends, strict=True)]
    )


def _converted(recipe: Recipe, parts: list[Array]) -> Array:
    vectors = np.concatenate(parts) if len(parts) > 1 else parts[0]
    return recipe.converter(vectors) if recipe.converter else vectors


def _weigh(recipe: Recipe, words: list[str], meant: list[str], vectors: Array) -> list[Fields]:
    vectors = recipe.spelling(words, vectors) if recipe.spelling else vectors
    weights = recipe.weigh(words, meant)
    norms = _lengths(vectors)
    out_of_range = np.flatnonzero((norms > LARGEST) | ((norms > 0) & (norms < SMALLEST)))
    if len(out_of_range):
        at = out_of_range[0]
        raise LimitError(
            f"The vector of {words[at]!r} has length {norms[at]:g}. "
            f"Scale the vectors so that lengths lie between {SMALLEST:g} and {LARGEST:g}."
        )
    faults = np.where(weights == 0, ZERO_WEIGHT, 0)
    if recipe.normalize:
        faults[norms == 0] = ZERO_VECTOR
    faults[np.isnan(norms)] = UNKNOWN
    scales = 1 / np.where((faults == 0) & recipe.normalize, norms, 1.0)
    masses = recipe.metric.mass(weights, norms)
    sort_keys = (column.tolist() for column in (faults, vectors[:, 0], vectors[:, -1]))
    sizes = (column.tolist() for column in (masses, scales, norms * scales))
    return list(zip(*sort_keys, words, vectors, *sizes, strict=True))
