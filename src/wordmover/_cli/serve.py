"""`wordmover serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from wordmover._cli.flags import flag
from wordmover._cli.recipe_flags import OpeningFlags


def serve(
    folder: Annotated[Path, Argument(metavar="INDEX", help="The folder of the index.")],
    *,
    host: Annotated[
        str, flag("--host", "ADDRESS", "Where to listen. Any but the loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, flag("--port", "N", "The port, or 0 for a free one.", min=0, max=65535)] = 8000,
    token: Annotated[
        str | None,
        flag("--token", "SECRET", "What clients must send as a bearer token.", envvar="WORDMOVER_TOKEN"),
    ] = None,
    hosts: Annotated[
        list[str] | None,
        flag("--allow-host", "NAME", "On the loopback address, a further Host name. Repeatable."),
    ] = None,
    origins: Annotated[
        list[str] | None, flag("--cors", "ORIGIN", "Let this origin's pages call the service. Repeatable.")
    ] = None,
    opening: OpeningFlags,
) -> None:
    """Answer searches of an index over HTTP, and on a page.

    Example: wordmover serve handbook.index --port 8080
    """
    from wordmover import service

    service.serve(opening.open(folder), host, port, token=token, hosts=hosts or (), origins=origins or ())
