"""Choosing each left text's matches among its candidates."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from wordmover._index.querying import SearchOptions
from wordmover._matching.candidates import CandidateFinder
from wordmover._matching.one_to_one import OneToOne
from wordmover._search.nearest import Ranking
from wordmover._text.texts import CleanText

_TIES = 10  # how many extra texts at distance 0 are fetched to look for an identical string


class RowMatches(NamedTuple):
    """For each left text, distances and positions on the right."""

    matches: list[Ranking]
    within: Callable[[float], list[Ranking]]  # the matches that a lower limit on the distance would give


def choose_matches(finder: CandidateFinder, request: SearchOptions, one_to_one: bool) -> RowMatches:
    """Find each left text's matches. In a one-to-one join, a k above 1 fixes the number of candidates."""
    alike: dict[Hashable, list[int]] = defaultdict(list)  # equal rows are searched once
    for row, (text, key) in enumerate(zip(finder.texts, finder.keys[0], strict=True)):
        alike[tuple(text) if isinstance(text, list) else text, key].append(row)
    groups = list(alike.values())
    k = request.k
    if one_to_one:
        solver = OneToOne(
            lambda rows, k: finder.nearest(rows, request._replace(k=k)),
            groups,
            finder.keys,
            None if k == 1 else k,
        )
        finder.report.warn()
        highest = 1.0 if finder.snapshot.recipe.metric.filling else math.inf
        return RowMatches(
            solver.solve(min(request.cutoff, highest)), lambda limit: solver.solve(min(limit, highest))
        )
    found = [Ranking()] * len(finder.texts)
    for rows, ranking in zip(groups, finder.nearest([rows[0] for rows in groups], request), strict=True):
        for row in rows:
            found[row] = ranking
    finder.report.warn()
    _prefer_copies(finder, groups, request, found)
    return RowMatches(found, partial(within, found))


def within(rankings: list[Ranking], limit: float) -> list[Ranking]:
    return [[each for each in some if each[0] <= limit] for some in rankings]


def _prefer_copies(
    finder: CandidateFinder, groups: list[list[int]], request: SearchOptions, found: list[Ranking]
) -> None:
    """Put an identical string first among the matches at distance 0, which include reordered words."""

    def unlikeness(row: int, other: CleanText) -> int:
        text = finder.texts[row]
        if not (isinstance(text, str) and isinstance(other, str)):
            return 2
        if text == other:
            return 0
        return 1 if text.casefold() == other.casefold() else 2

    tied = [rows for rows in groups if found[rows[0]] and found[rows[0]][0][0] == 0]
    firsts = finder.texts_at([found[rows[0]][0][1] for rows in tied])
    tied = [rows for rows, first in zip(tied, firsts, strict=True) if finder.texts[rows[0]] != first]
    deeper = request._replace(k=request.k and request.k + _TIES, cutoff=0.0)
    for rows, zeros in zip(tied, finder.nearest([rows[0] for rows in tied], deeper), strict=True):
        ranks = [unlikeness(rows[0], other) for other in finder.texts_at([at for _, at in zeros])]
        ranking = [each for _, each in sorted(zip(ranks, zeros, strict=True))] + found[rows[0]][len(zeros) :]
        for row in rows:
            found[row] = ranking[: request.k]
