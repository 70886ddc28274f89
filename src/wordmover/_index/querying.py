"""From query texts to hits."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from wordmover._index.filters import Conditions, views_where
from wordmover._index.snapshot import Snapshot
from wordmover._mover.encoding import encode
from wordmover._mover.report import Report
from wordmover._search.nearest import Rankings, find_nearest
from wordmover._search.segment import View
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


def hits(snapshot: Snapshot, texts: Sequence[CleanText], request: Request) -> tuple[list[list[Hit]], Report]:
    (starts, serials, distances, _), report = _rank(
        snapshot, views_where(snapshot, request.conditions), texts, request
    )
    records, similarities = snapshot.records(serials.tolist()), snapshot.recipe.metric.similarity(distances)
    flat = [
        Hit(id, text or "", distance, similarity, dict(columns))
        for (id, text, columns), distance, similarity in zip(
            records, distances.tolist(), similarities.tolist(), strict=True
        )
    ]
    return [flat[start:stop] for start, stop in pairwise(starts.tolist())], report


def pruning(snapshot: Snapshot, text: CleanText, request: Request) -> dict[str, int]:
    views = views_where(snapshot, request.conditions)
    rankings, report = _rank(snapshot, views, [text], request)
    report.warn()
    candidates = 0 if "empty" in report.counts else sum(len(view.members) for view in views)
    query_rwmd, dual_step, sinkhorn, _, solved = rankings.reached.tolist()
    return {
        "filtered": snapshot.state.texts - candidates,
        "centroid" if snapshot.recipe.contextual else "nearest word": candidates - query_rwmd,
        "relaxed": query_rwmd - dual_step,
        "dual step": dual_step - sinkhorn,
        "sinkhorn": sinkhorn - solved,
        "solved": solved,
    }


def _rank(
    snapshot: Snapshot, views: list[View], texts: Sequence[CleanText], request: Request
) -> tuple[Rankings, Report]:
    bags, *_, report = encode(snapshot.recipe, texts, snapshot.known)
    return find_nearest(
        views, bags, snapshot.recipe.metric, request.k, request.cutoff, request.scheduler
    ), report
