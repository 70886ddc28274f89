"""Each left text's nearest texts of an index, within its block."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import date, datetime, time
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, cast

import numpy as np

from wordmover._index.filters.conditions import spelled_time
from wordmover._index.new_rows import as_cell
from wordmover._index.querying import SearchOptions, rank
from wordmover._index.size_checks import check_queries
from wordmover._index.snapshot import Snapshot
from wordmover._recipes.encoding import Encoded, encode, text_batches
from wordmover._recipes.text_warnings import TextWarnings
from wordmover._search.nearest import Ranking
from wordmover._search.segment import View
from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import OptionError
from wordmover._support.progress import progress
from wordmover._support.scheduler import batches, run_each
from wordmover._text.texts import CleanText, is_missing
from wordmover._transport.bags import Bags, measure, take
from wordmover._transport.metrics import Metric

# Solving every pair is quicker than a search if a block has at most this many texts, or this share of them.
_FEW_TEXTS = 64
_SMALL_SHARE = 1 / 500
_ROWS_AT_ONCE = 1024
_PAIRS_PER_TASK = 4096


class BlockKeys(NamedTuple):
    """A key for each text of the two sides. Only texts with equal keys may match."""

    left: Sequence[Hashable]
    right: Sequence[Hashable]


def block_key(value: Any) -> Hashable:
    """Normalise a block key. Missing values become None, and equal dates or times get equal keys."""
    if isinstance(value, tuple):
        return tuple(map(block_key, value))
    if isinstance(value, str) and value[4:5] == "-":
        value = spelled_time(value.strip().upper()) or value
    if isinstance(value, date | np.datetime64):
        value = as_cell(value)
    if isinstance(value, datetime) and not value.tzinfo:
        value = _as_day(value)
    return None if is_missing(value) else cast(Hashable, value)


def _as_day(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_as_day, key))
    return key.date() if isinstance(key, datetime) and key.time() == time.min else key


def _parts(key: Hashable) -> tuple[Hashable, ...]:
    return key if isinstance(key, tuple) else (key,)


def _comparable_keys(blocks: BlockKeys) -> BlockKeys:
    """Return the keys in a form that both sides share. Raise if the sides have no block in common.

    Keys with a missing part are left out of that check, unless one side has no other keys.
    """
    # If any key holds a date, compare a midnight in any time zone as its date. Otherwise it stays an instant.
    if any(type(part) is date for key in {*blocks.left, *blocks.right} for part in _parts(key)):
        blocks = BlockKeys(*(list(map(_as_day, keys)) for keys in blocks))
    complete = BlockKeys(*([key for key in keys if None not in _parts(key)] for keys in blocks))
    left, right = complete if complete.left and complete.right else blocks
    if left and right and set(left).isdisjoint(right):
        raise OptionError(
            "block",
            "No left row is in the same block as any right row, so nothing could match. Their keys are "
            f"such as {left[0]!r:.60} and {right[0]!r:.60}: write them the same way.",
        )
    return blocks


class CandidateFinder:
    """Finds candidate matches in an index. Its rankings give the index's texts by position, not by serial."""

    def __init__(self, snapshot: Snapshot, texts: Sequence[CleanText], blocks: BlockKeys | None) -> None:
        self.snapshot = snapshot
        self.texts = texts
        self.report = TextWarnings()
        self._serials = np.fromiter(snapshot.ids(), np.int64)
        self._is_blocked = blocks is not None
        blocks = blocks and _comparable_keys(blocks)
        self.keys = blocks or BlockKeys([None] * len(texts), [None] * len(self._serials))
        self._members: dict[Hashable, list[int]] = defaultdict(list)
        # For each serial, the number of its view and of its bag in that view. Only blocking needs them.
        self._locations = np.full((snapshot.state.next_serial if self._is_blocked else 0, 2), -1)
        if blocks:
            for key, serial in zip(blocks.right, self._serials.tolist(), strict=True):
                self._members[key].append(serial)
            for at, view in enumerate(snapshot.views):
                self._locations[view.members, 0] = at
                self._locations[view.members, 1] = np.arange(len(view.copies)).repeat(view.copies)

    def nearest(self, rows: Sequence[int], request: SearchOptions) -> list[Ranking]:
        found: dict[int, Ranking] = {}
        scheduler = request.scheduler
        # With many rows, each thread takes a batch, so that tokenising one overlaps with searching others.
        is_many = len(rows) >= 4 * scheduler.threads * _ROWS_AT_ONCE and not scheduler.is_remote
        search = partial(self._search, request)
        threads = scheduler.threads if is_many else 1
        with progress("Matching", len(rows)) as advance:
            for rankings, report in run_each(search, self._batches(rows), threads):
                found.update(rankings)
                self.report.add(report)
                advance(len(rankings))
        return [found[row] for row in rows]

    def _search(
        self, request: SearchOptions, batch: tuple[list[View] | None, list[int]]
    ) -> tuple[dict[int, Ranking], TextWarnings]:
        views, rows = batch
        snapshot = self.snapshot
        encoded = encode(snapshot.recipe, [self.texts[row] for row in rows], snapshot.known)
        if views is None:
            rankings = self._solve_all(rows, encoded, request)
        else:
            check_queries(snapshot, views, encoded.bags, rows)
            rankings = rank(snapshot, views, encoded, request, list)[0]
        places = iter(self._serials.searchsorted([at for each in rankings for _, at in each]).tolist())
        placed = ([(distance, next(places)) for distance, _ in each] for each in rankings)
        return dict(zip(rows, placed, strict=True)), encoded.report

    def texts_at(self, places: list[int]) -> list[CleanText]:
        return [record.text for record in self.snapshot.records(self._serials[places].tolist())]

    def _batches(self, rows: Sequence[int]) -> Iterator[tuple[list[View] | None, list[int]]]:
        """Yield batches of rows with the views to search. None means small blocks: solve all their pairs."""
        by_key: dict[Hashable, list[int]] = defaultdict(list)
        for row in rows:
            by_key[self.keys.left[row]].append(row)
        few = max(_FEW_TEXTS, _SMALL_SHARE * len(self._serials))
        small: list[int] = []
        for key, own in by_key.items():
            if self._is_blocked and len(self._members.get(key, ())) <= few:
                small += own
            else:
                views = self._views_of(key)
                yield from ((views, some) for some in self._split(own))
        yield from ((None, some) for some in self._split(small))

    def _split(self, rows: list[int]) -> Iterator[list[int]]:
        for some in text_batches(self.snapshot.recipe, rows, lambda row: [self.texts[row]]):
            yield from batches(some, _ROWS_AT_ONCE)

    def _views_of(self, key: Hashable) -> list[View]:
        if not self._is_blocked:
            return self.snapshot.views
        allowed = np.zeros(len(self._locations), bool)
        allowed[self._members[key]] = True
        return [View(view.segment, allowed[view.segment.arrays["members"]]) for view in self.snapshot.views]

    def _solve_all(self, rows: list[int], encoded: Encoded, request: SearchOptions) -> list[Ranking]:
        members = [self._members.get(self.keys.left[row], []) for row in rows]
        metric = self.snapshot.recipe.metric
        owners = np.arange(len(rows)).repeat(list(map(len, members)))
        serials = np.array([serial for some in members for serial in some], np.int64)
        view_numbers, bags = self._locations[serials].T
        distances = np.full(len(serials), np.inf)
        for at, view in enumerate(self.snapshot.views):
            chosen = np.flatnonzero(view_numbers == at)
            parts = [
                chosen[first : first + _PAIRS_PER_TASK] for first in range(0, len(chosen), _PAIRS_PER_TASK)
            ]
            tasks = (_pairs(encoded.bags, owners[part], view.segment.bags, bags[part]) for part in parts)
            for part, found in zip(parts, request.scheduler.map(partial(_solve, metric), tasks), strict=True):
                distances[part] = found
        no_match = 1 if metric.filling else np.inf
        near = np.flatnonzero((distances <= request.cutoff) & (distances < no_match))
        near = near[np.lexsort((serials[near], distances[near], owners[near]))]
        rankings = [Ranking() for _ in rows]
        for owner, group in groupby(near.tolist(), owners.item):
            rankings[owner] = [(distances.item(at), serials.item(at)) for at in list(group)[: request.k]]
        return rankings


def _pairs(left: Bags, firsts: Ints, right: Bags, seconds: Ints) -> tuple[Bags, Bags, Ints]:
    """Return only the bags that these pairs use, and the pairs renumbered to index them."""
    a, rows = np.unique(firsts, return_inverse=True)
    b, columns = np.unique(seconds, return_inverse=True)
    return take(left, a)[0], take(right, b)[0], np.column_stack([rows, columns]).astype(np.int64)


def _solve(metric: Metric, task: tuple[Bags, Bags, Ints]) -> Floats:
    return measure(*task, metric, threads=1)
