"""A reader of fastText's .bin format: its settings, its vocabulary, then a row for each word and bucket.

The sizes in the file are not trusted: memory is allocated only for bytes that were really read.
"""

import struct
from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any

import numpy as np

from wordmover._models.static.formats import BLOCK_BYTES, MAX_DIMENSIONS
from wordmover._models.static.store import VectorBatch, to_key
from wordmover._models.static.subwords import Subwords
from wordmover._support.arrays import Singles
from wordmover._support.scheduler import batches

MAGIC = struct.pack("<i", 793712314)
_SETTINGS = "<8xi28x3i12x"  # dimensions; buckets, and the shortest and longest n-gram
_COUNTS = "<3i8xq"  # entries, words, labels, and the buckets that quantising kept
_LONGEST_NGRAM = 100
_LONGEST_WORD = 100_000
_LARGEST = 1e30  # so that no sum of a word's rows overflows float32


def read_fasttext(file: BufferedIOBase) -> tuple[Iterator[VectorBatch], Subwords | None]:
    """The vocabulary's words with their vectors, and the subwords if the model has them."""
    size, buckets, shortest, longest = _unpack(file, _SETTINGS)
    entries, count, labels, kept = _unpack(file, _COUNTS)
    if labels > 0 or kept >= 0:
        raise ValueError("this fastText model is supervised or quantised, and only word vectors are read")
    if not (0 < size <= MAX_DIMENSIONS and 0 < count == entries):
        raise _damaged(f"its header gives {count:,} words of {size:,} dimensions")
    if min(buckets, shortest, longest) < 0 or longest > _LONGEST_NGRAM:
        raise _damaged(f"its header gives {buckets:,} buckets of n-grams from {shortest:,} to {longest:,}")
    words = [_read_entry(file, number) for number in range(1, count + 1)]
    if _unpack(file, "<?")[0]:
        raise ValueError("this fastText model is quantised: use the .bin or .vec file that it came from")
    if _unpack(file, "<2q") != (count + buckets, size):
        raise _damaged("its table does not have the shape that its header gives")
    table = np.frombuffer(_read(file, 4 * (count + buckets) * size), "<f4").reshape(-1, size)
    if not -_LARGEST <= table.min() <= table.max() <= _LARGEST:
        raise _damaged(f"its table holds NaN, or a number past {_LARGEST:g}")
    subwords = Subwords(table[count:], shortest, longest) if buckets and shortest <= longest else None
    return _blocks(words, table, subwords), subwords


def _blocks(words: list[str], table: Singles, subwords: Subwords | None) -> Iterator[VectorBatch]:
    """Yield batches of words, each with the mean of its own row and the rows of its n-grams.

    The rows are added in the same order as in gensim, so the result is bit-identical to gensim's.
    """
    for numbers in batches(range(len(words)), max(1, BLOCK_BYTES // table[0].nbytes)):
        vectors = table[numbers]
        for vector, number in zip(vectors, numbers, strict=True):
            rows = subwords.rows(words[number]) if subwords else []
            for row in rows:
                vector += table[len(words) + row]
            vector /= len(rows) + 1
        yield [to_key(words[number]) for number in numbers], vectors


def _read_entry(file: BufferedIOBase, number: int) -> str:
    word = bytearray()
    while (byte := file.read(1)) != b"\0":
        if not byte or len(word) == _LONGEST_WORD:
            raise _damaged(f"word {number:,} has no end")
        word += byte
    _read(file, 9)  # skip the entry's count (8 bytes) and type (1 byte)
    return word.decode(errors="backslashreplace")


def _unpack(file: BufferedIOBase, layout: str) -> tuple[Any, ...]:
    return struct.unpack(layout, _read(file, struct.calcsize(layout)))


def _read(file: BufferedIOBase, count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        if not (more := file.read(min(count - len(data), BLOCK_BYTES))):
            raise _damaged(f"it lacks at least {count - len(data):,} bytes")
        data += more
    return data


def _damaged(symptom: str) -> ValueError:
    return ValueError(f"this fastText model is cut short or damaged: {symptom}")
