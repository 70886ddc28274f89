"""From query texts to hits."""

from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wordmover._mover.encoding import encode
from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report
from wordmover._mover.vocabulary import check_size
from wordmover._search.nearest import Ranking, all_groups, find_nearest
from wordmover._search.records import Conditions
from wordmover._search.results import Hit
from wordmover._search.scanning import Queries
from wordmover._search.segment import View
from wordmover._search.snapshot import Snapshot
from wordmover._text.texts import CleanText


class Request(NamedTuple):
    k: int | None
    cutoff: float
    conditions: Conditions
    executor: Executor | None


def hits(snapshot: Snapshot, texts: Sequence[CleanText], request: Request) -> tuple[list[list[Hit]], Report]:
    rankings, report = _rank(snapshot, snapshot.views_where(request.conditions), texts, request)
    serials = np.concatenate([ranking.serials for ranking in rankings]).tolist()
    distances = np.concatenate([ranking.distances for ranking in rankings])
    records, similarities = snapshot.records(serials), snapshot.mover.to_similarity(distances)
    flat = [
        Hit(id, text or "", distance, similarity, dict(columns))
        for (id, text, columns), distance, similarity in zip(
            map(records.__getitem__, serials), distances.tolist(), similarities.tolist(), strict=True
        )
    ]
    ends = np.cumsum([0, *(len(ranking.serials) for ranking in rankings)]).tolist()
    return [flat[start:stop] for start, stop in pairwise(ends)], report


def pruning(snapshot: Snapshot, text: CleanText, request: Request) -> dict[str, int]:
    views = snapshot.views_where(request.conditions)
    (ranking,), report = _rank(snapshot, views, [text], request)
    report.warn()
    everything, candidates = snapshot.state.texts, sum(len(view.members) for view in views)
    if report.counts["empty"]:  # such a query has no candidates
        candidates = 0
    relaxed, dual_step, sinkhorn, _, solved = ranking.reached.tolist()
    first = "centroid" if snapshot.mover._recipe.contextual else "nearest word"
    return {
        "filtered": everything - candidates,
        first: candidates - relaxed,
        "relaxed": relaxed - dual_step,
        "dual step": dual_step - sinkhorn,
        "sinkhorn": sinkhorn - solved,
        "solved": solved,
    }


def _rank(
    snapshot: Snapshot, views: list[View], texts: Sequence[CleanText], request: Request
) -> tuple[list[Ranking], Report]:
    recipe, executor = snapshot.mover._recipe, request.executor
    if len(texts) == 1 and views and not executor and (queries := _borrowed(recipe, views[0], texts[0])):
        groups, report = [(np.zeros(1, np.int64), queries)], Report()
    else:
        bags, _, report = encode(recipe, texts, snapshot.vector_of)
        groups = all_groups(bags, recipe.rotates, executor)
    return find_nearest(views, groups, request.k, request.cutoff, snapshot.mover._cores, executor), report


def _borrowed(recipe: Recipe, view: View, text: CleanText) -> Queries | None:
    if recipe.contextual:
        return None
    words = recipe.lexicon.words(text)
    check_size(recipe, words)
    # Another script may deserve a warning, which encoding gives.
    return Queries.borrowing(view.segment, words, recipe.rotates) if all(map(str.isascii, words)) else None
