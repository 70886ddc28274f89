"""Exact distances between bags of vectors, in float64.

A distance depends on the two bags' vectors and masses alone, to the last bit: not on their
numbering, on which comes first, or on what else is in the call.
"""

import math
from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints, Singles
from wordmover._support.jit import inline, kernel, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.simd import DOUBLES, load, splat
from wordmover._transport.kernels.solver import solve
from wordmover._transport.kernels.workspace import Workspace, aligned, workspace

_CACHED_POINTS = 48  # so many stay in the processor's cache while all the others pass


class Bags(NamedTuple):
    """Bag k is `counts[e]` uses of word `words[e]`, for e from `starts[k]` up to `starts[k + 1]`."""

    starts: Ints
    words: Array  # uint32
    counts: Singles
    weights: Floats  # by word: the mass of one use, before a bag is scaled to 1
    scales: Floats  # by word: what its vector is multiplied by
    # The words' vectors are in one of these two, and the other has no rows: so one compile serves both.
    narrow: Singles
    wide: Floats


class Side(NamedTuple):
    """One bag, laid out for solving: its pile i has `mass[i]`, and stands at row `rows[i]` of `points`."""

    points: Floats
    rows: Ints
    mass: Floats


class Bench(NamedTuple):
    """Room for one pair of bags and their problem.

    Unless `table` is empty, it has the cost from every left word to every right one, and the sides'
    points are the whole vocabularies.
    """

    work: Workspace
    left: Side
    right: Side
    cost: Floats
    table: Floats


def bench(n: int, m: int, cells: int, dimension: int) -> Bench:
    """Room for up to n words on the left, m on the right, and so many costs."""
    left, right = (
        Side(aligned(size * (dimension + DOUBLES), np.float64), np.empty(size, np.int64), np.empty(size))
        for size in (n, m)
    )
    return Bench(workspace(cells, n + m), left, right, np.empty(cells), np.empty((0, 0)))


@kernel
def measure_pairs(
    bench: Bench, left: Bags, right: Bags, pairs: Ints, rotate: bool, distances: Floats, halt: Array
) -> None:
    """For each row of `pairs`, the distance from a left bag to a right one: `inf` if either is empty."""
    n, is_tabled = 0, len(bench.table) > 0
    for k in range(len(pairs)):
        if k == 0 or pairs[k, 0] != pairs[k - 1, 0]:
            n = lay_out(left, pairs[k, 0], bench.left, is_tabled)
        m = lay_out(right, pairs[k, 1], bench.right, is_tabled)
        if n and m and not simd.is_set(halt):
            a, b, cost = pose(bench, n, m, left.narrow.shape[1], rotate)
            distances[k] = solve(bench.work, a, b, cost, cost[:0], halt)[0]
        else:
            distances[k] = np.inf


@step
def pose(bench: Bench, n: int, m: int, dimension: int, rotate: bool) -> tuple[Floats, Floats, Floats]:
    """The masses and costs of the two bags that are laid out, the same whichever is on the left."""
    x, y, cost, depth = bench.left, bench.right, bench.cost[: n * m], padded(dimension, DOUBLES)
    flip = n < m or (n == m and _comes_first(x, y, n, depth))
    if flip:
        x, y, n, m = y, x, m, n
    if len(bench.table):
        for i in range(n):
            for j in range(m):
                left, right = (y.rows[j], x.rows[i]) if flip else (x.rows[i], y.rows[j])
                cost[i * m + j] = bench.table[left, right]
    else:
        _fill_costs(x.points, y.points, n, m, depth, rotate, cost)
    if n == m and _are_equal(x.mass, y.mass, cost, n):  # exactly 0, even beside costs below the tolerance
        return x.mass[:1], x.mass[:1], cost[:1]
    return x.mass[:n], y.mass[:m], cost


