"""The interface that every kind of model implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordmover._support.arrays import Array
from wordmover._text.languages import commonest_words


class WordsInText(NamedTuple):
    """A whole text, punctuation included, and the `(start, end)` of each word that needs a vector."""

    text: str
    spans: list[tuple[int, int]]


class Model(ABC):
    """A source of vectors.

    Models pickle, are safe to use from many threads and after a fork, and load their runtime only
    when they need it. Vectors are float32, or float64 where the user's own are, and a word's vector
    is bit-identical whatever other words are in the call.
    """

    name: str  # as recipes and messages show it
    is_transformer = False  # decides what weighting="auto" means
    has_context = False  # whether it has `in_context`
    english_only = False  # if so, text in another script causes a warning
    lowercases = False  # the model ignores letter case, so words are pooled in lower case
    # A lookup table can say cheaply whether it has a spelling. Other models try to encode any string.
    has_vocabulary = False
    has_subwords = False  # it has a vocabulary, and encodes words outside it too

    def __contains__(self, word: str) -> bool:
        """Whether the vocabulary has this exact spelling."""
        return False

    @abstractmethod
    def vectors(self, words: Sequence[str]) -> Array:
        """A new array with one row for each of one or more words: NaN for a word without a vector."""

    def in_context(self, passages: Sequence[WordsInText]) -> list[Array]:
        """For each passage, one row for each span: NaN for a word without a vector."""
        raise NotImplementedError

    def common_words(self, count: int, language: str) -> list[str]:
        """Up to `count` of the commonest words, in order."""
        return commonest_words(language, count)

    @abstractmethod
    def reference(self) -> dict[str, Any]:
        """What a stored index records of this model, as JSON. It is cheap, and starts no runtime.

        "location" is a str that `load_model` takes from any working folder, or None for an object that
        lives in memory. "fingerprint" changes whenever the vectors do, and not when the files move; it
        is None where that cannot be known. A transformer adds "weights", the kind that it runs on.
        """

    def fits(self, recorded: dict[str, Any]) -> bool:
        """Whether this could be the model that gave an earlier `reference()`, judging by fingerprints."""
        own = self.reference()["fingerprint"]
        return not own or not recorded["fingerprint"] or own == recorded["fingerprint"]

    def export(self, folder: Path) -> str | None:
        """Write the vectors to an empty folder that `load_model` can open, and return their fingerprint.

        A model that is not a table of word vectors writes nothing and returns None.
        """
        return None


class DiskModel(Model):
    """A model that pickles as its location and `reference()`. Unpickling raises if it has changed."""

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        if not self.fits(pickled):
            raise ValueError(
                f"The model {pickled['location']} has changed since it was loaded. Make a new Mover."
            )


class RememberingModel(Model):
    """Wraps a contextual model and keeps all its results, so that no passage is embedded twice."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self.english_only = model.english_only
        self.lowercases = model.lowercases
        self._model = model
        self._known: dict[tuple[Any, ...], Array] = {}

    def in_context(self, passages: Sequence[WordsInText]) -> list[Array]:
        keys = [(text, *spans) for text, spans in passages]
        new = {key: passage for key, passage in zip(keys, passages, strict=True) if key not in self._known}
        if new:
            self._known.update(zip(new, self._model.in_context(list(new.values())), strict=True))
        return [self._known[key] for key in keys]

    def vectors(self, words: Sequence[str]) -> Array:
        return self._model.vectors(words)

    def reference(self) -> dict[str, Any]:
        return self._model.reference()


def as_vectors(values: Any, words: Sequence[str], owner: str) -> Array:
    """Copy the vectors that a user's object gave for these words, and check them."""
    try:
        given = np.asarray(values)
        rows = given.astype(np.float32 if given.dtype in (np.float16, np.float32) else np.float64, order="C")
    except (TypeError, ValueError):
        raise ValueError(f"The vectors of {owner} must be rows of numbers, all of one length.") from None
    if rows.ndim != 2 or len(rows) != len(words) or not rows.shape[1]:
        raise ValueError(
            f"Expected one vector for each of {len(words)} words, but {owner} gave shape {rows.shape}."
        )
    is_finite = np.isfinite(rows)
    if np.count_nonzero(is_finite) == rows.size:
        return rows
    broken = ~(is_finite.all(axis=1) | np.isnan(rows).all(axis=1))
    if broken.any():
        raise ValueError(f"The vector of {words[broken.argmax()]!r} in {owner} holds NaN or infinity.")
    return rows
