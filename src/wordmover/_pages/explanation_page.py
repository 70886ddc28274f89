"""Explanations as HTML that needs nothing from the network."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from wordmover._differences.kinds import Difference
from wordmover._pages.explanation_lead import what_differs, what_matches
from wordmover._pages.html_file import fragment, whole_page
from wordmover._pages.markup import PointerLink, Tag, difference_tags, escape, marked_text
from wordmover._pages.moves_table import moves_table, table_key
from wordmover._support.wording import SIDES, nothing_moves, short
from wordmover._text.tokens import Span
from wordmover._transport.metrics import METRICS

if TYPE_CHECKING:
    from wordmover._explanation.explanation import Explanation

HIT_NAMES = "the query", "the hit"
_LONG_TEXT = 240  # characters, past which the two texts stand side by side
_HINT = (
    "Of the words that the texts do not share, the darker ones add more to the distance. Point at a word, "
    "tap it, or reach it with Tab and ← →, to ring its counterpart in green. Enter jumps there. The table "
    "below shows where each word’s mass went."
)


class PageSection(NamedTuple):
    heading: str  # may be empty
    explanation: Explanation
    names: tuple[str, str] = ("the first text", "the second text")
    # The first text is a query into the second, so the page shows the best passage instead of differences.
    shows_passage: bool = False
    differences: Sequence[Difference] | None = None  # in place of the explanation's own


class Remark(NamedTuple):
    """A section with nothing to explain, such as a query that has no hit."""

    heading: str
    text: str


def explanation_page(sections: Iterable[PageSection | Remark], title: str) -> str:
    return whole_page(title, sections_html(sections) or "<p>There is nothing to explain.</p>", "page")


def page_fragment(explanation: Explanation) -> str:
    return fragment(sections_html([PageSection("", explanation)]), "page")


def sections_html(sections: Iterable[PageSection | Remark]) -> str:
    """Return each section under its heading, if it has one. Only the first with moves gets the help text."""
    parts = []
    shows_help = True
    for section in sections:
        if section.heading:
            parts.append(f'<h2 dir="auto">{escape(section.heading)}</h2>')
        if isinstance(section, Remark):
            parts.append(f'<p class="wordmover">{escape(section.text)}</p>')
        else:
            parts.append(_section(section, shows_help))
            if section.explanation.source_words and section.explanation.target_words:
                shows_help = False
    return "".join(parts)


def _section(section: PageSection, shows_help: bool) -> str:
    plan = section.explanation
    metric = METRICS[plan.metric]
    names = section.names
    counts = len(plan.source_words), len(plan.target_words)
    lead = ""
    marks: list[list[Tag]] = [[], []]
    links: list[list[PointerLink]] = [[], []]
    if not section.shows_passage:
        differences = list(plan.differences if section.differences is None else section.differences)
        lead = what_differs(plan, differences, names)
        marks = [difference_tags(differences, side) for side in SIDES]
        links = _pointer_links(plan, differences)
    elif all(counts):
        best = plan._excerpt()
        lead = what_matches(plan, names, best)
        if best.text != plan.target_text.strip():
            marks[1] = [Tag(best.start, best.end, '<span class="wm-in-passage">', "</span>")]
    hint = nothing_moves(*counts)
    table = ""
    if all(counts):
        hint = ""
        table = moves_table(plan)
        if shows_help:
            underlined = "" if section.shows_passage else "Differences are underlined. "
            hint = f'<span class="wm-help">{underlined}{_HINT}</span>'
            table = table_key(plan) + table
    data = "".join(f' data-{side}-name="{escape(name)}"' for side, name in zip(SIDES, names, strict=True))
    if metric.moves_both_texts:
        data += " data-both-ways"
    title = metric.title if plan._likeness is None else f"{metric.title}, with a second reading in context,"
    # The last two classes keep a notebook's MathJax from typesetting "$x$".
    return (
        f'<div class="wordmover tex2jax_ignore mathjax_ignore"{data}>'
        f'{lead}<div class="wm-score">{title} <b>{plan.cost:.4f}</b>'
        f" · similarity <b>{plan.similarity:.4f}</b></div>"
        f'<div class="wm-stage">{_texts(section, marks, links)}'
        '<svg class="wm-links" aria-hidden="true"></svg>'
        f'<div class="wm-readout"><div class="wm-hint">{hint}</div><div role="status"></div></div></div>'
        f"{_dropped(plan)}{table}</div>"
    )


def _pointer_links(plan: Explanation, differences: Sequence[Difference]) -> list[list[PointerLink]]:
    """Link each word to its counterpart in the list of differences, or else in the alignment."""
    ties: list[tuple[Span | None, Span | None, str]] = [
        (each.source_span, each.target_span, each.kind) for each in differences if each.kind != "order"
    ]
    ties += [(source, target, "same") for source, target in plan.alignment]
    links: list[list[PointerLink]] = [[], []]
    # A character that is already in a link is flagged with 1, so that links never overlap.
    taken = [bytearray(len(plan.source_text)), bytearray(len(plan.target_text))]
    for number, (*spans, relation) in enumerate(ties):
        sides = [(side, slice(*span)) for side, span in enumerate(spans) if isinstance(span, tuple)]
        if not any(1 in taken[side][place] for side, place in sides):
            for side, place in sides:
                taken[side][place] = b"\1" * (place.stop - place.start)
                links[side].append(PointerLink(place.start, place.stop, number, str(relation)))
    return links


def _texts(section: PageSection, marks: list[list[Tag]], links: list[list[PointerLink]]) -> str:
    plan = section.explanation
    panels = ""
    for side, name, tags, shades, own in zip(
        SIDES, section.names, marks, _shades(section), links, strict=True
    ):
        label = escape(name.removeprefix("the "))
        panels += (
            f'<div role="group" aria-label="{label}"><div class="wm-name">{label}</div>'
            f"{marked_text(plan, side, tags, shades, own)}</div>"
        )
    is_long = min(len(plan.source_text), len(plan.target_text)) > _LONG_TEXT
    return f'<div class="wm-texts{" wm-long" if is_long else ""}">{panels}</div>'


def _shades(section: PageSection) -> list[dict[Span, float]]:
    """For each text, the cost of the word at each span, as a share of the greatest.

    A word that both texts share is left out, because its cost only comes from the mass of other words.
    """
    plan = section.explanation
    shared = [
        (source, target)
        for source, target in ([] if section.shows_passage else plan.alignment)
        if plan.source_text[slice(*source)].casefold() == plan.target_text[slice(*target)].casefold()
    ]
    costs = [
        {span: word.cost for word in words for span in word.spans}
        for words in (plan.source_words, plan.target_words)
    ]
    for pair in shared:
        for some, span in zip(costs, pair, strict=True):
            some.pop(span, None)
    greatest = max((cost for some in costs for cost in some.values()), default=0) or 1
    return [{span: cost / greatest for span, cost in some.items()} for some in costs]


def _dropped(explanation: Explanation) -> str:
    """List the dropped words by reason, for readers who cannot hover over them."""
    by_reason: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for word in explanation.dropped:
        by_reason[word.reason][f"<bdi>{escape(short(word.text, 60))}</bdi>"] = None
    return "".join(
        f'<div class="wm-reason"><b>Dropped, {escape(reason)}:</b> {", ".join(words)}</div>'
        for reason, words in by_reason.items()
    )
