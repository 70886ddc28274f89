"""The nearest texts to many queries, over all segments."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.cascade import STAGES
from wordmover._search.scanning import Queries, Scanner
from wordmover._search.segment import View
from wordmover._support.arrays import Floats, Ints
from wordmover._support.workers import run_each
from wordmover._transport.bags import Bags, runs, sizes_of, slices, take

# Query words in one task. A remote task is larger, to be worth its journey.
_LOCAL_WORDS, _REMOTE_WORDS = 200, 2_000


class Ranking(NamedTuple):
    """The texts nearest to one query, in order, and how many texts reached each stage."""

    serials: Ints
    distances: Floats
    reached: Ints


Group = tuple[Ints, Queries]  # some queries, and their numbers


class _Task(NamedTuple):
    view: View
    queries: Queries
    cutoffs: Floats


def query_groups(bags: Bags, chosen: Ints, rotate: bool, executor: Executor | None) -> Iterator[Group]:
    """The chosen bags, a task's worth at a time."""
    parts = slices(sizes_of(bags, chosen) + 1, _REMOTE_WORDS if executor else _LOCAL_WORDS)
    is_whole = len(parts) == 1 and len(chosen) == len(bags.starts) - 1
    for part in parts:
        yield chosen[part], Queries(bags if is_whole else take(bags, chosen[part])[0], rotate)


def all_groups(bags: Bags, rotate: bool, executor: Executor | None) -> list[Group]:
    return list(query_groups(bags, np.arange(len(bags.starts) - 1), rotate, executor))


def find_nearest(
    views: Sequence[View],
    groups: Sequence[Group],
    k: int | None,
    max_distance: float,
    threads: int,
    executor: Executor | None = None,
) -> list[Ranking]:
    """Rank the texts for each query, in the order of their numbers.

    A segment searched alone prunes only by its own k-th best, so each wave of segments starts from the
    cutoffs that the waves before found. An executor gets the largest segment, then all the others at once.
    """
    views = sorted((view for view in views if len(view.members)), key=lambda view: -len(view.members))
    waves = [views[:1], views[1:]] if executor else [[view] for view in views]
    cutoffs = np.full(sum(len(numbers) for numbers, _ in groups), max_distance)
    rankings = [Ranking(np.empty(0, np.int64), np.empty(0), np.zeros(STAGES, np.int64))] * len(cutoffs)
    run = partial(_run_task, k=k, threads=threads if len(groups) == 1 and not executor else 1)
    for wave in waves:
        jobs = list(product(wave, groups))
        tasks = (_Task(view, queries, cutoffs[part]) for view, (part, queries) in jobs)
        for found, (_, (part, _)) in zip(run_each(run, tasks, threads, executor=executor), jobs, strict=True):
            for query, ranking in zip(part.tolist(), found, strict=True):
                rankings[query] = merged = _merge(rankings[query], ranking, k)
                if len(merged.serials) == k:
                    cutoffs[query] = merged.distances[-1]
    return rankings


def _run_task(task: _Task, k: int | None, threads: int) -> list[Ranking]:
    rankings, scanner = [], Scanner(task.view, task.queries, k, threads)
    for query, cutoff in enumerate(task.cutoffs.tolist()):
        near = scanner.search(query, cutoff)
        serials = task.view.members[runs(task.view.member_starts, near.bags)[1]]
        rankings.append(_first(serials, near.distances.repeat(task.view.copies[near.bags]), near.reached, k))
    return rankings


def _merge(a: Ranking, b: Ranking, k: int | None) -> Ranking:
    if not len(a.serials):
        return b._replace(reached=a.reached + b.reached)
    serials, distances = np.concatenate([a.serials, b.serials]), np.concatenate([a.distances, b.distances])
    return _first(serials, distances, a.reached + b.reached, k)


def _first(serials: Ints, distances: Floats, reached: Ints, k: int | None) -> Ranking:
    order = np.lexsort((serials, distances))[:k]
    return Ranking(serials[order], distances[order], reached)
