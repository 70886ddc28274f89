"""The exact k-nearest-neighbour graph of an index's own texts."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from wordmover._search.nearest import all_groups, find_nearest
from wordmover._search.segment import View
from wordmover._support.arrays import Ints
from wordmover._support.limits import MATRIX_CELLS
from wordmover._support.progress import progress
from wordmover._transport.bags import take

_BAGS_AT_ONCE = 2048


def neighbor_graph(
    views: Sequence[View], serials: Ints, rotate: bool, k: int, threads: int, executor: Executor | None
) -> Any:
    """Row and column i are the text `serials[i]`. Each distinct bag is searched once."""
    from scipy.sparse import csr_matrix

    usable = sum(len(view.members) for view in views)
    width = max(min(k, usable - 1), 0)
    if len(serials) * width > MATRIX_CELLS:
        raise ValueError(
            f"{width:,} neighbours for each of {len(serials):,} texts is past the limit of {MATRIX_CELLS:,} "
            "distances in memory. Lower k."
        )
    columns, distances = np.zeros((len(serials), width), np.int64), np.full((len(serials), width), np.inf)
    with progress("Finding neighbours", usable) as advance:
        for view in views:
            alive = np.flatnonzero(view.copies)
            for start in range(0, len(alive), _BAGS_AT_ONCE):
                chosen = alive[start : start + _BAGS_AT_ONCE]
                groups = all_groups(take(view.segment.bags, chosen)[0], rotate, executor)
                rankings = find_nearest(views, groups, k + 1, np.inf, threads, executor)
                for bag, ranking in zip(chosen.tolist(), rankings, strict=True):
                    near = np.searchsorted(serials, ranking.serials)
                    for row in np.searchsorted(
                        serials, view.members[slice(*view.member_starts[bag : bag + 2])]
                    ):
                        others = np.flatnonzero(near != row)[:width]
                        columns[row], distances[row] = near[others], ranking.distances[others]
                advance(int(view.copies[chosen].sum()))
    found = distances < np.inf
    starts = np.concatenate([[0], found.sum(axis=1).cumsum()])
    return csr_matrix((distances[found], columns[found], starts), shape=(len(serials), len(serials)))
