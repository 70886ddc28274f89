"""Word vectors in the caller's memory. They are neither copied nor scanned until they are exported."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from wordmover._models.model import Model, as_vectors
from wordmover._models.static.store import to_key, write_store
from wordmover._models.static.subwords import Subwords
from wordmover._support.arrays import Array
from wordmover._support.scheduler import batches


class MemoryVectors(Model):
    """A vocabulary in memory. The first vector sets the length and the dtype of all."""

    has_vocabulary = True
    _subwords: Subwords | None = None

    def __init__(self, name: str) -> None:
        self.name = name
        first = self.common_words(1, "")
        if not first:
            raise ValueError(f"The model has no word vectors: {name} holds no word of type str.")
        self._blank = np.full_like(as_vectors([self._lookup(first[0])], first, name)[0], np.nan)

    @abstractmethod
    def _keys(self) -> Iterable[Any]:
        """The vocabulary, commonest first."""

    @abstractmethod
    def _lookup(self, word: str) -> Any:
        """The word's vector, or None."""

    def _words(self) -> Iterable[str]:
        return (key for key in self._keys() if isinstance(key, str))

    def vectors(self, words: Sequence[str]) -> Array:
        found = [self._blank if (row := self._lookup(word)) is None else row for word in words]
        for word, row in zip(words, found, strict=True):
            if np.shape(row) != self._blank.shape:
                raise ValueError(
                    f"The vector of {word!r} in {self.name} has shape {np.shape(row)}, "
                    f"and the first one has {self._blank.shape}."
                )
        return as_vectors(found, words, self.name).astype(self._blank.dtype, copy=False)

    def common_words(self, count: int, language: str) -> list[str]:
        return list(islice(self._words(), count))

    def reference(self) -> dict[str, Any]:
        return {"location": None, "fingerprint": None}

    def export(self, folder: Path) -> str:
        blocks = ((list(map(to_key, words)), self.vectors(words)) for words in batches(self._words(), 4096))
        return write_store(folder, blocks, self._subwords)


class MappingVectors(MemoryVectors):
    def __init__(self, mapping: Mapping[str, Any]) -> None:
        self._mapping = mapping
        super().__init__(type(mapping).__name__)

    def __contains__(self, word: str) -> bool:
        return word in self._mapping

    def _keys(self) -> Iterable[Any]:
        return self._mapping

    def _lookup(self, word: str) -> Any:
        return self._mapping.get(word)


class GensimVectors(MemoryVectors):
    """gensim's `KeyedVectors`, or its fastText subclass."""

    def __init__(self, keyed: Any) -> None:
        self._keyed = keyed
        if getattr(keyed, "bucket", 0):
            self._subwords = Subwords(keyed.vectors_ngrams, keyed.min_n, keyed.max_n)
            self.has_subwords = True
        super().__init__(type(keyed).__name__)

    def __contains__(self, word: str) -> bool:
        return word in self._keyed.key_to_index

    def _keys(self) -> Iterable[Any]:
        yield from self._keyed.index_to_key

    def _lookup(self, word: str) -> Any:
        if word in self:
            return self._keyed.vectors[self._keyed.key_to_index[word]]
        return self._subwords.vector(word) if self._subwords else None
