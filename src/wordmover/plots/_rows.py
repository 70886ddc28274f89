"""Where the words of an alignment diagram stand. Lengths are in points."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, depth_first_order

from wordmover._explanation.explanation import Explanation
from wordmover._explanation.words import Dropped, Word
from wordmover._support.arrays import Floats, Ints
from wordmover._support.wording import short
from wordmover._transport.moves import Moves
from wordmover._transport.plan import Plan
from wordmover.plots._reading import masses, names
from wordmover.plots._style import text_widths

GAP = 8.0
UPRIGHT_FONT = 9.0
UPRIGHT_SLOT = 1.45 * UPRIGHT_FONT


class Entry(NamedTuple):
    """A word in a row. A dropped one has no pile."""

    name: str
    pile: int | None
    mass: float


class WordLine(NamedTuple):
    """Entries from left to right, with the width of each one's name in a font of one point."""

    entries: list[Entry]
    lengths: Floats

    @property
    def mass(self) -> Floats:
        return np.array([entry.mass for entry in self.entries])


def count_uses(plan: Plan, side: int) -> int:
    """How many entries the source (side 0) or the target (side 1) has when it is written out."""
    if not isinstance(plan, Explanation):
        return plan.shape[side]
    _, words, dropped = _text(plan, side)
    return sum(len(word.spans) or 1 for word in words) + sum(len(word.spans) for word in dropped)


def whole_row(plan: Plan, side: int, capacity: int) -> WordLine:
    """All the piles of a side. A text that fits is written out, with its repeated and dropped words."""
    if not isinstance(plan, Explanation) or count_uses(plan, side) > capacity:
        return _measured(_entries(plan, side, np.arange(plan.shape[side])))
    text, words, dropped = _text(plan, side)
    uses = [(span, Entry(short(text[slice(*span)]), None, 0.0)) for word in dropped for span in word.spans]
    for pile, (word, mass) in enumerate(zip(words, masses(plan)[side], strict=True)):
        spans = word.spans or ((len(text), len(text)),)  # a word with no place in the text goes last
        uses += [
            (span, Entry(short(text[slice(*span)] or word.text), pile, mass / len(spans))) for span in spans
        ]
    return _measured([entry for _, entry in sorted(uses, key=lambda use: use[0])])


def untangled_rows(plan: Plan, moves: Moves) -> list[WordLine]:
    """Two rows with only the piles of these moves, ordered so that connected piles stand together."""
    sources, targets = plan.shape
    graph = coo_array((moves.mass, (moves.rows, sources + moves.columns)), shape=(sources + targets,) * 2)
    graph = (graph + graph.T).tocsr()
    order: dict[int, None] = {}
    for row in moves.rows:
        if row not in order:
            # A chain of moves has no crossings if it is laid out from one of its ends.
            far_end = breadth_first_order(graph, row)[0][-1]
            order |= dict.fromkeys(depth_first_order(graph, far_end)[0])
    piles = np.array(list(order))
    sides = piles[piles < sources], piles[piles >= sources] - sources
    return [_measured(_entries(plan, side, own)) for side, own in enumerate(sides)]


def _text(plan: Explanation, side: int) -> tuple[str, list[Word], list[Dropped]]:
    if side == 0:
        name, text, words = "source", plan.source_text, plan.source_words
    else:
        name, text, words = "target", plan.target_text, plan.target_words
    return text, words, [word for word in plan.dropped if word.side == name]


def _entries(plan: Plan, side: int, piles: Ints) -> list[Entry]:
    if isinstance(plan, Explanation):
        labels = [
            short(word.text) + (f" ×{len(word.spans)}" if len(word.spans) > 1 else "")
            for word in _text(plan, side)[1]
        ]
    else:
        labels = names(plan)[side]
    mass = masses(plan)[side]
    return [Entry(labels[k], k, mass[k]) for k in piles]


def _measured(entries: list[Entry]) -> WordLine:
    return WordLine(entries, text_widths([entry.name for entry in entries]))


def level_font(rows: list[WordLine], width: float) -> float | None:
    """The largest font in which the names fit side by side, with room to spare for wide bars."""
    size = min((0.92 * width - GAP * len(row.entries)) / max(row.lengths.sum(), 1) for row in rows)
    return min(size, 14.0) if size >= UPRIGHT_FONT else None


def arrange(rows: list[WordLine], font: float | None, width: float) -> tuple[list[Floats], float]:
    """The centre of each entry, and the greatest width for a unit of mass at which both rows fit."""
    gap = GAP if font else 2.0

    def slots(row: WordLine, scale: float) -> Floats:
        return np.maximum(row.lengths * font if font else UPRIGHT_SLOT - gap, row.mass * scale) + gap

    # Bars get at most half the width, so that bands stay apart.
    scales = np.linspace(0.5, 0.01, 50) * width / max(row.mass.sum() for row in rows)
    scale = next((s for s in scales if all(slots(row, s).sum() <= width for row in rows)), scales[-1])
    centres = []
    for row in rows:
        sizes = slots(row, scale)
        sizes += (width - sizes.sum()) / len(sizes)
        centres.append(sizes.cumsum() - sizes / 2)
    return centres, scale
