"""A folder of word vectors that opens in constant time, however many words it has.

    wordmover-vectors.json   the format's version, the shape, the dtype, the fingerprint and more
    vectors                  one row for each word, in the source's order
    words, starts            the words in UTF-8, end to end, and where each one starts
    hashes, rows             the words' hashes in ascending order, and the row of each
    ngrams                   fastText's table of subwords, if there is one
    *-checksums              for each row of the vectors and of the ngrams, its XXH32

Arrays are raw and little-endian. The JSON file is written last, so its presence marks a complete store.
"""

import json
import math
import mmap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128, xxh32_intdigest

from wordmover._models.model import DiskModel
from wordmover._models.static.subwords import Subwords
from wordmover._support.arrays import Array
from wordmover._support.errors import DamageError
from wordmover._support.files import sync
from wordmover._support.scheduler import batches

MANIFEST = "wordmover-vectors.json"
_VERSION = 1

VectorBatch = tuple[list[bytes], Array]  # some words in UTF-8, and their vectors


def to_key(word: str) -> bytes:
    return word.encode("utf-8", "surrogatepass")


def checksums_of(table: str) -> str:
    return f"{table}-checksums"


def _checksums(table: Array) -> Array:
    return np.fromiter(map(xxh32_intdigest, table), "<u4", len(table))


def _is_utf8(word: bytes) -> bool:
    return word.decode(errors="ignore").encode() == word


def write_store(folder: Path, blocks: Iterable[VectorBatch], subwords: Subwords | None = None) -> str:
    """Stream one or more blocks into a new folder, and return its fingerprint."""
    folder.mkdir(parents=True, exist_ok=True)
    word_digest, vector_digest = xxh3_128(), xxh3_128()
    hashes, checksums = [], []
    lengths = [np.zeros(1, np.int64)]  # the leading 0 makes the cumulative sum give each word's start
    undecodable = 0
    with (folder / "words").open("xb") as word_file, (folder / "vectors").open("xb") as vector_file:
        for words, vectors in blocks:
            word_file.write(b"".join(words))
            vector_file.write(vectors.data)
            checksums.append(_checksums(vectors))
            hashes.append(np.fromiter(map(xxh3_64_intdigest, words), np.uint64, len(words)))
            lengths.append(np.fromiter(map(len, words), np.int64, len(words)))
            undecodable += sum(not word.isascii() and not _is_utf8(word) for word in words)
            word_digest.update(hashes[-1].data)
            vector_digest.update(vectors.data)
    all_hashes = np.concatenate(hashes)
    rows = np.argsort(all_hashes, kind="stable")  # stable, so that the first of two equal words is found
    arrays = {"hashes": all_hashes[rows], "rows": rows, "starts": np.concatenate(lengths).cumsum()}
    arrays[checksums_of("vectors")] = np.concatenate(checksums)
    manifest = {"version": _VERSION, "shape": [len(rows), vectors.shape[1]], "dtype": vectors.dtype.name}
    if subwords:
        arrays["ngrams"] = np.ascontiguousarray(subwords.ngrams, np.float32)
        arrays[checksums_of("ngrams")] = _checksums(arrays["ngrams"])
        vector_digest.update(arrays["ngrams"].data)
        manifest["subwords"] = [len(subwords.ngrams), subwords.shortest, subwords.longest]
    for name, array in arrays.items():
        (folder / name).write_bytes(array.data)
    for name in ("words", "vectors", *arrays):
        sync(folder / name)
    fingerprint = xxh3_128(word_digest.digest() + vector_digest.digest() + to_key(str(manifest))).hexdigest()
    (folder / MANIFEST).write_text(
        json.dumps(manifest | {"fingerprint": fingerprint, "undecodable": undecodable})
    )
    sync(folder / MANIFEST)
    sync(folder)
    return fingerprint


