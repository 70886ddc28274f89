"""Keeping a forked child from inheriting a lock that only another thread can release."""

import functools
import logging  # noqa: F401 - so that a fork takes its lock only after waiting here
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


_gate, _inside = threading.Lock(), list[None]()
_workers = deque[threading.Thread](maxlen=1024)  # the latest


class _NoFork:
    """Makes other threads' forks wait for the end of a block, such as a use of SQLite."""

    def __enter__(self) -> None:
        with _gate:
            _inside.append(None)

    def __exit__(self, *_: object) -> None:
        _inside.pop()


no_fork = _NoFork()


def note_worker() -> None:
    """Make a fork that comes just after this thread's work wait until the thread is really gone."""
    _workers.append(threading.current_thread())


def _await_workers() -> None:
    """A joined thread may still run its libraries' destructors, and in PyTorch's MKL those hold a lock."""
    deadline = time.monotonic() + 1  # its number may have passed to another thread
    for worker in _workers.copy():
        task = Path(f"/proc/self/task/{worker.native_id}")
        while not worker.is_alive() and task.exists() and time.monotonic() < deadline:
            time.sleep(0.0001)


def _close_gate() -> None:
    _await_workers()
    while _gate.acquire() and _inside:
        _gate.release()  # a thread that is inside may need to enter once more
        time.sleep(0.0001)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_gate, after_in_parent=_gate.release, after_in_child=_gate.release)
