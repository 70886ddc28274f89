"""Words with digits, such as model numbers, which `spelling` compares by their characters alone."""

import regex

from wordmover._text.forms import fold
from wordmover._text.tokens import Span

_DIGIT = regex.compile(r"\d")
_SEPARATOR = regex.compile(r"(?<=\w)-(?=\w)")
_GROUPED = regex.compile(r"[-+]?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_COUNTED = regex.compile(r"([-+]?[\d.,]+)[-‐‑]?(\p{L}(?:[-‐‑]?\p{L}){3,})")
_RANGE = regex.compile(r"[-+]?(?:(?=.{3,5}$)\d+-\d+|\d*\.\d+-[\d.]+|\d+-\d*\.\d+)")  # 3-5 is not 35
_INITIALS = regex.compile(r"\p{L}(?:\.\p{L})+\.?")
_PART = regex.compile(r"\p{L}+")


def is_code(word: str) -> bool:
    return not word.isalpha() and _DIGIT.search(word) is not None


def as_code(word: str) -> str:
    """One form for "SB-V40S" and "sbv40s", and one for "1,000" and "1000"."""
    word = fold(word)
    word = word if _RANGE.fullmatch(word) else _SEPARATOR.sub("", word)
    return word.replace(",", "") if _GROUPED.fullmatch(word) else word


def without_dots(word: str) -> str:
    """One form for "I.B.M" and "IBM"."""
    return word.replace(".", "") if "." in word and _INITIALS.fullmatch(word) else word


def code_spans(chunk: str, start: int, end: int) -> list[Span]:
    """A code is one word, hyphens and all. A count before a word, as in "8-Port" or "8Port", is not."""
    if not (counted := _COUNTED.fullmatch(chunk, start, end)):
        return [(start, end)]
    parts = [part.span() for part in _PART.finditer(chunk, *counted.span(2))]
    return [counted.span(1), *(parts if all(b - a > 2 for a, b in parts) else [counted.span(2)])]
