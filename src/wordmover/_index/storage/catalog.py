"""The SQLite catalog: ids, texts and columns, and the state whose update commits a write.

A text has a serial number, which counts up and is never reused. Rows from `state.next_serial` on belong
to a write that has not committed, and no reader sees them. So a long write can insert in many short
transactions, and keeps no reader waiting.
"""

import json
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xxhash import xxh32_intdigest

from wordmover._index.storage.records import Record, cell_key, pack, unpack
from wordmover._support.arrays import Ints
from wordmover._support.errors import DamageError
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches

FORMAT_VERSION = 2
_APPLICATION = int.from_bytes(b"WMov")
_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    "CREATE TABLE documents (name TEXT PRIMARY KEY, checksum INTEGER, json TEXT)",
    "CREATE TABLE texts (serial INTEGER PRIMARY KEY, id UNIQUE, checksum INTEGER, json TEXT)",
    "CREATE TABLE cells (name TEXT, value TEXT, serial INTEGER,"
    " PRIMARY KEY (name, value, serial)) WITHOUT ROWID",
    "CREATE TABLE removed (serial INTEGER PRIMARY KEY)",
)
_SYSTEM_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")


def new_name() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class State:
    identity: str = field(default_factory=new_name)  # changes when another index takes this one's place
    texts: int = 0
    removed: int = 0  # texts that segments still hold
    next_serial: int = 0
    next_id: int = 0
    id_type: str | None = None
    columns: list[str] = field(default_factory=list)
    segments: list[dict[str, Any]] = field(default_factory=list)
    vocabulary: dict[str, Any] | None = None  # that the large segments share

    @property
    def files(self) -> list[dict[str, Any]]:
        return [*self.segments, self.vocabulary] if self.vocabulary else self.segments


class Damage(Exception):
    """The catalog contradicts itself."""


def named_fault(name: object, error: Exception) -> Exception:
    """SQLite's error, or `Damage`, as an error that names the file."""
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith("SQLITE_BUSY"):
        return TimeoutError(f"{name} is locked by another program.")
    return (
        OSError(f"Cannot use {name}: {error}.") if code.startswith(_SYSTEM_FAULTS) else damaged(name, error)
    )


def damaged(name: object, cause: object) -> DamageError:
    return DamageError(f"{name} is damaged: {cause}. Restore it from a copy, or build the index again.", name)


