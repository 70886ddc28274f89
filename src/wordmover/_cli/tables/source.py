"""A file or standard input, as bytes or lines that can be read more than once."""

import gzip
import io
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

STDIN = Path("-")
_WHICH_FLAG = "--encoding holds for every table, and --query-encoding overrides it for --queries."
_GZIP_MAGIC = b"\x1f\x8b"


def suffix_of(path: Path) -> str:
    """The suffix that tells the format: ".csv" for `a.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


class Source:
    def __init__(self, path: Path, encoding: str) -> None:
        self.name = "standard input" if path == STDIN else str(path)
        self.encoding = encoding
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        if path == STDIN:
            self._path = self._spool(sys.stdin.buffer)
        elif path.is_file():
            self._path = path
        else:
            with path.open("rb") as pipe:
                self._path = self._spool(pipe)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes, unzipped."""
        with self._path.open("rb") as file:
            is_zipped = file.peek().startswith(_GZIP_MAGIC)
            try:
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_zipped else file
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise ValueError(f"{self.name} is a damaged gzip file: {error}.") from None

    def lines(self) -> Iterator[str]:
        """The lines, each with "\\n" for whichever line end it had, and without byte-order marks."""
        with self.open() as file, io.TextIOWrapper(file, self.encoding) as text:
            try:
                for line in text:
                    if line.startswith("ï»¿"):  # UTF-8's byte-order mark, as cp1252 or Latin-1 reads it
                        raise ValueError(
                            f"{self.name} is marked as UTF-8, not {self.encoding}. {_WHICH_FLAG}"
                        )
                    yield line.removeprefix("\ufeff")  # files joined by `cat` have one at each seam
            except UnicodeError as error:
                raise ValueError(
                    f"{self.name} is not {self.encoding} text{_whereabouts(error)}. "
                    f"Save it as UTF-8, or name a table's encoding, such as cp1252 or utf-16. {_WHICH_FLAG}"
                ) from None

    def _spool(self, pipe: IO[bytes]) -> Path:
        with tempfile.NamedTemporaryFile(prefix="wordmover-", delete=False) as copy:
            path = Path(copy.name)
            weakref.finalize(self, path.unlink, missing_ok=True)
            shutil.copyfileobj(pipe, copy)
        return path


def _whereabouts(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f" at {error.object[max(error.start - 12, 0) : error.end + 4]!r}".replace(" b", " ", 1)
