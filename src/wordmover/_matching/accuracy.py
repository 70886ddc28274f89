"""Scoring a join against the true matches, with trigram TF-IDF as a baseline."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from wordmover._evaluation.baselines import best_rows, tf_idf, word_counts
from wordmover._matching.candidates import BlockKeys
from wordmover._matching.choosing import within
from wordmover._matching.one_to_one import Fetch, OneToOne
from wordmover._search.nearest import Ranking
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted, in_percent

Within = Callable[[float], list[Ranking]]  # a join's matches, for a limit on the distance
_PUNCTUATION = re.compile(r"[^\w\s]")


class GroundTruth:
    """Labelled pairs of row positions.

    If they may lack some true pairs, a match is scored only if it is labelled, or if its left row has a known
    true match.
    """

    def __init__(self, labelled: dict[tuple[int, int], bool], is_complete: bool) -> None:
        self.true = {pair for pair, is_true in labelled.items() if is_true}
        self.rows = {row for row, _ in self.true}
        self._labelled = labelled
        self._is_complete = is_complete

    def can_judge(self, pair: tuple[int, int]) -> bool:
        return self._is_complete or pair[0] in self.rows or pair in self._labelled


class Outcome(NamedTuple):
    max_distance: float
    matches: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, repr=False)
class JoinScore(Result):
    """How well a join, or a grouping, finds the true pairs.

    Attributes:
        methods: For each method, its precision, recall and F1 at several `thresholds` and at the `best` one.
            For a join, also the share of rows whose `first_hit` is right.
        chosen: The same figures at the join's own `max_distance`, if it has one, or those of its matcher.
    """

    true_pairs: int
    methods: dict[str, dict[str, Any]]
    chosen: Outcome | None
    _has_matcher: bool = False

    def _json(self) -> dict[str, Any]:
        result: dict[str, Any] = {"true_pairs": self.true_pairs, **self.methods}
        if self.chosen:
            result["chosen"] = self.chosen._asdict()
        return result

    def summary(self) -> Summary:
        """Return a summary with a row for each threshold, and a sentence for each method."""
        names = [prefix + name for prefix in ("", "trigram ") for name in ("precision", "recall", "F1")]
        rows = []
        for outcomes in zip(*(each["thresholds"] for each in self.methods.values()), strict=True):
            figures = [in_percent(each[name]) for each in outcomes for name in ("precision", "recall", "f1")]
            rows.append([f"{outcomes[0]['max_distance']:g}", *figures])
        caption = (
            f"Against {counted(self.true_pairs, 'true pair')}, in percent. A trigram distance is 1 − cosine."
        )
        sentences = []
        for method, each in self.methods.items():
            f1 = in_percent(each["best"]["f1"])
            best = f"best F1 is {f1}, with a max distance of {each['best']['max_distance']:g}."
            if "first_hit" in each:
                sentences.append(
                    f"{method}: the first match is right for {in_percent(each['first_hit'])}%. The {best}"
                )
            else:
                sentences.append(f"{method}: the {best}")
        if own := self.chosen:
            rule = "the matcher" if self._has_matcher else f"a max distance of {own.max_distance:g}"
            sentences.append(
                "With {}: precision {}, recall {}, F1 {}.".format(rule, *map(in_percent, own[2:]))
            )
        return Summary([SummaryTable(caption, ["max distance", *names], rows), *map(SummaryTable, sentences)])


def trigram_vectors(texts: Sequence[str]) -> Any:
    """Unit TF-IDF rows over the character trigrams of lower-case words without punctuation."""
    return tf_idf(word_counts(map(_trigrams, texts)), len(texts), sublinear=False).tocsr()


def _trigram_search(left: Sequence[str], right: Sequence[str], keys: BlockKeys) -> Fetch:
    """Return a search for left rows' nearest right texts by trigram TF-IDF. The distance is 1 − cosine."""
    vectors = trigram_vectors([*left, *right])

    def fetch(rows: list[int], k: int) -> list[Ranking]:
        # The left rows and the right rows of each block.
        members: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for row in rows:
            members[keys.left[row]][0].append(row)
        for at in range(len(right)):
            members[keys.right[at]][1].append(at)
        found = dict.fromkeys(rows, Ranking())
        for own, others in members.values():
            if not own or not others:
                continue
            nearest = best_rows(vectors[[len(left) + at for at in others]], vectors[own], k)
            for row, best in zip(own, nearest, strict=True):
                found[row] = [(max(1 - float(cosine), 0.0), others[at]) for at, cosine in best]
        return list(found.values())

    return fetch


def _trigrams(text: str) -> list[str]:
    words = (f" {word} " for word in _PUNCTUATION.sub("", text.lower()).split())
    return [word[at : at + 3] for word in words for at in range(len(word) - 2)]


def trigram_join(
    left: Sequence[str], right: Sequence[str], blocks: BlockKeys | None, k: int, one_to_one: bool
) -> Within:
    """Join by trigram TF-IDF, with the same blocks and one-to-one assignment as the join being scored."""
    keys = blocks or BlockKeys([None] * len(left), [None] * len(right))
    fetch = _trigram_search(left, right, keys)
    if not one_to_one:
        return partial(within, fetch(list(range(len(left))), k))
    return OneToOne(fetch, [[row] for row in range(len(left))], keys, None if k == 1 else k).solve


def outcome(matches: list[Ranking], gold: GroundTruth, limit: float) -> Outcome:
    pairs = ((row, at) for row, ranking in enumerate(matches) for _, at in ranking)
    found = [pair for pair in pairs if gold.can_judge(pair)]
    correct = sum(pair in gold.true for pair in found)
    precision = correct / len(found) if found else math.nan
    f1 = 2 * correct / (len(found) + len(gold.true))
    return Outcome(limit, len(found), precision, correct / len(gold.true), f1)


def first_hit_rate(matches: list[Ranking], gold: GroundTruth) -> float:
    """Return the share of left rows whose first match is right, among those that have a true match."""
    return sum((row, at) in gold.true for row in gold.rows for _, at in matches[row][:1]) / len(gold.rows)


def by_threshold(matches_within: Within, gold: GroundTruth, top: float) -> dict[str, Any]:
    """Score fifty evenly spaced thresholds up to `top`. Return the best outcome, and every fifth one."""
    limits = [float(f"{top * step / 50:.3g}") for step in range(1, 51)]
    outcomes = [outcome(matches_within(limit), gold, limit) for limit in limits]
    return {
        "first_hit": first_hit_rate(matches_within(top), gold),
        "best": max(outcomes, key=lambda each: each.f1)._asdict(),
        "thresholds": [each._asdict() for each in outcomes[4::5]],
    }
