"""The nearest texts to many queries, over all segments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.cascade import STAGES, Batch
from wordmover._search.segment import View
from wordmover._search.task import make_tasks, run_task
from wordmover._support.arrays import Floats, Ints
from wordmover._support.scheduler import Scheduler
from wordmover._transport.bags import Bags, runs
from wordmover._transport.metrics import Metric


class Rankings(NamedTuple):
    """The texts nearest to query q, in order, are at the places from `starts[q]` up to `starts[q + 1]`."""

    starts: Ints
    serials: Ints
    distances: Floats
    reached: Ints  # by stage of the cascade: how many texts got there, for all the queries


def find_nearest(
    views: Sequence[View], queries: Bags, metric: Metric, k: int | None, cutoff: float, scheduler: Scheduler
) -> Rankings:
    """Rank the texts for each query.

    Each wave of segments starts from the cutoffs that the waves before it found. Remote workers get the
    largest segment, and then all the others at once.
    """
    views = sorted((view for view in views if len(view.members)), key=lambda view: -len(view.members))
    count, reached = len(queries.starts) - 1, np.zeros(STAGES, np.int64)
    chosen, cutoffs = np.flatnonzero(queries.starts[1:] > queries.starts[:-1]), np.full(count, cutoff)
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for wave in [views[:1], views[1:]] if scheduler.is_remote else zip(views):
        batch = Batch(queries, chosen, np.zeros_like(chosen), cutoffs[chosen], k or 0, metric.cost)
        tasks = [task for view in wave for task in make_tasks(view, metric, batch, scheduler)]
        for near, (view, _, numbers, _) in zip(scheduler.map(run_task, tasks), tasks, strict=True):
            cutoffs[numbers] = np.minimum(cutoffs[numbers], near.cutoffs)
            starts, places = runs(view.member_starts, near.bags, k)
            copies = starts[1:] - starts[:-1]
            found.append((near.queries.repeat(copies), view.members[places], near.distances.repeat(copies)))
            reached += near.reached
    owners, serials, distances = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((serials, distances, owners))
    starts, first_k = runs(owners[order].searchsorted(np.arange(count + 1)), np.arange(count), k)
    return Rankings(starts, serials[order[first_k]], distances[order[first_k]], reached)
