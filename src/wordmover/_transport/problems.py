"""The Earth Mover's Distance of masses and a cost matrix."""

import math
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Floats
from wordmover._support.limits import PROBLEM_CELLS, check_piles, solving
from wordmover._support.scheduler import LONG_CELLS, halt_flag, run_each, run_one, thread_count
from wordmover._support.scratch import Borrowed
from wordmover._transport.balance import excess_of, plan_of, with_penalty, with_spare_pile
from wordmover._transport.checks import as_floats, as_mass, refuse
from wordmover._transport.kernels.solver import ACCURACY, solve_each
from wordmover._transport.kernels.workspace import allocate_workspace
from wordmover._transport.plan import Plan
from wordmover._transport.refine import find_optimum
from wordmover._transport.sparse import SparseCosts, sparse_optimum

Problem = tuple[ArrayLike, ArrayLike, ArrayLike]

_BATCH_CELLS = 60_000  # a batch stays in the processor's cache
_DENSE_CELLS = 250_000  # a sparse matrix up to this size is solved as a dense one
_NO_DETAILS = np.empty(0)


def solve(a: ArrayLike, b: ArrayLike, cost: ArrayLike, *, penalty: float | None = None) -> Plan:
    """Return the cheapest `Plan` from masses `a` to masses `b`, where one unit costs `cost[i, j]` to move.

    Costs may be negative and need not be a metric; `inf` forbids a pair. So does leaving it out of a SciPy
    sparse matrix, in which a stored 0 is a free pair. Totals that differ by rounding (relative 1e-6) are
    reconciled by scaling `b`. With `penalty` they may differ freely: the smaller is moved, and each unit of
    the surplus costs `penalty`.

    Raises:
        ValueError: A mass or cost is not valid, the shapes or totals differ, or no flow exists.

    >>> wm.solve([0.5, 0.5], [0.25, 0.75], [[1, 3], [2, 1]]).flow.tolist()
    [[0.25, 0.25], [0.0, 0.5]]
    """
    a, b = as_mass(a, "a"), as_mass(b, "b")
    if hasattr(cost, "tocoo"):  # `scipy.sparse.issparse` would need a slow import
        return _solve_sparse(a, b, cost, penalty)
    with solving(len(a), len(b)):
        return _solve(a, b, cost, penalty)


def _check_shape(a: Floats, b: Floats, shape: tuple[int, ...]) -> None:
    if shape != (len(a), len(b)):
        raise ValueError(
            f"a has {len(a)} masses and b has {len(b)}, so cost must have shape {(len(a), len(b))}, "
            f"not {shape}."
        )


def _solve_sparse(a: Floats, b: Floats, matrix: Any, penalty: float | None) -> Plan:
    _check_shape(a, b, matrix.shape)
    check_piles(len(a), len(b))
    costs = SparseCosts.of(matrix)
    if len(a) * len(b) <= _DENSE_CELLS:
        return _solve(a, b, costs.between(np.arange(len(a)), np.arange(len(b))), penalty)
    excess = excess_of(a, b, penalty)
    return plan_of(sparse_optimum(a, b, costs, excess), costs, excess, penalty)


def _solve(a: Floats, b: Floats, cost: ArrayLike, penalty: float | None) -> Plan:
    cost = as_floats(cost, "cost")
    _check_shape(a, b, cost.shape)
    refuse(~(cost > -np.inf), cost, "cost", "a cost must be a number, or inf to forbid the pair")
    n, m = cost.shape
    long = cost.size > LONG_CELLS
    excess = excess_of(a, b, penalty)
    padded = cost
    if excess < 0:
        padded = np.pad(cost, ((0, 1), (0, 0)))  # a row for the spare pile
    elif excess > 0:
        padded = np.pad(cost, ((0, 0), (0, 1)))  # a column for the spare pile
    flow, u, v = run_one(lambda: find_optimum(*with_spare_pile(a, b, excess), padded), long=long)
    flow = np.ascontiguousarray(flow[:n, :m])
    used = flow > 0
    return Plan(
        cost=math.fsum(flow[used] * cost[used]) + float(penalty or 0) * abs(excess),
        _flow=flow,
        _ground_cost=cost.copy(),
        potentials=with_penalty(u, v, excess, penalty),
        surplus=abs(excess),
    )


