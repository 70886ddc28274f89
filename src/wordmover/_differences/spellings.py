"""Normalising a word's spelling: to the American form, and with an obvious typo corrected."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import takewhile
from string import ascii_lowercase
from typing import Any

from wordmover._text.typos import deletions, frequencies
from wordmover._text.word_lists import word_lists

_SHORTEST, _LONGEST = 3, 24  # only a word with so many letters can be a typo
_SHORT = 4  # a word this short is often an abbreviation, so only a swap of two letters counts as a typo
_COMMON = 3e-6  # a word this frequent is never a typo, and a correction must be at least this frequent
_VOWELS = "aeiou"
# How many times as frequent as the typo its correction must be. A slip is a swap, a doubled or undoubled
# letter, or a wrong vowel. Other edits more often give a real word that the dictionary lacks, as "statin"
# is to "station", so they need higher odds.
_ODDS_OF_SLIP = 30
_ODDS_OF_OTHER_EDIT = 1000
_ODDS_OVER_RUNNER_UP = 10


@lru_cache(200_000)
def usual_spelling(word: str, language: str) -> str:
    """Return the normalised spelling of a lower-case word. For most words, it is the word itself."""
    lists = word_lists(language)
    owner = word.removesuffix(lists.possessive)
    if owner != word and owner.isalpha():
        return usual_spelling(owner, language) + lists.possessive
    if not (lists.has_dictionary and word.isascii() and word.isalpha()) or lists.exceptions.fullmatch(word):
        return word
    american = _american(word, language)
    return american if american != word else _american(_without_typo(word, language), language)


def is_in_dictionary(word: str, language: str) -> bool:
    return word_lists(language).has_dictionary and word in _dictionary(language)


def _american(word: str, language: str) -> str:
    from breame.spelling import get_american_spelling

    listed: str = get_american_spelling(word)
    if listed != word:
        return listed
    pattern, replacement = word_lists(language).british_ending
    guess = re.sub(pattern, replacement, word)
    return guess if guess in frequencies(language) else word


def _without_typo(word: str, language: str) -> str:
    """Correct a word that is not in the dictionary, if one common word is clearly the likeliest."""
    frequency = frequencies(language).get
    own = frequency(word, 0.0)
    if own >= _COMMON or not _SHORTEST <= len(word) <= _LONGEST or is_in_dictionary(word, language):
        return word
    # Most rare words are names that are near no common word, and this test is far quicker than `_edits`.
    if _common_deletions(language).isdisjoint(deletions(word)):
        return word
    likely = {
        other
        for other, odds in _edits(word)
        if frequency(other, 0.0) >= max(_COMMON, odds * own) and other != word
    }
    if not likely:
        return word
    best, *others = sorted(likely, key=lambda other: -frequency(other, 0.0))
    is_clear = not others or frequency(best, 0.0) > _ODDS_OVER_RUNNER_UP * frequency(others[0], 0.0)
    return best if is_clear else word


def _edits(word: str) -> Iterator[tuple[str, int]]:
    """Yield the words that are one edit away, each with the frequency ratio that it needs as a correction.

    The first letter is kept, since a prefix can reverse the meaning: "afebrile" is not a typo of "febrile".
    """
    for at in range(1, len(word) + 1):
        start, letter, rest = word[:at], word[at : at + 1], word[at + 1 :]
        if rest:
            swapped = start + rest[0] + letter + rest[1:]
            yield swapped, _ODDS_OF_SLIP if len(word) > _SHORT else _ODDS_OF_OTHER_EDIT
        if len(word) <= _SHORT:
            continue
        if letter:
            yield start + rest, _ODDS_OF_SLIP if letter == start[-1] else _ODDS_OF_OTHER_EDIT
        for new in ascii_lowercase:
            yield start + new + letter + rest, _ODDS_OF_SLIP if new == start[-1] else _ODDS_OF_OTHER_EDIT
            if letter:
                are_vowels = letter in _VOWELS and new in _VOWELS
                yield start + new + rest, _ODDS_OF_SLIP if are_vowels else _ODDS_OF_OTHER_EDIT


@cache
def _common_deletions(language: str) -> frozenset[str]:
    common = takewhile(lambda item: item[1] >= _COMMON, frequencies(language).items())
    return frozenset(form for word, _ in common for form in deletions(word))


@cache
def _dictionary(language: str) -> Any:
    from spellchecker import SpellChecker

    return SpellChecker(language)
