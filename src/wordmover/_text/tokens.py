"""Finding the words in a run of text that holds no white space."""

import logging
from collections.abc import Callable, Iterator
from functools import cache

import regex

from wordmover._support.errors import require

Span = tuple[int, int]

# With the w flag, \b is Unicode's default word boundary. It takes quadratic time in a run of flag emoji, so
# those are matched first.
_SEGMENT = regex.compile(r"(?ws)\p{Regional_Indicator}{2}|.+?\b")
_WORDLIKE = regex.compile(r"[\p{L}\p{N}\p{Emoji_Presentation}\p{Extended_Pictographic}--[©®™]]", regex.V1)
_SUFFIX = regex.compile(r"(?<=\p{L})(?:\+\+|#)(?!\p{L})")  # C, C++ and C# are three words
_UNSPACED = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}ー]+)")
SEGMENTED_LANGUAGES = ("zh", "ja")


def is_word(token: str) -> bool:
    """Whether there is a letter, a digit or an emoji in it."""
    return _WORDLIKE.search(token) is not None


def word_spans(chunk: str, language: str) -> list[Span]:
    if chunk.isascii() and chunk.isalnum():
        return [(0, len(chunk))]
    spans = []
    start = 0
    for piece in _pieces(chunk, language):
        end = start + len(piece)
        if is_word(piece):
            suffix = _SUFFIX.match(chunk, end)
            spans.append((start, suffix.end() if suffix else end))
        start = end
    return spans


def locate(tokens: list[str], text: str) -> list[Span | None]:
    """Return the span of each of a tokeniser's tokens in the text, or None for one that it rewrote."""
    # Unlike `str.lower`, this never changes the length.
    folded = "".join(character.lower()[0] for character in text)
    spans: list[Span | None] = []
    cursor = 0
    for token in tokens:
        start = folded.find(token.lower(), cursor, cursor + len(token) + 200)
        if start >= 0:
            cursor = start + len(token)
            spans.append((start, cursor))
        else:
            spans.append(None)
    return spans


def _pieces(chunk: str, language: str) -> Iterator[str]:
    runs = _UNSPACED.split(chunk) if language in SEGMENTED_LANGUAGES else [chunk]
    for number, run in enumerate(runs):
        yield from segmenter(language)(run) if number % 2 else _SEGMENT.findall(run)


@cache
def segmenter(language: str) -> Callable[[str], list[str]]:
    """Return a function that splits a run of Chinese or Japanese characters into words."""
    if language == "zh":
        jieba = require("jieba", "cjk", "Splitting Chinese")
        jieba.setLogLevel(logging.WARNING)
        return lambda run: list(jieba.cut(run))
    mecab, dictionary = (require(name, "cjk", "Splitting Japanese") for name in ("MeCab", "ipadic"))
    tagger = mecab.Tagger(f"{dictionary.MECAB_ARGS} -Owakati")
    return lambda run: list(tagger.parse(run).split())
