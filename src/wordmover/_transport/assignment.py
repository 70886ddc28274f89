"""Minimum-cost matching: each row gets at most one of its candidate columns, and no column is shared."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from wordmover._support.arrays import Floats
from wordmover._support.scheduler import halt_flag, run_one
from wordmover._transport.kernels.assignment import Assignment, Graph, assign_rows
from wordmover._transport.kernels.heap import allocate_heap

Candidates = list[tuple[float, int]]  # one row's costs and columns
_LONG_ARCS = 20_000


def assign(
    rows: Sequence[Candidates], width: int, unmatched_cost: float
) -> tuple[list[Candidates], Floats, Floats]:
    """Return the cheapest matching, as a list of zero or one candidates for each row, and the potentials.

    There are `width` columns, and a row without a match costs `unmatched_cost`. A pair that is not a
    candidate could improve the matching only if it cost less than `u[row] + v[column]`.
    """
    spare = unmatched_cost * (1 + 1e-9) + 1e-12  # so that a tie goes to the match
    # Each row gets a private extra column, which stands for leaving it unmatched.
    flat = chain.from_iterable([*candidates, (spare, width + row)] for row, candidates in enumerate(rows))
    arcs = np.fromiter(flat, [("cost", float), ("column", np.int64)])
    starts = np.cumsum([0, *(len(candidates) + 1 for candidates in rows)])
    size = width + len(rows)
    graph = Graph(starts, arcs["column"].copy(), arcs["cost"].copy())
    state = Assignment(
        column_of=np.full(len(rows), -1),
        u=np.zeros(len(rows)),
        row_of=np.full(size, -1),
        v=np.zeros(size),
        lengths=np.full(size, np.inf),
        parents=np.empty(size, np.int64),
        reached=np.empty(size, np.int64),
        finals=np.empty(size),
        heap=allocate_heap(len(arcs)),
    )
    run_one(lambda: assign_rows(graph, state, halt_flag()), long=len(arcs) > _LONG_ARCS)
    chosen = zip(rows, state.column_of.tolist(), strict=True)
    matches = [[arc for arc in candidates if arc[1] == column] for candidates, column in chosen]
    return matches, state.u, state.v[:width]
