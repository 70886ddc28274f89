"""Convert users' numbers to float64 arrays, or raise an error that names the invalid value."""

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Array, Floats


def as_floats(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        if array.dtype.kind in "mM":  # converting would drop the unit, and turn NaT into a number
            raise TypeError("it holds dates or times, so divide them by a unit first")
        return np.asarray(array, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None


def refuse(bad: Array, values: Floats, name: str, rule: str) -> None:
    """Raise for the first of `values` that `bad` marks, if any."""
    if bad.any():
        where = np.unravel_index(bad.argmax(), bad.shape)
        raise ValueError(f"{name}[{', '.join(map(str, where))}] is {values[where]}, but {rule}.")


def as_mass(values: ArrayLike, name: str) -> Floats:
    mass = as_floats(values, name)
    if mass.ndim != 1:
        raise ValueError(f"{name} must be a flat list of masses, but its shape is {mass.shape}.")
    refuse(~np.isfinite(mass) | (mass < 0), mass, name, "a mass must be finite and not negative")
    with np.errstate(over="ignore"):
        total = mass.sum()
    if not 0 < total < np.inf:
        raise ValueError(f"The masses in {name} sum to {total}, but the total must be positive and finite.")
    return mass


def as_points(values: ArrayLike, name: str) -> Floats:
    points = as_floats(values, name)
    if points.ndim != 2 or not points.size:
        raise ValueError(
            f"{name} must have one row of coordinates for each point, but its shape is {points.shape}."
        )
    refuse(~np.isfinite(points), points, name, "a coordinate must be finite")
    return points
