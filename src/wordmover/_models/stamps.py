"""Detecting that a large file has changed, without reading all of it."""

from pathlib import Path

from xxhash import xxh3_64_hexdigest


def stamp(path: Path) -> str:
    """Hash a file's size, mtime, ctime and first bytes.

    Both times are needed: a copy can preserve mtime, and on Windows ctime is the time of creation.
    """
    status = path.stat()
    with path.open("rb") as file:
        head = file.read(1 << 16)  # some file systems' clocks are too coarse to show a quick rewrite
    return xxh3_64_hexdigest(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode() + head)
