"""Every pair of bags within a distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.sums import LANES
from wordmover._search.scheduling import run_search
from wordmover._search.segment import View
from wordmover._search.task import Queries, Task
from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import LimitError
from wordmover._support.limits import DUPLICATE_PAIRS
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._transport.metrics import Metric

_TASK_SIZE = 512  # queries, most of which take microseconds


class Pairs(NamedTuple):
    """Bags are numbered through all the segments."""

    a: Ints
    b: Ints
    distances: Floats


def find_pairs(views: Sequence[View], metric: Metric, cutoff: float, scheduler: Scheduler) -> Pairs:
    """Search for each bag among the earlier ones, as a symmetric metric allows.

    So the bags of the small, late segments are queries against the large ones, and never the other way round.
    """
    metric.require_symmetry("Finding duplicates")
    offsets = np.cumsum([0, *(len(view.copies) for view in views)])
    found, count = [Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))], 0
    with progress("Finding duplicates", int(sum(np.count_nonzero(view.copies) for view in views))) as advance:
        for at, view in enumerate(views):
            queries, chosen = (
                Queries(view.segment.bags, view.segment.shared_numbers),
                np.flatnonzero(view.copies),
            )
            job = Task(views[: at + 1], queries, metric, None, np.full(len(chosen), cutoff), before=chosen)
            size = _TASK_SIZE if view.segment.is_shared else LANES
            for places, results in run_search(job, chosen, scheduler, size, lambda *both: both):
                for offset, near in zip(offsets, results, strict=False):
                    a, b = chosen[places[near.queries]] + offsets[at], np.array(near.bags, np.int64) + offset
                    found.append(Pairs(a, b, np.array(near.distances)))
                    count += len(near.bags)
                if count > DUPLICATE_PAIRS:
                    raise LimitError(
                        f"More than {DUPLICATE_PAIRS:,} pairs of different texts lie within {cutoff:g}. "
                        "Lower max_distance, or write all distances with `wordmover matrix`."
                    )
                advance(len(places))
    return Pairs._make(map(np.concatenate, zip(*found, strict=True)))
