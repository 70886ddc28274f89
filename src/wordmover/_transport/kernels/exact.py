"""Exact distances between bags of vectors, in float64.

A distance depends on the two bags' vectors and masses alone, to the last bit: not on their
numbering, on which comes first, or on what else is in the call.
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.jit import inline, kernel, step
from wordmover._support.scratch import aligned
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import DOUBLES, SIDE_BY_SIDE, load, splat
from wordmover._transport.kernels.solver import solve
from wordmover._transport.kernels.workspace import Workspace, allocate_workspace
from wordmover._transport.metrics import GroundCost

_CACHED_POINTS = 48  # this many points stay in the CPU cache while the other side's points stream past


class Bags(NamedTuple):
    """Bag k is `counts[e]` uses of word `words[e]`, for e from `starts[k]` up to `starts[k + 1]`."""

    starts: Ints
    words: Array  # uint32
    counts32: Singles
    weights: Floats  # by word: the mass of one use, before a bag is scaled to 1
    scales: Floats  # by word: what its vector is multiplied by
    norms: Floats  # by word: the length of that point
    # The words' vectors are in one of these two, and the other has no rows: so one compile serves both.
    vectors32: Singles
    vectors64: Floats
    counts8: Array  # replaces `counts32` in a stored segment, whose byte counts are read in place


class Gathered(NamedTuple):
    """One bag, ready for solving: its pile i has `mass[i]`, and its point is row `rows[i]` of `points`."""

    points: Floats
    rows: Ints
    mass: Floats


class PairWorkspace(NamedTuple):
    """The memory for one pair of bags and their problem.

    Unless `table` is empty, it has the cost from every left word to every right one, and the two sides'
    points are the whole vocabularies.
    """

    solver: Workspace
    left: Gathered
    right: Gathered
    cost: Floats
    table: Floats


def allocate_pair(n: int, m: int, cells: int, dimension: int) -> PairWorkspace:
    """Allocate for n words on the left, m words on the right, and `cells` costs."""
    left, right = (
        Gathered(aligned(size * (dimension + DOUBLES), np.float64), np.empty(size, np.int64), np.empty(size))
        for size in (n, m)
    )
    return PairWorkspace(allocate_workspace(cells, n + m), left, right, np.empty(cells), np.empty(0))


@kernel
def measure_pairs(
    work: PairWorkspace, left: Bags, right: Bags, pairs: Ints, ground: GroundCost, out: Floats, halt: Array
) -> bool:
    """For each row of `pairs`, the distance from a left bag to a right one: `inf` if either is empty.

    If `out` is longer than `pairs`, the rest receives the last pair's flow and potentials. The result
    says whether that problem has the right bag as its rows.
    """
    n = 0
    is_tabled = len(work.table) > 0
    is_flipped = False
    for k in range(len(pairs)):
        if k == 0 or pairs[k, 0] != pairs[k - 1, 0]:
            n = gather_bag(left, pairs[k, 0], work.left, is_tabled)
        m = gather_bag(right, pairs[k, 1], work.right, is_tabled)
        out[k] = np.inf
        if n and m and not simd.is_set(halt):
            out[k], is_flipped = solve_gathered(
                work, n, m, len(right.weights), left.vectors32.shape[1], ground, out[len(pairs) :], halt
            )
    return is_flipped


@inline
def solve_gathered(
    work: PairWorkspace,
    n: int,
    m: int,
    stride: int,
    dimension: int,
    ground: GroundCost,
    details: Floats,
    halt: Array,
) -> tuple[float, bool]:
    """The distance between the gathered bags, and whether they were flipped.

    `stride` is the length of the table's rows, and `details` is as in `solve`.
    """
    x = work.left
    y = work.right
    cost = work.cost[: n * m]
    depth = padded(dimension, DOUBLES)
    # Orient the problem in the same way whichever bag is on the left, so that the distance is symmetric.
    flip = n < m or (n == m and _comes_first(x, y, n, depth))
    if flip:
        x, y, n, m = y, x, m, n
    if len(work.table):
        for i in range(n):
            for j in range(m):
                left, right = (y.rows[j], x.rows[i]) if flip else (x.rows[i], y.rows[j])
                cost[i * m + j] = work.table[np.uint64(left * stride + right)]
    else:
        write_costs(x.points, y.points, n, m, depth, ground, cost, halt)
    if simd.is_set(halt):
        return np.nan, flip
    for i in range(n if ground.order else 0):
        for j in range(m):
            cost[i * m + j] += ground.order * position_gap(i, n, j, m)
    # Equal bags get exactly 0. The simplex could miss that if other costs are below its tolerance.
    if n == m and _are_equal(x.mass, y.mass, cost, n):
        for i in range(n if len(details) else 0):
            details[i * (n + 1)] = x.mass[i]
        return 0.0, flip
    return solve(work.solver, x.mass[:n], y.mass[:m], cost, details, halt)[0], flip


@inline
def position_gap(i: int, n: int, j: int, m: int) -> float:
    """Return the gap between the relative positions of word i of n and word j of m."""
    return abs((2 * i + 1) * m - (2 * j + 1) * n) * (0.5 / (n * m))


@inline
def _are_equal(a: Floats, b: Floats, cost: Floats, count: int) -> bool:
    """Return whether each pile i costs 0 to pile i of the other bag, and has its mass up to rounding."""
    rounding = count * 2.0**-51
    for i in range(count):
        if cost[i * (count + 1)] != 0 or abs(a[i] - b[i]) > rounding * min(a[i], b[i]):
            return False
    return True


@kernel
def fill_costs(
    x: Floats, y: Floats, n: int, m: int, depth: int, ground: GroundCost, cost: Floats, halt: Array
) -> None:
    write_costs(x, y, n, m, depth, ground, cost, halt)


@inline
def count_at(bags: Bags, entry: int) -> float:
    return np.float64(bags.counts8[entry] if len(bags.counts8) else bags.counts32[entry])


@inline
def mass_at(bags: Bags, entry: int) -> float:
    """Return an entry's mass, before its bag is normalised to a total of 1."""
    mass: float = count_at(bags, entry) * bags.weights[bags.words[entry]]
    return mass


