"""Ways of writing a word that do not change its meaning."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from html.entities import html5

import regex

_PLAIN = str.maketrans(
    {"’": "'", "ʼ": "'", "‐": "-", "‑": "-"} | dict.fromkeys("\xad\u200e\u200f\u2060\ufeff")
)
_CLUSTER = regex.compile(r"\X")
_MARKUP = regex.compile(r"(?P<entity>&#?\w{1,31};)|(?P<direction>\p{Bidi_Control})")
_MARKUP_OR_CLUSTER = regex.compile(rf"{_MARKUP.pattern}|\X")
# NFKC would turn 10² into 102 and 1½ into 11⁄2, and would take apart a vowel of Thai and of Lao.
_MEANINGFUL = regex.compile(r"[\p{dt=Super}\p{dt=Sub}\p{dt=Fraction}\u0e33\u0eb3]")


def plain(word: str) -> str:
    """Return the word with plain apostrophes and hyphens, composed accents, and no invisible marks."""
    return word if word.isascii() else unicodedata.normalize("NFC", word.translate(_PLAIN))


def fold(word: str) -> str:
    """Return the form in which stop words and weights are matched."""
    return plain(word).lower()


def lower_cases(word: str, language: str) -> list[str]:
    """Return a word's lower-case forms, likeliest first. "SS" may be "ß", and the Turkish "I" is "ı"."""
    lower = fold(word).replace("i\u0307", "i")
    found = [lower]
    if language in ("tr", "az"):
        turkish = fold(plain(word).replace("I", "ı").replace("İ", "i"))
        found.insert(0, turkish)
    if "ss" in lower and word.isupper():
        doubles = regex.finditer("ss", lower, overlapped=True)
        found += [f"{lower[: each.start()]}ß{lower[each.end() :]}" for each in doubles]
    return found


def expand(text: str, reads_entities: bool = True) -> str:
    """Replace compatibility forms, such as ligatures and full-width letters, by the usual letters.

    With `reads_entities`, also decode entities such as "&quot;", and drop bidirectional control marks.
    """
    if unicodedata.is_normalized("NFKC", text) and not (reads_entities and _MARKUP.search(text)):
        return text
    return "".join(usual for usual, _ in _pieces(text, reads_entities))


def origins(text: str, reads_entities: bool = True) -> list[tuple[int, int]]:
    """For each character of `expand(text)`, the span of the text that it came from."""
    return [span for usual, span in _pieces(text, reads_entities) for _ in usual]


def _pieces(text: str, reads_entities: bool) -> Iterator[tuple[str, tuple[int, int]]]:
    for piece in (_MARKUP_OR_CLUSTER if reads_entities else _CLUSTER).finditer(text):
        written = piece[0]
        if piece.lastgroup == "direction":
            continue
        if piece.lastgroup == "entity" and (written[1] == "#" or written[1:] in html5):
            written = unescape(written)
        yield _expand_cluster(written), piece.span()


def _expand_cluster(cluster: str) -> str:
    return _expand_short(cluster) if len(cluster) < 8 else cluster


@lru_cache(4096)
def _expand_short(cluster: str) -> str:
    usual = unicodedata.normalize("NFKC", cluster)
    return cluster if usual == unicodedata.normalize("NFC", cluster) or _MEANINGFUL.search(cluster) else usual
