"""The two homes of an index. Everything else is the same for both."""

import re
import shutil
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from wordmover._index.storage.array_file import ArrayFile, write_arrays
from wordmover._index.storage.catalog import (
    FORMAT_VERSION,
    Catalog,
    Damage,
    State,
    named_fault,
    new_name,
)
from wordmover._index.storage.records import Record
from wordmover._index.storage.saved_recipe import MODEL_SUFFIX
from wordmover._support.arrays import Array
from wordmover._support.files import sync
from wordmover._support.forks import no_fork

CATALOG = "wordmover.sqlite"
_DRAFT, _LOCK = "wordmover.draft", "wordmover.lock"
_DATA = re.compile(
    rf"[0-9a-f]{{32}}(\.segment|\.vocabulary|{re.escape(MODEL_SUFFIX)})|wordmover\.draft(-journal)?"
)
_WRITER_WAIT, _READER_WAIT = 10, 60  # seconds
_RECORDS_AT_HAND = 200_000  # in a small index, reading the hits from the catalog is a sixth of a search
_PLAIN_TYPES = {str, int, float, bool}  # of the cells that need no copying


class Store(ABC):
    name: object  # of the catalog, for messages
    is_on_disk = False  # where its files may be damaged, or replaced by another index's
    _writing_thread: int | None = None

    def remember(self, first_serial: int, records: Sequence[Record]) -> None:  # noqa: B027
        """Note the records that were just inserted."""

    def recall(self, serials: Sequence[int], names: Sequence[str]) -> list[Record] | None:
        """These records, if all are at hand without the catalog."""
        return None

    @contextmanager
    def catalog(self, *, write: bool = False) -> Iterator[Catalog]:
        """The queries, inside one transaction."""
        try:
            with no_fork, self._connect() as connection, connection:
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Catalog(connection, self.is_on_disk)
        except (sqlite3.DatabaseError, Damage) as error:
            raise named_fault(self.name, error) from None

    def copy_catalog(self, target: "Store") -> None:
        try:
            with no_fork, self._connect() as source, target._connect() as copy:
                source.backup(copy)
        except sqlite3.DatabaseError as error:
            raise named_fault(
                target.name if error.sqlite_errorname != "SQLITE_CORRUPT" else self.name, error
            ) from None

    def stamp(self) -> str:
        """The committed state as it is stored, which changes with every commit."""
        with self.catalog() as catalog:
            return catalog.document("state")

    def check_version(self, catalog: Catalog) -> None:
        if (version := catalog.version()) > FORMAT_VERSION:
            raise ValueError(
                f"{self.name} has format version {version}, and this wordmover reads up to {FORMAT_VERSION}. "
                "Upgrade wordmover to open it."
            )

    @abstractmethod
    def _connect(self) -> AbstractContextManager[sqlite3.Connection]: ...

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only writer."""
        if self._writing_thread == threading.get_ident():
            raise ValueError("The index cannot be changed by the code that is giving it texts to add.")
        with self._lock():
            self._writing_thread = threading.get_ident()
            try:
                yield
            finally:
                self._writing_thread = None

    @abstractmethod
    def _lock(self) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def keep(self, arrays: Mapping[str, Array], kind: str) -> dict[str, Any]:
        """Take in a segment or a vocabulary, and return its entry for the state."""

    @abstractmethod
    def load(self, entry: dict[str, Any]) -> Mapping[str, Array]: ...

    @abstractmethod
    def sweep(self, state: State) -> None:
        """Drop the arrays that this committed state does not name."""


class MemoryStore(Store):
    name = "The index"

    def __init__(
        self, catalog: bytes | None = None, files: dict[str, Mapping[str, Array]] | None = None
    ) -> None:
        self._connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._files = files or {}
        self._reader, self._writer = threading.Lock(), threading.RLock()
        self._stamp = -1, ""
        self._records: dict[int, Record] = {}
        if catalog:
            self._connection.deserialize(catalog)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._writer, no_fork, self._connect() as connection:
            return MemoryStore, (connection.serialize(), dict(self._files))

    def __del__(self) -> None:
        self._connection.close()

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with self._reader:
            yield self._connection

    def stamp(self) -> str:
        if self._stamp[0] != self._connection.total_changes:  # only this connection can change it
            with self.catalog() as catalog:
                self._stamp = self._connection.total_changes, catalog.document("state")
        return self._stamp[1]

    def remember(self, first_serial: int, records: Sequence[Record]) -> None:
        for serial, record in zip(range(first_serial, _RECORDS_AT_HAND), records, strict=False):
            self._records.pop(serial, None)  # of a write that failed
            if _PLAIN_TYPES.issuperset(map(type, record.columns.values())):
                self._records[serial] = record

    def recall(self, serials: Sequence[int], names: Sequence[str]) -> list[Record] | None:
        records, blank = filter(None, map(self._records.get, serials)), dict.fromkeys(names)
        found = [Record(id, None if text is None else text[:], blank | cells) for id, text, cells in records]
        return found if len(found) == len(serials) else None

    def _lock(self) -> AbstractContextManager[Any]:
        return self._writer

    def keep(self, arrays: Mapping[str, Array], kind: str) -> dict[str, Any]:
        self._files[name := new_name()] = arrays
        return {"name": name, "bytes": sum(array.nbytes for array in arrays.values())}

    def load(self, entry: dict[str, Any]) -> Mapping[str, Array]:
        if (arrays := self._files.get(entry["name"])) is None:
            raise FileNotFoundError(entry["name"])
        return arrays

    def sweep(self, state: State) -> None:
        self._files = {entry["name"]: self._files[entry["name"]] for entry in state.files}


class FolderStore(Store):
    name: Path
    is_on_disk = True

    def __init__(self, folder: Path, catalog: str = CATALOG) -> None:
        self.folder, self.name = folder, folder / catalog

    def __reduce__(self) -> tuple[Any, ...]:
        return FolderStore, (self.folder,)

    def _connect(self) -> AbstractContextManager[sqlite3.Connection]:
        # One connection a use: none crosses a thread or a fork, or outlives a catalog that was replaced.
        if not self.name.is_file():
            raise FileNotFoundError(f"There is no index at {self.folder}: {self.name} is missing.")
        uri = f"{self.name.as_uri()}?mode=rw"
        return closing(sqlite3.connect(uri, _READER_WAIT, isolation_level=None, uri=True))

    @contextmanager
    def _lock(self) -> Iterator[None]:
        import filelock

        lock = filelock.FileLock(self.folder / _LOCK, timeout=_WRITER_WAIT)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise TimeoutError(
                f"Another program is writing to {self.folder}. Try again when it is done."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def keep(self, arrays: Mapping[str, Array], kind: str) -> dict[str, Any]:
        entry = write_arrays(self.folder / f"{new_name()}.{kind}", arrays)
        sync(self.folder)
        return entry

    def load(self, entry: dict[str, Any]) -> Mapping[str, Array]:
        return ArrayFile(self.folder / entry["name"], entry)

    def sweep(self, state: State) -> None:
        if self.name.name != CATALOG:  # the old index beside a draft still needs its files
            return
        with self.catalog() as catalog:
            mover = catalog.document("mover")
        named = {entry["name"] for entry in state.files}
        self._delete({name for name in self._data() if name not in named and name not in mover})

    def _data(self) -> set[str]:
        return {path.name for path in self.folder.iterdir() if _DATA.fullmatch(path.name)}

    def _delete(self, names: set[str]) -> None:
        for path in map(self.folder.joinpath, names):
            with suppress(OSError):  # Windows keeps a mapped file; the next write tries again
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def drafting(folder: Path) -> Iterator[FolderStore]:
    """An empty catalog in a folder, which takes the place of any index there if the block succeeds."""
    _check_is_ours(folder)
    folder.mkdir(parents=True, exist_ok=True)
    store, draft = FolderStore(folder), FolderStore(folder, _DRAFT)
    with store.locked():
        store._delete({_DRAFT, f"{_DRAFT}-journal"} if store.name.exists() else store._data())
        before = store._data()
        try:
            draft.name.touch()
            yield draft
            # A crash's journal must be played back into the old catalog, and never into the new one.
            with suppress(ValueError, FileNotFoundError), store.catalog() as catalog:
                catalog.state()
            (folder / f"{CATALOG}-journal").unlink(missing_ok=True)
        except BaseException:
            store._delete(store._data() - before)
            raise
        draft.name.replace(store.name)
        sync(folder)
        sync(folder.parent)
        store._delete(before)


def _check_is_ours(folder: Path) -> None:
    if folder.exists() and not (folder / CATALOG).is_file():
        if not folder.is_dir():
            raise FileExistsError(f"{folder} is a file. An index needs a folder of its own.")
        if not all(path.name == _LOCK or _DATA.fullmatch(path.name) for path in folder.iterdir()):
            raise FileExistsError(
                f"{folder} holds other files and is no index. Choose a new or empty folder."
            )
