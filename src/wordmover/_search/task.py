"""One task of a search: a batch of queries against one segment, in one kernel call."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels.cascade import BLOCK, SAMPLE, STAGES, Batch, Found, Workspace
from wordmover._search.kernels.first_stages import search_by_rwmd, search_by_wcd
from wordmover._search.kernels.heap import allocate_heap
from wordmover._search.kernels.quantised import CostTable, PackedQuery
from wordmover._search.segment import View
from wordmover._support.arrays import Floats, Ints, round_up
from wordmover._support.limits import check_problem
from wordmover._support.scheduler import Scheduler, halt_flag, run_one
from wordmover._support.scratch import Borrowed, aligned
from wordmover._transport.bags import checked, refrozen, shared_dimension, sizes_of, slices, take
from wordmover._transport.kernels.exact import allocate_pair
from wordmover._transport.kernels.simd import SINGLES
from wordmover._transport.metrics import Metric

# Query words in one task. A remote task is larger, to be worth its journey.
_LOCAL_WORDS, _REMOTE_WORDS = 200, 2_000
_TABLE_BYTES = 400_000_000  # a longer query computes its costs again for each bag
_QUICK_CELLS = 20_000_000  # a search that could meet more costs than this runs where Ctrl-C can stop it
_FIRST_STAGES = {"rwmd": search_by_rwmd, "wcd": search_by_wcd}


class Task(NamedTuple):
    view: View
    batch: Batch
    numbers: Ints  # by which the caller knows the batch's queries
    first_stage: str


class Near(NamedTuple):
    """Bags near the queries of a task, by their `numbers`, and how many texts reached each stage."""

    queries: Ints
    bags: Ints
    distances: Floats
    reached: Ints
    cutoffs: Floats  # the batch's, lowered to each query's k-th best distance


def make_tasks(view: View, metric: Metric, batch: Batch, scheduler: Scheduler) -> Iterator[Task]:
    """Divide a batch, which has no empty query, into tasks."""
    first_stage = next(name for name in metric.bounds if name in view.segment.first_stages)
    k = batch.k if batch.k <= len(view.members) else 0
    words = _REMOTE_WORDS if scheduler.is_remote else _LOCAL_WORDS
    for part in slices(sizes_of(batch.bags, batch.chosen), words):
        bags, chosen = batch.bags, batch.chosen[part]
        if scheduler.is_remote:
            bags, chosen = take(bags, chosen)[0], np.arange(len(chosen))
        some = Batch(bags, chosen, batch.firsts[part], batch.cutoffs[part], k, metric.cost)
        yield Task(view, some, batch.chosen[part], first_stage)


def run_task(task: Task) -> Near:
    segment, corpus = task.view.segment, task.view.corpus
    batch = task.batch._replace(bags=refrozen(task.batch.bags), cutoffs=task.batch.cutoffs.copy())
    size = max(sizes_of(batch.bags, batch.chosen).tolist())
    check_problem(segment.longest, size)
    words, width = len(segment.bags.weights), round_up(size, SINGLES)
    cells = max(min(words * width, _TABLE_BYTES // 2), 64 * width, segment.longest * width)
    shape = segment.longest, width, shared_dimension(segment.bags, batch.bags), cells
    kernel, array = _FIRST_STAGES[task.first_stage], segment.first_stages[task.first_stage]

    def search() -> Near:
        with Borrowed(_allocate, len(corpus.copies), batch.k, words, *shape) as work:
            found, done, parts = work.found, 0, []
            found.reached[:] = 0
            while done < len(batch.chosen):  # more than once only if very many bags are found
                found.size[0] = 0
                done = kernel(work, corpus, batch, done, array, halt_flag())
                parts.append([column[: found.size[0]].copy() for column in found[:3]])
            which, bags, distances = map(np.concatenate, zip(*parts, strict=True))
            return Near(task.numbers[which], bags, checked(distances), found.reached.copy(), batch.cutoffs)

    return run_one(search, long=len(segment.bags.words) * size > _QUICK_CELLS)


def _allocate(bags: int, k: int, words: int, rows: int, width: int, dimension: int, cells: int) -> Workspace:
    (norms, mass), sizes = np.empty((2, width), np.float32), np.zeros((2, 1), np.int64)
    by_row, by_word = np.zeros((2, words), np.uint32)
    queries, numbers = np.empty((2, 2 * bags + 65_536), np.int64)
    return Workspace(
        allocate_pair(rows, width, rows * width, dimension),
        PackedQuery(aligned(width * (dimension + 1), np.int16), norms, mass, 0, 0.0, 0.0, False),
        CostTable(aligned(cells, np.uint16), by_row, by_word, sizes[0]),
        aligned(bags + BLOCK, np.float32),
        np.empty(max(words, dimension + SINGLES), np.float32),
        Found(queries, numbers, np.empty(len(queries)), sizes[1], np.zeros(STAGES, np.int64)),
        *map(allocate_heap, (bags, SAMPLE, k)),
    )
