"""The scratch memory of the kernels: one workspace a thread, reused from solve to solve."""

import threading
from typing import Any, NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._transport.kernels.duals import Duals
from wordmover._transport.kernels.simd import SINGLES
from wordmover._transport.kernels.tree import Tree

_KEPT_CELLS, _KEPT_NODES = 1 << 22, 1 << 14  # untouched pages cost nothing
_thread = threading.local()


class Workspace(NamedTuple):
    tree: Tree
    duals: Duals
    cost: Floats  # scaled to [0, 1]; the longer side gives the rows
    mass: Floats  # by node
    left: Floats  # by node: the mass not yet placed
    carry: Floats  # by node: the rounding error of `left`
    origin: Array  # by node: its number in the caller's problem


def aligned(count: int, dtype: Any) -> Array:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    array: Array = raw[start : start + size].view(dtype)
    return array


def workspace(cells: int, piles: int) -> Workspace:
    """Room for any problem with at most so many costs, and so many piles on its two sides together."""
    cells, nodes = cells + SINGLES * piles, piles + 2 * SINGLES
    if cells > _KEPT_CELLS or nodes > _KEPT_NODES:
        return _allocate(cells, nodes)
    if not hasattr(_thread, "workspace"):
        _thread.workspace = _allocate(_KEPT_CELLS, _KEPT_NODES)
    kept: Workspace = _thread.workspace
    return kept


def _allocate(cells: int, nodes: int) -> Workspace:
    def arrays(count: int, size: int, dtype: Any) -> list[Array]:
        return [aligned(size, dtype) for _ in range(count)]

    return Workspace._make(
        [
            Tree(*arrays(5, nodes, np.uint32), *arrays(2, nodes, np.float64)),
            Duals(*arrays(2, cells, np.float32), *arrays(6, nodes, np.float32)),
            *arrays(1, cells, np.float64),
            *arrays(3, nodes, np.float64),
            *arrays(1, nodes, np.uint32),
        ]
    )
