"""The cache folder, and files that appear whole or not at all."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """Where to keep one kind of data that can be computed again. The folder may not exist yet."""
    return Path(os.environ.get("WORDMOVER_CACHE") or platformdirs.user_cache_dir("wordmover")) / name


def sync(path: Path) -> None:
    """Force a file, or a folder's list of files, onto the disk."""
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:  # some network and virtual disks cannot sync a folder
        if not (path.is_dir() and error.errno in (errno.EINVAL, errno.ENOTSUP, errno.EBADF)):
            raise
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise FileExistsError(f"Cannot write {path}: it is not a regular file.")
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield scratch
        sync(scratch)
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
