"""The cheapest assignment on a sparse graph, by shortest augmenting paths (Jonker and Volgenant, 1987).

Invariant: `cost − u[row] − v[column]` is never negative, and is 0 on an assigned arc. v is 0 on a free
column. A search touches only the columns that it reaches, so disconnected clusters do not slow each other.
"""

from typing import NamedTuple

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.jit import inline, kernel
from wordmover._transport.kernels import simd
from wordmover._transport.kernels.heap import Heap, pop, push


class Graph(NamedTuple):
    """Row i has the arcs from `starts[i]` up to `starts[i + 1]`. One leads to the row's private column."""

    starts: Ints
    columns: Ints
    costs: Floats


class Assignment(NamedTuple):
    column_of: Ints  # by row
    u: Floats
    row_of: Ints  # by column, as are the arrays below; −1 for a free column
    v: Floats
    lengths: Floats  # of the shortest path so far: inf between searches, and −inf once it is final
    parents: Ints  # the row before it on that path
    reached: Ints  # the columns that the current search has reached
    finals: Floats  # the path lengths, which are kept when `lengths` is set to −inf
    heap: Heap


@kernel
def assign_rows(graph: Graph, state: Assignment, halt: Array) -> None:
    for row in range(len(state.column_of)):
        if simd.is_set(halt):
            return
        end, count = _shortest_path(graph, state, row)
        length = state.u[row] = state.finals[end]
        for column in state.reached[:count]:
            if state.lengths[column] == -np.inf and column != end:
                state.v[column] -= length - state.finals[column]
                state.u[state.row_of[column]] += length - state.finals[column]
            state.lengths[column] = np.inf
        while end >= 0:
            parent = state.row_of[end] = state.parents[end]
            state.column_of[parent], end = end, state.column_of[parent]


@inline
def _shortest_path(graph: Graph, state: Assignment, row: int) -> tuple[int, int]:
    """Dijkstra's search for the nearest free column. Return it, and how many columns were reached."""
    heap = state.heap
    lengths = state.lengths
    count = 0
    so_far = 0.0
    heap.items[0] = 0
    end = -1
    shortest = np.inf
    while True:
        for arc in range(graph.starts[row], graph.starts[row + 1]):
            column = graph.columns[arc]
            length = so_far + graph.costs[arc] - state.u[row] - state.v[column]
            if length < min(lengths[column], shortest):
                if lengths[column] == np.inf:
                    state.reached[count] = column
                    count += 1
                lengths[column] = length
                state.parents[column] = row
                state.finals[column] = length
                if state.row_of[column] < 0:
                    end, shortest = column, length
                else:
                    push(heap, length, column)
        while heap.items[0] and lengths[heap.items[1]] == -np.inf:
            pop(heap)
        if not heap.items[0] or heap.keys[1] >= shortest:  # a tie goes to the free column
            return end, count
        so_far = heap.keys[1]
        row = state.row_of[heap.items[1]]
        lengths[heap.items[1]] = -np.inf
