"""Locks between processes: the write lock, and the shared locks that protect a long job's files."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LOCK, QUEUE = "wordmover.lock", "wordmover.queue"
_WRITER_WAIT, _POLL = 10, 0.005  # seconds


@contextmanager
def writers_turn(folder: Path, progress: Callable[[], object]) -> Iterator[None]:
    """Take the write lock. Keep waiting for as long as `progress` shows that other writers are committing.

    The next writer holds a second lock while it waits, so one that has just finished cannot jump ahead of it.
    """
    import filelock

    def take(name: str) -> filelock.BaseFileLock:
        lock = filelock.FileLock(folder / name)
        while True:
            before = progress()
            with suppress(filelock.Timeout):
                lock.acquire(_WRITER_WAIT, _POLL)
                return lock
            if progress() == before:
                raise TimeoutError(f"Another program is writing to {folder}. Try again when it is done.")

    place_in_line = take(QUEUE)
    try:
        turn = take(LOCK)
    finally:
        place_in_line.release()
    try:
        yield
    finally:
        turn.release()


@contextmanager
def holding(paths: Iterable[Path]) -> Iterator[None]:
    """Keep writers from deleting these files. It needs no write access, and ends if the process dies.

    A memory map stays valid after its file is deleted, but an executor's workers open files by name.
    """
    with ExitStack() as stack:
        for path in paths:
            descriptor = stack.enter_context(path.open("rb", buffering=0)).fileno()
            if not stack.enter_context(_flock(descriptor, is_shared=True)) or not path.exists():
                raise FileNotFoundError(f"{path} was deleted.")
        yield


def delete_unless_held(path: Path) -> None:
    with ExitStack() as stack:
        # NFS locks only what is open for writing, and Windows deletes nothing that is open.
        if sys.platform != "win32":
            file = stack.enter_context(path.open("r+b" if os.access(path, os.W_OK) else "rb", buffering=0))
            if not stack.enter_context(_flock(file.fileno(), is_shared=False)):
                return
        path.unlink()


@contextmanager
def _flock(descriptor: int, is_shared: bool) -> Iterator[bool]:
    """Try to lock a file, and yield False if another lock conflicts. Yield True if flock is unsupported."""
    if sys.platform == "win32":
        yield True
        return
    import fcntl

    is_free = True
    owner = os.getpid()
    try:
        fcntl.flock(descriptor, fcntl.LOCK_NB | (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX))
    except OSError as error:
        is_free = not isinstance(error, BlockingIOError)
    try:
        yield is_free
    finally:
        # Unlock explicitly, since closing leaves the lock held while a forked child has the descriptor.
        if owner == os.getpid():
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
