"""Ways of writing a word that do not change its meaning."""

import unicodedata
from functools import lru_cache

import regex

_PLAIN = str.maketrans(
    {"’": "'", "ʼ": "'", "‐": "-", "‑": "-"} | dict.fromkeys("\xad\u200e\u200f\u2060\ufeff")
)
_CLUSTER = regex.compile(r"\X")
# NFKC would turn 10² into 102 and 1½ into 11⁄2, and would take apart a vowel of Thai and of Lao.
_MEANINGFUL = regex.compile(r"[\p{dt=Super}\p{dt=Sub}\p{dt=Fraction}\u0e33\u0eb3]")


def plain(word: str) -> str:
    """With one kind of apostrophe and of hyphen, composed accents, and no invisible marks."""
    return word if word.isascii() else unicodedata.normalize("NFC", word.translate(_PLAIN))


def fold(word: str) -> str:
    """The form in which stop words and weights are matched."""
    return plain(word).lower()


def expand(text: str) -> str:
    """Replace compatibility forms, such as ligatures and full-width letters, by the usual letters."""
    if unicodedata.is_normalized("NFKC", text):
        return text
    return "".join(map(_expand_cluster, _CLUSTER.findall(text)))


def origins(text: str) -> list[tuple[int, int]]:
    """For each character of `expand(text)`, the span of the text that it came from."""
    return [cluster.span() for cluster in _CLUSTER.finditer(text) for _ in _expand_cluster(cluster[0])]


def _expand_cluster(cluster: str) -> str:
    return _expand_short(cluster) if len(cluster) < 8 else cluster


@lru_cache(4096)
def _expand_short(cluster: str) -> str:
    usual = unicodedata.normalize("NFKC", cluster)
    return cluster if usual == unicodedata.normalize("NFC", cluster) or _MEANINGFUL.search(cluster) else usual
