"""The service's search page, and the pieces of HTML that its script asks for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from wordmover._pages.explanation_lead import passage_quote
from wordmover._pages.explanation_page import HIT_NAMES, PageSection, sections_html
from wordmover._pages.html_file import whole_page
from wordmover._pages.markup import escape
from wordmover._support.limits import EXPLAINED_HITS, QUERY_CHARACTERS

if TYPE_CHECKING:
    from wordmover._explanation.excerpts import Excerpt
    from wordmover._explanation.explanation import Explanation

_BODY = f"""<main class="wordmover wm-search">
<form role="search"><input type="search" name="q" dir="auto" aria-label="Query" maxlength="{QUERY_CHARACTERS}"
 placeholder="Ask in your own words" autocomplete="off"></form>
<form class="wm-token" hidden><label>Token <input type="password" autocomplete="off"></label>
<button>Use it</button></form>
<p class="wm-name wm-status" role="status"></p>
<ol class="wm-hits"></ol>
<button class="wm-more" data-most="{EXPLAINED_HITS}" hidden>More hits</button>
</main>"""


class ShownHit(NamedTuple):
    id: str  # as JSON, since a script would round a long integer
    document: str
    place: str
    distance: float
    excerpt: Excerpt


def search_page() -> str:
    return whole_page("Search", _BODY, "page", "search", asks_its_server=True)


def hits_html(hits: Sequence[ShownHit]) -> str:
    return "".join(
        f'<li><h2><bdi>{escape(hit.document)}</bdi> <bdi class="wm-name">{escape(hit.place)}</bdi></h2>'
        f'{passage_quote(hit.excerpt)}<details data-id="{escape(hit.id)}">'
        f"<summary>Why the distance is {hit.distance:.3f}</summary><div></div></details></li>"
        for hit in hits
    )


def explanation_html(plan: Explanation, shows_passage: bool) -> str:
    return sections_html([PageSection("", plan, HIT_NAMES, shows_passage)])
