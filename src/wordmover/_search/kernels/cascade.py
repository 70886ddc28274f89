"""The exact search of one segment: best first, through ever dearer bounds.

Every candidate waits in one queue under the best lower bound known for it. The first in the queue goes
through its next stage and returns, and the last stage is the exact solve. The search ends when the first
bound passes the k-th best distance. So a stage runs only on bags that the stages before cannot exclude.

Bounds are shares of the greatest possible cost, and are trusted only to `MARGIN`.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from wordmover._search.kernels.codes import Probe, Sketch
from wordmover._search.kernels.heap import Heap, pop, push
from wordmover._search.kernels.levels import MARGIN, TOP_LEVEL, fill_levels
from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import Duals, mean_slack, sinkhorn, tighten
from wordmover._transport.kernels.exact import Bags, Bench, lay_out, pose
from wordmover._transport.kernels.simd import SINGLES, load, splat, store
from wordmover._transport.kernels.solver import solve

RELAXED, DUAL_STEP, ROUGH_SINKHORN, FINE_SINKHORN, SOLVE = range(5)
STAGES = 5
BLOCK = 32
_SMALL_CELLS = 500  # such a problem is solved about as fast as it is bounded finely
SAMPLE = 512  # first bounds from which we judge how far to move the frontier


class Candidates(NamedTuple):
    bounds: Singles  # by bag: the first bound, padded with inf to a multiple of `BLOCK`
    copies: Array  # by bag: how many texts that may be hits have it
    table: Array  # every word's levels; or empty, and then they are computed bag by bag
    levels: Array  # room for one bag's
    queue: Heap
    sample: Heap


class Findings(NamedTuple):
    best: Heap  # minus the k least distances; no room means that there is no k
    bags: Ints  # those solved
    distances: Floats
    reached: Ints  # by stage: how many texts got there


@kernel
def search(
    bench: Bench,
    bags: Bags,
    sketch: Sketch,
    queries: Bags,
    query: int,
    probe: Probe,
    candidates: Candidates,
    cutoff: float,
    findings: Findings,
    halt: Array,
) -> int:
    """Solve every bag that may be among the k nearest within `cutoff`, and return how many that was."""
    queue, duals, per_distance = candidates.queue, bench.work.duals, 0.5 / probe.reach
    is_tabled = len(bench.table) > 0
    m = lay_out(queries, query, bench.right, is_tabled)
    waiting = solved = ranked = sampled = int(np.int64(0))  # a literal 0 would compile each step twice
    # Bags join the queue only when its first bound passes the frontier, about twice as many each time.
    k, count, frontier = len(findings.best.keys), len(candidates.copies), np.float32(-1)
    stride = 1 + count // SAMPLE
    for bag in range(0, count if k else 0, stride):
        sampled = push(candidates.sample, sampled, float(np.float64(candidates.bounds[bag])), bag)
    leap = k // stride
    while not simd.is_set(halt):
        limit = np.float32(min(cutoff * per_distance, 1.0) + MARGIN)
        if frontier < limit and not (waiting and queue.keys[0] <= frontier):
            for _ in range(min(leap, sampled)):
                sampled = pop(candidates.sample, sampled)
            above, frontier = (
                frontier,
                min(np.float32(candidates.sample.keys[0]), limit) if sampled else limit,
            )
            waiting = _admit(
                bags, probe, sketch, candidates, above, frontier, limit, waiting, findings.reached
            )
            leap = min(max(2 * leap, 1), SAMPLE // 8)
            continue
        if not waiting or queue.keys[0] > limit:
            break
        bound, (bag, stage) = queue.keys[0], divmod(queue.items[0], STAGES)
        waiting = pop(queue, waiting)
        findings.reached[stage] += candidates.copies[bag]
        if stage < SOLVE:
            following = stage + 1
            n = _load_problem(bags, sketch, probe, candidates, bag, duals)
            if stage == ROUGH_SINKHORN and n * m < _SMALL_CELLS:
                following = SOLVE
            bound = max(bound, _dual_bound(duals, n, m, stage, limit))
            if bound <= limit:
                waiting = push(queue, waiting, bound, bag * STAGES + following)
            continue
        n = lay_out(bags, bag, bench.left, is_tabled)
        a, b, cost = pose(bench, n, m, bags.narrow.shape[1], probe.rotate)
        found = solve(bench.work, a, b, cost, cost[:0], halt)[0]
        findings.bags[solved], findings.distances[solved] = bag, found
        solved += 1
        ranked, cutoff = _rank(findings.best, ranked, found, candidates.copies[bag], cutoff)
    return solved


@step
def _admit(
    bags: Bags,
    probe: Probe,
    sketch: Sketch,
    candidates: Candidates,
    above: np.float32,
    up_to: np.float32,
    limit: np.float32,
    waiting: int,
    reached: Ints,
) -> int:
    """Queue the bags whose first bound is in a range, under the relaxed bound from the query's side."""
    bounds, width = candidates.bounds, len(probe.mass)
    for start in range(0, len(bounds), BLOCK):
        marks = 0
        for at in range(0, BLOCK, SINGLES):
            marks |= simd.between(load(bounds, start + at), splat(above), splat(up_to)) << at
        while marks:
            bag, marks = start + trailing_zeros(marks), marks & (marks - 1)
            if not candidates.copies[bag]:
                continue
            reached[RELAXED] += candidates.copies[bag]
            words, levels = _levels_of(bags, sketch, probe, candidates, bag)
            total = splat(np.float32(0))
            for j in range(0, width, SINGLES):
                lowest = splat(np.float32(TOP_LEVEL))
                for i in range(len(words)):
                    lowest = simd.minimum(
                        lowest, simd.load_levels(levels, _row(candidates, words, i) * width + j)
                    )
                total = simd.multiply_add(lowest, load(probe.mass, j), total)
            # float32 sums drift with their length.
            bound = max(bounds[bag], simd.total(total) * (1 - width * 2.0**-26) / TOP_LEVEL)
            if bound <= limit:
                waiting = push(candidates.queue, waiting, bound, bag * STAGES + DUAL_STEP)
    return waiting


