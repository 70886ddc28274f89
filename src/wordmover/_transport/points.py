"""Transport between points: piles in space, and the two metrics on token vectors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import bad_option
from wordmover._support.limits import check_piles, solving
from wordmover._transport.balance import balanced, excess_of, plan_of
from wordmover._transport.checks import as_floats, as_points
from wordmover._transport.costs import costs_between, padded_points
from wordmover._transport.line import LineCosts, collinear_optimum, line_optimum
from wordmover._transport.metrics import COSINE, EUCLIDEAN, GroundCost
from wordmover._transport.multiscale import points_optimum
from wordmover._transport.plan import Piles, Plan
from wordmover._transport.pricing import TREE_DIMENSIONS
from wordmover._transport.problems import emd, solve

Cost = Literal["euclidean", "sqeuclidean", "cosine"] | Callable[[Floats, Floats], ArrayLike]

_DENSE_CELLS = 4_000_000  # up to so many pairs, all costs are stored


def move(
    source: Piles,
    target: Piles,
    *,
    cost: Cost = "euclidean",
    normalize: bool = True,
    penalty: float | None = None,
) -> Plan:
    """Return the cheapest `Plan` that moves one set of piles onto another. It raises as `solve` does.

    With a built-in cost, a large problem is solved in linear memory, and points on a line keep their order.

    Args:
        cost: "euclidean", "sqeuclidean", "cosine", or a function from the n × d and m × d points to
            the n × m costs, such as SciPy's `cdist`.
        normalize: Scale each side to mass 1 first. The plan's piles then have the scaled masses.
        penalty: As in `solve`. Totals can differ only with `normalize=False`.

    >>> wm.move(wm.Piles([(0, 0)]), wm.Piles([(3, 4), (0, 1)])).cost
    3.0
    """
    for name, piles in (("source", source), ("target", target)):
        if not isinstance(piles, Piles):
            raise TypeError(f"{name} must be Piles, not {type(piles).__name__}: use Piles(points).")
    if normalize:
        source, target = (Piles(p.points, p.mass / p.mass.sum(), p.labels) for p in (source, target))
    is_on_line = (
        cost in ("euclidean", "sqeuclidean") and source.points.shape[1] == target.points.shape[1] == 1
    )
    plan = (_move_on_line if is_on_line else _move_in_space)(source, target, cost, penalty)
    return replace(plan, source=source, target=target)


def _move_on_line(source: Piles, target: Piles, cost: Cost, penalty: float | None) -> Plan:
    x, y, squared = source.points[:, 0], target.points[:, 0], cost == "sqeuclidean"
    if not excess_of(source.mass, target.mass, penalty):
        optimum = line_optimum(x, y, *balanced(source.mass, target.mass, 0.0), squared)
        return plan_of(optimum, LineCosts(x, y, squared), 0.0, None)
    # Sorting cannot tell which mass should stay, but it puts what moves in order.
    plan = _move_in_space(source, target, cost, penalty)
    return replace(plan, _flow=line_optimum(x, y, *balanced(*plan._moved_masses(), 0.0), squared).moves)


def _move_in_space(source: Piles, target: Piles, cost: Cost, penalty: float | None) -> Plan:
    (n, dimensions), m = source.points.shape, len(target)
    if callable(cost) or n * m <= _DENSE_CELLS:
        return solve(
            source.mass, target.mass, ground_cost(source.points, target.points, cost), penalty=penalty
        )
    check_piles(n, m, prices_all_pairs=dimensions > TREE_DIMENSIONS)
    excess = excess_of(source.mass, target.mass, penalty)
    x, y, unit = _placed(source.points, target.points, cost)
    squared = cost != "euclidean"
    optimum = None if excess else collinear_optimum(x, y, *balanced(source.mass, target.mass, 0.0), squared)
    if optimum is None:
        optimum = points_optimum(x, y, source.mass, target.mass, excess, squared=squared)
    with np.errstate(over="ignore"):  # `plan_of` refuses a cost that overflows
        optimum = optimum.times(COSINE.scale if cost == "cosine" else unit)
        if cost == "sqeuclidean":
            optimum = optimum.times(unit)
    return plan_of(optimum, _PointCosts(source.points, target.points, cost), excess, penalty)


class _PointCosts(NamedTuple):
    x: Floats
    y: Floats
    cost: Cost

    def between(self, rows: Ints, columns: Ints) -> Floats:
        return ground_cost(self.x[rows], self.y[columns], self.cost)


def wmd(x: ArrayLike, y: ArrayLike) -> float:
    """Return Word Mover's Distance (Kusner et al., 2015) between n × d and m × d token vectors.

    Each row has the same mass, and the cost is ‖x − y‖. Bad shapes or numbers raise ValueError.
    """
    x, y = _as_pair(x, y)
    return emd(np.full(len(x), 1 / len(x)), np.full(len(y), 1 / len(y)), ground_cost(x, y, "euclidean"))


def wrd(x: ArrayLike, y: ArrayLike) -> float:
    """Return Word Rotator's Distance (Yokoi et al., 2020) between n × d and m × d token vectors.

    A row's mass is its length, and the cost is 1 − cos(x, y). Bad shapes or numbers raise ValueError.
    """
    (a, x), (b, y) = map(_rotator_piles, _as_pair(x, y), "xy")
    return emd(a, b, ground_cost(x, y, "cosine"))


def wmd_bound(x: ArrayLike, y: ArrayLike) -> float:
    """Return a lower bound on `wmd`: the distance between the means. It raises as `wmd` does."""
    x, y = _as_pair(x, y)
    return float(_lengths((x.mean(axis=0) - y.mean(axis=0))[None])[0])


def wrd_bound(x: ArrayLike, y: ArrayLike) -> float:
    """Return a lower bound on `wrd`, and raise as it does: half the squared distance between the means."""
    (a, x), (b, y) = map(_rotator_piles, _as_pair(x, y), "xy")
    return float(np.square(a @ x - b @ y).sum() / 2)


def ground_cost(x: Floats, y: Floats, cost: Cost) -> Floats:
    """The cost of moving one unit from each of the points x to each of y."""
    with solving(len(x), len(y)):
        return _ground_cost(x, y, cost)


def _ground_cost(x: Floats, y: Floats, cost: Cost) -> Floats:
    if callable(cost):
        return as_floats(cost(x.copy(), y.copy()), "What the cost function returns")
    x, y, unit = _placed(x, y, cost)
    if cost == "cosine":
        return _between(x, y, COSINE)
    distances = _between(x, y, EUCLIDEAN)
    distances *= unit
    return distances if cost == "euclidean" else np.square(distances, out=distances)


def _placed(x: Floats, y: Floats, cost: Cost) -> tuple[Floats, Floats, float]:
    """The points that a built-in cost is computed from, and the length of their unit."""
    if cost not in ("euclidean", "sqeuclidean", "cosine"):
        raise bad_option("cost", '"euclidean", "sqeuclidean", "cosine" or a function', cost)
    _check_dimensions(x, y)
    if cost == "cosine":
        return _directions(x, "source"), _directions(y, "target"), 1.0
    unit = float(_power_of_two(max(np.abs(x).max(), np.abs(y).max())))  # so that no square overflows
    return x / unit, y / unit, unit


def _between(x: Floats, y: Floats, ground: GroundCost) -> Floats:
    return costs_between(padded_points(x), padded_points(y), ground)


def _as_pair(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    x, y = as_points(x, "x"), as_points(y, "y")
    _check_dimensions(x, y)
    return x, y


def _check_dimensions(x: Floats, y: Floats) -> None:
    if x.shape[1] != y.shape[1]:
        raise ValueError(f"The points differ in dimensions: their shapes are {x.shape} and {y.shape}.")


def _power_of_two(size: Floats) -> Floats:
    """A scale near `size` that divides without rounding."""
    return np.asarray(np.ldexp(0.5, np.frexp(size)[1]))


def _lengths(points: Floats) -> Floats:
    unit = _power_of_two(np.abs(points).max(axis=1))
    return np.asarray(np.linalg.norm(points / unit[:, None], axis=1) * unit)


def _directions(points: Floats, name: str) -> Floats:
    lengths = _lengths(points)
    if not lengths.all():
        raise ValueError(
            f"Point {lengths.argmin()} of the {name} is zero, so it has no direction for a cosine."
        )
    return points / lengths[:, None]


def _rotator_piles(points: Floats, name: str) -> tuple[Floats, Floats]:
    """The masses and the directions of the rows that are not zero."""
    lengths = _lengths(points)
    if not lengths.any():
        raise ValueError(f"Every row of {name} is zero, so it has no direction and no mass.")
    points, lengths = points[lengths > 0], lengths[lengths > 0]
    return lengths / lengths.sum(), points / lengths[:, None]
