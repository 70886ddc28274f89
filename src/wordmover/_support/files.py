"""The cache folder, file permissions, and atomic writes."""

import errno
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

CATALOG = "wordmover.sqlite"
EVERYONE = 0o666  # the permission bits that restrict nothing
STORED_FILE = re.compile(
    r"[0-9a-f]{32}\.(records|segment|vocabulary|spellings|counts|documents|arrays|wordmover-model)"
)
_INDEX_FILE = re.compile(rf"wordmover\.(sqlite|lock|queue|draft)(-journal)?|{STORED_FILE.pattern}")


def new_name() -> str:
    return uuid.uuid4().hex


def is_cache_off() -> bool:
    return os.environ.get("WORDMOVER_CACHE", "").lower() == "off"


def cache_folder(name: str) -> Path:
    """Return a folder for one kind of data that can be computed again. Only its owner can enter it.

    Raises OSError if it cannot be made, or if the cache is turned off.
    """
    if is_cache_off():
        raise PermissionError("The cache is turned off.")
    root = Path(os.environ.get("WORDMOVER_CACHE") or platformdirs.user_cache_dir("wordmover"))
    for folder in (root, root / name):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        with suppress(OSError):  # the folder may belong to another user, who shares it
            folder.chmod(0o700)
    return folder


def create_like(path: Path, original: Path | None) -> None:
    """Create an empty file. If `original` exists, the new file is at no moment more readable than it."""
    if original is None or not original.exists():
        path.touch(exist_ok=False)
        return
    path.touch(0o600, exist_ok=False)
    share_like(path, original)


def share_like(path: Path, original: Path) -> None:
    """Give a file or a folder the group and permissions of `original`, but keep it writable by its owner."""
    status = original.stat()
    mode = stat.S_IMODE(status.st_mode) & 0o666 | 0o600
    if hasattr(os, "chown") and path.stat().st_gid != status.st_gid:
        try:
            os.chown(path, -1, status.st_gid)
        except OSError:
            # The group is not the original's, so it gets no more access than other users have.
            mode &= ~0o070 | (mode & 0o007) << 3
    with suppress(OSError):  # some file systems have no modes
        if path.is_dir():
            mode |= (mode & 0o444) >> 2  # whoever may read a folder may also enter it
        path.chmod(mode)


def access_of(paths: Iterable[Path]) -> int:
    """Return the widest permission bits that a copy of these files and folders may have."""
    if not hasattr(os, "getegid"):  # Windows has no such modes
        return EVERYONE
    access = EVERYONE
    for path in paths:
        with suppress(OSError):  # an unreachable file is not copied, so it restricts nothing
            status = path.stat()
            if not status.st_mode & stat.S_IROTH:
                is_for_our_group = status.st_mode & stat.S_IRGRP and status.st_gid == os.getegid()
                access &= 0o660 if is_for_our_group else 0o600
    return access


def restrict(path: Path, access: int) -> None:
    """Remove from a file or a folder any permissions beyond `access`."""
    # The special bits are kept, and so is the execute bit wherever reading is allowed.
    allowed = 0o7000 | access | (access & 0o444) >> 2
    with suppress(OSError):  # some file systems have no modes
        path.chmod(stat.S_IMODE(path.stat().st_mode) & allowed)


def check_index_folder(folder: Path) -> None:
    """Raise FileExistsError unless the folder is new, empty or an index."""
    if folder.exists() and not (folder / CATALOG).is_file():
        if not folder.is_dir():
            raise FileExistsError(f"{folder} is a file. An index needs a folder of its own.")
        if not all(_INDEX_FILE.fullmatch(path.name) for path in folder.iterdir()):
            raise FileExistsError(
                f"{folder} holds other files and is not an index. Choose a new or empty folder."
            )


def refuse_part_of_index(path: Path) -> None:
    real = path.resolve()
    for part in (real, real.parent):
        if _INDEX_FILE.fullmatch(part.name) and part.with_name(CATALOG).is_file():
            raise FileExistsError(
                f"Cannot write {path}: it is part of the index {part.parent}. Use another name."
            )


def sync(path: Path) -> None:
    """Force a file, or a folder's list of files, onto the disk."""
    if os.name == "nt" and path.is_dir():  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        _flush(descriptor)
    except OSError as error:  # some network and virtual disks cannot sync a folder
        if not (path.is_dir() and error.errno in (errno.EINVAL, errno.ENOTSUP, errno.EBADF)):
            raise
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":  # there, fsync leaves the data in the drive's own cache
        import fcntl

        with suppress(OSError):  # a network disk may not support this call
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def is_scratch_for(name: str, path: Path) -> bool:
    """Whether a killed `replacing` of the path could have left a file of this name."""
    return re.fullmatch(rf"\.[0-9a-f]{{12}}\.{re.escape(path.name)}", name) is not None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    refuse_part_of_index(path)
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise FileExistsError(f"Cannot write {path}: it is not a regular file.")
    scratch = path.with_name(f".{new_name()[:12]}.{path.name}")
    try:
        create_like(scratch, path)
        yield scratch
        sync(scratch)
        if path.exists():
            shutil.copymode(path, scratch)
        try:
            scratch.replace(path)
        except PermissionError:  # on Windows, while Excel or another program has the file open
            spare = scratch.rename(path.with_name(f"new-{new_name()[:4]}-{path.name}"))
            raise PermissionError(
                f"Cannot replace {path}, which may be open in another program. The result is in {spare.name}."
            ) from None
    finally:
        scratch.unlink(missing_ok=True)