def emd(a: ArrayLike, b: ArrayLike, cost: ArrayLike, *, penalty: float | None = None) -> float:
    """Return the Earth Mover's Distance: the cost of the plan that `solve` finds. It raises as that does.

    >>> wm.emd([0.5, 0.5], [0.25, 0.75], [[1, 3], [2, 1]])
    1.5
    """
    if penalty is None and (cells := _cells(a, b)) <= PROBLEM_CELLS:
        with suppress(MemoryError):  # `solve` then reports how much memory is needed
            value = run_one(lambda: _solve_one(a, b, cost), long=cells > LONG_CELLS)
            if not math.isnan(value):
                return value
    return solve(a, b, cost, penalty=penalty).cost


def emd_many(problems: Iterable[Problem], *, threads: int | None = None) -> Floats:
    """Return an array of the `emd` of each `(a, b, cost)`, using all cores by default. Shapes may differ.

    Raises ValueError with the number of a problem that is not valid.
    """
    results = run_each(_solve_batch, _batches(problems), thread_count(threads))
    return np.concatenate([np.empty(0), *results])


def _cells(a: Any, b: Any) -> int:
    try:
        return len(a) * len(b)
    except TypeError:  # `solve` will say what is wrong
        return 0


def _batches(problems: Iterable[Problem]) -> Iterator[tuple[int, list[Problem]]]:
    """Batch problems by their total cells. Yield each batch with the number of its first problem."""
    batch: list[Problem] = []
    first = cells = 0
    for problem in problems:
        try:
            a, b, _ = problem
            size = len(a) * len(b)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            if not isinstance(problem, Sized) or len(problem) != 3:
                raise TypeError(f"Problem {first + len(batch)} is not a triple (a, b, cost).") from None
            size = 0  # `solve` will say what is wrong
        if batch and cells + size > _BATCH_CELLS:
            yield first, batch
            first = first + len(batch)
            batch = []
            cells = 0
        batch.append(problem)
        cells += size
    if batch:
        yield first, batch


def _solve_batch(numbered: tuple[int, list[Problem]]) -> Floats:
    first, batch = numbered
    values = _solve_plain(batch) if _cells(*batch[0][:2]) <= LONG_CELLS else np.full(1, np.nan)
    for k in np.flatnonzero(np.isnan(values)):
        try:
            values[k] = emd(*batch[k])
        except ValueError as error:
            raise ValueError(f"Problem {first + k}: {error}") from None
    return values


def _solve_one(a: ArrayLike, b: ArrayLike, cost: ArrayLike) -> float:
    """`_solve_plain` for one problem, without the packing, which takes longer than a small solve."""
    try:
        a, b, cost = (np.asarray(array).astype(np.float64, "C", "same_kind") for array in (a, b, cost))
    except (TypeError, ValueError):
        return math.nan
    if not a.ndim == b.ndim == 1 or cost.shape != (a.size, b.size):
        return math.nan
    shapes = np.empty((2, 1), np.int64)
    value = np.empty(1)
    error = np.empty(1)
    shapes[0, 0], shapes[1, 0] = cost.shape
    with Borrowed(allocate_workspace, cost.size, a.size + b.size) as work:
        solve_each(work, a, b, cost.ravel(), shapes, value, error, _NO_DETAILS, halt_flag())
    return float(value[0]) if error.item() <= ACCURACY * abs(value.item()) else math.nan


def _solve_plain(batch: list[Problem]) -> Floats:
    """Solve a batch in one compiled call. NaN marks an invalid or inaccurate result, for `solve` to redo."""
    values, errors = np.empty(len(batch)), np.empty(len(batch))
    a, b, costs = zip(*batch, strict=True)
    try:
        n = list(map(len, a))
        m = list(map(len, b))
        matrices = list(map(np.asarray, costs))
        flat_a, flat_b = np.concatenate(a, dtype=np.float64), np.concatenate(b, dtype=np.float64)
        cost = np.concatenate(matrices, axis=None, dtype=np.float64)
        shapes_match = list(map(attrgetter("shape"), matrices)) == list(zip(n, m, strict=True))
        plain = shapes_match and flat_a.ndim == flat_b.ndim == 1
    except (TypeError, ValueError):
        plain = False
    if not plain:
        return np.full(len(batch), np.nan)
    shapes = np.array([n, m], np.int64)
    with Borrowed(allocate_workspace, int(shapes.prod(axis=0).max()), int(shapes.sum(axis=0).max())) as work:
        solve_each(work, flat_a, flat_b, cost, shapes, values, errors, _NO_DETAILS, halt_flag())
    values[~(errors <= ACCURACY * np.abs(values))] = np.nan
    return values
