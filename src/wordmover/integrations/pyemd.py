"""pyemd's three functions, with their arguments and return types. The costs need not be a metric.

Each raises ValueError for masses, costs or options that are not valid.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Floats
from wordmover._support.errors import bad_option
from wordmover._support.limits import check_problem
from wordmover._transport import problems
from wordmover._transport.checks import as_floats, as_mass, refuse

__all__ = ["emd", "emd_samples", "emd_with_flow"]

_LARGEST_COST = -1.0  # the penalty that pyemd reads as "use the largest cost"
# Totals within this relative tolerance are equal. Otherwise their rounding error would count as extra mass,
# and with a huge penalty it would swamp the result.
_ROUNDING = 1e-14
_TIE = 1e-12  # relative: two flows whose costs are this close are both optimal


class _Problem(NamedTuple):
    a: Floats
    b: Floats
    cost: Floats
    penalty: float | None  # for the solver: 0 where there is extra mass
    charge: float  # for the extra mass, kept apart since pyemd allows a negative penalty


def emd(
    first_histogram: ArrayLike,
    second_histogram: ArrayLike,
    distance_matrix: ArrayLike,
    extra_mass_penalty: float = _LARGEST_COST,
    backend: str = "pot",
) -> float:
    """Return the least cost of moving the smaller histogram, plus a penalty for each unit left over.

    A penalty of −1 means the largest finite cost. `backend` is accepted, and changes nothing.
    """
    a, b, cost, penalty, charge = _problem(
        first_histogram, second_histogram, distance_matrix, extra_mass_penalty, backend
    )
    return charge + (problems.emd(a, b, cost, penalty=penalty) if a.any() and b.any() else 0)


def emd_with_flow(
    first_histogram: ArrayLike,
    second_histogram: ArrayLike,
    distance_matrix: ArrayLike,
    extra_mass_penalty: float = _LARGEST_COST,
    backend: str = "pot",
) -> tuple[float, list[list[float]]]:
    """Return `emd`, and its flow as a list of rows. The extra mass is not in the flow.

    As in pyemd, the mass that both have in a bin stays there, unless moving it is cheaper.
    """
    a, b, cost, penalty, charge = _problem(
        first_histogram, second_histogram, distance_matrix, extra_mass_penalty, backend
    )
    if not (a.any() and b.any()):
        return charge, np.zeros_like(cost).tolist()
    plan = problems.solve(a, b, cost, penalty=penalty)
    kept = _flow_keeping_shared_mass(a, b, cost, penalty)
    if kept is not None:
        kept_cost = math.fsum(kept[kept > 0] * cost[kept > 0])
        rounding = _ROUNDING * a.sum() * np.abs(cost[plan.flow > 0]).max(initial=0)
        if kept_cost <= plan.cost + _TIE * abs(plan.cost) + rounding:
            return charge + plan.cost, kept.tolist()
    return charge + plan.cost, plan.flow.tolist()


def _flow_keeping_shared_mass(a: Floats, b: Floats, cost: Floats, penalty: float | None) -> Floats | None:
    """Return the cheapest flow that leaves each bin's shared mass in place.

    Return None if no mass is shared, or if forbidden pairs make such a flow impossible.
    """
    shared = np.minimum(a, b)
    if not shared.any():
        return None
    flow = np.diag(shared)
    a, b = a - shared, b - shared
    if a.any() and b.any():
        if penalty is None:
            # So little may be left that rounding makes the two totals differ noticeably, so rescale.
            b = b * (a.sum() / b.sum())
        try:
            flow += problems.solve(a, b, cost, penalty=penalty).flow
        except ValueError:
            return None
    return flow


def emd_samples(
    first_array: ArrayLike,
    second_array: ArrayLike,
    extra_mass_penalty: float = _LARGEST_COST,
    distance: str | Callable[[Floats], ArrayLike] = "euclidean",
    normalized: bool = True,
    bins: Any = "auto",
    range: tuple[float, float] | None = None,
    backend: str = "pot",
) -> float:
    """Return the `emd` between the histograms of two sets of samples, over the same bins.

    Args:
        distance: "euclidean", or a function from the bins' centres to the matrix of their distances.
        normalized: Compare fractions of each set, and not counts.
        bins: As for `numpy.histogram`, on both sets together. So is `range`.
    """
    if distance != "euclidean" and not callable(distance):
        raise bad_option("distance", '"euclidean" or a function', distance)
    samples = [_samples(first_array, "first_array"), _samples(second_array, "second_array")]
    edges = np.histogram_bin_edges(np.concatenate(samples), bins, range)
    centres = (edges[:-1] + edges[1:]) / 2
    check_problem(len(centres), len(centres))
    first, second = (np.histogram(values, edges)[0] for values in samples)
    if normalized:
        if not (first.any() and second.any()):
            raise ValueError(f"One array has no sample in the bins, from {edges[0]:g} to {edges[-1]:g}.")
        first, second = first / first.sum(), second / second.sum()
    cost = distance(centres) if callable(distance) else np.abs(centres[:, None] - centres)
    return emd(first, second, cost, extra_mass_penalty, backend)


def _samples(values: ArrayLike, name: str) -> Floats:
    samples = as_floats(values, name).ravel()
    if not samples.size:
        raise ValueError(f"{name} is empty, but a histogram needs samples.")
    refuse(~np.isfinite(samples), samples, name, "a sample must be finite")
    return samples


def _histogram(values: ArrayLike, name: str) -> Floats:
    """pyemd allows a histogram of zeros: all of the other one is then extra mass."""
    mass = as_floats(values, name)
    return mass if mass.ndim == 1 and not mass.any() else as_mass(mass, name)


def _problem(
    first: ArrayLike, second: ArrayLike, distances: ArrayLike, penalty: float, backend: str
) -> _Problem:
    if backend not in ("pot", "cpp"):
        raise bad_option("backend", '"pot" or "cpp"', backend)
    if not math.isfinite(penalty):
        raise bad_option("extra_mass_penalty", "finite", penalty)
    a, b = _histogram(first, "first_histogram"), _histogram(second, "second_histogram")
    cost = as_floats(distances, "distance_matrix")
    if len(a) != len(b) or cost.ndim != 2 or min(cost.shape) < len(a):
        raise ValueError(
            f"The histograms have {len(a)} and {len(b)} bins and distance_matrix has shape {cost.shape}, "
            "but they must share their bins, and it must cover them. For other shapes, use wordmover.emd."
        )
    cost = cost[: len(a), : len(a)]
    if math.isclose(a.sum(), b.sum(), rel_tol=_ROUNDING):
        return _Problem(a, b, cost, None, 0.0)
    if penalty == _LARGEST_COST:
        penalty = cost.max(where=np.isfinite(cost), initial=0)
    return _Problem(a, b, cost, 0.0, float(penalty * abs(a.sum() - b.sum())))
