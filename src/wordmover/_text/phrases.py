"""Finding some words, in their order, in a text."""

import re
import unicodedata
from functools import cache

import regex

from wordmover._text.tokens import Span

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
# "C++" and "C#" are not "C". Underscores at a word's ends may be emphasis.
_WORD = regex.compile(
    rf"{_UNSPACED}|[\w--_--{_UNSPACED}]++(?:_++[\w--_--{_UNSPACED}]++)*+(?:\+\+|#)?", regex.V1
)


class Phrase:
    """Letter case does not count, nor does the punctuation between words. So "a.b_c" holds the word "b_c"."""

    def __init__(self, written: str) -> None:
        self.words = [_folded(word) for word in _WORD.findall(written)]
        # Every text that holds the phrase has this in lower case, or else a letter from `folding_to_ascii`.
        self.longest_ascii = max(re.findall("[a-z0-9_]+", " ".join(self.words)), key=len, default="")

    def is_in(self, text: str) -> bool:
        folded = _folded(text)
        if not all(word in folded for word in self.words):
            return False
        return f" {' '.join(self.words)} " in f" {' '.join(_WORD.findall(folded))} "

    def spans_in(self, text: str) -> list[Span]:
        found = list(_WORD.finditer(text))
        words, size = [_folded(each[0]) for each in found], len(self.words)
        firsts = (at for at in range(len(words)) if words[at : at + size] == self.words)
        return [(found[at].start(), found[at + size - 1].end()) for at in firsts]


@cache
def folding_to_ascii() -> str:
    """The characters outside ASCII, such as "ß" and "ﬁ", that are compared as letters within it."""
    letters = (chr(code) for code in range(128, 0xFFFF))
    return "".join(
        each for each in letters if each.casefold() != each and re.search("[a-z]", each.casefold())
    )


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())
