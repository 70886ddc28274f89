"""Words' letters as vectors, appended to the model's. docs/guide.md defines the result."""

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
    length: float  # a typical vector's length, which codes and words that the model lacks are given

    def __call__(self, words: Sequence[str], vectors: Array) -> Array:
        """Each vector keeps its length. A row of NaN or of zeros leaves only the spelling."""
        result = np.empty((len(words), vectors.shape[1] + _BUCKETS), vectors.dtype)
        for start in range(0, len(words), _BLOCK):
            part = slice(start, start + _BLOCK)
            some, rows = words[part], np.nan_to_num(vectors[part].astype(np.float64))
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
    """A unit vector for each word. Each n-gram adds to one bucket, with a sign, so collisions cancel."""
    framed = [f"{_EDGE}{fold(word)}{_EDGE}" for word in words]
    sizes = np.array(list(map(len, framed)))
    letters = np.frombuffer("".join(framed).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    owners, starts = np.arange(len(words)).repeat(sizes), sizes.cumsum() - sizes
    places = np.arange(len(letters)) - starts[owners]
    whole = np.add.reduceat(_mixed(letters + (places.astype(np.uint64) << 32)), starts)
    features, hashes = [(np.arange(len(words)), whole, np.full(len(words), _WHOLE))], np.zeros_like(letters)
    for n, weights in enumerate(zip(_WORD_GRAMS, _CODE_GRAMS, strict=True), 1):
        hashes = _mixed(hashes + np.roll(letters, 1 - n))
        fits = places + n <= sizes[owners] if n > 1 else (places > 0) & (places + 1 < sizes[owners])
        features.append((owners[fits], hashes[fits], np.where(codes, *weights[::-1])[owners[fits]]))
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
