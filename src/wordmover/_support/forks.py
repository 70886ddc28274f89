"""Keeping forks out of SQLite: a child would inherit locks that only another thread can release."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_gate = threading.Condition()
_inside = 0


@contextmanager
def no_fork() -> Iterator[None]:
    """Make other threads' forks wait for the end of this short block."""
    global _inside
    with _gate:
        _inside += 1
    try:
        yield
    finally:
        with _gate:
            _inside -= 1
            _gate.notify_all()


def _close_gate() -> None:
    _gate.acquire()
    _gate.wait_for(lambda: not _inside)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_gate, after_in_parent=_gate.release, after_in_child=_gate.release)
