"""How important a material change is. docs/quality.md measures it against people's labels."""

import math
from collections.abc import Sequence

from wordmover._diff.moves import Move
from wordmover._differences.dates import find_dates
from wordmover._differences.kinds import Difference
from wordmover._text.word_lists import word_lists

# Each kind that a change has adds this, once.
_GRAVITY = {"negation": 0.5, "number": 0.3, "name": 0.15, "symbol": 0.03, "link": 0.05, "order": 0.03}
_DATE = 0.15  # in place of "number"
_MODAL = 0.3  # "may" for "shall" is near by its vector, and far in law
_PER_WORDS = 0.12  # times the logarithm of how many words came, went or were replaced
_WHOLE_SENTENCE = 0.7
_MOVES = {"order": 0.4, "elsewhere": 1.5}
_LEAST = 0.01  # for a change of grammar alone
_STAMP_WORDS = 4  # a line with a date and so few other words only says when the document was revised


def of_edit(differences: Sequence[Difference], distance: float, text: str, language: str) -> float:
    """`differences` are the material ones, and `text` is the new version of the sentence."""
    grave = [each for each in differences if each.kind != "grammar"]
    if not grave:
        return _LEAST if differences else 0.0
    lists = word_lists(language)
    dates = [
        each
        for each in grave
        if each.kind == "number" and all(_is_date(side, language) for side in each[1:3])
    ]
    if len(dates) == len(grave) and len(text.split()) - len((dates[0].target or "").split()) <= _STAMP_WORDS:
        return 2 * _LEAST
    kinds = {each.kind for each in grave if each not in dates}
    sides = [((each.source or "").lower().split(), (each.target or "").lower().split()) for each in grave]
    words = sum(
        max(map(len, pair))
        for each, pair in zip(grave, sides, strict=True)
        if each.kind not in ("order", "punctuation")
    )
    importance = 2 * _LEAST + min(distance, 1.0) + _PER_WORDS * math.log1p(words)
    importance += sum(_GRAVITY.get(kind, 0.0) for kind in kinds) + (_DATE if dates else 0.0)
    if any(
        len(own) <= 1 and len(other) <= 1 and lists.modals.intersection(own + other) for own, other in sides
    ):
        importance += _MODAL
    return importance


def of_whole_sentences(words: int) -> float:
    """Return the importance of so many words that came or went together."""
    return _WHOLE_SENTENCE + _PER_WORDS * math.log1p(words)


def of_move(move: Move | None) -> float:
    return _MOVES.get(move or "", 0.0)


def _is_date(words: object, language: str) -> bool:
    found = list(find_dates(str(words), word_lists(language)))
    return len(found) == 1 and found[0][0] == (0, len(str(words)))
