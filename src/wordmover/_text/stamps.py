"""A quick sign that a large file is no longer what it was."""

from pathlib import Path

from xxhash import xxh3_64_hexdigest


def stamp(path: Path) -> str:
    """Both times count: a copy can keep the time of change, and on Windows ctime is the time of creation."""
    status = path.stat()
    with path.open("rb") as file:
        head = file.read(1 << 16)  # some file systems' clocks are too coarse to show a quick rewrite
    return xxh3_64_hexdigest(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}".encode() + head)
