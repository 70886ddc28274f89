"""Find every pair of bags within a given distance."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordmover._search import tuning
from wordmover._search.kernels.sums import LANES
from wordmover._search.scheduling import run_search
from wordmover._search.segment import View
from wordmover._search.task import Queries, Task
from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import LimitError
from wordmover._support.limits import DUPLICATE_PAIRS
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._transport.bags import runs
from wordmover._transport.metrics import Metric


class Pairs(NamedTuple):
    """Pairs of bags and their distances. Bags are numbered consecutively across all the segments."""

    a: Ints
    b: Ints
    distances: Floats


def find_pairs(views: Sequence[View], metric: Metric, cutoff: float, scheduler: Scheduler) -> "PairGraph":
    """Return the pairs within `cutoff`. The metric is symmetric, so each bag searches only earlier ones.

    As a result, the bags of the small, recent segments are queries against the large segments, and never the
    other way round.
    """
    metric.require_symmetry("Finding duplicates")
    offsets = np.cumsum([0, *(len(view.copies) for view in views)])
    found = [Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    count = 0
    with progress("Finding duplicates", int(sum(np.count_nonzero(view.copies) for view in views))) as advance:
        for at, view in enumerate(views):
            queries = Queries(view.segment.bags, view.segment.shared_numbers)
            chosen = np.flatnonzero(view.copies)
            cutoffs = np.full(len(chosen), cutoff)
            job = Task(views[: at + 1], queries, metric, None, cutoffs, tuning.active(), before=chosen)
            size = job.tuning.task_queries_for_pairs if view.segment.is_large else LANES
            for places, results in run_search(job, chosen, scheduler, size, lambda *both: both):
                for offset, near in zip(offsets, results, strict=False):
                    a = chosen[places[near.queries]] + offsets[at]
                    b = np.array(near.bags, np.int64) + offset
                    found.append(Pairs(a, b, np.array(near.distances)))
                    count += len(near.bags)
                if count > DUPLICATE_PAIRS:
                    raise LimitError(
                        f"More than {DUPLICATE_PAIRS:,} pairs of different texts lie within {cutoff:g}. "
                        "Lower max_distance, or write all distances with `wordmover matrix`."
                    )
                advance(len(places))
    return PairGraph(views, Pairs._make(map(np.concatenate, zip(*found, strict=True))))


class PairGraph:
    """The graph of bags that lie within the cutoff of each other, and the texts that have each bag."""

    def __init__(self, views: Sequence[View], links: Pairs) -> None:
        self._starts = np.concatenate([[0], *(view.copies for view in views)]).cumsum()
        self._members = np.concatenate([np.empty(0, np.int64), *(view.members for view in views)])
        sizes = np.diff(self._starts)
        self.count = int(sizes @ (sizes - 1) // 2 + sizes[links.a] @ sizes[links.b])
        involved = np.union1d(np.flatnonzero(sizes > 1), np.union1d(links.a, links.b))
        # Each bag's neighbours, itself among them, in one flat array.
        own = np.concatenate([links.a, links.b, involved])
        order = np.argsort(own, kind="stable")
        self._near = np.concatenate([links.b, links.a, involved])[order]
        self._distances = np.concatenate([links.distances, links.distances, np.zeros(len(involved))])[order]
        self._near_starts = np.concatenate([[0], np.bincount(own, minlength=len(sizes)).cumsum()])
        serials = self._members[runs(self._starts, involved)[1]]
        bags = involved.repeat(sizes[involved])
        self.bag_of: dict[int, int] = dict(sorted(zip(serials.tolist(), bags.tolist(), strict=True)))

    def neighbors(self, bag: int) -> tuple[Ints, Floats]:
        part = slice(self._near_starts[bag], self._near_starts[bag + 1])
        return self._near[part], self._distances[part]

    def pairs(self) -> Iterator[tuple[int, int, float]]:
        """Yield `(serial, later serial, distance)` for each pair of texts, in order."""
        for serial, bag in self.bag_of.items():
            near, distances = self.neighbors(bag)
            starts, places = runs(self._starts, near)
            others = self._members[places]
            distances = distances.repeat(np.diff(starts))
            order = np.argsort(others)
            order = order[others[order] > serial]
            for other, distance in zip(others[order].tolist(), distances[order].tolist(), strict=True):
                yield serial, other, distance