@inline
def _are_equal(a: Floats, b: Floats, cost: Floats, count: int) -> bool:
    """Whether each pile stands on its counterpart, with the same mass but for the rounding of a total."""
    rounding = count * 2.0**-51
    for i in range(count):
        if cost[i * (count + 1)] != 0 or abs(a[i] - b[i]) > rounding * min(a[i], b[i]):
            return False
    return True


@kernel
def fill_costs(x: Floats, y: Floats, n: int, m: int, depth: int, rotate: bool, cost: Floats) -> None:
    _fill_costs(x, y, n, m, depth, rotate, cost)


@step
def lay_out(bags: Bags, bag: int, side: Side, is_tabled: bool) -> int:
    """Write out a bag's points and masses, and return how many there are."""
    start, count = bags.starts[bag], bags.starts[bag + 1] - bags.starts[bag]
    dimension, total = bags.narrow.shape[1], 0.0
    depth = padded(dimension, DOUBLES)
    for i in range(count):
        word = bags.words[start + i]
        side.mass[i] = bags.counts[start + i] * bags.weights[word]
        total += side.mass[i]
        side.rows[i] = np.int64(word) if is_tabled else i
        if is_tabled:
            continue
        point, scale = side.points[i * depth :], bags.scales[word]
        simd.store(point, depth - DOUBLES, splat(0.0))
        if len(bags.wide):
            for k in range(dimension):
                point[k] = bags.wide[word, k] * scale
        else:
            for k in range(dimension):
                point[k] = bags.narrow[word, k] * scale
    for i in range(count):
        side.mass[i] /= total
    return int(count)


@inline
def _comes_first(x: Side, y: Side, count: int, depth: int) -> bool:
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
def _fill_costs(x: Floats, y: Floats, n: int, m: int, depth: int, rotate: bool, cost: Floats) -> None:
    """The distances from n points to m; or with `rotate`, half their squares: 1 - cos for unit vectors.

    Working from differences keeps small costs accurate, and puts equal points at exactly 0.
    Blocks of 3 × 3 reuse each load; at an edge they repeat the last point.
    """
    zero = splat(0.0)
    for first in range(0, m, _CACHED_POINTS):
        for i0 in range(0, n, 3):
            i1, i2 = min(i0 + 1, n - 1), min(i0 + 2, n - 1)
            for j0 in range(first, min(first + _CACHED_POINTS, m), 3):
                j1, j2 = min(j0 + 1, m - 1), min(j0 + 2, m - 1)
                sums0 = sums1 = sums2 = (zero, zero, zero)
                for k in range(0, depth, DOUBLES):
                    ys = load(y, j0 * depth + k), load(y, j1 * depth + k), load(y, j2 * depth + k)
                    sums0 = _add_squares(sums0, load(x, i0 * depth + k), ys)
                    sums1 = _add_squares(sums1, load(x, i1 * depth + k), ys)
                    sums2 = _add_squares(sums2, load(x, i2 * depth + k), ys)
                _put_totals(cost[i0 * m :], j0, j1, j2, sums0)
                _put_totals(cost[i1 * m :], j0, j1, j2, sums1)
                _put_totals(cost[i2 * m :], j0, j1, j2, sums2)
    for at in range(n * m):
        cost[at] = min(0.5 * cost[at], 2.0) if rotate else math.sqrt(cost[at])


@inline
def _add_squares(sums: simd.Vectors, x: simd.Vector, ys: simd.Vectors) -> simd.Vectors:
    d0, d1, d2 = x - ys[0], x - ys[1], x - ys[2]
    return (
        simd.multiply_add(d0, d0, sums[0]),
        simd.multiply_add(d1, d1, sums[1]),
        simd.multiply_add(d2, d2, sums[2]),
    )


@inline
def _put_totals(row: Floats, j0: int, j1: int, j2: int, sums: simd.Vectors) -> None:
    row[j0], row[j1], row[j2] = simd.total(sums[0]), simd.total(sums[1]), simd.total(sums[2])
