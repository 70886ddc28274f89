"""The page on which a person marks the matches of a join right or wrong."""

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

_WORD_ROWS, _CELL_LENGTH, _NO_COST = 8, 160, 5e-5
_CONTROLS = """<div class="wm-top"><button type="button" data-save>Save marks (S)</button>
<label>Show <select><option value="all">all rows</option><option value="matched">matched rows</option>
<option value="unmatched">rows with no match</option><option value="unmarked">unmarked rows</option>
</select></label><span role="status"></span></div>"""
_HELP = """<p class="wm-key">The doubtful rows come first. <kbd>Y</kbd> marks a pair right, <kbd>N</kbd>
wrong, and <kbd>R</kbd> says that the runner-up is right instead. <kbd>U</kbd> undoes a mark, and
<kbd>J</kbd> <kbd>K</kbd> or <kbd>↓</kbd> <kbd>↑</kbd> move. Marks stay in this browser.
<code>wordmover learn</code> and <code>--gold</code> read the saved file. Darker words add more to the
distance.</p>"""
_MARKS = {"right": "Right pair", "wrong": "Wrong pair", "runner-up": "Runner-up is right"}


class ShownRow(NamedTuple):
    label: str
    key: str  # its id, as a cell of a CSV file
    text: str
    cells: dict[str, str]


class ShownCandidate(NamedTuple):
    row: ShownRow
    distance: float
    probability: float | None
    reason: str
    taker: str  # another left row whose match it is, or ""


class ReviewEntry(NamedTuple):
    row: ShownRow
    candidates: list[ShownCandidate]  # the match, or else the nearest one; then the runner-up
    is_matched: bool
    gap: float  # by which the first is better than the runner-up
    words: Explanation | None  # from the row to the first


def review_page(title: str, caption: str, entries: Iterable[ReviewEntry], identity: str) -> str:
    """The browser keeps the marks under `identity`, which should change when the tables do."""
    body = (
        f'<div class="wordmover wm-review" data-identity="{identity}" data-show="all">'
        f'<div class="wm-summary">{escape(caption)}</div>{_HELP}{_CONTROLS}'
        f"{''.join(map(_entry, entries))}</div>"
    )
    return whole_page(title, body, "review")


def _entry(entry: ReviewEntry) -> str:
    row, candidates, is_matched, gap, plan = entry
    shades = _shades(plan) if plan else [[], []]
    lines = [_line("Left", row, "", shades[0])]
    roles = "Match" if is_matched else "No match; nearest", "Runner-up"
    for at, (role, each) in enumerate(zip(roles, candidates, strict=False)):
        figures = [] if each.probability is None else [f"probability <b>{each.probability:.1%}</b>"]
        figures.append(f"distance <b>{each.distance:.3f}</b>")
        if at:
            figures.append(f"gap <b>{gap:{'.3f' if each.probability is None else '.1%'}}</b>")
        figures += [f"<bdi>{escape(each.reason)}</bdi>"] * bool(each.reason)
        figures += [f"the match of <bdi>{escape(short(each.taker, 40))}</bdi>"] * bool(each.taker)
        lines.append(_line(role, each.row, " · ".join(figures), [] if at else shades[1]))
    marks = list(_MARKS.items())[: len(candidates) + 1] if candidates else []
    buttons = "".join(f'<button type="button" data-mark="{mark}">{name}</button>' for mark, name in marks)
    keys = json.dumps([f"{row.key},{each.row.key}" for each in candidates])
    ending = (
        f'<div class="wm-marks">{buttons}</div>{_costs(plan)}'
        if plan
        else '<div class="wm-none">No match, and no candidate.</div>'
    )
    return (
        f'<section class="wm-entry{" wm-alone" * (not is_matched)}" tabindex="-1" '
        f'data-pairs="{escape(keys)}">'
        f"{''.join(lines)}{ending}</section>\n"
    )


def _line(role: str, row: ShownRow, figures: str, shades: list[Tag]) -> str:
    cells = " · ".join(
        f"<bdi>{escape(short(name, 40))}</bdi>: <bdi>{escape(short(cell, _CELL_LENGTH))}</bdi>"
        for name, cell in row.cells.items()
    )
    notes = "".join(f'<div class="wm-name">{each}</div>' for each in (cells, figures) if each)
    return (
        f'<div class="wm-role"><b>{role}</b> <bdi>{escape(short(row.label, 40))}</bdi></div>'
        f'<div><div class="wm-text" dir="auto">{tagged(row.text, [], shades)}</div>{notes}</div>'
    )


def _shades(plan: Explanation) -> list[list[Tag]]:
    """A word that both texts have is not shaded. Its cost only comes from taking in other words' mass."""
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
    words += [("right", word) for word in plan.target_words * METRICS[plan.metric].moves_both_texts]
    words = sorted((each for each in words if each[1].cost > _NO_COST), key=lambda each: -each[1].cost)
    rows = "".join(row(*each) for each in words[:_WORD_ROWS])
    if rest := words[_WORD_ROWS:]:
        total = sum(word.cost for _, word in rest)
        rows += f'<tr><td colspan="3">{counted(len(rest), "lighter word")}<td>{total:.4f}'
    head = "<tr><th>Text<th>Word<th>Nearest<th>Cost"
    return f"<details><summary>What each word costs</summary><table>{head}{rows}</table></details>" * bool(
        rows
    )
