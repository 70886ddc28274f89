"""The migration from format 1, whose texts are rows of its catalog.

They become files of records in memory when the index is opened, and its first write stores those.
"""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from wordmover._index.storage.catalog import Catalog, Stale, catalog_in, checksum, transaction
from wordmover._index.storage.record_file import RecordFile, files_of
from wordmover._index.storage.records import Record, unpack
from wordmover._support.errors import damaged
from wordmover._support.progress import progress
from wordmover._support.scheduler import batches


def migrated_records(path: Path, catalog: Catalog) -> list[RecordFile]:
    with transaction(path) as database, progress("Reading format 1", catalog.state.texts) as advance:
        if catalog_in(database, path).state != catalog.state:
            raise Stale

        def records() -> Iterator[tuple[int, Record]]:
            for rows in batches(_rows(database, path, catalog), 1000):
                serials, packed = zip(*rows, strict=True)
                yield from zip(serials, unpack(packed), strict=True)
                advance(len(rows))

        return list(files_of(records()))


def _rows(database: sqlite3.Connection, path: Path, catalog: Catalog) -> Iterator[tuple[int, bytes]]:
    count = 0
    last = -1
    removed = set(catalog.removed.tolist())
    # Later rows are those of a write that never committed.
    committed = database.execute("SELECT * FROM texts WHERE serial < ?", [catalog.state.next_serial])
    for serial, id, expected, text in committed:
        if serial <= last or serial in removed or expected != checksum(id, text):
            raise damaged(path, f"the text with id {id!r} is altered")
        count += 1
        last = serial
        yield serial, f"[{json.dumps(id)},{text[1:]}".encode()
    if count != catalog.state.texts:
        raise damaged(path, "texts are missing from it")
