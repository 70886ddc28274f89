"""The one interface behind which every kind of model sits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from wordmover._support.arrays import Array


class Passage(NamedTuple):
    """A whole text, punctuation included, and the `(start, end)` of each word that needs a vector."""

    text: str
    spans: list[tuple[int, int]]


class Model(ABC):
    """A source of vectors.

    Models pickle, are safe to use from many threads and after a fork, and load their runtime only
    when they need it. Vectors are float32, or float64 where the user's own are, and a word gets the
    same bits whatever else is in the call.
    """

    name: str  # as recipes and messages show it
    is_transformer = False  # decides what weighting="auto" means
    english_only = False  # text in another script earns a warning
    lowercases = False  # the model cannot tell letter case, so words are pooled in lower case
    # A lookup table can say cheaply whether it has a spelling. Other models try to encode any string.
    has_vocabulary = False
    has_subwords = False  # it has a vocabulary, and encodes words outside it too

    def __contains__(self, word: str) -> bool:
        """Whether the vocabulary has this exact spelling."""
        return False

    @abstractmethod
    def vectors(self, words: Sequence[str]) -> Array:
        """A new array with one row for each of one or more words: NaN for a word without a vector."""

    def in_context(self, passages: Sequence[Passage]) -> list[Array]:
        """For each passage, one row for each span: NaN for a word without a vector."""
        raise NotImplementedError

    @abstractmethod
    def common_words(self, count: int, language: str) -> list[str]:
        """Up to `count` of the commonest words, in order."""

    @abstractmethod
    def reference(self) -> dict[str, Any]:
        """What a stored index records of this model, as JSON. It is cheap, and starts no runtime.

        "location" is a str that `load_model` takes from any working folder, or None for an object that
        lives in memory. "fingerprint" changes whenever the vectors do, and not when the files move; it
        is None where that cannot be known.
        """
