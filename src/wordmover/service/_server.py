"""Running the service on a port."""

import socket
import sys
from collections.abc import Collection

from wordmover._index.index import Index
from wordmover._support.errors import OptionError, Setting, require
from wordmover.service._app import create_app
from wordmover.service._guard import is_loopback

_ACCEPTED_AT_ONCE = 128  # each takes a file descriptor before the limit on connections counts it


def serve(
    index: Index,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    token: str | None = None,
    hosts: Collection[str] = (),
    origins: Collection[str] = (),
) -> None:
    """Serve an index until SIGINT or SIGTERM, which act as usual once the open requests are finished.

    It listens only once it has compiled, and then prints its address to standard error. Port 0 takes a free
    one. An address other than the loopback needs a `token`, and then answers to any Host name. The other
    options are those of `create_app`. It returns None only if the program handles that signal itself.
    """
    uvicorn = require("uvicorn", "serve", "Serving an index")
    from wordmover.service._connections import LimitedConnection

    if not token and not is_loopback(host):
        reason = f"On {host}, other machines could read the index's texts. Give a secret with "
        raise OptionError("token", reason, Setting("token"), ".")
    is_v6 = ":" in host
    with socket.socket(socket.AF_INET6 if is_v6 else socket.AF_INET, proto=socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        # Bind first, so that a busy port is reported before the slow compilation in `create_app`.
        try:
            listener.bind((host.strip("[]"), port))
        except OSError as error:
            raise OSError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from None
        names = hosts if is_loopback(host) else "*"
        app = create_app(index, token=token, hosts=names, origins=origins)
        listener.listen()
        name = f"[{host.strip('[]')}]" if is_v6 else host
        address = f"http://{name}:{listener.getsockname()[1]}/"
        print(f"Serving {len(index):,} texts at {address}", file=sys.stderr, flush=True)
        # The access log is off, since the page's URL holds the user's query.
        options = {"log_level": "warning", "access_log": False, "ws": "none", "server_header": False}
        config = uvicorn.Config(app, http=LimitedConnection, backlog=_ACCEPTED_AT_ONCE, **options)
        uvicorn.Server(config).run([listener])
