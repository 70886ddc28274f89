"""The nearest texts to many queries, over all segments."""

from collections.abc import Sequence
from operator import add

import numpy as np

from wordmover._search.kernels.cascade import STAGES
from wordmover._search.kernels.sums import LANES
from wordmover._search.scheduling import run_search
from wordmover._search.segment import View, largest_first
from wordmover._search.task import Queries, Task
from wordmover._support.arrays import round_up
from wordmover._support.scheduler import Scheduler
from wordmover._transport.metrics import Metric

# The queries of a task share the passes that make new lists of near words. Within a cutoff, few need any.
_LARGEST_TASK, _TASK_WITHIN_CUTOFF = 128, 256

Ranking = list[tuple[float, int]]  # the distances and serials of a query's nearest texts, in order


def find_nearest(
    views: Sequence[View],
    queries: Queries,
    metric: Metric,
    k: int | None,
    cutoff: float,
    scheduler: Scheduler,
) -> tuple[list[Ranking], list[int]]:
    """Rank the texts for each query. Also return how many texts reached each stage of the cascade, in all."""
    views = largest_first(views)
    count, reached = len(queries.bags.starts) - 1, [0] * STAGES
    job, rankings = (
        Task(views, queries, metric, k, np.array([cutoff] * count)),
        [Ranking() for _ in range(count)],
    )
    size = LANES if scheduler.is_remote else _task_size(count, cutoff, scheduler.threads)
    for places, results in run_search(job, np.arange(count), scheduler, size):
        owners = [rankings[place] for place in places.tolist()]
        for view, near in zip(views, results, strict=True):
            starts, members = view.member_starts.data, view.members.data
            for query, bag, distance in zip(near.queries, near.bags, near.distances, strict=True):
                for serial in members[starts[bag] : starts[bag + 1]][:k]:
                    owners[query].append((distance, serial))
            reached = list(map(add, reached, near.reached))
    return [sorted(ranking)[:k] for ranking in rankings], reached


def _task_size(count: int, cutoff: float, threads: int) -> int:
    """Without a cutoff, tasks take long and unequal times, so each of several threads should get a few."""
    if cutoff < np.inf:
        return _TASK_WITHIN_CUTOFF
    return min(round_up(count // (4 * threads) + 1, LANES), _LARGEST_TASK)
