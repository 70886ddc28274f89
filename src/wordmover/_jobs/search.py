"""The `search` job: it answers one query or many, and gives the hits as a table, as JSON or as a page."""

import os
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordmover._explanation.excerpts import Excerpt
from wordmover._explanation.explanation import Explanation
from wordmover._index.as_table import InputTable, index_of, open_input
from wordmover._index.filters.parsing import parse_where
from wordmover._index.index import Index, Where
from wordmover._index.passages import COLUMNS, PLACE_COLUMNS
from wordmover._index.querying import Hit, group_column
from wordmover._mover.mover import Mover, recipe_of
from wordmover._pages.explanation_page import HIT_NAMES, PageSection, Remark, explanation_page
from wordmover._pages.html_file import save_page
from wordmover._recipes.second_reading import check_can_rerank
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames, Id
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._tables.cells import to_json
from wordmover._tables.column_names import fresh_names
from wordmover._tables.corpus import Corpus, open_corpus, places_by_id
from wordmover._tables.frames import ResultPart, assembled
from wordmover._tables.opening import TableLike, is_table
from wordmover._text.texts import as_many, as_string


def search(
    table: TableLike | Index,
    queries: str | list[str] | TableLike,
    k: int | None = 10,
    *,
    text: ColumnNames = None,
    id: str | None = None,
    query_text: ColumnNames = None,
    split: int | None = None,
    max_distance: float | None = None,
    where: Where = None,
    one_per: str | None = None,
    rerank: int | None = None,
    phrase: str | list[str] | None = None,
    explain: bool = False,
    mover: Mover | None = None,
    executor: Executor | None = None,
) -> "Results":
    """Return the `Results` of a search in a table, a path or an `Index`. To search often, make an `Index`.

    Args:
        queries: One query, several, or a table. The path of a table must be a `Path` or a `TableFile`.
        text, id, split: As in `Index.from_table`.
        query_text: The column of the queries.
        k, max_distance, where, one_per, rerank, phrase: As in `Index.search`.
        explain: Add the matched words of each hit.

    >>> import pandas as pd
    >>> wm.search(pd.DataFrame({"text": ["Shares fell", "A dog runs"]}), "a puppy", k=1).table.text.tolist()
    ['A dog runs']
    """
    if isinstance(queries, str) or not is_table(queries):
        given = [queries] if isinstance(queries, str) else as_many(queries, "queries")
        asked: list[tuple[Id, Any]] = list(enumerate(given))
    else:
        corpus = open_corpus(queries, query_text, option="query_text")
        asked = list(zip(corpus.ids, corpus.texts, strict=True))
    with ExitStack() as stack:
        side = open_input(table, stack, text, id)
        # Check the columns in `where` and `one_per` first, so that a typo does not waste an index build.
        if isinstance(side, Corpus):
            passage_columns = fresh_names(COLUMNS, side.other_columns) if split else []
            if split and side.table.files:
                passage_columns += PLACE_COLUMNS
            all_columns = [*side.other_columns, *passage_columns]
            parse_where(where if isinstance(where, list) else [], all_columns)
            if one_per:
                group_column(one_per, all_columns, passage_columns)
        if rerank and mover:
            check_can_rerank(recipe_of(mover))
        index = index_of(side, mover, executor, len(asked), split)
        options: dict[str, Any] = {"k": k, "max_distance": max_distance, "where": where, "phrase": phrase}
        hits = index.search_many(
            [each for _, each in asked], **options, one_per=one_per, rerank=rerank, executor=executor
        )
        return Results(asked, hits, side, index, options, not isinstance(queries, str), bool(explain))


