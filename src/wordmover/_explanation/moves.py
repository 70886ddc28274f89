"""The order in which every view shows a plan's moves: an exact plan has many slivers, so heaviest first."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._transport.plan import Plan


@dataclass(frozen=True)
class Moves:
    """Moves as parallel arrays. They go by row and column, since labels may repeat."""

    rows: Ints
    columns: Ints
    mass: Floats
    distance: Floats

    @classmethod
    def of(cls, plan: Plan) -> Moves:
        """Heaviest first, and costliest first at equal mass."""
        rows, columns = np.nonzero(plan.flow)
        moves = cls(rows, columns, plan.flow[rows, columns], plan.ground_cost[rows, columns])
        # Single precision, so that masses which differ only by the solver's rounding count as equal.
        share = (moves.mass / moves.mass.sum()).astype(np.float32)
        return moves[np.lexsort((-moves.distance, -share))]

    def __len__(self) -> int:
        return len(self.mass)

    def __getitem__(self, chosen: Array) -> Moves:
        return Moves(self.rows[chosen], self.columns[chosen], self.mass[chosen], self.distance[chosen])

    @property
    def cost(self) -> Floats:
        return self.mass * self.distance

    @property
    def costliest(self) -> int | None:
        """The position of the costliest move, unless all are free."""
        return int(self.cost.argmax()) if self.cost.any() else None

    def split(self, count: int) -> tuple[Moves, Moves]:
        """The `count` heaviest moves, and the rest. The costliest, if lighter, takes the last place."""
        leads = np.arange(len(self)) < count
        costliest = self.costliest
        if costliest is not None and costliest >= count > 1:
            leads[[count - 1, costliest]] = False, True
        return self[leads], self[~leads]
