"""How much one use of a word weighs."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Literal, NamedTuple, Self

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.errors import OptionError, Setting, bad_option
from wordmover._support.limits import LARGEST, SMALLEST
from wordmover._text.languages import sif_language
from wordmover._text.lexicon import fold
from wordmover._text.tokens import is_word

Weighting = Literal["auto", "uniform", "sif", "idf"] | Mapping[str, float]

_IDF = Setting("weighting", "idf")
_SIF_SMOOTHING = 1e-3
_PUNCTUATION_FREQUENCY = 0.05  # about that of "the"; wordfreq has none


class Collection(NamedTuple):
    """What `fit` counts."""

    texts: int
    words: int  # that the model knows
    frequencies: Counter[str]  # how many texts hold each folded word

    @classmethod
    def of(cls, documents: Iterable[list[str]], is_known: Callable[[str], bool] | None) -> "Collection":
        frequencies: Counter[str] = Counter()
        texts = length = 0
        for words in documents:
            frequencies.update({fold(word) for word in set(words)})
            texts, length = texts + 1, length + (sum(map(is_known, words)) if is_known else len(words))
        if not texts:
            raise ValueError("IDF cannot be fitted on no texts.")
        return cls(texts, length, frequencies)


@dataclass(frozen=True)
class Weights:
    kind: str  # "uniform", "sif", "idf" or "mapping"; or "bm25", the IDF that relevance adds to those
    language: str
    table: dict[str, float] | None = None  # None for IDF before it is fitted
    default: float = 1.0

    @classmethod
    def named(cls, weighting: str | Mapping[str, float], language: str) -> Self:
        if not isinstance(weighting, str) and hasattr(weighting, "items"):
            return cls("mapping", language, _checked_table(weighting))
        if weighting not in ("uniform", "sif", "idf"):
            raise bad_option("weighting", '"auto", "uniform", "sif", "idf" or a mapping', weighting)
        return cls(str(weighting), sif_language(language) if weighting == "sif" else language)

    @property
    def needs_fit(self) -> bool:
        return self.kind in ("idf", "bm25") and self.table is None

    def fit(self, collection: Collection) -> Self:
        """Other kinds than the two IDFs stay as they are."""
        if self.kind not in ("idf", "bm25"):
            return self
        idf = partial(_idf if self.kind == "idf" else _bm25_idf, collection.texts)
        table = {word: idf(found) for word, found in collection.frequencies.items()}
        return replace(self, table=table, default=idf(0))

    def __call__(self, words: Sequence[str]) -> Floats:
        if self.kind == "uniform":
            return np.ones(len(words))
        if self.kind == "sif":
            from wordfreq import word_frequency

            frequencies = [
                word_frequency(word, self.language) if is_word(word) else _PUNCTUATION_FREQUENCY
                for word in words
            ]
            return _SIF_SMOOTHING / (_SIF_SMOOTHING + np.array(frequencies, np.float64))
        if self.table is None:
            setting = _IDF if self.kind == "idf" else Setting("metric", "relevance")
            raise OptionError(setting.name, setting, " must be fitted first: use mover = mover.fit(texts).")
        get = self.table.get
        return np.array([get(word, get(fold(word), self.default)) for word in words], np.float64)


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
