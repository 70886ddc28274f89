"""Keeping forks out of SQLite: a child would inherit locks that only another thread can release."""

import os
import threading
import time

_gate, _inside = threading.Lock(), list[None]()


class _NoFork:
    """Makes other threads' forks wait for the end of a short block."""

    def __enter__(self) -> None:
        with _gate:
            _inside.append(None)

    def __exit__(self, *_: object) -> None:
        _inside.pop()


no_fork = _NoFork()


def _close_gate() -> None:
    while _gate.acquire() and _inside:
        _gate.release()  # a thread that is inside may need to enter once more
        time.sleep(0.0001)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_gate, after_in_parent=_gate.release, after_in_child=_gate.release)
