"""The routes, and the one pool of threads that works for all of them."""

import asyncio
import logging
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
from wordmover._support.errors import LimitError, OptionError, Setting, gathered_warnings
from wordmover._support.scheduler import shared_pool
from wordmover.service import _answers as answers
from wordmover.service import _schema as schema
from wordmover.service._guard import Answer, Guard, refusal

Asked = TypeVar("Asked")

_log = logging.getLogger("wordmover.service")
_OPTIONS = {*schema.SearchRequest.model_fields, "language"}  # an error about any other may name a path
_PAGE_HEADERS = {"X-Frame-Options": "DENY", "Referrer-Policy": "no-referrer"}


def create_app(
    index: Index, *, token: str | None = None, hosts: Collection[str] = (), origins: Collection[str] = ()
) -> FastAPI:
    """Compile what searching needs, and return an ASGI application that serves the index.

    Each request runs on one thread, and at most the index's `threads` run at once.

    Args:
        token: What each POST must bear. Without one, only requests to the loopback address are answered.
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
    pool = shared_pool(recipe_of(index.mover).cores)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with pool:
            yield

    async def run(job: Callable[[Index, Asked], dict[str, Any]], asked: Asked) -> Answer:
        return await asyncio.wrap_future(pool.submit(_answer, lambda: job(index, asked)))

    # FastAPI's pages of documentation load scripts from elsewhere.
    app = FastAPI(
        title="wordmover", version=version("wordmover"), docs_url=None, redoc_url=None, lifespan=lifespan
    )
    public: dict[str, Any] = {
        "responses": {status: {"model": schema.Refusal} for status in (422, "4XX", "5XX")},
        "dependencies": [Depends(HTTPBearer())] if token else [],  # for the schema; the guard has checked it
    }

    @app.post("/search", response_model=schema.SearchAnswer, **public)
    async def search(asked: schema.SearchRequest) -> Answer:
        """Find the texts nearest to a query, exactly."""
        return await run(answers.search, asked)

    @app.post("/compare", response_model=schema.CompareAnswer, **public)
    async def compare(asked: schema.CompareRequest) -> Answer:
        """Compare two texts by the index's recipe: their distance, what differs, and what moved where."""
        return await run(answers.compare, asked)

    @app.get("/health", response_model=schema.Health, responses={503: {"model": schema.Refusal}})
    def health() -> Answer:
        """Say whether the index can be read. This needs no token, and does not wait in the queue."""
        answer = _answer(lambda: {"texts": len(index)})
        return Answer({"status": "ok"}) if answer.status_code == 200 else answer

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(search_page(), headers=_PAGE_HEADERS)

    @app.post("/page/hits", include_in_schema=False)
    async def hits(asked: schema.HitsRequest) -> Answer:
        return await run(answers.hits, asked)

    @app.post("/page/explanation", include_in_schema=False)
    async def explanation(asked: schema.ExplanationRequest) -> Answer:
        return await run(answers.explanation, asked)

    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_middleware(Guard, token=token, hosts=hosts)
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["POST"], allow_headers=["Authorization"]
        )
    return app


def _answer(job: Callable[[], dict[str, Any]]) -> Answer:
    """Only an error about the request is told to the client. Any other goes to the log."""
    try:
        with gathered_warnings() as warnings:
            return Answer(job() | {"warnings": list(dict.fromkeys(warnings))})
    except HTTPException as error:
        return refusal(error)
    except Exception as error:
        if isinstance(error, LimitError) or (isinstance(error, OptionError) and error.option in _OPTIONS):
            return refusal(HTTPException(422, str(error)))
        _log.error("A request failed: %s: %s", type(error).__name__, error)
        status = 503 if isinstance(error, OSError | ValueError | MemoryError) else 500
        return refusal(HTTPException(status, "The index could not answer. The service's log has the cause."))


async def _invalid(_: Request, error: Any) -> Answer:
    """FastAPI's own answer would repeat the input, however long."""
    faults = (
        "The body is not valid JSON."
        if each["type"] == "json_invalid"
        else f"{str(each['loc'][:2][-1])[:60]}: {each['msg'].removeprefix('Value error, ')}."
        for each in error.errors()[:5]
    )
    return refusal(HTTPException(422, " ".join(faults)))
