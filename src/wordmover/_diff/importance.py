"""How important a material change is. docs/quality.md measures it against people's labels."""

import math
import re
from collections.abc import Sequence

from wordmover._diff.moves import Move
from wordmover._differences.dates import find_dates
from wordmover._differences.kinds import Difference
from wordmover._text.word_lists import WordLists, word_lists

# Each kind of difference in a change adds its score once.
_KIND_SCORES = {"negation": 0.5, "number": 0.25, "name": 0.1, "link": 0.05}
_DATE = 0.1  # a changed date scores this instead of "number"
_MODAL = 0.3  # "may" and "shall" have similar vectors, but very different legal force
_SWAP = 0.5  # words that change places, as two parties may, can reverse a sentence at a distance of 0
_WORD_COUNT_WEIGHT = 0.12  # multiplies log(1 + the number of words added or removed)
_DISTANCE_WEIGHT = 0.2  # multiplies log(1 + the distance × the number of words in the sentence)
_WHOLE_SENTENCE = 0.7
_MOVES = {"order": 0.4, "elsewhere": 1.5}
_LEAST = 0.01  # for a change of grammar alone
_STAMP_WORDS = 4  # a date with at most this many other words is taken for a revision stamp


def of_edit(differences: Sequence[Difference], distance: float, text: str, language: str) -> float:
    """Return the importance of an edit, from its material `differences` and the longer version's `text`."""
    serious = [each for each in differences if each.kind != "grammar"]
    if not serious:
        return _LEAST if differences else 0.0
    lists = word_lists(language)
    length = len(text.split())
    dates = [each for each in serious if _is_date(each.source, lists) and _is_date(each.target, lists)]
    if dates == serious and length - len(_words(dates[0].target)) <= _STAMP_WORDS:
        return 2 * _LEAST
    importance = 3 * _LEAST + _DISTANCE_WEIGHT * math.log1p(min(distance, 1.0) * length)
    # A replaced word is often only rewording, whereas an added or removed word changes the content.
    extra = sum(
        abs(_count_content(each.source, lists) - _count_content(each.target, lists)) for each in serious
    )
    importance += _WORD_COUNT_WEIGHT * math.log1p(extra)
    kinds = {each.kind for each in serious if each not in dates}
    importance += sum(_KIND_SCORES.get(kind, 0.0) for kind in kinds)
    if dates:
        importance += _DATE
    if any(_changes_modal(each, lists) for each in serious):
        importance += _MODAL
    if any(each.kind == "order" and not each._is_move for each in serious):
        importance += _SWAP
    return importance


def of_whole_sentences(words: int) -> float:
    """Return the importance of adding or removing whole sentences with this many words in total."""
    return _WHOLE_SENTENCE + _WORD_COUNT_WEIGHT * math.log1p(words)


def of_move(move: Move | None) -> float:
    return _MOVES.get(move or "", 0.0)


def _words(text: str | None) -> list[str]:
    return re.findall(r"\w+", (text or "").lower())


def _count_content(text: str | None, lists: WordLists) -> int:
    return sum(not lists.is_closed_class(word) for word in _words(text))


def _changes_modal(difference: Difference, lists: WordLists) -> bool:
    own, other = _words(difference.source), _words(difference.target)
    return max(len(own), len(other)) == 1 and not lists.modals.isdisjoint(own + other)


def _is_date(text: str | None, lists: WordLists) -> bool:
    return text is not None and [span for span, _ in find_dates(text, lists)] == [(0, len(text))]
