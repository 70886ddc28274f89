"""From query texts to hits."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordmover._index.conditions import Conditions
from wordmover._index.filters import views_where
from wordmover._index.sizes import check_queries
from wordmover._index.snapshot import Snapshot
from wordmover._mover.encoding import Encoded, encode
from wordmover._mover.report import Report
from wordmover._search.nearest import Item, Ranking, find_nearest
from wordmover._search.segment import View
from wordmover._search.task import Queries
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.rows import named_rows
from wordmover._support.scheduler import Scheduler, batches
from wordmover._text.texts import CleanText

_QUERIES_AT_ONCE = 1024
_RANKINGS_AT_ONCE = 8  # so that what unpacking leaves behind is freed before the garbage collector sees it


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
    left: list[int]  # how many texts are in the index, pass the filter, and reach each stage of the cascade


def answer(snapshot: Snapshot, text: CleanText, request: Request) -> Answer:
    return _answer(snapshot, views_where(snapshot, request.conditions), [text], request, None)


def answer_many(
    snapshot: Snapshot, texts: Sequence[CleanText], request: Request
) -> tuple[list[list[Hit]], Report]:
    views, hits, report = views_where(snapshot, request.conditions), [], Report()
    with progress("Searching", len(texts)) as advance:
        for first in range(0, len(texts), _QUERIES_AT_ONCE):
            found = _answer(snapshot, views, texts[first : first + _QUERIES_AT_ONCE], request, first)
            hits += found.hits
            report.add(found.report)
            advance(len(found.hits))
    return hits, report


def _answer(
    snapshot: Snapshot, views: list[View], texts: Sequence[CleanText], request: Request, first: int | None
) -> Answer:
    encoded = encode(snapshot.recipe, texts, snapshot.known)
    check_queries(snapshot, views, encoded.bags, None if first is None else range(first, first + len(texts)))
    hits, reached = rank(snapshot, views, encoded, request, partial(_hits, snapshot))
    candidates = sum(len(view.members) for view in views) if len(encoded.bags.words) else 0
    return Answer(hits, encoded.report, [snapshot.state.texts, candidates, *reached])


def _hits(snapshot: Snapshot, rankings: list[Ranking]) -> list[list[Hit]]:
    if len(rankings) > _RANKINGS_AT_ONCE:
        return [hits for some in batches(rankings, _RANKINGS_AT_ONCE) for hits in _hits(snapshot, some)]
    if not any(rankings):
        return [[] for _ in rankings]
    distances, serials = zip(*chain(*rankings), strict=True)
    similarities = snapshot.recipe.metric.similarity(np.array(distances)).tolist()
    ids, texts, cells = zip(*snapshot.records(serials), strict=True)
    hits = named_rows(Hit, ids, texts, distances, similarities, cells)
    return [list(islice(hits, len(ranking))) for ranking in rankings]


def rank(
    snapshot: Snapshot,
    views: list[View],
    encoded: Encoded,
    request: Request,
    convert: Callable[[list[Ranking]], list[list[Item]]],
) -> tuple[list[list[Item]], list[int]]:
    """`find_nearest` for encoded texts."""
    shared, (k, cutoff, _, scheduler) = snapshot.shared, request
    numbers = [shared.number_of(term.word) if shared else -1 for term in encoded.terms]
    queries = Queries(encoded.bags, np.array(numbers, np.int64))
    return find_nearest(views, queries, snapshot.recipe.metric, k, cutoff, scheduler, convert)


def pruning(snapshot: Snapshot, text: CleanText, request: Request) -> dict[str, int]:
    request = request._replace(scheduler=Scheduler(1))  # threads would race each other to the cutoff
    _, report, (*left, _, solved) = answer(snapshot, text, request)  # both Sinkhorn stages count as one
    report.warn()
    recipe = snapshot.recipe
    first = "centroid" if recipe.contextual and "wcd" in recipe.metric.bounds else "nearest word"
    stages = "filtered", first, "relaxed", "dual step", "sinkhorn", "solved"
    return dict(zip(stages, (before - after for before, after in pairwise([*left, solved, 0])), strict=True))
