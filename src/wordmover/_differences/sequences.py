"""Finding common subsequences of two sequences, in about linear time."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any

Pair = tuple[int, int]  # an index into each sequence

_MOST_EDITS = 300  # for the exact search, whose time is quadratic in the number of edits


def common_ends(a: Sequence[Hashable], b: Sequence[Hashable]) -> tuple[int, int]:
    """Return the lengths of the common prefix, and of the common suffix of what is left."""
    head = tail = 0
    most = min(len(a), len(b))
    while head < most and a[head] == b[head]:
        head += 1
    while head + tail < most and a[~tail] == b[~tail]:
        tail += 1
    return head, tail


def increasing(pairs: Sequence[Pair], weights: Sequence[float]) -> list[Pair]:
    """Return the heaviest subsequence of sorted one-to-one pairs in which no two cross."""
    # For each final column, keep the best chain that ends there. Chains that a smaller column beats are
    # dropped, so the totals rise with the columns.
    columns: list[int] = []
    chains: list[tuple[float, int]] = []  # each chain's total weight, and the index of its last pair
    before = []
    for at, ((_, column), weight) in enumerate(zip(pairs, weights, strict=True)):
        step = end = bisect_left(columns, column)
        total, last = chains[step - 1] if step else (0.0, -1)
        before.append(last)
        while end < len(chains) and chains[end][0] <= total + weight:
            end += 1
        columns[step:end] = [column]
        chains[step:end] = [(total + weight, at)]
    chain = []
    at = chains[-1][1] if chains else -1
    while at >= 0:
        chain.append(pairs[at])
        at = before[at]
    return chain[::-1]


def gaps(chain: Sequence[Pair], rows: range, columns: range) -> Iterator[tuple[range, range]]:
    """Yield the index ranges before, between and after the pairs of an increasing chain, unless empty."""
    for (i, j), (k, m) in pairwise([(rows.start - 1, columns.start - 1), *chain, (rows.stop, columns.stop)]):
        if k > i + 1 or m > j + 1:
            yield range(i + 1, k), range(j + 1, m)


def anchors(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Pair]:
    """Return an increasing chain of equal items.

    With few edits it is the longest one. Otherwise items that are equally frequent on both sides pair up in
    order, as in patience diff, and split the problem into smaller ones.
    """
    found: list[Pair] = []
    waiting = [(range(len(a)), range(len(b)))]
    while waiting:
        rows, columns = waiting.pop()
        head, tail = common_ends(a[rows.start : rows.stop], b[columns.start : columns.stop])
        found += [(rows[at], columns[at]) for at in (*range(head), *range(-tail, 0))]
        rows = rows[head : len(rows) - tail]
        columns = columns[head : len(columns) - tail]
        longest = _longest_chain(a, rows, b, columns)
        if longest is not None:
            found += longest
            continue
        pairs = equal_pairs(a, rows, b, columns, equally_often=True) or equal_pairs(a, rows, b, columns)
        if pairs:
            chain = increasing(pairs, [1] * len(pairs))
            found += chain
            waiting += filter(all, gaps(chain, rows, columns))
    return sorted(found)


def _longest_chain(
    a: Sequence[Hashable], rows: range, b: Sequence[Hashable], columns: range
) -> list[Pair] | None:
    """Find the longest common subsequence by Myers's algorithm (1986), or None if it takes too many edits."""
    shared = {a[i] for i in rows} & {b[j] for j in columns}
    own = [i for i in rows if a[i] in shared]
    other = [j for j in columns if b[j] in shared]
    # For each diagonal x − y: the furthest x reached, and a linked list of the equal runs on that path.
    front: dict[int, tuple[int, Any]] = {1: (0, None)}
    for edits in range(_MOST_EDITS + 1):
        for diagonal in range(-edits, edits + 1, 2):
            if diagonal == -edits or (diagonal != edits and front[diagonal - 1][0] < front[diagonal + 1][0]):
                start, runs = front[diagonal + 1]
            else:
                start, runs = front[diagonal - 1]
                start += 1
            x = start
            while x < len(own) and x - diagonal < len(other) and a[own[x]] == b[other[x - diagonal]]:
                x += 1
            if x > start:
                runs = (range(start, x), diagonal, runs)
            if x >= len(own) and x - diagonal >= len(other):
                pairs: list[Pair] = []
                while runs:
                    run, shift, runs = runs
                    pairs += [(own[at], other[at - shift]) for at in run]
                return pairs
            front[diagonal] = x, runs
    return None


def equal_pairs(
    a: Sequence[Hashable],
    rows: Sequence[int],
    b: Sequence[Hashable],
    columns: Sequence[int],
    equally_often: bool = False,
) -> list[Pair]:
    """Pair each item's n-th occurrence among the rows with its n-th occurrence among the columns."""
    uses: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (items, places) in enumerate(((a, rows), (b, columns))):
        for place in places:
            uses[items[place]][side].append(place)
    chosen = ((own, other) for own, other in uses.values() if len(own) == len(other) or not equally_often)
    return sorted(pair for own, other in chosen for pair in zip(own, other, strict=False))
