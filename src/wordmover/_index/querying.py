"""From query texts to hits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from wordmover._index.conditions import Conditions
from wordmover._index.filters import views_where
from wordmover._index.sizes import check_queries
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.records import Packed, unpack_fields
from wordmover._mover.encoding import Encoded, encode, encode_words, words_of
from wordmover._mover.report import Report
from wordmover._search.nearest import Item, Ranking, find_nearest
from wordmover._search.prepared import PreparedSearch
from wordmover._search.segment import View
from wordmover._search.task import Queries, has_near_words
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.rows import named_rows
from wordmover._support.scheduler import Scheduler, batches
from wordmover._text.texts import CleanText

_QUERIES_AT_ONCE = 1024
_RANKINGS_AT_ONCE = 8  # few, so that their temporary objects are freed before a garbage collection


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


def answer(snapshot: Snapshot, text: CleanText, request: Request) -> tuple[list[Hit], Report | None]:
    views, words = views_where(snapshot, request.conditions), words_of(snapshot.recipe, text)
    if len(views) == 1 and (ranking := _rank_stored_words(snapshot, views[0], words, request)) is not None:
        distances, serials = zip(*ranking, strict=True) if ranking else ((), ())
        return list(_hits(snapshot, distances, snapshot.texts.packed(serials))), None
    encoded = encode_words(snapshot.recipe, [text], [words], snapshot.known)
    (hits,), _ = _search(snapshot, views, encoded, request, None)
    return hits, encoded.report


def _rank_stored_words(snapshot: Snapshot, view: View, words: list[str], request: Request) -> Ranking | None:
    """Rank by a `PreparedSearch`, or return None if that cannot serve the query."""
    metric, k = snapshot.recipe.metric, request.k
    try:
        search = snapshot.prepared.pop()
    except IndexError:
        search = None
    if not search or search.view is not view or search.k != k:
        if metric.is_ordered or not (has_near_words(view, metric) and len(view.members)):
            return None
        search = PreparedSearch(view, metric, k)
    ranking = search.rank(words, request.cutoff)
    snapshot.prepared.append(search)
    return ranking


def answer_many(
    snapshot: Snapshot, texts: Sequence[CleanText], request: Request
) -> tuple[list[list[Hit]], Report]:
    views, hits, report = views_where(snapshot, request.conditions), [], Report()
    with progress("Searching", len(texts)) as advance:
        for first in range(0, len(texts), _QUERIES_AT_ONCE):
            some = texts[first : first + _QUERIES_AT_ONCE]
            encoded = encode(snapshot.recipe, some, snapshot.known)
            hits += _search(snapshot, views, encoded, request, range(first, first + len(some)))[0]
            report.add(encoded.report)
            advance(len(some))
    return hits, report


def _search(
    snapshot: Snapshot, views: list[View], encoded: Encoded, request: Request, places: range | None
) -> tuple[list[list[Hit]], list[int]]:
    check_queries(snapshot, views, encoded.bags, places)
    return rank(snapshot, views, encoded, request, partial(_hits_of_each, snapshot))


def _hits_of_each(snapshot: Snapshot, rankings: list[Ranking]) -> list[list[Hit]]:
    rows, found = snapshot.texts.packed([serial for _, serial in chain(*rankings)]), []
    for some in batches(rankings, _RANKINGS_AT_ONCE):
        distances = [distance for distance, _ in chain(*some)]
        hits = _hits(snapshot, distances, islice(rows, len(distances)))
        found += [list(islice(hits, len(ranking))) for ranking in some]
    return found


def _hits(snapshot: Snapshot, distances: Sequence[float], rows: Iterable[Packed]) -> Iterator[Hit]:
    ids, texts, cells = unpack_fields(rows, snapshot.state.columns)
    return named_rows(Hit, ids, texts, distances, snapshot.recipe.metric.similarities(distances), cells)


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
    recipe, views = snapshot.recipe, views_where(snapshot, request.conditions)
    encoded = encode(recipe, [text], snapshot.known)
    _, counts = _search(snapshot, views, encoded, request, None)
    *reached, _, solved = counts  # both Sinkhorn stages count as one
    encoded.report.warn()
    candidates = sum(len(view.members) for view in views) if len(encoded.bags.words) else 0
    left = [snapshot.state.texts, candidates, *reached, solved, 0]
    first = "centroid" if recipe.contextual and "wcd" in recipe.metric.bounds else "nearest word"
    stages = "filtered", first, "relaxed", "dual step", "sinkhorn", "solved"
    return dict(zip(stages, (before - after for before, after in pairwise(left)), strict=True))
