"""Long work reports its progress here. Nothing is shown unless a program has set a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Advance]:
    """Give a function to call with each amount of work done."""
    show = display.get()
    if show is None:
        yield lambda amount: None
    else:
        with show(description, total) as advance:
            yield advance


@contextmanager
def show_progress(show: Display) -> Iterator[None]:
    """Return a context in which long work calls `show(description, total)`, where `total` may be None.

    That must return a context manager, which gives a function to call with each amount of work done.
    """
    token = display.set(show)
    try:
        yield
    finally:
        display.reset(token)
