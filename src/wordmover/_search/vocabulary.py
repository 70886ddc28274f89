"""Words and their vectors. An index's large segments share one vocabulary; a small one has its own."""

import json
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from wordmover._search import tuning
from wordmover._search.kernels.near_words import Lists
from wordmover._search.kernels.product import CODE_SCALE, Codes
from wordmover._support.arrays import Array
from wordmover._support.forks import cached_property
from wordmover._support.scratch import aligned
from wordmover._transport.bags import Bags, make_bags, vectors_of

WORD_ARRAYS = ("weights", "scales", "norms", "vectors")
CODE_ARRAYS = ("codes", "code_scales", "code_errors")
LIST_ARRAYS = ("near_starts", "near_words", "floors")
_REMEMBERED_WORDS = 20_000


class Vocabulary:
    """An immutable set of words, stored as the arrays that docs/format.md lists."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.arrays,)

    def __len__(self) -> int:
        return self._size

    @cached_property
    def _size(self) -> int:
        return len(self.arrays["weights"])

    @cached_property
    def words(self) -> Bags:
        """The per-word arrays, as a `Bags` that holds no bags."""
        weights, scales, vectors = (self.arrays[name] for name in ("weights", "scales", "vectors"))
        norms = self.arrays["norms" if "norms" in self.arrays else "radii"]  # "radii" is the name in format 1
        return make_bags([0], [], [], weights, scales, norms, vectors)

    def spellings(self) -> list[str]:
        """Return the words in order. A vocabulary of contextual vectors has no spellings."""
        spellings: list[str] = json.loads(self.arrays["spellings"].tobytes())
        return spellings

    @cached_property
    def number_of(self) -> Callable[[str], int]:
        """A function that returns a word's number, or −1 if the word is absent."""
        return lru_cache(_REMEMBERED_WORDS)(_WordNumbers(self.spellings()))

    @cached_property
    def norm_range(self) -> tuple[float, float]:
        return float(self.words.norms.min()), float(self.words.norms.max(initial=1e-150))

    @cached_property
    def codes(self) -> Codes:
        return Codes._make(self.arrays[name] for name in CODE_ARRAYS)

    @cached_property
    def fine_codes(self) -> Array:
        """The int16 codes of the commonest words, as `quantise` would write them."""
        words = self.words
        part = slice(tuning.active().fine_words)
        vectors = vectors_of(words)[part]
        stride = self.codes.codes.shape[1]
        codes = aligned(len(vectors) * stride, np.int16).reshape(-1, stride)
        scales = CODE_SCALE * words.scales[part] / np.maximum(words.norms[part], 1e-150)
        codes[:, : vectors.shape[1]] = np.rint(vectors * scales[:, None])
        codes[:, vectors.shape[1] :] = 0
        return codes

    @cached_property
    def lists(self) -> Lists:
        """The stored lists of near words. Only the first words, which are the commonest, have one."""
        return Lists._make(self.arrays[name] for name in LIST_ARRAYS)

    @cached_property
    def common(self) -> int:
        """Words from this number on are rare."""
        return int(self.arrays["common"][0])


class _WordNumbers:
    """Finds words by their hashes, in a fraction of the memory of a dict."""

    def __init__(self, words: list[str]) -> None:
        hashes = np.fromiter(map(hash, words), np.int64, len(words))
        order = hashes.argsort()
        self._hashes = hashes[order].data
        self._order = order.data
        self._text = "".join(words)
        self._ends = np.cumsum([0, *map(len, words)]).data

    def __call__(self, word: str) -> int:
        for at in range(bisect_left(self._hashes, hash(word)), len(self._order)):
            if self._hashes[at] != hash(word):
                break
            number: int = self._order[at]
            if self._text[self._ends[number] : self._ends[number + 1]] == word:
                return number
        return -1


def spelled(words: Sequence[str]) -> Array:
    """Encode words as the `spellings` array: the bytes of a JSON list."""
    return np.frombuffer(json.dumps(words).encode(), np.uint8)
