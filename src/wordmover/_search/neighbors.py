"""The exact k-nearest-neighbour graph of an index's own texts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from wordmover._search.nearest import find_nearest
from wordmover._search.segment import View
from wordmover._search.task import Queries
from wordmover._support import limits
from wordmover._support.arrays import Ints
from wordmover._support.errors import LimitError
from wordmover._support.limits import MATRIX_CELLS
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._transport.bags import runs, sizes_of, take
from wordmover._transport.metrics import Metric

_BAGS_AT_ONCE = 2048


def neighbor_graph(views: Sequence[View], serials: Ints, metric: Metric, k: int, scheduler: Scheduler) -> Any:
    """Row and column i are the text `serials[i]`. Each distinct bag is searched once."""
    from scipy.sparse import csr_matrix

    usable = sum(len(view.members) for view in views)
    width = max(min(k, usable - 1), 0)
    if len(serials) * width > MATRIX_CELLS:
        raise LimitError(
            f"{width:,} neighbours for each of {len(serials):,} texts is past the limit of {MATRIX_CELLS:,} "
            "distances in memory. Lower k."
        )
    columns, distances = np.zeros((len(serials), width), np.int64), np.full((len(serials), width), np.inf)
    with progress("Finding neighbours", usable) as advance:
        for view in views:
            for chosen, among in _rounds(view, views):
                bags, used = take(view.segment.bags, chosen)
                queries = Queries(bags, view.segment.shared_numbers[used])
                rankings, _ = find_nearest(among, queries, metric, k + 1, np.inf, scheduler, list)
                rows = serials.searchsorted(view.members[runs(view.member_starts, chosen)[1]])
                # A one-sided metric may find fewer. The filler is at inf, and so is left out at the end.
                rankings = [some + [(np.inf, -1)] * (width + 1 - len(some)) for some in rankings]
                ranked = np.array(rankings)[np.arange(len(chosen)).repeat(view.copies[chosen])]
                # Every ranking has one text too many: the text itself or, behind enough copies, the last.
                near = serials.searchsorted(ranked[:, :, 1].astype(np.int64))
                kept = np.argsort((near == rows[:, None]) & (ranked[:, :, 1] >= 0), axis=1, kind="stable")[
                    :, :width
                ]
                columns[rows] = np.take_along_axis(near, kept, 1)
                distances[rows] = np.take_along_axis(ranked[:, :, 0], kept, 1)
                advance(len(rows))
    found = distances < np.inf
    starts = np.concatenate([[0], found.sum(axis=1).cumsum()])
    return csr_matrix((distances[found], columns[found], starts), shape=(len(serials), len(serials)))


def _rounds(view: View, views: Sequence[View]) -> Iterator[tuple[Ints, Sequence[View]]]:
    """Some of a view's bags, and where to search. One that is too long to meet itself is searched apart."""
    alive = np.flatnonzero(view.copies)
    if len(alive) and int(sizes_of(view.segment.bags, alive[-1:])[0]) ** 2 > limits.PROBLEM_CELLS:
        others = View(view.segment, np.isin(view.segment.arrays["members"], view.members[:-1]))
        yield alive[-1:], [others if each is view else each for each in views]
        alive = alive[:-1]
    for start in range(0, len(alive), _BAGS_AT_ONCE):
        yield alive[start : start + _BAGS_AT_ONCE], views
