"""Many bags of vectors in flat arrays, and the exact distances between pairs of them."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.limits import solving
from wordmover._support.scheduler import LONG_CELLS, halt_flag, run_each, run_one
from wordmover._support.scratch import Borrowed
from wordmover._transport.costs import costs_between, padded_points
from wordmover._transport.kernels.exact import Bags, PairWorkspace, allocate_pair, measure_pairs
from wordmover._transport.kernels.greedy import allocate_greedy, measure_greedily
from wordmover._transport.metrics import Filling, Metric
from wordmover._transport.plan import Plan

__all__ = ["Bags"]

_FIRST_TWO = np.array([[0, 1]], np.int64)
_NO_BYTES, _NO_SINGLES = np.empty(0, np.uint8), np.empty(0, np.float32)
_TABLE_CELLS = 10_000_000
_TASK_CELLS = 200_000  # costs in the problems of one thread's task, which take about 10 ms to solve


def make_bags(
    starts: Any, words: Any, counts: Any, weights: Any, scales: Any, norms: Any, vectors: Array
) -> Bags:
    """Build a `Bags` from arrays or lists, converting each to the dtype that the kernels expect."""
    as_array = np.ascontiguousarray
    none32, none64 = _no_vectors(vectors.shape[1])
    are_bytes = type(counts) is not list and counts.dtype == np.uint8
    if are_bytes:
        counts32, counts8 = _NO_SINGLES, counts
    else:
        counts32, counts8 = as_array(counts, np.float32), _NO_BYTES
    entries = as_array(starts, np.int64), as_array(words, np.uint32), counts32
    if vectors.dtype == none32.dtype:
        vectors32, vectors64 = as_array(vectors), none64
    else:
        vectors32, vectors64 = none32, as_array(vectors, float)
    by_word = as_array(weights, float), as_array(scales, float), as_array(norms, float)
    return Bags(*entries, *by_word, vectors32, vectors64, counts8)


@lru_cache(8)
def _no_vectors(dimension: int) -> tuple[Array, Array]:
    return np.empty((0, dimension), np.float32), np.empty((0, dimension))


def shared_dimension(left: Bags, right: Bags) -> int:
    dimension, other = left.vectors32.shape[1], right.vectors32.shape[1]
    if dimension != other:
        raise ValueError(f"The model gave vectors of {dimension} dimensions, and others of {other}.")
    return int(dimension)


def vectors_of(bags: Bags) -> Array:
    return bags.vectors64 if len(bags.vectors64) else bags.vectors32


def counts_of(bags: Bags) -> Array:
    return bags.counts8 if len(bags.counts8) else bags.counts32


def sizes_of(bags: Bags, chosen: Array) -> Ints:
    return np.asarray(bags.starts[chosen + 1] - bags.starts[chosen])


def runs(starts: Ints, chosen: Array) -> tuple[Ints, Ints]:
    """Concatenate the chosen runs of a flat array. Return their new starts and each entry's old position."""
    sizes = starts[chosen + 1] - starts[chosen]
    new_starts = np.concatenate([[0], sizes.cumsum()])
    return new_starts, np.repeat(starts[chosen] - new_starts[:-1], sizes) + np.arange(new_starts[-1])


def take(bags: Bags, chosen: Array) -> tuple[Bags, Array]:
    """Return the chosen bags with a vocabulary of only their words, and those words' old numbers."""
    starts, entries = runs(bags.starts, chosen)
    used, words = np.unique(bags.words[entries], return_inverse=True)
    vocabulary = (bags.weights[used], bags.scales[used], bags.norms[used], vectors_of(bags)[used])
    return make_bags(starts, words, counts_of(bags)[entries], *vocabulary), used


def centroids(bags: Bags) -> Floats:
    """Each bag's mean point, by mass; zero for an empty one."""
    from scipy.sparse import csr_array

    mass = counts_of(bags) * bags.weights[bags.words]
    shape = (len(bags.starts) - 1, len(bags.weights))
    totals = csr_array((mass, bags.words, bags.starts), shape).sum(axis=1)
    sums = csr_array((mass * bags.scales[bags.words], bags.words, bags.starts), shape) @ vectors_of(bags)
    return np.asarray(sums / np.where(totals > 0, totals, 1)[:, None])


def slices(work: Array, per_slice: int) -> list[slice]:
    """Split a list into consecutive slices, each with a total `work` of about `per_slice`."""
    if work.sum() <= per_slice:
        return [slice(0, len(work))] if len(work) else []
    cuts = np.flatnonzero(np.diff((work.cumsum() - work) // per_slice)) + 1
    return [slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(work)])]


