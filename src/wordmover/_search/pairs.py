"""Every pair of bags within a distance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.cascade import Batch
from wordmover._search.segment import View
from wordmover._search.task import make_tasks, run_task
from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import LimitError
from wordmover._support.limits import DUPLICATE_PAIRS
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._transport.metrics import Metric


class Pairs(NamedTuple):
    """Bags are numbered through all the segments."""

    a: Ints
    b: Ints
    distances: Floats


def find_pairs(views: Sequence[View], metric: Metric, cutoff: float, scheduler: Scheduler) -> Pairs:
    """Search for each bag among the later ones, as a symmetric metric allows."""
    offsets = np.cumsum([0, *(len(view.copies) for view in views)]).tolist()
    found, count = [Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))], 0
    total = sum(np.count_nonzero(view.copies) * (len(views) - at) for at, view in enumerate(views))
    with progress("Finding duplicates", int(total)) as advance:
        for at, view in enumerate(views):
            chosen = np.flatnonzero(view.copies)
            for other, offset in zip(views[at:], offsets[at:], strict=False):
                firsts, cutoffs = (chosen + 1) * (other is view), np.full(len(chosen), cutoff)
                batch = Batch(view.segment.bags, chosen, firsts, cutoffs, 0, metric.cost)
                for near in scheduler.map(run_task, make_tasks(other, metric, batch, scheduler)):
                    found.append(Pairs(near.queries + offsets[at], near.bags + offset, near.distances))
                    if (count := count + len(near.bags)) > DUPLICATE_PAIRS:
                        raise LimitError(
                            f"More than {DUPLICATE_PAIRS:,} pairs of different texts lie within {cutoff:g}. "
                            "Lower max_distance, or write all distances with `wordmover matrix`."
                        )
                    advance(len(near.cutoffs))
    return Pairs._make(map(np.concatenate, zip(*found, strict=True)))
