"""Where sentences begin, and cutting a long text into passages there."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import regex

from wordmover._text.tokens import Span

_ABBREVIATION = r"\b(?:\p{L}|(?i:e\.g|i\.e|al|cf|vs|figs?|eq|approx)|Mrs?|Ms|Dr|Prof|St|No)\."
_CLOSING = r"[\p{Pe}\p{Pf}\"']{0,3}"
_END = regex.compile(rf"[.!?…؟।](?<!{_ABBREVIATION}){_CLOSING}\s+|[。！？]+{_CLOSING}\s*|\n[^\S\n]*+\n\s*")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}][^\s\w]*|[^\s{_UNSPACED}]+")


def sentence_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in _END.finditer(text))]


def passages(text: str, size: int) -> Iterator[Span]:
    """Runs of whole sentences with at most so many words. A longer sentence is cut between words."""
    words = [word.span() for word in _WORD.finditer(text)]
    starts = [start for start, _ in words]
    breaks, first = [*(bisect_left(starts, start) for start in sentence_starts(text)), len(words)], 0
    while first < len(words):
        stop = breaks[bisect_right(breaks, first + size) - 1]
        stop = stop if stop > first else first + size
        yield words[first][0], words[stop - 1][1]
        first = stop
