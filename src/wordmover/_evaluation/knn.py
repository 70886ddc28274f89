"""Classification by the k nearest training texts, and what a cutoff would do to it."""

from collections import Counter
from collections.abc import Hashable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from typing import Any, NamedTuple

import numpy as np

from wordmover._evaluation.baselines import baselines, best_rows
from wordmover._evaluation.methods import SYMMETRIC, each_metric, in_order, prepared
from wordmover._index.index import Index
from wordmover._mover.mover import Mover
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._text.texts import CleanText, Text, as_many, as_texts

Neighbours = list[tuple[Hashable, float]]  # labels and distances, nearest first


class Cutoff(NamedTuple):
    """The share of test texts that have a neighbour within a distance, and the accuracy on those texts."""

    max_distance: float
    coverage: float
    accuracy: float


@dataclass(frozen=True, repr=False)
class Classification(Result):
    """The accuracy of k-nearest-neighbour classification.

    Attributes:
        train, test: The numbers of texts.
        accuracy: By method. A text with no neighbour counts as wrong.
        cutoffs: For the mover's own `metric`: each `max_distance`, with its `coverage` and its `accuracy`.
    """

    train: int
    test: int
    k: int
    accuracy: dict[str, float]
    cutoffs: list[Cutoff]
    metric: str
    recipe: dict[str, Any] = field(default_factory=dict)

    def _json(self) -> dict[str, Any]:
        whole = {name: getattr(self, name) for name in ("train", "test", "k", "accuracy", "recipe")}
        return whole | {"cutoffs": [each._asdict() for each in self.cutoffs]}

    def summary(self) -> Summary:
        """Return a summary for the methods, and for the cutoffs."""
        return Summary(
            [
                SummaryTable(
                    f"{self.k}-NN on {counted(self.test, 'test text')}, from "
                    f"{counted(self.train, 'training text')}",
                    ["method", "accuracy"],
                    [[method, f"{accuracy:.1%}"] for method, accuracy in self.accuracy.items()],
                ),
                SummaryTable(
                    f"With {self.metric} and a cutoff: the share of texts answered, and of those right",
                    ["max distance", "coverage", "accuracy"],
                    [
                        [each.max_distance, f"{each.coverage:.1%}", f"{each.accuracy:.1%}"]
                        for each in self.cutoffs
                    ],
                ),
            ]
        )


def classify(
    mover: Mover,
    train_texts: Iterable[Text],
    train_labels: Iterable[Hashable],
    test_texts: Iterable[Text],
    test_labels: Iterable[Hashable],
    k: int = 5,
    executor: Executor | None = None,
) -> Classification:
    train, labels = _labelled(train_texts, train_labels, "training")
    test, truth = _labelled(test_texts, test_labels, "test")
    if not set(labels) & set(truth):
        raise ValueError(
            f"No test label is a training label: compare {truth[0]!r:.60} and {labels[0]!r:.60}."
        )
    recipe = prepared(mover, train)
    found: dict[str, list[Neighbours]] = {}
    for method, variant in each_metric(recipe, SYMMETRIC, train).items():
        hits = Index.build(train, variant, executor=executor).search_many(test, k, executor=executor)
        found[method] = [[(labels[int(hit.id)], hit.distance) for hit in some] for some in hits]
    for method, rows in baselines(recipe, train + test, len(train)).items():
        best = best_rows(rows[: len(train)], rows[len(train) :], k)
        found[method] = [[(labels[number], 1 - cosine) for number, cosine in some] for some in best]
    accuracy = {method: _count_right(neighbours, truth) / len(test) for method, neighbours in found.items()}
    own = recipe.metric.label
    return Classification(len(train), len(test), k, in_order(accuracy), _cutoffs(found[own], truth), own)


def _labelled(
    texts: Iterable[Text], labels: Iterable[Hashable], part: str
) -> tuple[list[CleanText], list[Hashable]]:
    all_texts = list(as_texts(texts))
    all_labels = list(as_many(labels, "labels"))
    if not all_texts or len(all_texts) != len(all_labels):
        raise ValueError(
            f"There are {len(all_texts):,} {part} texts and {len(all_labels):,} labels: "
            "there must be some texts, each with one label."
        )
    return all_texts, all_labels


def _count_right(found: list[Neighbours], truth: list[Hashable]) -> int:
    """Count the correct votes. A tie goes to the nearest label, since a Counter keeps insertion order."""
    votes = (Counter(label for label, _ in neighbours).most_common(1) for neighbours in found)
    return sum(bool(vote and vote[0][0] == label) for vote, label in zip(votes, truth, strict=True))


def _cutoffs(found: list[Neighbours], truth: list[Hashable]) -> list[Cutoff]:
    """Return a cutoff for each decile of the nearest distances, rounded up to three significant digits."""
    nearest = [neighbours[0][1] for neighbours in found if neighbours]
    deciles = np.quantile(nearest, np.arange(1, 11) / 10, method="inverted_cdf").tolist() if nearest else []
    upward = Context(prec=3, rounding=ROUND_CEILING)
    limits = {float(upward.create_decimal(repr(decile))) for decile in deciles}
    cutoffs = []
    for limit in sorted(limits):
        within = [[entry for entry in neighbours if entry[1] <= limit] for neighbours in found]
        answered = sum(map(bool, within))
        cutoffs.append(Cutoff(limit, answered / len(truth), _count_right(within, truth) / answered))
    return cutoffs
