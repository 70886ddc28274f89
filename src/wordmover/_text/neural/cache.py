"""What a transformer has computed before, on disk. A cache that cannot be read or written only costs time."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from wordmover._support.files import cache_folder
from wordmover._support.forks import no_fork
from wordmover._support.scheduler import batches

_MOST_BYTES = 1_000_000_000  # of one model's file: about 480,000 words of the default model
_INSERT = "INSERT OR REPLACE INTO cache VALUES (?, ?)"
_DROP_OLDEST_TENTH = """DELETE FROM cache WHERE rowid IN
    (SELECT rowid FROM cache ORDER BY rowid LIMIT (SELECT count(*) / 10 + 1 FROM cache))"""


def recall(name: str, keys: Iterable[str]) -> dict[str, bytes]:
    """The values that the cache of this name has for these keys."""
    found: dict[str, bytes] = {}
    with suppress(OSError, sqlite3.Error, UnicodeError), _database(name) as database:
        for some in batches(keys, 500):
            marks = ",".join("?" * len(some))
            found.update(database.execute(f"SELECT key, value FROM cache WHERE key IN ({marks})", some))
    return found


def remember(name: str, values: Mapping[str, bytes]) -> None:
    """Store values. A full cache first drops its oldest tenth."""
    with suppress(OSError, sqlite3.Error, UnicodeError), _database(name) as database:
        (page,) = database.execute("PRAGMA page_size").fetchone()
        database.execute(f"PRAGMA max_page_count = {_MOST_BYTES // page}")
        try:
            with database:
                database.executemany(_INSERT, values.items())
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise
            with database:
                database.execute(_DROP_OLDEST_TENTH)
            with database:
                database.executemany(_INSERT, values.items())


@contextmanager
def _database(name: str) -> Iterator[sqlite3.Connection]:
    """A connection for one use, since SQLite's do not survive a fork."""
    path = cache_folder("transformers") / f"{name}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        if path.stat().st_size > _MOST_BYTES:  # written with no limit, and SQLite would not shrink it
            path.unlink()
    with no_fork, closing(sqlite3.connect(path, timeout=2)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
        yield database
