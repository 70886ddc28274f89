"""One task of a search: a batch of queries against some segments. It chooses each query's first stage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import sub
from typing import Any, NamedTuple

import numpy as np

from wordmover._search.kernels import entries
from wordmover._search.kernels.cascade import STAGES
from wordmover._search.kernels.entries import SHORT_QUERY, TOGETHER, Shared
from wordmover._search.kernels.first_stages import MOST_SAMPLE, Memory
from wordmover._search.kernels.near_words import Lists
from wordmover._search.kernels.product import Codes
from wordmover._search.kernels.radii import NearWords
from wordmover._search.kernels.state import Batch, Workspace
from wordmover._search.kernels.sums import LANES, Postings
from wordmover._search.kernels.table import Corpus
from wordmover._search.near_words import lists_for
from wordmover._search.segment import Segment, View
from wordmover._search.vocabulary import Vocabulary
from wordmover._search.workspace import allocate_search
from wordmover._support import limits
from wordmover._support.arrays import Array, Floats, Ints, round_up
from wordmover._support.scheduler import halt_flag
from wordmover._support.scratch import Borrowed
from wordmover._transport.bags import Bags, refuse_nan, shared_dimension
from wordmover._transport.kernels.simd import SHORTS
from wordmover._transport.metrics import Metric

# A query may read one posting in so many and a few more, or else a scan is quicker. A guess may read more.
_POSTINGS_SHARE, _FEW_POSTINGS, _GUESS_POSTINGS = 10, 1000, 20_000
_FEW_WORDS = 256
_MOST_GUESSED = 200  # hits; a guess at more often fails, and its solves are then lost
_NEAR_COPY = 0.07  # a distance; a batch that wants one hit for each query often finds it this near
_NO_LENGTHS, _NO_BYTES = np.empty(0, np.float32), np.empty(0, np.uint8)
_NO_CODES = Codes(np.empty((0, 0), np.int8), _NO_LENGTHS, _NO_LENGTHS)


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

    queries: list[int]
    bags: list[int]
    distances: list[float]
    reached: list[int]


class Setup(NamedTuple):
    """What every kernel needs to search one view."""

    corpus: Corpus
    batch: Batch
    sizes: tuple[int, ...]  # of the workspace


Call = tuple[Callable[..., bool], Any]  # a kernel, and what else it reads


def run_task(task: Task) -> list[Near]:
    """Search each view in turn, from the cutoffs that those before it found."""
    search = Search(task)
    return [search.run(view, task.before if view is task.views[-1] else None) for view in task.views]


def near_words(
    shared: Vocabulary, queries: Queries, wanted: Array | None, threads: int = 1, idle: Array = _NO_BYTES
) -> NearWords:
    """The stored lists of the queries' words, and new ones for the other words of short `wanted` queries."""
    (bags, numbers), stored = queries, len(shared.lists.floors)
    unsigned = numbers.view(np.uint64)  # so that −1 has no list either
    if max(unsigned.data) < stored:
        return NearWords(shared.lists, shared.lists, numbers, shared.common)
    is_unlisted, sizes = unsigned >= stored, bags.starts[1:] - bags.starts[:-1]
    rows, missing = np.where(is_unlisted, -1, numbers), np.empty(0, np.int64)
    if wanted is not None:
        words = bags.words[(wanted & (sizes <= SHORT_QUERY)).repeat(sizes)]
        missing = np.unique(words[is_unlisted[words]]).astype(np.int64)
        rows[missing] = np.arange(stored, stored + len(missing))
    return NearWords(shared.lists, lists_for(shared, bags, missing, threads, idle), rows, shared.common)


def has_near_words(view: View, metric: Metric) -> bool:
    return view.segment.is_shared and "near words" in metric.bounds


def call_kernels(setup: Setup, memory: tuple[Workspace, Memory], calls: Iterable[Call]) -> Near:
    (queries, bags, distances, counts), near = memory[0].found, Near([], [], [], [])
    counts.fill(0)
    for kernel, given in calls:
        is_unfinished = True
        while is_unfinished:
            is_unfinished = kernel(*memory, setup.corpus, setup.batch, given, halt_flag())
            count, counts[STAGES] = counts.item(STAGES), 0
            near.queries.extend(queries.data[:count])
            near.bags.extend(bags.data[:count])
            near.distances.extend(distances.data[:count])
    near.reached.extend(counts.data[:STAGES])
    refuse_nan(sum(near.distances))
    return near


