"""A flow as a list of moves, and the two orders in which they are shown."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Moves:
    """Moves as parallel arrays. Piles are identified by row and column, since labels may repeat."""

    rows: Ints
    columns: Ints
    mass: Floats
    distance: Floats

    @classmethod
    def of(cls, flow: Floats, ground_cost: Floats) -> Moves:
        rows, columns = np.nonzero(flow)
        return cls(rows, columns, flow[rows, columns], ground_cost[rows, columns])

    def in_reading_order(self) -> Moves:
        """By row and then by column, as `of` gives them."""
        return self[np.argsort(self.rows * (self.columns.max(initial=0) + 1) + self.columns)]

    def costliest_first(self) -> Moves:
        return self[np.lexsort((-self.mass, -self.cost))]

    def heaviest_first(self, *, shuffles_ties: bool = False) -> Moves:
        """Sort by mass, for display: an exact plan has many tiny moves that should come last.

        Among equal masses the longest moves come first, unless `shuffles_ties` is set.
        """
        # Single precision, so that masses which differ only by the solver's rounding count as equal.
        share = (self.mass / self.mass.sum()).astype(np.float32)
        ties = np.random.default_rng(0).random(len(self)) if shuffles_ties else -self.distance
        return self[np.lexsort((ties, -share))]

    def __len__(self) -> int:
        return len(self.mass)

    def __getitem__(self, chosen: Array) -> Moves:
        return Moves(self.rows[chosen], self.columns[chosen], self.mass[chosen], self.distance[chosen])

    @property
    def cost(self) -> Floats:
        return self.mass * self.distance

    @property
    def costliest(self) -> int | None:
        """The position of the costliest move, or None if every move is free."""
        return int(self.cost.argmax()) if self.cost.any() else None

    def split(self, count: int) -> tuple[Moves, Moves]:
        """Split moves that are sorted heaviest first into the first `count` and the rest.

        If the costliest move is not among the first, it replaces the last of them, unless `count` is 1.
        """
        leads = np.arange(len(self)) < count
        costliest = self.costliest
        if costliest is not None and costliest >= count > 1:
            leads[[count - 1, costliest]] = False, True
        return self[leads], self[~leads]


class Optimum(NamedTuple):
    """An optimal flow, and the potentials that prove it."""

    moves: Moves
    u: Floats
    v: Floats

    def times(self, factor: float) -> Optimum:
        """The same flow, with all costs multiplied."""
        moves = replace(self.moves, distance=self.moves.distance * factor)
        return Optimum(moves, self.u * factor, self.v * factor)
