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
    """Return the graph as a CSR matrix in which row and column i are the text `serials[i]`.

    Texts with the same bag share one search.
    """
    from scipy.sparse import csr_matrix

    usable = sum(len(view.members) for view in views)
    width = max(min(k, usable - 1), 0)
    if len(serials) * width > MATRIX_CELLS:
        raise LimitError(
            f"{width:,} neighbours for each of {len(serials):,} texts is past the limit of {MATRIX_CELLS:,} "
            "distances in memory. Lower k."
        )
    columns = np.zeros((len(serials), width), np.int64)
    distances = np.full((len(serials), width), np.inf)
    with progress("Finding neighbours", usable) as advance:
        for view in views:
            for chosen, among in _query_batches(view, views):
                bags, used = take(view.segment.bags, chosen)
                queries = Queries(bags, view.segment.shared_numbers[used])
                rankings, _ = find_nearest(among, queries, metric, k + 1, np.inf, scheduler, list)
                _, places = runs(view.member_starts, chosen)
                rows = serials.searchsorted(view.members[places])
                # A one-sided metric may find too few neighbours. The padding, at inf, is dropped below.
                rankings = [ranking + [(np.inf, -1)] * (width + 1 - len(ranking)) for ranking in rankings]
                ranked = np.array(rankings)[np.arange(len(chosen)).repeat(view.copies[chosen])]
                # Each ranking has one extra text. Drop the query itself, or the last text if the query's
                # copies have pushed it out of the ranking.
                near = serials.searchsorted(ranked[:, :, 1].astype(np.int64))
                is_self = (near == rows[:, None]) & (ranked[:, :, 1] >= 0)
                kept = np.argsort(is_self, axis=1, kind="stable")[:, :width]
                columns[rows] = np.take_along_axis(near, kept, 1)
                distances[rows] = np.take_along_axis(ranked[:, :, 0], kept, 1)
                advance(len(rows))
    found = distances < np.inf
    starts = np.concatenate([[0], found.sum(axis=1).cumsum()])
    return csr_matrix((distances[found], columns[found], starts), shape=(len(serials), len(serials)))


def _query_batches(view: View, views: Sequence[View]) -> Iterator[tuple[Ints, Sequence[View]]]:
    """Yield batches of a view's bags, each with the views to search.

    If comparing the longest bag with itself would exceed the problem size limit, that bag gets its own batch,
    which searches the view without its last text.
    """
    alive = np.flatnonzero(view.copies)
    if len(alive) and int(sizes_of(view.segment.bags, alive[-1:])[0]) ** 2 > limits.PROBLEM_CELLS:
        others = View(view.segment, np.isin(view.segment.arrays["members"], view.members[:-1]))
        yield alive[-1:], [others if each is view else each for each in views]
        alive = alive[:-1]
    for start in range(0, len(alive), _BAGS_AT_ONCE):
        yield alive[start : start + _BAGS_AT_ONCE], views
