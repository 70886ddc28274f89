"""What a transformer has computed before, on disk. A cache that cannot be read or written only costs time."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from wordmover._support.files import cache_folder
from wordmover._support.forks import no_fork
from wordmover._support.scheduler import batches


def recall(name: str, keys: Iterable[str]) -> dict[str, bytes]:
    """The values that the cache of this name has for these keys."""
    found: dict[str, bytes] = {}
    with suppress(OSError, sqlite3.Error, UnicodeError), _database(name) as database:
        for some in batches(keys, 500):
            marks = ",".join("?" * len(some))
            found.update(database.execute(f"SELECT key, value FROM cache WHERE key IN ({marks})", some))
    return found


def remember(name: str, values: Mapping[str, bytes]) -> None:
    with suppress(OSError, sqlite3.Error, UnicodeError), _database(name) as database, database:
        database.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?)", values.items())


@contextmanager
def _database(name: str) -> Iterator[sqlite3.Connection]:
    """A connection for one use, since SQLite's do not survive a fork."""
    folder = cache_folder("transformers")
    folder.mkdir(parents=True, exist_ok=True)
    with no_fork, closing(sqlite3.connect(folder / f"{name}.sqlite", timeout=2)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value BLOB NOT NULL)")
        yield database
