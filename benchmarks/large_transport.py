"""Large transport problems, beside POT and SciPy. Every side has one thread. Linux only.

python benchmarks/large_transport.py [--only peers growth million dimensions line]
"""

import argparse
import multiprocessing
from math import isqrt

import numpy as np
from common import alone, best_of, header, one_thread, peak_megabytes, row, timed

import wordmover as wm

COSTS = "euclidean", "sqeuclidean"


def uniform(random, count):
    return random.random((count, 2)), None


def clustered(random, count):
    """Each side has its own ten Gaussian clusters."""
    return random.random((10, 2))[random.integers(10, size=count)] + random.normal(0, 0.03, (count, 2)), None


def grid(random, count):
    """Both sides have the same places, and random masses, as two noisy pictures do."""
    side = isqrt(count)
    return np.indices((side, side)).reshape(2, -1).T / side, random.uniform(0.1, 1, side * side)


def slanted(random, count):
    """Points on one line in the plane, for which the Euclidean cost has countless optimal plans."""
    return random.random((count, 1)) * [0.6, 0.8] + [0.3, 0.1], None


def gaussian(random, count):
    return random.standard_normal((count, 384)), None


def problem(kind, count):
    random = np.random.default_rng(0)
    sides = [wm.Piles(*kind(random, count)) for _ in range(2)]
    return [wm.Piles(side.points, side.mass / side.mass.sum()) for side in sides]


def ours(kind, count, cost):
    one_thread()
    wm.move(*problem(kind, 2500), cost=cost)  # loads the kernels
    seconds, plan = timed(wm.move, *problem(kind, count), cost=cost)
    return seconds, plan.cost, peak_megabytes()


def pot(kind, count, cost, is_lazy):
    import ot

    one_thread()
    a, b = problem(kind, count)
    if is_lazy:
        options = {"metric": cost, "numItermax": 10**10, "return_matrix": False}
        return timed(ot.lp.emd2_lazy, a.points, b.points, a.mass, b.mass, **options)
    return timed(lambda: ot.emd2(a.mass, b.mass, ot.dist(a.points, b.points, cost), numItermax=10**10))


def race(kind, count, cost):
    """Only POT's faster solver counts, so the lazy one is stopped once it has lost to the dense one."""
    (seconds, value, _), (dense, expected) = (
        alone(ours, kind, count, cost),
        alone(pot, kind, count, cost, False),
    )
    np.testing.assert_allclose(value, expected, rtol=1e-6)  # ot.dist loses half the digits near 0
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(pot, (kind, 100, cost, True))  # imports
        (pending := pool.apply_async(pot, (kind, count, cost, True))).wait(dense + 1)
        lazy = pending.get()[0] if pending.ready() else np.inf
    row(kind.__name__, cost, seconds, dense, lazy if lazy < np.inf else "slower", min(dense, lazy) / seconds)


def peers():
    header("10,000 a side", "Cost", "wordmover, s", "POT, dense", "POT, lazy", "Ratio")
    for kind in (uniform, clustered, grid):
        for cost in COSTS:
            race(kind, 10_000, cost)


def dimensions():
    header("10,000 a side in 384 dimensions", "Cost", "wordmover, s", "POT, dense", "POT, lazy", "Ratio")
    race(gaussian, 10_000, "euclidean")


def growth():
    header("Points", "Cost", "30,000 a side, s", "100,000, s", "Its peak, MB")
    for kind in (uniform, clustered, grid, slanted):
        for cost in COSTS:
            seconds, _, peak = alone(ours, kind, 100_000, cost)
            row(kind.__name__, cost, alone(ours, kind, 30_000, cost)[0], seconds, peak)


def million():
    header("A million a side", "Cost", "Seconds", "Peak, MB")
    row("uniform", "sqeuclidean", *alone(ours, uniform, 1_000_000, "sqeuclidean")[::2])


def line():
    from scipy.stats import wasserstein_distance

    x, y = np.random.default_rng(0).standard_normal((2, 1_000_000))
    (seconds, plan), (theirs, value) = best_of(
        3, lambda: wm.move(wm.Piles(x), wm.Piles(y)), lambda: wasserstein_distance(x, y)
    )
    np.testing.assert_allclose(plan.cost, value, rtol=1e-9)
    header("On a line", "wordmover, s", "SciPy", "Times its time")
    row("A million a side", seconds, theirs, seconds / theirs)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, dimensions, growth, million, line)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    for name in parser.parse_args().only:
        parts[name]()
