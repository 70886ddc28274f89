"""The exact distance from one query to bag after bag. Near bags share most words, so their costs are kept."""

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
    """Which words have a row in the pair's table, and their point in the same row of its left side."""

    words: Array  # by row
    rows: Array  # by word; valid only where `words` points back
    size: Ints


@step
def solve_bag(
    pair: PairWorkspace, exact: ExactCosts, bags: Bags, bag: int, m: int, ground: GroundCost, halt: Array
) -> float:
    """The query is gathered on the pair's right side, and has m words."""
    left, dimension = pair.left, bags.vectors32.shape[1]
    n, depth = gather_bag(bags, bag, left, True), padded(dimension, DOUBLES)
    first = size = exact.size[0] if exact.size[0] + n <= len(exact.words) else 0
    for i in range(n):
        word = left.rows[i]
        if exact.rows[word] >= size or exact.words[exact.rows[word]] != word:
            write_point(bags, word, left.points[size * depth :])
            exact.rows[word], exact.words[size], size = size, word, size + 1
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
