"""The nearest texts to many queries, over all segments."""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from typing import TypeVar

import numpy as np

from wordmover._search import tuning
from wordmover._search.kernels.best_first import STAGES
from wordmover._search.kernels.sums import LANES
from wordmover._search.scheduling import run_search
from wordmover._search.segment import View, largest_first
from wordmover._search.task import FoundBags, Queries, Task
from wordmover._support.arrays import Ints
from wordmover._support.scheduler import Scheduler
from wordmover._transport.metrics import Metric

Item = TypeVar("Item")
# A query's hits, nearest first. Each is a distance and a serial or, in a join, a position.
Ranking = list[tuple[float, int]]


def find_nearest(
    views: Sequence[View],
    queries: Queries,
    metric: Metric,
    k: int | None,
    cutoff: float,
    scheduler: Scheduler,
    convert: Callable[[list[Ranking]], Iterable[list[Item]]],
) -> tuple[list[list[Item]], list[int]]:
    """Rank the texts for each query. Also return how many texts reached each stage of the cascade, in all.

    `convert` turns the rankings of one task into what the caller wants of them. It may run on any thread.
    """
    views = largest_first(views)
    count = len(queries.bags.starts) - 1

    def finish(places: Ints, results: list[FoundBags]) -> tuple[Ints, Iterable[list[Item]], list[list[int]]]:
        rankings = rankings_of(zip(cycle(views), results), len(places), k)
        return places, convert(rankings), [near.reached for near in results]

    job = Task(views, queries, metric, k, np.array([cutoff] * count), tuning.active())
    size = LANES if scheduler.is_remote else _task_size(job, scheduler.threads)
    found: list[list[Item]] = [[] for _ in range(count)]
    reached = [[0] * STAGES]
    for places, converted, counts in run_search(job, np.arange(count), scheduler, size, finish):
        for place, items in zip(places.tolist(), converted, strict=True):
            found[place] = items
        reached += counts
    return found, list(map(sum, zip(*reached, strict=True)))


def rankings_of(results: Iterable[tuple[View, FoundBags]], count: int, k: int | None) -> list[Ranking]:
    """For each of `count` queries, rank the texts of the bags that it found."""
    rankings: list[Ranking] = [[] for _ in range(count)]
    for view, near in results:
        starts, members = view.member_starts.data, view.members.data
        for query, bag, distance in zip(near.queries, near.bags, near.distances, strict=True):
            for serial in members[starts[bag] : starts[bag + 1]][:k]:
                rankings[query].append((distance, serial))
    return [sorted(ranking)[:k] for ranking in rankings]


def _task_size(job: Task, threads: int) -> int:
    """Without a cutoff, tasks take long and unequal times, so each of several threads should get a few."""
    if np.any(job.cutoffs < np.inf):
        return job.tuning.task_queries_within_cutoff
    return min(LANES * (round(len(job.cutoffs) / (4 * threads * LANES)) or 1), job.tuning.task_queries)
