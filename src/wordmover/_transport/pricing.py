"""The search for the pairs of points whose reduced cost is least."""

import numpy as np

from wordmover._support.arrays import Floats, Ints, Singles, round_up
from wordmover._support.scheduler import halt_flag
from wordmover._transport.kernels import pricing
from wordmover._transport.kernels.pricing import CELL, LEAF, MARGIN, Cells, Search
from wordmover._transport.kernels.simd import DOUBLES
from wordmover._transport.kernels.sparse import Potentials
from wordmover._transport.metrics import GroundCost
from wordmover._transport.refine import STOPPED

TREE_DIMENSIONS = DOUBLES
_BLOCK_ROWS, _BLOCK_CELLS = 256, 32_000_000  # the most products at a time


def cell_order(points: Floats) -> Ints:
    """An order in which each aligned run of 2ᵏ points is a cell of a k-d tree."""
    order = np.arange(len(points))
    size = 1 << (len(points) - 1).bit_length()
    while size > 2:
        whole = len(order) - len(order) % size
        for cells in (order[:whole].reshape(-1, size), order[whole:][None]):
            if len(cells) and cells.shape[1] > size // 2:
                inside = points[cells.T]
                keys = inside[:, np.arange(len(cells)), np.ptp(inside, axis=0).argmax(axis=1)].T
                cells[:] = np.take_along_axis(cells, keys.argsort(axis=1, kind="stable"), axis=1)
        size //= 2
    return order


def best_partners(
    x: Floats, y: Floats, u: Potentials, v: Potentials, ground: GroundCost, count: int, limit: float
) -> tuple[Ints, Floats]:
    """For each of x, the `count` points of y with the least reduced costs below `limit`, and those costs.

    Places that stay empty have the partner -1. The points are padded, and y is best in `cell_order`.
    """
    search = Search(x, y, u, v, ground, np.full((len(x), count), limit), np.full((len(x), count), -1))
    raised = np.full(round_up(len(y), LEAF), -np.inf)
    raised[: len(y)] = v.high + MARGIN * np.abs(v.high)
    (_search_cells if x.shape[1] <= TREE_DIMENSIONS else _search_products)(search, raised)
    if halt_flag()[0]:  # finding nothing must not pass for a proof
        raise ArithmeticError(STOPPED)
    return search.partners, search.reduced


def _search_cells(search: Search, raised: Floats) -> None:
    dimensions = max(k + 1 for k in range(DOUBLES) if not k or search.x[:, k].any() or search.y[:, k].any())
    leaves = 1 << (len(raised) // LEAF - 1).bit_length()
    scratch = np.empty(64, np.int64), np.empty(64 * DOUBLES), np.empty(DOUBLES * DOUBLES), np.empty(DOUBLES)
    pricing.search_cells(
        search, Cells(np.zeros(2 * leaves * CELL), raised, dimensions, *scratch), halt_flag()
    )


def _search_products(search: Search, raised: Floats) -> None:
    centre = np.median(search.y[:: 1 + len(search.y) // 100], axis=0)  # so that few digits cancel
    x, x_squares = _rough(search.x, centre, len(search.x))
    y, y_squares = _rough(search.y, centre, len(raised))
    y *= 2
    rows = min(_BLOCK_ROWS, 1 + _BLOCK_CELLS // len(y))
    products = np.empty((rows, len(y)), np.float32)
    for first in range(0, len(x), rows):
        if halt_flag()[0]:
            return
        block = x[first : first + rows]
        np.matmul(block, y.T, out=products[: len(block)])
        pricing.search_products(search, first, products[: len(block)], x_squares, y_squares, raised)


def _rough(points: Floats, centre: Floats, count: int) -> tuple[Singles, Floats]:
    """`count` rows of float32, and their squared lengths, lowered by more than a product's rounding."""
    rough = np.zeros((count, points.shape[1]), np.float32)
    np.subtract(points, centre, out=rough[: len(points)], casting="same_kind")
    squares = np.einsum("ij,ij->i", rough, rough, dtype=np.float64)
    return rough, squares * (1 - (points.shape[1] + 8) * 2.0**-23) - 1e-30


def pair_costs(x: Floats, y: Floats, rows: Ints, columns: Ints, ground: GroundCost) -> Floats:
    cost = np.empty(len(rows))
    pricing.pair_costs(x, y, np.ascontiguousarray(rows), np.ascontiguousarray(columns), ground, cost)
    return cost
