"""A text as it is written, with what the model made of each word."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wordmover._differences.written_words import Role, WrittenWord, written_words
from wordmover._support.arrays import Array
from wordmover._text.tokens import Span

# These words equal only themselves, so two texts that do not have the same ones differ in that kind.
EXACT_ROLES: tuple[Role, ...] = ("negation", "number", "symbol")
LIGHT_ROLES: tuple[Role, ...] = ("free", "punctuation")
CONTENT_ROLES: tuple[Role, ...] = ("content", "name")  # whose order counts


class WrittenText(NamedTuple):
    text: str
    language: str
    words: list[WrittenWord]
    keys: list[str]  # for each word: equal keys mean the same word in the same exact role, if it has one
    vectors: list[Array | None]  # for each word; None where it carries no mass
    centre: Array | float  # what all its words' directions share, which says nothing of any one

    def span(self, places: Sequence[int]) -> Span | None:
        """Return the span from the first of these words to the last, or None if there are none."""
        return (self.words[places[0]].span[0], self.words[places[-1]].span[1]) if places else None

    def written(self, places: Sequence[int]) -> str | None:
        return self.text[slice(*span)] if (span := self.span(places)) else None

    def directions(self, places: range) -> tuple[list[int], Array]:
        """Return which of these words have a vector, counting from the first, and their unit vectors."""
        found = {at: vector for at, place in enumerate(places) if (vector := self.vectors[place]) is not None}
        return list(found), unit(
            unit(np.array([*found.values()], ndmin=2)) - self.centre
        ) if found else np.empty(0)

    def part(self, places: range) -> "WrittenText":
        """Return the reading of these words alone. Its spans still point into the whole text."""
        some = slice(places.start, places.stop)
        return self._replace(words=self.words[some], keys=self.keys[some], vectors=self.vectors[some])


def reading_of(
    text: str,
    language: str,
    tokens: Sequence[Span],
    looked_up: Iterable[tuple[Span, Array | None]],
    is_contextual: bool,
) -> WrittenText:
    """`looked_up` has the model's own words in order, each with its vector, or None if it cannot read it."""
    words = written_words(text, language, tokens)
    vectors: list[Array | None] = [None] * len(words)
    first = 0
    for (start, end), vector in looked_up:
        while first < len(words) and words[first].span[1] <= start:
            first += 1
        for at in range(first, len(words)):
            if words[at].span[0] >= end:
                break
            if vector is None and words[at].role in CONTENT_ROLES:
                words[at] = words[at]._replace(role="symbol")
            elif vectors[at] is None and words[at].role != "punctuation":
                vectors[at] = vector
    keys = [f"{key} {role}" if role in EXACT_ROLES else key for key, role, _ in words]
    # Half of a contextual vector is its text's mean, which makes any two words of similar texts look alike.
    present = [vector for vector in vectors if vector is not None]
    centre = unit(np.array(present)).mean(axis=0) if is_contextual and len(present) > 2 else 0.0
    return WrittenText(text, language, words, keys, vectors, centre)


def unit(vectors: Array) -> Array:
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True))
    return np.asarray(vectors / np.maximum(lengths, 1e-150))
