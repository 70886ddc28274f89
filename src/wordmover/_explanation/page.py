"""Explanations as HTML that needs nothing from the network."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from wordmover._explanation.markup import escape, marked_text
from wordmover._explanation.summary import first_sentence, passage_quote, unmatched_lists
from wordmover._explanation.table import moves_table
from wordmover._explanation.wording import SIDES, nothing_moves, short
from wordmover._explanation.words import WordPlan
from wordmover._transport.metrics import METRICS

_LONG_TEXT = 240  # characters, past which the two texts stand side by side
_HINT = (
    "The darker a word, the more it adds to the distance, counting all its uses. Point at a word, tap it, or "
    "reach it with Tab or ← →, to see its nearest match and where it went; Enter jumps to its main partner."
)


class Section(NamedTuple):
    heading: str  # may be empty
    explanation: WordPlan
    names: tuple[str, str] = ("the first text", "the second text")
    # What to call each text's words that have no match. An empty label leaves its list out.
    unmatched: tuple[str, str] = ("Missing from the second text", "Added in the second text, with no support")
    shows_passage: bool = False


def page(sections: Iterable[Section], title: str) -> str:
    """A whole document, with each explanation under its heading, if that is not empty."""
    script = _asset("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    body = "\n".join(
        (f'<h2 dir="auto">{escape(section.heading)}</h2>' if section.heading else "") + _section(section)
        for section in sections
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
    section = _section(Section("", explanation))
    return f"<style>{_asset('page.css')}</style>{section}<script>{_asset('page.js')}</script>"


@cache
def _asset(name: str) -> str:
    return files("wordmover._explanation").joinpath(name).read_text(encoding="utf-8")


def _section(section: Section) -> str:
    plan, metric = section.explanation, METRICS[section.explanation.metric]
    counts = len(plan.source_words), len(plan.target_words)
    lead, hint, table = "", nothing_moves(*counts), ""
    if all(counts):
        lead = f'<div class="wm-summary">{first_sentence(plan, section.names)}</div>'
        lead += unmatched_lists(plan, section.unmatched) + (
            passage_quote(plan) if section.shows_passage else ""
        )
        hint, table = _HINT, moves_table(plan)
    both_ways = " data-both-ways" * metric.moves_both_texts
    # The last two classes keep a notebook's MathJax from typesetting "$x$".
    return (
        f'<div class="wordmover tex2jax_ignore mathjax_ignore"{both_ways}>{lead}'
        f'<div class="wm-score">{metric.title} <b>{plan.cost:.4f}</b>'
        f" · similarity <b>{plan.similarity:.4f}</b></div>"
        f'<div class="wm-stage">{_texts(plan, section.names)}<svg class="wm-links" aria-hidden="true"></svg>'
        f'<div class="wm-readout"><div class="wm-hint">{hint}</div><div role="status"></div></div></div>'
        f"{_dropped(plan)}{table}</div>"
    )


def _texts(plan: WordPlan, names: tuple[str, str]) -> str:
    texts, words, panels = (plan.source_text, plan.target_text), (plan.source_words, plan.target_words), ""
    dearest = max((word.cost for some in words for word in some), default=0) or 1
    for side, name, text, own in zip(SIDES, names, texts, words, strict=True):
        dropped, label = (
            [word for word in plan.dropped if word.side == side],
            escape(name.removeprefix("the ")),
        )
        panels += (
            f'<div role="group" aria-label="{label}"><div class="wm-name">{label}</div>'
            f"{marked_text(text, side, own, dropped, dearest)}</div>"
        )
    return f'<div class="wm-texts{" wm-long" if min(map(len, texts)) > _LONG_TEXT else ""}">{panels}</div>'


def _dropped(explanation: WordPlan) -> str:
    """The dropped words by reason, for readers who cannot point."""
    by_reason: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for word in explanation.dropped:
        by_reason[word.reason][f"<bdi>{escape(short(word.text, 60))}</bdi>"] = None
    return "".join(
        f'<div class="wm-reason"><b>Dropped, {escape(reason)}:</b> {", ".join(words)}</div>'
        for reason, words in by_reason.items()
    )
