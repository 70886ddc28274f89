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
_LONGEST_PHONE_NUMBER = 30  # characters
# Seven digits or more, except for a decimal number and a range of years such as "1999-2004".
_PHONE_NUMBER = regex.compile(r"(?!\d+\.\d+$|\d{4}\s?-\s?\d{4}$)\+?\(?(?:\d[\s()./-]{0,3}){6,14}\d")
# British, Canadian and Dutch postcodes, and all-digit ones such as 123 45 and 12-345.
_POSTCODE = regex.compile(
    r"(?i)[a-z]{1,2}\d[a-z\d]? +\d[a-z]{2}|[a-z]\d[a-z][ -]\d[a-z]\d|\d{4} (?-i:[A-Z]{2})"
    r"|\d{3} \d\d|\d\d-\d{3}"
)
_DATE = regex.compile(r"\d{4}([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2\d{4}")


def is_code(word: str) -> bool:
    return not word.isalpha() and _DIGIT.search(word) is not None


def as_code(word: str) -> str:
    """Normalise a code, so that "SB-V40S" equals "sbv40s" and "1,000" equals "1000"."""
    word = fold(word)
    word = word if _RANGE.fullmatch(word) else _SEPARATOR.sub("", word)
    return word.replace(",", "") if _GROUPED.fullmatch(word) else word


def without_dots(word: str) -> str:
    """Remove the dots of initials, so that "I.B.M" equals "IBM"."""
    return word.replace(".", "") if "." in word and _INITIALS.fullmatch(word) else word


def code_spans(chunk: str, start: int, end: int) -> list[Span]:
    """Return a code as one span, but split a count from its word, as in "8-Port" or "8Port"."""
    if not (counted := _COUNTED.fullmatch(chunk, start, end)):
        return [(start, end)]
    parts = [part.span() for part in _PART.finditer(chunk, *counted.span(2))]
    if all(b - a > 2 for a, b in parts):
        return [counted.span(1), *parts]
    return [counted.span(1), counted.span(2)]


def without_spacing(cell: str) -> str:
    """Remove the separators of a phone number or postcode, such as "(312) 555-0199". Other text is kept."""
    if len(cell) > _LONGEST_PHONE_NUMBER or _DATE.fullmatch(cell):
        return cell
    if _PHONE_NUMBER.fullmatch(cell) or _POSTCODE.fullmatch(cell):
        return "".join(filter(str.isalnum, cell))
    return cell
