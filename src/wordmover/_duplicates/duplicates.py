"""Which texts of an index to keep, and the pairs of texts that are within a distance.

Copies have the same fingerprint, so each text is compared only with the kept texts that share its
fingerprint. That takes linear time even if all texts come from one template. The near pairs are searched for
only when they are read.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from wordmover._differences.kinds import ignored_kinds
from wordmover._duplicates.duplicate_rule import REASONS, DuplicateRule, RowTexts, Spared, as_row
from wordmover._index.size_checks import check_pairs
from wordmover._index.snapshot import Snapshot
from wordmover._search.pairs import PairGraph, find_pairs
from wordmover._search.segment import largest_first
from wordmover._support.arrays import Ints
from wordmover._support.forks import cached_property
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.results import as_json
from wordmover._support.scheduler import Scheduler
from wordmover._transport.bags import measure

_FEW_KEPT = 32  # if more kept texts share a fingerprint, a search is quicker than solving each pair


class Duplicates:
    """The near-duplicates of an index.

    Attributes:
        keep: The ids to keep, in order: those of the texts that are not a copy of an earlier kept text.
        duplicate_of: For every other id, `(kept id, distance)`. That distance is always within the limit,
            and the two texts have no material difference except of the ignored kinds.
        groups: For each kept id that has duplicates, the ids of those duplicates.
        count: How many pairs of texts are within the distance.
        spared: How many of the pairs have a material difference. No text is dropped for such a pair.
        spared_kinds: That count by kind. A pair with several kinds of difference counts under one of them.

    The last three are computed when they are first read, in a time that grows with the number of pairs.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        cutoff: float,
        ignore: str | Iterable[str],
        columns: Sequence[str],
        executor: Executor | None,
    ) -> None:
        snapshot.recipe.metric.require_symmetry("Finding duplicates")
        check_pairs(snapshot)
        self._rule = DuplicateRule(snapshot.recipe, snapshot.known, cutoff, ignored_kinds(ignore))
        self._recipe = snapshot.recipe
        self._cutoff = cutoff
        self._ids = snapshot.ids()
        self._views = largest_first(snapshot.views)
        self._offsets = np.cumsum([0, *(len(view.copies) for view in self._views)])
        # Bags are numbered consecutively across segments. A text with no usable word has no bag, and is kept.
        self._bag_of = np.full(snapshot.state.next_serial, -1)
        for view, offset in zip(self._views, self._offsets, strict=False):
            self._bag_of[view.members] = offset + np.arange(len(view.copies)).repeat(view.copies)
        self._rows: dict[int, RowTexts] = {
            serial: as_row(record.text, map(record.columns.get, columns))
            for serial, record in snapshot.texts.records(snapshot.removed)
            if self._bag_of[serial] >= 0
        }
        self._executor = executor
        self.duplicate_of: dict[Id, tuple[Id, float]] = self._drop_copies()
        # The executor may be shut down before the pairs are read, so they are found at once.
        if executor is not None:
            _ = self._graph
            self._executor = None
        self.keep: list[Id] = [id for id in self._ids.values() if id not in self.duplicate_of]
        dropped_for = defaultdict(list)
        for id, (kept, _) in self.duplicate_of.items():
            dropped_for[kept].append(id)
        self.groups: dict[Id, list[Id]] = {id: dropped_for[id] for id in self.keep if id in dropped_for}

    @property
    def count(self) -> int:
        return self._graph.count

    @property
    def spared(self) -> int:
        return sum(self.spared_kinds.values())

    @property
    def spared_kinds(self) -> dict[str, int]:
        counts = self._spared_by_kind[0]
        return {kind: counts[kind] for kind in REASONS if counts[kind]}

    def pairs(self) -> Iterator[tuple[Id, Id, float]]:
        """Return an iterator of every pair, as `(earlier id, later id, distance)`, in order of insertion."""
        return ((self._ids[a], self._ids[b], distance) for a, b, distance in self._graph.pairs())

    def spared_pairs(self) -> Iterator[Spared]:
        """Return an iterator of a `Spared` for each pair that has a material difference."""
        return filter(None, (self._spared(*pair) for pair in self._graph.pairs()))

    def spared_examples(self) -> list[Spared]:
        """Return one `Spared` for each of `spared_kinds`."""
        examples = self._spared_by_kind[1]
        return list(filter(None, (self._spared(*examples[kind]) for kind in self.spared_kinds)))

    def to_dict(self) -> dict[str, Any]:
        """Return the ids to keep, and each dropped id with its kept one, ready for JSON."""
        dropped = (
            {"id": id, "duplicate_of": kept, "distance": distance}
            for id, (kept, distance) in self.duplicate_of.items()
        )
        return {"keep": self.keep, "dropped": as_json(dropped)}

    def __repr__(self) -> str:
        return f"Duplicates(keep {len(self.keep):,} of {len(self._ids):,} texts)"

    def _paired_ids(self) -> tuple[list[Id], list[Id]]:
        """Return the ids that may come first in a pair, and those that may come second."""
        ids = [self._ids[serial] for serial in self._graph.bag_of]
        return ids, ids

    @cached_property
    def _graph(self) -> PairGraph:
        scheduler = Scheduler(self._recipe.cores, self._executor)
        return find_pairs(self._views, self._recipe.metric, self._cutoff, scheduler)

    def _drop_copies(self) -> dict[Id, tuple[Id, float]]:
        """Assign each text to the nearest earlier kept text that passes the rule, or else keep it."""
        self._rule.check_language(list(self._rows.values()))
        kept: dict[int, dict[int, list[int]]] = defaultdict(dict)  # the serials, by fingerprint and by bag
        fingerprints: dict[RowTexts, int] = {}
        # Each row's nearest copy is cached with the number of kept texts that had its fingerprint at the
        # time. An equal row reuses the answer, unless that number has changed.
        answers: dict[tuple[RowTexts, int], tuple[int, tuple[int, float] | None]] = {}
        counts = Counter[int]()
        duplicate_of = {}
        with progress("Finding duplicates", len(self._rows)) as advance:
            for serial, row in self._rows.items():
                if row not in fingerprints:
                    fingerprints[row] = self._rule.fingerprint(row)
                key = fingerprints[row]
                bag = self._bag_of.item(serial)
                twin = None
                if counts[key]:
                    count, twin = answers.get((row, bag), (0, None))
                    if count != counts[key]:
                        twin = self._nearest_copy(row, bag, kept[key])
                        answers[row, bag] = counts[key], twin
                if twin:
                    duplicate_of[self._ids[serial]] = self._ids[twin[0]], twin[1]
                else:
                    kept[key].setdefault(bag, []).append(serial)
                    counts[key] += 1
                advance(1)
        return duplicate_of

    def _nearest_copy(self, row: RowTexts, bag: int, kept: dict[int, list[int]]) -> tuple[int, float] | None:
        if len(kept) <= _FEW_KEPT:
            near = [(other, self._distance(bag, other)) for other in kept]
        else:
            bags, distances = self._graph.neighbors(bag)
            near = list(zip(bags.tolist(), distances.tolist(), strict=True))
        candidates = sorted(
            (distance, serial)
            for other, distance in near
            if distance <= self._cutoff
            for serial in kept.get(other, ())
        )
        for distance, serial in candidates:
            if self._rule.passes(self._rows[serial], row):
                return serial, distance
        return None

    def _distance(self, a: int, b: int) -> float:
        if a == b:
            return 0.0
        view_numbers = self._offsets.searchsorted([a, b], "right") - 1
        left, right = (self._views[at].segment.bags for at in view_numbers)
        pair = np.array([[a, b]]) - self._offsets[view_numbers]
        return measure(left, right, pair, self._recipe.metric, threads=1).item()

    def _spared(self, a: int, b: int, distance: float) -> Spared | None:
        kind, differences = self._rule.judge(self._rows[a], self._rows[b])
        if kind is None:
            return None
        signatures = self._rule.signature(self._rows[a]), self._rule.signature(self._rows[b])
        kind = next((each for each in signatures[0] if signatures[0][each] != signatures[1][each]), kind)
        return Spared(self._ids[a], self._ids[b], distance, kind, differences)

    @cached_property
    def _spared_by_kind(self) -> tuple[Counter[str], dict[str, tuple[int, int, float]]]:
        """The number of spared pairs of each kind, and one such pair.

        Equal rows are compared once, and weighted by their number. A pair whose negations or numbers differ
        is recognised by its signatures, which needs no alignment.
        """
        copies = Counter((bag, self._rows[serial]) for serial, bag in self._graph.bag_of.items())
        firsts = {(bag, self._rows[serial]): serial for serial, bag in reversed(self._graph.bag_of.items())}
        serials = np.array([firsts[each] for each in copies], np.int64)
        weights = np.array(list(copies.values()))
        by_row = [self._rule.signature(row) for _, row in copies]
        signatures = {
            kind: np.array([each[kind] for each in by_row]) for kind in (by_row[0] if by_row else ())
        }
        in_bag: dict[int, list[int]] = defaultdict(list)
        for number, (bag, _) in enumerate(copies):
            in_bag[bag].append(number)
        counts = Counter[str]()
        examples: dict[str, tuple[int, int, float]] = {}

        def note(kind: str, earlier: Ints, later: int, distance: float) -> None:
            counts[kind] += int(weights[earlier].sum() * weights[later])
            example = serials.item(earlier[0]), serials.item(later), distance
            examples[kind] = min(examples.get(kind, example), example)

        with progress("Comparing the pairs", len(copies)) as advance:
            for bag, own in in_bag.items():
                bags, distances = self._graph.neighbors(bag)
                near = np.concatenate([in_bag[other] for other in bags.tolist()])
                distances = distances.repeat([len(in_bag[other]) for other in bags.tolist()])
                order = near.argsort()
                near, distances = near[order], distances[order]
                for number in own:
                    is_undecided = near < number
                    for kind, hashes in signatures.items():
                        differs = is_undecided & (hashes[near] != hashes[number])
                        if differs.any():
                            note(kind, near[differs], number, distances.item(differs.argmax()))
                        is_undecided &= ~differs
                    for at in np.flatnonzero(is_undecided):
                        rows = self._rows[serials.item(near[at])], self._rows[serials.item(number)]
                        if reason := self._rule.judge(*rows)[0]:
                            note(reason, near[at : at + 1], number, distances.item(at))
                    advance(1)
        return counts, examples
