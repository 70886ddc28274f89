"""From query texts to hits."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordmover._index.filters.applying import views_where
from wordmover._index.filters.conditions import NOT_EQUAL, Conditions, conditions
from wordmover._index.passages import passage_columns
from wordmover._index.size_checks import check_queries
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.column_keys import KeyRange
from wordmover._index.storage.records import cell_key
from wordmover._recipes.encoding import Encoded, encode
from wordmover._recipes.second_reading import blended, check_can_rerank, read_again
from wordmover._recipes.text_warnings import TextWarnings
from wordmover._search.exhaustive import stop_exhaustive
from wordmover._search.nearest import Item, Ranking, find_nearest
from wordmover._search.segment import View
from wordmover._search.task import Queries
from wordmover._support.errors import OptionError, Setting
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._tables.column_names import find_column, list_columns
from wordmover._text.texts import CleanText

_QUERIES_AT_ONCE = 1024


class Hit(NamedTuple):
    """A text that a search found, with its distance from the query and its value in each column.

    A passage has its `document`, `start` and `end` among its columns, and any `page` or `heading`.
    """

    id: Id
    text: str | list[str]
    distance: float
    similarity: float
    columns: dict[str, Any]


class RerankedHit(Hit):
    """A hit whose distance is blended with a contextual one. `Index.explain` checks for this type."""

    __slots__ = ()


class SearchOptions(NamedTuple):
    k: int | None
    cutoff: float
    conditions: Conditions
    scheduler: Scheduler
    phrases: tuple[str, ...] = ()
    one_per: str | None = None
    rerank: int | None = None


def answer(
    snapshot: Snapshot, texts: Sequence[CleanText], request: SearchOptions
) -> tuple[list[list[Hit]], TextWarnings]:
    if request.rerank:
        return _reranked(snapshot, texts, request)
    if request.one_per is not None:
        column = group_column(request.one_per, snapshot.state.columns, passage_columns(snapshot))
        return _best_of_each_group(snapshot, texts, request._replace(one_per=None), column)
    views = views_where(snapshot, request.conditions, request.phrases)
    hits: list[list[Hit]] = []
    report = TextWarnings()
    with progress("Searching", len(texts)) as advance:
        for first in range(0, len(texts), _QUERIES_AT_ONCE):
            some = texts[first : first + _QUERIES_AT_ONCE]
            encoded = encode(snapshot.recipe, some, snapshot.known)
            places = range(first, first + len(some)) if len(texts) > 1 else None
            check_queries(snapshot, views, encoded.bags, places)
            if request.phrases and snapshot.recipe.metric.filling and request.cutoff >= 1:
                rankings = rank(snapshot, views, encoded, request, list)[0]
                hits += _hits(snapshot, _with_unmatched(rankings, views, encoded, request.k))
            else:
                hits += rank(snapshot, views, encoded, request, partial(_hits, snapshot))[0]
            report.add(encoded.report)
            advance(len(some))
    return hits, report


def _with_unmatched(
    rankings: list[Ranking], views: list[View], encoded: Encoded, k: int | None
) -> list[Ranking]:
    """Pad the rankings with texts at distance 1, which a one-sided search leaves out.

    A text that contains the phrase is a hit even if no word matches, as when it is inside a dotted name.
    """
    serials = np.sort(np.concatenate([np.empty(0, np.int64), *(view.members for view in views)]))
    if k is not None:
        serials = serials[: 2 * k]
    for ranking, size in zip(rankings, np.diff(encoded.bags.starts), strict=True):
        if size:
            found = {serial for _, serial in ranking}
            ranking += [(1.0, serial) for serial in serials.tolist() if serial not in found]
    return [ranking[:k] for ranking in rankings]


def _reranked(
    snapshot: Snapshot, texts: Sequence[CleanText], request: SearchOptions
) -> tuple[list[list[Hit]], TextWarnings]:
    """Search, then rerank with contextual vectors.

    At least k hits are reranked, so that all the returned distances are on the same scale.
    """
    check_can_rerank(snapshot.recipe)
    wider = request._replace(k=max(request.rerank or 0, request.k or 0), cutoff=math.inf, rerank=None)
    found, report = answer(snapshot, texts, wider)
    results: list[list[Hit]] = []
    with progress("Reranking", len(texts)) as advance:
        for query, hits in zip(texts, found, strict=True):
            readings = read_again(snapshot.recipe, query, [hit.text for hit in hits]) if hits else []
            distances = [
                blended(hit.distance, each.distance) for hit, each in zip(hits, readings, strict=True)
            ]
            similarities = snapshot.recipe.metric.similarity(np.array(distances)).tolist()
            again = (
                RerankedHit(hit.id, hit.text, distance, similarity, hit.columns)
                for hit, distance, similarity in zip(hits, distances, similarities, strict=True)
                if distance <= request.cutoff
            )
            nearest_first: list[Hit] = sorted(again, key=lambda hit: hit.distance)
            results.append(nearest_first[: request.k])
            advance(1)
    return results, report


def group_column(name: str, columns: Sequence[str], of_passages: Sequence[str]) -> str:
    """Return the column that `one_per` names. For passages, "id" and "document" mean their document."""
    if of_passages and find_column(name, ["id", "document"]):
        return of_passages[0]
    if (column := find_column(name, columns)) is None:
        others: list[str | Setting]
        if columns:
            others = [f"It can use {list_columns(columns)}."]
        else:
            others = ["With ", Setting("split"), ", there is a column 'document'."]
        raise OptionError("one_per", Setting("one_per"), f" cannot use a column {name!r}. ", *others)
    return column


def _best_of_each_group(
    snapshot: Snapshot, texts: Sequence[CleanText], request: SearchOptions, column: str
) -> tuple[list[list[Hit]], TextWarnings]:
    """Keep the best hit for each value of the column. A hit whose cell is empty is a group of its own."""
    depth = None if request.k is None else 4 * request.k
    found, report = answer(snapshot, texts, request._replace(k=depth))
    best = [
        _first_hits_of_groups(snapshot, text, hits, request, column)
        for text, hits in zip(texts, found, strict=True)
    ]
    return best, report


def _first_hits_of_groups(
    snapshot: Snapshot, text: CleanText, hits: list[Hit], request: SearchOptions, column: str
) -> list[Hit]:
    """Return the first hit of each of k groups, searching again until there are enough.

    Each new search filters out the groups found so far. After one that finds no new group, it goes deeper.
    """
    firsts: dict[object, Hit] = {}
    k = request.k or 0
    depth = 4 * k
    while True:
        before = len(firsts)
        for hit in hits:
            value = hit.columns[column]
            group = (hit.id,) if value in (None, "") else cell_key(value)
            firsts.setdefault(group, hit)
        if not k or len(firsts) >= k or len(hits) < depth:
            return list(firsts.values())[: request.k]
        if len(firsts) == before:
            depth *= 8
        values = [hit.columns[column] for hit in firsts.values()]
        # Filter only where that is exact: excluding a value would also exclude the lists that contain it, and
        # excluding a date would also exclude the times on that day.
        plain = [each for each in values if type(each) in (str, int, float) and each != ""]
        has_lists = any(len(file.cells.within(column, "list", KeyRange())) for file in snapshot.texts.files)
        without = conditions({column: {NOT_EQUAL: plain}}) if plain and not has_lists else ()
        deeper = request._replace(k=depth, conditions=request.conditions + without)
        (hits,), _ = answer(snapshot, [text], deeper)


def _hits(snapshot: Snapshot, rankings: list[Ranking]) -> list[list[Hit]]:
    distances = [distance for distance, _ in chain(*rankings)]
    records = snapshot.records([serial for _, serial in chain(*rankings)])
    similarities = snapshot.recipe.metric.similarity(np.array(distances)).tolist()
    hits = (
        Hit(id, text, distance, similarity, columns)  # type: ignore[arg-type]
        for (id, text, columns), distance, similarity in zip(records, distances, similarities, strict=True)
    )
    return [list(islice(hits, len(ranking))) for ranking in rankings]


def rank(
    snapshot: Snapshot,
    views: list[View],
    encoded: Encoded,
    request: SearchOptions,
    convert: Callable[[list[Ranking]], list[list[Item]]],
) -> tuple[list[list[Item]], list[int]]:
    """Run `find_nearest` on encoded queries, with their words looked up in the shared vocabulary."""
    shared = snapshot.shared
    numbers = [shared.number_of(word) if shared else -1 for word in encoded.terms.words]
    queries = Queries(encoded.bags, np.array(numbers, np.int64))
    return find_nearest(
        views, queries, snapshot.recipe.metric, request.k, request.cutoff, request.scheduler, convert
    )


def pruning(snapshot: Snapshot, text: CleanText, request: SearchOptions) -> dict[str, int]:
    stop_exhaustive()  # a search that solves every pair prunes nothing
    # With several threads, the counts would depend on which of them tightens the cutoff first.
    request = request._replace(scheduler=Scheduler(1))
    recipe = snapshot.recipe
    views = views_where(snapshot, request.conditions, request.phrases)
    encoded = encode(recipe, [text], snapshot.known)
    check_queries(snapshot, views, encoded.bags, None)
    _, counts = rank(snapshot, views, encoded, request, list)
    *reached, _, solved = counts  # both Sinkhorn stages count as one
    encoded.report.warn()
    candidates = sum(len(view.members) for view in views) if len(encoded.bags.words) else 0
    left = [snapshot.state.texts, candidates, *reached, solved, 0]
    first = "centroid" if recipe.contextual and "wcd" in recipe.metric.bounds else "nearest word"
    stages = "filtered", first, "relaxed", "dual step", "sinkhorn", "solved"
    return dict(zip(stages, (before - after for before, after in pairwise(left)), strict=True))
