"""A search that solves every pair, which spares a small job the compiling of the search's own kernels.

Those kernels take several times as long to compile as the one that solves a pair. So until they are compiled,
a process solves every pair of its small jobs, and compiles once that has cost a few seconds in all. Both ways
call the same solver, so the distances have the same bits.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from wordmover._search.kernels.best_first import STAGES
from wordmover._search.kernels.cascade import link_cascade
from wordmover._search.kernels.one_sided import by_filling
from wordmover._search.segment import View
from wordmover._search.task import FoundBags, Task
from wordmover._support.arrays import Ints
from wordmover._support.jit import is_compiled
from wordmover._transport.bags import measure, sizes_of

_PAIR_CELLS = 50  # starting the solver takes about as long as so many cells of a problem

_cells_solved: float = 0


def choose_exhaustive(job: Task, chosen: Ints) -> bool:
    """Decide whether a job's chosen queries should meet every bag. If so, count that work as done."""
    global _cells_solved
    search_kernel: Callable[..., Any] = by_filling if job.metric.filling else link_cascade
    if _cells_solved >= job.tuning.exhaustive_cells or is_compiled(search_kernel):
        return False
    query_words = int(sizes_of(job.queries.bags, chosen).sum())
    for view in job.views:
        _cells_solved += query_words * len(view.segment.bags.words)
        _cells_solved += _PAIR_CELLS * len(chosen) * len(view.copies)
    return _cells_solved < job.tuning.exhaustive_cells


def stop_exhaustive() -> None:
    """Make every later search of this process use the cascade, however small it is."""
    global _cells_solved
    _cells_solved = np.inf


def solve_every_pair(task: Task, view: View, before: Ints | None) -> FoundBags:
    """Find what the cascade would: each query's bags within its cutoff, up to its k-th nearest."""
    found, live = FoundBags([], [], [], [0] * STAGES), np.flatnonzero(view.copies)
    for query, cutoff in enumerate(task.cutoffs):
        bags = live if before is None else live[live < before[query]]
        pairs = np.column_stack([np.full(len(bags), query), bags])
        distances = measure(task.queries.bags, view.segment.bags, pairs, task.metric, threads=1)
        # A one-sided distance of 1 means that the texts share nothing.
        is_hit = (distances <= cutoff) & (distances < (1 if task.metric.filling else np.inf))
        if task.k and task.k < len(distances):
            is_hit &= distances <= np.partition(distances, task.k - 1)[task.k - 1]
        found.queries.extend([query] * np.count_nonzero(is_hit))
        found.bags.extend(bags[is_hit].tolist())
        found.distances.extend(distances[is_hit].tolist())
    return found
