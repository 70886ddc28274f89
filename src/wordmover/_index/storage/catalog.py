"""The catalog: a small SQLite file that names the files of one committed state.

It is never changed in place. A write commits by renaming a new catalog over it, so there is no journal, and
no reader takes a lock. SQLite's own modes cannot give that: with a rollback journal a long reader holds up
the writers, and WAL needs a writable folder on a local disk.
"""

import errno
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from xxhash import xxh32_intdigest

from wordmover._support.arrays import Ints
from wordmover._support.errors import damaged
from wordmover._support.files import EVERYONE, new_name
from wordmover._support.forks import no_fork

FORMAT_VERSION = 4
STAMP_BYTES = 4096  # the length of a catalog's first page, which is different in every commit
_APPLICATION = int.from_bytes(b"WMov")
_SYSTEM_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")
_LOCK_WAIT = 60  # seconds; only a writer of format 1 locks a catalog

FileEntry = dict[str, Any]  # a file's name, and the type, shape and checksum of each of its arrays


@dataclass(frozen=True)
class State:
    identity: str = field(default_factory=new_name)  # changes when another index takes this one's place
    texts: int = 0
    next_serial: int = 0  # serial numbers count up, and are never reused
    next_id: int = 0
    id_type: str | None = None
    columns: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)  # the columns joined to make the texts, if several
    split: int | None = None  # the most words in a passage
    passage_columns: list[str] = field(default_factory=list)  # names of the document, start and end columns
    records: list[FileEntry] = field(default_factory=list)  # in the order of their serial numbers
    segments: list[FileEntry] = field(default_factory=list)
    vocabulary: FileEntry | None = None  # the vocabulary that the large segments share
    spellings: FileEntry | None = None  # its words; before format 4, they are in the vocabulary's file
    # Whether the index keeps the recipe's word counts in step with its texts. None until a write decides.
    fits_itself: bool | None = None
    counts: FileEntry | None = None  # the word counts, if the index fits itself
    changes: int = 0  # texts added or removed since the segments' weights were computed
    documents: FileEntry | None = None  # the `FolderState` of the folder that the index syncs with
    access: int = EVERYONE  # the permission bits of the source of the first texts

    @property
    def files(self) -> list[FileEntry]:
        others = self.vocabulary, self.spellings, self.counts, self.documents
        return [*self.records, *self.segments, *filter(None, others)]


class Catalog(NamedTuple):
    state: State
    removed: Ints = np.empty(0, np.int64)  # the sorted serials of removed texts that a file still holds
    mover: str = ""  # the saved recipe, as JSON
    version: int = FORMAT_VERSION


class Stale(Exception):
    """A writer has deleted or replaced something that a reader of an earlier state needs."""


def write_catalog(path: Path, catalog: Catalog) -> None:
    """Fill a new, empty file. Nobody reads it until it is renamed, so it needs no journal."""
    documents = {
        "state": json.dumps(vars(catalog.state)),
        "removed": json.dumps(catalog.removed.tolist()),
        "mover": catalog.mover,
    }
    rows = [(name, checksum(name, text), text) for name, text in documents.items()]
    # The schema is stored in the first page, which is the stamp. A random comment makes the stamp unique.
    script = f"""
        PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA page_size = {STAMP_BYTES}; BEGIN;
        PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT_VERSION};
        CREATE TABLE documents (/* {new_name()} */ name TEXT, checksum INTEGER, json TEXT);
    """
    try:
        with no_fork, closing(sqlite3.connect(uri_of(path), uri=True, isolation_level=None)) as database:
            database.executescript(script)
            database.executemany("INSERT INTO documents VALUES (?, ?, ?)", rows)
            database.execute("COMMIT")
    except sqlite3.OperationalError as error:
        code = errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO
        raise OSError(code, str(error).capitalize(), str(path)) from None


def read_catalog(path: Path) -> Catalog:
    with transaction(path) as database:
        return catalog_in(database, path)


def catalog_in(database: sqlite3.Connection, path: Path) -> Catalog:
    version = _version_in(database, path)
    fields = json.loads(document_in(database, path, "state"))
    if version == 1:
        removed = _removed_in_format_1(database, path, fields.pop("removed", None))
    else:
        removed = np.array(json.loads(document_in(database, path, "removed")), np.int64)
    return Catalog(State(**fields), removed, document_in(database, path, "mover"), version)


def document_in(database: sqlite3.Connection, path: Path, name: str) -> str:
    row = database.execute("SELECT checksum, json FROM documents WHERE name = ?", [name]).fetchone()
    if not row or row[0] != checksum(name, row[1]):
        raise damaged(path, f"its record {name!r} is missing or altered")
    return str(row[1])


def _version_in(database: sqlite3.Connection, path: Path) -> int:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        raise damaged(path, "it is not a wordmover catalog")
    if (version := int(database.execute("PRAGMA user_version").fetchone()[0])) > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this wordmover reads up to {FORMAT_VERSION}. "
            "Upgrade wordmover to open it."
        )
    return version


def _removed_in_format_1(database: sqlite3.Connection, path: Path, count: int | None) -> Ints:
    rows = database.execute("SELECT serial FROM removed").fetchall()
    is_alive = database.execute("SELECT 1 FROM removed CROSS JOIN texts USING (serial)").fetchone()
    if len(set(rows)) != count or is_alive:
        raise damaged(path, "its list of removed texts is altered")
    return np.sort(np.array(rows, np.int64).ravel())


def verify_catalog(path: Path) -> None:
    with transaction(path) as database:
        catalog_in(database, path)
        (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise damaged(path, verdict)


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """Read a catalog. SQLite's errors become errors that name the file."""
    try:
        with no_fork, closing(sqlite3.connect(uri_of(path), timeout=_LOCK_WAIT, uri=True)) as database:
            database.execute("BEGIN")
            yield database
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # the message may quote damaged bytes
        raise _translated_error(path, error) from None


def uri_of(path: PurePath) -> str:
    """Return the path as a URI for SQLite.

    `Path.as_uri` would put the server of a Windows network path in the URI's authority, which SQLite rejects.
    """
    # With write access, if we have it, SQLite can roll back a journal left by a killed writer of format 1.
    return f"file:{quote(os.fsencode(path), safe='')}?mode=rw"


def journal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-journal")


def _translated_error(path: Path, error: Exception) -> Exception:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith("SQLITE_BUSY"):
        return TimeoutError(f"{path} is locked by another program.")
    if not code.startswith(_SYSTEM_FAULTS):
        return damaged(path, error)
    if journal_of(path).exists():
        return PermissionError(
            f"A write to {path.parent} was interrupted, and undoing it needs write access. "
            f"Ask a user who has that to run `wordmover index verify {path.parent}`, "
            "or copy the whole folder and open the copy."
        )
    return OSError(f"Cannot read {path}: {error}.")


def checksum(key: object, text: object) -> int:
    return xxh32_intdigest(f"{key!a} {text}".encode())
