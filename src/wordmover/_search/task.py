"""A search task, which is a batch of queries, and its state while it searches one view."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordmover._search.kernels.best_first import STAGES
from wordmover._search.kernels.cascade import link_cascade
from wordmover._search.kernels.entries import SHORT_QUERY
from wordmover._search.kernels.first_stages import MOST_SAMPLE
from wordmover._search.kernels.radii import NearWords
from wordmover._search.kernels.state import Batch, Workspace
from wordmover._search.near_words import lists_for
from wordmover._search.segment import View
from wordmover._search.tuning import Tuning
from wordmover._search.vocabulary import Vocabulary
from wordmover._support import limits
from wordmover._support.arrays import Array, Floats, Ints, round_up
from wordmover._support.scheduler import halt_flag
from wordmover._transport.bags import Bags, shared_dimension
from wordmover._transport.kernels.simd import SHORTS
from wordmover._transport.metrics import Metric

_NO_SCRATCH = np.empty(0, np.uint8)


class Queries(NamedTuple):
    bags: Bags
    numbers: Ints  # by word: its number in the index's shared vocabulary, or −1


class Task(NamedTuple):
    views: Sequence[View]
    queries: Queries
    metric: Metric
    k: int | None
    cutoffs: Floats
    tuning: Tuning
    before: Ints | None = None  # in the last view, each query's hits come before this bag
    shard: tuple[int, int] = (0, 1)  # `(i, n)`: search only the i-th of n equal parts of each view
    near: NearWords | None = None  # the lists of all the short queries' words, if they are made already
    is_exhaustive: bool = False  # solve every pair, with no first stage and no cascade


class FoundBags(NamedTuple):
    """The bags of one view that are near a task's queries, and how many texts reached each stage."""

    queries: list[int]
    bags: list[int]
    distances: list[float]
    reached: list[int]


class ViewSearch:
    """The state of one task's search of one view. First stages read it, and call their kernels through it."""

    work: Workspace  # the working memory, which is set only while the first stages run

    def __init__(self, task: Task, view: View, before: Ints | None) -> None:
        self.task, self.segment, self.corpus, self.tuning = task, view.segment, view.corpus, task.tuning
        self.has_lists = has_near_words(view, task.metric)
        self.has_cutoff = bool(task.cutoffs.min() < np.inf)
        self.found, self._lists = FoundBags([], [], [], []), task.near
        sizes, (first, stop) = np.diff(task.queries.bags.starts), _part(view, *task.shard)
        stops = np.full(len(sizes), stop) if before is None else before
        longest, size = view.segment.longest, int(sizes.max())
        if longest * size > limits.PROBLEM_CELLS:  # the longest bags may be removed, or not be asked for
            stop, needed = _last_live(view, first, int(stops.max()))
            limits.check_problem(needed, size)
            stops, longest = np.minimum(stops, stop), max(needed, min(longest, MOST_SAMPLE))
        k = task.k if task.k and task.k <= len(view.members) else 0
        self.batch = Batch(task.queries.bags, first, stops, task.cutoffs, sizes > 0, k, task.metric.cost)
        words, dimension = len(view.segment.vocabulary), shared_dimension(view.segment.bags, self.batch.bags)
        self.sizes = len(view.copies), words, longest, round_up(size, SHORTS), dimension, k

    def stored_lists(self) -> NearWords:
        return near_words(self.segment.vocabulary, self.task.queries, None)

    def all_lists(self) -> NearWords:
        """The stored lists, and new ones for the other words of the pending queries."""
        if self._lists is None:
            pending, scratch = self.batch.pending, self.work.first.rows
            self._lists = near_words(self.segment.vocabulary, self.task.queries, pending, 1, scratch)
            if pending.all():  # the next view can reuse the lists only if they cover every query
                self.task = self.task._replace(near=self._lists)
        return self._lists

    def call(self, kernel: Callable[..., bool], given: Any) -> None:
        """Run a first stage's kernel on the pending queries, and collect what it finds."""
        (queries, bags, distances, counts), is_unfinished = self.work.found, True
        while is_unfinished:
            is_unfinished = kernel(self.work, self.corpus, self.batch, given, halt_flag())
            count, counts[STAGES] = counts.item(STAGES), 0
            self.found.queries.extend(queries.data[:count])
            self.found.bags.extend(bags.data[:count])
            self.found.distances.extend(distances.data[:count])

    def call_with_cascade(self, kernel: Callable[..., bool], given: Any) -> None:
        """`call`, for a kernel that hands its candidates to the cascade of the two-sided metrics."""
        if not self.work.cascade[0]:
            link_cascade(self.work, self.corpus, self.batch, halt_flag())
        self.call(kernel, given)


def near_words(
    shared: Vocabulary, queries: Queries, wanted: Array | None, threads: int = 1, scratch: Array = _NO_SCRATCH
) -> NearWords:
    """The stored lists of the queries' words, and new ones for the other words of short `wanted` queries.

    `scratch` is a buffer that it may overwrite.
    """
    (bags, numbers), stored = queries, len(shared.lists.floors)
    is_unlisted = (numbers < 0) | (numbers >= stored)
    rows = np.where(is_unlisted, -1, numbers)
    if wanted is None or not is_unlisted.any():
        return NearWords(shared.lists, shared.lists, rows, shared.common)
    sizes = np.diff(bags.starts)
    words = bags.words[(wanted & (sizes <= SHORT_QUERY)).repeat(sizes)]
    missing = np.unique(words[is_unlisted[words]]).astype(np.int64)
    rows[missing] = np.arange(stored, stored + len(missing))
    return NearWords(shared.lists, lists_for(shared, bags, missing, threads, scratch), rows, shared.common)


def has_near_words(view: View, metric: Metric) -> bool:
    return view.segment.is_large and "near words" in metric.bounds


def _last_live(view: View, first: int, stop: int) -> tuple[int, int]:
    """Return where the live bags of a part stop, and the size of the last, which is the longest."""
    if not len(live := np.flatnonzero(view.copies[first:stop])):
        return first, 0
    last, starts = first + int(live[-1]), view.segment.bags.starts
    return last + 1, int(starts[last + 1] - starts[last])


def _part(view: View, number: int, count: int) -> tuple[int, int]:
    """Divide a view's bags into `count` parts with about equal entries, and return the range of one."""
    starts = view.segment.bags.starts
    first, stop = starts.searchsorted([starts[-1] * part // count for part in (number, number + 1)]).tolist()
    return first, stop
