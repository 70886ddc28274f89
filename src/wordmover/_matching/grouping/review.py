"""The entries of a grouping's review page: pairs of rows, those nearest to the threshold first."""

from collections.abc import Iterator

import numpy as np

from wordmover._index.as_table import InputTable
from wordmover._matching.grouping.distinct_rows import DistinctRows
from wordmover._matching.review import ShownTable, identity_of, with_progress
from wordmover._matching.table_pair import CANDIDATES
from wordmover._pages.review_page import Review, ReviewEntry, ShownCandidate, review_page
from wordmover._support.arrays import Ints
from wordmover._support.limits import REVIEW_ENTRIES


def review_groups(
    table: InputTable,
    rows: DistinctRows,
    groups: Ints,
    representatives: list[int],
    limit: float,
    caption: str,
) -> str:
    """Return the review page of a grouping.

    It pairs each distinct row with its group's representative, and each representative with the nearest row
    of another group.
    """
    item_groups: list[int] = groups[rows.first_rows].tolist()
    heads: list[int] = rows.item_of[representatives].tolist()
    row_of = dict(enumerate(rows.first_rows)) | dict(zip(heads, representatives, strict=True))
    pairs = [(item, heads[group]) for item, group in enumerate(item_groups) if item != heads[group]]
    searched = sorted(set(heads) - {-1})
    outside: dict[frozenset[int], tuple[int, int]] = {}
    for head, nearest in zip(searched, rows.nearest(searched, CANDIDATES, None), strict=True):
        if others := [item for _, item in nearest if item_groups[item] != item_groups[head]]:
            outside.setdefault(frozenset((item_groups[head], item_groups[others[0]])), (head, others[0]))
    pairs += outside.values()
    distances = rows.measure(*np.array(pairs, np.int64).reshape(-1, 2).T)
    is_grouped = np.arange(len(pairs)) < len(pairs) - len(outside)
    margins = np.where(is_grouped, limit - distances, distances - limit)
    listed = np.argsort(margins, kind="stable")[:REVIEW_ENTRIES].tolist()
    shown = ShownTable(table, {row_of[item] for at in listed for item in pairs[at]})
    sizes = np.bincount(groups)

    def entries() -> Iterator[ReviewEntry]:
        for at in with_progress(listed):
            a, b = pairs[at]
            distance = distances.item(at)
            note = f"group {item_groups[b]:,}, of {sizes[item_groups[b]]:,}"
            if rows.matcher:
                candidate = ShownCandidate(shown[row_of[b]], None, 1 - distance, note)
            else:
                candidate = ShownCandidate(shown[row_of[b]], distance, None, note)
            words = rows.index.explain(rows.texts[a], b)
            yield ReviewEntry(shown[row_of[a]], [candidate], bool(is_grouped[at]), 0.0, words)

    if len(listed) < len(pairs):
        caption += f" Only the {len(listed):,} most doubtful pairs are listed."
    review = Review(f"Groups in {table.name}", caption, identity_of(table), [shown.keys], is_one_table=True)
    return review_page(review, entries())
