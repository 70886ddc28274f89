"""Pairwise precision and recall of a grouping, with average linkage on trigram TF-IDF as a baseline."""

import math
from typing import Any

import numpy as np

from wordmover._matching.accuracy import JoinScore, Outcome, trigram_vectors
from wordmover._matching.ground_truth import LabelledPairs, entities_of
from wordmover._matching.grouping.distinct_rows import DistinctRows, check_count
from wordmover._matching.grouping.linkage import Merge, NearPairs, average_linkage
from wordmover._support.arrays import Floats, Ints
from wordmover._text.texts import as_string

_THRESHOLDS = [step / 20 for step in range(1, 17)]
_PRODUCTS_AT_ONCE = 10_000_000


class TrueGroups:
    """Each row's true entity. With a review's labels, only the labelled pairs can be judged."""

    def __init__(self, entities: Ints, labelled: LabelledPairs | None = None) -> None:
        self._entities = entities
        self._labelled = labelled
        self.count = sum(labelled.values()) if labelled else _pairs_within(entities)

    @classmethod
    def of_pairs(cls, labelled: LabelledPairs, rows: int) -> "TrueGroups":
        return cls(entities_of(labelled, rows), None if labelled.is_complete else labelled)

    def outcome(self, groups: Ints, limit: float) -> Outcome:
        if self._labelled:
            together = [is_true for (a, b), is_true in self._labelled.items() if groups[a] == groups[b]]
            found = len(together)
            correct = sum(together)
        else:
            found = _pairs_within(groups)
            # A pair is correct if its rows share both their group and their entity.
            correct = _pairs_within(groups * len(groups) + self._entities)
        precision = correct / found if found else math.nan
        return Outcome(limit, found, precision, correct / self.count, 2 * correct / (found + self.count))


def score_groups(rows: DistinctRows, truth: TrueGroups, chosen: Outcome) -> JoinScore:
    merges, thresholds = rows.merges_up_to(_THRESHOLDS)

    def figures(merges: list[Merge]) -> dict[str, Any]:
        outcomes = [truth.outcome(rows.groups(merges, limit), limit) for limit in thresholds]
        best = max(outcomes, key=lambda each: each.f1)
        return {"best": best._asdict(), "thresholds": [each._asdict() for each in outcomes[1::2]]}

    methods = {"wordmover": figures(merges), "trigram TF-IDF": figures(trigram_merges(rows, thresholds[-1]))}
    return JoinScore(truth.count, methods, chosen, rows.matcher is not None)


def trigram_merges(rows: DistinctRows, limit: float) -> list[Merge]:
    """Return the merges of average linkage on trigram TF-IDF, within blocks. The distance is 1 − cosine."""
    vectors = trigram_vectors(list(map(as_string, rows.texts)))
    numbers = {key: at for at, key in enumerate(rows.keys)}
    blocks = np.array([numbers[key] for key in rows.keys])
    found = []
    count = 0
    step = max(_PRODUCTS_AT_ONCE // (len(rows) + 1), 1)
    for start in range(0, len(rows), step):
        products = (vectors[start : start + step] @ vectors[: start + step].T).tocoo()
        a, b = products.row + start, products.col
        distances = np.maximum(1 - products.data, 0)
        is_near = (b < a) & (distances <= limit) & (blocks[a] == blocks[b])
        found.append(NearPairs(a[is_near], b[is_near], distances[is_near]))
        count += int(is_near.sum())
        check_count(count, limit)

    def measure(a: Ints, b: Ints) -> Floats:
        return np.asarray(1 - (vectors[a] * vectors[b]).sum(axis=1))

    near = NearPairs._make(map(np.concatenate, zip(*found, strict=True)))
    return average_linkage(rows.weights, near, measure, limit)


def _pairs_within(groups: Ints) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
