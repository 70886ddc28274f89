"""From query texts to hits."""

from collections.abc import Sequence
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordmover._index.filters import Conditions, views_where
from wordmover._index.snapshot import Snapshot
from wordmover._mover.encoding import encode
from wordmover._mover.report import Report
from wordmover._search.nearest import find_nearest
from wordmover._search.task import Queries
from wordmover._support.ids import Id
from wordmover._support.scheduler import Scheduler
from wordmover._text.texts import CleanText


class Hit(NamedTuple):
    """A text that a search found, with its distance from the query and its value in each column."""

    id: Id
    text: str | list[str]
    distance: float
    similarity: float
    columns: dict[str, Any]


class Request(NamedTuple):
    k: int | None
    cutoff: float
    conditions: Conditions
    scheduler: Scheduler


class Answer(NamedTuple):
    hits: list[list[Hit]]
    report: Report
    left: list[int]  # texts: in the index, after the filter, and at each stage of the cascade


def answer(snapshot: Snapshot, texts: Sequence[CleanText], request: Request) -> Answer:
    (k, cutoff, where, scheduler), metric = request, snapshot.recipe.metric
    views, encoded = views_where(snapshot, where), encode(snapshot.recipe, texts, snapshot.known)
    numbers = snapshot.shared.numbers if snapshot.shared else {}
    queries = Queries(
        encoded.bags, np.array([numbers.get(term.word, -1) for term in encoded.terms], np.int64)
    )
    rankings, reached = find_nearest(views, queries, metric, k, cutoff, scheduler)
    distances, serials = zip(*chain(*rankings), strict=True) if any(rankings) else ((), ())
    similarities = metric.similarity(np.array(distances)).tolist()
    found = zip(snapshot.records(serials), distances, similarities, strict=True)
    flat = iter([Hit(id, text or "", far, near, dict(cells)) for (id, text, cells), far, near in found])
    candidates = sum(len(view.members) for view in views) if len(encoded.bags.words) else 0
    hits = [list(islice(flat, len(ranking))) for ranking in rankings]
    return Answer(hits, encoded.report, [snapshot.state.texts, candidates, *reached])


def pruning(snapshot: Snapshot, text: CleanText, request: Request) -> dict[str, int]:
    request = request._replace(scheduler=Scheduler(1))  # threads would race each other to the cutoff
    _, report, (*left, _, solved) = answer(snapshot, [text], request)  # both Sinkhorn stages count as one
    report.warn()
    recipe = snapshot.recipe
    first = "centroid" if recipe.contextual and "wcd" in recipe.metric.bounds else "nearest word"
    stages = "filtered", first, "relaxed", "dual step", "sinkhorn", "solved"
    return dict(zip(stages, (before - after for before, after in pairwise([*left, solved, 0])), strict=True))
