"""Long work reports its progress here. Nothing is shown unless the command has set a display."""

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
