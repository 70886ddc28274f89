"""Piles of mass, and the plan that moves one set of them onto another."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import bad_option, require
from wordmover._support.forks import cached_property
from wordmover._support.limits import check_dense
from wordmover._transport.checks import as_floats, as_mass, as_points
from wordmover._transport.moves import Moves

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array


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


class Costs(Protocol):
    """Ground costs that are not stored as a matrix."""

    def between(self, rows: Ints, columns: Ints) -> Floats: ...


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan:
    """An optimal flow, with the proof that it is one.

    Attributes:
        cost: The moves' costs, plus the penalty for the surplus.
        sparse_flow: The n × m masses moved, as a SciPy CSR array.
        flow, ground_cost: Those masses, and the costs of moving one unit, as dense arrays. For a large plan
            they are computed when first read, and raise LimitError if they would not fit.
        potentials: `(u, v)` with `u[i] + v[j] <= ground_cost[i, j]` and `a @ u + b @ v == cost`.
        surplus: The mass that stays where it is because the totals differ.
        source, target: The piles, where the problem had any.
    """

    cost: float
    _flow: Floats | Moves
    _ground_cost: Floats | Costs
    potentials: tuple[Floats, Floats]
    surplus: float = 0.0
    source: Piles | None = None
    target: Piles | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of sources and of targets."""
        u, v = self.potentials
        return len(u), len(v)

    @cached_property
    def sparse_flow(self) -> csr_array:
        from scipy.sparse import csr_array  # slow to import

        moves = self._moves
        return csr_array((moves.mass, (moves.rows, moves.columns)), shape=self.shape)

    @cached_property
    def flow(self) -> Floats:
        if not isinstance(self._flow, Moves):
            return self._flow
        check_dense("flow", *self.shape)
        flow = np.zeros(self.shape)
        flow[self._flow.rows, self._flow.columns] = self._flow.mass
        return flow

    @cached_property
    def ground_cost(self) -> Floats:
        if isinstance(self._ground_cost, np.ndarray):
            return self._ground_cost
        check_dense("ground_cost", *self.shape)
        return self._ground_cost.between(*map(np.arange, self.shape))

    @cached_property
    def moves(self) -> list[Move]:
        """Every pair that carries flow, costliest first, and heaviest first at equal cost."""
        return self._labelled(self._moves.costliest_first())

    @property
    def _heaviest_moves(self) -> list[Move]:
        """The same moves, heaviest first, for display: an exact plan has many tiny moves."""
        return self._labelled(self._heaviest_first())

    def to_dict(self) -> dict[str, Any]:
        """Return the cost as `distance`, the `surplus` and the `moves`, ready for JSON."""
        return {
            "distance": self.cost,
            "surplus": self.surplus,
            "moves": [move._asdict() for move in self.moves],
        }

    def to_frame(self, table: Literal["moves", "flow", "ground_cost", "cost"] = "moves") -> pd.DataFrame:
        """Return a pandas table of the moves, or of one matrix: "cost" is flow × ground cost.

        Raises ValueError for another name, and ModuleNotFoundError without pandas.
        """
        pandas = require("pandas", "pandas", "Plan.to_frame")
        if table == "moves":
            return pandas.DataFrame(self._columns(self._moves.costliest_first()))
        if table not in ("flow", "ground_cost", "cost"):
            raise bad_option("table", '"moves", "flow", "ground_cost" or "cost"', table)
        sources, targets = self._names()
        matrix = self._costs() if table == "cost" else getattr(self, table)
        frame = pandas.DataFrame(matrix, sources, targets, copy=True)
        frame.index.name, frame.columns.name = "source", "target"
        return frame

    @cached_property
    def _moves(self) -> Moves:
        if isinstance(self._flow, Moves):
            return self._flow.in_reading_order()
        return Moves.of(self.flow, self.ground_cost)

    def _heaviest_first(self) -> Moves:
        return self._moves.heaviest_first()

    def _moved_masses(self) -> tuple[Floats, Floats]:
        """What each source sends, and what each target receives."""
        moves = self._moves
        n, m = self.shape
        sent, received = np.bincount(moves.rows, moves.mass, n), np.bincount(moves.columns, moves.mass, m)
        return sent.astype(np.float64), received.astype(np.float64)

    def _columns(self, moves: Moves) -> dict[str, Any]:
        """The moves as a list or an array for each field of `Move`."""
        ends = (
            at if isinstance(names, range) else [names[k] for k in at.tolist()]
            for names, at in zip(self._names(), (moves.rows, moves.columns), strict=True)
        )
        return dict(zip(Move._fields, (*ends, moves.mass, moves.distance, moves.cost), strict=True))

    def _labelled(self, moves: Moves) -> list[Move]:
        columns = self._columns(moves).values()
        return list(map(Move, *(each if isinstance(each, list) else each.tolist() for each in columns)))

    def _ground_costs(self, rows: Ints, columns: Ints) -> Floats:
        if isinstance(self._ground_cost, np.ndarray):
            return self._ground_cost[np.ix_(rows, columns)]
        return self._ground_cost.between(rows, columns)

    def _costs(self) -> Floats:
        """Flow × ground cost, where a forbidden pair costs 0 and not NaN."""
        return self.flow * np.where(self.flow > 0, self.ground_cost, 0)

    def _names(self) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
        """What to call each row and each column: labels, or else numbers."""
        sources, targets = (
            piles.labels if piles and piles.labels else range(count)
            for piles, count in zip((self.source, self.target), self.shape, strict=True)
        )
        return sources, targets

    def __repr__(self) -> str:
        rows, columns = self.shape
        moves = len(self._moves)
        return f"{type(self).__name__}(cost={self.cost:.6g}, {rows} × {columns}, {moves} moves)"
