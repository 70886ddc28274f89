"""One task of a search: a batch of queries against some segments. It chooses each query's first stage."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordmover._search.kernels import first_stages
from wordmover._search.kernels.cascade import STAGES, Batch
from wordmover._search.kernels.first_stages import TOGETHER
from wordmover._search.kernels.radii import NearWords
from wordmover._search.kernels.sums import LANES
from wordmover._search.near_words import lists_for
from wordmover._search.segment import View
from wordmover._search.vocabulary import Vocabulary
from wordmover._search.workspace import allocate_search
from wordmover._support.arrays import Array, Floats, Ints, round_up
from wordmover._support.limits import check_problem
from wordmover._support.scheduler import halt_flag
from wordmover._support.scratch import Borrowed
from wordmover._transport.bags import Bags, checked, frozen, refrozen, shared_dimension
from wordmover._transport.kernels.simd import SHORTS
from wordmover._transport.metrics import Metric

SHORT_QUERY = 48  # words; a longer one has so many near words that a scan by them excludes little


class Queries(NamedTuple):
    bags: Bags
    numbers: Ints  # by word: its number in the index's shared vocabulary, or −1


class Task(NamedTuple):
    views: Sequence[View]
    queries: Queries
    metric: Metric
    k: int | None
    cutoffs: Floats
    before: Ints | None = None  # in the last view, each query's hits come before this bag
    shard: tuple[int, int] = (0, 1)  # it searches this one of so many equal parts of each view
    near: NearWords | None = None  # lists for all the queries' words, if the shards are to share them


class Near(NamedTuple):
    """The bags of one view that are near a task's queries, and how many texts reached each stage."""

    queries: Array
    bags: Array
    distances: Floats
    reached: Ints


def run_task(task: Task) -> list[Near]:
    """Search each view in turn, from the cutoffs that those before it found."""
    search = _Search(task)
    return [search.run(view, task.before if view is task.views[-1] else None) for view in task.views]


def near_words(shared: Vocabulary, queries: Queries, wanted: Array | None, threads: int = 1) -> NearWords:
    """The stored lists of the queries' words, and new ones for the other words of the `wanted` queries."""
    bags, stored = queries.bags, len(shared.lists.items)
    rows, missing = np.where(queries.numbers < stored, queries.numbers, -1), np.empty(0, np.int64)
    if wanted is not None and rows.min() < 0:
        words = bags.words[wanted.repeat(bags.starts[1:] - bags.starts[:-1])]
        missing = np.unique(words[rows[words] < 0]).astype(np.int64)
        rows[missing] = np.arange(stored, stored + len(missing))
    return NearWords(shared.lists, lists_for(shared, bags, missing, threads), rows, shared.common)


def has_near_words(view: View, metric: Metric) -> bool:
    return view.segment.is_shared and "near words" in metric.bounds


class _Search:
    def __init__(self, task: Task) -> None:
        self._task, self._queries = task, Queries(refrozen(task.queries.bags), task.queries.numbers)
        self._sizes = self._queries.bags.starts[1:] - self._queries.bags.starts[:-1]
        self._cutoffs = task.cutoffs if task.cutoffs.flags.writeable else task.cutoffs.copy()
        self._near = task.near

    def run(self, view: View, before: Ints | None) -> Near:
        task, segment, bags, size = self._task, view.segment, self._queries.bags, max(self._sizes.tolist())
        check_problem(segment.longest, size)
        k, (first, stop) = task.k if task.k and task.k <= len(view.members) else 0, _part(view, *task.shard)
        stops = np.full(len(self._sizes), stop) if before is None else before.astype(np.int64)
        batch = Batch(bags, first, stops, self._cutoffs, self._sizes > 0, k, task.metric.cost)
        shape = segment.longest, round_up(size, SHORTS), shared_dimension(segment.bags, bags)
        together = LANES if segment.is_shared and len(stops) >= TOGETHER else 1
        with Borrowed(
            allocate_search, len(view.copies), len(segment.vocabulary), *shape, k, together
        ) as memory:
            found, parts = memory[0].found, []
            found.counts[:] = 0

            def take_found() -> None:
                parts.append([column[: found.counts[STAGES]].copy() for column in found[:3]])
                found.counts[STAGES] = 0

            def search(kernel: Callable[..., bool], given: Any) -> None:
                while batch.pending.any() and kernel(*memory, view.corpus, batch, given, halt_flag()):
                    take_found()

            if has_near_words(view, task.metric):
                self._search_by_near_words(view, batch.pending, search)
            if "centroids" in segment.arrays and "wcd" in task.metric.bounds:
                search(first_stages.search_by_wcd, frozen(segment.arrays["centroids"]))
            search(first_stages.search_by_rwmd, segment.used_words)
            take_found()
            queries, numbers, distances = (
                parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
            )
            return Near(queries, numbers, checked(distances), found.counts[:STAGES].copy())

    def _search_by_near_words(self, view: View, pending: Array, search: Callable[[Any, Any], None]) -> None:
        """Postings serve a low cutoff, often with no list but the stored ones. A scan serves the rest."""
        shared, has_cutoff = view.segment.vocabulary, min(self._cutoffs.tolist()) < np.inf
        if has_cutoff:
            near = self._near or near_words(shared, self._queries, None)
            search(first_stages.search_by_postings, (near, view.segment.postings))
        wanted = pending & (self._sizes <= SHORT_QUERY)
        if not wanted.any():
            return
        near = self._near or near_words(shared, self._queries, wanted)
        if not has_cutoff:  # then every short query has its lists, which will serve the next view too
            self._near = near
        elif len(near.extra.items) and near is not self._near:
            search(first_stages.search_by_postings, (near, view.segment.postings))
        shortest, longest = shared.norm_range
        if shortest > 0.9 * longest:  # or a cosine says too little of a cost
            chosen = np.flatnonzero(wanted & pending)
            for start in range(0, len(chosen), LANES):
                search(first_stages.search_by_scan, (near, chosen[start : start + LANES]))


def _part(view: View, number: int, count: int) -> tuple[int, int]:
    """The bags of one of so many parts with about as many entries each."""
    if count == 1:
        return 0, len(view.copies)
    starts = view.segment.bags.starts
    first, stop = starts.searchsorted([starts[-1] * part // count for part in (number, number + 1)]).tolist()
    return first, stop
