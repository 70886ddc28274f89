"""Which kind of vector file a path holds, and its conversion into a store."""

import gzip
import struct
import zlib
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader
from pathlib import Path

from wordmover._support.errors import require
from wordmover._support.progress import progress
from wordmover._text.static.formats import read_vectors
from wordmover._text.static.memory import GensimVectors
from wordmover._text.static.store import Block, write_store

_GZIP = b"\x1f\x8b"
_FASTTEXT = struct.pack("<i", 793712314)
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
            if head.startswith(_FASTTEXT):
                _read_fasttext(source).export(folder)
            else:
                write_store(folder, _read_with_progress(source, raw, file))
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"Cannot read vectors from {source}: {str(error).rstrip('.')}.") from None


def _read_with_progress(source: Path, raw: BufferedReader, file: BufferedIOBase) -> Iterator[Block]:
    done = 0
    with progress(f"Converting {source.name}, once", source.stat().st_size) as advance:
        for block in read_vectors(file):
            advance(raw.tell() - done)
            done = raw.tell()
            yield block


def _read_fasttext(source: Path) -> GensimVectors:
    fasttext = require("gensim.models.fasttext", "fasttext", "A fastText .bin file")
    try:
        with progress(f"Converting {source.name}, once"):
            return GensimVectors(fasttext.load_facebook_vectors(str(source)))
    except (AssertionError, NotImplementedError, MemoryError, ValueError, struct.error) as error:
        raise ValueError(
            f"this fastText model is cut short, damaged, quantised or supervised ({str(error)[:100]})"
        ) from None
