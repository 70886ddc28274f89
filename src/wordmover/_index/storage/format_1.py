"""The texts of an index of format 1, which are rows of its catalog."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wordmover._index.storage.catalog import Catalog, checksum, damaged, document_in, transaction
from wordmover._index.storage.record_file import RecordFile, Records, files_of
from wordmover._index.storage.records import Record, unpack
from wordmover._support.forks import cached_property
from wordmover._support.scheduler import batches


class Stale(Exception):
    """A writer has replaced the catalog that held these texts."""


class CatalogRecords(Records):
    """A search reads only the rows of its hits. Anything else first copies all rows into files in memory."""

    def __init__(self, path: Path, catalog: Catalog) -> None:
        self._path, self._state, self.removed = path, catalog.state, catalog.removed

    @cached_property
    def files(self) -> Sequence[RecordFile]:
        with transaction(self._path) as database:
            self._check_state(database)
            return list(files_of(self._all(database)))

    def at(self, serials: Sequence[int], names: Sequence[str]) -> list[Record]:
        if "files" in vars(self):
            return super().at(serials, names)
        found: dict[int, bytes] = {}
        with transaction(self._path) as database:
            self._check_state(database)
            for some in batches(set(serials), 500):
                query = f"SELECT * FROM texts WHERE serial IN ({','.join('?' * len(some))})"
                found |= {row[0]: self._packed(*row[1:]) for row in database.execute(query, some)}
        if found.keys() != set(serials):
            raise damaged(self._path, "texts are missing from it")
        return unpack(map(found.__getitem__, serials), names)

    def _check_state(self, database: sqlite3.Connection) -> None:
        fields = json.loads(document_in(database, self._path, "state"))
        if (
            fields.pop("removed", None) != len(self.removed)
            or not fields.items() <= vars(self._state).items()
        ):
            raise Stale

    def _all(self, database: sqlite3.Connection) -> Iterator[tuple[int, Record]]:
        """Rows from the next serial on belong to a write that never committed."""
        rows = database.execute("SELECT * FROM texts WHERE serial < ?", [self._state.next_serial])
        count, last, removed = 0, -1, set(self.removed.tolist())
        for some in batches(rows, 1000):
            for row, record in zip(some, unpack(self._packed(*row[1:]) for row in some), strict=True):
                if row[0] <= last or row[0] in removed:
                    raise damaged(self._path, f"the text with id {record.id!r} is out of place")
                count, last = count + 1, row[0]
                yield last, record
        if count != self._state.texts:
            raise damaged(self._path, "texts are missing from it")

    def _packed(self, id: Any, expected: int, text: str) -> bytes:
        if expected != checksum(id, text):
            raise damaged(self._path, f"the text with id {id!r} is altered")
        return f"[{json.dumps(id)},{text[1:]}".encode()
