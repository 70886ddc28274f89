"""All pairs of texts, a tile at a time."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.files import replacing
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._transport.bags import Bags, measure, slices, take
from wordmover._transport.metrics import Metric

# The number of words along a tile's side. An executor's tile is larger, to outweigh the cost of sending it.
_LOCAL_SIDE, _REMOTE_SIDE = 3_000, 6_000
_PER_TEXT = 15  # added to each text's word count, so that short texts still make enough tiles for all threads


class _Tile(NamedTuple):
    rows: slice
    columns: slice
    left: Bags
    right: Bags
    on_diagonal: bool


Tiles = Iterator[tuple[slice, slice, Floats]]


def tiles(left: Bags, right: Bags | None, metric: Metric, scheduler: Scheduler) -> Tiles:
    """Yield each tile's rows, columns and distances.

    Without `right`, `left` is compared with itself, and a symmetric metric solves each pair only once.
    """
    is_mirrored = right is None and metric.symmetric
    right = right or left
    side = _REMOTE_SIDE if scheduler.is_remote else _LOCAL_SIDE
    parts = (slices(np.diff(bags.starts) + _PER_TEXT, side) for bags in (left, right))
    tasks = (
        _Tile(rows, columns, _block(left, rows), _block(right, columns), is_mirrored and rows == columns)
        for rows, columns in product(*parts)
        if columns.start >= rows.start or not is_mirrored
    )
    solved = scheduler.map(partial(_solve_tile, metric=metric), tasks)
    with progress("Comparing", (len(left.starts) - 1) * (len(right.starts) - 1)) as advance:
        for rows, columns, distances in solved:
            yield rows, columns, distances
            advance(distances.size)
            if is_mirrored and rows != columns:
                yield columns, rows, distances.T
                advance(distances.size)


def in_memory(parts: Tiles, shape: tuple[int, int]) -> Floats:
    matrix = np.empty(shape)
    for rows, columns, distances in parts:
        matrix[rows, columns] = distances
    return matrix


def on_disk(parts: Tiles, shape: tuple[int, int], path: Path) -> Floats:
    # Use ordinary writes, since a full disk under a writable memory map would kill the process.
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
        start = file.tell()
        for rows, columns, distances in parts:
            for row, values in enumerate(distances, rows.start):
                file.seek(start + 8 * (row * shape[1] + columns.start))
                file.write(values.astype("<f8").tobytes())
    matrix: Floats = np.load(path, mmap_mode="r")
    return matrix


def _block(bags: Bags, part: slice) -> Bags:
    return take(bags, np.arange(part.start, part.stop))[0]


def _solve_tile(tile: _Tile, metric: Metric) -> tuple[slice, slice, Floats]:
    wanted = np.ones((len(tile.left.starts) - 1, len(tile.right.starts) - 1), bool)
    if tile.on_diagonal:
        wanted = np.triu(wanted)
    distances = np.zeros(wanted.shape)
    pairs = np.ascontiguousarray(np.argwhere(wanted))
    distances[wanted] = measure(tile.left, tile.right, pairs, metric, threads=1)
    if tile.on_diagonal:  # mirror the upper triangle
        distances = np.maximum(distances, distances.T)
    return tile.rows, tile.columns, distances
