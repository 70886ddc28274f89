"""The entries of a join's review page, the doubtful ones first."""

import json
import math
from collections.abc import Callable, Iterator, Sequence

from xxhash import xxh3_128_hexdigest

from wordmover._explanation.explanation import Explanation
from wordmover._index.as_table import InputTable
from wordmover._matching.table_pair import TablePair
from wordmover._matching.with_matcher import MatcherCandidates
from wordmover._pages.review_page import ReviewEntry, ShownCandidate, ShownRow, review_page
from wordmover._search.nearest import Ranking
from wordmover._support.errors import OptionError
from wordmover._support.limits import REVIEW_ENTRIES
from wordmover._support.progress import progress
from wordmover._tables.corpus import Corpus, places_by_id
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
    """`limit` is the join's greatest distance or, with a matcher, its least probability."""
    nearest = judged.candidates if judged else sides.search(2).matches
    shown = [
        [*some[:1], *(each for each in near if not some or each[1] != some[0][1])][:2]
        for some, near in zip(matches, nearest, strict=True)
    ]

    def merit(row: int, candidate: tuple[float, int]) -> float:
        return judged.probability(row, candidate[1]) if judged else -candidate[0]

    def gap(row: int) -> float:
        return merit(row, shown[row][0]) - merit(row, shown[row][1]) if shown[row][1:] else math.inf

    def margin(row: int) -> tuple[float, float]:
        """How far the row's result is from another one. For an unmatched row, a runner-up changes nothing."""
        if not shown[row]:
            return math.inf, math.inf
        own = merit(row, shown[row][0])
        room = math.inf if limit is None else own - (limit if judged else -limit)
        return min(room, gap(row)) if matches[row] else max(-room, 0), own

    rows = sorted(range(len(matches)), key=margin)[:REVIEW_ENTRIES]
    places = [at for row in rows for _, at in shown[row]]
    (left_ids, right_ids), note = _ids(sides.left, sides.right)
    own, other = _rows(sides, judged, rows, places, left_ids, right_ids)
    takers = {at: row for row, some in enumerate(matches) for _, at in some[:1]}
    labels = sides.left.labels()

    def candidate(row: int, distance: float, at: int) -> ShownCandidate:
        verdict, taker = judged and judged.verdict(row, at), takers.get(at, row)
        probability, reason = (verdict.probability, verdict._brief()) if verdict else (None, "")
        return ShownCandidate(other[at], distance, probability, reason, labels[taker] if taker != row else "")

    def entries() -> Iterator[ReviewEntry]:
        with progress("Explaining", len(rows)) as advance:
            for row in rows:
                words = explain(row, shown[row][0][1]) if shown[row] else None
                candidates = [candidate(row, *each) for each in shown[row]]
                yield ReviewEntry(own[row], candidates, bool(matches[row]), gap(row), words)
                advance(1)

    unmatched = sum(not some for some in matches)
    notes = [caption, f"{unmatched:,} {'has' if unmatched == 1 else 'have'} none." * bool(unmatched), note]
    notes += [f"Only the {len(rows):,} most doubtful are listed."] * (len(rows) < len(matches))
    tables = json.dumps([left_ids, right_ids, sides.left.texts, sides.right.texts])
    title = f"Matches of {sides.left.name} in {sides.right.name}"
    return review_page(title, " ".join(filter(None, notes)), entries(), xxh3_128_hexdigest(tables.encode()))


def _ids(left: InputTable, right: InputTable) -> tuple[list[list[str]], str]:
    """A join allows ids that are missing or repeated, but a review has to tell the rows apart."""
    try:
        ids, note = [list(places_by_id(side.ids, side.name)) for side in (left, right)], ""
    except OptionError:
        ids = [list(range(len(side))) if isinstance(side, Corpus) else side.ids for side in (left, right)]
        note = "Some ids are missing or repeated, so the saved marks count rows from 0."
        note += " Read them with --id-column ''."
    return [list(map(_csv_cell, map(str, some))) for some in ids], note


def _csv_cell(text: str) -> str:
    return '"' + "'" * needs_guard(text) + text.replace('"', '""') + '"'


def _rows(
    sides: TablePair,
    judged: MatcherCandidates | None,
    rows: list[int],
    places: list[int],
    *ids: Sequence[str],
) -> Iterator[dict[int, ShownRow]]:
    """A row shows its text, and only those other cells that a matcher has compared."""
    cells = judged.matcher._cells(sides.left, sides.right, rows, places) if judged else ((), ())
    names = list(judged.matcher.columns_) if judged else []
    for side, chosen, keys, values in zip(sides[:2], (rows, places), ids, cells, strict=True):
        labels, found = side.labels(), {}
        for number, (at, given) in enumerate(zip(chosen, side.texts_at(chosen), strict=True)):
            text = as_string(given)
            others = {
                name: cell
                for name, cell in zip(names, values[number] if names else (), strict=True)
                if cell and cell != text
            }
            found[at] = ShownRow(labels[at], keys[at], text, others)
        yield found
