"""The nearest texts to many queries, over all segments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.cascade import STAGES
from wordmover._search.scheduling import run_search
from wordmover._search.segment import View
from wordmover._search.task import Queries, Task
from wordmover._support.arrays import Floats, Ints
from wordmover._support.scheduler import Scheduler
from wordmover._transport.bags import runs
from wordmover._transport.metrics import Metric


class Rankings(NamedTuple):
    """The texts nearest to query q, in order, are at the places from `starts[q]` up to `starts[q + 1]`."""

    starts: Ints
    serials: Ints
    distances: Floats
    reached: Ints  # by stage of the cascade: how many texts got there, for all the queries


def find_nearest(
    views: Sequence[View],
    queries: Queries,
    metric: Metric,
    k: int | None,
    cutoff: float,
    scheduler: Scheduler,
) -> Rankings:
    """Rank the texts for each query. The largest segment goes first, since it gives the best cutoffs."""
    views = sorted((view for view in views if len(view.members)), key=lambda view: -len(view.members))
    numbers, reached = np.arange(len(queries.bags.starts)), np.zeros(STAGES, np.int64)
    job, found = Task(views, queries, metric, k, np.full(len(numbers) - 1, cutoff)), []
    for places, results in run_search(job, numbers[:-1], scheduler):
        for view, near in zip(views, results, strict=True):
            starts, members = runs(view.member_starts, near.bags, k)
            copies = starts[1:] - starts[:-1]
            found.append(
                (places[near.queries].repeat(copies), view.members[members], near.distances.repeat(copies))
            )
            reached += near.reached
    if not found:
        return Rankings(0 * numbers, np.empty(0, np.int64), np.empty(0), reached)
    owners, serials, distances = (
        found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
    )
    order = np.lexsort((serials, distances, owners))
    starts, first_k = runs(owners[order].searchsorted(numbers), numbers[:-1], k)
    order = order[first_k]
    return Rankings(starts, serials[order], distances[order], reached)
