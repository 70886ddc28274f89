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
_FAINT = 0.2  # the lowest likeness at which a word's best match is marked
_GOOD = 0.5  # the likeness at which any match is marked
_LIGHT = 0.1  # a word with less than this share of the mean mass is ignored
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
        start, end, text: The passage's span in the whole text, and the passage itself.
        pieces: The passage, split into the matched words and the text between them, with an ellipsis where
            the text goes on. Each piece comes with its `MatchedWord`, or None.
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
        """Return the passage on one line, with its matches in Markdown's bold."""
        marked = "".join(f"**{piece}**" if match else piece for piece, match in self.pieces)
        return re.sub(r"\s+", " ", marked)


def _likeness_in(plan: Explanation) -> Floats:
    if plan._likeness is not None:
        return plan._likeness
    return likeness(plan.source, plan.target, plan._reach, plan._is_centred)


def coverage(plan: Explanation) -> float:
    """Return how well the second text covers the first text's content words, from 0 to about 1."""
    masses = _content_masses(plan)
    return float(masses @ _likeness_in(plan).max(axis=1, initial=0) / masses.sum()) if masses.any() else 0.0


def _content_masses(plan: Explanation) -> Floats:
    """Return the first text's masses, with 0 for very light words and for function words such as "was".

    Function words keep their mass if the text has no content word.
    """
    masses = np.array([word.mass for word in plan.source_words])
    is_kept = masses * len(masses) >= _LIGHT
    is_content = _are_content(plan, plan.source_words)
    if is_content.any():
        is_kept &= is_content
    return np.where(is_kept, masses, 0.0)


def _are_content(plan: Explanation, words: list[Word]) -> Array:
    """Return whether each word is a content word. One in capitals, such as "IT" or "US", counts as a name."""
    lists = word_lists(plan._describe_recipe()["language"])
    are_function_words = [
        lists.is_closed_class(word.text.lower()) or word.text.lower() in lists.articles for word in words
    ]
    return np.array(
        [word.text[1:].isupper() or not each for word, each in zip(words, are_function_words, strict=True)],
        bool,
    )


def best_passage(plan: Explanation, size: int) -> Span:
    """Return the `size` consecutive words that best cover the first text. More matches break a tie."""
    from scipy.ndimage import maximum_filter1d

    spans, columns = _places(plan)
    if len(spans) <= size:
        return (spans[0][0], spans[-1][1]) if spans else (0, 0)
    # The added column of zeros is column −1, which the words without a pile refer to.
    alike = np.pad(_likeness_in(plan), ((0, 0), (0, 1)))
    count = len(spans) - size + 1  # the number of windows
    mass = np.array([word.mass for word in plan.source_words])
    covered = np.zeros(count)
    matched = np.zeros(len(spans) + 1)  # cumulative along the text
    for row in np.argsort(-mass, kind="stable")[:_MOST_WORDS]:
        along = mass[row] * alike[row, columns]
        covered += maximum_filter1d(along, size)[size // 2 :][:count]
        matched[1:] += along.cumsum()
    scores = np.round(covered + 0.01 * (matched[size:] - matched[:count]) / size, 9)
    # Of the first run of best windows, take the last that starts a sentence, or else the middle one.
    best = int(scores.argmax())
    run_length = np.append(scores[best:] != scores[best], True).argmax()
    tied = best + np.arange(run_length)
    starts = set(sentence_starts(plan.target_text))
    opening = [at for at in tied.tolist() if spans[at][0] in starts]
    first = opening[-1] if opening else int(tied[len(tied) // 2])
    return spans[first][0], spans[first + size - 1][1]


def best_sentences(plan: Explanation) -> Span:
    """Return whole sentences from the best passage's first match on, since an answer tends to follow it."""
    window = best_passage(plan, _PASSAGE_WORDS)
    words = _places(plan)[0]
    if len(words) <= _PASSAGE_WORDS:
        return window
    spans = sentences(plan.target_text)
    matches = _matches_within(plan, window)
    first, last = (matches[0].start, matches[-1].end) if matches else (window[0], window[0])
    start = max(begin for begin, _ in spans if begin <= first or begin == spans[0][0])
    last = max(last, [end for _, end in words if end > start][:_PASSAGE_WORDS][-1])
    return start, next((end for _, end in spans if end >= last), spans[-1][1])


def _matches_within(plan: Explanation, passage: Span) -> list[MatchedWord]:
    """Return the words of a passage that are a good match, or the best, for a content word of the source."""
    places = [(span, column) for column, word in enumerate(plan.target_words) for span in word.spans]
    places = sorted(
        (span, column) for span, column in places if passage[0] <= span[0] < span[1] <= passage[1]
    )
    if not places or not plan.source_words:
        return []
    columns = [column for _, column in places]
    alike = _likeness_in(plan)[:, columns]
    is_source_content = _are_content(plan, plan.source_words)
    is_target_content = _are_content(plan, plan.target_words)[columns]
    alike[np.outer(is_source_content, ~is_target_content)] = 0  # a function word never matches a content word
    # If the metric's ceiling is low, even a faint match has lowered the distance, so it is marked too.
    faintest = 0.0 if plan._reach < NEAR else _FAINT
    alike[alike < np.clip(alike.max(axis=1, keepdims=True), faintest, _GOOD)] = 0
    alike[_content_masses(plan) == 0] = 0
    return [
        MatchedWord(*span, plan.target_text[slice(*span)], plan.source_words[int(column.argmax())].text)
        for (span, _), column in zip(places, alike.T, strict=True)
        if column.any()
    ]


def _places(plan: Explanation) -> tuple[list[Span], list[int]]:
    """Return the spans of the second text's words, with adjacent punctuation, and their plan columns.

    A word that has no column gets −1.
    """
    starts = {span[0]: -1 for word in plan.dropped if word.side == "target" for span in word.spans}
    starts |= {span[0]: column for column, word in enumerate(plan.target_words) for span in word.spans}
    order = [*sorted(starts), len(plan.target_text)]
    columns = []
    at = 0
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
    text = plan.target_text
    start, end = span or best_sentences(plan)
    pieces: list[tuple[str, MatchedWord | None]] = [("… " if text[:start].strip() else "", None)]
    cursor = start
    for match in _matches_within(plan, (start, end)):
        if match.start >= cursor:
            pieces += [(text[cursor : match.start], None), (match.text, match)]
            cursor = match.end
    pieces.append((text[cursor:end] + (" …" if text[end:].strip() else ""), None))
    return Excerpt(start, end, text[start:end], pieces)
