"""Transport with a sparse matrix of costs, in which an absent pair is forbidden."""

from typing import Any, NamedTuple, Self

import numpy as np

from wordmover._support.arrays import Floats, Ints
from wordmover._support.progress import Advance, progress
from wordmover._support.scheduler import run_one
from wordmover._transport.balance import balanced
from wordmover._transport.checks import as_floats
from wordmover._transport.kernels.sparse import Arcs
from wordmover._transport.kernels.tree import Node
from wordmover._transport.moves import Moves, Optimum
from wordmover._transport.network import Network
from wordmover._transport.refine import no_flow


class SparseCosts(NamedTuple):
    matrix: Any  # a CSR array of float64 that shares no memory with the user's

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """Copy and check a SciPy sparse matrix. Duplicate entries are summed, as they are in SciPy."""
        from scipy.sparse import csr_array  # slow to import

        entries = matrix.tocoo()
        costs = cls(csr_array((as_floats(entries.data, "cost"), entries.coords), shape=entries.shape))
        rows, columns, cost = costs.entries()
        invalid = np.flatnonzero(~(cost > -np.inf))
        if len(invalid):
            at = invalid[0]
            raise ValueError(
                f"cost[{rows[at]}, {columns[at]}] is {cost[at]}, "
                "but a cost must be a number, or inf to forbid the pair."
            )
        return costs

    def entries(self) -> tuple[Ints, Ints, Floats]:
        entries = self.matrix.tocoo()
        return entries.row.astype(np.int64), entries.col.astype(np.int64), entries.data

    def between(self, rows: Ints, columns: Ints) -> Floats:
        block = self.matrix[rows][:, columns].tocoo()
        cost = np.full((len(rows), len(columns)), np.inf)
        cost[block.row, block.col] = block.data
        return cost


def sparse_optimum(a: Floats, b: Floats, costs: SparseCosts, excess: float) -> Optimum:
    """Solve the problem, with a spare pile for any `excess`. Raise ValueError if no flow exists."""
    n, m = costs.matrix.shape
    a, b = balanced(a, b, excess)
    rows, columns, cost = costs.entries()
    if excess:
        # Join every pile on the heavier side to the spare pile, at no cost.
        spare_ends = (np.arange(n), m) if excess > 0 else (n, np.arange(m))
        spare = np.broadcast_arrays(*spare_ends, 0.0)
        rows = np.append(rows, spare[0])
        columns = np.append(columns, spare[1])
        cost = np.append(cost, spare[2])
    has_a, has_b = a > 0, b > 0
    usable = has_a[rows] & has_b[columns] & (cost < np.inf)
    if not usable.any():
        raise no_flow(a.sum())
    unit = 2.0**124 if np.abs(cost[usable]).max() > 2.0**900 else 1.0  # leave room for sums of costs
    # Renumber the piles to leave out the empty ones.
    arcs = (has_a.cumsum() - 1)[rows[usable]], (has_b.cumsum() - 1)[columns[usable]], cost[usable] / unit
    with progress("Solving") as advance:
        scaled = run_one(lambda: _solve(a[has_a], b[has_b], *arcs, advance), long=True)
        moves, *potentials = scaled.times(unit)

    # An empty pile may have any feasible potential.
    u, v = np.zeros(len(a)), np.zeros(len(b))
    u[has_a], v[has_b] = potentials
    np.minimum.at(u, rows[~has_a[rows]], (cost - v[columns])[~has_a[rows]])
    np.minimum.at(v, columns[~has_b[columns]], (cost - u[rows])[~has_b[columns]])
    ends = np.flatnonzero(has_a)[moves.rows], np.flatnonzero(has_b)[moves.columns]
    return Optimum(Moves(*ends, moves.mass, moves.distance), u, v)


def _solve(a: Floats, b: Floats, rows: Ints, columns: Ints, cost: Floats, advance: Advance) -> Optimum:
    # Subtract each row's least cost and then each column's. The greedy start fills arcs in order of this
    # slack.
    slack = cost.copy()
    for ends, count in (rows, len(a)), (columns, len(b)):
        least = np.full(count, np.inf)
        np.minimum.at(least, ends, slack)
        slack -= least[ends]
    order = slack.argsort(kind="stable")
    first = Arcs((rows[order] + len(b)).astype(Node), columns[order].astype(Node), cost[order])
    network = Network(a, b, floor=float(cost.min()), first=first)
    network.add(rows, columns, cost)
    network.optimize(advance)
    return network.optimum()
