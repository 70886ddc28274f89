"""A text as HTML: as written, with its words and its differences marked."""

from __future__ import annotations

import html
import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from wordmover._differences.kinds import Difference
from wordmover._support.wording import printable, short
from wordmover._text.tokens import Span

if TYPE_CHECKING:
    from wordmover._explanation.explanation import Explanation


class Tag(NamedTuple):
    start: int
    end: int
    opening: str
    closing: str


class PointerLink(NamedTuple):
    """A span of one text. Pointing at it highlights the span of the other text that has the same number."""

    start: int
    end: int
    number: int
    relation: str  # "same", or a kind of difference


def escape(text: str) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return html.escape(printable(text)).replace("\r", "&#13;")


def quoted(words: str) -> str:
    return f"“<bdi>{escape(short(words, 80))}</bdi>”"


def tagged(text: str, outer: Sequence[Tag], inner: Sequence[Tag] = ()) -> str:
    """Return the text as HTML, with its tags. Each list is in order and has no overlaps.

    An outer tag is widened to contain any inner tag that it partly overlaps.
    """
    # The middle number orders the tags at one place: close inner, close outer, open outer, open inner.
    marks = [(tag.end, 0, tag.closing) for tag in inner]
    marks += [(tag.start, 3, tag.opening) for tag in inner]
    starts = [tag.start for tag in inner]
    ends = [tag.end for tag in inner]
    cursor = 0
    for start, end, opening, closing in outer:
        first = bisect_right(ends, start)
        last = bisect_left(starts, end) - 1
        if first <= last:
            start = min(start, starts[first])
            end = max(end, ends[last])
        if start >= cursor:
            marks += [(start, 2, opening), (end, 1, closing)]
            cursor = end
    pieces: list[str] = []
    cursor = 0
    for place, _, html_tag in sorted(marks):
        pieces += escape(text[cursor:place]), html_tag
        cursor = place
    return "".join(pieces) + escape(text[cursor:])


def difference_tags(differences: Sequence[Difference], side: str) -> list[Tag]:
    """Return tags that underline one side's differences. Where they overlap, `disjoint` picks one."""
    spans = [[span] if (span := getattr(each, f"{side}_span")) else [] for each in differences]
    tags = []
    for start, end, owner in disjoint(spans, math.inf):
        each = differences[owner]
        style = " wm-material" if each.material else " wm-form"
        tags.append(Tag(start, end, f'<u class="wm-differs{style}" title="{each.kind}">', "</u>"))
    return tags


def marked_text(
    plan: Explanation,
    side: str,
    outer: Sequence[Tag],
    shades: dict[Span, float],
    links: Sequence[PointerLink],
) -> str:
    """Return one of the texts as HTML, followed by any counted word that has no span of its own in it."""
    links = sorted(links)
    text = getattr(plan, f"{side}_text")
    words = getattr(plan, f"{side}_words")
    dropped = [word for word in plan.dropped if word.side == side]
    names = {word.text: number for number, word in enumerate(plan.source_words + plan.target_words)}
    # Only the first word gets tabindex 0. Tab stops there, and the arrow keys go on to the others.
    stops = iter([0])

    def opening(number: int, span: Span | None) -> str:
        if number >= len(words):
            reason = escape(dropped[number - len(words)].reason)
            return f'<span class="wm-dropped" tabindex="{next(stops, -1)}" title="Dropped: {reason}">'
        word = words[number]
        nearest = f' data-nearest="{names[word.nearest]}"' if word.nearest in names else ""
        if span and (at := bisect_left(links, (span[1],)) - 1) >= 0 and links[at].end > span[0]:
            nearest += f' data-link="{links[at].number}" data-relation="{links[at].relation}"'
        return (
            f'<span class="wm-word" tabindex="{next(stops, -1)}" data-{side}="{number}"'
            f' data-name="{names[word.text]}"{nearest} data-adds="{word.cost:.4f}"'
            f' style="--cost:{shades.get(span, 0) if span else 0:.2f}">'
        )

    places = disjoint([word.spans for word in (*words, *dropped)], len(text))
    tags = [Tag(start, end, opening(owner, (start, end)), "</span>") for start, end, owner in places]
    result = f'<div class="wm-text">{tagged(text, outer, tags)}</div>'
    placed = {owner for _, _, owner in places}
    others = " ".join(
        f"{opening(k, None)}{escape(short(word.text, 60))}</span>"
        for k, word in enumerate(words)
        if k not in placed
    )
    if others:
        result += f'<div class="wm-unplaced"><small>Also counted:</small> {others}</div>'
    return result


def disjoint(spans: Sequence[Sequence[Span]], length: float) -> list[tuple[int, int, int]]:
    """Disjoint `(start, end, owner)` in order. Where spans overlap, the earlier and shorter one wins."""
    places, cursor = [], 0
    for start, end, owner in sorted((*span, owner) for owner, own in enumerate(spans) for span in own):
        if cursor <= start < end <= length:
            places.append((start, end, owner))
            cursor = end
    return places
