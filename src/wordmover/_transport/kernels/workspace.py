"""The simplex's working memory."""

from typing import Any, NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats
from wordmover._support.scratch import aligned
from wordmover._transport.kernels.duals import Duals
from wordmover._transport.kernels.simd import SINGLES
from wordmover._transport.kernels.tree import Tree


class Workspace(NamedTuple):
    tree: Tree
    duals: Duals
    cost: Floats  # scaled to [0, 1]; the longer side gives the rows
    mass: Floats  # by node
    left: Floats  # by node: the mass not yet placed
    carry: Floats  # by node: the rounding error of `left`
    origin: Array  # by node: its number in the caller's problem


def allocate_workspace(cells: int, piles: int) -> Workspace:
    """Allocate for any problem with at most `cells` costs, and at most `piles` rows and columns in all."""
    cells = cells + SINGLES * piles
    nodes = piles + 2 * SINGLES

    def arrays(count: int, size: int, dtype: Any) -> list[Array]:
        return [aligned(size, dtype) for _ in range(count)]

    tree = Tree(*arrays(5, nodes, np.uint32), *arrays(2, nodes, np.float64))
    duals = Duals(*arrays(2, cells, np.float32), *arrays(6, nodes, np.float32))
    cost = aligned(cells, np.float64)
    by_node = [*arrays(3, nodes, np.float64), aligned(nodes, np.uint32)]
    return Workspace(tree, duals, cost, *by_node)