def measure(left: Bags, right: Bags, pairs: Ints, metric: Metric, threads: int) -> Floats:
    """The distance for each `(left bag, right bag)`."""
    n, m = sizes_of(left, pairs[:, 0]), sizes_of(right, pairs[:, 1])
    cells = n * m
    distances = np.full(len(pairs), np.inf)
    largest, total = (cells.argmax(), int(cells.sum())) if len(cells) else (0, 0)
    if not total:
        return distances
    rows, columns = int(n[largest]), int(m[largest])
    dimension = shared_dimension(left, right)
    # Where pairs share many words, each cost is computed once.
    is_tabled = len(left.weights) * len(right.weights) < min(total // 2, _TABLE_CELLS)
    if is_tabled:
        x, y = (padded_points(vectors_of(bags) * bags.scales[:, None]) for bags in (left, right))
        table = costs_between(x, y, metric.cost).ravel()

    def measure_part(part: slice) -> None:
        max_sizes = [int(sizes[part].max()) for sizes in (n, m, cells)]
        with Borrowed(allocate_pair, *max_sizes, dimension) as work:
            if is_tabled:
                left_side = work.left._replace(points=x.ravel())
                right_side = work.right._replace(points=y.ravel())
                work = work._replace(left=left_side, right=right_side, table=table)
            _run_kernel(work, left, right, pairs[part], metric, distances[part])

    parts = slices(cells + 100, _TASK_CELLS)
    with solving(rows, columns):
        list(run_each(measure_part, parts, threads, long=rows * columns > LONG_CELLS))
    refuse_nan(distances.sum())
    return distances


def measure_two(bags: Bags, metric: Metric) -> float:
    """Return the distance between the two bags. This skips `measure`'s batching, which would dominate."""
    return float(_solve_two(bags, metric, with_plan=False)[0][0])


def plan_two(bags: Bags, metric: Metric) -> Plan:
    """The plan behind `measure_two`, with the first bag's words as its rows."""
    out, cost, is_flipped = _solve_two(bags, metric, with_plan=True)
    if metric.filling and cost.size:
        return _greedy_plan(bags, out, cost, metric.filling)
    n, m = np.diff(bags.starts)
    if is_flipped:
        n, m = m, n
    flow, u, v = np.split(out[1:], [n * m, n * m + n])
    flow, cost = flow.reshape(n, m), cost.reshape(n, m)
    if is_flipped:
        flow, cost, u, v = flow.T, cost.T, v, u
    return Plan(cost=float(out[0]), _flow=flow, _ground_cost=cost, potentials=(u, v))


def _greedy_plan(bags: Bags, out: Floats, cost: Floats, filling: Filling) -> Plan:
    """Build the plan of a one-sided metric from the kernel's output.

    With `both_ways`, the two directions' flows are blended so that the moves' costs and the surplus sum to
    the distance.
    """
    m, n = np.diff(bags.starts)
    forward, backward = out[1:].reshape(2, n, m).transpose(0, 2, 1)
    cost = cost.reshape(n, m).T
    u = cost.min(axis=1)
    flow = forward
    if filling.base:
        mass = (counts_of(bags) * bags.weights[bags.words])[:m]
        u = 1 - (forward * (1 - cost)).sum(axis=1) * (mass.sum() / mass)
    if filling.both_ways and out[0] < 1:
        recall, precision = ((each * (1 - cost)).sum() for each in (forward, backward))
        flow = (precision * forward + recall * backward) / (recall + precision)
    surplus = max(round(1 - math.fsum(flow[flow > 0]), 14), 0.0)
    return Plan(
        cost=float(out[0]), _flow=flow, _ground_cost=cost, potentials=(u, np.zeros(n)), surplus=surplus
    )


def _run_kernel(
    work: PairWorkspace, left: Bags, right: Bags, pairs: Ints, metric: Metric, out: Floats
) -> bool:
    """Write the pairs' distances to `out`. Return whether the last pair's right bag became the rows."""
    if metric.filling is None:
        return measure_pairs(work, left, right, pairs, metric.cost, out, halt_flag())
    with Borrowed(allocate_greedy, len(work.right.mass)) as greedy:
        measure_greedily(work, greedy, left, right, pairs, (metric.cost, metric.filling), out, halt_flag())
    return False


def _solve_two(bags: Bags, metric: Metric, with_plan: bool) -> tuple[Floats, Floats, bool]:
    _, n, end = bags.starts.tolist()
    m = end - n
    with solving(n, m):
        if not with_plan:
            plan_size = 0
        elif metric.filling and n * m:
            plan_size = 2 * n * m  # a flow for each direction
        else:
            plan_size = n * m + n + m  # the flow, u and v
        out = np.zeros(1 + plan_size)
        with Borrowed(allocate_pair, n, m, n * m, bags.vectors32.shape[1]) as work:
            is_flipped = run_one(
                lambda: _run_kernel(work, bags, bags, _FIRST_TWO, metric, out), long=n * m > LONG_CELLS
            )
            refuse_nan(out.item(0))
            return out, work.cost[: n * m].copy() if with_plan else out, is_flipped


def refuse_nan(total: float) -> None:
    if math.isnan(total):
        raise ArithmeticError("A distance could not be computed: the vectors or weights overflow float64.")
