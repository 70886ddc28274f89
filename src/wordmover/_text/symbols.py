"""The marks that carry meaning: signs, currencies, units and comparisons."""

from collections.abc import Iterator

import regex

from wordmover._text.tokens import Span

MINUS_SIGNS = "-−–"
# A sign or a leading point belongs to the number after it, unless something before makes it a hyphen.
_OPENING = r"""(?<=^|[(\[{"'“‘«=<>≤≥≠≈~:,;/*×^]|(?<!\d)\p{Sc}|\d[eE])"""
_SIGN = rf"{_OPENING}[{MINUS_SIGNS}+]"
_PREFIX = regex.compile(rf"{_SIGN}\.?(?=\d)|{_OPENING}(?<![eE])\.(?=\d)")
_MARK = r"!?[<>=]{1,3}|[\p{Sc}\p{Sm}%٪‰‱°′--[|~]]"
_DECORATION = r"</?\p{L}[^<>]*>|[<>=]{4,}|\+{3,}"  # a tag, or a ruled line
_SYMBOL = regex.compile(
    rf"(?:{_DECORATION}|{_PREFIX.pattern})(*SKIP)(*FAIL)|{_SIGN}(?=\p{{Sc}})|{_MARK}", regex.V1
)
_WHOLE_SYMBOL = regex.compile(_MARK, regex.V1)
_QUOTING = regex.compile(r"(?m)^[| \t]*+>[>| \t]*+(?![=\-−–+.\p{Sc}]*\d)")
_LONGEST_NUMBER = 40  # characters; a longer one with commas is a list
_LISTED = regex.compile(r"[^,;]+")


def is_symbol(token: str) -> bool:
    return _WHOLE_SYMBOL.fullmatch(token) is not None


def without_quoting(text: str, reads_entities: bool = True) -> str:
    """Replace the ">" or "|>" before a quoted e-mail line by spaces, so it is not read as a comparison."""
    same = text.replace("&gt;", ">   ") if reads_entities else text
    if ">" not in same:
        return text
    pieces: list[str] = []
    cursor = 0
    for marks in _QUOTING.finditer(same):
        pieces += text[cursor : marks.start()], " " * len(marks[0])
        cursor = marks.end()
    return "".join(pieces) + text[cursor:]


def with_signs(chunk: str, words: list[Span]) -> Iterator[Span]:
    """Yield the word spans, extending each number over its sign and splitting long lists of numbers."""
    starts = {prefix.end(): prefix.start() for prefix in _PREFIX.finditer(chunk)}
    for start, end in words:
        start = starts.get(start, start)
        if end - start > _LONGEST_NUMBER:
            yield from (part.span() for part in _LISTED.finditer(chunk, start, end))
        else:
            yield start, end


def symbol_spans(chunk: str, words: list[Span]) -> list[Span]:
    """Return the spans of the symbols that are words of their own, unlike the "++" in "C++"."""
    taken = {place for start, end in words for place in (start, end - 2, end - 1) if place >= start}
    return [symbol.span() for symbol in _SYMBOL.finditer(chunk) if symbol.start() not in taken]
