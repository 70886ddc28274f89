"""Storing an index in memory or in a folder. The code above this module is the same for both."""

import os
import re
import shutil
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from wordmover._index.storage.array_file import ArrayFile, write_arrays
from wordmover._index.storage.catalog import (
    STAMP_BYTES,
    Catalog,
    FileEntry,
    State,
    journal_of,
    read_catalog,
    write_catalog,
)
from wordmover._index.storage.locks import delete_unless_held, holding, writers_turn
from wordmover._support.arrays import Array
from wordmover._support.files import (
    CATALOG,
    EVERYONE,
    STORED_FILE,
    check_index_folder,
    create_like,
    new_name,
    restrict,
    sync,
)

Output = TypeVar("Output")

_DRAFT = "wordmover.draft"
_DATA = re.compile(rf"{STORED_FILE.pattern}|wordmover\.draft(-journal)?")
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_RETRIES = 500 if os.name == "nt" else 0  # Windows cannot replace a file while a reader has it open


class Store(ABC):
    name: object  # the catalog's name, for messages
    _writer: tuple[int, int] | None = None  # the process and thread ids of the current writer

    @abstractmethod
    def stamp(self) -> object:
        """A value that changes with every commit, and is quick to get."""

    @abstractmethod
    def read(self) -> Catalog:
        """The last committed catalog."""

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Take the write lock. When it is released, the files that the catalog does not name are deleted."""
        writer = os.getpid(), threading.get_ident()
        if self._writer == writer:
            raise ValueError("The index cannot be changed by the code that is giving it texts to add.")
        with self._write_lock():
            self._writer = writer
            try:
                yield
            finally:
                self._writer = None

    @abstractmethod
    def _write_lock(self) -> AbstractContextManager[None]: ...

    def restrict(self, access: int) -> None:  # noqa: B027, since memory is private
        """Limit the existing files, and those that this write creates, to these permission bits."""

    @abstractmethod
    def keep(self, arrays: Mapping[str, Array], kind: str) -> FileEntry:
        """Store the arrays as one file, and return its entry for the state. `kind` is its suffix."""

    @abstractmethod
    def load(self, entry: FileEntry) -> Mapping[str, Array]: ...

    @abstractmethod
    def commit(self, catalog: Catalog) -> None: ...

    def holding(self, state: State) -> AbstractContextManager[None]:
        """Keep writers from deleting the files that an executor's workers may open by name.

        Record files are not protected, so that a removed text is deleted from the folder at once.
        """
        return nullcontext()


class MemoryStore(Store):
    name = "The index"

    def __init__(self, catalog: Catalog, files: dict[str, Mapping[str, Array]] | None = None) -> None:
        self._committed = catalog, files or {}, new_name()  # one tuple, so that a commit is atomic
        self._new: dict[str, Mapping[str, Array]] = {}
        self._locks: dict[int, threading.Lock] = {}  # by process, since a fork may copy a lock that is held

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryStore, self._committed[:2]

    def stamp(self) -> object:
        return self._committed[2]

    def read(self) -> Catalog:
        return self._committed[0]

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            try:
                yield
            finally:
                self._new = {}

    def keep(self, arrays: Mapping[str, Array], kind: str) -> FileEntry:
        name = new_name()
        self._new[name] = arrays
        return {"name": name, "bytes": sum(array.nbytes for array in arrays.values())}

    def load(self, entry: FileEntry) -> Mapping[str, Array]:
        _, committed_files, _ = self._committed
        arrays = self._new.get(entry["name"]) or committed_files.get(entry["name"])
        if arrays is None:
            raise FileNotFoundError(entry["name"])
        return arrays

    def commit(self, catalog: Catalog) -> None:
        files = {entry["name"]: self.load(entry) for entry in catalog.state.files}
        self._committed = catalog, files, new_name()


class FolderStore(Store):
    name: Path

    def __init__(self, folder: Path, original: Path | None = None) -> None:
        """New files get the catalog's permissions or, until there is a catalog, those of `original`."""
        self.folder = folder
        self.name = folder / CATALOG
        self._original = original
        self._most_access = EVERYONE

    @property
    def access(self) -> Path | None:
        """The file from which new files copy their group and mode."""
        return self.name if self.name.exists() else self._original

    def __reduce__(self) -> tuple[Any, ...]:
        return FolderStore, (self.folder,)

    @classmethod
    def for_new_index(cls, folder: Path, original: Path | None = None) -> "FolderStore":
        check_index_folder(folder)
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            sync(folder.parent)
        return cls(folder, original)

    def stamp(self) -> object:
        """Return the catalog's first page. Two commits could have the same inode and modification time."""
        try:
            descriptor = _with_retries(os.open, self.name, _READ_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            raise FileNotFoundError(f"There is no index at {self.folder}: {self.name} is missing.") from None
        try:
            return os.read(descriptor, STAMP_BYTES)
        finally:
            os.close(descriptor)

    def read(self) -> Catalog:
        return read_catalog(self.name)

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        with writers_turn(self.folder, lambda: self.name.exists() and self.stamp()):
            found = self._data_files()
            self._delete_unused(found)  # a killed write may have left the disk full
            try:
                yield
            except OSError as error:
                # The traceback keeps new files mapped, so deleting them would free no space on a full disk.
                traceback.clear_frames(error.__traceback__)
                raise
            finally:
                self._most_access = EVERYONE
                with suppress(OSError):  # the next write tries again
                    self._delete_unused(found)

    def restrict(self, access: int) -> None:
        if access != EVERYONE:
            self._most_access = access
            for path in (self.folder, *self.folder.iterdir()):
                restrict(path, access)

    def _create(self, path: Path) -> None:
        create_like(path, self.access)
        restrict(path, self._most_access)

    def keep(self, arrays: Mapping[str, Array], kind: str) -> FileEntry:
        path = self.folder / f"{new_name()}.{kind}"
        self._create(path)
        return write_arrays(path, arrays)

    def load(self, entry: FileEntry) -> Mapping[str, Array]:
        return ArrayFile(self.folder / entry["name"], entry)

    def commit(self, catalog: Catalog) -> None:
        draft = self.folder / _DRAFT
        draft.unlink(missing_ok=True)
        self._create(draft)
        write_catalog(draft, catalog)
        sync(draft)
        with suppress(OSError):  # there may be no old catalog, and some file systems have no modes
            shutil.copymode(self.name, draft)
        # A leftover journal must never be applied to the new catalog. Reading applies it to the old one.
        if journal_of(self.name).exists():
            with suppress(ValueError, OSError):
                self.read()
            journal_of(self.name).unlink(missing_ok=True)
        sync(self.folder)
        _with_retries(draft.replace, self.name)
        sync(self.folder)

    def holding(self, state: State) -> AbstractContextManager[None]:
        entries = [*state.segments, state.vocabulary, state.spellings]
        return holding(self.folder / entry["name"] for entry in entries if entry)

    def _delete_unused(self, found: set[str]) -> None:
        """Delete the files that the catalog does not name. If it is unreadable, spare the `found` ones."""
        unused = self._data_files()
        try:
            if self.name.exists():
                state, _, mover, _ = self.read()
                in_state = {each["name"] for each in state.files}
                unused = {name for name in unused if name not in mover and name not in in_state}
        except ValueError:
            unused -= found - {_DRAFT}
        for path in map(self.folder.joinpath, unused):
            with suppress(OSError):  # Windows cannot delete a mapped file; the next write tries again
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    delete_unless_held(path)

    def _data_files(self) -> set[str]:
        return {path.name for path in self.folder.iterdir() if _DATA.fullmatch(path.name)}


def _with_retries(call: Callable[..., Output], *arguments: Any) -> Output:
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            return call(*arguments)
        time.sleep(0.01)
    return call(*arguments)
