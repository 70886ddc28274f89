"""Word weights: uniform, SIF, IDF, or from the user's mapping."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from numbers import Real
from typing import Literal, NamedTuple, Self

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.errors import OptionError, Setting, bad_option
from wordmover._support.limits import LARGEST, SMALLEST
from wordmover._text.codes import is_code
from wordmover._text.forms import fold
from wordmover._text.languages import sif_language, word_frequency
from wordmover._text.symbols import is_symbol
from wordmover._text.tokens import is_word

Weighting = Literal["auto", "uniform", "sif", "idf", "matching"] | Mapping[str, float]

_SIF_SMOOTHING = 1e-3
_PUNCTUATION_FREQUENCY = 0.05  # about that of "the"; wordfreq has none
_SYMBOL_FREQUENCY = 1e-4  # about that of "dollars" or "less"
_FITTED = "idf", "matching", "bm25"
_CODE_CHARACTERS = 6  # the most that add to a code's weight, so that one long id cannot outweigh a text


class Collection(NamedTuple):
    """The corpus statistics from which `fit` computes IDF."""

    texts: int
    words: int  # the total count of words that the model knows
    frequencies: Counter[str]  # how many texts hold each folded word

    @classmethod
    def of(cls, documents: Iterable[list[str]], is_known: Callable[[str], bool] | None) -> "Collection":
        frequencies: Counter[str] = Counter()
        texts = length = 0
        for words in documents:
            frequencies.update({fold(word) for word in set(words)})
            texts += 1
            length += sum(map(is_known, words)) if is_known else len(words)
        return cls(texts, length, frequencies)

    def changed(self, added: "Collection", removed: "Collection") -> "Collection":
        frequencies = self.frequencies.copy()
        frequencies.update(added.frequencies)
        frequencies -= removed.frequencies
        texts = self.texts + added.texts - removed.texts
        words = self.words + added.words - removed.words
        return Collection(texts, words, frequencies)


@dataclass(frozen=True)
class Weights:
    kind: str  # "uniform", "sif", "idf", "matching" or "mapping"; or "bm25" for the relevance metric
    language: str
    table: dict[str, float] | None = None  # None for IDF before it is fitted
    default: float = 1.0
    symbol_frequency: float = _PUNCTUATION_FREQUENCY  # for SIF; the default is for indexes with word rules 1

    @classmethod
    def named(cls, weighting: str | Mapping[str, float], language: str, prefers_sif: bool = False) -> Self:
        if isinstance(weighting, str) and weighting == "auto":
            weighting = "sif" if prefers_sif else "uniform"
        if not isinstance(weighting, str) and hasattr(weighting, "items"):
            return cls("mapping", language, _checked_table(weighting))
        if weighting not in ("uniform", "sif", "idf", "matching"):
            raise bad_option(
                "weighting", '"auto", "uniform", "sif", "idf", "matching" or a mapping', weighting
            )
        if weighting in ("sif", "matching"):
            language = sif_language(language)
        return cls(str(weighting), language, symbol_frequency=_SYMBOL_FREQUENCY)

    @property
    def needs_fit(self) -> bool:
        return self.is_fitted_kind and self.table is None

    @property
    def is_fitted_kind(self) -> bool:
        return self.kind in _FITTED

    def fit(self, collection: Collection) -> Self:
        """Return the weights with IDF from the collection. Kinds that have no IDF are unchanged."""
        if not self.is_fitted_kind:
            return self
        idf = cache(partial(_bm25_idf if self.kind == "bm25" else _idf, collection.texts))
        table = {word: idf(found) for word, found in collection.frequencies.items()}
        return replace(self, table=table, default=idf(0))

    def counts(self) -> tuple[int, Counter[str]]:
        """The inverse of `fit`: how many texts there were, and how many held each word."""
        table = self.table or {}
        if self.kind == "bm25":
            size = math.exp(self.default) / 2
            found = {word: round(size / math.exp(idf) - 0.5) for word, idf in table.items()}
        else:
            size = math.exp(self.default - 1)
            found = {word: round(size / math.exp(idf - 1)) - 1 for word, idf in table.items()}
        return round(size) - 1, Counter(found)

    def __call__(self, words: Sequence[str]) -> Floats:
        if self.kind == "uniform":
            return np.ones(len(words))
        if self.kind == "sif":
            return self._sif(words)
        if self.table is None:
            setting = (
                Setting("metric", "relevance") if self.kind == "bm25" else Setting("weighting", self.kind)
            )
            raise OptionError(setting.name, setting, " must be fitted first: use mover = mover.fit(texts).")
        get = self.table.get
        weights = np.array([get(word, get(fold(word), self.default)) for word in words], np.float64)
        if self.kind == "matching":
            return weights * self._sif(words) * list(map(_code_boost, words))
        return weights

    def _sif(self, words: Sequence[str]) -> Floats:
        def frequency(word: str) -> float:
            if is_word(word):
                return word_frequency(word, self.language)
            return self.symbol_frequency if is_symbol(word) or word == "-" else _PUNCTUATION_FREQUENCY

        return _SIF_SMOOTHING / (_SIF_SMOOTHING + np.array(list(map(frequency, words)), np.float64))


def _code_boost(word: str) -> float:
    """Return the factor by which "matching" raises the weight of a code.

    Each character identifies a product about as well as a word does, so it counts 1. In a code without
    letters it counts half.
    """
    if not is_code(word):
        return 1.0
    per_character = 1.0 if any(map(str.isalpha, word)) else 0.5
    return max(min(len(word), _CODE_CHARACTERS) * per_character, 1.0)


def _idf(texts: int, found: int) -> float:
    """Smoothed as if one more text held every word, plus 1 so that it is always positive."""
    return math.log((1 + texts) / (1 + found)) + 1


def _bm25_idf(texts: int, found: int) -> float:
    return math.log1p((texts - found + 0.5) / (found + 0.5))


def _checked_table(weights: Mapping[str, float]) -> dict[str, float]:
    table: dict[str, float] = {}
    for word, weight in weights.items():
        is_usable = isinstance(weight, Real) and (weight == 0 or SMALLEST <= float(weight) <= LARGEST)
        if not isinstance(word, str) or not is_usable:
            raise OptionError(
                "weighting",
                f"A word's weight is 0 or between {SMALLEST:g} and {LARGEST:g}, but {word!r} has {weight!r}.",
            )
        table[word] = float(weight)
    return {fold(word): weight for word, weight in table.items()} | table
