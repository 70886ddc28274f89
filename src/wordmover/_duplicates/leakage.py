"""The texts of one corpus that have a near copy in an index, by the rule of de-duplication."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from wordmover._duplicates.duplicate_rule import DuplicateRule, RowTexts, Spared, as_row
from wordmover._index.index import Index
from wordmover._mover.mover import recipe_of
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches

_QUERIES_AT_ONCE = 256  # each may have thousands of hits


class Leaks:
    """It has the interface of `Duplicates`, with at most one pair for each row: that with its nearest copy.

    The index's `columns` are compared with those of the rows, one by one.
    """

    def __init__(
        self,
        rows: Mapping[Id, RowTexts],
        index: Index,
        columns: Sequence[str],
        cutoff: float,
        ignore: frozenset[str],
        executor: Executor | None,
    ) -> None:
        ids, every, place_of = list(rows), list(rows.values()), dict[Id, int]()
        rule, copies, spared = (
            DuplicateRule(recipe_of(index.mover), None, every, cutoff, ignore),
            {},
            dict[int, Spared](),
        )
        waiting: Sequence[int] = range(len(ids))
        for k in (1, None):  # only where the nearest text is spared do the others matter
            for some in batches(waiting, len(ids) + 1 if k else _QUERIES_AT_ONCE):
                found = index.search_many(
                    [every[at][0] for at in some], k, max_distance=cutoff, executor=executor
                )
                for at, hits in zip(some, found, strict=True):
                    for hit in hits:
                        if place_of.setdefault(hit.id, len(every)) == len(every):
                            every.append(as_row(hit.text, map(hit.columns.get, columns)))
                        kind, differences = rule.judge(at, place_of[hit.id])
                        if kind is None:
                            copies[at] = hit.id, hit.distance
                            spared.pop(at, None)
                            break
                        spared.setdefault(at, Spared(ids[at], hit.id, hit.distance, kind, differences))
            waiting = list(spared)
        self.duplicate_of, self.count = {ids[at]: copies[at] for at in sorted(copies)}, len(copies)
        self._spared = list(spared.values())
        self.spared_kinds = dict(Counter(each.kind for each in self._spared))

    def pairs(self) -> Iterator[tuple[Id, Id, float]]:
        return ((id, *twin) for id, twin in self.duplicate_of.items())

    def spared_pairs(self) -> Iterator[Spared]:
        return iter(self._spared)

    def spared_examples(self) -> list[Spared]:
        return list({each.kind: each for each in reversed(self._spared)}.values())

    def _paired_ids(self) -> tuple[list[Id], list[Id]]:
        pairs: list[Any] = [*self.pairs(), *self._spared]
        return [pair[0] for pair in pairs], list({pair[1]: None for pair in pairs})
