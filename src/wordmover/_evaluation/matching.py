"""Judging a join against true matches, beside trigram TF-IDF."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from wordmover._evaluation.baselines import best_rows, tf_idf, word_counts
from wordmover._index.candidates import Blocks
from wordmover._index.joining import unmatched_cost
from wordmover._search.nearest import Ranking
from wordmover._transport.assignment import assign

Gold = set[tuple[int, int]]  # positions on the left and on the right
_PUNCTUATION = re.compile(r"[^\w\s]")


class Outcome(NamedTuple):
    max_distance: float
    matches: int
    precision: float
    recall: float
    f1: float


def trigram_candidates(
    left: Sequence[str], right: Sequence[str], blocks: Blocks | None, k: int
) -> list[Ranking]:
    """Return each left text's k nearest right texts by trigram TF-IDF.

    The distance is 1 − cosine, over the character trigrams of lower-case words without punctuation.
    """
    texts = [*left, *right]
    rows = tf_idf(word_counts(map(_trigrams, texts)), len(texts), sublinear=False).tocsr()
    members: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, keys in enumerate(blocks or ([None] * len(left), [None] * len(right))):
        for at, key in enumerate(keys):
            members[key][side].append(at)
    found = [Ranking() for _ in left]
    for own, others in filter(all, members.values()):
        for row, best in zip(
            own, best_rows(rows[[len(left) + at for at in others]], rows[own], k), strict=True
        ):
            found[row] = [(max(1 - float(cosine), 0.0), others[at]) for at, cosine in best]
    return found


def _trigrams(text: str) -> list[str]:
    words = (f" {word} " for word in _PUNCTUATION.sub("", text.lower()).split())
    return [word[at : at + 3] for word in words for at in range(len(word) - 2)]


def decide(candidates: list[Ranking], limit: float, one_to_one: bool) -> list[Ranking]:
    near = [[each for each in some if each[0] <= limit] for some in candidates]
    return assign(near, unmatched_cost(near, limit))[0] if one_to_one else near


def outcome(matches: list[Ranking], gold: Gold, limit: float) -> Outcome:
    found = [(row, at) for row, some in enumerate(matches) for _, at in some]
    right = sum(pair in gold for pair in found)
    f1 = 2 * right / (len(found) + len(gold))
    return Outcome(limit, len(found), right / len(found) if found else math.nan, right / len(gold), f1)


def first_hit_rate(matches: list[Ranking], gold: Gold) -> float:
    """Return the share of left rows whose first match is right, among those that have a true match."""
    rows = {row for row, _ in gold}
    return sum((row, at) in gold for row in rows for _, at in matches[row][:1]) / len(rows)


def by_threshold(candidates: list[Ranking], gold: Gold, top: float, one_to_one: bool) -> dict[str, Any]:
    """The outcomes at ten thresholds up to `top`, and the best of fifty."""
    limits = [float(f"{top * step / 50:.3g}") for step in range(1, 51)]
    outcomes = [outcome(decide(candidates, limit, one_to_one), gold, limit) for limit in limits]
    return {
        "first_hit": first_hit_rate(decide(candidates, top, one_to_one), gold),
        "best": max(outcomes, key=lambda each: each.f1)._asdict(),
        "thresholds": [each._asdict() for each in outcomes[4::5]],
    }
