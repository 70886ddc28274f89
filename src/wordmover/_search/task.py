"""One task of a search: a batch of queries against one segment, in one kernel call."""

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
from wordmover._transport.bags import Bags, checked, refrozen, shared_dimension, sizes_of, slices, take
from wordmover._transport.kernels.exact import allocate_pair
from wordmover._transport.kernels.simd import SINGLES
from wordmover._transport.metrics import Metric

# Query words in one task. A remote task is larger, to be worth its journey.
_LOCAL_WORDS, _REMOTE_WORDS = 200, 2_000
_TABLE_BYTES = 400_000_000  # a longer query computes its costs again for each bag
_QUICK_CELLS = 20_000_000  # a search that could meet more costs than this runs where Ctrl-C can stop it
_FIRST_STAGES = {"rwmd": search_by_rwmd, "wcd": search_by_wcd}


class Group(NamedTuple):
    """A task's worth of queries. The caller knows the bag `chosen[q]` as `numbers[q]`."""

    numbers: Ints
    bags: Bags
    chosen: Ints


class Task(NamedTuple):
    view: View
    group: Group
    metric: Metric
    k: int | None
    cutoffs: Floats
    firsts: Ints  # for each query, the first bag that may be a hit


class Near(NamedTuple):
    """Bags near the queries of a task, by their `numbers`, and how many texts reached each stage."""

    queries: Ints
    bags: Ints
    distances: Floats
    reached: Ints
    cutoffs: Floats  # the task's, lowered to each query's k-th best distance


def query_groups(bags: Bags, chosen: Ints, scheduler: Scheduler) -> list[Group]:
    """Divide the chosen bags, none of them empty, among tasks."""
    parts = slices(sizes_of(bags, chosen), _REMOTE_WORDS if scheduler.is_remote else _LOCAL_WORDS)
    groups = [chosen[part] for part in parts if part.stop]
    if scheduler.is_remote:
        return [Group(some, take(bags, some)[0], np.arange(len(some))) for some in groups]
    return [Group(some, bags, some) for some in groups]


def run_task(task: Task) -> Near:
    segment, (numbers, queries, chosen) = task.view.segment, task.group
    sizes = sizes_of(queries, chosen).tolist()
    check_problem(segment.longest, max(sizes))
    k = task.k if task.k and task.k <= len(task.view.members) else 0
    batch = Batch(refrozen(queries), chosen, task.firsts, task.cutoffs.copy(), k, task.metric.cost)
    name = next(name for name in task.metric.bounds if name in segment.first_stages)
    words, width = len(segment.bags.weights), round_up(max(sizes), SINGLES)
    cells = max(min(words * width, _TABLE_BYTES // 2), 64 * width, segment.longest * width)
    needs = (
        len(task.view.copies),
        k,
        words,
        segment.longest,
        width,
        shared_dimension(segment.bags, queries),
        cells,
    )

    def search() -> Near:
        with Borrowed(_allocate, *needs) as work:
            found, done, parts = work.found, 0, []
            found.reached[:] = 0
            while done < len(chosen):  # more than once only if very many bags are found
                found.size[0] = 0
                done = _FIRST_STAGES[name](
                    work, task.view.corpus, batch, done, segment.first_stages[name], halt_flag()
                )
                parts.append([array[: found.size[0]].copy() for array in found[:3]])
            which, bags, distances = map(np.concatenate, zip(*parts, strict=True))
            return Near(numbers[which], bags, checked(distances), found.reached.copy(), batch.cutoffs)

    return run_one(search, long=len(segment.bags.words) * max(sizes) > _QUICK_CELLS)


def _allocate(
    bags: int, k: int, words: int, longest: int, width: int, dimension: int, cells: int
) -> Workspace:
    lanes = np.empty((2, width), np.float32)
    size, found = np.zeros((2, 1), np.int64), 2 * bags + 65_536
    return Workspace(
        allocate_pair(longest, width, longest * width, dimension),
        PackedQuery(aligned(width * (dimension + 1), np.int16), lanes[0], lanes[1], 0, 0.0, 0.0, False),
        CostTable(aligned(cells, np.uint16), np.empty(words, np.uint32), np.zeros(words, np.uint32), size[0]),
        aligned(bags + BLOCK, np.float32),
        np.empty(max(words, dimension + SINGLES), np.float32),
        allocate_heap(bags),
        allocate_heap(SAMPLE),
        allocate_heap(k),
        Found(
            np.empty(found, np.int64),
            np.empty(found, np.int64),
            np.empty(found),
            size[1],
            np.zeros(STAGES, np.int64),
        ),
    )
