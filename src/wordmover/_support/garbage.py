"""Sparing a long job the garbage collector's passes over the whole heap."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_PASSES = 500  # over younger objects, for each full one; Python's own number is 10


@contextmanager
def fewer_full_collections() -> Iterator[None]:
    """Batches of words outlive the young generations, and so set off full passes that find nothing.

    Those took a tenth of a large match's time. Young cycles are still collected as usual.
    """
    young, middle, old = gc.get_threshold()
    if not 0 < old < _PASSES:  # another job has raised it and will put it back, or this Python has none
        yield
        return
    gc.set_threshold(young, middle, _PASSES)
    passes = gc.get_count()[2]
    try:
        yield
    finally:
        gc.set_threshold(*gc.get_threshold()[:2], old)
        if gc.get_count()[2] != passes:
            # If a full pass is due, allocating starts it now, and not during some later query.
            _ = [[number] for number in range(2 * min(young, 10_000))]