class StoredVectors(DiskModel):
    """A store, memory-mapped."""

    has_vocabulary = True

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self._folder = folder.absolute()
        try:
            self._open(json.loads((folder / MANIFEST).read_bytes()))
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise DamageError(f"{folder / MANIFEST} is damaged.", folder / MANIFEST) from None

    def _open(self, manifest: dict[str, Any]) -> None:
        if manifest["version"] > _VERSION:
            raise ValueError(f"{self._folder} was written by a newer wordmover. Upgrade to open it.")
        count, size = manifest["shape"]
        self._fingerprint = manifest["fingerprint"]
        self.undecodable: int = manifest["undecodable"]  # words that are not UTF-8
        dtype = {"float32": "<f4", "float64": "<f8"}[manifest["dtype"]]
        self._vectors = self._map("vectors", dtype, count, size)
        self._hashes = self._map("hashes", "<u8", count)
        self._rows = self._map("rows", "<i8", count)
        self._starts = self._map("starts", "<i8", count + 1)
        self._words = self._map("words", "u1", int(self._starts[-1]))
        self._subwords = None
        self._checksums: dict[str, Array] = {}
        for table in ("vectors", "ngrams"):
            path = self._folder / checksums_of(table)
            if path.exists():  # a store written by version 0.1.0 has no checksums
                self._checksums[table] = self._map(path.name, "<u4", path.stat().st_size // 4)
        if "subwords" in manifest:
            buckets, shortest, longest = manifest["subwords"]
            self._subwords = Subwords(self._map("ngrams", "<f4", buckets, size), shortest, longest)
            self.has_subwords = True

    def _map(self, name: str, dtype: str, *shape: int) -> Array:
        path = self._folder / name
        expected = math.prod(shape) * np.dtype(dtype).itemsize
        if not path.is_file() or path.stat().st_size != expected:
            raise DamageError(f"{path} is damaged: it should have {expected:,} bytes.", path)
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if expected else b""
        return np.frombuffer(data, dtype).reshape(shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredVectors, (self._folder,), self.reference()

    def _key(self, row: int) -> bytes:
        if not 0 <= row < len(self._rows):
            path = self._folder / "rows"
            raise DamageError(f"{path} is damaged: it points past the last word.", path)
        return self._words[self._starts[row] : self._starts[row + 1]].tobytes()

    def _row(self, word: str) -> int | None:
        key = to_key(word)
        wanted = np.uint64(xxh3_64_intdigest(key))
        for place in range(self._hashes.searchsorted(wanted), len(self._hashes)):
            if self._hashes[place] != wanted:
                break
            if self._key(row := int(self._rows[place])) == key:
                return row
        return None

    def __contains__(self, word: str) -> bool:
        return self._row(word) is not None

    def vectors(self, words: Sequence[str]) -> Array:
        result = np.full((len(words), self._vectors.shape[1]), np.nan, self._vectors.dtype)
        for place, word in enumerate(words):
            if (row := self._row(word)) is not None:
                self._check("vectors", self._vectors, [row])
                result[place] = self._vectors[row]
            elif self._subwords:
                self._check("ngrams", self._subwords.ngrams, self._subwords.rows(word))
                result[place] = self._subwords.vector(word)
        return result

    def _check(self, name: str, table: Array, rows: Iterable[int]) -> None:
        """Raise if one of these rows does not match its checksum."""
        checksums = self._checksums.get(name)
        if checksums is None:
            return
        if len(checksums) != len(table) or any(xxh32_intdigest(table[row]) != checksums[row] for row in rows):
            raise DamageError(f"{self._folder / name} is damaged: a row is altered.", self._folder / name)

    def export(self, folder: Path) -> str:
        def blocks() -> Iterator[VectorBatch]:
            for rows in batches(range(len(self._rows)), 4096):
                self._check("vectors", self._vectors, rows)
                yield list(map(self._key, rows)), self._vectors[rows]

        if self._subwords:
            self._check("ngrams", self._subwords.ngrams, range(len(self._subwords.ngrams)))
        write_store(folder, blocks(), self._subwords)
        return str(self._fingerprint)

    def common_words(self, count: int, language: str) -> list[str]:
        return [self._key(row).decode(errors="replace") for row in range(min(count, len(self._rows)))]

    def reference(self) -> dict[str, Any]:
        return {"location": str(self._folder), "fingerprint": self._fingerprint}
