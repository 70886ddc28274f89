"""A transport problem on a list of arcs, which keeps its basis while arcs come and go.

Costs are capped at a multiple of the dearest one in use. An optimum that uses no capped arc is the true
optimum, and a far outlier or a forbidden pair then leaves the potentials small.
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
_RESOLUTION = 2.0**-92  # the least that it can be, relative to the largest potential
_HEADROOM = 256.0  # how far the cap is above the costs in use, and by what factor that grows
_SWEEPS = 32  # between two rebases
NO_ARCS = Arcs(np.empty(0, Node), np.empty(0, Node), np.empty(0))


class Network:
    """Positive masses `a` and `b` with one total, and costs of at least `floor`.

    The first tree fills the `first` arcs, or else follows `coarser`, whose node g stands for the nodes from
    `groups[g]` up to `groups[g + 1]`. Column j is node j, and the rows follow.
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
        self.mass, self.width, self.total = np.concatenate([b, a]), len(b), float(a.sum())
        nodes = len(self.mass)
        arrays: list[Array] = [np.zeros(nodes, kind) for kind in [Node] * 5 + [np.float64] * 2]
        self.tree = Tree(*arrays)
        links = np.array([[1, 0]]) if coarser is None else np.column_stack(coarser.links())[::-1].copy()
        groups = np.array([0, len(b), nodes]) if groups is None else groups
        start_tree(self.tree, self.mass.copy(), self.width, first, groups, links)
        self.arcs = NO_ARCS
        self._base = Potentials(np.zeros(nodes), np.zeros(nodes))
        self.tolerance = self._mean_cost = 0.0
        self.is_free = False  # every move costs the floor, which needs no further proof
        self._own = np.zeros(nodes)  # by node: the cost of the arc to its parent
        self._floor, self._cap, self._headroom = floor, math.inf, _HEADROOM

    def links(self) -> tuple[Ints, Ints]:
        """The nodes but the root, each before its children, and their parents."""
        nodes = self.tree.order[1:].astype(np.int64)
        return nodes, self.tree.parent[nodes].astype(np.int64)

    def pairs(self) -> tuple[Ints, Ints]:
        """The row and the column of each of the `links`."""
        nodes, parents = self.links()
        return np.maximum(nodes, parents) - self.width, np.minimum(nodes, parents)

    def flows(self) -> Floats:
        """By node, computed afresh from the masses. The tree keeps its own, which are strongly feasible."""
        flow, left, carry = (np.zeros(len(self.mass)) for _ in range(3))
        settle(self.tree._replace(flow=flow), self.mass, left, carry, self.width, self.total)
        return flow

    def add(self, rows: Ints, columns: Ints, cost: Floats) -> None:
        new = Arcs((rows + self.width).astype(Node), columns.astype(Node), cost)
        self.arcs = Arcs._make(map(np.append, self.arcs, new))

    def optimize(self, advance: Advance) -> None:
        """Solve the problem on the present arcs. Raises ValueError if they allow no flow."""
        nodes, pivots, ceiling = len(self.mass), 0, float(self.arcs.cost.max(initial=self._floor))
        reduced = self.arcs._replace(cost=np.empty(len(self.arcs.cost)))
        if self._cap == math.inf:
            self._cap = self._cap_over(ceiling)
        while pivots < PIVOTS_PER_NODE * nodes and not halt_flag()[0]:
            rebase(self.tree, self.arcs, self._cap, self._own, self._base, reduced.cost)
            flow = self._allowed_flows()
            used = np.flatnonzero(flow)
            flow, cost = flow[used], self._own[used]
            self.is_free = (dearest := float(cost.max())) == self._floor
            if self.is_free:
                return
            self._mean_cost = float((flow / self.total * np.abs(np.minimum(cost, self._cap))).sum())
            self.tolerance = max(_TOLERANCE * self._mean_cost, _RESOLUTION * np.abs(self._base.high).max())
            if reduced.cost.min(initial=0) < -self.tolerance:
                work = Sweeps(np.zeros(nodes), np.zeros(nodes), np.zeros(nodes, Node), np.zeros(nodes, Node))
                done = run_sweeps(self.tree, reduced, self.width, self.tolerance, _SWEEPS, work, halt_flag())
                pivots += max(done, 1)
                advance(done)
            elif dearest > self._cap:
                if dearest == math.inf and self._headroom > nodes:  # no cycle could pay for such an arc
                    raise no_flow(flow[cost == math.inf].sum())
                self._headroom *= _HEADROOM
                self._cap = self._cap_over(min(dearest, ceiling))
            elif min(self._cap, self._own.max()) - self._floor > 4 * self._headroom * (dearest - self._floor):
                self._cap = self._cap_over(dearest)
            else:
                return
        raise ArithmeticError(STOPPED)

    def potentials(self) -> tuple[Potentials, Potentials]:
        """u and v, shifted so that most are small even if the root is an outlier."""
        sign = np.where(np.arange(len(self.mass)) < self.width, -1.0, 1.0)
        middle = np.partition(sign * self._base.high, len(sign) // 2)[len(sign) // 2]
        high, error = two_sum(self._base.high, -sign * middle)
        both = two_sum(high, self._base.low + error)
        u, v = (
            Potentials(both[0][side], both[1][side]) for side in (np.s_[self.width :], np.s_[: self.width])
        )
        return u, v

    def optimum(self) -> Optimum:
        """The result, once no arc outside the list has a negative reduced cost."""
        nodes, flow = self.links()[0], self._allowed_flows()
        moves = Moves(*self.pairs(), flow[nodes], self._own[nodes])[flow[nodes] > 0]
        if self.is_free:
            return Optimum(moves, np.full(len(flow) - self.width, self._floor), np.zeros(self.width))
        if 2 * self.tolerance > ACCURACY * self._mean_cost:
            raise ArithmeticError(TOO_WIDE)
        u, v = self.potentials()
        return Optimum(moves, u.high, v.high)

    def _allowed_flows(self) -> Floats:
        """The flows, less what rounding has left on forbidden pairs."""
        flow, stuck = self.flows(), np.flatnonzero(self._own == math.inf)
        if is_rounding(
            flow[stuck], np.minimum(self.mass[stuck], self.mass[self.tree.parent[stuck]]), self.total
        ):
            flow[stuck] = 0
        return flow

    def _cap_over(self, dearest: float) -> float:
        return self._floor + self._headroom * (dearest - self._floor or abs(dearest) or 1.0)
