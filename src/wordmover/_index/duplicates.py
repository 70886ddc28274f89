"""Every pair of texts within a distance, and which texts to keep.

The work is done on distinct bags, so 5,000 copies of one text cost what one does.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wordmover._index.snapshot import Snapshot
from wordmover._mover.encoding import unread_words
from wordmover._search.pairs import Pairs
from wordmover._search.segment import View
from wordmover._support.arrays import Floats, Ints
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches
from wordmover._transport.bags import runs

Unread = tuple[str, ...]


class Duplicates:
    """The near-duplicates of an index.

    Attributes:
        count: How many pairs of texts are within the distance.
        keep: The ids to keep, in order: each text that has no earlier kept one within the distance.
        duplicate_of: For every other id, `(kept id, distance)`. That distance is always within the limit.
        groups: For each kept id that has duplicates, the ids that are dropped for it.
        spared: How many of the pairs differ in words that the model could not read. Such a pair never causes
            a text to be dropped.
    """

    count: int
    keep: list[Id]
    duplicate_of: dict[Id, tuple[Id, float]]
    groups: dict[Id, list[Id]]
    spared: int

    def __init__(self, snapshot: Snapshot, views: Sequence[View], links: Pairs) -> None:
        ids = snapshot.ids()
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
        texts = (each.text for some in batches(self._bag_of, 1000) for each in snapshot.records(some))
        unread = unread_words(snapshot.recipe, texts, snapshot.known)
        self.spared = self._count_spared(unread, links)
        self.duplicate_of = dict(self._choose_kept(unread))
        groups = defaultdict(list)
        for id, (kept, _) in self.duplicate_of.items():
            groups[kept].append(id)
        self.groups = {id: groups[id] for id in ids.values() if id in groups}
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

    def _count_spared(self, unread: list[Unread], links: Pairs) -> int:
        kinds: dict[int, Counter[Unread]] = defaultdict(Counter)
        for bag, words in zip(self._bag_of.values(), unread, strict=True):
            kinds[bag][words] += 1
        marked, sizes = np.zeros(len(self._starts) - 1, bool), np.diff(self._starts).tolist()
        marked[[bag for bag, counts in kinds.items() if any(counts)]] = True

        def differing(a: int, b: int) -> int:
            fewer, more = sorted((kinds[a], kinds[b]), key=len)
            return int(sizes[a] * sizes[b]) - sum(count * more[words] for words, count in fewer.items())

        chosen = marked[links.a] | marked[links.b]
        within = sum(differing(bag, bag) for bag in np.flatnonzero(marked).tolist()) // 2
        return within + sum(map(differing, links.a[chosen].tolist(), links.b[chosen].tolist()))

    def _choose_kept(self, unread: list[Unread]) -> Iterator[tuple[Id, tuple[Id, float]]]:
        """Assign each text in turn to the nearest kept text within the distance, or else keep it.

        A duplicate always points to a kept text, so there are no chains.
        """
        keepers: dict[Unread, dict[int, int]] = defaultdict(dict)  # the serial of each bag's kept text
        for (serial, bag), words in zip(self._bag_of.items(), unread, strict=True):
            if bag in (keeper := keepers[words]):
                yield self._ids[serial], (self._ids[keeper[bag]], 0.0)
                continue
            neighbors = zip(*(each.tolist() for each in self._neighbors(bag)), strict=True)
            if kept := [(distance, keeper[near]) for near, distance in neighbors if near in keeper]:
                yield self._ids[serial], (self._ids[min(kept)[1]], min(kept)[0])
            else:
                keeper[bag] = serial
