"""Printing transport plans and explanations on a terminal."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from wordmover._cli.terminal import say, show_table
from wordmover._support.text_tables import cell
from wordmover._support.wording import counted

if TYPE_CHECKING:
    from rich.text import Text

    from wordmover import Explanation, Plan

_NO_MATCH = "(no match)"
_BAR_WIDTH = 16


def show_words(explanation: Explanation) -> None:
    """Print each text's words in order, each with its nearest match and its cost."""
    sides = {"A": explanation.source_words, "B": explanation.target_words}
    max_cost = max((word.cost for words in sides.values() for word in words), default=0)
    rows: list[list[Any]] = []
    for name, other in (("A", "B"), ("B", "A")):
        rows.append([""] * 5)
        rows.append(
            [cell(title, "bold") for title in (f"word of {name}", f"nearest in {other}", "mass", "cost", "")]
        )
        rows += [
            [
                word.text,
                word.nearest or cell(_NO_MATCH, "yellow"),
                word.mass,
                word.cost,
                _bar(word.cost, max_cost),
            ]
            for word in sides[name]
        ]
    show_table((), rows)


def show_moves(plan: Plan, limit: int | None = None) -> None:
    """Print the plan's moves in order of decreasing mass, up to `limit` of them."""
    moves = plan._heaviest_moves
    shown = moves[:limit]
    rest = moves[len(shown) :]
    max_cost = max((move.cost for move in moves), default=0)
    say()
    show_table(
        ["from", "to", "mass", "distance", "cost", ""], [[*move, _bar(move.cost, max_cost)] for move in shown]
    )
    if rest:
        share = sum(move.mass for move in rest) / sum(move.mass for move in moves)
        say(f"… and {counted(len(rest), 'more move')}, with {share:.1%} of the mass. See --moves.", "dim")


def show_differences(explanation: Explanation) -> None:
    from wordmover._differences.descriptions import in_sentences, verdict

    say(verdict(explanation.differences), "bold")
    for sentence, is_material in in_sentences(explanation.differences, ("A", "B")):
        say(f"  {sentence}", "yellow" if is_material else "")
    say()


def show_dropped(explanation: Explanation) -> None:
    groups: dict[tuple[str, str], list[str]] = {}
    for word in explanation.dropped:
        side = "A" if word.side == "source" else "B"
        groups.setdefault((side, word.reason), []).append(word.text)
    if groups:
        say()
    for (side, reason), words in groups.items():
        say(f"Dropped from {side} ({reason}): {', '.join(words)}", "dim")


def _bar(cost: float, max_cost: float) -> Text:
    block = "■" if sys.stdout.encoding.lower().startswith("utf") else "#"
    return cell(block * round(_BAR_WIDTH * cost / max_cost) if max_cost > 0 else "", "cyan")
