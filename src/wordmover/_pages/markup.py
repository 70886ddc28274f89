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
    """Some words of one text. Pointing at them shows the other text's words that have the same number."""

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

    An outer tag grows to hold any inner one that it cuts.
    """
    # For each place, what closes and what opens there, from the inside out and from the outside in.
    marks = [(end, 0, closing) for _, end, _, closing in inner] + [
        (start, 3, opening) for start, _, opening, _ in inner
    ]
    starts, ends, cursor = [tag.start for tag in inner], [tag.end for tag in inner], 0
    for start, end, opening, closing in outer:
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        start, end = (min(start, starts[first]), max(end, ends[last])) if first <= last else (start, end)
        if start >= cursor:
            marks += (start, 2, opening), (cursor := end, 1, closing)
    pieces, cursor = list[str](), 0
    for place, _, html_tag in sorted(marks):
        pieces += escape(text[cursor:place]), html_tag
        cursor = place
    return "".join(pieces) + escape(text[cursor:])


def difference_tags(differences: Sequence[Difference], side: str) -> list[Tag]:
    """Where differences overlap, the earlier and shorter one is marked."""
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
    """One of the texts, and under it any word that has no place of its own there."""
    links = sorted(links)

    text, words = getattr(plan, f"{side}_text"), getattr(plan, f"{side}_words")
    dropped = [word for word in plan.dropped if word.side == side]
    names = {word.text: number for number, word in enumerate(plan.source_words + plan.target_words)}
    stops = iter([0])  # Tab stops at the first word alone, and the arrow keys go on from there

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
    return result + f'<div class="wm-unplaced"><small>Also counted:</small> {others}</div>' * bool(others)


def disjoint(spans: Sequence[Sequence[Span]], length: float) -> list[tuple[int, int, int]]:
    """Disjoint `(start, end, owner)` in order. Where spans overlap, the earlier and shorter one wins."""
    places, cursor = [], 0
    for start, end, owner in sorted((*span, owner) for owner, own in enumerate(spans) for span in own):
        if cursor <= start < end <= length:
            places.append((start, end, owner))
            cursor = end
    return places