class Catalog:
    """The queries, inside one transaction."""

    def __init__(self, connection: sqlite3.Connection, may_be_damaged: bool) -> None:
        self._may_be_damaged = may_be_damaged
        self._run, self._run_each = connection.execute, connection.executemany

    def create(self) -> State:
        for statement in _SCHEMA:
            self._run(statement)
        self.commit(state := State())
        return state

    def version(self) -> int:
        if self._run("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise Damage("it is no wordmover catalog")
        return int(self._run("PRAGMA user_version").fetchone()[0])

    def document(self, name: str) -> str:
        row = self._run("SELECT checksum, json FROM documents WHERE name = ?", [name]).fetchone()
        if not row or row[0] != _checksum(name, row[1]):
            raise Damage(f"its {name} record is missing or altered")
        return str(row[1])

    def put_document(self, name: str, value: Any) -> None:
        text = json.dumps(value)
        self._run("REPLACE INTO documents VALUES (?, ?, ?)", [name, _checksum(name, text), text])

    def state(self) -> State:
        return State(**json.loads(self.document("state")))

    def commit(self, state: State) -> None:
        """The version changes in the same transaction, so a migration is atomic."""
        self._run(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.put_document("state", vars(state))

    def insert(self, first_serial: int, rows: Sequence[Record]) -> None:
        packed = ((serial, row.id, pack(row)) for serial, row in enumerate(rows, first_serial))
        try:
            self._run_each(
                "INSERT INTO texts VALUES (?, ?, ?, ?)", ((s, i, _checksum(i, p), p) for s, i, p in packed)
            )
        except sqlite3.IntegrityError:
            (done,) = self._run("SELECT count(*) FROM texts WHERE serial >= ?", [first_serial]).fetchone()
            raise ValueError(
                f"The id {rows[done][0]!r} is repeated, in these texts or from the index."
            ) from None
        cells = (cell for serial, row in enumerate(rows, first_serial) for cell in _cells(serial, row[2]))
        self._run_each("INSERT INTO cells VALUES (?, ?, ?)", cells)

    def discard_uncommitted(self, state: State) -> None:
        if self._run("DELETE FROM texts WHERE serial >= ?", [state.next_serial]).rowcount:
            self._run("DELETE FROM cells WHERE serial >= ?", [state.next_serial])

    def delete(self, records: dict[int, Record]) -> None:
        self._run_each("DELETE FROM texts WHERE serial = ?", zip(records))
        cells = (cell for serial, record in records.items() for cell in _cells(serial, record.columns))
        self._run_each("DELETE FROM cells WHERE name = ? AND value = ? AND serial = ?", cells)

    def change_removed(self, old: Ints, new: Ints) -> None:
        self._run_each("INSERT INTO removed VALUES (?)", zip(np.setdiff1d(new, old).tolist()))
        self._run_each("DELETE FROM removed WHERE serial = ?", zip(np.setdiff1d(old, new).tolist()))

    def removed(self, state: State) -> Ints:
        serials = self._numbers("SELECT serial FROM removed", [])
        alive = self._numbers("SELECT serial FROM removed CROSS JOIN texts USING (serial)", [])
        if len(serials) != state.removed or len(alive):
            raise Damage("its list of removed texts is altered")
        return serials

    def records(self, serials: Iterable[int], names: Sequence[str]) -> dict[int, Record]:
        """Those of the texts that exist."""
        rows = self._among("SELECT * FROM texts WHERE serial", serials)
        for _, id, checksum, text in rows if self._may_be_damaged else ():
            if checksum != _checksum(id, text):
                raise Damage(f"the text with id {id!r} is altered")
        found, ids, _, packed = zip(*rows, strict=True) if rows else [()] * 4
        return dict(zip(found, unpack(ids, packed, names), strict=True))

    def serials_of(self, ids: Sequence[Id], state: State) -> list[int]:
        found = dict(
            self._among(f"SELECT id, serial FROM texts WHERE serial < {state.next_serial:d} AND id", ids)
        )
        for id in ids:
            if id not in found:
                raise KeyError(f"No text has the id {id!r}.")
        return [found[id] for id in ids]

    def ids(self, state: State) -> dict[int, Id]:
        """Every text's id by its serial, in order."""
        return dict(
            self._run("SELECT serial, id FROM texts WHERE serial < ? ORDER BY serial", [state.next_serial])
        )

    def having(self, name: str, key: str | None) -> Ints:
        """The texts with this value in a column; for None, those with no value."""
        if key is None:
            return self._numbers(
                "SELECT serial FROM texts EXCEPT SELECT serial FROM cells WHERE name = ?", [name]
            )
        return self._numbers("SELECT serial FROM cells WHERE name = ? AND value = ?", [name, key])

    def verify(self, state: State) -> None:
        (verdict,) = self._run("PRAGMA integrity_check(1)").fetchone()
        serials = self.ids(state)
        if verdict != "ok" or len(serials) != state.texts:
            raise Damage(verdict if verdict != "ok" else "texts are missing")
        stored = self._run("SELECT * FROM cells WHERE serial < ?", [state.next_serial])
        balance = sum(map(hash, stored))
        for some in batches(serials, 10_000):
            for serial, record in self.records(some, state.columns).items():
                balance -= sum(map(hash, _cells(serial, record.columns)))
        if balance:
            raise Damage("its table of cells does not match the texts' columns")

    def _among(self, query: str, values: Iterable[Id]) -> list[Any]:
        rows = []
        for some in batches(values, 500):
            rows += self._run(f"{query} IN ({','.join('?' * len(some))})", some).fetchall()
        return rows

    def _numbers(self, query: str, values: list[str]) -> Ints:
        (listed,) = self._run(f"SELECT group_concat(serial) FROM ({query})", values).fetchone()
        return np.fromstring(listed or "", np.int64, sep=",")  # three times as fast as fetching the rows


def _checksum(key: object, text: object) -> int:
    return xxh32_intdigest(f"{key!a} {text}".encode())


def _cells(serial: int, columns: dict[str, Any]) -> Iterator[tuple[str, str, int]]:
    return ((name, cell_key(value), serial) for name, value in columns.items() if value is not None)
