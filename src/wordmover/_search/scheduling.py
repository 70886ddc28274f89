"""Dividing a search among threads or an executor."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import TypeVar

import numpy as np

from wordmover._search.exhaustive import choose_exhaustive
from wordmover._search.kernels.entries import SHORT_QUERY
from wordmover._search.planner import run_task
from wordmover._search.task import FoundBags, Queries, Task, has_near_words, near_words
from wordmover._support.arrays import Ints
from wordmover._support.scheduler import Scheduler
from wordmover._transport.bags import sizes_of, slices, take

Output = TypeVar("Output")


def run_search(
    job: Task,
    chosen: Ints,
    scheduler: Scheduler,
    size: int,
    finish: Callable[[Ints, list[FoundBags]], Output],
) -> Iterable[Output]:
    """Search for the chosen bags of a job's queries, about `size` short ones a task.

    `job.cutoffs` and `job.before` have one item for each chosen query. `finish` is called for each task, with
    its queries' positions in `chosen` and with what it found in each view, shard by shard. In a batch it runs
    on the task's thread, so that it overlaps the kernels of the other tasks.
    """
    if not job.views or not len(chosen):
        return []
    if choose_exhaustive(job, chosen):
        job = job._replace(is_exhaustive=True)
    bags = job.queries.bags
    is_long = _is_long(job)
    if len(bags.starts) == 2 and len(bags.words) and job.before is None:
        if not (is_long or scheduler.is_remote):
            return [finish(chosen, run_task(job))]
        shards = [job] if scheduler.is_remote or job.is_exhaustive else _shards(job, scheduler.threads)
        return [finish(chosen, list(chain(*scheduler.map(run_task, shards, long=True))))]
    sizes = sizes_of(bags, chosen)
    work = np.where(sizes > SHORT_QUERY, sizes // 8, sizes > 0)
    fair_share = -(-int(work.sum()) // scheduler.threads)
    size = size * job.tuning.remote_factor if scheduler.is_remote else min(size, fair_share)
    usable = np.flatnonzero(sizes)
    parts = [usable[part] for part in slices(work[usable], size)]

    def task(places: Ints) -> Task:
        bags, used = take(job.queries.bags, chosen[places])
        queries = Queries(bags, job.queries.numbers[used])
        before = None if job.before is None else job.before[places]
        return job._replace(queries=queries, cutoffs=job.cutoffs[places], before=before)

    tasks = map(task, parts)
    if scheduler.is_remote:
        return map(finish, parts, scheduler.map(run_task, tasks))
    both = zip(parts, tasks, strict=True)
    return scheduler.map(lambda pair: finish(pair[0], run_task(pair[1])), both, is_long)


def _is_long(job: Task) -> bool:
    """Whether the search may take long enough to want worker threads."""
    cells = len(job.queries.bags.words) * sum(len(view.segment.bags.words) for view in job.views)
    return cells > job.tuning.long_cells * (job.tuning.one_sided_factor if job.metric.filling else 1)


def _shards(job: Task, threads: int) -> list[Task]:
    """Give each thread a part of the corpus for a lone query. They share its cutoff and its lists."""
    count = min(threads, job.tuning.most_shards)
    view = job.views[0]
    is_short = len(job.queries.bags.words) <= SHORT_QUERY
    if count > 1 and is_short and job.cutoffs[0] == np.inf and has_near_words(view, job.metric):
        job = job._replace(near=near_words(view.segment.vocabulary, job.queries, np.ones(1, bool), threads))
    return [job._replace(shard=(number, count)) for number in range(count)]
