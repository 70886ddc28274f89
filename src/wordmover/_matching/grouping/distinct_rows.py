"""The distinct rows of a table, and the distances between them. Equal rows are solved once, as one item."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import numpy as np

from wordmover._index.as_table import InputTable
from wordmover._matching.candidates import BlockKeys, CandidateFinder
from wordmover._matching.grouping.linkage import Merge, NearPairs, average_linkage, cut
from wordmover._matching.match import index_for_matching
from wordmover._matching.table_pair import CANDIDATES, BlockColumns, block_keys
from wordmover._mover.mover import Mover, recipe_of
from wordmover._recipes.encoding import encode
from wordmover._recipes.paired import between
from wordmover._search.nearest import Ranking
from wordmover._support import limits
from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import LimitError
from wordmover._support.progress import progress
from wordmover._text.texts import as_string

if TYPE_CHECKING:
    from wordmover._learning.matcher.matcher import Matcher

# Searches per batch. The first batch is small, so that too many pairs raise LimitError early.
_FIRST_BATCH = 32
_LARGEST_BATCH = 8192


class DistinctRows:
    """A table's distinct rows, called items. They are sorted by text, so the row order changes no result.

    Attributes:
        item_of: Each row's item, or −1 for a blank row.
        first_rows, weights: Each item's first row, and how many rows it has.
    """

    def __init__(
        self,
        table: InputTable,
        block: BlockColumns,
        mover: Mover,
        matcher: Matcher | None,
        executor: Executor | None,
    ) -> None:
        recipe_of(mover).metric.require_symmetry("Grouping")
        self.matcher = matcher
        self._executor = executor
        everyone = range(len(table))
        keys = block_keys(block, table, table).left if block else [None] * len(table)
        cells = matcher._cells(table, table, everyone, [])[0] if matcher else [()] * len(table)
        alike: dict[tuple[str, Hashable, tuple[str, ...]], list[int]] = defaultdict(list)
        for row, text in enumerate(table.texts):
            if as_string(text):
                alike[as_string(text), keys[row], cells[row]].append(row)
        members = [alike[each] for each in sorted(alike, key=lambda each: (each[0], repr(each[1:])))]
        self.first_rows = [rows[0] for rows in members]
        self.weights = np.array(list(map(len, members)), np.int64)
        self.item_of = np.full(len(table), -1)
        self.item_of[[row for rows in members for row in rows]] = np.arange(len(members)).repeat(self.weights)
        self.texts = [table.texts[row] for row in self.first_rows]
        self.keys = [keys[row] for row in self.first_rows]
        self._cells = [cells[row] for row in self.first_rows]
        self.index = index_for_matching(self.texts, mover, len(self.texts), executor)
        self._recipe = recipe_of(self.index.mover)
        self._bags = encode(self._recipe, self.texts).bags
        # Whether each row has a usable word.
        self._has_words = np.isin(self.item_of, np.flatnonzero(np.diff(self._bags.starts)))
        blocks = BlockKeys(self.keys, self.keys) if block else None
        self._finder = CandidateFinder(self.index._reader.current(), self.texts, blocks)

    def __len__(self) -> int:
        return len(self.texts)

    def merges(self, near: NearPairs, limit: float) -> list[Merge]:
        return average_linkage(self.weights, near, self.measure, limit)

    def groups(self, merges: list[Merge], threshold: float) -> Ints:
        """Return each row's group, numbered in the order of the rows. A row with no words stays alone."""
        clusters = len(self) + np.arange(len(self.item_of))
        clusters[self._has_words] = cut(len(self), merges, threshold)[self.item_of[self._has_words]]
        _, firsts, places = np.unique(clusters, return_index=True, return_inverse=True)
        numbers = firsts.argsort().argsort()  # the rank of each cluster's first row
        return np.asarray(numbers[places])

    def merges_up_to(self, thresholds: Sequence[float]) -> tuple[list[Merge], list[float]]:
        """Return the merges at the highest usable threshold, and all the usable thresholds.

        A threshold is usable if the pairs within it are few enough not to raise LimitError.
        """
        usable = sorted(thresholds)
        while True:
            try:
                return self.merges(self.near_pairs(usable[-1]), usable[-1]), usable
            except LimitError:
                if len(usable) == 1:
                    raise
                usable.pop()

    def measure(self, a: Ints, b: Ints) -> Floats:
        """Return the distance of each pair of items. With a matcher, it is 1 − the match probability."""
        a, b = np.minimum(a, b), np.maximum(a, b)
        if self.matcher:
            left = [self._cells[at] for at in a.tolist()]
            right = [self._cells[at] for at in b.tolist()]
            return 1 - self.matcher._judge(left, right)[0]
        return between(self._bags, a, b, self._recipe.metric, self._recipe.cores)

    def near_pairs(self, limit: float) -> NearPairs:
        """Return the pairs of items within the limit, or raise LimitError if there are too many.

        A matcher judges only each item's nearest candidates.
        """
        found = [NearPairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        searched = hits = 0
        with progress("Finding near rows", len(self)) as advance:
            for items in self._growing_batches():
                if self.matcher:
                    rankings = self.nearest(items, CANDIDATES, None)
                else:
                    rankings = self.nearest(items, None, limit)
                distances, others = np.array([hit for some in rankings for hit in some]).reshape(-1, 2).T
                own = np.repeat(items, list(map(len, rankings)))
                is_kept = own != others if self.matcher else own < others
                found.append(NearPairs(own[is_kept], others[is_kept].astype(np.int64), distances[is_kept]))
                searched += len(items)
                hits += len(own)
                check_count(round(hits / searched * len(self) / 2), limit)
                advance(len(items))
        a, b, distances = map(np.concatenate, zip(*found, strict=True))
        if self.matcher:
            # Each pair is encoded as one number, to remove those that were found from both ends.
            pair_codes = np.unique(np.minimum(a, b) * len(self) + np.maximum(a, b))
            a, b = np.divmod(pair_codes, len(self))
            distances = self.measure(a, b)
        chosen = np.lexsort((b, a))
        chosen = chosen[distances[chosen] <= limit]
        return NearPairs(a[chosen], b[chosen], distances[chosen])

    def nearest(self, items: list[int], k: int | None, limit: float | None) -> list[Ranking]:
        """Return the k nearest other items of each, within its block."""
        request = self.index._request(k and k + 1, limit, None, self._executor)
        rankings = zip(items, self._finder.nearest(items, request), strict=True)
        return [[hit for hit in some if hit[1] != item][:k] for item, some in rankings]

    def _growing_batches(self) -> Iterator[list[int]]:
        """Yield the items in random order, so that the first batches predict the total number of pairs."""
        items = np.random.default_rng(0).permutation(len(self)).tolist()
        size = _FIRST_BATCH
        while items:
            yield items[:size]
            items = items[size:]
            size = min(4 * size, _LARGEST_BATCH)


def check_count(expected: int, limit: float) -> None:
    if expected > limits.GROUP_PAIRS:
        raise LimitError(
            f"About {expected:,} pairs of different rows lie within {limit:g}, which is past the limit of "
            f"{limits.GROUP_PAIRS:,}. Lower max_distance (--max-distance), or name a column that must be "
            "equal as block (--block)."
        )
