"""The work behind each public route: calls of the library, with results that are ready for JSON."""

from typing import Any

from starlette.exceptions import HTTPException

from wordmover._index.filters.conditions import conditions
from wordmover._index.index import Index
from wordmover._index.querying import Hit
from wordmover._jobs.search import described
from wordmover._support.scheduler import check_halt
from wordmover.service._schema import CompareRequest, SearchRequest


def search(index: Index, asked: SearchRequest) -> dict[str, Any]:
    try:
        conditions(asked.where if isinstance(asked.where, dict) else None)
    except (TypeError, ValueError) as error:
        raise HTTPException(422, str(error)) from None
    # Without `k`, asking for one hit more than the limit shows whether the limit is exceeded.
    hits = index.search(
        asked.query,
        asked.k or (None if asked.rerank else asked.most_hits + 1),
        max_distance=asked.max_distance,
        where=asked.where,
        one_per=asked.one_per,
        rerank=asked.rerank,
        phrase=asked.phrase,
    )
    if len(hits) > asked.most_hits:
        raise HTTPException(422, f"There are over {asked.most_hits:,} hits. Give k, or a lower max_distance.")

    def with_details(hit: Hit) -> dict[str, Any]:
        check_halt()
        plan = index.explain(asked.query, hit) if asked.passage or asked.explain else None
        excerpt = plan._excerpt() if plan and asked.passage else None
        return described(hit, plan if asked.explain else None, excerpt)

    return {"hits": list(map(with_details, hits))}


def compare(index: Index, asked: CompareRequest) -> dict[str, Any]:
    answer = index.mover.explain(asked.a, asked.b).to_dict()
    del answer["recipe"]  # it may name a path on the server
    return answer
