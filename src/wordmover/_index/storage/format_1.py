"""The texts of an index of format 1, which are rows of its catalog."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wordmover._index.storage.catalog import Catalog, Stale, checksum, damaged, document_in, transaction
from wordmover._index.storage.record_file import RecordFile, Records, files_of
from wordmover._index.storage.records import Packed, Record, unpack
from wordmover._support.arrays import Ints
from wordmover._support.forks import cached_property
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.scheduler import batches

_COMMITTED = "SELECT * FROM texts WHERE serial < ?"  # later rows are those of a write that never committed
_Row = tuple[int, Id, bytes]  # a text's serial, id and packed record


class CatalogRecords(Records):
    """Look-ups read the catalog. Its table of cells has no checksums, so it is never used.

    A filter or a write needs `files`, which copies all the texts into memory.
    """

    def __init__(self, path: Path, catalog: Catalog) -> None:
        self._path, self._state, self.removed = path, catalog.state, catalog.removed

    @cached_property
    def files(self) -> Sequence[RecordFile]:
        with self._database() as database, progress("Reading format 1", self._state.texts) as advance:

            def records() -> Iterator[tuple[int, Record]]:
                for rows in batches(self._all(database), 1000):
                    serials, _, packed = zip(*rows, strict=True)
                    yield from zip(serials, unpack(packed), strict=True)
                    advance(len(rows))

            return list(files_of(records()))

    @property
    def _is_copied(self) -> bool:
        return "files" in vars(self)

    def packed(self, serials: Sequence[int]) -> Iterator[Packed]:
        if self._is_copied:
            return super().packed(serials)
        found = {serial: packed for serial, _, packed in self._look_up("serial", serials)}
        if found.keys() != set(serials):
            raise damaged(self._path, "texts are missing from it")
        return map(found.__getitem__, serials)

    def ids(self) -> dict[int, Id]:
        if self._is_copied:
            return super().ids()
        with self._database() as database:
            return {serial: id for serial, id, _ in self._all(database)}

    def find(self, ids: Sequence[Id]) -> Ints:
        if self._is_copied:
            return super().find(ids)
        found = {id: serial for serial, id, _ in self._look_up("id", ids)}
        if found.keys() != set(ids):  # SQLite's index of ids has no checksums either
            found = {id: serial for serial, id in self.ids().items()}
        return np.array([found.get(id, -1) for id in ids], np.int64)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with transaction(self._path) as database:
            fields = json.loads(document_in(database, self._path, "state"))
            removed = fields.pop("removed", None)
            if removed != len(self.removed) or not fields.items() <= vars(self._state).items():
                raise Stale
            yield database

    def _look_up(self, column: str, values: Sequence[Id]) -> list[_Row]:
        rows: list[Any] = []
        with self._database() as database:
            for some in batches(set(values), 500):
                # The outer query takes each id from its row, and not from SQLite's index of ids.
                wanted = f"SELECT serial FROM texts WHERE {column} IN ({','.join('?' * len(some))})"
                rows += database.execute(
                    f"{_COMMITTED} AND serial IN ({wanted})", [self._state.next_serial, *some]
                )
        return [(row[0], row[1], self._packed(*row[1:])) for row in rows]

    def _all(self, database: sqlite3.Connection) -> Iterator[_Row]:
        count, last, removed = 0, -1, set(self.removed.tolist())
        for serial, id, expected, text in database.execute(_COMMITTED, [self._state.next_serial]):
            if serial <= last or serial in removed:
                raise damaged(self._path, f"the text with id {id!r} is out of place")
            count, last = count + 1, serial
            yield serial, id, self._packed(id, expected, text)
        if count != self._state.texts:
            raise damaged(self._path, "texts are missing from it")

    def _packed(self, id: Any, expected: int, text: str) -> bytes:
        if expected != checksum(id, text):
            raise damaged(self._path, f"the text with id {id!r} is altered")
        return f"[{json.dumps(id)},{text[1:]}".encode()
