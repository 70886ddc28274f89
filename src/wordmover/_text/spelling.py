"""Hashed character n-gram vectors, appended to the model's vectors. docs/guide.md defines the result."""

from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._support.errors import bad_option
from wordmover._text.codes import is_code
from wordmover._text.forms import fold

# Stored indexes hold these vectors, so a change to any constant here needs a new field in `Spelling`.
_BUCKETS = 256
_WORD_GRAMS = 1, 1, 1, 0  # the weights of n-grams of 1 to 4 letters: short ones survive typos
_CODE_GRAMS = 0, 0, 1, 1  # there are only ten digits, so unrelated codes share their short n-grams
_WHOLE = 0.5  # the weight of the word itself, which tells apart words that have the same n-grams
_EDGE = "\n"
_MULTIPLIER = np.uint64(0x9E37_79B9_7F4A_7C15)
_BLOCK = 4096


class Spelling(NamedTuple):
    share: float
    length: float  # a typical vector's norm, which is given to codes and to words that the model lacks

    def __call__(self, words: Sequence[str], vectors: Array) -> Array:
        """Append spelling to each vector, keeping its norm. A row of NaN or zeros gets only the spelling."""
        result = np.empty((len(words), vectors.shape[1] + _BUCKETS), vectors.dtype)
        for start in range(0, len(words), _BLOCK):
            part = slice(start, start + _BLOCK)
            some = words[part]
            rows = np.nan_to_num(vectors[part].astype(np.float64))
            codes = np.array(list(map(is_code, some)))
            rows[codes] = 0
            lengths = np.sqrt(np.square(rows).sum(axis=1, keepdims=True))
            result[part, :-_BUCKETS] = rows * (1 - self.share) ** 0.5
            lengths = np.where(lengths > 0, lengths * self.share**0.5, self.length)
            result[part, -_BUCKETS:] = lengths * _hashed_ngrams(some, codes)
        return result


def checked_share(share: object) -> float:
    if not isinstance(share, Real) or isinstance(share, bool) or not 0 <= float(share) <= 1:
        raise bad_option("spelling", "a number from 0 to 1", share)
    return float(share)


def _hashed_ngrams(words: Sequence[str], codes: Array) -> Floats:
    """Return a unit vector for each word, by signed feature hashing of its n-grams and the whole word."""
    framed = [f"{_EDGE}{fold(word)}{_EDGE}" for word in words]
    sizes = np.array(list(map(len, framed)))
    letters = np.frombuffer("".join(framed).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    owners = np.arange(len(words)).repeat(sizes)  # for each letter, the index of its word
    starts = sizes.cumsum() - sizes
    places = np.arange(len(letters)) - starts[owners]  # for each letter, its offset in its word
    whole = np.add.reduceat(_mixed(letters + (places.astype(np.uint64) << 32)), starts)
    features = [(np.arange(len(words)), whole, np.full(len(words), _WHOLE))]
    hashes = np.zeros_like(letters)
    for n, (word_weight, code_weight) in enumerate(zip(_WORD_GRAMS, _CODE_GRAMS, strict=True), 1):
        hashes = _mixed(hashes + np.roll(letters, 1 - n))
        # An n-gram must end within its word, and an edge mark alone is not a unigram.
        fits = places + n <= sizes[owners] if n > 1 else (places > 0) & (places + 1 < sizes[owners])
        weights = np.where(codes, code_weight, word_weight)
        features.append((owners[fits], hashes[fits], weights[owners[fits]]))
    owners, hashes, values = map(np.concatenate, zip(*features, strict=True))
    cells = owners * _BUCKETS + (hashes % _BUCKETS).astype(np.int64)
    rows = np.bincount(cells, np.where(hashes >> 63, -values, values), len(words) * _BUCKETS)
    rows = rows.reshape(-1, _BUCKETS)
    return np.asarray(rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True)))


def _mixed(values: Array) -> Array:
    for _ in range(2):
        values = values * _MULTIPLIER
        values ^= values >> 32
    return values
