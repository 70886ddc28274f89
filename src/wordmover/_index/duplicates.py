"""Every pair of texts within a distance, and which texts to keep.

The work is done on distinct bags, so 5,000 copies of one text cost what one does.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from wordmover._search.pairs import Pairs
from wordmover._search.segment import View
from wordmover._support.arrays import Floats, Ints
from wordmover._support.ids import Id
from wordmover._transport.bags import runs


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

    def __init__(self, ids: dict[int, Id], views: Sequence[View], links: Pairs) -> None:
        starts = np.concatenate([[0], *(view.copies for view in views)]).cumsum()
        members = np.concatenate([np.empty(0, np.int64), *(view.members for view in views)])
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
        """Return an iterator of every pair, as `(earlier id, later id, distance)`, in order of insertion."""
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