@inline
def _levels_of(
    bags: Bags, sketch: Sketch, probe: Probe, candidates: Candidates, bag: int
) -> tuple[Array, Array]:
    """A bag's words, and the array in which `_row` finds their levels."""
    words = bags.words[bags.starts[bag] : bags.starts[bag + 1]]
    if len(candidates.table):
        return words, candidates.table
    fill_levels(sketch, probe, words, candidates.levels)
    return words, candidates.levels


@inline
def _row(candidates: Candidates, words: Array, i: int) -> int:
    return np.int64(words[i]) if len(candidates.table) else i  # type: ignore[return-value]


@step
def _load_problem(
    bags: Bags, sketch: Sketch, probe: Probe, candidates: Candidates, bag: int, duals: Duals
) -> int:
    """Give `duals` the bag as rows and the query as columns, with v at each column's least cost."""
    words, levels = _levels_of(bags, sketch, probe, candidates, bag)
    width, counts, scale = len(probe.mass), bags.counts[bags.starts[bag] :], splat(np.float32(1 / TOP_LEVEL))
    for j in range(0, width, SINGLES):
        store(duals.b, j, load(probe.mass, j))
        store(duals.v, j, splat(np.float32(1)))
    for i in range(len(words)):
        duals.a[i] = counts[i] * bags.weights[words[i]] / sketch.totals[bag]
        row = _row(candidates, words, i) * width
        for j in range(0, width, SINGLES):
            cost = simd.load_levels(levels, row + j) * scale
            store(duals.cost, i * width + j, cost)
            store(duals.v, j, simd.minimum(cost, load(duals.v, j)))
    return len(words)


@step
def _dual_bound(duals: Duals, n: int, m: int, stage: int, limit: np.float32) -> float:
    if n > m:  # the longer side's nearest costs are the better start
        for j in range(m):
            duals.v[j] = 0
    bound = tighten(duals, n, m)
    if stage == DUAL_STEP:
        return bound
    temperature = 0.15 * mean_slack(duals, n, m)
    for _ in range(3 if stage == FINE_SINKHORN else 1):
        sinkhorn(duals, n, m, temperature, 4 if stage == FINE_SINKHORN else 3)
        bound = max(bound, tighten(duals, n, m))
        temperature *= 0.4
        if bound > limit:
            break
    return bound


@inline
def _rank(best: Heap, size: int, found: float, copies: int, cutoff: float) -> tuple[int, float]:
    """Count a distance among the k least. Return how many there are, and the new cutoff."""
    k = len(best.keys)
    for _ in range(min(k, copies)):
        if size == k:
            if not found < -best.keys[0]:
                break
            size = pop(best, size)
        size = push(best, size, -found, size)
    return size, min(cutoff, -best.keys[0]) if k and size == k else cutoff
