"""From query texts to hits."""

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
from wordmover._recipes.text_warnings import TextWarnings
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


class SearchOptions(NamedTuple):
    k: int | None
    cutoff: float
    conditions: Conditions
    scheduler: Scheduler


def answer(
    snapshot: Snapshot, texts: Sequence[CleanText], request: SearchOptions, one_per: str | None = None
) -> tuple[list[list[Hit]], TextWarnings]:
    if one_per is not None:
        return _best_of_each_group(
            snapshot, texts, request, group_column(one_per, snapshot.state.columns, passage_columns(snapshot))
        )
    views, hits, report = views_where(snapshot, request.conditions), [], TextWarnings()
    with progress("Searching", len(texts)) as advance:
        for first in range(0, len(texts), _QUERIES_AT_ONCE):
            some = texts[first : first + _QUERIES_AT_ONCE]
            encoded = encode(snapshot.recipe, some, snapshot.known)
            check_queries(
                snapshot, views, encoded.bags, range(first, first + len(some)) if texts[1:2] else None
            )
            hits += rank(snapshot, views, encoded, request, partial(_hits, snapshot))[0]
            report.add(encoded.report)
            advance(len(some))
    return hits, report


def group_column(name: str, columns: Sequence[str], of_passages: Sequence[str]) -> str:
    """Return the column that `one_per` names. For passages, "id" and "document" mean their document."""
    if of_passages and find_column(name, ["id", "document"]):
        return of_passages[0]
    if (column := find_column(name, columns)) is None:
        others = (
            [f"It can use {list_columns(columns)}."]
            if columns
            else ["With ", Setting("split"), ", there is a column 'document'."]
        )
        raise OptionError("one_per", Setting("one_per"), f" cannot use a column {name!r}. ", *others)
    return column


def _best_of_each_group(
    snapshot: Snapshot, texts: Sequence[CleanText], request: SearchOptions, column: str
) -> tuple[list[list[Hit]], TextWarnings]:
    """A hit whose cell is empty is a group of its own."""
    k = request.k
    found, report = answer(snapshot, texts, request._replace(k=k and 4 * k))
    return [
        _groups(snapshot, text, hits, request, column) for text, hits in zip(texts, found, strict=True)
    ], report


def _groups(
    snapshot: Snapshot, text: CleanText, hits: list[Hit], request: SearchOptions, column: str
) -> list[Hit]:
    """Search again until there are k groups: without the groups that are found, or else for more hits."""
    firsts: dict[object, Hit] = {}
    depth = 4 * (k := request.k or 0)
    while True:
        before = len(firsts)
        for hit in hits:
            value = hit.columns[column]
            firsts.setdefault((hit.id,) if value in (None, "") else cell_key(value), hit)
        if not k or len(firsts) >= k or len(hits) < depth:
            return list(firsts.values())[: request.k]
        depth *= 1 if len(firsts) > before else 8
        values = [hit.columns[column] for hit in firsts.values()]
        # A filter on a value would also catch the lists that hold it, and one on a date that day's times.
        plain = [each for each in values if type(each) in (str, int, float) and each != ""]
        has_lists = any(len(file.cells.within(column, "list", KeyRange())) for file in snapshot.texts.files)
        without = conditions({column: {NOT_EQUAL: plain}}) if plain and not has_lists else ()
        deeper = request._replace(k=depth, conditions=request.conditions + without)
        (hits,), _ = answer(snapshot, [text], deeper)


def _hits(snapshot: Snapshot, rankings: list[Ranking]) -> list[list[Hit]]:
    distances, records = (
        [each[0] for each in chain(*rankings)],
        snapshot.records([each[1] for each in chain(*rankings)]),
    )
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
    """`find_nearest` for encoded texts."""
    shared, (k, cutoff, _, scheduler) = snapshot.shared, request
    numbers = [shared.number_of(word) if shared else -1 for word in encoded.terms.words]
    queries = Queries(encoded.bags, np.array(numbers, np.int64))
    return find_nearest(views, queries, snapshot.recipe.metric, k, cutoff, scheduler, convert)


def pruning(snapshot: Snapshot, text: CleanText, request: SearchOptions) -> dict[str, int]:
    request = request._replace(scheduler=Scheduler(1))  # threads would race each other to the cutoff
    recipe, views = snapshot.recipe, views_where(snapshot, request.conditions)
    encoded = encode(recipe, [text], snapshot.known)
    check_queries(snapshot, views, encoded.bags, None)
    *reached, _, solved = rank(snapshot, views, encoded, request, list)[
        1
    ]  # both Sinkhorn stages count as one
    encoded.report.warn()
    candidates = sum(len(view.members) for view in views) if len(encoded.bags.words) else 0
    left = [snapshot.state.texts, candidates, *reached, solved, 0]
    first = "centroid" if recipe.contextual and "wcd" in recipe.metric.bounds else "nearest word"
    stages = "filtered", first, "relaxed", "dual step", "sinkhorn", "solved"
    return dict(zip(stages, (before - after for before, after in pairwise(left)), strict=True))