class Search:
    def __init__(self, task: Task) -> None:
        self._task, self._lists, starts = task, task.near, task.queries.bags.starts.tolist()
        self._sizes = list(map(sub, starts[1:], starts))  # for a lone query, NumPy is slower than lists
        self._cutoffs = task.cutoffs if task.cutoffs.flags.writeable else task.cutoffs.copy()

    def run(self, view: View, before: Ints | None) -> Near:
        setup = self.set_up(view, before)
        with Borrowed(allocate_search, *setup.sizes) as memory:
            return call_kernels(setup, memory, self.calls(view, setup.batch.pending, memory[1].rows))

    def set_up(self, view: View, before: Ints | None) -> Setup:
        task, segment, size = self._task, view.segment, max(self._sizes)
        k, (first, stop) = task.k if task.k and task.k <= len(view.members) else 0, _part(view, *task.shard)
        stops = np.array([stop] * len(self._sizes)) if before is None else before
        longest = segment.longest
        if longest * size > limits.PROBLEM_CELLS:  # the longest bags may be removed, or not be asked for
            stop, needed = _last_live(view, first, int(stops.max()))
            limits.check_problem(needed, size)
            stops, longest = np.minimum(stops, stop), max(needed, min(longest, MOST_SAMPLE))
        pending = np.array(self._sizes, bool)
        batch = Batch(task.queries.bags, first, stops, self._cutoffs, pending, k, task.metric.cost)
        shape = longest, round_up(size, SHORTS), shared_dimension(segment.bags, batch.bags)
        together = LANES if segment.is_shared and len(stops) >= TOGETHER and not task.metric.filling else 1
        sizes = len(view.copies), len(segment.vocabulary), *shape, k, together
        corpus = view.corpus
        if task.metric.filling:  # one kernel serves both kinds of segment, and rough rows suffice for it
            corpus = corpus._replace(first_rough=0) if segment.is_shared else corpus._replace(codes=_NO_CODES)
        return Setup(corpus, batch, sizes)

    def calls(self, view: View, pending: Array, idle: Array = _NO_BYTES) -> Iterator[Call]:
        """The kernels to call, for as long as any query is pending.

        `idle` is memory that holds nothing between their calls.
        """
        task, segment = self._task, view.segment
        if filling := task.metric.filling:
            from wordmover._search.kernels.matches import Rule
            from wordmover._search.kernels.one_sided import OneSided, search_one_sided

            rule = Rule(filling, segment.lengths if filling.base else _NO_LENGTHS)
            rounds = (
                self._shared_rounds(segment, pending, idle)
                if segment.is_shared
                else [_unshared(task.queries)]
            )
            yield from ((search_one_sided, OneSided(given, rule)) for given in rounds)
        elif has_near_words(view, task.metric):
            yield from (
                (entries.search_shared, given) for given in self._shared_rounds(segment, pending, idle)
            )
        elif "centroids" in segment.arrays and "wcd" in task.metric.bounds:
            yield entries.search_in_context, segment.arrays["centroids"]
        else:
            yield entries.search_own, segment.used_words

    def _shared_rounds(self, segment: Segment, pending: Array, idle: Array) -> Iterator[Shared]:
        task, shared, has_cutoff = self._task, segment.vocabulary, min(self._cutoffs.tolist()) < np.inf
        given = segment.postings, segment.used_words
        budget = len(segment.shares) // _POSTINGS_SHARE + _FEW_POSTINGS
        wants_copies = task.k == 1 and not task.metric.needs_collection and len(pending) >= TOGETHER
        if wants_copies or (has_cutoff and not self._lists):
            # The stored lists often suffice, and the others cost a product.
            stored = Shared(near_words(shared, task.queries, None), *given, budget, False, False, False)
            if wants_copies:
                yield from self._copies_round(stored, pending)
            if has_cutoff and not self._lists:
                yield stored
            if not np.count_nonzero(pending):
                return
        lists = self._lists or near_words(shared, task.queries, pending, 1, idle)
        if not has_cutoff:  # then every short query has its lists, which will serve the next view too
            self._lists = lists
        # Where no word is rare, most queries have their k nearest well inside the lists.
        may_guess = len(shared) <= shared.common and len(pending) < TOGETHER and task.shard[1] == 1
        may_guess &= (task.k or 0) <= _MOST_GUESSED
        may_scan = shared.norm_range[0] > 0.9 * shared.norm_range[1]  # or a cosine says little of a cost
        # A small segment is scanned sooner, unless its words are so few that the widest radii hold them all.
        is_scan_quicker = may_scan and budget <= _GUESS_POSTINGS and len(shared) >= _FEW_WORDS
        budget += may_guess * (budget * 2 // 3 + _GUESS_POSTINGS)
        yield Shared(lists, *given, budget, may_guess and not is_scan_quicker, may_scan, True)

    def _copies_round(self, stored: Shared, pending: Array) -> Iterator[Shared]:
        """Search at a low cutoff, which is quick. Only the queries with no text below it stay pending."""
        cutoffs, were_pending = self._cutoffs.copy(), pending.copy()
        np.minimum(cutoffs, _NEAR_COPY, out=self._cutoffs)
        yield stored
        is_open = (self._cutoffs == _NEAR_COPY) & (cutoffs > _NEAR_COPY)
        self._cutoffs[is_open], pending[is_open] = cutoffs[is_open], were_pending[is_open]


def _unshared(queries: Queries) -> Shared:
    """No lists and no postings, so that every bag is a candidate."""
    lists = Lists(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty((0, 2), np.uint8))
    near, postings = (
        NearWords(lists, lists, np.full(len(queries.numbers), -1), 0),
        Postings(np.zeros(2, np.int64), lists.items),
    )
    return Shared(near, postings, lists.items, 0, False, False, True)


def _last_live(view: View, first: int, stop: int) -> tuple[int, int]:
    """Where the live bags of a part stop, and the size of the last, which is the longest."""
    if not len(live := np.flatnonzero(view.copies[first:stop])):
        return first, 0
    last, starts = first + int(live[-1]), view.segment.bags.starts
    return last + 1, int(starts[last + 1] - starts[last])


def _part(view: View, number: int, count: int) -> tuple[int, int]:
    """The bags of one of so many parts with about as many entries each."""
    if count == 1:
        return 0, len(view.copies)
    starts = view.segment.bags.starts
    first, stop = starts.searchsorted([starts[-1] * part // count for part in (number, number + 1)]).tolist()
    return first, stop
