"""Bootstrap confidence intervals."""

import numpy as np

from wordmover._support.arrays import Floats

_RESAMPLES = 1000


def mean_interval(values: Floats) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean. Every call has the same seed."""
    random = np.random.default_rng(0)
    means = [values[random.integers(len(values), size=len(values))].mean() for _ in range(_RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    return low, high
