"""Choosing each left text's matches among its candidates."""

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from wordmover._index.candidates import Finder
from wordmover._index.querying import Request
from wordmover._mover.report import Report
from wordmover._search.nearest import Ranking
from wordmover._support.garbage import fewer_full_collections
from wordmover._text.texts import CleanText
from wordmover._transport.assignment import assign

CANDIDATES, MOST_CANDIDATES = 10, 100  # for each row of a one-to-one join: at first, and at most


class Join(NamedTuple):
    """For each left text, distances and positions on the right."""

    matches: list[Ranking]
    candidates: list[Ranking]


@fewer_full_collections()
def join(finder: Finder, request: Request, one_to_one: bool) -> Join:
    """Find each left text's candidates, and choose its matches among them.

    In a one-to-one join, a k above 1 fixes the number of candidates. With k = 1, a row gets more candidates
    if its dual potential shows that a further one could lower the total cost.
    """
    alike: dict[Hashable, list[int]] = defaultdict(list)  # equal rows are searched once
    for row, (text, key) in enumerate(zip(finder.texts, finder.keys, strict=True)):
        alike[tuple(text) if isinstance(text, list) else text, key].append(row)
    groups, candidates = list(alike.values()), [Ranking()] * len(finder.texts)
    depth = CANDIDATES if one_to_one and request.k == 1 else request.k
    _search(finder, groups, request._replace(k=depth), one_to_one, candidates)
    report, finder.report = finder.report, Report()
    report.warn()
    if not one_to_one:
        _prefer_copies(finder, groups, request, candidates)
        return Join(candidates, candidates)
    limit = min(request.cutoff, 1.0) if finder.snapshot.recipe.metric.filling else request.cutoff
    while True:
        matches, potentials = assign(candidates, unmatched_cost(candidates, limit))
        is_short = [
            len(some) == CANDIDATES and some[-1][0] < potential - 1e-12 and request.k == 1
            for some, potential in zip(candidates, potentials.tolist(), strict=True)
        ]
        if not (short := [rows for rows in groups if any(map(is_short.__getitem__, rows))]):
            return Join(matches, candidates)
        groups = [rows for rows in groups if not any(map(is_short.__getitem__, rows))]
        _search(finder, short, request._replace(k=MOST_CANDIDATES), one_to_one, candidates)


def _prefer_copies(finder: Finder, groups: list[list[int]], request: Request, found: list[Ranking]) -> None:
    """Reordered words are at distance 0 too. Among such ties, the same string goes first."""

    def unlikeness(row: int, other: CleanText) -> int:
        text = finder.texts[row]
        is_alike = isinstance(text, str) and isinstance(other, str) and text.casefold() == other.casefold()
        return 2 - is_alike * (1 + (text == other))

    tied = [rows for rows in groups if found[rows[0]] and found[rows[0]][0][0] == 0]
    firsts = finder.texts_at([found[rows[0]][0][1] for rows in tied])
    tied = [rows for rows, first in zip(tied, firsts, strict=True) if finder.texts[rows[0]] != first]
    deeper = request._replace(k=request.k and request.k + CANDIDATES, cutoff=0.0)
    for rows, zeros in zip(tied, finder.nearest([rows[0] for rows in tied], deeper), strict=True):
        ranks = [unlikeness(rows[0], other) for other in finder.texts_at([at for _, at in zeros])]
        ranking = [each for _, each in sorted(zip(ranks, zeros, strict=True))] + found[rows[0]][len(zeros) :]
        for row in rows:
            found[row] = ranking[: request.k]


def unmatched_cost(candidates: list[Ranking], limit: float) -> float:
    """Staying unmatched costs a row as much as the farthest match that is allowed."""
    return limit if limit < math.inf else max((some[-1][0] for some in candidates if some), default=0.0)


def _search(
    finder: Finder, groups: list[list[int]], request: Request, one_to_one: bool, candidates: list[Ranking]
) -> None:
    """Fill in the candidates of each group of equal rows, with one search a group.

    In a one-to-one join, equal rows compete for the same texts, so each copy's candidates start one place
    further down the ranking.
    """
    by_copies: dict[int, list[list[int]]] = defaultdict(list)
    for rows in groups:
        by_copies[(len(rows) - 1).bit_length() * one_to_one].append(rows)
    for bits, some in by_copies.items():
        found = finder.nearest(
            [rows[0] for rows in some], request._replace(k=request.k and request.k + 2**bits - 1)
        )
        for rows, ranking in zip(some, found, strict=True):
            for copy, row in enumerate(rows):
                first = copy * one_to_one
                candidates[row] = ranking[first : request.k and first + request.k]
