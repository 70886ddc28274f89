"""Lower bounds from potentials, in float32.

Any column potentials v give a valid bound: with `u[i] = min(cost[i] - v)`, and v then tightened
in the same way, `a·u + b·v` is at most the optimum. So v may come from as rough a method as we like.
From v = 0 this is the relaxed bound plus a dual step; Sinkhorn's scaling then finds a better v.
The simplex starts from these potentials too.

Costs lie in [0, 1]. Rows are padded to a multiple of 8, with columns that have no mass and any cost in that
range.
"""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Singles
from wordmover._support.jit import inline, step
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.simd import SINGLES, load, splat, store

# Sinkhorn's scalings are clamped between these two, so that nothing overflows.
_HUGE = np.float32(2.0**30)
_TINY = np.float32(2.0**-30)


class Duals(NamedTuple):
    cost: Singles
    gibbs: Singles  # exp(-reduced cost / temperature)
    a: Singles
    b: Singles
    u: Singles
    v: Singles
    column_scale: Singles
    sums: Singles


@inline
def padded(count: int, lanes: int) -> int:
    """Round `count` up to a multiple of `lanes`, which must be a power of 2."""
    return (count + lanes - 1) & -lanes


@step
def tighten(duals: Duals, n: int, m: int) -> float:
    """Make (u, v) feasible and tight, starting from v, and return their bound."""
    cost, u, v, lowest = duals.cost, duals.u, duals.v, duals.sums
    width = padded(m, SINGLES)
    bound = 0.0
    for j in range(m, width):
        v[j] = -_HUGE
    for j in range(0, width, SINGLES):
        store(lowest, j, splat(_HUGE))
    for i in range(0, n, 4):
        rows = _four_rows(i, n, width)
        huge = splat(_HUGE)
        best = (huge, huge, huge, huge)
        for j in range(0, width, SINGLES):
            costs = _load_four(cost, rows, j)
            column = load(v, j)
            best = (
                simd.minimum(best[0], costs[0] - column),
                simd.minimum(best[1], costs[1] - column),
                simd.minimum(best[2], costs[2] - column),
                simd.minimum(best[3], costs[3] - column),
            )
        u0, u1, u2, u3 = simd.least(best[0]), simd.least(best[1]), simd.least(best[2]), simd.least(best[3])
        u[i], u[i + 1], u[i + 2], u[i + 3] = u0, u1, u2, u3
        for j in range(0, width, SINGLES):
            costs = _load_four(cost, rows, j)
            low = simd.minimum(costs[0] - splat(u0), costs[1] - splat(u1))
            high = simd.minimum(costs[2] - splat(u2), costs[3] - splat(u3))
            store(lowest, j, simd.minimum(load(lowest, j), simd.minimum(low, high)))
    for i in range(n):
        bound += np.float64(duals.a[i]) * u[i]
    for j in range(m):
        v[j] = lowest[j]
        bound += np.float64(duals.b[j]) * v[j]
    return bound


@step
def mean_slack(duals: Duals, n: int, m: int) -> float:
    """Return the mass-weighted mean reduced cost of a sample of rows. It sets Sinkhorn's temperature."""
    width = padded(m, SINGLES)
    rows = range(0, n, 1 + n // 16)
    sums = splat(np.float32(0))
    for i in rows:
        row = splat(duals.u[i])
        for j in range(0, width, SINGLES):
            reduced = load(duals.cost, i * width + j) - row - load(duals.v, j)
            sums = simd.multiply_add(reduced, load(duals.b, j), sums)
    slack: float = max(simd.total(sums) / len(rows), 1e-7)
    return slack


@step
def sinkhorn(duals: Duals, n: int, m: int, temperature: float, rounds: int) -> None:
    """Improve a tight v by rounds of Sinkhorn's scaling. `tighten` must follow."""
    gibbs, scale, sums = duals.gibbs, duals.column_scale, duals.sums
    width = padded(m, SINGLES)
    zero = splat(np.float32(0))
    rate = splat(np.float32(-1 / temperature))
    floor = splat(np.float32(-40))
    for i in range(n):
        row = splat(duals.u[i])
        for j in range(0, width, SINGLES):
            reduced = load(duals.cost, i * width + j) - row - load(duals.v, j)
            store(gibbs, i * width + j, simd.rough_exp2(simd.maximum(reduced * rate, floor)))
    for j in range(0, width, SINGLES):
        store(scale, j, splat(np.float32(1)))
    for i in range(n, n + 3):
        duals.a[i] = 0
    for _ in range(rounds):
        for j in range(0, width, SINGLES):
            store(sums, j, zero)
        for i in range(0, n, 4):
            _scale_four_rows(duals, i, n, width)
        for j in range(0, width, SINGLES):
            balanced = load(duals.b, j) / load(sums, j)
            # Over-relaxation with an exponent of 1.5 needs about half as many rounds.
            overshot = balanced * simd.sqrt(balanced / load(scale, j))
            store(scale, j, simd.minimum(simd.maximum(overshot, splat(_TINY)), splat(_HUGE)))
    heat = splat(np.float32(temperature))
    for j in range(0, width, SINGLES):
        store(duals.v, j, simd.multiply_add(simd.rough_log2(load(scale, j)), heat, load(duals.v, j)))


@inline
def _scale_four_rows(duals: Duals, i: int, n: int, width: int) -> None:
    """Scale rows to their masses, and add them to the column sums. Rows past n have no mass."""
    rows = _four_rows(i, n, width)
    a = duals.a
    dot0 = dot1 = dot2 = dot3 = splat(np.float32(0))
    for j in range(0, width, SINGLES):
        gibbs = _load_four(duals.gibbs, rows, j)
        scale = load(duals.column_scale, j)
        dot0, dot1 = simd.multiply_add(gibbs[0], scale, dot0), simd.multiply_add(gibbs[1], scale, dot1)
        dot2, dot3 = simd.multiply_add(gibbs[2], scale, dot2), simd.multiply_add(gibbs[3], scale, dot3)
    row0, row1 = splat(a[i] / simd.total(dot0)), splat(a[i + 1] / simd.total(dot1))
    row2, row3 = splat(a[i + 2] / simd.total(dot2)), splat(a[i + 3] / simd.total(dot3))
    for j in range(0, width, SINGLES):
        gibbs = _load_four(duals.gibbs, rows, j)
        sums = simd.multiply_add(gibbs[1], row1, simd.multiply_add(gibbs[0], row0, load(duals.sums, j)))
        store(duals.sums, j, simd.multiply_add(gibbs[3], row3, simd.multiply_add(gibbs[2], row2, sums)))


@inline
def _four_rows(i: int, n: int, width: int) -> tuple[int, ...]:
    """Return the offsets of four rows from i, repeating the last row at the end of the matrix.

    Working on four rows at once hides the latency of each.
    """
    return i * width, min(i + 1, n - 1) * width, min(i + 2, n - 1) * width, min(i + 3, n - 1) * width


@inline
def _load_four(matrix: Singles, rows: tuple[int, ...], j: int) -> simd.Vectors:
    a, b, c, d = rows
    return load(matrix, a + j), load(matrix, b + j), load(matrix, c + j), load(matrix, d + j)
