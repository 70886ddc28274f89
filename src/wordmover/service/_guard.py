"""What a request must pass before any work is done for it."""

import asyncio
import hmac
import json
from collections.abc import Collection, Mapping
from ipaddress import ip_address
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordmover._support.limits import BODY_BYTES, BODY_SECONDS

_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


class Answer(JSONResponse):
    def __init__(self, content: Any, status_code: int = 200, headers: Mapping[str, str] | None = None):
        super().__init__(content, status_code, _HEADERS | dict(headers or {}))

    def render(self, content: Any) -> bytes:
        """Write JSON in ASCII, since a text may hold a lone surrogate, which UTF-8 cannot encode."""
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def refusal(error: HTTPException) -> Answer:
    return Answer({"detail": error.detail}, error.status_code, error.headers)


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host.strip("[]"))
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Guard:
    """Checks the address and the token, and limits the body. Only a POST can read the index's texts."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Collection[str]) -> None:
        self._app = app
        self._token = token
        self._hosts = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._check_address(request)
            if request.method != "POST":
                return await self._app(scope, receive, send)
            self._check_post(request)
            waiting: list[Message] = [{"type": "http.request", "body": await _body(request)}]

            async def replay() -> Message:
                return waiting.pop() if waiting else await receive()

            await self._app(scope, replay, send)
        except HTTPException as error:
            await refusal(error)(scope, receive, send)
        except ClientDisconnect:
            pass

    def _check_address(self, request: Request) -> None:
        """Raise if the request came to an address or a Host name that the service does not answer on.

        Checking the name stops DNS rebinding: a web page can point its own name at the loopback address, but
        its requests then carry that name in their Host header.
        """
        address, port = request.scope.get("server") or ("", None)  # a Unix socket has no port
        if not self._token and port is not None and not is_loopback(address):
            raise HTTPException(403, "This service has no token, so it answers only on the loopback address.")
        host = request.headers.get("host", "").lower()
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        if not (is_loopback(name) or self._hosts & {name, host, "*"}):
            raise HTTPException(400, "This service does not answer to that Host name. Use localhost.")

    def _check_post(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token.encode())
        ):
            message = "Send the service's token in the header 'Authorization: Bearer TOKEN'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        # Requiring JSON forces a CORS preflight. A browser lets any page post forms or plain text without it.
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "Send JSON, with the header 'Content-Type: application/json'.")


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is past the limit of {BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"The body did not arrive within {BODY_SECONDS} seconds.") from None
    return bytes(body)
