"""Where the words of an alignment diagram stand. Lengths are in points."""

from typing import NamedTuple

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, depth_first_order

from wordmover._explanation.explanation import Explanation, Word
from wordmover._explanation.moves import Moves
from wordmover._explanation.wording import short
from wordmover._support.arrays import Floats, Ints
from wordmover._transport.plan import Plan
from wordmover.plots._reading import masses, names
from wordmover.plots._style import literal

GAP = 8.0
UPRIGHT_FONT = 9.0
UPRIGHT_SLOT = 1.45 * UPRIGHT_FONT


class Entry(NamedTuple):
    """A word in a row. A dropped one has no pile."""

    name: str
    pile: int | None
    mass: float


class Row(NamedTuple):
    """Entries from left to right, with the width of each one's name in a font of one point."""

    entries: list[Entry]
    lengths: Floats

    @property
    def mass(self) -> Floats:
        return np.array([entry.mass for entry in self.entries])


def whole_row(plan: Plan, side: int, capacity: int) -> Row:
    """All source (side 0) or target (side 1) piles in reading order, and the dropped words if they fit."""
    entries = _entries(plan, side, np.arange(plan.flow.shape[side]))
    if not isinstance(plan, Explanation):
        return _measured(entries)
    text, words = _text(plan, side)
    starts = [min(word.spans)[0] if word.spans else np.inf for word in words]
    own = [word for word in plan.dropped if word.side == ("source", "target")[side]]
    if len(entries) + sum(len(word.spans) for word in own) <= capacity:
        for start, end in (span for word in own for span in word.spans):
            entries.append(Entry(short(text[start:end]), None, 0.0))
            starts.append(start)
    return _measured([entries[k] for k in np.argsort(starts, kind="stable")])


def untangled_rows(plan: Plan, moves: Moves) -> list[Row]:
    """Only the piles of these moves. They make no sentence, so those that are joined stand together."""
    sources, targets = plan.flow.shape
    graph = coo_array((moves.mass, (moves.rows, sources + moves.columns)), shape=(sources + targets,) * 2)
    graph = (graph + graph.T).tocsr()
    order: dict[int, None] = {}
    for row in moves.rows:
        if row not in order:
            far_end = breadth_first_order(graph, row)[0][-1]  # from an end, a chain is drawn without crossing
            order |= dict.fromkeys(depth_first_order(graph, far_end)[0])
    piles = np.array(list(order))
    sides = piles[piles < sources], piles[piles >= sources] - sources
    return [_measured(_entries(plan, side, own)) for side, own in enumerate(sides)]


def _text(plan: Explanation, side: int) -> tuple[str, list[Word]]:
    return (plan.target_text, plan.target_words) if side else (plan.source_text, plan.source_words)


def _entries(plan: Plan, side: int, piles: Ints) -> list[Entry]:
    if isinstance(plan, Explanation):
        text, words = _text(plan, side)
        labels = [_as_written(word, text) for word in words]
    else:
        labels = names(plan)[side]
    mass = masses(plan)[side]
    return [Entry(labels[k], k, mass[k]) for k in piles]


def _as_written(word: Word, text: str) -> str:
    """The word as its first use spells it, with the number of its uses."""
    name = short(text[slice(*min(word.spans))] if word.spans else "") or short(word.text)
    return name if len(word.spans) < 2 else f"{name} ×{len(word.spans)}"


def _measured(entries: list[Entry]) -> Row:
    font = FontProperties(family=literal(entry.name for entry in entries)["fontfamily"], size=100)
    lengths = [text_to_path.get_text_width_height_descent(entry.name, font, False)[0] for entry in entries]
    return Row(entries, np.array(lengths) / 100)


def level_font(rows: list[Row], width: float) -> float | None:
    """The largest font in which the names fit side by side, with room to spare for wide bars."""
    size = min((0.92 * width - GAP * len(row.entries)) / max(row.lengths.sum(), 1) for row in rows)
    return min(size, 14.0) if size >= UPRIGHT_FONT else None


def arrange(rows: list[Row], font: float | None, width: float) -> tuple[list[Floats], float]:
    """The centre of each entry, and the greatest width for a unit of mass at which both rows fit."""
    gap = GAP if font else 2.0

    def slots(row: Row, scale: float) -> Floats:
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
