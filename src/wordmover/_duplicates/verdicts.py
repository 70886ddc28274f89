"""The rule of de-duplication, applied to all the pairs of an index."""

from collections import Counter

import numpy as np

from wordmover._duplicates.duplicate_rule import DuplicateRule
from wordmover._duplicates.signatures import signatures
from wordmover._search.pairs import PairGraph
from wordmover._support.arrays import Floats, Ints
from wordmover._support.progress import progress


class Verdicts:
    """Takes each distinct row in turn, and assigns it to the nearest kept row that passes, or else keeps it.

    A duplicate always points to a kept row, so there are no chains. Rows whose signatures differ are only
    counted, by binary search, so 100,000 texts that differ in a number need no pass over their pairs.

    Attributes:
        twins: For each dropped row, the distance and the number of the row that is kept for it. Then come
            any nearer rows that were kept after it, for its later copies.
        counts: How many pairs of texts are spared, by kind.
        examples: For each of those kinds, an earlier row, a later one and their distance.
    """

    def __init__(self, rule: DuplicateRule, graph: PairGraph, bags: Ints, copies: Ints) -> None:
        self.rule, self._copies = rule, copies
        self.twins: dict[int, list[tuple[float, int]]] = {}
        self.examples: dict[str, tuple[int, int, float]] = {}
        sizes = np.bincount(bags).tolist()
        # A row that has nothing near but its own copies need not even be read.
        rows = [
            row for row, bag in enumerate(bags.tolist()) if sizes[bag] > 1 or len(graph.neighbors(bag)[0]) > 1
        ]
        read = [] if rule.passes_all else rows  # the others all get the same signatures
        self._signatures = signatures(rule.readings(read), read, len(bags), rule.ignore)
        ranks = [np.zeros(len(bags), np.int64), *self._signatures.by_kind.values()]
        self._order = np.lexsort((ranks[-1], bags))
        keys = [(bags * len(bags) + each)[self._order] for each in ranks]
        totals = np.concatenate([[0], copies[self._order].cumsum()])
        self._twice: Counter[str] = Counter()  # a pair is counted from both its ends
        self._is_kept = np.ones(len(bags), bool)
        with progress("Comparing the pairs", len(rows)) as advance:
            for row in rows:
                near, distances = graph.neighbors(bags[row])
                wanted = (near * len(bags) + each[row] for each in ranks)
                ranges = [each.searchsorted([key, key + 1]) for each, key in zip(keys, wanted, strict=True)]
                texts = [int((totals[stops] - totals[starts]).sum()) for starts, stops in ranges]
                for level, kind in enumerate(self._signatures.by_kind):
                    self._twice[kind] += int(copies[row]) * (texts[level] - texts[level + 1])
                    if texts[level] > texts[level + 1] and kind not in self.examples:
                        others, apart = self._rows_in(ranges[level], distances)
                        at = int((ranks[level + 1][others] != ranks[level + 1][row]).argmax())
                        self.examples[kind] = row, others.item(at), apart.item(at)
                self._judge(row, *self._rows_in(ranges[-1], distances))
                advance(1)
        self.counts = Counter({kind: count // 2 for kind, count in self._twice.items()})

    def kind(self, earlier: int, later: int) -> str | None:
        """Return the kind under which a pair of rows is spared, or None if it is not."""
        for kind, ranks in self._signatures.by_kind.items():
            if ranks[earlier] != ranks[later]:
                return kind
        is_same, is_reordered = self._shortcuts(later, np.array([earlier]))
        return None if is_same[0] else "order" if is_reordered[0] else self.rule.judge(earlier, later)[0]

    def _rows_in(self, ranges: Ints, distances: Floats) -> tuple[Ints, Floats]:
        """The rows in these ranges of the sorted order, one range for each near bag, and their distances."""
        starts, stops = ranges
        sizes = stops - starts
        places = np.arange(sizes.sum()) + (stops - sizes.cumsum()).repeat(sizes)
        return self._order[places], distances.repeat(sizes)

    def _shortcuts(self, row: int, others: Ints) -> tuple[Ints, Ints]:
        _, wording, content, sequence = self._signatures
        is_reordered = (content[others] == content[row]) & (sequence[others] != sequence[row])
        return wording[others] == wording[row], is_reordered & ("order" not in self.rule.ignore)

    def _judge(self, row: int, others: Ints, distances: Floats) -> None:
        """Judge a row against the earlier ones among those that have its signatures."""
        is_earlier = others < row
        if not is_earlier.any():
            return
        others, distances = others[is_earlier], distances[is_earlier]
        passes, is_reordered = self._shortcuts(row, others)
        if is_reordered.any():
            at = int(is_reordered.argmax())
            self._spare(
                "order", (others.item(at), row, distances.item(at)), self._copies[others[is_reordered]].sum()
            )
        undecided = np.flatnonzero(~(passes | is_reordered))
        for at, other in zip(undecided.tolist(), others[undecided].tolist(), strict=True):
            if kind := self.rule.judge(other, row)[0]:
                self._spare(kind, (other, row, distances.item(at)), self._copies[other])
            else:
                passes[at] = True
        if (chosen := passes & self._is_kept[others]).any():
            self.twins[row] = [min(zip(distances[chosen].tolist(), others[chosen].tolist(), strict=True))]
            self._is_kept[row] = False
            return
        for other, distance in zip(others[passes].tolist(), distances[passes].tolist(), strict=True):
            self.twins[other] += [(distance, row)] * (distance < self.twins[other][-1][0])

    def _spare(self, kind: str, example: tuple[int, int, float], texts: int) -> None:
        self._twice[kind] += 2 * int(texts) * int(self._copies[example[1]])
        self.examples.setdefault(kind, example)
