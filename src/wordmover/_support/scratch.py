"""The kernels' working memory. It is kept between calls, since fresh pages cost more than a small job."""

from collections import defaultdict
from collections.abc import Callable
from operator import le
from typing import Any, Generic, TypeVar

import numpy as np

from wordmover._support.arrays import Array

Workspace = TypeVar("Workspace", bound=tuple[Any, ...])

_KEPT_BYTES = 300_000_000  # the largest workspace that is kept for reuse
_IDLE_BYTES = 1_000_000_000  # the budget for all idle workspaces of one kind
# For each allocator, its idle workspaces as (workspace, sizes, bytes).
_idle: defaultdict[object, list[tuple[Any, tuple[int, ...], int]]] = defaultdict(list)


def aligned(count: int, dtype: Any) -> Array:
    """Return an empty array that starts on a cache line, so that no SIMD vector straddles two lines."""
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    array: Array = raw[start : start + size].view(dtype)
    return array


class Borrowed(Generic[Workspace]):
    """A context manager that lends a workspace from `allocate`, of at least these sizes."""

    def __init__(self, allocate: Callable[..., Workspace], *sizes: int) -> None:
        self._idle = _idle[allocate]
        try:
            self._held = self._idle.pop()
        except IndexError:
            self._held = (), sizes, 0
        workspace, had, _ = self._held
        if not (workspace and all(map(le, sizes, had))):
            # Grow to fit both the old sizes and the new. If that is too large to keep, fit only the new.
            for wanted in (tuple(map(max, sizes, had)), sizes):
                workspace = allocate(*wanted)
                size = _bytes_in(workspace)
                self._held = workspace, wanted, size
                if size <= _KEPT_BYTES:
                    break

    def __enter__(self) -> Workspace:
        workspace: Workspace = self._held[0]
        return workspace

    def __exit__(self, *_: object) -> None:
        _, _, size = self._held
        if size <= min(_KEPT_BYTES, _IDLE_BYTES // (len(self._idle) + 1)):
            self._idle.append(self._held)


def _bytes_in(part: Any) -> int:
    return sum(map(_bytes_in, part)) if isinstance(part, tuple) else getattr(part, "nbytes", 0)
