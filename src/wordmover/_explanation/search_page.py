"""The service's search page, and the pieces of HTML that its script asks for."""

from collections.abc import Sequence
from typing import NamedTuple

from wordmover._explanation.document import document
from wordmover._explanation.markup import escape
from wordmover._explanation.nearness import Excerpt
from wordmover._explanation.page import HIT_NAMES, Section, sections_html
from wordmover._explanation.summary import passage_quote
from wordmover._explanation.words import WordPlan
from wordmover._support.limits import EXPLAINED_HITS, QUERY_CHARACTERS

_BODY = f"""<main class="wordmover wm-search">
<form role="search"><input type="search" name="q" dir="auto" aria-label="Query" maxlength="{QUERY_CHARACTERS}"
 placeholder="Ask in your own words" autocomplete="off"></form>
<form class="wm-token" hidden><label>Token <input type="password" autocomplete="off"></label>
<button>Use it</button></form>
<p class="wm-name wm-status" role="status"></p>
<ol class="wm-hits"></ol>
<button class="wm-more" data-most="{EXPLAINED_HITS}" hidden>More hits</button>
</main>"""


class Found(NamedTuple):
    id: str  # as JSON, since a script would round a long integer
    document: str
    place: str
    distance: float
    excerpt: Excerpt


def search_page() -> str:
    return document("Search", _BODY, "page", "search", asks_its_server=True)


def hits_html(hits: Sequence[Found]) -> str:
    return "".join(
        f'<li><h2><bdi>{escape(hit.document)}</bdi> <bdi class="wm-name">{escape(hit.place)}</bdi></h2>'
        f'{passage_quote(hit.excerpt)}<details data-id="{escape(hit.id)}">'
        f"<summary>Why the distance is {hit.distance:.3f}</summary><div></div></details></li>"
        for hit in hits
    )


def explanation_html(plan: WordPlan, shows_passage: bool) -> str:
    return sections_html([Section("", plan, HIT_NAMES, shows_passage)])
