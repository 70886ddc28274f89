"""The routes."""

import re
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any, TypeVar

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from wordmover._index.index import Index
from wordmover._jobs.warm_up import warm_up
from wordmover._mover.mover import recipe_of
from wordmover._pages.search_page import search_page
from wordmover._support.errors import OptionError, Setting, gathered_warnings
from wordmover._support.limits import OPEN_COSTLY_REQUESTS, OPEN_REQUESTS
from wordmover.service import _answers as answers
from wordmover.service import _page_answers as page_answers
from wordmover.service import _schema as schema
from wordmover.service._guard import Answer, Guard, refusal
from wordmover.service._work import WorkQueue, answer

Asked = TypeVar("Asked", bound=schema.Request)

_SMALL_BODY = 4000  # bytes; a larger one may hold a filter with many values
_PAGE_HEADERS = {"X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer"}


def create_app(
    index: Index, *, token: str | None = None, hosts: Collection[str] = (), origins: Collection[str] = ()
) -> FastAPI:
    """Compile what searching needs, and return an ASGI application that serves the index.

    Each request runs on one thread. Ordinary requests share a pool of the index's `threads`. Costly ones
    have a separate pool of half that size.

    Args:
        token: The bearer token that each POST must send. Without one, only requests to the loopback
            address are answered.
        hosts: The `Host` names to answer to besides the loopback's, or "*" for any, which needs a token.
        origins: The origins, such as "https://example.com", whose pages may call the service.
    """
    hosts, origins = ([each] if isinstance(each, str) else list(each) for each in (hosts, origins))
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise OptionError("token", Setting("token"), " must be ASCII with no spaces, and not empty.")
    if not token and "*" in (*hosts, *origins):
        reason = "Any site could read the index's texts. Name each host and origin, or give "
        raise OptionError("token", reason, Setting("token"), ".")
    warm_up()
    with gathered_warnings():  # loads the model, and what an explanation imports
        index.mover.explain("0", "1")._excerpt()
    threads = recipe_of(index.mover).cores
    ordinary = WorkQueue(threads, OPEN_REQUESTS)
    costly = WorkQueue(max(threads // 2, 1), OPEN_COSTLY_REQUESTS)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with ordinary.pool, costly.pool:
            yield

    async def run(job: Callable[[Index, Asked], dict[str, Any]], asked: Asked, request: Request) -> Answer:
        is_costly = asked.is_costly or len(await request.body()) > _SMALL_BODY
        queue = costly if is_costly else ordinary
        return await queue.run(lambda: job(index, asked), request)

    # FastAPI's documentation pages are off, because they load scripts from other sites.
    app = FastAPI(
        title="wordmover", version=version("wordmover"), docs_url=None, redoc_url=None, lifespan=lifespan
    )
    public: dict[str, Any] = {
        "responses": {status: {"model": schema.Refusal} for status in (422, "4XX", "5XX")},
        # This only declares the token in the OpenAPI schema. `Guard` is what checks it.
        "dependencies": [Depends(HTTPBearer())] if token else [],
    }

    @app.post("/search", response_model=schema.SearchAnswer, **public)
    async def search(asked: schema.SearchRequest, request: Request) -> Answer:
        """Find the texts nearest to a query, exactly."""
        return await run(answers.search, asked, request)

    @app.post("/compare", response_model=schema.CompareAnswer, **public)
    async def compare(asked: schema.CompareRequest, request: Request) -> Answer:
        """Compare two texts by the index's recipe: their distance, what differs, and what moved where."""
        return await run(answers.compare, asked, request)

    @app.get("/health", response_model=schema.Health, responses={503: {"model": schema.Refusal}})
    def health() -> Answer:
        """Say whether the index can be read. This needs no token, and does not wait in the queue."""
        found = answer(lambda: {"texts": len(index)})
        return Answer({"status": "ok"}) if found.status_code == 200 else found

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(search_page(), headers=_PAGE_HEADERS)

    @app.post("/page/hits", include_in_schema=False)
    async def hits(asked: schema.HitsRequest, request: Request) -> Answer:
        return await run(page_answers.hits, asked, request)

    @app.post("/page/neighbour", include_in_schema=False)
    async def neighbour(asked: schema.NeighbourRequest, request: Request) -> Answer:
        return await run(page_answers.neighbour, asked, request)

    @app.post("/page/explanation", include_in_schema=False)
    async def explanation(asked: schema.ExplanationRequest, request: Request) -> Answer:
        return await run(page_answers.explanation, asked, request)

    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(Guard, token=token, hosts=hosts)
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["POST"], allow_headers=["Authorization"]
        )
    return app


async def _invalid(_: Request, error: Any) -> Answer:
    """Describe an invalid request briefly. FastAPI's own response would echo the input, however long."""
    faults = []
    for fault in error.errors()[:5]:
        if fault["type"] == "json_invalid":
            faults.append("The body is not valid JSON.")
        else:
            # The location is ("body", field, ...), or just ("body",) for the request as a whole.
            field = str(fault["loc"][:2][-1])[:60]
            faults.append(f"{field}: {fault['msg'].removeprefix('Value error, ')}.")
    return refusal(HTTPException(422, " ".join(faults)))
