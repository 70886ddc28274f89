"""Exact distances from one query to many bags. Near bags share most words, so costs are cached by word."""

from typing import NamedTuple

from wordmover._support.arrays import Array, Ints
from wordmover._support.jit import step
from wordmover._transport.kernels.duals import padded
from wordmover._transport.kernels.exact import (
    Bags,
    PairWorkspace,
    gather_bag,
    solve_gathered,
    write_costs,
    write_point,
)
from wordmover._transport.kernels.simd import DOUBLES
from wordmover._transport.metrics import GroundCost


class ExactCosts(NamedTuple):
    """The index of the cost cache. A cached word has the same row in `pair.table` and `pair.left.points`."""

    words: Array  # by row
    rows: Array  # by word; valid only if `words[rows[word]] == word`
    size: Ints


@step
def solve_bag(
    pair: PairWorkspace, exact: ExactCosts, bags: Bags, bag: int, m: int, ground: GroundCost, halt: Array
) -> float:
    """Return the exact distance to one bag. The query, of m words, must be gathered in `pair.right`."""
    left = pair.left
    dimension = bags.vectors32.shape[1]
    n = gather_bag(bags, bag, left, True)
    depth = padded(dimension, DOUBLES)
    # Empty the cache if this bag's words might not fit.
    first = size = exact.size[0] if exact.size[0] + n <= len(exact.words) else 0
    for i in range(n):
        word = left.rows[i]
        if exact.rows[word] >= size or exact.words[exact.rows[word]] != word:
            write_point(bags, word, left.points[size * depth :])
            exact.rows[word] = size
            exact.words[size] = word
            size += 1
        left.rows[i] = exact.rows[word]
    exact.size[0] = size
    write_costs(
        left.points[first * depth :],
        pair.right.points,
        size - first,
        m,
        depth,
        ground,
        pair.table[first * m :],
        halt,
    )
    return solve_gathered(pair, n, m, m, dimension, ground, pair.cost[:0], halt)[0]
