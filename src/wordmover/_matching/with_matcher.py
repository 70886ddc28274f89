"""A join whose matches a matcher chooses among each left row's nearest candidates."""

from __future__ import annotations

from concurrent.futures import Executor
from itertools import islice
from typing import TYPE_CHECKING

from wordmover._matching.table_pair import CANDIDATES, TablePair
from wordmover._search.nearest import Ranking
from wordmover._transport.assignment import assign

if TYPE_CHECKING:
    from wordmover._learning.matcher.matcher import Matcher, Verdict


class MatcherCandidates:
    """The candidates of each left row, the likeliest first."""

    def __init__(self, sides: TablePair, matcher: Matcher, k: int | None, executor: Executor | None) -> None:
        self.matcher, self._width = matcher, len(sides.right)
        found = sides.search(max(k or 0, CANDIDATES), executor=executor).matches
        rows, places = (
            [row for row, some in enumerate(found) for _ in some],
            [at for some in found for _, at in some],
        )
        self._probabilities, self._shares = matcher._judge(
            *matcher._cells(sides.left, sides.right, rows, places)
        )
        numbers = iter(range(len(rows)))
        self._numbers = [
            dict(zip((at for _, at in some), islice(numbers, len(some)), strict=True)) for some in found
        ]
        self.candidates = [
            sorted(some, key=lambda each: -self.probability(row, each[1])) for row, some in enumerate(found)
        ]

    def probability(self, row: int, place: int) -> float:
        return self._probabilities.item(self._numbers[row][place])

    def verdict(self, row: int, place: int) -> Verdict:
        return self.matcher._verdict(self.probability(row, place), self._shares[self._numbers[row][place]])

    def matches(self, k: int | None, max_distance: float, least: float, one_to_one: bool) -> list[Ranking]:
        """One to one, the sum of the probabilities is the greatest. An unmatched row counts as `least`."""
        allowed = [
            [
                (distance, at)
                for distance, at in some
                if distance <= max_distance and self.probability(row, at) >= least
            ]
            for row, some in enumerate(self.candidates)
        ]
        if not one_to_one:
            return [some[:k] for some in allowed]
        costs = [[(1 - self.probability(row, at), at) for _, at in some] for row, some in enumerate(allowed)]
        chosen = assign(costs, self._width, 1 - least)[0]
        return [
            [each for each in some if arc and each[1] == arc[0][1]]
            for some, arc in zip(allowed, chosen, strict=True)
        ]
