"""Where sentences begin, and cutting a long text into passages there."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

import regex
from xxhash import xxh32_intdigest

from wordmover._text.tokens import Span

_ABBREVIATION = r"\b(?:\p{L}|(?i:e\.g|i\.e|al|cf|vs|figs?|eq|approx)|Mrs?|Ms|Dr|Prof|St|No)\."
_CLOSING = r"[\p{Pe}\p{Pf}\"']{0,3}"
# Outside ASCII, a terminator needs no space after it, since many scripts have none.
_TERMINATOR = r"[\p{Sentence_Terminal}--\p{ASCII}](?!(?<=\d.)\d)"
_END = regex.compile(
    rf"[.!?…](?<!{_ABBREVIATION}){_CLOSING}\s+|(?:{_TERMINATOR})+{_CLOSING}\s*|\n[^\S\n]*+\n\s*", regex.V1
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(
    rf"[{_UNSPACED}][^\s\w]*|(?=\S)(?:(?!{_TERMINATOR})[^\s{_UNSPACED}])*+(?:(?:{_TERMINATOR})+{_CLOSING})?",
    regex.V1,
)


_BEFORE_ITEM = regex.compile(r"\n(?=[^\S\n]*+(?:[-*•]|#{1,6}|\d{1,3}[.)]) )")
_LABEL = regex.compile(r"[\s#*]*+(?:\d++\.|[IVX]{1,5}\.)++\s*+")
_LONG_TEXT = 300  # characters
_FEWEST_WORDS, _MOST_WORDS, _ONE_CUT_IN = 10, 200, 20


def sentence_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in _END.finditer(text))]


def is_long(text: str) -> bool:
    """Whether a text is better compared sentence by sentence than as a whole."""
    return len(text) > _LONG_TEXT and _END.search(text.rstrip()) is not None


def sentences(text: str) -> list[Span]:
    """Return the sentences, headings and items of lists, without the white space around them.

    A bare number such as "7." stays with what it numbers. A very long sentence is cut at words that depend
    on their spelling alone, so that another version of it is cut at the same ones.
    """
    ends = sorted(
        {*sentence_starts(text)[1:], *(item.end() for item in _BEFORE_ITEM.finditer(text)), len(text)}
    )
    spans, start = [], 0
    for end in ends:
        if end < len(text) and _LABEL.fullmatch(text, start, end):
            continue
        words, first = [word.span() for word in _WORD.finditer(text, start, end)], 0
        for at, (begin, stop) in enumerate(words if len(words) > _MOST_WORDS else (), 1):
            is_mark = xxh32_intdigest(text[begin:stop].encode(errors="replace")) % _ONE_CUT_IN == 0
            if at - first >= (_FEWEST_WORDS if is_mark else _MOST_WORDS):
                spans.append((words[first][0], stop))
                first = at
        spans += [(words[first][0], words[-1][1])] if words[first:] else []
        start = end
    return spans


def line_finder(text: str) -> Callable[[int], int]:
    """Return a function from an offset in the text to its line, counted from 1."""
    starts = [0, *(end.end() for end in regex.finditer("\n", text))]
    return lambda offset: bisect_right(starts, offset)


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
