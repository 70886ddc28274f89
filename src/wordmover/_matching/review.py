"""The entries of a join's review page, the doubtful ones first."""

import json
import math
from collections.abc import Callable, Collection, Iterator

from xxhash import xxh3_128_hexdigest

from wordmover._explanation.explanation import Explanation
from wordmover._index.as_table import InputTable
from wordmover._matching.row_keys import own_ids, row_keys
from wordmover._matching.table_pair import TablePair
from wordmover._matching.with_matcher import MatcherCandidates
from wordmover._pages.review_page import Review, ReviewEntry, RowKeys, ShownCandidate, ShownRow, review_page
from wordmover._search.nearest import Ranking
from wordmover._support.limits import REVIEW_ENTRIES
from wordmover._support.progress import progress
from wordmover._support.wording import short
from wordmover._tables.arrow import records_of
from wordmover._tables.cells import cell_text
from wordmover._tables.corpus import Corpus
from wordmover._tables.formulas import needs_guard
from wordmover._text.texts import as_string


def review(
    sides: TablePair,
    matches: list[Ranking],
    judged: MatcherCandidates | None,
    limit: float | None,
    explain: Callable[[int, int], Explanation],
    caption: str,
) -> str:
    """Return the review page. `limit` is the join's maximum distance, or a matcher's minimum probability."""
    nearest = judged.candidates if judged else sides.search(2).matches
    shown = [_match_and_runner_up(some, near) for some, near in zip(matches, nearest, strict=True)]
    # A higher score is better: it is the matcher's probability, or else the negated distance.
    scores = [
        [judged.probability(row, at) if judged else -distance for distance, at in some]
        for row, some in enumerate(shown)
    ]
    if limit is None:  # then the farthest match is the one that is most likely wrong
        threshold = min((some[0] for some in scores if some), default=0.0)
    else:
        threshold = limit if judged else -limit
    rows = sorted(range(len(matches)), key=lambda row: _margin(scores[row], bool(matches[row]), threshold))
    rows = rows[:REVIEW_ENTRIES]
    left = ShownTable(sides.left, rows)
    right = ShownTable(sides.right, {at for row in rows for _, at in shown[row]})
    matched_by = {at: row for row, some in enumerate(matches) for _, at in some[:1]}

    def candidate(row: int, distance: float, at: int) -> ShownCandidate:
        verdict = judged.verdict(row, at) if judged else None
        notes = [verdict._brief()] if verdict else []
        if matched_by.get(at, row) != row:
            notes.append(f"the match of {short(left.labels[matched_by[at]], 40)}")
        return ShownCandidate(
            right[at], distance, verdict.probability if verdict else None, " · ".join(notes)
        )

    def entries() -> Iterator[ReviewEntry]:
        for row in with_progress(rows):
            words = explain(row, shown[row][0][1]) if shown[row] else None
            candidates = [candidate(row, *each) for each in shown[row]]
            yield ReviewEntry(left[row], candidates, bool(matches[row]), _gap(scores[row]), words)

    if unmatched := sum(not some for some in matches):
        caption += f" {unmatched:,} {'has' if unmatched == 1 else 'have'} none."
    if len(rows) < len(matches):
        caption += f" Only the {len(rows):,} most doubtful are listed."
    title = f"Matches of {sides.left.name} in {sides.right.name}"
    identity = identity_of(sides.left, sides.right)
    return review_page(Review(title, caption, identity, [left.keys, right.keys]), entries())


class ShownTable:
    """Selected rows of a table, with the cells that the page shows and the ids that a saved review uses."""

    def __init__(self, table: InputTable, places: Collection[int]) -> None:
        ids = own_ids(table)
        keys = row_keys(table)
        chosen = sorted(places)
        self.keys = RowKeys(keys, is_numbered=ids is None)
        self.labels = table.labels()
        left_out = {*table.text_columns, table.id_column if isinstance(table, Corpus) else table.columns[0]}
        self._rows: dict[int, ShownRow] = {}
        records = records_of(table.part(chosen).arrow())
        for at, text, record in zip(chosen, table.texts_at(chosen), records, strict=True):
            id = str(ids[at] if ids else at)
            cells = {name: cell_text(cell).strip() for name, cell in record.items() if name not in left_out}
            cells = {name: cell for name, cell in cells.items() if cell}
            guarded = f"'{id}" if needs_guard(id) else id
            self._rows[at] = ShownRow(self.labels[at], guarded, keys[at], as_string(text), cells)

    def __getitem__(self, place: int) -> ShownRow:
        return self._rows[place]


def identity_of(*tables: InputTable) -> str:
    """Return the key under which a browser stores the marks. Adding a row does not change it."""
    return xxh3_128_hexdigest(json.dumps([(table.name, table.columns) for table in tables]).encode())


def with_progress(rows: list[int]) -> Iterator[int]:
    with progress("Explaining", len(rows)) as advance:
        for row in rows:
            yield row
            advance(1)


def _match_and_runner_up(matches: Ranking, nearest: Ranking) -> Ranking:
    if not matches:
        return nearest[:2]
    match = matches[0]
    others = [each for each in nearest if each[1] != match[1]]
    return [match, *others[:1]]


def _gap(scores: list[float]) -> float:
    return scores[0] - scores[1] if len(scores) > 1 else math.inf


def _margin(scores: list[float], is_matched: bool, threshold: float) -> tuple[float, float]:
    """Return a sort key that puts first the rows whose result is closest to changing.

    A matched row is doubtful if it barely passes the threshold, or barely beats its runner-up. An unmatched
    row is doubtful if its best candidate barely fails the threshold.
    """
    if not scores:
        return math.inf, math.inf
    above_threshold = scores[0] - threshold
    if is_matched:
        return min(above_threshold, _gap(scores)), scores[0]
    return max(-above_threshold, 0), scores[0]
