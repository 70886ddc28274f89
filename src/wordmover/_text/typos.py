"""The common word that a typo most likely stands for, by a noisy channel over wordfreq's frequencies."""

from collections.abc import Iterator
from functools import cache, lru_cache

from wordmover._text.forms import fold
from wordmover._text.languages import frequency_list
from wordmover._text.tokens import SEGMENTED_LANGUAGES

_COMMON_WORDS = 50_000
_RAREST_REAL = 1e-6  # a word that is at least this frequent is never a typo
_ODDS = 1000  # a correction must be this many times as frequent as the typo
_SHORTEST, _LONGEST = 3, 24


def meant(word: str, language: str) -> str:
    """Return the commonest word within one edit, if it is likelier than the word itself."""
    is_plain = _SHORTEST <= len(word) <= _LONGEST and word.isalpha()
    return _likeliest(word, language) if is_plain and frequencies(language) else word


@lru_cache(100_000)  # a corpus's words are looked up twice: for fitting, and then for embedding
def _likeliest(word: str, language: str) -> str:
    listed = frequencies(language)
    typed = fold(word)
    if (own := listed.get(typed, 0.0)) >= _RAREST_REAL:
        return word
    found = (other for key in deletions(typed) for other in _by_deletion(language).get(key, ()))
    likely = [other for other in found if listed[other] > _ODDS * own and _is_one_slip(typed, other)]
    return max(likely, key=listed.__getitem__, default=word)


@cache
def frequencies(language: str) -> dict[str, float]:
    """Each listed word's share of all words, commonest first. It is empty for a language without a list."""
    from wordfreq import get_frequency_dict

    listed = None if language in (*SEGMENTED_LANGUAGES, "ko") else frequency_list(language)
    return get_frequency_dict(listed) if listed else {}


@cache
def _by_deletion(language: str) -> dict[str, tuple[str, ...]]:
    """SymSpell's index: two words that are one edit apart share a form with at most one letter deleted."""
    index: dict[str, tuple[str, ...]] = {}
    for word, _ in zip(frequencies(language), range(_COMMON_WORDS), strict=False):
        if not word.isalpha():
            continue
        for key in deletions(word):
            index[key] = (*index.get(key, ()), word)
    return index


def deletions(word: str) -> Iterator[str]:
    """Yield the word, and the word less each one letter. Two words one edit apart share one of these."""
    yield word
    yield from (word[:at] + word[at + 1 :] for at in range(len(word)))


def _is_one_slip(a: str, b: str) -> bool:
    """For words that share a deletion: whether one letter was added, lost, changed, or swapped."""
    if len(a) != len(b):
        return True
    places = [at for at in range(len(a)) if a[at] != b[at]]
    if len(places) == 2:
        first, second = places
        return a[first : second + 1] == b[second] + b[first]
    return len(places) == 1
