"""Keeping a forked child from inheriting a lock that only another thread can release."""

import functools
import logging  # noqa: F401 - see the fork hook at the end of this file
import os
import sys
import threading
import time
from collections import deque
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

__all__ = ["cached_property", "no_fork", "note_worker"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """As in Python 3.12, with no lock. In 3.11, all instances of a class share one."""

        def __init__(self, function):
            super().__init__(function)
            self.lock = nullcontext()


_gate = threading.Lock()  # held during a fork, so that no `no_fork` block can start
_open_blocks: list[None] = []  # one item per running `no_fork` block; append and pop are atomic
_workers = deque[threading.Thread](maxlen=1024)  # the most recent worker threads


class _NoFork:
    """Makes other threads' forks wait for the end of a block, such as a use of SQLite."""

    def __enter__(self) -> None:
        with _gate:
            _open_blocks.append(None)

    def __exit__(self, *_: object) -> None:
        _open_blocks.pop()


no_fork = _NoFork()


def note_worker() -> None:
    """Register this thread, so that a fork soon after it ends waits until it has fully exited."""
    _workers.append(threading.current_thread())


def _await_workers() -> None:
    """Wait for finished workers to exit.

    A joined thread may still be running its libraries' destructors, and in PyTorch's MKL those hold a lock.
    """
    deadline = time.monotonic() + 1  # a timeout, since another thread may have reused a worker's id
    for worker in _workers.copy():
        task = Path(f"/proc/self/task/{worker.native_id}")
        while not worker.is_alive() and task.exists() and time.monotonic() < deadline:
            time.sleep(0.0001)


def _close_gate() -> None:
    _await_workers()
    while _gate.acquire() and _open_blocks:
        _gate.release()  # a thread in a `no_fork` block may need to enter a nested one
        time.sleep(0.0001)


# Hooks run before a fork in reverse order of registration. `logging` is imported above so that its hook takes
# its lock only after this one has finished waiting for threads, which may need that lock.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_gate, after_in_parent=_gate.release, after_in_child=_gate.release)
