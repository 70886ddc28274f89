"""The work behind each route: calls of the library, with results that are ready for JSON."""

import json
from typing import Any

from starlette.exceptions import HTTPException

from wordmover._index.filters.conditions import conditions
from wordmover._index.index import Index
from wordmover._index.passages import passage_columns
from wordmover._index.querying import Hit
from wordmover._jobs.search import described, has_excerpts
from wordmover._pages.search_page import ShownHit, explanation_html, hits_html
from wordmover._tables.cells import cell_text
from wordmover.service._schema import CompareRequest, ExplanationRequest, HitsRequest, SearchRequest


def search(index: Index, asked: SearchRequest) -> dict[str, Any]:
    try:
        conditions(asked.where if isinstance(asked.where, dict) else None)
    except (TypeError, ValueError) as error:
        raise HTTPException(422, str(error)) from None
    hits = index.search(
        asked.query,
        asked.k or asked.most_hits + 1,
        max_distance=asked.max_distance,
        where=asked.where,
        one_per=asked.one_per,
    )
    if len(hits) > asked.most_hits:
        raise HTTPException(422, f"There are over {asked.most_hits:,} hits. Give k, or a lower max_distance.")

    def with_details(hit: Hit) -> dict[str, Any]:
        plan = index.explain(asked.query, hit) if asked.passage or asked.explain else None
        excerpt = plan._excerpt() if plan and asked.passage else None
        return described(hit, plan if asked.explain else None, excerpt)

    return {"hits": list(map(with_details, hits))}


def compare(index: Index, asked: CompareRequest) -> dict[str, Any]:
    answer = index.mover.explain(asked.a, asked.b).to_dict()
    del answer["recipe"]  # it may name a path on the server
    return answer


def hits(index: Index, asked: HitsRequest) -> dict[str, Any]:
    column = next(iter(index._reader.read(passage_columns)), None)
    found = [
        ShownHit(
            json.dumps(hit.id), *_place(hit, column), hit.distance, index.explain(asked.query, hit)._excerpt()
        )
        for hit in index.search(asked.query, asked.k)
    ]
    return {"html": hits_html(found)}


def explanation(index: Index, asked: ExplanationRequest) -> dict[str, Any]:
    try:
        plan = index.explain(asked.query, asked.id)
    except KeyError:
        raise HTTPException(404, "This text is no longer in the index. Search again.") from None
    return {"html": explanation_html(plan, has_excerpts(index))}


def _place(hit: Hit, column: str | None) -> tuple[str, str]:
    """A hit's document, and its place there."""
    if column is None or (document := hit.columns.get(column)) is None:
        return str(hit.id), ""
    page, heading = hit.columns.get("page"), hit.columns.get("heading")
    return cell_text(document), cell_text(heading) if heading else f"page {page}" * bool(page)
