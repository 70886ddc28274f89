"""Searching one segment: the first bound for every bag, then the cascade."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wordmover._search.kernels import cascade
from wordmover._search.kernels.centroid import bound_by_centroid
from wordmover._search.kernels.heap import Heap
from wordmover._search.kernels.levels import Probe, Sketch, bound_by_nearest, fill_table
from wordmover._search.segment import Segment, View
from wordmover._search.sketch import make_probe, make_sketch, reach_of, rounded_centroids
from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.limits import check_problem
from wordmover._support.workers import halt_flag, run_each, run_one
from wordmover._transport.bags import Bags, checked, frozen, refrozen, shared_dimension
from wordmover._transport.kernels.exact import bench
from wordmover._transport.kernels.simd import SINGLES

_TABLE_BYTES = 400_000_000  # a longer query computes its costs bag by bag
_THREADED_PRODUCT = 200_000_000  # multiplications that are worth starting threads for
_QUICK_CELLS = 20_000_000  # a search that could meet more costs than this runs where Ctrl-C can stop it
_NO_TABLE = np.empty(0, np.uint16)


class Queries:
    def __init__(self, bags: Bags, rotate: bool) -> None:
        self.bags, self.rotate = refrozen(bags), rotate

    def __reduce__(self) -> tuple[Any, ...]:
        return Queries, (self.bags, self.rotate)

    def __len__(self) -> int:
        return len(self.bags.starts) - 1

    @cached_property
    def sketch(self) -> Sketch:
        return make_sketch(self.bags)

    @cached_property
    def reach(self) -> float:
        return reach_of(self.sketch)

    @cached_property
    def centroids(self) -> Singles:
        return rounded_centroids(self.bags, self.reach)


class Near(NamedTuple):
    """Bags near one query, and how many texts reached each stage of the cascade."""

    bags: Ints
    distances: Floats
    reached: Ints


def search_segment(
    view: View,
    queries: Queries,
    query: int,
    k: int | None,
    cutoff: float,
    *,
    first: int = 0,
    threads: int = 1,
) -> Near:
    """Bags from `first` on within `cutoff`: at least those of the k nearest texts, ties included."""
    segment, bags = view.segment, view.segment.bags
    count, longest = len(view.copies), int(bags.starts[-1] - bags.starts[-2])
    size = int(queries.bags.starts[query + 1] - queries.bags.starts[query])
    reached = np.zeros(cascade.STAGES, np.int64)
    if not size or not len(view.members):
        return Near(np.empty(0, np.int64), np.empty(0), reached)
    check_problem(longest, size)
    room = (longest, size, longest * size, shared_dimension(bags, queries.bags))
    probe = make_probe(queries.bags, queries.sketch, query, max(segment.reach, queries.reach), queries.rotate)

    bounds = np.empty(count + -count % SINGLES, np.float32)
    bounds[:first] = bounds[count:] = np.inf
    if segment.is_contextual:
        table, centroid = _NO_TABLE, queries.centroids[query] * np.float32(queries.reach / probe.reach)
        centroids = frozen(segment.arrays["centroids"], np.float32)
        bound_by_centroid(centroids, segment.reach / probe.reach, centroid, queries.rotate, first, bounds)
    else:
        table, nearest = _tabulate(segment, probe, threads)
        bound_by_nearest(bags, segment.sketch, nearest, first, bounds)

    levels = _NO_TABLE if len(table) else np.empty(longest * len(probe.mass), np.uint16)
    candidates = cascade.Candidates(bounds, view.copies, _rungs(bounds, k), table, levels, _heap(count))
    ranks = k if k and k <= len(view.members) else 0
    findings = cascade.Findings(_heap(ranks), np.empty(count, np.int64), np.empty(count), reached)
    solved = run_one(
        lambda: cascade.search(
            bench(*room),
            bags,
            segment.sketch,
            queries.bags,
            query,
            probe,
            candidates,
            cutoff,
            findings,
            halt_flag(),
        ),
        long=len(bags.words) * size > _QUICK_CELLS,
    )
    within = checked(findings.distances[:solved]) <= cutoff
    return Near(findings.bags[:solved][within], findings.distances[:solved][within], reached)


def _tabulate(segment: Segment, probe: Probe, threads: int) -> tuple[Array, Floats]:
    """The levels from every word to the query, if they fit; and each word's weighted least cost."""
    count, width = len(segment.bags.weights), len(probe.mass)
    table = np.empty(count * width, np.uint16) if 2 * count * width <= _TABLE_BYTES else _NO_TABLE
    words, nearest = frozen(np.arange(count, dtype=np.uint32), np.uint32), np.empty(count)
    products = segment.sketch.codes.size * width
    stride = -(-count // threads) if products > _THREADED_PRODUCT else count

    def fill(start: int) -> None:
        rows = table[start * width :] if len(table) else np.empty(SINGLES * width, np.uint16)
        fill_table(
            segment.bags, segment.sketch, probe, words[start : start + stride], rows, nearest, halt_flag()
        )

    list(run_each(fill, range(0, count, stride), threads, long=products > 100 * _THREADED_PRODUCT))
    return table, nearest


def _rungs(bounds: Singles, k: int | None) -> Singles:
    """Values of the first bound that each let about twice as many bags in, judged from a sample."""
    if k is None:
        return np.full(1, 2, np.float32)
    stride = 1 + len(bounds) // 2048
    sample = np.sort(bounds[::stride])
    ranks = [(1 + 2 * k // stride) << power for power in range(12)]
    return np.fmin(np.append(sample[[rank for rank in ranks if rank < len(sample)]], np.float32(2)), 2)


def _heap(size: int) -> Heap:
    return Heap(np.empty(size), np.empty(size, np.int64))
