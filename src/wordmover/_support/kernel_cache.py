"""Compiled kernels on disk. Numba's own cache ignores a folder that it cannot write, as in a container."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, compiler


def cache_folders() -> Iterator[Path]:
    """Yield the folders that may hold kernels, up to the first that can be written."""
    chosen = vars(numba.config)["CACHE_DIR"]
    folders = [Path(chosen, "wordmover").absolute()] if chosen else []
    folders += (
        Path(__file__).parents[1] / "__pycache__",
        Path(platformdirs.user_cache_dir("numba"), "wordmover"),
    )
    for folder in filter(Path.is_absolute, folders):  # without a home folder, "~" is left unexpanded
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        yield folder
        if os.access(folder, os.W_OK):
            return


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's compiled code, for each CPU type.

    `digest` is a hash of the sources' content, so the cache does not depend on their paths or timestamps.
    """

    def __init__(self, name: str, digest: str) -> None:
        self._name = f"{name}-{digest}.{sys.implementation.cache_tag}"
        self._digest = digest
        self.folder: Path | None = None  # where the code is stored

    def is_stored(self) -> bool:
        """Whether the kernel has been compiled, though perhaps for another processor."""
        return any(os.access(folder / f"{self._name}.nbi", os.R_OK) for folder in cache_folders())

    def load_overload(self, types: Any, context: Any) -> Any:
        # Numba's cache would first import all its implementations, which compiled code does not need.
        for folder in cache_folders():
            with suppress(Exception):  # a truncated file can fail in any way, and is compiled again
                if code := self._file(folder).load((types, context.codegen().magic_tuple())):
                    self.folder = folder
                    return compiler.CompileResult._rebuild(context, *code)
        return None

    def save_overload(self, types: Any, result: Any) -> None:
        *_, folder = cache_folders()
        file = self._file(folder)
        key = types, result.codegen.magic_tuple()
        with suppress(OSError):
            try:
                file._load_index()
            except Exception:
                file.flush()  # it replaces the damaged list of entries with an empty one
            file.save(key, result._reduce())
            self.folder = folder

    def _file(self, folder: Path) -> Any:
        return caching.IndexDataCacheFile(str(folder), self._name, self._digest)
