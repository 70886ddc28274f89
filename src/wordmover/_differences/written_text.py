"""A text's words as they are written, each with its vector from the model."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wordmover._differences.harmless import read_words
from wordmover._differences.written_words import WrittenWord
from wordmover._support.arrays import Array
from wordmover._text.tokens import Span


class WrittenText(NamedTuple):
    text: str
    language: str
    words: list[WrittenWord]
    keys: list[str]  # each word's key, which is the same for its harmless variants
    vectors: list[Array | None]  # for each word; None where it carries no mass
    centre: Array | float  # the mean of its words' unit vectors if they are contextual, or else 0

    def span(self, places: Sequence[int]) -> Span | None:
        """Return the span from the first of these words to the last, or None if there are none."""
        return (self.words[places[0]].span[0], self.words[places[-1]].span[1]) if places else None

    def written(self, places: Sequence[int]) -> str | None:
        return self.text[slice(*span)] if (span := self.span(places)) else None

    def directions(self, places: range) -> tuple[list[int], Array]:
        """Return which of these words have a vector, counting from the first, and their unit vectors."""
        found = [at for at, place in enumerate(places) if self.vectors[place] is not None]
        if not found:
            return [], np.empty(0)
        vectors = np.array([self.vectors[places[at]] for at in found])
        return found, unit(unit(vectors) - self.centre)

    def part(self, places: range) -> "WrittenText":
        """Return the text restricted to these words. Its spans still point into the whole text."""
        some = slice(places.start, places.stop)
        return self._replace(words=self.words[some], keys=self.keys[some], vectors=self.vectors[some])


def written_text(
    text: str,
    language: str,
    tokens: Sequence[Span],
    looked_up: Iterable[tuple[Span, Array]],
    is_contextual: bool,
) -> WrittenText:
    """Split a text into its written words, and give each the vector of the model's word that overlaps it.

    `tokens` has the spans of the user's own tokens, if any. `looked_up` has the span and the vector of each
    of the model's words, in order.
    """
    words = _fitted_to(tokens, read_words(text, language))
    vectors: list[Array | None] = [None] * len(words)
    first = 0
    for (start, end), vector in looked_up:
        while first < len(words) and words[first].span[1] <= start:
            first += 1
        for at in range(first, len(words)):
            if words[at].span[0] >= end:
                break
            if vectors[at] is None and words[at].role != "punctuation":
                vectors[at] = vector
    # Half of a contextual vector is its text's mean, which makes any two words of similar texts look alike.
    present = [vector for vector in vectors if vector is not None]
    centre = unit(np.array(present)).mean(axis=0) if is_contextual and len(present) > 2 else 0.0
    return WrittenText(text, language, words, [word.key for word in words], vectors, centre)


def _fitted_to(tokens: Sequence[Span], words: list[WrittenWord]) -> list[WrittenWord]:
    """Give each word the span of the user's token that holds it."""
    if not tokens:
        return words
    starts = [start for start, _ in tokens]
    for word in words:
        start, end = tokens[bisect_right(starts, word.span[0]) - 1]
        if start <= word.span[0] and word.span[1] <= end:
            word.span = start, end
    return words


def unit(vectors: Array) -> Array:
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-150))
