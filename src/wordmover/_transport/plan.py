"""Piles of mass, and the plan that moves one set of them onto another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Floats
from wordmover._support.errors import bad_option, require
from wordmover._support.forks import cached_property
from wordmover._transport.checks import as_floats, as_mass, as_points
from wordmover._transport.moves import Moves

if TYPE_CHECKING:
    import pandas as pd


class Piles:
    """Masses at n points in d dimensions. They are equal and sum to 1 unless `mass` is given.

    A flat list of numbers is n points on a line. Bad shapes or numbers raise ValueError.
    """

    points: Floats
    mass: Floats
    labels: list[Hashable] | None

    def __init__(
        self, points: ArrayLike, mass: ArrayLike | None = None, labels: Iterable[Hashable] | None = None
    ) -> None:
        points = as_floats(points, "points")
        self.points = as_points(points[:, None] if points.ndim == 1 else points, "points").copy()
        count = len(self.points)
        self.mass = np.full(count, 1 / count) if mass is None else as_mass(mass, "mass").copy()
        if isinstance(labels, str):
            raise TypeError("labels must be a list with one label for each point, not one str.")
        self.labels = None if labels is None else list(labels)
        for name, values in (("masses", self.mass), ("labels", self.labels)):
            if values is not None and len(values) != count:
                raise ValueError(f"There are {count} points but {len(values)} {name}.")

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"Piles({len(self)} points in {self.points.shape[1]} dimensions, mass {self.mass.sum():g})"


class Move(NamedTuple):
    """`mass` going from one pile to another, at `distance` a unit: `cost` is their product."""

    source: Hashable
    target: Hashable
    mass: float
    distance: float
    cost: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan:
    """An optimal flow, with the proof that it is one.

    Attributes:
        cost: The moves' costs, plus the penalty for the surplus.
        flow: The n × m masses moved.
        ground_cost: The n × m costs of moving one unit.
        potentials: `(u, v)` with `u[i] + v[j] <= ground_cost[i, j]` and `a @ u + b @ v == cost`.
        surplus: The mass that stays where it is because the totals differ.
        source, target: The piles, where the problem had any.
    """

    cost: float
    flow: Floats
    ground_cost: Floats
    potentials: tuple[Floats, Floats]
    surplus: float = 0.0
    source: Piles | None = None
    target: Piles | None = None

    @cached_property
    def moves(self) -> list[Move]:
        """Every pair that carries flow, costliest first, and heaviest first at equal cost."""
        return self._labelled(Moves.of(self.flow, self.ground_cost).costliest_first())

    @property
    def heaviest_moves(self) -> list[Move]:
        """The same moves, heaviest first, which suits a reader since an exact plan has many slivers."""
        return self._labelled(self._heaviest_first())

    def to_frame(self, table: Literal["moves", "flow", "ground_cost", "cost"] = "moves") -> pd.DataFrame:
        """Return a pandas table of the moves, or of one matrix: "cost" is flow × ground cost.

        Raises ValueError for another name, and ModuleNotFoundError without pandas.
        """
        pandas = require("pandas", "pandas", "Plan.to_frame")
        if table == "moves":
            return pandas.DataFrame(self.moves, columns=Move._fields)
        if table not in ("flow", "ground_cost", "cost"):
            raise bad_option("table", '"moves", "flow", "ground_cost" or "cost"', table)
        sources, targets = self._names()
        frame = pandas.DataFrame(
            self._costs() if table == "cost" else getattr(self, table), sources, targets, copy=True
        )
        frame.index.name, frame.columns.name = "source", "target"
        return frame

    def _heaviest_first(self) -> Moves:
        return Moves.of(self.flow, self.ground_cost).heaviest_first()

    def _labelled(self, moves: Moves) -> list[Move]:
        sources, targets = self._names()
        numbers = (array.tolist() for array in (*vars(moves).values(), moves.cost))
        return [Move(sources[i], targets[j], *rest) for i, j, *rest in zip(*numbers, strict=True)]

    def _costs(self) -> Floats:
        """Flow × ground cost, where a forbidden pair costs 0 and not NaN."""
        return self.flow * np.where(self.flow > 0, self.ground_cost, 0)

    def _names(self) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
        """What to call each row and each column: labels, or else numbers."""
        sources, targets = (
            piles.labels if piles and piles.labels else range(count)
            for piles, count in zip((self.source, self.target), self.flow.shape, strict=True)
        )
        return sources, targets

    def __repr__(self) -> str:
        rows, columns = self.flow.shape
        moves = np.count_nonzero(self.flow)
        return f"{type(self).__name__}(cost={self.cost:.6g}, {rows} × {columns}, {moves} moves)"
