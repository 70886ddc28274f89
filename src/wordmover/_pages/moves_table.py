"""The moves of an explanation as HTML tables. The page's script reads the flow from their rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wordmover._pages.markup import escape
from wordmover._support.wording import counted, numbered, percent, short
from wordmover._transport.metrics import METRICS
from wordmover._transport.moves import Moves

if TYPE_CHECKING:
    from wordmover._explanation.explanation import Explanation

_HEAVY_MASS = 0.01
_FEWEST_ROWS, _MOST_ROWS = 8, 20
_HEAD = "".join(f"<th>{name}</th>" for name in ("From", "To", "Cost", "Share of total", "Mass", "Distance"))
_KEY = (
    "Each word carries a share of its text, its mass, which moves to words of the other text. A move costs "
    "its mass times the distance between the two words, and the total is the texts’ distance."
)
_NO_MATCH, _NO_MORE = "<i>no match</i>", "<i>no further match</i>"
_UNMOVED = " Mass that finds no match stays where it is, at a distance of 1."
_BOTH_WAYS = " The words of both texts move, so a row may be a move in either direction."


def table_key(explanation: Explanation) -> str:
    metric = METRICS[explanation.metric]
    key = _KEY
    if metric.filling:
        key += _UNMOVED
    if metric.moves_both_texts:
        key += _BOTH_WAYS
    return f'<div class="wm-key">{key}</div>'


def moves_table(explanation: Explanation) -> str:
    """The heavy moves, and the lighter ones folded away below them."""
    moves = explanation._heaviest_first()
    heavy_count = np.sum(moves.mass >= _HEAVY_MASS)
    heavy, light = moves.split(int(np.clip(heavy_count, _FEWEST_ROWS, _MOST_ROWS)))
    unmoved = _unmoved(explanation)
    highest = max([moves.cost.max(initial=0), *(mass for *_, mass in unmoved)]) or 1
    rows = [_row(explanation, highest, "", source, target, mass, 1) for source, target, mass in unmoved]
    result = _table(rows[:_MOST_ROWS] + _rows(explanation, heavy, highest))
    if rest := unmoved[_MOST_ROWS:]:
        summary = (
            f"{counted(len(rest), 'more word')} with no match, at a cost of {sum(row[2] for row in rest):.4f}"
        )
        result += f"<details><summary>{summary}</summary>{_table(rows[_MOST_ROWS:])}</details>"
    if light:
        summary = (
            f"{counted(len(light), 'lighter move')}: {percent(light.mass.sum())} of the mass, "
            f"at a cost of {light.cost.sum():.4f}"
        )
        result += f"<details><summary>{escape(summary)}</summary>"
        result += f"{_table(_rows(explanation, light, highest))}</details>"
    return result


def _unmoved(explanation: Explanation) -> list[tuple[str, str, float]]:
    """Return the "From", "To" and "Mass" cells for each word that has unmoved mass, heaviest first."""
    if not explanation.surplus:
        return []
    sources, targets = _names(explanation)
    if METRICS[explanation.metric].moves_both_texts:  # a word's mass moves whole, or not at all
        masses = [
            np.where(explanation.ground_cost.min(axis=axis) >= 1, [word.cost for word in words], 0.0)
            for axis, words in ((1, explanation.source_words), (0, explanation.target_words))
        ]
    else:
        masses = [
            [word.mass for word in explanation.source_words] - explanation.flow.sum(axis=1),
            np.zeros(len(targets)),
        ]
    ends = [_NO_MORE if word.partner else _NO_MATCH for word in explanation.source_words]
    rows = list(zip(sources, ends, masses[0], strict=True))
    rows += [(_NO_MATCH, name, mass) for name, mass in zip(targets, masses[1], strict=True)]
    return sorted((row for row in rows if row[2] > 1e-12), key=lambda row: -row[2])


def _names(explanation: Explanation) -> list[list[str]]:
    sides = explanation.source_words, explanation.target_words
    return [numbered(escape(short(word.text, 60)) for word in words) for words in sides]


def _rows(explanation: Explanation, moves: Moves, highest: float) -> list[str]:
    sources, targets = _names(explanation)
    rows = []
    for row, column, mass, distance in zip(
        moves.rows, moves.columns, moves.mass, moves.distance, strict=True
    ):
        data = f' data-source="{row}" data-target="{column}" data-mass="{mass:.6g}"'
        data += f' data-cost="{mass * distance:.6g}"'
        rows.append(_row(explanation, highest, data, sources[row], targets[column], mass, distance))
    return rows


def _row(
    explanation: Explanation,
    highest: float,
    data: str,
    source: str,
    target: str,
    mass: float,
    distance: float,
) -> str:
    cost = mass * distance
    share = escape(percent(cost / (explanation.cost or 1)))
    return (
        f"<tr{data}><td>{source}</td><td>{target}</td><td>{cost:.4f}</td>"
        f'<td class="wm-bar" style="--cost:{cost / highest:.2f}">{share}</td>'
        f"<td>{escape(percent(mass))}</td><td>{distance:.3f}</td></tr>"
    )


def _table(rows: list[str]) -> str:
    if not rows:
        return ""
    table = f"<table><thead><tr>{_HEAD}</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    return f'<div class="wm-moves">{table}</div>'
