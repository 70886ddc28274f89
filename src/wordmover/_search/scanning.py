"""Searching one segment: the first bound for every bag, then the cascade."""

from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from wordmover._search.kernels import cascade
from wordmover._search.kernels.centroid import bound_by_centroid
from wordmover._search.kernels.codes import Probe, Sketch, cosine_slack, fill_probe
from wordmover._search.kernels.heap import Heap
from wordmover._search.kernels.levels import bound_by_nearest, fill_table
from wordmover._search.segment import View
from wordmover._search.sketch import make_sketch, reach_of, rounded_centroids
from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.limits import check_problem
from wordmover._support.workers import halt_flag, run_each, run_one
from wordmover._transport.bags import Bags, checked, frozen, refrozen, shared_dimension
from wordmover._transport.kernels.exact import bench
from wordmover._transport.kernels.simd import SINGLES
from wordmover._transport.kernels.workspace import aligned

_TABLE_BYTES = 400_000_000  # a longer query computes its costs bag by bag
_THREADED_PRODUCT = 200_000_000  # multiplications that are worth starting threads for
_QUICK_CELLS = 20_000_000  # a search that could meet more costs than this runs where Ctrl-C can stop it


class Queries:
    def __init__(self, bags: Bags, rotate: bool) -> None:
        self.bags, self.rotate = refrozen(bags), rotate
        self.sizes: list[int] = (bags.starts[1:] - bags.starts[:-1]).tolist()
        self.sketch: Sketch = make_sketch(self.bags)
        self.reach = reach_of(self.sketch)

    def __reduce__(self) -> tuple[Any, ...]:
        return Queries, (self.bags, self.rotate)

    @cached_property
    def centroids(self) -> Singles:
        return rounded_centroids(self.bags, self.reach)


class Near(NamedTuple):
    """Bags near one query, and how many texts reached each stage of the cascade."""

    bags: Ints
    distances: Floats
    reached: Ints


class Scanner:
    """Searches one segment for each of a group of queries in turn, in memory that is set up once."""

    def __init__(self, view: View, queries: Queries, k: int | None, threads: int = 1) -> None:
        self._view, self._segment, self._queries, self._threads = view, view.segment, queries, threads
        bags, count, size = view.segment.bags, len(view.copies), max(queries.sizes)
        longest, width = int(bags.starts[-1] - bags.starts[-2]), size + -size % SINGLES
        check_problem(longest, size)
        dimension = shared_dimension(bags, queries.bags) if size else 0
        self._bench = bench(longest, size, longest * size, dimension)
        self._panel = aligned(width * (dimension + 1), np.int16)
        self._lanes = np.empty((2, width), np.float32)
        self._bounds = np.empty(count + -count % SINGLES, np.float32)
        self._levels = np.empty(longest * width, np.uint16)
        words = 0 if view.segment.is_contextual else len(bags.weights)
        self._words, self._nearest = frozen(np.arange(words, dtype=np.uint32)), np.empty(words)
        self._table = np.empty(min(words * width, _TABLE_BYTES // 2), np.uint16)
        self._heaps = _heap(count), _heap(cascade.SAMPLE)
        self._best = _heap(k if k and k <= len(view.members) else 0)
        self._solved = np.empty(count, np.int64), np.empty(count)

    def search(self, query: int, cutoff: float, first: int = 0) -> Near:
        """Bags from `first` on within `cutoff`: at least those of the k nearest texts, ties included."""
        segment, queries, copies, size = (
            self._segment,
            self._queries,
            self._view.copies,
            self._queries.sizes[query],
        )
        findings = cascade.Findings(self._best, *self._solved, np.zeros(cascade.STAGES, np.int64))
        solved = 0
        if size:
            probe = self._probe(query)
            self._bounds[:first] = self._bounds[len(copies) :] = np.inf
            table = self._bound_all(query, probe, first)
            candidates = cascade.Candidates(self._bounds, copies, table, self._levels, *self._heaps)
            arguments = (self._bench, segment.bags, segment.sketch, queries.bags, query, probe, candidates)
            solved = run_one(
                lambda: cascade.search(*arguments, cutoff, findings, halt_flag()),
                long=len(segment.bags.words) * size > _QUICK_CELLS,
            )
        distances = checked(findings.distances[:solved])
        within = distances <= cutoff
        return Near(findings.bags[:solved][within], distances[within], findings.reached)

    def _probe(self, query: int) -> Probe:
        queries, size = self._queries, self._queries.sizes[query]
        radii, mass = (lane[: size + -size % SINGLES] for lane in self._lanes)
        reach, slack = max(self._segment.reach, queries.reach), cosine_slack(queries.sketch.codes.shape[1])
        probe = Probe(self._panel, radii, mass, reach, slack, queries.rotate)
        fill_probe(queries.bags, queries.sketch, query, probe)
        return probe

    def _bound_all(self, query: int, probe: Probe, first: int) -> Array:
        """Compute every bag's first bound. Return the table of every word's levels, or an empty one."""
        segment, queries, count = self._segment, self._queries, len(self._words)
        if segment.is_contextual:
            centroid = queries.centroids[query] * np.float32(queries.reach / probe.reach)
            centroids, scale = frozen(segment.arrays["centroids"]), segment.reach / probe.reach
            bound_by_centroid(centroids, scale, centroid, queries.rotate, first, self._bounds)
            return self._table
        table = self._table if count * len(probe.mass) <= len(self._table) else self._table[:0]
        products = segment.sketch.codes.size * len(probe.mass)
        if products <= _THREADED_PRODUCT:
            self._tabulate(probe, table, count, 0)
        else:
            stride = -(-count // self._threads)
            fill, long = partial(self._tabulate, probe, table, stride), products > 100 * _THREADED_PRODUCT
            list(run_each(fill, range(0, count, stride), self._threads, long=long))
        bound_by_nearest(segment.bags, segment.sketch, self._nearest, first, self._bounds)
        return table

    def _tabulate(self, probe: Probe, table: Array, count: int, start: int) -> None:
        segment, width = self._segment, len(probe.mass)
        rows = table[start * width :] if len(table) else np.empty(SINGLES * width, np.uint16)
        words = self._words[start : start + count]
        fill_table(segment.bags, segment.sketch, probe, words, rows, self._nearest, halt_flag())


def _heap(size: int) -> Heap:
    return Heap(np.empty(size), np.empty(size, np.int64))
