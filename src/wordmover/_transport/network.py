"""A transport problem on a list of arcs, which keeps its simplex basis when arcs are added.

Costs are capped at a multiple of the highest cost in use, so that a far outlier or a forbidden pair does not
inflate the potentials. An optimum that uses no capped arc is also the optimum of the uncapped problem.
"""

import math

import numpy as np

from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.progress import Advance
from wordmover._support.scheduler import halt_flag
from wordmover._transport.kernels.simplex import PIVOTS_PER_NODE
from wordmover._transport.kernels.solver import ACCURACY
from wordmover._transport.kernels.sparse import (
    Arcs,
    Potentials,
    Sweeps,
    rebase,
    run_sweeps,
    settle,
    start_tree,
)
from wordmover._transport.kernels.tree import Node, Tree
from wordmover._transport.moves import Moves, Optimum
from wordmover._transport.refine import STOPPED, TOO_WIDE, is_rounding, no_flow, two_sum

_TOLERANCE = 2.0**-40  # of reduced costs, relative to the mean cost of the flow
_RESOLUTION = 2.0**-92  # the least tolerance, relative to the largest potential
_HEADROOM = 256.0  # the cap's multiple of the costs in use, and the factor by which that multiple grows
_SWEEPS = 32  # sweeps between two calls of `rebase`
NO_ARCS = Arcs(np.empty(0, Node), np.empty(0, Node), np.empty(0))


class Network:
    """A problem with positive masses `a` and `b` of equal total, and costs of at least `floor`.

    The first tree is built greedily from the `first` arcs, or else follows the tree of `coarser`, whose node
    g stands for the nodes from `groups[g]` up to `groups[g + 1]`. Column j is node j, and the rows follow.
    """

    def __init__(
        self,
        a: Floats,
        b: Floats,
        *,
        floor: float = 0.0,
        first: Arcs = NO_ARCS,
        coarser: "Network | None" = None,
        groups: Ints | None = None,
    ) -> None:
        self.mass = np.concatenate([b, a])
        self.width = len(b)
        self.total = float(a.sum())
        nodes = len(self.mass)
        arrays: list[Array] = [np.zeros(nodes, kind) for kind in [Node] * 5 + [np.float64] * 2]
        self.tree = Tree(*arrays)
        links = np.array([[1, 0]]) if coarser is None else np.column_stack(coarser.links())[::-1].copy()
        groups = np.array([0, len(b), nodes]) if groups is None else groups
        start_tree(self.tree, self.mass.copy(), self.width, first, groups, links)
        self.arcs = NO_ARCS
        self._base = Potentials(np.zeros(nodes), np.zeros(nodes))
        self.tolerance = self._mean_cost = 0.0
        self.is_free = False  # whether every move costs `floor`, which proves the flow optimal
        self._own = np.zeros(nodes)  # by node: the cost of the arc to its parent
        self._floor = floor
        self._cap = math.inf
        self._headroom = _HEADROOM

    def links(self) -> tuple[Ints, Ints]:
        """Return every node except the root, parents before children, and the parent of each."""
        nodes = self.tree.order[1:].astype(np.int64)
        return nodes, self.tree.parent[nodes].astype(np.int64)

    def pairs(self) -> tuple[Ints, Ints]:
        """The row and the column of each of the `links`."""
        nodes, parents = self.links()
        return np.maximum(nodes, parents) - self.width, np.minimum(nodes, parents)

    def flows(self) -> Floats:
        """Return the flow from each node to its parent, recomputed from the masses.

        The tree's own flows are left unchanged, because they must stay strongly feasible.
        """
        flow, left, carry = (np.zeros(len(self.mass)) for _ in range(3))
        settle(self.tree._replace(flow=flow), self.mass, left, carry, self.width, self.total)
        return flow

    def add(self, rows: Ints, columns: Ints, cost: Floats) -> None:
        new = Arcs((rows + self.width).astype(Node), columns.astype(Node), cost)
        self.arcs = Arcs._make(map(np.append, self.arcs, new))

    def optimize(self, advance: Advance) -> None:
        """Solve the problem on the present arcs. Raises ValueError if they allow no flow."""
        nodes = len(self.mass)
        pivots = 0
        ceiling = float(self.arcs.cost.max(initial=self._floor))
        reduced = self.arcs._replace(cost=np.empty(len(self.arcs.cost)))
        if self._cap == math.inf:
            self._cap = self._cap_over(ceiling)
        while pivots < PIVOTS_PER_NODE * nodes and not halt_flag()[0]:
            rebase(self.tree, self.arcs, self._cap, self._own, self._base, reduced.cost)
            flow = self._allowed_flows()
            used = np.flatnonzero(flow)
            flow = flow[used]
            cost = self._own[used]
            highest = float(cost.max())
            self.is_free = highest == self._floor
            if self.is_free:
                return
            self._mean_cost = float((flow / self.total * np.abs(np.minimum(cost, self._cap))).sum())
            self.tolerance = max(_TOLERANCE * self._mean_cost, _RESOLUTION * np.abs(self._base.high).max())
            if reduced.cost.min(initial=0) < -self.tolerance:
                work = Sweeps(np.zeros(nodes), np.zeros(nodes), np.zeros(nodes, Node), np.zeros(nodes, Node))
                done = run_sweeps(self.tree, reduced, self.width, self.tolerance, _SWEEPS, work, halt_flag())
                pivots += max(done, 1)
                advance(done)
            elif highest > self._cap:
                if highest == math.inf and self._headroom > nodes:  # no cycle could pay for such an arc
                    raise no_flow(flow[cost == math.inf].sum())
                self._headroom *= _HEADROOM
                self._cap = self._cap_over(min(highest, ceiling))
            elif min(self._cap, self._own.max()) - self._floor > 4 * self._headroom * (highest - self._floor):
                self._cap = self._cap_over(highest)
            else:
                return
        raise ArithmeticError(STOPPED)

    def potentials(self) -> tuple[Potentials, Potentials]:
        """u and v, shifted so that most are small even if the root is an outlier."""
        sign = np.where(np.arange(len(self.mass)) < self.width, -1.0, 1.0)
        middle = np.partition(sign * self._base.high, len(sign) // 2)[len(sign) // 2]
        high, error = two_sum(self._base.high, -sign * middle)
        high, low = two_sum(high, self._base.low + error)
        u = Potentials(high[self.width :], low[self.width :])
        v = Potentials(high[: self.width], low[: self.width])
        return u, v

    def optimum(self) -> Optimum:
        """Return the result. Call this only once no arc outside the list has a negative reduced cost."""
        nodes = self.links()[0]
        flow = self._allowed_flows()
        moves = Moves(*self.pairs(), flow[nodes], self._own[nodes])[flow[nodes] > 0]
        if self.is_free:
            return Optimum(moves, np.full(len(flow) - self.width, self._floor), np.zeros(self.width))
        if 2 * self.tolerance > ACCURACY * self._mean_cost:
            raise ArithmeticError(TOO_WIDE)
        u, v = self.potentials()
        return Optimum(moves, u.high, v.high)

    def _allowed_flows(self) -> Floats:
        """Return the flows, with rounding errors on forbidden pairs set to zero."""
        flow = self.flows()
        stuck = np.flatnonzero(self._own == math.inf)
        lighter_piles = np.minimum(self.mass[stuck], self.mass[self.tree.parent[stuck]])
        if is_rounding(flow[stuck], lighter_piles, self.total):
            flow[stuck] = 0
        return flow

    def _cap_over(self, cost: float) -> float:
        return self._floor + self._headroom * (cost - self._floor or abs(cost) or 1.0)
