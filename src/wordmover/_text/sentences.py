"""Finding sentence boundaries, and cutting a long text into passages at them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise

import regex
from xxhash import xxh32_intdigest

from wordmover._text.tokens import Span

_CLOSING = r"[\p{Pe}\p{Pf}\"']{0,3}"
# Outside ASCII, a terminator needs no space after it, since many scripts have none.
_TERMINATOR = r"[\p{Sentence_Terminal}--\p{ASCII}](?!(?<=\d.)\d)"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(
    rf"[{_UNSPACED}][^\s\w]*|(?=\S)(?:(?!{_TERMINATOR})[^\s{_UNSPACED}])*+(?:(?:{_TERMINATOR})+{_CLOSING})?",
    regex.V1,
)

_NEEDS_NO_SPACE = regex.compile(rf"[{_UNSPACED}[\p{{Sentence_Terminal}}--\p{{ASCII}}]]", regex.V1)
_NOT_LATIN = re.compile("[^\0-\u024f]+")
_OTHER_END = regex.compile(rf"(?:{_TERMINATOR})++{_CLOSING}+\s*+(?=.)", regex.V1)
_LABEL = regex.compile(r"[\s#*]*+(?:\d++\.|[IVX]{1,5}\.)++[\s*]*+")
# A possible abbreviation, such as "para. " before a number.
_SHORT_WORD = regex.compile(r"(?r)\b\p{L}{1,4}\.[ \xa0]")
# sentencex never splits between paired marks, so one stray quote would join many sentences. These marks are
# replaced by spaces before it sees the text. An apostrophe within a word is kept.
_HIDDEN = re.compile(r"""["“”«»()\[\]{}*_`‘’'\ud800-\udfff](?:(?<![’'])|(?<!\w.)|(?!\w))""")
_OPENING_MARKS = regex.compile(r"(?r)(?<=\s)[^\w\s]*_*")
_CLOSING_MARK = regex.compile(r"(?r)[\p{Pe}\p{Pf}\"']\s+")  # as in '"Who?" he asked.'
_LONG_TEXT = 300  # characters
# A sentence with more than the most words is cut into parts, after about one word in `_ONE_CUT_IN`.
_FEWEST_WORDS, _MOST_WORDS, _ONE_CUT_IN = 10, 200, 20


def sentence_starts(text: str) -> list[int]:
    """Return the offsets at which sentences begin, as sentencex finds them.

    A label such as "4.2." stays with its sentence, and so does the number in "para. 4".
    """
    from sentencex import get_sentence_boundaries

    # sentencex's English rules miss the full stops of some other scripts, so those are found here.
    found = set() if _is_spaced(text) else {end.end() for end in _OTHER_END.finditer(text)}
    for each in get_sentence_boundaries("en", _HIDDEN.sub(" ", text)):
        if words := each["text"].lstrip():
            found.add(each["start_index"] + len(each["text"]) - len(words))
    starts = [0]
    for start in sorted(found):
        if opening := _OPENING_MARKS.match(text, starts[-1], start):
            start = opening.start()
        is_empty = not _HIDDEN.sub("", text[starts[-1] : start]).strip()
        is_reference = text[start].isdigit() and _SHORT_WORD.match(text, starts[-1], start)
        goes_on = text[start].islower() and _CLOSING_MARK.match(text, starts[-1], start)
        if not (is_empty or is_reference or goes_on or _LABEL.fullmatch(text, starts[-1], start)):
            starts.append(start)
    return starts


def is_long(text: str) -> bool:
    """Whether a text is better compared sentence by sentence than as a whole."""
    return len(text) > _LONG_TEXT and len(sentence_starts(text)) > 1


def sentences(text: str) -> list[Span]:
    """Return the sentences, without the white space around them.

    A very long sentence is cut after words that are chosen by their hash (content-defined chunking), so
    that another version of it is cut at the same words.
    """
    spans: list[Span] = []
    for start, end in pairwise([*sentence_starts(text), len(text)]):
        whole = text[start:end]
        if len(whole) > _MOST_WORDS and count_words(whole) > _MOST_WORDS:
            spans += _cut_by_spelling(text, start, end)
        elif whole.strip():
            spans.append((end - len(whole.lstrip()), start + len(whole.rstrip())))
    return spans


def _cut_by_spelling(text: str, start: int, end: int) -> Iterator[Span]:
    words = [word.span() for word in _WORD.finditer(text, start, end)]
    first = 0
    for count, (begin, stop) in enumerate(words, 1):
        is_chosen = xxh32_intdigest(text[begin:stop].encode(errors="replace")) % _ONE_CUT_IN == 0
        if count - first >= (_FEWEST_WORDS if is_chosen else _MOST_WORDS) or count == len(words):
            yield words[first][0], stop
            first = count


def count_words(text: str) -> int:
    """Count the runs between white space. In Chinese and Japanese, each character counts as a word."""
    return len(text.split()) if _is_spaced(text) else len(_WORD.findall(text))


def _is_spaced(text: str) -> bool:
    """Whether its words and sentences are separated only by white space. The quick tests come first."""
    return text.isascii() or not _NEEDS_NO_SPACE.search("".join(_NOT_LATIN.findall(text)))


def line_finder(text: str) -> Callable[[int], int]:
    """Return a function from an offset in the text to its line, counted from 1."""
    starts = [0, *(end.end() for end in regex.finditer("\n", text))]
    return lambda offset: bisect_right(starts, offset)


def sentence_runs(text: str, size: int, *, one_each: bool = False) -> Iterator[Span]:
    """Yield runs of whole sentences of at most `size` words, or single sentences with `one_each`.

    A sentence that is longer than `size` is cut between words.
    """
    first = last = held = 0  # the current run's span, and its number of words
    for (start, end), words in _sentences_within(text, size):
        if held and (one_each or held + words > size):
            yield first, last
            held = 0
        if not held:
            first = start
        last = end
        held += words
    if held:
        yield first, last


def _sentences_within(text: str, size: int) -> Iterator[tuple[Span, int]]:
    """Yield each sentence, or each part of one that is too long, with its number of words."""
    for start, end in pairwise([*sentence_starts(text), len(text)]):
        whole = text[start:end]
        count = count_words(whole)
        if count > size:
            words = [word.span() for word in _WORD.finditer(text, start, end)]
            for at in range(0, len(words), size):
                part = words[at : at + size]
                yield (part[0][0], part[-1][1]), len(part)
        elif count:
            yield (end - len(whole.lstrip()), start + len(whole.rstrip())), count
