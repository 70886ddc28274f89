"""A file or standard input, as bytes or lines that can be read more than once."""

import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, cast

from wordmover._support import limits
from wordmover._support.errors import OptionError

STDIN = Path("-")
_GZIP_MAGIC = b"\x1f\x8b"
_HEAD = 1 << 16


def suffix_of(path: str | Path) -> str:
    """Return the suffix that tells the format: ".csv" for `a.CSV.gz`, and none for `Apache-2.0`."""
    suffix = os.path.splitext(str(path).lower().removesuffix(".gz"))[1]  # noqa: PTH122, since Path is slow
    return "" if suffix[1:].isdecimal() else suffix


def size_of(text: str) -> int:
    """Return the text's length in UTF-8 bytes."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise ValueError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None


class Source:
    def __init__(self, path: Path, encoding: str) -> None:
        self.name = "standard input" if path == STDIN else str(path)
        self.encoding = encoding
        check_encoding(encoding)
        if path == STDIN:
            self._path = self._spool(sys.stdin.buffer)
        elif path.is_file():
            self._path = path
        else:
            with path.open("rb") as pipe:
                self._path = self._spool(pipe)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Yield the file in binary mode, decompressed if it is gzip."""
        with self._path.open("rb") as file:
            is_zipped = file.peek().startswith(_GZIP_MAGIC)
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_zipped else file
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise ValueError(f"{self.name} is a damaged gzip file: {error}.") from None

    def is_empty(self) -> bool:
        with self.open() as file:
            return not file.read(1)

    def is_parquet(self) -> bool:
        with self.open() as file:
            return file.read(5) == b"PAR1\x15"

    @contextmanager
    def decoded(self, newline: str | None = None) -> Iterator[IO[str]]:
        with self.open() as file, io.TextIOWrapper(file, self.encoding, newline=newline) as text:
            try:
                yield text
            except UnicodeError as error:
                raise OptionError(
                    "encoding",
                    f"{self.name} is not {self.encoding} text{_error_location(error)}. "
                    "Save it as UTF-8, or name its encoding, such as cp1252 or utf-16.",
                ) from None

    def head(self) -> str:
        """The start of the text, with its line ends as they are."""
        with self.decoded("") as text:
            return text.read(_HEAD).removeprefix("\ufeff")

    def lines(self) -> Iterator[str]:
        """The lines, with their ends and without byte-order marks."""
        with self.decoded(None if self._ends_lines_with_cr else "\n") as text:
            long = limits.LINE_BYTES // 4
            for number, line in enumerate(iter(partial(text.readline, limits.LINE_BYTES + 1), ""), 1):
                if len(line) > long:
                    place = f"{self.name}, line {number}"
                    limits.check_bytes(size_of(line), place, "Give each text a line of its own.")
                yield line.removeprefix("\ufeff")  # files joined by `cat` may each start with a mark

    def text(self) -> str:
        """The whole file, with "\\n" for every line end."""
        with self.decoded() as text:
            whole = text.read(limits.LINE_BYTES + 1)
        limits.check_bytes(size_of(whole), self.name, "It is read in one piece, so make it smaller.")
        return whole.removeprefix("\ufeff")

    @cached_property
    def _ends_lines_with_cr(self) -> bool:
        """Whether lines end with a lone "\\r", as on old Macs. Such a file has "\\n" only in quoted cells."""
        head = self.head()
        if not re.match(r"[^\r\n]*+\r++(?!\n)", head):
            return False
        outside = head.split('"')[::2]
        may_be_quoted = len(head) >= _HEAD - 1 or head.count('"') % 2 == 0
        return "\n" not in ("".join(outside) if may_be_quoted else head)

    def _spool(self, pipe: IO[bytes]) -> Path:
        with tempfile.NamedTemporaryFile(prefix="wordmover-", delete=False) as copy:
            path = Path(copy.name)
            weakref.finalize(self, path.unlink, missing_ok=True)
            shutil.copyfileobj(pipe, copy)
        return path


def _error_location(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    nearby = error.object[max(error.start - 12, 0) : error.end + 4]
    return f" at {repr(nearby).removeprefix('b')}"
