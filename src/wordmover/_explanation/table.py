"""The moves of an explanation as HTML tables. The page's script reads the flow from their rows."""

import numpy as np

from wordmover._explanation.markup import escape
from wordmover._explanation.wording import counted, numbered, percent, short
from wordmover._explanation.words import WordPlan
from wordmover._transport.metrics import METRICS
from wordmover._transport.moves import Moves

_SLIVER = 0.01
_FEWEST_ROWS, _MOST_ROWS = 8, 20
_HEAD = "".join(f"<th>{name}</th>" for name in ("From", "To", "Cost", "Share of total", "Mass", "Distance"))
_KEY = (
    "Each word carries a share of its text, its mass, which moves to words of the other text. A move costs "
    "its mass times the distance between the two words, and the total is the texts’ distance."
)
_BOTH_WAYS = " The words of both texts move, so a row may be a move in either direction."


def moves_table(explanation: WordPlan) -> str:
    """The heavy moves, and the lighter ones folded away below them."""
    moves = explanation._heaviest_first()
    heavy, light = moves.split(int(np.clip(np.sum(moves.mass >= _SLIVER), _FEWEST_ROWS, _MOST_ROWS)))
    unmoved = f" It includes {explanation.surplus:.4f} for what the words left unmatched cost." * (
        explanation.surplus > 0
    )
    both = _BOTH_WAYS * METRICS[explanation.metric].moves_both_texts
    result = f'<div class="wm-key">{_KEY}{unmoved}{both}</div>' + (
        _table(explanation, heavy, moves) if moves else ""
    )
    if light:
        summary = (
            f"{counted(len(light), 'lighter move')}: {percent(light.mass.sum())} of the mass, "
            f"at a cost of {light.cost.sum():.4f}"
        )
        result += f"<details><summary>{escape(summary)}</summary>"
        result += f"{_table(explanation, light, moves)}</details>"
    return result


def _table(explanation: WordPlan, moves: Moves, every: Moves) -> str:
    sources, targets = (
        numbered(escape(short(word.text, 60)) for word in words)
        for words in (explanation.source_words, explanation.target_words)
    )
    highest, total = every.cost.max() or 1, explanation.cost or 1
    rows = "".join(
        f'<tr data-source="{row}" data-target="{column}" data-mass="{mass:.6g}" data-cost="{cost:.6g}">'
        f"<td>{sources[row]}</td><td>{targets[column]}</td>"
        f'<td>{cost:.4f}</td><td class="wm-bar" style="--cost:{cost / highest:.2f}">'
        f"{escape(percent(cost / total))}</td><td>{escape(percent(mass))}</td><td>{distance:.3f}</td></tr>"
        for row, column, mass, distance, cost in zip(
            moves.rows, moves.columns, moves.mass, moves.distance, moves.cost, strict=True
        )
    )
    return f'<div class="wm-moves"><table><thead><tr>{_HEAD}</tr></thead><tbody>{rows}</tbody></table></div>'
