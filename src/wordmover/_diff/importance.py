"""How important a material change is. docs/quality.md measures it against people's labels."""

import math
import re
from collections.abc import Sequence

from wordmover._diff.moves import Move
from wordmover._differences.dates import find_dates
from wordmover._differences.kinds import Difference
from wordmover._text.word_lists import WordLists, word_lists

# Each kind that a change has adds this, once.
_GRAVITY = {"negation": 0.5, "number": 0.25, "name": 0.1, "link": 0.05}
_DATE = 0.1  # in place of "number"
_MODAL = 0.3  # "may" for "shall" is near by its vector, and far in law
_PER_WORDS = 0.12  # times the logarithm of how many words came or went
_PER_WORK = 0.2  # times the logarithm of the distance, counted once for each word of the sentence
_WHOLE_SENTENCE = 0.7
_MOVES = {"order": 0.4, "elsewhere": 1.5}
_LEAST = 0.01  # for a change of grammar alone
_STAMP_WORDS = 4  # a line with a date and so few other words only says when the document was revised


def of_edit(differences: Sequence[Difference], distance: float, text: str, language: str) -> float:
    """`differences` are the material ones, and `text` is the longer version of the sentence."""
    grave = [each for each in differences if each.kind != "grammar"]
    if not grave:
        return _LEAST if differences else 0.0
    lists, length = word_lists(language), len(text.split())
    dates = [each for each in grave if _is_date(each.source, lists) and _is_date(each.target, lists)]
    if dates == grave and length - len(_words(dates[0].target)) <= _STAMP_WORDS:
        return 2 * _LEAST
    importance = 3 * _LEAST + _PER_WORK * math.log1p(min(distance, 1.0) * length)
    # A word that takes another's place is often only wording, where one that comes or goes is content.
    extra = sum(
        abs(_count_content(each.source, lists) - _count_content(each.target, lists)) for each in grave
    )
    importance += _PER_WORDS * math.log1p(extra)
    importance += sum(_GRAVITY.get(kind, 0.0) for kind in {each.kind for each in grave if each not in dates})
    if dates:
        importance += _DATE
    if any(_changes_modal(each, lists) for each in grave):
        importance += _MODAL
    return importance


def of_whole_sentences(words: int) -> float:
    """Return the importance of so many words that came or went together."""
    return _WHOLE_SENTENCE + _PER_WORDS * math.log1p(words)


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
