"""The nearest texts to many queries, over all segments."""

from collections.abc import Sequence
from operator import add

import numpy as np

from wordmover._search.kernels.cascade import STAGES
from wordmover._search.kernels.sums import LANES
from wordmover._search.scheduling import run_search
from wordmover._search.segment import View, largest_first
from wordmover._search.task import Queries, Task
from wordmover._support.scheduler import Scheduler
from wordmover._transport.metrics import Metric

# Within a cutoff, few queries need new lists of near words. More in a task share the pass that makes them.
_TASK_WITHIN_CUTOFF = 256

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
    size = _TASK_WITHIN_CUTOFF if cutoff < np.inf and not scheduler.is_remote else LANES
    for places, results in run_search(job, np.arange(count), scheduler, size):
        owners = [rankings[place] for place in places.tolist()]
        for view, near in zip(views, results, strict=True):
            starts, members = view.member_starts.data, view.members.data
            for query, bag, distance in zip(near.queries, near.bags, near.distances, strict=True):
                for serial in members[starts[bag] : starts[bag + 1]][:k]:
                    owners[query].append((distance, serial))
            reached = list(map(add, reached, near.reached))
    return [sorted(ranking)[:k] for ranking in rankings], reached
