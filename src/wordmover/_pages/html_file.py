"""Self-contained HTML: whole pages that need nothing from the network, and fragments for notebooks."""

import base64
import hashlib
import os
from functools import cache
from importlib.resources import files
from pathlib import Path

from wordmover._pages.markup import escape
from wordmover._support.files import replacing


def whole_page(title: str, body: str, *assets: str, asks_its_server: bool = False) -> str:
    """Return a page with the style sheets and the scripts named `assets`. No other script can run."""
    digest = base64.b64encode(hashlib.sha256(_joined(assets, "js").encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    if asks_its_server:
        policy += "; connect-src 'self'"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
</head>
<body class="wm-page">
<h1 dir="auto">{escape(title)}</h1>
{fragment(body, *assets)}
</body>
</html>
"""


def fragment(body: str, *assets: str) -> str:
    """Return HTML that can be embedded in another document, such as a notebook, any number of times."""
    styles = _joined(("base", *assets), "css")
    return f"<style>{styles}</style>{body}<script>{_joined(assets, 'js')}</script>"


def save_page(html: str, path: str | os.PathLike[str] | None) -> str:
    """Return the page, after writing it to `path` if there is one."""
    if path is not None:
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(html.encode())
    return html


@cache
def _joined(names: tuple[str, ...], suffix: str) -> str:
    """Concatenate the named assets that have this suffix. A name may have a script, a style sheet or both."""
    paths = (files("wordmover._pages") / "assets" / f"{name}.{suffix}" for name in names)
    return "".join(path.read_text(encoding="utf-8") for path in paths if path.is_file())