@step
def gather_bag(bags: Bags, bag: int, side: Gathered, is_tabled: bool) -> int:
    """Write out a bag's points and masses, and return how many there are."""
    start, count = bags.starts[bag], bags.starts[bag + 1] - bags.starts[bag]
    dimension = bags.vectors32.shape[1]
    total = 0.0
    depth = padded(dimension, DOUBLES)
    for i in range(count):
        word = bags.words[start + i]
        side.mass[i] = mass_at(bags, start + i)
        total += side.mass[i]
        side.rows[i] = np.int64(word) if is_tabled else i
        if not is_tabled:
            write_point(bags, np.int64(word), side.points[i * depth :])
    for i in range(count):
        side.mass[i] /= total
    return int(count)


@step
def write_point(bags: Bags, word: int | np.int64, point: Floats) -> None:
    dimension = bags.vectors32.shape[1]
    scale = bags.scales[word]
    simd.store(point, padded(dimension, DOUBLES) - DOUBLES, splat(0.0))
    if len(bags.vectors64):
        for k in range(dimension):
            point[k] = bags.vectors64[word, k] * scale
    else:
        for k in range(dimension):
            point[k] = bags.vectors32[word, k] * scale


@inline
def _comes_first(x: Gathered, y: Gathered, count: int, depth: int) -> bool:
    """An order on bags of one size, which makes the distance symmetric to the last bit."""
    for i in range(count):
        p, q = x.points[x.rows[i] * depth :], y.points[y.rows[i] * depth :]
        for k in range(depth):
            if p[k] != q[k]:
                return bool(p[k] < q[k])
    for at in range(count):
        if x.mass[at] != y.mass[at]:
            return bool(x.mass[at] < y.mass[at])
    return False


@step
def write_costs(
    x: Floats, y: Floats, n: int, m: int, depth: int, ground: GroundCost, cost: Floats, halt: Array
) -> None:
    """The costs from n points to m. They are left unfinished if `halt` is set.

    Working from differences keeps small costs accurate, and puts equal points at exactly 0.
    Blocks of 3 × 3 reuse each load, and wide registers hold two blocks. At an edge the last point repeats.
    """
    zero = simd.joined((splat(0.0), splat(0.0)))
    last = n - 1
    second = 3 * (SIDE_BY_SIDE - 1)
    for first in range(0, m, _CACHED_POINTS):
        for i in range(0, n, 3 * SIDE_BY_SIDE):
            if simd.is_set(halt):
                return
            rows0 = i, min(i + second, last)
            rows1 = min(i + 1, last), min(i + second + 1, last)
            rows2 = min(i + 2, last), min(i + second + 2, last)
            for j0 in range(first, min(first + _CACHED_POINTS, m), 3):
                columns = j0, j1, j2 = j0, min(j0 + 1, m - 1), min(j0 + 2, m - 1)
                sums0 = sums1 = sums2 = (zero, zero, zero)
                for k in range(0, depth, DOUBLES):
                    ys = (
                        _both(y, (j0, j0), depth, k),
                        _both(y, (j1, j1), depth, k),
                        _both(y, (j2, j2), depth, k),
                    )
                    sums0 = _add_squares(sums0, _both(x, rows0, depth, k), ys)
                    sums1 = _add_squares(sums1, _both(x, rows1, depth, k), ys)
                    sums2 = _add_squares(sums2, _both(x, rows2, depth, k), ys)
                _put_totals(cost, m, rows0, columns, sums0)
                _put_totals(cost, m, rows1, columns, sums1)
                _put_totals(cost, m, rows2, columns, sums2)
    for at in range(n * m):
        cost[at] = _cost_of(cost[at], ground)


@inline
def cost_between(x: Floats, y: Floats, depth: int, ground: GroundCost) -> float:
    """Return the cost between two points, bit-identical to what `write_costs` gives."""
    squares = splat(0.0)
    for k in range(0, depth, DOUBLES):
        gap = load(x, k) - load(y, k)
        squares = simd.multiply_add(gap, gap, squares)
    return _cost_of(simd.total(squares), ground)


@inline
def _cost_of(square: float, ground: GroundCost) -> float:
    return min(ground.scale * (square if ground.squared else math.sqrt(square)), ground.cap)


@inline
def _add_squares(sums: simd.Vectors, x: simd.Vector, ys: simd.Vectors) -> simd.Vectors:
    d0, d1, d2 = x - ys[0], x - ys[1], x - ys[2]
    return (
        simd.multiply_add(d0, d0, sums[0]),
        simd.multiply_add(d1, d1, sums[1]),
        simd.multiply_add(d2, d2, sums[2]),
    )


@inline
def _both(points: Floats, rows: tuple[int, int], depth: int, k: int) -> simd.Vector:
    return simd.joined((load(points, rows[0] * depth + k), load(points, rows[1] * depth + k)))


@inline
def _put_totals(
    cost: Floats, m: int, rows: tuple[int, int], columns: tuple[int, ...], sums: simd.Vectors
) -> None:
    for at in range(3):
        first, second = np.uint64(rows[0] * m + columns[at]), np.uint64(rows[1] * m + columns[at])
        cost[first], cost[second] = simd.joined_totals(sums[at])
