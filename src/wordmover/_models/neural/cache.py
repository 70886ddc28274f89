"""A disk cache of what a transformer has computed. Errors in reading or writing it are ignored.

Keys are users' words, so only their hashes are stored, in a file that only its owner can read.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from xxhash import xxh3_128_digest

from wordmover._support.files import cache_folder
from wordmover._support.forks import no_fork
from wordmover._support.scheduler import batches

_MOST_BYTES = 1_000_000_000  # for one model's file, or about 480,000 words of the default model
_INSERT = "INSERT OR REPLACE INTO cache VALUES (?, ?)"
_DROP_OLDEST_TENTH = """DELETE FROM cache WHERE rowid IN
    (SELECT rowid FROM cache ORDER BY rowid LIMIT (SELECT count(*) / 10 + 1 FROM cache))"""
_LONG_NUMBER = re.compile(r"(?:\d\D?){7}")


def may_be_cached(word: str) -> bool:
    """Exclude long numbers: a card or phone number could be recovered from its hash by brute force."""
    return _LONG_NUMBER.search(word) is None


def recall(name: str, keys: Iterable[str]) -> dict[str, bytes]:
    """The values that the cache of this name has for these keys."""
    found: dict[str, bytes] = {}
    with suppress(OSError, sqlite3.Error), _database(name) as database:
        by_hash = {_hash(key): key for key in keys}
        # Sorted keys follow the order of SQLite's index, so each of its pages is read only once.
        for digests in batches(sorted(by_hash), 500):
            placeholders = ",".join("?" * len(digests))
            rows = database.execute(f"SELECT key, value FROM cache WHERE key IN ({placeholders})", digests)
            found.update((by_hash[digest], value) for digest, value in rows)
    return found


def remember(name: str, values: Mapping[str, bytes]) -> None:
    """Store values. A full cache first drops its oldest tenth."""
    rows = [(_hash(key), value) for key, value in values.items()]
    with suppress(OSError, sqlite3.Error), _database(name) as database:
        (page_size,) = database.execute("PRAGMA page_size").fetchone()
        database.execute(f"PRAGMA max_page_count = {_MOST_BYTES // page_size}")
        try:
            with database:
                database.executemany(_INSERT, rows)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise
            with database:
                database.execute(_DROP_OLDEST_TENTH)
            with database:
                database.executemany(_INSERT, rows)


def _hash(key: str) -> bytes:
    return xxh3_128_digest(key.encode(errors="surrogatepass"))


@contextmanager
def _database(name: str) -> Iterator[sqlite3.Connection]:
    """Open a new connection for each use, since a SQLite connection does not survive a fork."""
    path = cache_folder("models") / f"{name}.sqlite"
    if not path.exists():
        path.touch(0o600)
        # Delete the caches of version 0.1.0, which stored users' words as plain text.
        for old_cache in path.parent.with_name("transformers").glob("*.sqlite"):
            old_cache.unlink()
    with no_fork, closing(sqlite3.connect(path, timeout=2)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS cache (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
        yield database
