"""An HTTP service that searches an index, with a search page. It only reads."""

# ruff: noqa: E402
from wordmover._support.errors import require as _require

_require("fastapi", "serve", "Serving an index")

from wordmover.service._app import create_app
from wordmover.service._server import serve

__all__ = ["create_app", "serve"]
