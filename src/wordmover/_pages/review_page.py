"""The page on which a person marks the pairs of a join, or of a grouping, right or wrong."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from wordmover._pages.html_file import whole_page
from wordmover._pages.markup import Tag, disjoint, escape, tagged
from wordmover._support.wording import counted, short
from wordmover._transport.metrics import METRICS

if TYPE_CHECKING:
    from wordmover._explanation.explanation import Explanation
    from wordmover._explanation.words import Word

_WORD_ROWS = 8
_NO_COST = 5e-5  # a smaller cost would be shown as 0.0000
_CELL_LENGTH, _TEXT_LENGTH = 120, 600  # longer cells and texts are collapsed
_CONTROLS = """<div class="wm-top"><button type="button" data-action="save">Save marks (S)</button>
<button type="button" data-action="undo">Undo (U)</button>
<button type="button" data-action="load">Load a review…</button>\
<input type="file" accept=".csv" multiple hidden>
<button type="button" data-action="clear">Clear marks</button>
<label>Show <select autocomplete="off"><option value="all">all rows</option>
<option value="matched">{matched}</option><option value="unmatched">{unmatched}</option>
<option value="unmarked">unmarked rows</option></select></label><span role="status"></span></div>"""
_HELP = """<p class="wm-key">The doubtful rows come first. {keys} <kbd>J</kbd> <kbd>K</kbd> or <kbd>↓</kbd>
<kbd>↑</kbd> move. Darker words add more to the distance. Marks stay in this browser.
<code>wordmover learn</code> and <code>--gold</code> read the saved file.</p>"""


class _Wording(NamedTuple):
    keys: str
    filters: tuple[str, str]
    row: str
    matched: str
    unmatched: str
    marks: dict[str, str]


_OF_JOIN = _Wording(
    "<kbd>Y</kbd> marks a pair right, <kbd>N</kbd> wrong, "
    "and <kbd>R</kbd> says that the runner-up is right instead.",
    ("matched rows", "rows with no match"),
    "Left",
    "Match",
    "No match; nearest",
    {"right": "Right pair", "wrong": "Wrong pair", "runner-up": "Runner-up is right"},
)
_OF_GROUPS = _Wording(
    "<kbd>Y</kbd> says that two rows are the same thing, and <kbd>N</kbd> that they are not.",
    ("grouped pairs", "pairs kept apart"),
    "",
    "Grouped with",
    "Kept apart from",
    {"right": "The same", "wrong": "Different"},
)


class RowKeys(NamedTuple):
    """A hash of each row of a table. The page restores a stored mark only if its rows are unchanged."""

    keys: list[str]
    is_numbered: bool  # the table has no ids, so rows go by their numbers, which may change


class Review(NamedTuple):
    title: str
    caption: str
    identity: str  # the browser keeps the marks under this name
    tables: list[RowKeys]
    is_one_table: bool = False


class ShownRow(NamedTuple):
    label: str
    id: str  # as a cell of a CSV file holds it
    key: str
    text: str
    cells: dict[str, str]


class ShownCandidate(NamedTuple):
    row: ShownRow
    distance: float | None
    probability: float | None
    note: str


class ReviewEntry(NamedTuple):
    row: ShownRow
    candidates: list[ShownCandidate]  # the match, or else the nearest one; then any runner-up
    is_matched: bool
    gap: float  # how much better the first candidate is than the runner-up
    words: Explanation | None  # the explanation of the row's distance to its first candidate


def review_page(review: Review, entries: Iterable[ReviewEntry]) -> str:
    wording = _OF_GROUPS if review.is_one_table else _OF_JOIN
    tables = [{"keys": " ".join(each.keys), "isNumbered": each.is_numbered} for each in review.tables]
    controls = _CONTROLS.format(matched=wording.filters[0], unmatched=wording.filters[1])
    body = (
        f'<div class="wordmover wm-review" data-identity="{review.identity}" data-show="all" '
        f'data-tables="{escape(json.dumps(tables))}">'
        f'<div class="wm-summary">{escape(review.caption)}</div>{_HELP.format(keys=wording.keys)}{controls}'
        f"{''.join(_entry(entry, wording) for entry in entries)}</div>"
    )
    return whole_page(review.title, body, "review_marks", "review")


def _entry(entry: ReviewEntry, wording: _Wording) -> str:
    row, candidates, is_matched, gap, plan = entry
    shades = _shades(plan) if plan else [[], []]
    lines = [_line(wording.row, row, "", shades[0])]
    for each in candidates[:1]:
        role = wording.matched if is_matched else wording.unmatched
        lines.append(_line(role, each.row, _figures(each, None), shades[1]))
    for each in candidates[1:]:
        lines.append(_line("Runner-up", each.row, _figures(each, gap), []))
    if plan:
        marks = list(wording.marks.items())[: len(candidates) + 1]
        pairs = [[[row.id, row.key], [each.row.id, each.row.key]] for each in candidates]
    else:
        lines.append('<div class="wm-none">No match, and no candidate.</div>')
        marks = [("wrong", "It has none")]
        pairs = [[[row.id, row.key], ["", ""]]]
    buttons = "".join(f'<button type="button" data-mark="{mark}">{name}</button>' for mark, name in marks)
    return (
        f'<section class="wm-entry{"" if is_matched else " wm-alone"}" tabindex="-1" '
        f'data-pairs="{escape(json.dumps(pairs))}">{"".join(lines)}'
        f'<div class="wm-marks">{buttons}</div>{_costs(plan) if plan else ""}</section>\n'
    )


def _figures(candidate: ShownCandidate, gap: float | None) -> str:
    figures = []
    if candidate.probability is not None:
        figures.append(f"probability <b>{candidate.probability:.1%}</b>")
    if candidate.distance is not None:
        figures.append(f"distance <b>{candidate.distance:.3f}</b>")
    if gap is not None:
        figures.append(f"gap <b>{gap:{'.3f' if candidate.probability is None else '.1%'}}</b>")
    if candidate.note:
        figures.append(f"<bdi>{escape(candidate.note)}</bdi>")
    return f'<div class="wm-name wm-figures">{" · ".join(figures)}</div>'


def _line(role: str, row: ShownRow, figures: str, shades: list[Tag]) -> str:
    text = _folded(row.text, tagged(row.text, [], shades), _TEXT_LENGTH)
    cells = "".join(
        f'<div><bdi class="wm-name">{escape(short(name, 40))}</bdi> '
        f"{_folded(cell, escape(cell), _CELL_LENGTH)}</div>"
        for name, cell in row.cells.items()
    )
    return (
        f'<div class="wm-role"><b>{role}</b> <bdi>{escape(short(row.label, 40))}</bdi></div>'
        f'<div><div class="wm-text" dir="auto">{text}</div><div class="wm-cells">{cells}</div>{figures}</div>'
    )


def _folded(text: str, html: str, length: int) -> str:
    if len(text) <= length:
        return f"<bdi>{html}</bdi>"
    start = escape(short(text, length))
    return f'<details class="wm-long"><summary><bdi>{start}</bdi></summary><bdi>{html}</bdi></details>'


def _shades(plan: Explanation) -> list[list[Tag]]:
    """Return the tags that shade each text's words by their cost.

    A word that both texts have is not shaded, because its cost only comes from the mass of other words.
    """
    sides = [
        [
            word
            for word in words
            if word.cost > _NO_COST and word.text.casefold() != (word.nearest or "").casefold()
        ]
        for words in (plan.source_words, plan.target_words)
    ]
    greatest = max((word.cost for words in sides for word in words), default=1)
    return [
        [
            Tag(start, end, f'<mark style="--cost:{words[at].cost / greatest:.2f}">', "</mark>")
            for start, end, at in disjoint([word.spans for word in words], math.inf)
        ]
        for words in sides
    ]


def _costs(plan: Explanation) -> str:
    """A table of the words' costs, which sum to the distance."""

    def row(side: str, word: Word) -> str:
        near = f"<bdi>{escape(short(word.nearest, 60))}</bdi>" if word.nearest else "<i>no match</i>"
        return f"<tr><td>{side}<td><bdi>{escape(short(word.text, 60))}</bdi><td>{near}<td>{word.cost:.4f}"

    words = [("left", word) for word in plan.source_words]
    if METRICS[plan.metric].moves_both_texts:
        words += [("right", word) for word in plan.target_words]
    words = sorted((each for each in words if each[1].cost > _NO_COST), key=lambda each: -each[1].cost)
    rows = "".join(row(*each) for each in words[:_WORD_ROWS])
    if rest := words[_WORD_ROWS:]:
        total = sum(word.cost for _, word in rest)
        rows += f'<tr><td colspan="3">{counted(len(rest), "lighter word")}<td>{total:.4f}'
    head = "<tr><th>Text<th>Word<th>Nearest<th>Cost"
    if not rows:
        return ""
    return f"<details><summary>What each word costs</summary><table>{head}{rows}</table></details>"
