"""The worker threads and their queues. A job is stopped when its client leaves or it times out."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request

from wordmover._support.arrays import Array
from wordmover._support.errors import LimitError, OptionError, gathered_warnings
from wordmover._support.limits import WORK_SECONDS
from wordmover._support.scheduler import halt_flag, shared_pool, watching
from wordmover.service._guard import Answer, refusal
from wordmover.service._schema import SearchRequest

Job = Callable[[], dict[str, Any]]

_log = logging.getLogger("wordmover.service")
# Only errors about these options are shown to the client. Others may reveal a path on the server.
_OPTIONS = {*SearchRequest.model_fields, "language"}


class WorkQueue:
    def __init__(self, threads: int, most_open: int) -> None:
        self.pool = shared_pool(threads)
        self._most_open = most_open
        self._open = 0

    async def run(self, job: Job, request: Request) -> Answer:
        if self._open >= self._most_open:
            message = f"The service is at its limit of {self._most_open} such requests. Try again."
            return refusal(HTTPException(503, message, {"Retry-After": "1"}))
        halt = np.zeros(1, np.uint8)
        work = asyncio.wrap_future(self.pool.submit(_watched, job, halt))
        # The body has been read, so the only message that can still arrive is a disconnect.
        disconnect: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        self._open += 1
        try:
            await asyncio.wait([work, disconnect], timeout=WORK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                return work.result()
            return refusal(
                HTTPException(503, f"The request took more than {WORK_SECONDS} seconds, and was stopped.")
            )
        finally:
            self._open -= 1
            halt[0] = 1
            work.cancel()
            disconnect.cancel()


def answer(job: Job) -> Answer:
    """Run a job and return its response. The client sees errors about its request; others are logged."""
    try:
        with gathered_warnings() as warnings:
            return Answer(job() | {"warnings": list(dict.fromkeys(warnings))})
    except HTTPException as error:
        return refusal(error)
    except Exception as error:
        if isinstance(error, LimitError) or (isinstance(error, OptionError) and error.option in _OPTIONS):
            return refusal(HTTPException(422, str(error)))
        if not halt_flag()[0]:  # work that is stopped may end in any error
            _log.error("A request failed: %s: %s", type(error).__name__, error)
        status = 503 if isinstance(error, OSError | ValueError | MemoryError) else 500
        return refusal(HTTPException(status, "The index could not answer. The service's log has the cause."))


def _watched(job: Job, halt: Array) -> Answer:
    with watching(halt):
        return answer(job)
