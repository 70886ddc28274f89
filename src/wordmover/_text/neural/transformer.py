"""A transformer as a source of word vectors, alone or in context. docs/models.md defines both."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from wordmover._support.arrays import Array, Singles
from wordmover._support.progress import progress
from wordmover._support.workers import batches, run_each
from wordmover._text.model import Model, Passage
from wordmover._text.neural.cache import recall, remember
from wordmover._text.neural.files import ModelFiles, in_folder, on_hub
from wordmover._text.neural.pieces import Pieces
from wordmover._text.neural.runtimes import OnnxRuntime, Runtime

DEFAULT = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_DEFINITION = 0  # part of the fingerprint: raise it when the same files would give other vectors


class Transformer(Model):
    is_transformer = True

    def __init__(self, source: str | Path, device: str | None, layer: int | None, threads: int) -> None:
        self._device, self._layer, self._threads = device or "cpu", layer, threads
        onnx = self._device == "cpu" and layer is None
        if isinstance(source, Path):
            self.name, self._files = source.absolute().name, in_folder(source, onnx=onnx)
        else:
            self.name = source.partition("@")[0]
            self._files = on_hub(f"{DEFAULT}@{_DEFAULT_REVISION}" if source == DEFAULT else source, onnx=onnx)
        self._source = source if isinstance(source, Path) else self._files.location
        self.english_only = self.name == DEFAULT
        self._digest = self._files.digest()
        self._fingerprint = xxh3_128_hexdigest(f"{self._digest} {layer} {_DEFINITION}".encode())
        self._pieces = _pieces(self._files.folder, self._digest)
        self.lowercases = self._pieces.lowercases
        config = json.loads((self._files.folder / "config.json").read_bytes())
        self._size = config["hidden_size"]
        self._window = 510

    def __reduce__(self) -> tuple[Any, ...]:
        return Transformer, (self._source, self._device, self._layer, self._threads)

    def reference(self) -> dict[str, Any]:
        return {"location": self._files.location, "fingerprint": self._fingerprint}

    def vectors(self, words: Sequence[str]) -> Array:
        known = recall(self._fingerprint, words)
        missing = [word for word in dict.fromkeys(words) if len(known.get(word, b"")) != 4 * self._size]
        if missing:
            with progress("Embedding words", len(missing)) as advance:
                for some in batches(missing, 2048):
                    computed = dict(zip(some, map(np.ndarray.tobytes, self._embed_alone(some)), strict=True))
                    remember(self._fingerprint, computed)
                    known |= computed
                    advance(len(some))
        data = bytearray().join(known[word] for word in words)
        return np.frombuffer(data, np.float32).reshape(len(words), self._size)

    def _embed_alone(self, words: list[str]) -> Singles:
        result = np.full((len(words), self._size), np.nan, np.float32)
        rows = {}
        for number, word in enumerate(words):
            pieces, [(first, last)] = self._pieces.split(Passage(word, [(0, len(word))]))
            if first < last:
                rows[number] = pieces[: self._window]
        for number, states in self._run(rows):
            result[number] = states.mean(axis=0)
        return result

    def in_context(self, passages: Sequence[Passage]) -> list[Array]:
        split = [self._pieces.split(passage) for passage in passages]
        result = [np.full((len(passage.spans), self._size), np.nan, np.float32) for passage in passages]
        for number, states in self._run({n: pieces[: self._window] for n, (pieces, _) in enumerate(split)}):
            for row, (first, last) in enumerate(split[number][1]):
                if first < last:
                    result[number][row] = states[1 + first : 1 + last].sum(axis=0)
        return result

    def _run(self, rows: dict[int, list[int]]) -> Iterator[tuple[int, Singles]]:
        if not rows:
            return
        runtime = _runtime(self._files.weights[0], self._digest)
        by_length = defaultdict(list)
        for number, pieces in rows.items():
            by_length[len(pieces)].append(number)
        work = [
            some for length, all in by_length.items() for some in batches(all, runtime.batch_size(length + 2))
        ]

        def run(some: list[int]) -> Singles:
            return runtime(
                np.array([self._pieces.opening + rows[n] + self._pieces.closing for n in some], np.int64)
            )

        with runtime.running():
            for some, states in zip(work, run_each(run, work, self._threads), strict=True):
                yield from zip(some, states, strict=True)


@lru_cache(4)
def _pieces(folder: Path, digest: str) -> Pieces:
    return Pieces(folder / "tokenizer.json")


@lru_cache(2)
def _runtime(path: Path, digest: str) -> Runtime:
    return OnnxRuntime(path)
