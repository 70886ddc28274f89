"""Explanations as HTML that needs nothing from the network."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wordmover._explanation.differences import Difference
from wordmover._explanation.document import document, fragment
from wordmover._explanation.markup import escape, marked_text
from wordmover._explanation.summary import what_differs, what_matches
from wordmover._explanation.table import moves_table
from wordmover._explanation.wording import SIDES, nothing_moves, short
from wordmover._explanation.words import WordPlan
from wordmover._text.tokens import Span
from wordmover._transport.metrics import METRICS

_LONG_TEXT = 240  # characters, past which the two texts stand side by side
_HINT = (
    "Differences are underlined. Of the words that the texts do not share, the darker ones add more to the "
    "distance. Point at a word, tap it, or reach it with Tab or ← →, to ring its nearest match in green and "
    "light where its mass went in blue; Enter jumps to its main partner."
)


class Section(NamedTuple):
    heading: str  # may be empty
    explanation: WordPlan
    names: tuple[str, str] = ("the first text", "the second text")
    shows_passage: bool = False  # the first text is looked for inside the second, so the rest does not differ
    differences: Sequence[Difference] | None = None  # in place of the explanation's own


def page(sections: Iterable[Section], title: str) -> str:
    """A whole document, with each explanation under its heading, if that is not empty."""
    body = "\n".join(
        (f'<h2 dir="auto">{escape(section.heading)}</h2>' if section.heading else "") + _section(section)
        for section in sections
    )
    return document(title, body or "<p>There is nothing to explain.</p>", "page")


def page_fragment(explanation: WordPlan) -> str:
    return fragment(_section(Section("", explanation)), "page")


def _section(section: Section) -> str:
    plan, metric, names = section.explanation, METRICS[section.explanation.metric], section.names
    counts = len(plan.source_words), len(plan.target_words)
    if section.shows_passage:
        differences, lead = [], what_matches(plan, names) if all(counts) else ""
    else:
        differences = list(plan.differences if section.differences is None else section.differences)
        lead = what_differs(plan, differences, names)
    hint, table = (_HINT, moves_table(plan)) if all(counts) else (nothing_moves(*counts), "")
    data = "".join(f' data-{side}-name="{escape(name)}"' for side, name in zip(SIDES, names, strict=True))
    data += " data-both-ways" * metric.moves_both_texts
    # The last two classes keep a notebook's MathJax from typesetting "$x$".
    return (
        f'<div class="wordmover tex2jax_ignore mathjax_ignore"{data}>'
        f'{lead}<div class="wm-score">{metric.title} <b>{plan.cost:.4f}</b>'
        f" · similarity <b>{plan.similarity:.4f}</b></div>"
        f'<div class="wm-stage">{_texts(section, differences)}<svg class="wm-links" aria-hidden="true"></svg>'
        f'<div class="wm-readout"><div class="wm-hint">{hint}</div><div role="status"></div></div></div>'
        f"{_dropped(plan)}{table}</div>"
    )


def _texts(section: Section, differences: list[Difference]) -> str:
    plan, panels = section.explanation, ""
    for side, name, shades in zip(SIDES, section.names, _shades(section), strict=True):
        label = escape(name.removeprefix("the "))
        panels += (
            f'<div role="group" aria-label="{label}"><div class="wm-name">{label}</div>'
            f"{marked_text(plan, side, differences, shades)}</div>"
        )
    is_long = min(len(plan.source_text), len(plan.target_text)) > _LONG_TEXT
    return f'<div class="wm-texts{" wm-long" * is_long}">{panels}</div>'


def _shades(section: Section) -> list[dict[Span, float]]:
    """For each text, the cost of the word at each span, as a share of the greatest.

    A word that both texts share has none. Its cost only comes from taking in the mass of other words.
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


def _dropped(explanation: WordPlan) -> str:
    """The dropped words by reason, for readers who cannot point."""
    by_reason: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for word in explanation.dropped:
        by_reason[word.reason][f"<bdi>{escape(short(word.text, 60))}</bdi>"] = None
    return "".join(
        f'<div class="wm-reason"><b>Dropped, {escape(reason)}:</b> {", ".join(words)}</div>'
        for reason, words in by_reason.items()
    )
