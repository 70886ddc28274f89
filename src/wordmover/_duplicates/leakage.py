"""The rows of one table that have a copy in an index, by the rule of de-duplication."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor

from wordmover._duplicates.duplicate_rule import DuplicateRule, RowTexts, Spared, as_row, text_of
from wordmover._index.index import Index
from wordmover._mover.mover import recipe_of
from wordmover._recipes.paired import paired
from wordmover._support.forks import cached_property
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches

_QUERIES_AT_ONCE = 256  # each may have thousands of hits
_FINGERPRINTS_PER_SEARCH = 100  # computing this many fingerprints takes about as long as one search
_FEW_CANDIDATES = 32  # if more texts share a fingerprint, a search is quicker than solving each pair


class Leaks:
    """The rows that have a copy in an index.

    It has the interface of `Duplicates`, but each row has at most one pair: the row and its nearest copy.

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
        self._rows = rows
        self._index = index
        self._columns = columns
        self._cutoff = cutoff
        self._rule = DuplicateRule(recipe_of(index.mover), None, cutoff, ignore)
        self._rule.check_language(list(rows.values()))
        self._copies: dict[Id, tuple[Id, float]] = {}
        waiting = list(rows)
        if self._rule.has_fingerprints and len(index) < _FINGERPRINTS_PER_SEARCH * len(rows):
            waiting = self._look_up()
        waiting = self._search(waiting, 1, executor)
        self._search(waiting, None, executor)
        self.duplicate_of = {id: self._copies[id] for id in rows if id in self._copies}
        self.count = len(self.duplicate_of)

    @property
    def spared_kinds(self) -> dict[str, int]:
        return dict(Counter(each.kind for each in self._spared))

    def pairs(self) -> Iterator[tuple[Id, Id, float]]:
        return ((id, *twin) for id, twin in self.duplicate_of.items())

    def spared_pairs(self) -> Iterator[Spared]:
        return iter(self._spared)

    def _paired_ids(self) -> tuple[list[Id], list[Id]]:
        pairs = [(a, b) for a, b, _ in self.pairs()] + [(each.a, each.b) for each in self._spared]
        return [a for a, _ in pairs], list(dict.fromkeys(b for _, b in pairs))

    def _look_up(self) -> list[Id]:
        """Find copies by their fingerprints. Return the rows that have too many candidates for that."""
        wanted = {id: self._rule.fingerprint(row) for id, row in self._rows.items()}
        candidates: dict[int, dict[RowTexts, Id]] = defaultdict(dict, {key: {} for key in wanted.values()})
        for ids in batches(self._index.ids, 2000):
            for record in self._index.get(ids):
                row = as_row(record.text, map(record.columns.get, self._columns))
                if (key := self._rule.fingerprint(row)) in candidates:
                    candidates[key].setdefault(row, record.id)
        crowded = [id for id, key in wanted.items() if len(candidates[key]) > _FEW_CANDIDATES]
        pairs = [
            (id, row, other)
            for id, key in wanted.items()
            if len(candidates[key]) <= _FEW_CANDIDATES
            for row, other in candidates[key].items()
        ]
        own_texts = [text_of(self._rows[id]) for id, _, _ in pairs]
        other_texts = [text_of(row) for _, row, _ in pairs]
        distances = paired(recipe_of(self._index.mover), own_texts, other_texts)[0]
        for at in distances.argsort(kind="stable"):
            id, row, other = pairs[at]
            if (
                id not in self._copies
                and distances[at] <= self._cutoff
                and self._rule.passes(self._rows[id], row)
            ):
                self._copies[id] = other, distances.item(at)
        return crowded

    def _search(self, ids: list[Id], k: int | None, executor: Executor | None) -> list[Id]:
        """Find copies among the k nearest texts. Return the rows that have hits, but no copy among them."""
        spared = []
        for some in batches(ids, len(ids) + 1 if k else _QUERIES_AT_ONCE):
            queries = [text_of(self._rows[id]) for id in some]
            found = self._index.search_many(queries, k, max_distance=self._cutoff, executor=executor)
            for id, hits in zip(some, found, strict=True):
                for hit in hits:
                    row = as_row(hit.text, map(hit.columns.get, self._columns))
                    if self._rule.passes(self._rows[id], row):
                        self._copies[id] = hit.id, hit.distance
                        break
                if hits and id not in self._copies:
                    spared.append(id)
        return spared

    @cached_property
    def _spared(self) -> list[Spared]:
        """A `Spared` for each kept row and its nearest indexed text, if that is within the distance."""
        kept = [id for id in self._rows if id not in self._copies]
        found = self._index.search_many(
            [text_of(self._rows[id]) for id in kept], 1, max_distance=self._cutoff
        )
        spared = []
        for id, hits in zip(kept, found, strict=True):
            for hit in hits:
                row = as_row(hit.text, map(hit.columns.get, self._columns))
                kind, differences = self._rule.judge(self._rows[id], row)
                if kind:
                    spared.append(Spared(id, hit.id, hit.distance, kind, differences))
        return spared
