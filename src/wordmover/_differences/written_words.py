"""Splitting a text into its words and marks as they are written, independently of any model.

Every character but white space belongs to one of them, so no difference can go unseen.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import regex

from wordmover._differences.dates import find_dates
from wordmover._differences.spellings import usual_spelling
from wordmover._text.codes import without_dots
from wordmover._text.forms import expand, origins, plain
from wordmover._text.symbols import with_signs
from wordmover._text.tokens import Span, word_spans
from wordmover._text.word_lists import WordLists, word_lists

Role = Literal[
    "negation", "number", "name", "symbol", "link", "content", "function", "article", "punctuation"
]

_CHUNK = regex.compile(r"[^\s\x1c-\x1f]+")
_LONGEST_CACHED_CHUNK = 64
_CLUSTER = regex.compile(r"\X")
_LETTER = regex.compile(r"\p{L}")
_DIGIT = regex.compile(r"\p{N}")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_EMOTICON = regex.compile(r"[:;]'?-?[()/|DP]+(?=[.,!]*$)")
_LINK = regex.compile(
    r"(?<![\w.+/~-])(?:[a-z][a-z0-9+]{1,15}://|mailto:|www\.|[\w.+-]{1,64}@(?=[\w-]+\.\w)"
    r"|(?:~|\.{1,2})?/(?=[\w.-]+/))"
    r"""(?:[^<>()\[\]"“”`]|\([^()]{0,200}\))*(?<![.,;:!?'’*_])""",
    regex.IGNORECASE,
)
_MEASURE = regex.compile(r"([-+]?[\d.,]*\d)(\p{L}+)")  # 5mg
_THOUSANDS = regex.compile(r"[-+]?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_DASHES = str.maketrans(dict.fromkeys("−–—‒―‐‑", "-"))
_QUOTES = {**dict.fromkeys("'‘’‚‹›", "'"), **dict.fromkeys('"“”„«»', '"')}
_SHAPES = {"'": '"', "。": ".", "、": ",", "،": ",", "؟": "?"} | dict.fromkeys("◦▪▫‣⁃●○■∙", "•")
_SENTENCE_MARKS = frozenset('.,;:!?"-•')


@dataclass(slots=True)
class WrittenWord:
    """One use of a word or a mark. The parts of a contraction share one span.

    Attributes:
        key: The normalised form, which is the same in any letter case, with a typo, and so on.
        spelling: The written form, with only ligatures, entities and the shapes of marks normalised.
        role: What decides the kind under which a material difference is listed.
        optional: "form" or "grammar" if adding or removing it is harmless, or else None.
        is_exact: Whether it equals only a word with the very same spelling, as a unit or a code does.
    """

    key: str
    spelling: str
    role: Role
    span: Span
    optional: Literal["form", "grammar"] | None = None
    is_exact: bool = False


_Piece = tuple[str, str, Role, int, int]  # a key, a spelling, a role, a start and an end


def split_words(text: str, language: str) -> list[WrittenWord]:
    """Return the words and marks, each with the role that it has out of context."""
    return [
        WrittenWord(key, spelling, role, (offset + start, offset + end))
        for offset, pieces in _pieces_by_chunk(text, language)
        for key, spelling, role, start, end in pieces
    ]


def split_keys(text: str, language: str) -> list[str]:
    """Return the keys of `split_words`, several times as fast."""
    if next(find_dates(text, word_lists(language)), None):
        return [word.key for word in split_words(text, language)]
    return [piece[0] for chunk in text.split() for piece in _read(chunk, language)]


def _pieces_by_chunk(text: str, language: str) -> Iterator[tuple[int, list[_Piece]]]:
    """Yield each chunk's offset and pieces. A chunk is a date, or a run of characters without spaces."""
    cursor = 0
    for (start, end), date in [*find_dates(text, word_lists(language)), ((len(text), len(text)), "")]:
        for chunk in _CHUNK.finditer(text, cursor, start):
            yield chunk.start(), _read(chunk[0], language)
        if date:
            yield start, [(date, date, "number", 0, end - start)]
        cursor = end


def _read(chunk: str, language: str) -> list[_Piece]:
    read = _read_cached if len(chunk) <= _LONGEST_CACHED_CHUNK else _read_chunk
    return read(chunk, language)


def _read_chunk(written: str, language: str) -> list[_Piece]:
    lists = word_lists(language)
    chunk = expand(written)
    places = origins(written) if chunk != written else None
    chunk = chunk.replace("\u2010", "-")
    pieces: list[_Piece] = []
    for start, end, role in _spans(chunk, language, lists):
        spelling = _INVISIBLE.sub("", plain(chunk[start:end])).translate(_DASHES)
        if places:
            start, end = places[start][0], places[end - 1][1]
        if role:
            pieces.append((spelling.casefold(), spelling, role, start, end))
        elif spelling.strip():
            pieces += [(key, own, _role(key, lists), start, end) for key, own in _keys(spelling, language)]
    return pieces


_read_cached = lru_cache(200_000)(_read_chunk)


def _spans(chunk: str, language: str, lists: WordLists) -> Iterator[tuple[int, int, Role | None]]:
    """Yield the start and the end of each piece of a chunk, with its role if that is known already."""
    if chunk.lower() in lists.spellings or chunk.lower() in (*lists.clitics, lists.possessive):
        yield 0, len(chunk), None
        return
    whole = _EMOTICON.match(chunk) or _LINK.search(chunk)
    if whole and whole[0]:
        yield from _word_spans(chunk[: whole.start()], 0, language, lists)
        yield whole.start(), whole.end(), "link" if whole.re is _LINK else "symbol"
        yield from _word_spans(chunk[whole.end() :], whole.end(), language, lists)
    else:
        yield from _word_spans(chunk, 0, language, lists)


def _word_spans(chunk: str, offset: int, language: str, lists: WordLists) -> Iterator[tuple[int, int, None]]:
    cursor = 0
    for start, end in [*with_signs(chunk, word_spans(chunk, language)), (len(chunk), len(chunk))]:
        # Underscores at a word's ends may be emphasis, so they are marks of their own.
        while start < end and chunk[start] == "_":
            start += 1
        while start < end and chunk[end - 1] == "_":
            end -= 1
        for mark in _CLUSTER.finditer(chunk, cursor, max(start, cursor)):
            yield offset + mark.start(), offset + mark.end(), None
        measure = _MEASURE.fullmatch(chunk, start, end)
        if measure and not regex.fullmatch(lists.ordinal, measure[2].lower()):
            yield offset + start, offset + measure.end(1), None
            yield offset + measure.end(1), offset + end, None
        elif start < end:
            yield offset + start, offset + end, None
        cursor = max(end, cursor)


def _keys(spelling: str, language: str) -> list[tuple[str, str]]:
    """Return the key and the spelling of each word that a piece stands for. "isn't" stands for two."""
    lists = word_lists(language)
    spelling = without_dots(_QUOTES.get(spelling, spelling))
    folded = spelling.casefold().replace("i\u0307", "i")
    if lists and _THOUSANDS.fullmatch(folded):
        digits = folded.replace(",", "")
        return [(digits, digits)]
    parts = lists.spelled_out(folded)
    if parts != [folded]:
        return [(part, part) for part in parts]
    return [(_SHAPES.get(folded) or usual_spelling(folded, language), spelling)]


def _role(key: str, lists: WordLists) -> Role:
    if key in lists.negations:
        return "negation"
    if key in lists.articles:
        return "article"
    if key in lists.function or key in lists.auxiliaries:
        return "function"
    if key in _SENTENCE_MARKS:
        return "punctuation"
    if key in lists.numbers or _DIGIT.search(key) or key[0] in "%‰°" or unicodedata.category(key[0]) == "Sc":
        return "number"
    return "content" if _LETTER.search(key) else "symbol"
