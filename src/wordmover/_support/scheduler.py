"""Running work on threads, or on the caller's executor, in a way that Ctrl-C can stop."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import numpy as np

from wordmover._support.arrays import Array
from wordmover._support.errors import positive_integer
from wordmover._support.forks import note_worker
from wordmover._support.progress import progress

Item = TypeVar("Item")
Output = TypeVar("Output")

LONG_CELLS = 500_000  # a transport problem this large is slow enough that Ctrl-C must be able to stop it
_TASKS_IN_FLIGHT = 32  # on an executor, whose number of workers we cannot know
_NEVER_HALTED = np.zeros(1, np.uint8)


class _Worker(threading.local):
    halt: Array = _NEVER_HALTED


_worker = _Worker()


def thread_count(threads: int | None) -> int:
    """Check a `threads` option; None means every core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return positive_integer("threads", threads)


def halt_flag() -> Array:
    """Return the one-byte flag that kernels on this thread poll. It is set to cancel their work."""
    return _worker.halt


class HaltedError(Exception):
    """The caller has cancelled this work."""


def check_halt() -> None:
    """Raise HaltedError if this thread's work is cancelled. Long Python loops call it; kernels poll."""
    if _worker.halt[0]:
        raise HaltedError


@contextmanager
def watching(halt: Array) -> Iterator[None]:
    """Use `halt` as this thread's halt flag in the block, so that one task can be cancelled by itself."""
    before = _worker.halt
    _worker.halt = halt
    try:
        yield
    finally:
        _worker.halt = before


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Scheduler(NamedTuple):
    """Where the tasks of one call run: on this many threads, or else on the user's executor."""

    threads: int
    executor: Executor | None = None

    @property
    def is_remote(self) -> bool:
        """Whether tasks are pickled, and so should be large and carry only what they need."""
        return self.executor is not None

    def map(
        self, function: Callable[[Item], Output], tasks: Iterable[Item], long: bool = False
    ) -> Iterator[Output]:
        if self.executor is not None:
            return _submit_each(self.executor, function, tasks, _TASKS_IN_FLIGHT)
        return run_each(function, tasks, self.threads, long=long)


def run_each(
    function: Callable[[Item], Output], items: Iterable[Item], threads: int, *, long: bool = False
) -> Iterator[Output]:
    """Yield `function(item)` for each item in order, taking items only as workers need them.

    Compiled code cannot see Ctrl-C, so `long` items run on a worker even when there is just one.
    The pool lives for one call, so a forked child never inherits a dead one.
    """
    rest = iter(items)
    first = list(islice(rest, min(threads, 2)))
    if halt_flag() is not _NEVER_HALTED or (len(first) < 2 and not long):
        yield from map(function, chain(first, rest))
        return
    halt = np.zeros(1, np.uint8)
    with progress("Solving") if long else nullcontext(), shared_pool(threads, halt) as pool:
        try:
            yield from _submit_each(pool, function, chain(first, rest), 4 * threads)
        finally:
            halt[0] = 1


def shared_pool(threads: int, halt: Array | None = None) -> ThreadPoolExecutor:
    """Return a pool whose tasks start no threads of their own, so that `threads` bounds the total."""
    flag = np.zeros(1, np.uint8) if halt is None else halt

    def start() -> None:
        _worker.halt = flag
        note_worker()

    return ThreadPoolExecutor(threads, initializer=start)


def run_one(function: Callable[[], Output], *, long: bool) -> Output:
    """Call a function, on a worker if it may run for long."""
    if not long:
        return function()
    (result,) = run_each(lambda call: call(), [function], 1, long=True)
    return result


def _submit_each(
    executor: Executor, function: Callable[[Item], Output], items: Iterable[Item], in_flight: int
) -> Iterator[Output]:
    pending: deque[Future[Output]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= in_flight:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
