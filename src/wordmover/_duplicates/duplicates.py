"""Every pair of texts within a distance, and which texts to keep.

The search works on distinct bags, and the rule on distinct rows, so copies of a text cost next to nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from wordmover._duplicates.duplicate_rule import REASONS, DuplicateRule, RowTexts, Spared, as_row
from wordmover._duplicates.duplicate_rule import ignored_kinds as ignored_kinds
from wordmover._duplicates.verdicts import Verdicts
from wordmover._index.snapshot import Snapshot
from wordmover._search.pairs import PairGraph
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches


class Duplicates:
    """The near-duplicates of an index.

    Attributes:
        count: How many pairs of texts are within the distance.
        keep: The ids to keep, in order: each text that may not be dropped for an earlier kept one.
        duplicate_of: For every other id, `(kept id, distance)`. That distance is always within the limit,
            and the two texts have no material difference but of the ignored kinds.
        groups: For each kept id that has duplicates, the ids that are dropped for it.
        spared: How many of the pairs have a material difference. No text is dropped for such a pair.
        spared_kinds: That count by kind. A pair with several kinds of difference counts under one of them.
    """

    count: int
    keep: list[Id]
    duplicate_of: dict[Id, tuple[Id, float]]
    groups: dict[Id, list[Id]]
    spared: int
    spared_kinds: dict[str, int]

    def __init__(
        self,
        snapshot: Snapshot,
        graph: PairGraph,
        cutoff: float,
        ignore: frozenset[str],
        columns: Sequence[str],
    ) -> None:
        self._ids, self._graph = snapshot.ids(), graph
        self.count, distinct = self._graph.count, dict[tuple[int, RowTexts], int]()
        self._row_of: dict[int, int] = {}  # by serial; rows are numbered as they first appear
        for some in batches(self._graph.bag_of.items(), 1000):
            for (serial, bag), record in zip(
                some, snapshot.records([serial for serial, _ in some]), strict=True
            ):
                row = as_row(record.text, map(record.columns.get, columns))
                self._row_of[serial] = distinct.setdefault((bag, row), len(distinct))
        rule = DuplicateRule(snapshot.recipe, snapshot.known, [row for _, row in distinct], cutoff, ignore)
        rows = np.fromiter(self._row_of.values(), np.int64)
        self._verdicts = Verdicts(
            rule, self._graph, np.array([bag for bag, _ in distinct], np.int64), np.bincount(rows)
        )
        self._firsts = np.fromiter(self._row_of, np.int64)[np.unique(rows, return_index=True)[1]].tolist()
        self.spared_kinds = {kind: count for kind in REASONS if (count := self._verdicts.counts[kind])}
        self.spared = sum(self.spared_kinds.values())
        self.duplicate_of = {}
        for serial, number in self._row_of.items():
            twins = self._verdicts.twins.get(number, [(0.0, number)])
            if earlier := [
                (distance, self._firsts[kept]) for distance, kept in twins if self._firsts[kept] < serial
            ]:
                self.duplicate_of[self._ids[serial]] = self._ids[earlier[-1][1]], earlier[-1][0]
        groups = defaultdict(list)
        for id, (kept, _) in self.duplicate_of.items():
            groups[kept].append(id)
        self.groups = {id: groups[id] for id in self._ids.values() if id in groups}
        self.keep = [id for id in self._ids.values() if id not in self.duplicate_of]

    def pairs(self) -> Iterator[tuple[Id, Id, float]]:
        """Return an iterator of every pair, as `(earlier id, later id, distance)`, in order of insertion."""
        return ((self._ids[a], self._ids[b], distance) for a, b, distance in self._graph.pairs())

    def spared_pairs(self) -> Iterator[Spared]:
        """Return an iterator of a `Spared` for each pair that has a material difference."""
        found = (self._spared(*pair) for pair in self._graph.pairs()) if self.spared else ()
        return filter(None, found)

    def spared_examples(self) -> list[Spared]:
        """Return one `Spared` for each of `spared_kinds`."""
        examples = map(self._verdicts.examples.__getitem__, self.spared_kinds)
        return list(filter(None, (self._spared(self._firsts[a], self._firsts[b], d) for a, b, d in examples)))

    def _paired_ids(self) -> tuple[list[Id], list[Id]]:
        """Return the ids that may come first in a pair, and those that may come second."""
        return (ids := [self._ids[serial] for serial in self._row_of]), ids

    def __repr__(self) -> str:
        spared = f", {self.spared:,} spared" * bool(self.spared)
        return (
            f"Duplicates({self.count:,} pairs{spared}; keep {len(self.keep):,} of {len(self._ids):,} texts)"
        )

    def _spared(self, a: int, b: int, distance: float) -> Spared | None:
        rows = self._row_of[a], self._row_of[b]
        if (kind := self._verdicts.kind(*sorted(rows))) is None:
            return None
        return Spared(self._ids[a], self._ids[b], distance, kind, self._verdicts.rule.judge(*rows)[1])
