"""Streaming readers of word2vec's binary format, and of the text format of word2vec, GloVe and fastText.

They work on bytes, since the only separators are ASCII space and line feed, and a word may not be UTF-8.
Their errors name the line or word; the caller adds the file.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import islice, takewhile
from statistics import mode

import numpy as np

from wordmover._models.static.store import VectorBatch
from wordmover._support.arrays import Singles
from wordmover._support.scheduler import batches

MAX_DIMENSIONS = 100_000
BLOCK_BYTES = 1 << 22  # read at a time; a line may be no longer
_HEADER = re.compile(rb" *(\d{1,18}) +(\d{1,18})\s*")
_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_NOT_TEXT = re.compile("[\0-\b\x0e-\x1f\ufffd]")
_FORMAT = "each line should be a word and its numbers, separated by spaces, in UTF-8"

Line = tuple[int, bytes]  # its number, and its content


def read_vectors(file: BufferedIOBase) -> Iterator[VectorBatch]:
    """The file's words and vectors, in blocks of a few megabytes."""
    first = list(islice(_lines(file, 1), 1))
    header = _HEADER.fullmatch(first[0][1]) if first else None
    if not header:
        file.seek(0)
        size = _usual_size(file)
        if not size:
            raise ValueError(f"it is not a vector file: {_FORMAT}" if first else "it is empty")
        yield from _read_text(_lines(file, 1), size)
        return
    promised, size = map(int, header.groups())
    if not promised or not 0 < size <= MAX_DIMENSIONS:
        raise ValueError(
            f"its header gives {promised:,} words of {size:,} dimensions; "
            f"there must be batch words, of 1 to {MAX_DIMENSIONS:,} dimensions"
        )
    count = 0
    for words, vectors in _read_body(file, size, first[0][0] + 1):
        count += len(words)
        yield words, vectors
    if count != promised:
        cause = "it is cut short, or the header is wrong" if count < promised else "correct the header"
        raise ValueError(f"its header promises {promised:,} words and it holds {count:,}: {cause}")


def _read_body(file: BufferedIOBase, size: int, line_number: int) -> Iterator[VectorBatch]:
    """Read what follows the header, which is the same in the binary and the text format."""
    start = file.tell()
    head = file.read(4 * size + 1024)
    file.seek(start)
    if _NOT_TEXT.search(head.partition(b" ")[2].decode(errors="replace")):
        starts_as_text = _count_numbers(file.readline(BLOCK_BYTES).rstrip()) >= size
        file.seek(start)
        if not starts_as_text:
            return _read_binary(file, size)
    if (usual := _usual_size(file)) > size:
        raise ValueError(f"its header gives {size:,} dimensions and its lines have {usual:,} numbers")
    return _read_text(_lines(file, line_number), size)


def _read_binary(file: BufferedIOBase, size: int) -> Iterator[VectorBatch]:
    data = b""
    width = 4 * size
    while len(data) < BLOCK_BYTES and (more := file.read(BLOCK_BYTES)):
        data += more
        words, rows = [], []
        start = 0
        last = len(data) - width  # a space before this offset has a whole vector after it
        while 0 <= (space := data.find(b" ", start)) < last:
            words.append(data[start:space].lstrip(b"\n"))
            start = space + 1 + width
            rows.append(data[space + 1 : start])
        data = data[start:]
        if words:
            yield _checked_finite(words, np.frombuffer(b"".join(rows), "<f4").reshape(-1, size))
    if data.strip():
        raise ValueError(f"it is cut short or damaged at the word {_show(data.strip().partition(b' ')[0])}")


def _lines(file: BufferedIOBase, first_number: int) -> Iterator[Line]:
    for number, line in enumerate(iter(lambda: file.readline(BLOCK_BYTES), b""), first_number):
        if len(line) == BLOCK_BYTES:
            raise ValueError(f"line {number:,} is longer than {BLOCK_BYTES:,} bytes: {_FORMAT}")
        if content := (line.removeprefix(BOM_UTF8) if number == 1 else line).rstrip():
            yield number, content


def _count_numbers(line: bytes) -> int:
    """Count the numbers at the end of the line. The first field is the word, so it never counts."""
    fields = line.partition(b" ")[2].split(b" ")
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, filter(None, reversed(fields))))


def _usual_size(file: BufferedIOBase) -> int:
    """Return the commonest count of numbers in the next lines, without moving the file's position.

    One line is not enough, since its word may end in a number, as "route 66" does.
    """
    start = file.tell()
    counts = [_count_numbers(line.lstrip(b" ")) for _, line in islice(_lines(file, 1), 25)]
    file.seek(start)
    return mode(counts) if counts else 0


def _read_text(lines: Iterable[Line], size: int) -> Iterator[VectorBatch]:
    for batch in batches(lines, max(1, BLOCK_BYTES // (16 * size + 200))):
        words, _, rows = zip(*(line.partition(b" ") for _, line in batch), strict=True)
        vectors = _parse_plain(rows, size)
        if vectors is None:
            words, numbers = zip(*(_parse_line(line, size) for line in batch), strict=True)
            vectors = np.array(numbers)
        yield _checked_finite(list(words), vectors)


def _parse_plain(rows: tuple[bytes, ...], size: int) -> Singles | None:
    """Parse the rows quickly with NumPy. Return None unless each is exactly `size` numbers."""
    if any(row.count(b" ") != size - 1 or not row for row in rows):
        return None
    try:
        return np.loadtxt(rows, np.float32, comments=None, delimiter=" ", ndmin=2, encoding="ascii")
    except ValueError:
        return None


def _parse_line(line: Line, size: int) -> tuple[bytes, Singles]:
    number, content = line
    fields = list(filter(None, content.split(b" ")))
    word = b" ".join(fields[:-size])
    if b"\r" in word:
        raise ValueError(f"line {number:,} holds a carriage return: lines must end in a line feed")
    # A line that starts with a space may be the vector of the space itself, and then has no field for a word.
    fewest_fields = size if content.startswith(b" ") else size + 1
    if len(fields) >= fewest_fields:
        vector = _parse_plain((b" ".join(fields[-size:]),), size)
        if vector is not None:
            return word, vector[0]
    raise ValueError(
        f"line {number:,}, of the word {_show(fields[0])}, ends in {_count_numbers(content):,} numbers "
        f"where {size:,} are expected: {_FORMAT}"
    )


def _checked_finite(words: list[bytes], vectors: Singles) -> VectorBatch:
    finite = np.isfinite(vectors).all(axis=1)
    if not finite.all():
        raise ValueError(f"the vector of the word {_show(words[finite.argmin()])} holds NaN or infinity")
    return words, vectors


def _show(word: bytes) -> str:
    return repr(word[:60].decode(errors="replace"))
