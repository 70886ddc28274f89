"""The matrix of ground costs between two sets of points."""

import numpy as np

from wordmover._support.arrays import Floats, round_up
from wordmover._support.scheduler import halt_flag, run_one
from wordmover._support.scratch import aligned
from wordmover._transport.kernels.exact import fill_costs
from wordmover._transport.kernels.simd import DOUBLES
from wordmover._transport.metrics import GroundCost


def padded_points(points: Floats) -> Floats:
    """Return an aligned copy whose rows are zero-padded to whole SIMD vectors, as the kernels require."""
    count, dimension = points.shape
    depth = round_up(dimension, DOUBLES)
    padded = aligned(count * depth, np.float64).reshape(count, depth)
    padded[:, :dimension] = points
    padded[:, dimension:] = 0
    return padded


def costs_between(x: Floats, y: Floats, ground: GroundCost) -> Floats:
    """The costs between padded points."""
    n, depth = x.shape
    m = len(y)
    cost = np.empty(n * m)
    run_one(
        lambda: fill_costs(x.ravel(), y.ravel(), n, m, depth, ground, cost, halt_flag()),
        long=n * m * depth > 1e9,
    )
    return cost.reshape(n, m)
