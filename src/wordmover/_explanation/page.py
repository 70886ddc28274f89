"""Explanations as HTML that needs nothing from the network."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from wordmover._explanation.markup import escape, marked_text
from wordmover._explanation.table import moves_table
from wordmover._explanation.wording import SIDES, nothing_moves, short
from wordmover._explanation.words import WordPlan
from wordmover._transport.metrics import METRICS

_LONG_TEXT = 240  # characters, past which the two texts stand side by side
_HINT = (
    "The stronger a word’s shade, the more it costs. Point at a word, or reach it with Tab or ← →, "
    "to see where its mass went; Enter jumps to its main partner."
)


def page(sections: Iterable[tuple[str, WordPlan]], title: str) -> str:
    """A whole document, with each explanation under its heading, if that is not empty."""
    script = _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    body = "\n".join(
        (f'<h2 dir="auto">{escape(heading)}</h2>' if heading else "") + _section(explanation)
        for heading, explanation in sections
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{_asset("page.css")}</style>
</head>
<body class="wm-page">
<h1 dir="auto">{escape(title)}</h1>
{body or "<p>There is nothing to explain.</p>"}
<script>{script}</script>
</body>
</html>
"""


def fragment(explanation: WordPlan) -> str:
    """One explanation, to stand in someone else's document any number of times."""
    return f"<style>{_asset('page.css')}</style>{_section(explanation)}<script>{_asset('page.js')}</script>"


@cache
def _asset(name: str) -> str:
    return files("wordmover._explanation").joinpath(name).read_text(encoding="utf-8")


def _section(explanation: WordPlan) -> str:
    counts = len(explanation.source_words), len(explanation.target_words)
    hint, table = (_HINT, moves_table(explanation)) if all(counts) else (nothing_moves(*counts), "")
    # The last two classes keep a notebook's MathJax from typesetting "$x$".
    return (
        '<div class="wordmover tex2jax_ignore mathjax_ignore">'
        f'<div class="wm-score">{METRICS[explanation.metric].title} <b>{explanation.cost:.4f}</b>'
        f" · similarity <b>{explanation.similarity:.4f}</b></div>"
        f'<div class="wm-stage">{_texts(explanation)}<svg class="wm-links" aria-hidden="true"></svg>'
        f'<div class="wm-readout"><div class="wm-hint">{hint}</div><div role="status"></div></div></div>'
        f"{_dropped(explanation)}{table}</div>"
    )


def _texts(explanation: WordPlan) -> str:
    panels = ""
    for side, text, words in (
        ("source", explanation.source_text, explanation.source_words),
        ("target", explanation.target_text, explanation.target_words),
    ):
        dropped = [word for word in explanation.dropped if word.side == side]
        panels += (
            f'<div role="group" aria-label="{SIDES[side]}">{marked_text(text, side, words, dropped)}</div>'
        )
    is_long = min(len(explanation.source_text), len(explanation.target_text)) > _LONG_TEXT
    return f'<div class="wm-texts{" wm-long" if is_long else ""}">{panels}</div>'


def _dropped(explanation: WordPlan) -> str:
    """The dropped words by reason, for readers who cannot point."""
    by_reason: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for word in explanation.dropped:
        by_reason[word.reason][f"<bdi>{escape(short(word.text, 60))}</bdi>"] = None
    return "".join(
        f'<div class="wm-reason"><b>Dropped, {escape(reason)}:</b> {", ".join(words)}</div>'
        for reason, words in by_reason.items()
    )
