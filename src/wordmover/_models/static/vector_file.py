"""Which kind of vector file a path holds, and its conversion into a store."""

import gzip
import zlib
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader
from pathlib import Path

from wordmover._models.static.fasttext import MAGIC, read_fasttext
from wordmover._models.static.formats import read_vectors
from wordmover._models.static.store import VectorBatch, write_store
from wordmover._support.progress import progress

_GZIP = b"\x1f\x8b"
_ARCHIVES = (b"PK\x03\x04", b"BZh91AY", b"\xfd7zXZ")
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def convert_vector_file(source: Path, folder: Path) -> None:
    try:
        with source.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek().startswith(_GZIP) else raw
            head = file.read(8)
            file.seek(0)
            if head.startswith(_ARCHIVES):
                raise ValueError("it is an archive, so unpack it first (only gzip is read as it is)")
            if head.startswith(_PICKLES):
                raise ValueError(
                    "it is a pickle, which could run code. If you trust it, load it with gensim and pass the "
                    "KeyedVectors, or write it out with save_word2vec_format"
                )
            if head.startswith(MAGIC):
                with progress(f"Converting {source.name}, once"):
                    write_store(folder, *read_fasttext(file))
            else:
                write_store(folder, _read_with_progress(source, raw, file))
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        cause = error if isinstance(error, ValueError) else f"its gzip data is cut short or damaged ({error})"
        raise ValueError(f"Cannot read vectors from {source}: {cause}.") from None


def _read_with_progress(source: Path, raw: BufferedReader, file: BufferedIOBase) -> Iterator[VectorBatch]:
    done = 0
    with progress(f"Converting {source.name}, once", source.stat().st_size) as advance:
        for block in read_vectors(file):
            advance(raw.tell() - done)
            done = raw.tell()
            yield block
