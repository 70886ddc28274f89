"""The hits of a search as rows, JSON, sections of a page and tables on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from wordmover._cli.excerpts import Excerpt
from wordmover._cli.plans import explanation_json, matches
from wordmover._cli.tables.corpus import Corpus
from wordmover._cli.tables.table import fresh_name
from wordmover._cli.terminal import ROWS_ON_SCREEN, cell, note_rest, say, show_rows, show_table
from wordmover._support.ids import Id

if TYPE_CHECKING:
    from wordmover import Explanation, Hit, Index
    from wordmover._explanation.page import Section


class Query(NamedTuple):
    id: Id
    text: str


@dataclass(frozen=True)
class Answers:
    index: Index
    queries: list[Query]
    hits: list[list[Hit]]
    many: bool  # the queries came from a file, so each result names its own
    corpus: Corpus | None = None  # set if the index was just built from a file

    @cached_property
    def _has_passages(self) -> bool:
        """Whether hits show a best passage, as they do when the metric looks for the query inside a text."""
        from wordmover._mover.mover import recipe_of

        return not recipe_of(self.index.mover).metric.symmetric

    def _details(self, query: Query, hit: Hit, explain: bool) -> tuple[Explanation | None, Excerpt | None]:
        """The explanation if it was asked for, and the passage if hits have one, from one solve."""
        if not (explain or self._has_passages):
            return None, None
        explanation = self.index.explain(query.text, hit)
        return explanation if explain else None, Excerpt(explanation) if self._has_passages else None

    def table(self, explain: bool) -> tuple[list[str], Iterator[list[Any]]]:
        """Return the header and one row for each hit. Added columns are renamed if the corpus uses a name."""
        others = self.index.info()["columns"]
        ours = ["query_id", "query"] * self.many + ["rank", "id", "distance", "similarity", "text"]
        names = [fresh_name(name, others) for name in ours + ["matches"] * explain]

        def rows() -> Iterator[list[Any]]:
            carried = self._carried()
            for query, rank, hit in self._ranked():
                row: list[Any] = [*query] * self.many + [rank, hit.id, hit.distance, hit.similarity, hit.text]
                explanation, excerpt = self._details(query, hit, explain)
                if explanation:
                    row.append(matches(explanation))
                row += carried.get(hit.id) or [hit.columns.get(name) for name in others]
                yield [*row, excerpt.plain()] if excerpt else row

        return names + others + [fresh_name("passage", others)] * self._has_passages, rows()

    def _carried(self) -> dict[Id, list[Any]]:
        """The other cells of each hit as its file has them, since an index holds fewer types than Parquet."""
        if not (self.corpus and self.corpus.other_columns):
            return {}
        table, others = self.corpus.table, set(self.corpus.other_columns)
        is_other = [name in others for name in table.columns]
        wanted = {hit.id for hits in self.hits for hit in hits}
        rows = ((id, row) for id, row in zip(self.index.ids, table.carried(), strict=True) if id in wanted)
        return {id: list(compress(row, is_other)) for id, row in islice(rows, len(wanted))}

    def json(self, explain: bool) -> dict[str, Any]:
        def hit_json(query: Query, hit: Hit) -> dict[str, Any]:
            fields = {
                name: getattr(hit, name) for name in ("id", "distance", "similarity", "text", "columns")
            }
            explanation, excerpt = self._details(query, hit, explain)
            fields |= {"passage": excerpt.json()} if excerpt else {}
            return fields | (explanation_json(explanation) if explanation else {})

        results = [
            {"query": query.text, "hits": [hit_json(query, hit) for hit in hits]}
            for query, hits in zip(self.queries, self.hits, strict=True)
        ]
        if not self.many:
            return results[0]
        pairs = zip(self.queries, results, strict=True)
        return {"results": [{"query_id": query.id} | each for query, each in pairs]}

    def sections(self) -> list[Section]:
        from wordmover._explanation.page import Section

        heading = "Query {query}, hit {rank}: id {id}" if self.many else "Hit {rank}: id {id}"
        return [
            Section(
                heading.format(query=query.id, rank=rank, id=hit.id),
                self.index.explain(query.text, hit),
                ("the query", "the hit"),
                self._has_passages,
            )
            for query, rank, hit in self._ranked()
        ]

    def show(self, explain: bool) -> None:
        if not sys.stdout.isatty():
            show_rows(*self.table(explain))
            return
        for at, (query, hits) in enumerate(zip(self.queries[:ROWS_ON_SCREEN], self.hits, strict=False)):
            if at:
                say()
            if self.many:
                say(f"Query {query.id}: {cell(query.text).plain}", "bold cyan")
            self._show_hits(query, hits, explain)
        note_rest(len(self.queries))

    def _show_hits(self, query: Query, hits: list[Hit], explain: bool) -> None:
        rows = []
        for hit in hits:
            explanation, excerpt = self._details(query, hit, explain)
            text = excerpt.styled() if excerpt else cell(hit.text)
            if explanation:
                text.append("\n").append(cell(matches(explanation), "cyan"))
            rows.append([hit.distance, hit.id, text])
        if rows:
            show_table(["distance", "id", "text"], rows)
        else:
            say("No hits.")

    def _ranked(self) -> Iterator[tuple[Query, int, Hit]]:
        for query, hits in zip(self.queries, self.hits, strict=True):
            for rank, hit in enumerate(hits, 1):
                yield query, rank, hit
