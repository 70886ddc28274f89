"""Progress reporting. Unless the program has set a display, a long wait prints a notice to standard error."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_FIRST_NOTICE, _NEXT_NOTICES = 3.0, 30.0  # seconds

_display: ContextVar[Display | None] = ContextVar("display", default=None)
# Workers do not inherit the context of their caller, so these two are for the whole process.
_displays: list[Display] = []
_under_way: list["_Work"] = []  # outermost first


def progress(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Return a context manager that yields a function to call with each amount of work done."""
    return (_display.get() or _notices)(description, total)


@contextmanager
def show_progress(show: Display) -> Iterator[None]:
    """Return a context in which long work calls `show(description, total)`, where `total` may be None.

    That must return a context manager, which gives a function to call with each amount of work done. It takes
    the place of the notices that a wait of more than three seconds prints to standard error.
    """
    token = _display.set(show)
    _displays.append(show)
    try:
        yield
    finally:
        _displays.remove(show)
        _display.reset(token)


def say(notice: str) -> None:
    """Tell the user what they are waiting for. A closed standard error must not stop the work."""
    if sys.stderr and not os.environ.get("WORDMOVER_QUIET"):
        with suppress(OSError, ValueError):
            shown = "".join(each if each.isprintable() else "?" for each in notice)
            sys.stderr.write(f"wordmover: {shown}\n")
            sys.stderr.flush()


@dataclass(eq=False)
class _Work:
    description: str
    total: int | None
    done: int = 0
    ended: threading.Event | None = None  # None unless a thread prints notices for this work

    def advance(self, amount: int) -> None:
        self.done += amount

    def __str__(self) -> str:
        share = f" ({100 * self.done // self.total}%)" if self.total and self.done else ""
        return self.description[:1].lower() + self.description[1:] + share


@contextmanager
def _notices(description: str, total: int | None) -> Iterator[Advance]:
    work = _Work(description, total)
    # A single item gets no watcher, since starting a thread would slow one query by about 10%.
    if total != 1 and not _displays and not any(each.ended for each in _under_way):
        work.ended = threading.Event()
        threading.Thread(target=_watch, args=(work.ended,), daemon=True).start()
    try:
        _under_way.append(work)
        yield work.advance
    finally:
        _under_way.remove(work)
        if work.ended:
            work.ended.set()


def _watch(ended: threading.Event) -> None:
    delay = _FIRST_NOTICE
    while not ended.wait(delay):
        if steps := {work.description: str(work) for work in list(_under_way)}:
            say(f"{': '.join(steps.values())}...")
        delay = _NEXT_NOTICES
