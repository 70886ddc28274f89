"""The outlines of an alignment diagram's bands.

A word that is used several times has one bar for each use. Its bands are stacked as if those bars
were one, and cut where one bar ends and the next begins.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wordmover._support.arrays import Floats, Ints
from wordmover._transport.moves import Moves
from wordmover.plots._rows import WordLine


class _Ends:
    """Where the moves meet one row."""

    def __init__(self, row: WordLine, centres: Floats, scale: float, piles: Ints) -> None:
        lefts: defaultdict[int | None, list[float]] = defaultdict(list)
        for entry, centre in zip(row.entries, centres, strict=True):
            lefts[entry.pile].append(centre - entry.mass * scale / 2)
        widths = {entry.pile: entry.mass * scale for entry in row.entries}
        self.piles = piles
        self.lefts = [lefts[pile] for pile in piles]  # for each move, the left edges of its word's bars
        self.bars = [widths[pile] for pile in piles]
        self.offsets = np.zeros(len(piles))

    def stack(self, widths: Floats, far: "_Ends") -> None:
        """Line up each word's bands in the order of their far ends, so that they do not cross."""
        used: defaultdict[int, float] = defaultdict(float)
        for move in np.argsort([np.mean(lefts) for lefts in far.lefts], kind="stable"):
            self.offsets[move] = used[self.piles[move]]
            used[self.piles[move]] += widths[move]

    def cuts(self, move: int, width: float) -> list[float]:
        """The offsets within a band at which it passes from one of its word's bars to the next."""
        cuts = self.bars[move] * np.arange(1, len(self.lefts[move])) - self.offsets[move]
        return [cut for cut in cuts if 1e-6 < cut < width - 1e-6]

    def left(self, move: int, start: float, end: float) -> float:
        """The x of the part of a band from `start` to `end`, which lies on one bar."""
        offset, bar, lefts = self.offsets[move], self.bars[move], self.lefts[move]
        use = min(int((offset + (start + end) / 2) / bar), len(lefts) - 1)
        return float(lefts[use] + offset + start - use * bar)


def outlines(
    moves: Moves, rows: list[WordLine], centres: list[Floats], scale: float, ys: tuple[float, float]
) -> Iterator[tuple[int, Floats]]:
    """Each band's move and corners, the lightest first so that the heavy ones lie on top."""
    upper = _Ends(rows[0], centres[0], scale, moves.rows)
    lower = _Ends(rows[1], centres[1], scale, moves.columns)
    widths = moves.mass * scale
    upper.stack(widths, lower)
    lower.stack(widths, upper)
    for move in reversed(range(len(moves))):
        cuts = {0, widths[move], *upper.cuts(move, widths[move]), *lower.cuts(move, widths[move])}
        for start, end in pairwise(sorted(cuts)):
            yield move, curve(upper.left(move, start, end), lower.left(move, start, end), end - start, ys)


def curve(top: float, bottom: float, width: float, ys: tuple[float, float]) -> Floats:
    """The outline of an S-shaped band whose left edge runs from x = `top` to x = `bottom`."""
    t = np.linspace(0, 1, 40)
    left = np.column_stack([top + (bottom - top) * (3 * t**2 - 2 * t**3), np.interp(t, (0, 1), ys)])
    return np.vstack([left, np.add(left[::-1], (width, 0))])
