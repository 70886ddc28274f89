"""Exact average linkage up to a limit, without a matrix of all distances.

If the mean distance between two clusters is within the limit, then so is at least one pair of their items.
So only clusters with such a pair can merge, and the remaining distances are measured only for them. The order
of the merges comes from the nearest-neighbour chain algorithm (Murtagh, 1983).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Floats, Ints, components
from wordmover._support.progress import progress

Measure = Callable[[Ints, Ints], Floats]  # the distances between the items of two arrays, pair by pair
_PAIRS_AT_ONCE = 1_000_000


class NearPairs(NamedTuple):
    """Each pair of items within the limit, once."""

    a: Ints
    b: Ints
    distances: Floats


class Merge(NamedTuple):
    """Two clusters, each named by one of its items, and the mean distance between them."""

    distance: float
    a: int
    b: int


def average_linkage(weights: Ints, near: NearPairs, measure: Measure, limit: float) -> list[Merge]:
    """Return the merges within the limit. An item stands for as many equal rows as its weight."""
    clusters = _Clusters(weights, near, measure, limit)
    merges = []
    with progress("Grouping", len(weights)) as advance:
        for first in range(len(weights)):
            chain: list[int] = []  # each is the nearest cluster of the one before it
            while chain or clusters.near[first]:
                chain = chain or [first]
                distances = clusters.near[chain[-1]]
                if not distances:
                    chain.pop()
                    continue
                nearest = min(distances, key=distances.__getitem__)
                if len(chain) > 1 and distances.get(chain[-2], np.inf) <= distances[nearest]:
                    a, b = sorted((chain.pop(), chain.pop()))
                    merges.append(Merge(clusters.near[a][b], a, b))
                    clusters.merge(a, b)
                else:
                    chain.append(nearest)
            advance(1)
    return merges


def cut(count: int, merges: list[Merge], threshold: float) -> Ints:
    """Return each item's cluster after the merges within a threshold."""
    return components(count, [(a, b) for distance, a, b in merges if distance <= threshold])


class _Clusters:
    """The current clusters, each named by its first item.

    `near[a]` maps each cluster within the limit of cluster `a` to their mean distance.
    """

    def __init__(self, weights: Ints, near: NearPairs, measure: Measure, limit: float) -> None:
        self._weights = weights
        self._measure = measure
        self._limit = limit
        self._members = [[item] for item in range(len(weights))]
        self._rows: list[int] = weights.tolist()
        self.near: list[dict[int, float]] = [{} for _ in self._members]
        items = list(range(len(weights)))  # the dictionaries share these objects, which saves memory
        for a, b, distance in zip(*(each.data for each in near), strict=True):
            self.near[a][items[b]] = self.near[b][items[a]] = distance

    def merge(self, a: int, b: int) -> None:
        """Merge cluster `b` into `a`, and update the mean distances to their neighbours."""
        own, other = self.near[a], self.near[b]
        del own[b], other[a]
        own |= self._mean_distances(a, [each for each in other if each not in own])
        other |= self._mean_distances(b, [each for each in own if each not in other])
        share = self._rows[b] / (self._rows[a] + self._rows[b])
        self.near[a], self.near[b] = {}, {}
        for cluster, from_a in own.items():
            distance = from_a + share * (other[cluster] - from_a)
            self.near[cluster].pop(b, None)
            if distance <= self._limit:
                self.near[a][cluster] = self.near[cluster][a] = distance
            else:
                self.near[cluster].pop(a, None)
        self._members[a] += self._members[b]
        self._members[b] = []
        self._rows[a] += self._rows[b]

    def _mean_distances(self, cluster: int, others: list[int]) -> dict[int, float]:
        if not others:
            return {}
        own = np.array(self._members[cluster])
        theirs = np.array([item for each in others for item in self._members[each]])
        sums = np.zeros(len(theirs))
        step = max(_PAIRS_AT_ONCE // len(theirs), 1)
        for some in (own[start : start + step] for start in range(0, len(own), step)):
            distances = self._measure(some.repeat(len(theirs)), np.tile(theirs, len(some)))
            sums += (self._weights[some, None] * distances.reshape(len(some), -1)).sum(axis=0)
        owners = np.arange(len(others)).repeat([len(self._members[each]) for each in others])
        means = np.bincount(owners, sums * self._weights[theirs]) / [self._rows[each] for each in others]
        return dict(zip(others, (means / self._rows[cluster]).tolist(), strict=True))
