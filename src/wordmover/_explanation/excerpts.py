"""The passage of a text that best answers a query, and the words that match there."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordmover._explanation.likeness import likeness
from wordmover._explanation.words import NEAR, Word
from wordmover._support.arrays import Array, Floats
from wordmover._text.sentences import sentence_starts, sentences
from wordmover._text.tokens import Span
from wordmover._text.word_lists import word_lists

if TYPE_CHECKING:
    from wordmover._explanation.explanation import Explanation

_PASSAGE_WORDS = 40
_FAINT, _GOOD = 0.2, 0.5  # likenesses
_LIGHT = 0.1  # of the mean mass
_MOST_WORDS = 256  # only this many of the first text's heaviest words choose the passage


class MatchedWord(NamedTuple):
    """A use of a word in the second text, and the word of the first that it matches."""

    start: int
    end: int
    text: str
    matches: str


class Excerpt(NamedTuple):
    """The passage of a text that best answers a query.

    Attributes:
        start, end, text: Its place in the whole text, and what stands there.
        pieces: It, with an ellipsis where the text goes on, cut into the matched words and what lies around
            them. Each piece comes with its `MatchedWord`, or None.
    """

    start: int
    end: int
    text: str
    pieces: list[tuple[str, MatchedWord | None]]

    def to_dict(self) -> dict[str, Any]:
        """Return its place, its text and its matches, ready for JSON."""
        matches = [match._asdict() for _, match in self.pieces if match]
        return {"start": self.start, "end": self.end, "text": self.text, "matches": matches}

    def __str__(self) -> str:
        """It on one line, with its matches in Markdown's bold."""
        return re.sub(
            r"\s+", " ", "".join(f"**{piece}**" if match else piece for piece, match in self.pieces)
        )


def _likeness_in(plan: Explanation) -> Floats:
    if plan._likeness is not None:
        return plan._likeness
    return likeness(plan.source, plan.target, plan._reach, plan._is_centred)


def coverage(plan: Explanation) -> float:
    """Return how well the second text has the words that matter in the first, from 0 to about 1."""
    masses = _telling_masses(plan)
    return float(masses @ _likeness_in(plan).max(axis=1, initial=0) / masses.sum()) if masses.any() else 0.0


def _telling_masses(plan: Explanation) -> Floats:
    """The first text's masses, with 0 for very light words, and for those such as "was" unless there is no other."""
    masses = np.array([word.mass for word in plan.source_words])
    is_telling, is_content = masses * len(masses) >= _LIGHT, _are_content(plan, plan.source_words)
    return np.where(is_telling & is_content if is_content.any() else is_telling, masses, 0.0)


def _are_content(plan: Explanation, words: list[Word]) -> Array:
    """A word in capitals, such as "IT" or "US", is a name."""
    lists = word_lists(plan._describe_recipe()["language"])
    small = [
        lists.is_closed_class(word.text.lower()) or word.text.lower() in lists.articles for word in words
    ]
    return np.array(
        [word.text[1:].isupper() or not each for word, each in zip(words, small, strict=True)], bool
    )


def best_passage(plan: Explanation, size: int) -> Span:
    """Return the `size` consecutive words that best cover the first text. More matches break a tie."""
    from scipy.ndimage import maximum_filter1d

    spans, columns = _places(plan)
    if len(spans) <= size:
        return (spans[0][0], spans[-1][1]) if spans else (0, 0)
    alike = np.pad(_likeness_in(plan), ((0, 0), (0, 1)))  # column −1 is no pile
    count, mass = len(spans) - size + 1, np.array([word.mass for word in plan.source_words])
    covered, matched = np.zeros(count), np.zeros(len(spans) + 1)
    for row in np.argsort(-mass, kind="stable")[:_MOST_WORDS]:
        along = mass[row] * alike[row, columns]
        covered += maximum_filter1d(along, size)[size // 2 :][:count]
        matched[1:] += along.cumsum()
    merit = np.round(covered + 0.01 * (matched[size:] - matched[:count]) / size, 9)
    first = int(merit.argmax())
    equals = first + np.arange(np.append(merit[first:] != merit[first], True).argmax())
    starts = set(sentence_starts(plan.target_text))
    opening = [at for at in equals.tolist() if spans[at][0] in starts]
    first = opening[-1] if opening else int(equals[len(equals) // 2])
    return spans[first][0], spans[first + size - 1][1]


def best_sentences(plan: Explanation) -> Span:
    """Return whole sentences from the best passage's first match on, since an answer tends to follow it."""
    window, words = best_passage(plan, _PASSAGE_WORDS), _places(plan)[0]
    if len(words) <= _PASSAGE_WORDS:
        return window
    spans, matches = sentences(plan.target_text), _matches_within(plan, window)
    first, last = (matches[0].start, matches[-1].end) if matches else (window[0], window[0])
    start = max(begin for begin, _ in spans if begin <= first or begin == spans[0][0])
    last = max(last, [end for _, end in words if end > start][:_PASSAGE_WORDS][-1])
    return start, next((end for _, end in spans if end >= last), spans[-1][1])


def _matches_within(plan: Explanation, passage: Span) -> list[MatchedWord]:
    """Return the words of a passage that are a good match, or the best one, for a telling word of the first text."""
    places = [(span, column) for column, word in enumerate(plan.target_words) for span in word.spans]
    places = sorted(
        (span, column) for span, column in places if passage[0] <= span[0] < span[1] <= passage[1]
    )
    if not places or not plan.source_words:
        return []
    columns = [column for _, column in places]
    alike = _likeness_in(plan)[:, columns]
    alike[
        np.outer(_are_content(plan, plan.source_words), ~_are_content(plan, plan.target_words)[columns])
    ] = 0
    # Under a low ceiling, even a faint match has helped to earn the hit.
    faintest = 0.0 if plan._reach < NEAR else _FAINT
    alike[alike < np.clip(alike.max(axis=1, keepdims=True), faintest, _GOOD)] = 0
    alike[_telling_masses(plan) == 0] = 0
    return [
        MatchedWord(*span, plan.target_text[slice(*span)], plan.source_words[int(column.argmax())].text)
        for (span, _), column in zip(places, alike.T, strict=True)
        if column.any()
    ]


def _places(plan: Explanation) -> tuple[list[Span], list[int]]:
    """The second text's words in order, each with the punctuation beside it, and their columns or −1."""
    starts = {span[0]: -1 for word in plan.dropped if word.side == "target" for span in word.spans}
    starts |= {span[0]: column for column, word in enumerate(plan.target_words) for span in word.spans}
    order, columns, at = [*sorted(starts), len(plan.target_text)], [], 0
    spans: list[Span] = []
    for chunk in re.finditer(r"\S+", plan.target_text):
        inside = []
        while order[at] < chunk.end():
            inside.append(order[at])
            at += 1
        edges = [chunk.start(), *inside[1:], chunk.end()]
        spans += pairwise(edges)
        columns += [starts[start] for start in inside] or [-1]
    return spans, columns


def excerpt(plan: Explanation, span: Span | None = None) -> Excerpt:
    """Return the excerpt of this span, or else of the best sentences."""
    text, (start, end) = plan.target_text, span or best_sentences(plan)
    pieces: list[tuple[str, MatchedWord | None]] = [("… " if text[:start].strip() else "", None)]
    cursor = start
    for match in _matches_within(plan, (start, end)):
        if match.start >= cursor:
            pieces += [(text[cursor : match.start], None), (match.text, match)]
            cursor = match.end
    pieces.append((text[cursor:end] + (" …" if text[end:].strip() else ""), None))
    return Excerpt(start, end, text[start:end], pieces)
