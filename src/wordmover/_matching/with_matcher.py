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
        self.matcher = matcher
        self._width = len(sides.right)
        found = sides.search(max(k or 0, CANDIDATES), executor=executor).matches
        rows = [row for row, ranking in enumerate(found) for _ in ranking]
        places = [at for ranking in found for _, at in ranking]
        left_cells, right_cells = matcher._cells(sides.left, sides.right, rows, places)
        self._probabilities, self._shares = matcher._judge(left_cells, right_cells)
        # `_numbers[row][place]` is the position of that pair in the two arrays above.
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
        """Return each row's matches that have a probability of at least `least`.

        With `one_to_one`, the sum of the probabilities is maximised, and an unmatched row counts as `least`.
        """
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
