"""Many bags of vectors in flat arrays, and the exact distances between pairs of them."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.limits import check_problem
from wordmover._support.workers import LONG_CELLS, halt_flag, run_each
from wordmover._transport.costs import costs_between, padded_points
from wordmover._transport.kernels.exact import Bags, Bench, bench, measure_pairs

__all__ = ["Bags"]

_TABLE_CELLS = 10_000_000
_TASK_CELLS = 200_000  # about ten milliseconds


def frozen(array: ArrayLike, dtype: type | None = None) -> Array:
    """A read-only view. Mapped files are read-only, and one compile must serve them and memory."""
    view: Array = np.asarray(array, dtype, "C").view()
    view.setflags(write=False)
    return view


def make_bags(
    starts: Array, words: Array, counts: Array, weights: Array, scales: Array, vectors: Array
) -> Bags:
    narrow, wide = (vectors, vectors[:0]) if vectors.dtype == np.float32 else (vectors[:0], vectors)
    arrays = (starts, words, counts, weights, scales, narrow, wide)
    return Bags(*map(frozen, arrays, (np.int64, np.uint32, np.float32, float, float, np.float32, float)))


def refrozen(bags: Bags) -> Bags:
    """A pickle, and so an executor, hands arrays back writable."""
    return (
        Bags._make(map(frozen, bags)) if bags.starts.flags.writeable or bags.narrow.flags.writeable else bags
    )


def shared_dimension(left: Bags, right: Bags) -> int:
    dimension, other = left.narrow.shape[1], right.narrow.shape[1]
    if dimension != other:
        raise ValueError(f"The model gave vectors of {dimension} dimensions, and others of {other}.")
    return int(dimension)


def vectors_of(bags: Bags) -> Array:
    return bags.wide if len(bags.wide) else bags.narrow


def sizes_of(bags: Bags, chosen: Array) -> Ints:
    return np.asarray(bags.starts[chosen + 1] - bags.starts[chosen])


def runs(starts: Ints, chosen: Array) -> tuple[Ints, Ints]:
    """Lay the chosen runs of a flat array end to end: their new starts, and each entry's old position."""
    sizes = starts[chosen + 1] - starts[chosen]
    new_starts = np.concatenate([[0], sizes.cumsum()])
    return new_starts, np.repeat(starts[chosen] - new_starts[:-1], sizes) + np.arange(new_starts[-1])


def take(bags: Bags, chosen: Array) -> tuple[Bags, Array]:
    """The chosen bags over just the words that they use, and the old numbers of those words."""
    starts, entries = runs(bags.starts, chosen)
    used, words = np.unique(bags.words[entries], return_inverse=True)
    vocabulary = (bags.weights[used], bags.scales[used], vectors_of(bags)[used])
    return make_bags(starts, words, bags.counts[entries], *vocabulary), used


def centroids(bags: Bags) -> Floats:
    """Each bag's mean point, by mass; zero for an empty one."""
    from scipy.sparse import csr_array

    mass = bags.counts * bags.weights[bags.words]
    shape = (len(bags.starts) - 1, len(bags.weights))
    totals = csr_array((mass, bags.words, bags.starts), shape).sum(axis=1)
    sums = csr_array((mass * bags.scales[bags.words], bags.words, bags.starts), shape) @ vectors_of(bags)
    return np.asarray(sums / np.where(totals > 0, totals, 1)[:, None])


def slices(work: Array, per_slice: int) -> list[slice]:
    """Cut a list into stretches of about so much work."""
    if work.sum() <= per_slice:
        return [slice(0, len(work))]
    cuts = np.flatnonzero(np.diff((work.cumsum() - work) // per_slice)) + 1
    return [slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(work)])]


def measure(left: Bags, right: Bags, pairs: Ints, *, rotate: bool, threads: int) -> Floats:
    """The distance for each `(left bag, right bag)`: WRD with `rotate`, else WMD."""
    n, m = sizes_of(left, pairs[:, 0]), sizes_of(right, pairs[:, 1])
    cells, distances = n * m, np.full(len(pairs), np.inf)
    largest, total = (cells.argmax(), int(cells.sum())) if len(cells) else (0, 0)
    if not total:
        return distances
    check_problem(rows := int(n[largest]), columns := int(m[largest]))
    left, right, dimension = refrozen(left), refrozen(right), shared_dimension(left, right)
    # Where pairs share many words, each cost is computed once.
    is_tabled = len(left.weights) * len(right.weights) < min(total, _TABLE_CELLS)
    if is_tabled:
        x, y = (padded_points(vectors_of(bags) * bags.scales[:, None]) for bags in (left, right))
        table = costs_between(x, y, rotate=rotate)

    def measure_part(part: slice) -> None:
        room = bench(int(n[part].max()), int(m[part].max()), int(cells[part].max()), dimension)
        if is_tabled:
            sides = room.left._replace(points=x.ravel()), room.right._replace(points=y.ravel())
            room = Bench(room.work, *sides, room.cost, table)
        measure_pairs(room, left, right, pairs[part], rotate, distances[part], halt_flag())

    parts = slices(cells + 100, _TASK_CELLS)
    list(run_each(measure_part, parts, threads, long=rows * columns > LONG_CELLS))
    return checked(distances)


def checked(distances: Floats) -> Floats:
    if np.isnan(distances).any():
        raise ArithmeticError("A distance could not be computed: the vectors or weights overflow float64.")
    return distances
