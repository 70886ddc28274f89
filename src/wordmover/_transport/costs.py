"""Distances between all of two sets of points."""

import numpy as np

from wordmover._support.arrays import Floats, round_up
from wordmover._support.workers import run_one
from wordmover._transport.kernels.exact import fill_costs
from wordmover._transport.kernels.simd import DOUBLES
from wordmover._transport.kernels.workspace import aligned


def padded_points(points: Floats) -> Floats:
    """A copy whose rows are filled with zeros to whole vectors, as the kernels take them."""
    count, dimension = points.shape
    depth = round_up(dimension, DOUBLES)
    padded = aligned(count * depth, np.float64).reshape(count, depth)
    padded[:, :dimension], padded[:, dimension:] = points, 0
    return padded


def costs_between(x: Floats, y: Floats, *, rotate: bool) -> Floats:
    """The distances between padded points; or with `rotate`, half their squares."""
    (n, depth), m = x.shape, len(y)
    cost = np.empty(n * m)
    run_one(lambda: fill_costs(x.ravel(), y.ravel(), n, m, depth, rotate, cost), long=n * m * depth > 1e9)
    return cost.reshape(n, m)
