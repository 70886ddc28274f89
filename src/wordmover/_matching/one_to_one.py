"""The optimal one-to-one match over all pairs, fetching only the candidates needed to prove it optimal."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from wordmover._search.nearest import Ranking
from wordmover._support.errors import LimitError
from wordmover._support.limits import CANDIDATE_PAIRS
from wordmover._transport.assignment import assign

Fetch = Callable[[list[int], int], list[Ranking]]  # the k nearest right texts of each of these left rows

_GROWTH = 4
_TOLERANCE = 1e-12


class OneToOne:
    """Solves an assignment among each row's nearest texts, and fetches more where one could lower the total.

    A pair can lower the total only if its distance is below the sum of its row's and its column's potentials
    (dual variables). So a row needs no more candidates once its farthest one reaches that sum for every
    column of its block.

    Args:
        groups: The left rows, with equal ones together. Each group is searched once.
        keys: The block of each left row, and of each right one.
        depth: A fixed number of candidates for each row, or None for as many as it needs.
    """

    def __init__(
        self,
        fetch: Fetch,
        groups: list[list[int]],
        keys: tuple[Sequence[Hashable], Sequence[Hashable]],
        depth: int | None = None,
    ) -> None:
        self._fetch = fetch
        self._groups = groups
        self._keys = keys
        self._is_fixed = depth is not None
        self._depths = [depth or 1] * len(groups)
        self._rankings = [Ranking()] * len(groups)
        self._search(range(len(groups)))

    def solve(self, limit: float) -> list[Ranking]:
        """Return each row's match, as a list of one or none. An unmatched row adds `limit` to the total.

        With no limit, as many rows as possible are matched.
        """
        while True:
            arcs = [Ranking()] * len(self._keys[0])
            for rows, ranking, depth in zip(self._groups, self._rankings, self._depths, strict=True):
                # Equal rows may take their matches in order, so each copy starts one place further down.
                for copy, row in enumerate(rows):
                    arcs[row] = [arc for arc in ranking[copy : copy + depth] if arc[0] <= limit]
            farthest = max((ranking[-1][0] for ranking in self._rankings if ranking), default=0.0)
            unmatched_cost = limit if limit < math.inf else 1 + 2 * farthest
            matches, u, v = assign(arcs, len(self._keys[1]), unmatched_cost)
            highest: dict[Hashable, float] = {}  # the highest column potential in each block
            for key, potential in zip(self._keys[1], v.tolist(), strict=True):
                highest[key] = max(highest.get(key, -math.inf), potential)
            open_groups = [
                at
                for at, (rows, depth) in enumerate(zip(self._groups, self._depths, strict=True))
                if any(
                    len(arcs[row]) == depth
                    and arcs[row][-1][0] < u[row] + highest[self._keys[0][row]] - _TOLERANCE
                    for row in rows
                )
            ]
            if self._is_fixed or not open_groups:
                return matches
            for at in open_groups:
                self._depths[at] *= _GROWTH
            if sum(map(len, arcs)) > CANDIDATE_PAIRS:
                raise LimitError(
                    f"Proving the best one-to-one match needs more than {CANDIDATE_PAIRS:,} pairs of rows. "
                    "Give a lower max_distance, or blocks."
                )
            self._search(open_groups)

    def _search(self, chosen: Sequence[int]) -> None:
        by_k = defaultdict(list)
        for at in chosen:
            # The size is rounded up to a power of two, so that groups of similar sizes share a search.
            copies = 2 ** (len(self._groups[at]) - 1).bit_length()
            by_k[self._depths[at] + copies - 1].append(at)
        for k, some in by_k.items():
            for at, ranking in zip(some, self._fetch([self._groups[at][0] for at in some], k), strict=True):
                self._rankings[at] = ranking
