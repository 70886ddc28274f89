"""Searching one segment: the first bound for every bag, then the cascade."""

from collections import Counter
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from wordmover._search.kernels import cascade
from wordmover._search.kernels.centroid import bound_by_centroid
from wordmover._search.kernels.codes import Probe, Sketch, cosine_slack, fill_probe
from wordmover._search.kernels.heap import Heap
from wordmover._search.kernels.levels import bound_by_nearest, fill_table
from wordmover._search.scratch import Needs, scratch
from wordmover._search.segment import Segment, View
from wordmover._search.sketch import make_sketch, reach_of, rounded_centroids
from wordmover._support.arrays import Array, Floats, Ints, Singles, round_up
from wordmover._support.limits import check_problem
from wordmover._support.workers import halt_flag, run_each, run_one
from wordmover._transport.bags import Bags, checked, frozen, refrozen, shared_dimension
from wordmover._transport.kernels.simd import SINGLES

_TABLE_BYTES = 400_000_000  # a longer query computes its costs bag by bag
_THREADED_PRODUCT = 200_000_000  # multiplications that are worth starting threads for
_QUICK_CELLS = 20_000_000  # a search that could meet more costs than this runs where Ctrl-C can stop it


class Queries:
    def __init__(
        self, bags: Bags, rotate: bool, sketch: Sketch | None = None, reach: float | None = None
    ) -> None:
        self.bags, self.rotate = refrozen(bags), rotate
        self.sizes: list[int] = (bags.starts[1:] - bags.starts[:-1]).tolist()
        self.sketch = sketch or make_sketch(self.bags)
        self.reach = reach or reach_of(self.sketch)

    @classmethod
    def borrowing(cls, segment: Segment, words: list[str], rotate: bool) -> Self | None:
        """One query over a segment's own vocabulary, if that has all its words: nothing needs encoding."""
        tally = Counter(map(segment.spellings.get, words))
        if not tally or None in tally:
            return None
        rows, counts = zip(*sorted(tally.items()), strict=True)
        entries = frozen([0, len(rows)], np.int64), frozen(rows, np.uint32), frozen(counts, np.float32)
        bags = Bags._make(entries + segment.bags[3:])
        total = frozen([bags.counts @ bags.weights[bags.words]], np.float64)
        return cls(bags, rotate, Sketch(segment.sketch.codes, segment.sketch.radii, total), segment.reach)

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
    """Searches one segment for each of a group of queries in turn, on the thread that made it."""

    def __init__(self, view: View, queries: Queries, k: int | None, threads: int = 1) -> None:
        self._view, self._segment, self._queries, self._threads = view, view.segment, queries, threads
        bags, size = view.segment.bags, max(queries.sizes)
        longest, width = view.segment.longest, round_up(size, SINGLES)
        check_problem(longest, size)
        self._k = k if k and k <= len(view.members) else 0
        self._words = 0 if view.segment.is_contextual else len(bags.weights)
        count = round_up(max(len(view.copies), self._k), cascade.BLOCK)
        table = min(self._words * width, _TABLE_BYTES // 2)
        dimension = shared_dimension(bags, queries.bags) if size else 0
        self._room = scratch(Needs(count, self._words, longest, width, dimension, table))

    def search(self, query: int, cutoff: float, first: int = 0) -> Near:
        """Bags from `first` on within `cutoff`: at least those of the k nearest texts, ties included."""
        segment, queries, room, copies = self._segment, self._queries, self._room, self._view.copies
        best, reached = Heap(room.best.keys[: self._k], room.best.items), np.zeros(cascade.STAGES, np.int64)
        findings, solved = cascade.Findings(best, room.solved.items, room.solved.keys, reached), 0
        if size := queries.sizes[query]:
            probe, bounds = self._probe(query), room.bounds[: round_up(len(copies), cascade.BLOCK)]
            bounds[:first] = bounds[len(copies) :] = np.inf
            table = self._bound_all(query, probe, first)
            candidates = cascade.Candidates(bounds, copies, table, room.levels, room.queue, room.sample)
            arguments = (room.bench, segment.bags, segment.sketch, queries.bags, query, probe, candidates)
            solved = run_one(
                lambda: cascade.search(*arguments, cutoff, findings, halt_flag()),
                long=len(segment.bags.words) * size > _QUICK_CELLS,
            )
        distances = checked(findings.distances[:solved])
        within = distances <= cutoff
        return Near(findings.bags[:solved][within], distances[within], reached)

    def _probe(self, query: int) -> Probe:
        queries, room, width = self._queries, self._room, round_up(self._queries.sizes[query], SINGLES)
        reach, slack = max(self._segment.reach, queries.reach), cosine_slack(queries.sketch.codes.shape[1])
        probe = Probe(
            room.panel,
            room.radii[:width],
            room.mass[:width],
            reach,
            self._segment.heaviest,
            slack,
            queries.rotate,
        )
        fill_probe(queries.bags, queries.sketch, query, probe)
        return probe

    def _bound_all(self, query: int, probe: Probe, first: int) -> Array:
        """Compute every bag's first bound. Return the table of every word's levels, or an empty one."""
        segment, queries, room, count = self._segment, self._queries, self._room, self._words
        cells = count * len(probe.mass)
        table = room.table[: cells if 2 * cells <= _TABLE_BYTES else 0]
        if segment.is_contextual:
            centroid = queries.centroids[query] * np.float32(queries.reach / probe.reach)
            centroids, scale = frozen(segment.arrays["centroids"]), segment.reach / probe.reach
            bound_by_centroid(centroids, scale, centroid, queries.rotate, first, room.bounds)
            return table
        products = segment.sketch.codes.size * len(probe.mass)
        stride = -(-count // self._threads) if products > _THREADED_PRODUCT else count
        fill, long = partial(self._tabulate, probe, table, stride), products > 100 * _THREADED_PRODUCT
        list(run_each(fill, range(0, count, stride), self._threads, long=long))
        bound_by_nearest(segment.bags, segment.sketch, probe.heaviest, room.nearest, first, room.bounds)
        return table

    def _tabulate(self, probe: Probe, table: Array, count: int, start: int) -> None:
        segment, room, width = self._segment, self._room, len(probe.mass)
        rows = table[start * width :] if len(table) else np.empty(SINGLES * width, np.uint16)
        words = room.words[start : min(start + count, self._words)]
        fill_table(segment.bags, segment.sketch, probe, words, rows, room.nearest, halt_flag())
