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
# The most rows, and the most cells, in one matrix product.
_BLOCK_ROWS = 256
_BLOCK_CELLS = 32_000_000


def cell_order(points: Floats) -> Ints:
    """An order in which each aligned run of 2ᵏ points is a cell of a k-d tree."""
    order = np.arange(len(points))
    size = 1 << (len(points) - 1).bit_length()
    while size > 2:
        whole = len(order) - len(order) % size
        for cells in (order[:whole].reshape(-1, size), order[whole:][None]):
            if len(cells) and cells.shape[1] > size // 2:
                inside = points[cells.T]
                widest_axes = np.ptp(inside, axis=0).argmax(axis=1)
                keys = inside[:, np.arange(len(cells)), widest_axes].T
                cells[:] = np.take_along_axis(cells, keys.argsort(axis=1, kind="stable"), axis=1)
        size //= 2
    return order


def best_partners(
    x: Floats, y: Floats, u: Potentials, v: Potentials, ground: GroundCost, count: int, limit: float
) -> tuple[Ints, Floats]:
    """For each of x, the `count` points of y with the least reduced costs below `limit`, and those costs.

    Unfilled places have the partner -1. The points must be padded. It is fastest if y is in `cell_order`.
    """
    search = Search(x, y, u, v, ground, np.full((len(x), count), limit), np.full((len(x), count), -1))
    raised = np.full(round_up(len(y), LEAF), -np.inf)
    raised[: len(y)] = v.high + MARGIN * np.abs(v.high)
    if x.shape[1] <= TREE_DIMENSIONS:
        _search_cells(search, raised)
    else:
        _search_products(search, raised)
    if halt_flag()[0]:  # an interrupted search finds nothing, which would look like optimality
        raise ArithmeticError(STOPPED)
    return search.partners, search.reduced


def _search_cells(search: Search, raised: Floats) -> None:
    dimensions = max(k + 1 for k in range(DOUBLES) if not k or search.x[:, k].any() or search.y[:, k].any())
    leaves = 1 << (len(raised) // LEAF - 1).bit_length()
    scratch = np.empty(64, np.int64), np.empty(64 * DOUBLES), np.empty(DOUBLES * DOUBLES), np.empty(DOUBLES)
    cells = Cells(np.zeros(2 * leaves * CELL), raised, dimensions, *scratch)
    pricing.search_cells(search, cells, halt_flag())


def _search_products(search: Search, raised: Floats) -> None:
    # Centre the points, to limit cancellation in float32.
    centre = np.median(search.y[:: 1 + len(search.y) // 100], axis=0)
    x, x_squares = _centred_float32(search.x, centre, len(search.x))
    y, y_squares = _centred_float32(search.y, centre, len(raised))
    y *= 2
    rows = min(_BLOCK_ROWS, 1 + _BLOCK_CELLS // len(y))
    products = np.empty((rows, len(y)), np.float32)
    for first in range(0, len(x), rows):
        if halt_flag()[0]:
            return
        block = x[first : first + rows]
        np.matmul(block, y.T, out=products[: len(block)])
        pricing.search_products(search, first, products[: len(block)], x_squares, y_squares, raised)


def _centred_float32(points: Floats, centre: Floats, count: int) -> tuple[Singles, Floats]:
    """Return the centred points as `count` rows of float32, and lower bounds on their squared norms.

    The squared norms are lowered by more than the rounding error of a float32 dot product.
    """
    rough = np.zeros((count, points.shape[1]), np.float32)
    np.subtract(points, centre, out=rough[: len(points)], casting="same_kind")
    squares = np.einsum("ij,ij->i", rough, rough, dtype=np.float64)
    return rough, squares * (1 - (points.shape[1] + 8) * 2.0**-23) - 1e-30


def pair_costs(x: Floats, y: Floats, rows: Ints, columns: Ints, ground: GroundCost) -> Floats:
    cost = np.empty(len(rows))
    pricing.pair_costs(x, y, np.ascontiguousarray(rows), np.ascontiguousarray(columns), ground, cost)
    return cost
