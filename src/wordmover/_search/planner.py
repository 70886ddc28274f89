"""The first stages of a search, when each applies, and the order in which they are tried.

A first stage gives the bags of a view a lower bound for each pending query, and hands them to the cascade.
It may leave pending the queries that it cannot serve quickly. The last stage of a plan serves them all.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from wordmover._search.exhaustive import solve_every_pair
from wordmover._search.kernels import entries, one_sided
from wordmover._search.kernels.best_first import STAGES
from wordmover._search.kernels.entries import MIN_BATCH, PostingSearch
from wordmover._search.kernels.matches import Rule
from wordmover._search.kernels.near_words import Lists
from wordmover._search.kernels.radii import NearWords
from wordmover._search.kernels.sums import LANES, Postings
from wordmover._search.task import FoundBags, Task, ViewSearch
from wordmover._search.workspace import allocate_search
from wordmover._support.scratch import Borrowed
from wordmover._transport.bags import refuse_nan


class FirstStage(Protocol):
    def applies(self, search: ViewSearch) -> bool: ...

    def run(self, search: ViewSearch) -> None: ...


def run_task(task: Task) -> list[FoundBags]:
    """Search each view in turn, from the cutoffs that those before it found."""
    task = task._replace(cutoffs=np.require(task.cutoffs, requirements="W"))
    results = []
    for view in task.views:
        before = task.before if view is task.views[-1] else None
        if task.is_exhaustive:
            results.append(solve_every_pair(task, view, before))
            continue
        search = ViewSearch(task, view, before)
        stages = stages_for(search)
        lanes = LANES if Scan() in stages and len(task.cutoffs) >= MIN_BATCH else 1
        with Borrowed(allocate_search, *search.sizes, lanes, task.tuning.table_bytes) as search.work:
            search.work.found.counts.fill(0)
            for stage in stages:
                if search.batch.pending.any():
                    stage.run(search)
            search.found.reached.extend(search.work.found.counts.data[:STAGES])
        refuse_nan(sum(search.found.distances))
        results.append(search.found)
        task = search.task  # it now holds any new lists of near words, for the next view to reuse
    return results


def stages_for(search: ViewSearch) -> list[FirstStage]:
    stages = _ONE_SIDED if search.task.metric.filling else _TWO_SIDED
    return [stage for stage in stages if stage.applies(search)]


@dataclass(frozen=True)
class NearCopies:
    """Run another stage at a low cutoff, which is quick. A query that finds its one hit there is done."""

    stage: FirstStage

    def applies(self, search: ViewSearch) -> bool:
        is_batch, has_copies = len(search.task.cutoffs) >= MIN_BATCH, not search.task.metric.needs_collection
        return search.has_lists and search.task.k == 1 and is_batch and has_copies

    def run(self, search: ViewSearch) -> None:
        batch, low = search.batch, search.tuning.near_copy
        cutoffs, pending = batch.cutoffs.copy(), batch.pending.copy()
        np.minimum(cutoffs, low, out=batch.cutoffs)
        self.stage.run(search)
        found_none = (batch.cutoffs == low) & (cutoffs > low)
        batch.cutoffs[found_none], batch.pending[found_none] = cutoffs[found_none], pending[found_none]


@dataclass(frozen=True)
class StoredPostings:
    """Read the postings of the stored near words. At a low cutoff they often suffice, with no new list."""

    def applies(self, search: ViewSearch) -> bool:
        return search.has_lists and search.has_cutoff and search.task.near is None

    def run(self, search: ViewSearch) -> None:
        given = PostingSearch(search.stored_lists(), search.segment.postings, _budget(search), False)
        search.call_with_cascade(entries.by_postings, given)


@dataclass(frozen=True)
class AllPostings:
    """Read the postings of every query word's near words, within the cutoff or within a guess at it."""

    def applies(self, search: ViewSearch) -> bool:
        return search.has_lists and (search.has_cutoff or self._guesses(search))

    def run(self, search: ViewSearch) -> None:
        postings, budget = search.segment.postings, _budget(search) + _guess_budget(search)
        given = PostingSearch(search.all_lists(), postings, budget, self._guesses(search))
        search.call_with_cascade(entries.by_postings, given)

    def _guesses(self, search: ViewSearch) -> bool:
        is_small = _budget(search) <= search.tuning.guess_postings
        has_many_words = len(search.segment.vocabulary) >= search.tuning.tiny_vocabulary
        is_scan_quicker = is_small and has_many_words and Scan().applies(search)
        return _guess_budget(search) > 0 and not is_scan_quicker


