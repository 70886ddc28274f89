"""A transformer as a source of word vectors, alone or in context. docs/models.md defines both."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wordmover._models.model import DiskModel, WordsInText
from wordmover._models.neural.cache import may_be_cached, recall, remember
from wordmover._models.neural.files import find_files
from wordmover._models.neural.hub import DEFAULT
from wordmover._models.neural.network import Network
from wordmover._models.neural.weights import WeightsKind
from wordmover._support.arrays import Array, Singles
from wordmover._support.forks import cached_property
from wordmover._support.progress import progress
from wordmover._support.scheduler import batches

_DEFINITION = 1  # part of the fingerprint: increase it if the same files would give different vectors
_MEAN_SHARE = 0.3
_WORDS_AT_ONCE = 2048


def can_use_onnx(device: str | None, layer: int | None) -> bool:
    return device in (None, "cpu") and layer is None


class Transformer(DiskModel):
    is_transformer = has_context = True

    def __init__(
        self,
        source: str | Path,
        device: str | None,
        layer: int | None,
        threads: int,
        prefer: WeightsKind | None = None,
    ) -> None:
        self._files = files = find_files(source, onnx=can_use_onnx(device, layer), prefer=prefer)
        self._network = Network(files, device or "cpu", layer, threads)
        self._fingerprint = f"{self._network.identity()}-{_DEFINITION}"
        self._arguments = files.source, device, layer, threads, files.kind
        self.name = files.name
        self.english_only = self.name == DEFAULT
        self.lowercases = self._network.pieces.lowercases
        self.is_decoder = self._network.is_decoder

    def __reduce__(self) -> tuple[Any, ...]:
        return Transformer, self._arguments, self.reference()

    def reference(self) -> dict[str, Any]:
        files = self._files
        return {"location": str(files.source), "fingerprint": self._fingerprint, "weights": files.kind}

    def fits(self, recorded: dict[str, Any]) -> bool:
        if super().fits(recorded):
            return True
        if "weights" in recorded:
            return False
        # In a record without "weights", the digest covers only the weight files with the usual names.
        former = self._network.identity(self._files.digest(only_usual_names=True))
        return bool(recorded["fingerprint"] == f"{former}-{_DEFINITION}")

    def vectors(self, words: Sequence[str]) -> Array:
        result = np.empty((len(words), self._network.size), np.float32)
        missing: list[int] = []
        # Cached rows are bytes, and are copied straight into the result's buffer.
        raw = result.reshape(-1).view(np.uint8).data
        width = 4 * self._network.size
        for first in range(0, len(words), _WORDS_AT_ONCE):
            batch = words[first : first + _WORDS_AT_ONCE]
            known = recall(self._fingerprint, batch)
            for at, word in enumerate(batch, first):
                if len(row := known.get(word, b"")) == width:
                    raw[at * width : (at + 1) * width] = row
                else:
                    missing.append(at)
        if missing:
            with progress("Embedding words", len(missing)) as advance:
                for places in batches(missing, _WORDS_AT_ONCE):
                    result[places] = self._embed_alone([words[at] for at in places])
                    kept = {words[at]: result[at].tobytes() for at in places if may_be_cached(words[at])}
                    remember(self._fingerprint, kept)
                    advance(len(places))
        return result

    @cached_property
    def _empty_cls(self) -> Singles | None:
        """The [CLS] state of an empty text, or None if the model has no such token."""
        if not self._network.pieces.opening:
            return None
        [(_, states)] = self._network.states([[]])
        cls_state: Singles = states[0]
        return cls_state

    def _embed_alone(self, words: list[str]) -> Singles:
        """Embed each word alone: its [CLS] state minus an empty text's, plus a share of its mean state.

        That difference is short for a word that says little, so WRD gives such a word little mass.
        """
        split = list(map(self._network.pieces.of_word, words))
        usable = [number for number, pieces in enumerate(split) if pieces]
        empty_cls = self._empty_cls
        result = np.full((len(words), self._network.size), np.nan, np.float32)
        for number, states in self._network.states([split[number] for number in usable]):
            mean = states.mean(axis=0)
            result[usable[number]] = mean if empty_cls is None else states[0] - empty_cls + _MEAN_SHARE * mean
        return result

    def in_context(self, passages: Sequence[WordsInText]) -> list[Array]:
        """Each word is the sum of its pieces, plus the whole text's mean scaled to the length of that sum."""
        split = [self._network.pieces.split(passage) for passage in passages]
        usable = [number for number, (_, ranges) in enumerate(split) if any(a < b for a, b in ranges)]
        result = [np.full((len(spans), self._network.size), np.nan, np.float32) for _, spans in passages]
        skipped = len(self._network.pieces.opening)
        for number, states in self._network.states([split[number][0] for number in usable]):
            vectors = result[usable[number]]
            mean = states.mean(axis=0, keepdims=True)
            for row, (first, last) in enumerate(split[usable[number]][1]):
                if first < last:
                    vectors[row] = states[skipped + first : skipped + last].sum(axis=0)
            vectors += _lengths(vectors) * (mean / _lengths(mean))
        return result


def _lengths(rows: Singles) -> Singles:
    return np.asarray(np.linalg.norm(rows, axis=1, keepdims=True))