@dataclass(frozen=True, eq=False, repr=False)
class Results(Result):
    """The result of `search`.

    Attributes:
        queries: The id and the text of each query.
        hits: A list of `Hit` for each query.
        table: A row for each hit, with the other columns of the table that was searched. It has the same
            type as that table, such as a pandas DataFrame.
    """

    queries: list[tuple[Id, Any]]
    hits: list[list[Hit]]
    _side: InputTable
    _index: Index
    _options: dict[str, Any]
    _has_many: bool
    _explains: bool

    @property
    def index(self) -> Index:
        """The index that was searched, in the state that it had then."""
        return self._index

    @cached_property
    def table(self) -> Any:
        rows = list(self._ranked())
        index_columns = self._index._reader.current().state.columns
        hits = [hit for *_, hit in rows]
        details = [self._details(query, hit) for _, query, _, hit in rows]

        hit_columns: dict[str, list[Any]] = {}
        if self._has_many:
            hit_columns["query_id"] = [id for id, *_ in rows]
            hit_columns["query"] = [query for _, query, *_ in rows]
        hit_columns["rank"] = [rank for _, _, rank, _ in rows]
        for name in ("id", "distance", "similarity", "text"):
            hit_columns[name] = [getattr(hit, name) for hit in hits]
        if self._explains:
            hit_columns["matches"] = [explanation and explanation._brief() for explanation, _ in details]
        names = fresh_names(list(hit_columns), index_columns)
        parts = [ResultPart.of(**dict(zip(names, hit_columns.values(), strict=True)))]

        # The table's other columns are taken from the table itself, since an index supports fewer types.
        carried = self._side.other_columns if isinstance(self._side, Corpus) else []
        index_only = index_columns[len(carried) :]
        if carried:
            places = places_by_id(self._side.ids, self._side.name)
            # If texts were split into passages, the first column that the index added has the row's id.
            ids = (hit.columns[index_only[0]] if index_only else hit.id for hit in hits)
            parts.append(self._side.part([places[id] for id in ids], {name: name for name in carried}))

        rest = {name: [hit.columns.get(name) for hit in hits] for name in index_only}
        if self._has_excerpts:
            (passage_name,) = fresh_names(["passage"], index_columns)
            rest[passage_name] = [str(excerpt) for _, excerpt in details]
        if rest:
            parts.append(ResultPart.of(**rest))
        return assembled(self._side.table, *parts)

    def _details(self, query: Any, hit: Hit) -> tuple[Explanation | None, Excerpt | None]:
        """Return a hit's `Explanation` if `explain` is set, and its `Excerpt` for an asymmetric metric."""
        if not (self._explains or self._has_excerpts):
            return None, None
        explanation = self._index.explain(query, hit)
        excerpt = explanation._excerpt() if self._has_excerpts else None
        return (explanation if self._explains else None), excerpt

    def pruning(self) -> dict[str, int]:
        """Return `Index.pruning`, summed over the queries."""
        counts = Counter[str]()
        for _, query in self.queries:
            counts.update(self._index.pruning(query, **self._options))
        return dict(counts)

    def _json(self) -> dict[str, Any]:
        results = []
        for (id, query), hits in zip(self.queries, self.hits, strict=True):
            entry: dict[str, Any] = {"query_id": id} if self._has_many else {}
            entry["query"] = query
            entry["hits"] = [described(hit, *self._details(query, hit)) for hit in hits]
            results.append(entry)
        whole: dict[str, Any] = {"results": results} if self._has_many else results[0]
        return whole | {"recipe": self._index.mover.recipe}

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a self-contained page that explains each hit.

        If `path` is given, the page is saved there, which may raise OSError.
        """
        return save_page(explanation_page(self._sections(), f"Search of {Path(self._side.name).name}"), path)

    def _sections(self) -> Iterator[PageSection | Remark]:
        limit = self._options["max_distance"]
        rule = "" if limit is None else f" within a distance of {limit:g}"
        if self._options["where"] or self._options["phrase"]:
            rule += ", among those that meet the filter,"
        for (id, query), hits in zip(self.queries, self.hits, strict=True):
            if not hits:
                heading = f"Query {id}: no hit" if self._has_many else "No hit"
                yield Remark(heading, f"No text was found{rule} for “{as_string(query)}”.")
            for rank, hit in enumerate(hits, 1):
                label = f"Query {id}, hit" if self._has_many else "Hit"
                heading = f"{label} {rank}: id {hit.id}"
                yield PageSection(heading, self._index.explain(query, hit), HIT_NAMES, self._has_excerpts)

    def summary(self) -> Summary:
        """Return a summary with the hits of the first queries."""
        tables = [
            SummaryTable(
                f"{counted(len(hits), 'hit')} for {query}",
                ["distance", "id", "text"],
                [[hit.distance, hit.id, hit.text] for hit in hits[:10]],
            )
            for (_, query), hits in zip(self.queries[:3], self.hits, strict=False)
        ]
        return Summary(tables or [SummaryTable("There is no query.")])

    @cached_property
    def _has_excerpts(self) -> bool:
        return has_excerpts(self._index)

    def _ranked(self) -> Iterator[tuple[Id, Any, int, Hit]]:
        for (id, query), hits in zip(self.queries, self.hits, strict=True):
            yield from ((id, query, rank, hit) for rank, hit in enumerate(hits, 1))


def has_excerpts(index: Index) -> bool:
    """Return whether hits have excerpts. They do if the metric looks for the query inside a text."""
    return not recipe_of(index.mover).metric.symmetric


def described(hit: Hit, explanation: Explanation | None, excerpt: Excerpt | None) -> dict[str, Any]:
    """Return a hit as a dict that can be written as JSON."""
    fields = {
        name: to_json(getattr(hit, name)) for name in ("id", "distance", "similarity", "text", "columns")
    }
    if excerpt:
        fields["passage"] = excerpt.to_dict()
    if explanation:
        fields |= explanation._details()
    return fields
