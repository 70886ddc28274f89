"""Stopping a job whose texts are plainly not in English, when nobody has said what they are in."""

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
# Words in lower case, since names and codes have capitals or digits; or single signs of Chinese and Japanese.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}]|\b(?:[\p{Ll}\p{Lo}\p{M}--[\p{Han}\p{Hiragana}]])++\b", regex.V1)
_ONLY_ENGLISH = frozenset({"the", "and", "with", "that", "this", "you", "from", "have", "what", "how", "it"})
_MOST_ENGLISH = 0.02  # their share, which is about 0.13 in English
_RAREST_ENGLISH, _LEAST_FOREIGN = 1e-5, 0.5  # a frequency in English, and the share of words below it
_ODDS = 20  # a word that is so many times as frequent in English is an English word
_COMMONEST, _LEAST_COMMON, _FEWEST_DISTINCT = 100, 0.18, 10  # a language's top words, and their uses


def check_language(recipe: Recipe, *sides: Sequence[CleanText], always: bool = False) -> None:
    """Raise OptionError if the texts are prose in another language, and that would spoil the result.

    That holds for an English model and for English frequencies, or `always` for a job that reads negations.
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
    chunks = text.split()
    if sum(map(_ONLY_ENGLISH.__contains__, chunks)) > _MOST_ENGLISH * len(chunks):  # the usual way out
        return None
    words = Counter(_WORD.findall(text))
    if (total := words.total()) < _FEWEST_WORDS:
        return None
    english = frequencies("en")
    if (
        sum(count for word, count in words.items() if english.get(word, 0) < _RAREST_ENGLISH)
        < _LEAST_FOREIGN * total
    ):
        return None
    uses = {code: [words[word] for word in common if word in words] for code, common in _commonest().items()}
    best = max(uses, key=lambda code: sum(uses[code]))
    if best == "en" or sum(uses[best]) < _LEAST_COMMON * total or len(uses[best]) < _FEWEST_DISTINCT:
        return None
    own = frequencies(best)
    borrowed = (
        word for word in words if english.get(word, 0) > _ODDS * max(own.get(word, 0), _RAREST_ENGLISH)
    )
    return best if sum(map(words.__getitem__, borrowed)) < _MOST_ENGLISH * total else None


@cache
def _commonest() -> dict[str, list[str]]:
    from wordfreq import available_languages, top_n_list

    return {code: top_n_list(code, _COMMONEST, "small") for code in sorted(available_languages("small"))}
