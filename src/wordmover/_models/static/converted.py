"""Vectors on disk in another program's format, converted once into a store in the cache."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from wordmover._models.stamps import stamp
from wordmover._models.static.store import StoredVectors
from wordmover._support.errors import warn
from wordmover._support.files import cache_folder, is_cache_off
from wordmover._support.progress import progress

Convert = Callable[[Path, Path], object]  # writes the store of a source into a new folder


class ConvertedVectors(StoredVectors):
    """A cached store of converted vectors.

    `location` is what the user named, and `source` is the file whose change makes the cache stale.
    """

    def __init__(self, location: str, source: Path, convert: Convert) -> None:
        self._arguments = location, source, convert
        path_hash = xxh3_64_hexdigest(os.fsencode(source.resolve()))
        name = Path(path_hash, stamp(source))
        folder = None
        with suppress(OSError):
            folder = cache_folder("vectors") / name
        if not (folder and self._try_open(folder)):
            if folder and os.access(folder.parents[1], os.W_OK):
                self._fill_cache(folder)
            else:
                self._convert_for_this_run()
        self.name = Path(location).name
        if self.undecodable:
            warn(
                f"{location} has {self.undecodable:,} word(s) that are not valid UTF-8, as when a word "
                "is cut inside a character. No text will match them."
            )

    def _try_open(self, folder: Path) -> bool:
        with suppress(OSError, ValueError):
            super().__init__(folder)
            return True
        return False

    def _fill_cache(self, folder: Path) -> None:
        from filelock import FileLock  # slow to import, and needed only for a conversion

        _, source, convert = self._arguments
        with ExitStack() as stack:
            with progress(f"Waiting for another program to convert {source.name}"):
                stack.enter_context(FileLock(folder.parent.with_suffix(".lock")))
            if self._try_open(folder):  # another process filled it while this one waited
                return
            # Remove conversions of older versions of the file, and any that a crash left unfinished.
            shutil.rmtree(folder.parent, ignore_errors=True)
            try:
                convert(source, folder)
            except BaseException:
                shutil.rmtree(folder.parent, ignore_errors=True)
                raise
            super().__init__(folder)

    def _convert_for_this_run(self) -> None:
        location, source, convert = self._arguments
        if not is_cache_off():
            warn(
                f"Cannot write to the cache, so {location} is read again at each start. Set WORDMOVER_CACHE."
            )
        # The memory maps stay valid after their files are deleted.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            convert(source, Path(scratch))
            super().__init__(Path(scratch))

    def __reduce__(self) -> tuple[Any, ...]:
        return ConvertedVectors, self._arguments, self.reference()

    def reference(self) -> dict[str, Any]:
        return super().reference() | {"location": self._arguments[0]}
