"""Finding a phrase in a text."""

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
    """Words to find in order, ignoring case and the punctuation between them. "a.b_c" contains "b_c"."""

    def __init__(self, written: str) -> None:
        self.words = [_folded(word) for word in _WORD.findall(written)]
        # For prefiltering: a text with the phrase contains this string once lowered, or else contains a
        # character from `folding_to_ascii`.
        self.longest_ascii = max(re.findall("[a-z0-9_]+", " ".join(self.words)), key=len, default="")

    def is_in(self, text: str) -> bool:
        folded = _folded(text)
        if not all(word in folded for word in self.words):
            return False
        return f" {' '.join(self.words)} " in f" {' '.join(_WORD.findall(folded))} "

    def spans_in(self, text: str) -> list[Span]:
        found = list(_WORD.finditer(text))
        words = [_folded(each[0]) for each in found]
        size = len(self.words)
        firsts = (at for at in range(len(words)) if words[at : at + size] == self.words)
        return [(found[at].start(), found[at + size - 1].end()) for at in firsts]


@cache
def folding_to_ascii() -> str:
    """Return the non-ASCII characters, such as "ß" and "ﬁ", that case-fold to ASCII letters."""
    letters = (chr(code) for code in range(128, 0xFFFF))
    return "".join(
        each for each in letters if each.casefold() != each and re.search("[a-z]", each.casefold())
    )


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())
