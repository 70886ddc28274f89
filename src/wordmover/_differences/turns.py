"""Light words that turn a sentence's sense by their presence, though the distance hardly notices them."""

from collections.abc import Sequence
from typing import Literal

from wordmover._differences.written_text import WrittenText
from wordmover._differences.written_words import WrittenWord
from wordmover._text.word_lists import WordLists, word_lists

_REACH = 4  # words after one, among which its participle or its number stands


def count_of_be(text: WrittenText, places: range) -> int:
    return sum(map(word_lists(text.language).be.__contains__, text.keys[places.start : places.stop]))


def turn_of(
    text: WrittenText, places: Sequence[int], has_more_be: bool
) -> Literal["number", "replaced"] | None:
    """Return the kind of difference that these words make by being in only one text, if it is material.

    They do so by bounding a number, by being listed as turns, or by making a verb passive.
    """
    lists = word_lists(text.language)
    for at in places:
        key, before = text.keys[at], text.keys[at - 1] if at else ""
        if key in (before, *text.keys[at + 1 : at + 2]):  # it is only doubled
            continue
        after = [word for word in text.words[at + 1 : at + 1 + _REACH] if word.role != "negation"]
        phrases = {key, f"{before} {key}", *(f"{key} {word.key}" for word in after[:1])}
        if phrases & lists.bounds and any(word.role == "number" for word in after[:2]):
            return "number"
        if phrases & lists.turns or (has_more_be and key in lists.be and _is_passive(after, lists)):
            return "replaced"
    return None


def _is_passive(after: list[WrittenWord], lists: WordLists) -> bool:
    verb = next((word.key for word in after if not lists.adverb.fullmatch(word.key)), "")
    return lists.participle.fullmatch(verb) is not None
