"""fastText's vectors of hashed character n-grams (Bojanowski et al., 2017)."""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array

_FNV_BASIS, _FNV_PRIME = 2166136261, 16777619
# fastText hashes each byte as a signed C `char`, so bytes from 128 up are sign-extended to 32 bits.
_SIGNED = [byte if byte < 128 else byte | 0xFFFFFF00 for byte in range(256)]


class Subwords(NamedTuple):
    ngrams: Array
    shortest: int
    longest: int

    def rows(self, word: str) -> list[int]:
        """The row of each n-gram of "<word>", ordered by its start and then its length."""
        characters = [character.encode("utf-8", "surrogatepass") for character in f"<{word}>"]
        buckets = len(self.ngrams)
        rows = []
        for start in range(len(characters)):
            digest = _FNV_BASIS
            # The "<" or ">" by itself does not count as an n-gram.
            shortest = self.shortest if 0 < start < len(characters) - 1 else max(self.shortest, 2)
            for length, character in enumerate(characters[start : start + self.longest], 1):
                for byte in character:
                    digest = (digest ^ _SIGNED[byte]) * _FNV_PRIME & 0xFFFFFFFF
                if length >= shortest:
                    rows.append(digest % buckets)
        return rows

    def vector(self, word: str) -> Array:
        """The vector of a word outside the vocabulary: NaN if it is too short to have an n-gram."""
        rows = self.rows(word)
        return np.asarray(self.ngrams[rows].mean(axis=0)) if rows else np.full_like(self.ngrams[0], np.nan)
