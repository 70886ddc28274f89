"""The service's search page, and the pieces of HTML that its script asks for."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from wordmover._pages.explanation_page import HIT_NAMES, PageSection, sections_html
from wordmover._pages.html_file import whole_page
from wordmover._pages.markup import Tag, escape
from wordmover._pages.passage_html import passage_html
from wordmover._support.ids import Id
from wordmover._support.limits import EXPLAINED_HITS, QUERY_CHARACTERS
from wordmover._support.wording import short
from wordmover._text.tokens import Span

if TYPE_CHECKING:
    from wordmover._explanation.explanation import Explanation

_CELL_LENGTH = 200
_BODY = f"""<main class="wordmover wm-search">
<form role="search"><input type="search" name="q" dir="auto" aria-label="Query" \
data-longest="{QUERY_CHARACTERS}"
 placeholder='Ask in your own words, or put "exact words" in quotes' autocomplete="off"></form>
<form class="wm-token" hidden><label>Token <input type="password" autocomplete="off"></label>
<button>Use it</button></form>
<p class="wm-name wm-status" role="status"></p>
<ol class="wm-hits"></ol>
<button class="wm-more" data-most="{EXPLAINED_HITS}" hidden>More hits</button>
</main>"""


class ShownText(NamedTuple):
    """A text of the index, or the best part of one.

    Attributes:
        digest: A hash of the whole text. The page sends it back, so that it is never served a text that has
            replaced this one under the same id.
        marks: The span of each matched word, and the word of the query that it matches.
        header: The first row of the table in which the text begins, if it begins in one.
    """

    id: Id
    digest: str
    text: str
    marks: Sequence[tuple[Span, str]] = ()
    header: str = ""
    has_earlier: bool = False
    has_later: bool = False


class ShownHit(NamedTuple):
    shown: ShownText
    document: str | None  # None for a row of a table
    place: str
    columns: dict[str, str]
    distance: float


def search_page() -> str:
    return whole_page("Search", _BODY, "page", "search", asks_its_server=True)


def hits_html(hits: Sequence[ShownHit]) -> str:
    return "".join(map(_hit, hits))


def text_html(shown: ShownText) -> str:
    """Return a text, between the buttons that open its neighbours."""
    tags = [
        Tag(*span, f'<mark title="Matches {escape(short(word, 60))}">', "</mark>")
        for span, word in shown.marks
    ]
    buttons = [
        f'<button type="button" data-step="{step}" data-text="{_reference(shown)}">{label}</button>'
        if is_there
        else ""
        for step, label, is_there in ((-1, "↑ Earlier", shown.has_earlier), (1, "↓ Read on", shown.has_later))
    ]
    return f"{buttons[0]}<div>{passage_html(shown.text, tags, shown.header)}</div>{buttons[1]}"


def explanation_html(plan: Explanation, shows_passage: bool) -> str:
    return sections_html([PageSection("", plan, HIT_NAMES, shows_passage)])


def _hit(hit: ShownHit) -> str:
    if hit.document is None:
        title = f'<span class="wm-name">id</span> <bdi>{escape(short(hit.shown.id, _CELL_LENGTH))}</bdi>'
    else:
        title = f'<bdi>{escape(hit.document)}</bdi> <bdi class="wm-name">{escape(hit.place)}</bdi>'
    cells = "".join(
        f'<div><dt class="wm-name">{escape(short(name, 40))}</dt> '
        f'<dd dir="auto">{escape(short(cell, _CELL_LENGTH))}</dd></div>'
        for name, cell in hit.columns.items()
    )
    return (
        f'<li><h2>{title}</h2><blockquote class="wm-found">{text_html(hit.shown)}</blockquote>'
        f'{f"<dl>{cells}</dl>" if cells else ""}<details data-text="{_reference(hit.shown)}">'
        f"<summary>Why the distance is {hit.distance:.3f}</summary><div></div></details></li>"
    )


def _reference(shown: ShownText) -> str:
    """Return the JSON that identifies a text. The id is encoded twice, as JavaScript rounds long integers."""
    return escape(json.dumps({"id": json.dumps(shown.id), "digest": shown.digest}))