@dataclass(frozen=True)
class Scan:
    """Bound every bag by the widest radii that the lists allow. It serves all the short queries."""

    def applies(self, search: ViewSearch) -> bool:
        shortest, longest = search.corpus.norm_range
        # The lists hold cosines, which bound a cost well only if the lengths are alike.
        return search.has_lists and shortest > 0.9 * longest

    def run(self, search: ViewSearch) -> None:
        search.call_with_cascade(entries.by_scan, search.all_lists())


@dataclass(frozen=True)
class Centroids:
    """Bound every bag by WCD. Contextual vectors share no words, so radii would not pay."""

    def applies(self, search: ViewSearch) -> bool:
        return "centroids" in search.segment.arrays and "wcd" in search.task.metric.bounds

    def run(self, search: ViewSearch) -> None:
        search.call_with_cascade(entries.by_centroids, search.segment.arrays["centroids"])


@dataclass(frozen=True)
class AllCosts:
    """Bound every bag by balanced radii, from the costs of all the segment's words. It serves any query."""

    def applies(self, search: ViewSearch) -> bool:
        return True

    def run(self, search: ViewSearch) -> None:
        search.call_with_cascade(entries.by_all_costs, search.segment.used_words)


@dataclass(frozen=True)
class StoredFilling:
    """`StoredPostings` for a one-sided metric."""

    def applies(self, search: ViewSearch) -> bool:
        return StoredPostings().applies(search)

    def run(self, search: ViewSearch) -> None:
        _fill(search, search.stored_lists(), search.segment.postings, _budget(search), must_finish=False)


@dataclass(frozen=True)
class AllFilling:
    """`AllPostings` for a one-sided metric. Where they do not suffice, it admits every bag."""

    def applies(self, search: ViewSearch) -> bool:
        return search.has_lists

    def run(self, search: ViewSearch) -> None:
        budget = _budget(search) + _guess_budget(search)
        _fill(search, search.all_lists(), search.segment.postings, budget, must_finish=True)


@dataclass(frozen=True)
class EveryBag:
    """Admit every bag to the cascade of a one-sided metric, by giving it empty lists and postings."""

    def applies(self, search: ViewSearch) -> bool:
        return not search.has_lists

    def run(self, search: ViewSearch) -> None:
        lists = Lists(np.zeros(1, np.int64), np.empty(0, np.uint32), np.empty((0, 2), np.uint8))
        near = NearWords(lists, lists, np.full(len(search.task.queries.numbers), -1), 0)
        _fill(search, near, Postings(np.zeros(2, np.int64), lists.items), 0, must_finish=True)


_TWO_SIDED: list[FirstStage] = [
    NearCopies(StoredPostings()),
    StoredPostings(),
    AllPostings(),
    Scan(),
    Centroids(),
    AllCosts(),
]
_ONE_SIDED: list[FirstStage] = [NearCopies(StoredFilling()), StoredFilling(), AllFilling(), EveryBag()]


def _budget(search: ViewSearch) -> int:
    """How many postings one query may read."""
    return len(search.corpus.shares) // search.tuning.postings_share + search.tuning.few_postings


def _guess_budget(search: ViewSearch) -> int:
    """How many more a guess may read, or 0. A guess tends to hold if the vocabulary has no rare words."""
    task, words = search.task, search.segment.vocabulary
    is_lone = len(task.cutoffs) < MIN_BATCH and task.shard[1] == 1
    may_guess = is_lone and len(words) <= words.common and (task.k or 0) <= search.tuning.most_guessed_hits
    return _budget(search) * 2 // 3 + search.tuning.guess_postings if may_guess else 0


def _fill(search: ViewSearch, near: NearWords, postings: Postings, budget: int, must_finish: bool) -> None:
    filling = search.task.metric.filling
    assert filling is not None
    rule = Rule(filling, search.segment.lengths if filling.base else np.empty(0, np.float32))
    if search.segment.is_large:  # these bounds are loose enough for rough rows of all words
        search.corpus = search.corpus._replace(first_rough=0)
    search.call(one_sided.by_filling, one_sided.FillingSearch(near, postings, budget, must_finish, rule))
