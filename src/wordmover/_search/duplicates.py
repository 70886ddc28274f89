"""Every pair of texts within a distance, and which texts to keep.

The work is done on distinct bags, so 5,000 copies of one text cost what one does.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from wordmover._search.nearest import query_groups
from wordmover._search.results import Id
from wordmover._search.scanning import Queries, Scanner
from wordmover._search.segment import View
from wordmover._support.arrays import Floats, Ints
from wordmover._support.limits import DUPLICATE_PAIRS
from wordmover._support.progress import progress
from wordmover._support.workers import run_each
from wordmover._transport.bags import runs


class _Links(NamedTuple):
    a: Ints
    b: Ints
    distances: Floats


class _Task(NamedTuple):
    view: View
    queries: Queries
    numbers: Ints  # of the queries' bags, counted over all segments
    offset: int  # the number of the view's first bag


class Duplicates:
    """The near-duplicates of an index.

    Attributes:
        count: How many pairs of texts are within the distance.
        keep: The ids to keep, in order: each text that has no earlier kept one within the distance.
        duplicate_of: For every other id, `(kept id, distance)`. That distance is always within the limit.
    """

    count: int
    keep: list[Id]
    duplicate_of: dict[Id, tuple[Id, float]]

    def __init__(self, ids: dict[int, Id], starts: Ints, members: Ints, links: _Links) -> None:
        self._ids, self._starts, self._members = ids, starts, members
        sizes = np.diff(starts)
        self.count = int(sizes @ (sizes - 1) // 2 + sizes[links.a] @ sizes[links.b])
        # Each bag's neighbours, in one flat array.
        own = np.concatenate([links.a, links.b])
        order = np.argsort(own, kind="stable")
        self._near = np.concatenate([links.b, links.a])[order]
        self._distances = np.tile(links.distances, 2)[order]
        self._near_starts = np.concatenate([[0], np.bincount(own, minlength=len(sizes)).cumsum()])
        involved = np.flatnonzero((sizes > 1) | (np.diff(self._near_starts) > 0))
        serials, bags = members[runs(starts, involved)[1]], involved.repeat(sizes[involved])
        self._bag_of: dict[int, int] = dict(sorted(zip(serials.tolist(), bags.tolist(), strict=True)))
        self.duplicate_of = dict(self._choose_kept())
        self.keep = [id for id in ids.values() if id not in self.duplicate_of]

    def pairs(self) -> Iterator[tuple[Id, Id, float]]:
        """Every pair as `(earlier id, later id, distance)`, in order of insertion."""
        for serial, bag in self._bag_of.items():
            near, distances = self._neighbors(bag)
            near, distances = np.append(near, bag), np.append(distances, 0.0)
            starts, places = runs(self._starts, near)
            others, distances = self._members[places], distances.repeat(np.diff(starts))
            order = np.argsort(others)
            order = order[others[order] > serial]
            for other, distance in zip(others[order].tolist(), distances[order].tolist(), strict=True):
                yield self._ids[serial], self._ids[other], distance

    def __repr__(self) -> str:
        return f"Duplicates({self.count:,} pairs; keep {len(self.keep):,} of {len(self._ids):,} texts)"

    def _neighbors(self, bag: int) -> tuple[Ints, Floats]:
        part = slice(self._near_starts[bag], self._near_starts[bag + 1])
        return self._near[part], self._distances[part]

    def _choose_kept(self) -> Iterator[tuple[Id, tuple[Id, float]]]:
        """Give each text in turn to the nearest one kept so far, or else keep it. Chains never form."""
        keeper = np.full(len(self._starts) - 1, -1)  # by bag: the serial of its kept text
        for serial, bag in self._bag_of.items():
            near, distances = self._neighbors(bag)
            kept = keeper[near] >= 0
            if keeper[bag] >= 0:
                yield self._ids[serial], (self._ids[int(keeper[bag])], 0.0)
            elif kept.any():
                distance, other = min(zip(distances[kept].tolist(), keeper[near[kept]].tolist(), strict=True))
                yield self._ids[serial], (self._ids[other], distance)
            else:
                keeper[bag] = serial


def find_duplicates(
    views: Sequence[View],
    ids: dict[int, Id],
    rotate: bool,
    cutoff: float,
    threads: int,
    executor: Executor | None,
) -> Duplicates:
    offsets = np.cumsum([0, *(len(view.copies) for view in views)]).tolist()

    def tasks() -> Iterator[_Task]:
        for at, view in enumerate(views):
            for chosen, queries in query_groups(
                view.segment.bags, np.flatnonzero(view.copies), rotate, executor
            ):
                for other, offset in zip(views[at:], offsets[at:], strict=False):
                    yield _Task(other, queries, chosen + offsets[at], offset)

    found, count = [], 0
    total = sum(np.count_nonzero(view.copies) * (len(views) - at) for at, view in enumerate(views))
    with progress("Finding duplicates", int(total)) as advance:
        for done, links in run_each(partial(_link, cutoff=cutoff), tasks(), threads, executor=executor):
            found.append(links)
            if (count := count + len(links.a)) > DUPLICATE_PAIRS:
                raise ValueError(
                    f"More than {DUPLICATE_PAIRS:,} pairs of different texts lie within {cutoff:g}. "
                    "Lower max_distance, or write all distances with `wordmover matrix`."
                )
            advance(done)
    starts = np.concatenate([[0], *(view.copies for view in views)]).cumsum()
    members = np.concatenate([np.empty(0, np.int64), *(view.members for view in views)])
    return Duplicates(ids, starts, members, _joined(found))


def _link(task: _Task, cutoff: float) -> tuple[int, _Links]:
    """Link each query to the later bags near it."""
    found, scanner = [], Scanner(task.view, task.queries, None)
    for query, number in enumerate(task.numbers.tolist()):
        near = scanner.search(query, cutoff, first=max(number + 1 - task.offset, 0))
        found.append(_Links(np.full(len(near.bags), number), near.bags + task.offset, near.distances))
    return len(found), _joined(found)


def _joined(parts: list[_Links]) -> _Links:
    nothing = _Links(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
    return _Links._make(map(np.concatenate, zip(nothing, *parts, strict=True)))
