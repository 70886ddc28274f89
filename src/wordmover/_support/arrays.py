"""Names for the array types in signatures, and the lengths of padded rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]


def round_up(count: int, multiple: int) -> int:
    return count + -count % multiple


def components(count: int, links: Sequence[tuple[int, int]]) -> Ints:
    """Return the number of each node's connected component, in an undirected graph of `count` nodes."""
    from scipy.sparse import coo_array, csgraph

    a, b = np.array(links, np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(count, count))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.int64)
