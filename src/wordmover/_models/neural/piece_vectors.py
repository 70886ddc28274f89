"""A table of word pieces' vectors with its tokeniser, as model2vec writes them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wordmover._models.model import DiskModel, as_vectors
from wordmover._models.neural.files import ModelFiles, find_files
from wordmover._models.neural.pieces import load_pieces
from wordmover._support.arrays import Array

_TABLES = ("embeddings", "embedding.weight")  # model2vec's name, and sentence-transformers'
_SPARSE = "embeddings.indices"
_PIECES_AT_ONCE = 512  # so that their rows stay in the processor's cache


class _Table(NamedTuple):
    vectors: Array
    rows: Array  # each piece's row of `vectors`; in a quantised vocabulary, pieces share rows
    weights: Array  # each piece's weight


def is_piece_table(files: ModelFiles) -> bool:
    if not files.entry.endswith(".safetensors"):
        return False
    with _open(files.folder / files.entry) as tensors:
        names = set(tensors.keys())
    if _SPARSE in names:
        raise ValueError(f"{files.name} is a sparse model2vec model. Only dense ones give word vectors.")
    return len(names - {"weights", "mapping"}) == 1 and not names.isdisjoint(_TABLES)


class PieceVectors(DiskModel):
    """A word is the sum of its pieces, so a text's words add up to the model's own vector for it."""

    def __init__(self, source: str | Path) -> None:
        self._files = files = find_files(source, onnx=False)
        self._fingerprint = files.digest()
        self._pieces = load_pieces((files.folder / files.entry).parent, self._fingerprint)
        self._table = _load_table(files.folder / files.entry, self._fingerprint)
        self.name = files.name
        self.lowercases = self._pieces.lowercases

    def __reduce__(self) -> tuple[Any, ...]:
        return PieceVectors, (self._files.source,), self.reference()

    def reference(self) -> dict[str, Any]:
        return {"location": str(self._files.source), "fingerprint": self._fingerprint}

    def vectors(self, words: Sequence[str]) -> Array:
        vectors, rows, weights = self._table
        split = list(map(self._pieces.of_word, words))
        sizes = np.array(list(map(len, split)))
        pieces = np.fromiter(chain.from_iterable(split), np.int64)
        ends = sizes.cumsum()
        if (lacking := pieces >= len(rows)).any():
            word = words[int(ends.searchsorted(lacking.argmax(), "right"))]
            raise ValueError(f"The table of {self.name} lacks a piece that its tokeniser finds in {word!r}.")
        result = np.full((len(words), vectors.shape[1]), np.nan, np.float32)
        # Words with the same number of pieces are summed together, as one rectangular array.
        for size in np.unique(sizes[sizes > 0]).tolist():
            same_size = np.flatnonzero(sizes == size)
            batch_count = min(len(same_size), 1 + len(same_size) * size // _PIECES_AT_ONCE)
            for batch in np.array_split(same_size, batch_count):
                ids = pieces[ends[batch, None] + np.arange(-size, 0)]
                sums = (vectors[rows[ids]] * weights[ids, None]).sum(axis=1).astype(np.float32, copy=False)
                result[batch] = as_vectors(sums, [words[at] for at in batch.tolist()], self.name)
        return result


def _open(path: Path) -> Any:
    from safetensors import SafetensorError, safe_open

    try:
        return safe_open(path, framework="numpy")
    except SafetensorError as error:
        raise ValueError(f"Cannot load {path}: it is cut short or damaged ({error}).") from None


@lru_cache(2)  # a worker unpickles its model again for each task
def _load_table(path: Path, digest: str) -> _Table:
    with _open(path) as tensors:
        arrays = {name: tensors.get_tensor(name) for name in tensors.keys()}  # noqa: SIM118
    vectors = next(arrays[name] for name in _TABLES if name in arrays)
    if vectors.ndim != 2 or not vectors.size:
        raise ValueError(f"Cannot load {path}: its table has the shape {vectors.shape}.")
    rows = arrays.get("mapping", np.arange(len(vectors))).astype(np.int64)
    weights = arrays.get("weights", np.ones(rows.shape)).astype(np.float32)
    if not rows.shape == weights.shape == (rows.size,) or ((rows < 0) | (rows >= len(vectors))).any():
        raise ValueError(f"Cannot load {path}: its mapping and weights do not fit its table.")
    return _Table(vectors, rows, weights)
