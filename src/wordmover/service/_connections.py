"""Limits on connections, which uvicorn lacks: it waits for a request's headers for ever."""

from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from wordmover._support.limits import CONNECTIONS, HEADER_SECONDS


class LimitedConnection(H11Protocol):
    """A connection is closed if it keeps the service waiting, or to make room for a newer one."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._timer = self.loop.call_later(HEADER_SECONDS, self._check, 0)
        others = [each for each in self.connections if isinstance(each, LimitedConnection)]
        others = [each for each in others if not each.transport.is_closing()]
        if len(others) > _most_connections():
            # Drop the connection that has been idle longest. Refusing the new one instead would let idle
            # connections lock everyone out.
            idle = (each for each in others if not each._is_at_work)
            oldest = min(idle, key=lambda each: each._timer.when())
            oldest.transport.abort()

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(
            HEADER_SECONDS, self._check, self.transport.get_write_buffer_size()
        )
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    @property
    def _is_at_work(self) -> bool:
        return self.cycle is not None and not self.cycle.more_body and not self.cycle.response_started

    def _check(self, unsent_before: int) -> None:
        """Close the connection, unless a request is under way or the client is still reading a response.

        A request that is under way has time limits of its own.
        """
        unsent = self.transport.get_write_buffer_size()
        if (self.cycle is not None and not self.cycle.response_started) or 0 < unsent < unsent_before:
            self._timer = self.loop.call_later(HEADER_SECONDS, self._check, unsent)
        else:
            self.transport.abort()


def _most_connections() -> int:
    """Return the limit on connections, which is at most a third of the process's limit on open files.

    The rest is left for the index's files, and for connections that were accepted but are not yet counted.
    """
    try:
        import resource
    except ImportError:  # Windows has no such limit
        return CONNECTIONS
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return CONNECTIONS if files == resource.RLIM_INFINITY else min(CONNECTIONS, files // 3)
