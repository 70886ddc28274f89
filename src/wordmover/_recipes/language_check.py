"""Stopping a job whose texts are clearly not in English, when the user gave no language."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import regex

from wordmover._recipes.recipe import Recipe
from wordmover._support.errors import OptionError, Setting
from wordmover._text.texts import CleanText, as_string
from wordmover._text.typos import frequencies

SAMPLED_TEXTS = 200
_SAMPLED_LETTERS = 20_000
_FEWEST_WORDS = 100
# A lower-case word, which excludes names and codes, or a single Chinese or Japanese character.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}]|\b(?:[\p{Ll}\p{Lo}\p{M}--[\p{Han}\p{Hiragana}]])++\b", regex.V1)
_ONLY_ENGLISH = frozenset({"the", "and", "with", "that", "this", "you", "from", "have", "what", "how", "it"})
# Texts count as English if English words exceed this share. `_ONLY_ENGLISH` is about 0.13 of English.
_MAX_ENGLISH_SHARE = 0.02
_RARE_IN_ENGLISH = 1e-5  # a word with a lower frequency in English counts as foreign
_MIN_FOREIGN_SHARE = 0.5
_ODDS = 20  # a word counts as English if it is this many times as frequent there as in the other language
# A language is recognised by its commonest words: their share of the text, and how many distinct ones occur.
_COMMONEST = 100
_MIN_COMMON_SHARE = 0.18
_MIN_DISTINCT_COMMON = 10


def check_language(recipe: Recipe, *sides: Sequence[CleanText], always: bool = False) -> None:
    """Raise OptionError if the texts are prose in another language, and that would spoil the result.

    It would if the recipe uses an English-only model or English word frequencies. A job that looks for
    English negations passes `always`, to check whatever the recipe is.
    """
    uses_english = recipe.model.english_only or recipe.weights.kind in ("sif", "matching") or recipe.spelling
    if not (recipe.assumes_english and (always or uses_english)):
        return
    sample = [text for side in sides for text in side[:: 1 + len(side) // SAMPLED_TEXTS] if text]
    room = _SAMPLED_LETTERS // (len(sample) or 1)
    joined = " ".join(_middle(as_string(text), room) for text in sample)
    if len(joined) > _FEWEST_WORDS and (language := _other_language(joined)):
        raise OptionError(
            "language",
            f"These texts seem to be in the language {language!r}, and would be read as English. Give ",
            Setting("language", language),
            ", or ",
            Setting("language", "en"),
            " to go on as they are.",
        )


def _middle(text: str, size: int) -> str:
    return text[max(len(text) - size, 0) // 2 :][:size]


def _other_language(text: str) -> str | None:
    """Return the code of the text's language if it is clearly not English, and otherwise None."""
    chunks = text.split()
    # Most English texts return here, before any list of frequencies is loaded.
    if sum(map(_ONLY_ENGLISH.__contains__, chunks)) > _MAX_ENGLISH_SHARE * len(chunks):
        return None
    words = Counter(_WORD.findall(text))
    if (total := words.total()) < _FEWEST_WORDS:
        return None
    english = frequencies("en")
    foreign_uses = sum(count for word, count in words.items() if english.get(word, 0) < _RARE_IN_ENGLISH)
    if foreign_uses < _MIN_FOREIGN_SHARE * total:
        return None
    uses = {code: [words[word] for word in common if word in words] for code, common in _commonest().items()}
    best = max(uses, key=lambda code: sum(uses[code]))
    if best == "en" or sum(uses[best]) < _MIN_COMMON_SHARE * total or len(uses[best]) < _MIN_DISTINCT_COMMON:
        return None
    other = frequencies(best)
    english_uses = sum(
        count
        for word, count in words.items()
        if english.get(word, 0) > _ODDS * max(other.get(word, 0), _RARE_IN_ENGLISH)
    )
    return best if english_uses < _MAX_ENGLISH_SHARE * total else None


@cache
def _commonest() -> dict[str, list[str]]:
    from wordfreq import available_languages, top_n_list

    return {code: top_n_list(code, _COMMONEST, "small") for code in sorted(available_languages("small"))}
