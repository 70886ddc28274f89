"""group: the rows of one table that are the same thing."""

from __future__ import annotations

import os
from collections import defaultdict
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wordmover._index.as_table import InputTable, is_index
from wordmover._index.index import Index
from wordmover._matching.accuracy import JoinScore
from wordmover._matching.ground_truth import labelled_places
from wordmover._matching.grouping.columns import open_for_grouping
from wordmover._matching.grouping.distinct_rows import DistinctRows
from wordmover._matching.grouping.linkage import NearPairs
from wordmover._matching.grouping.pairwise_score import TrueGroups, score_groups
from wordmover._matching.grouping.review import review_groups
from wordmover._matching.grouping.samples import GroupBands, group_bands
from wordmover._matching.table_pair import BlockColumns, block_names
from wordmover._mover.mover import Mover
from wordmover._pages.html_file import save_page
from wordmover._support.arrays import Ints
from wordmover._support.errors import OptionError, check_model
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._tables.arrow import records_of
from wordmover._tables.cells import cell_text
from wordmover._tables.column_names import find_column, fresh_names
from wordmover._tables.corpus import Corpus
from wordmover._tables.frames import ResultPart, assembled
from wordmover._tables.opening import TableLike
from wordmover._text.texts import as_string

if TYPE_CHECKING:
    from wordmover._learning.matcher.matcher import Matcher

_TEXTS_SHOWN = 4  # of each group in a summary


def group(
    table: TableLike | Index,
    on: ColumnNames = None,
    *,
    id: str | None = None,
    max_distance: float = 0.5,
    block: BlockColumns = None,
    matcher: Matcher | None = None,
    mover: Mover | None = None,
    executor: Executor | None = None,
) -> Grouping:
    """Return the `Grouping` of a pandas, Polars or Arrow table, a path or an `Index`. No row is dropped.

    Groups merge while the mean distance between their rows is within `max_distance` (average linkage).

    Args:
        on: The columns to compare. By default they are "text", or else all but ids, amounts, times and flags.
        id: The column of ids, which only `score` and the page need.
        block: Columns that must be equal within a group, apart from letter case and spaces.
        matcher: A fitted `Matcher`. The distance of two rows is then 1 minus its probability.
        mover: By default `Mover.for_matching()`, or the matcher's.

    Raises:
        LimitError: More than 10,000,000 pairs of different rows lie within `max_distance`.

    >>> wm.group(["Acme Tools Inc.", "Birch Bakery", "ACME TOOLS, INC"]).groups
    [0, 1, 0]
    """
    if matcher is not None:
        check_model(matcher, "matcher")
        if on is None and not (isinstance(table, Corpus) or is_index(table)):
            on = matcher.on_ or None
    with ExitStack() as stack:
        own = open_for_grouping(table, stack, on, id, block_names(block))
        if isinstance(own, Corpus):
            own = replace(own, drops_spacing=True)
            mover = mover or (matcher.mover_.fit(own.texts or ["none"]) if matcher else Mover.for_matching())
        elif mover is not None:
            raise OptionError("mover", "An index brings its own recipe, so it takes no mover.")
        else:
            mover = own.index.mover
        rows = DistinctRows(own, block, mover, matcher, executor)
        limit = rows.index._request(None, max_distance, None, None).cutoff
        near = rows.near_pairs(limit)
        groups = rows.groups(rows.merges(near, limit), limit)
        return Grouping(own, rows, limit, groups, _representatives(own, rows, near, groups))


@dataclass(frozen=True, eq=False, repr=False)
class Grouping(Result):
    """The result of `group`.

    Attributes:
        table: Every row, in order and in the table's own type, with the columns `group`, `group_size` and
            `is_representative`. Groups are numbered from 0, as they first appear.
        groups: Each row's group, as a list.
        representatives: One row of each group: the most typical of those with the fewest blank cells.
        columns: The names of the columns that were compared.
    """

    _input: InputTable
    _rows: DistinctRows
    _limit: float
    _groups: Ints
    _representatives: list[int]  # the row of each group

    @property
    def mover(self) -> Mover:
        """The recipe, as it was fitted."""
        return self._rows.index.mover

    @property
    def groups(self) -> list[int]:
        return list(self._groups.tolist())

    @property
    def columns(self) -> list[str]:
        return list(self._input.text_columns)

    @cached_property
    def table(self) -> Any:
        everyone = range(len(self._input))
        added = self._added
        names = fresh_names(list(added), self._input.columns)
        ours = ResultPart.of(**dict(zip(names, added.values(), strict=True)))
        return assembled(self._input.table, self._input.part(everyone), ours, index=everyone)

    @cached_property
    def representatives(self) -> Any:
        rows = sorted(self._representatives)
        return assembled(self._input.table, self._input.part(rows), index=rows)

    def bands(self) -> GroupBands:
        """Return the number of groups, and samples of them, at each of several thresholds."""
        return group_bands(self._rows)

    def score(self, truth: Any) -> JoinScore:
        """Return pairwise precision and recall at each threshold, beside those of trigram TF-IDF.

        `truth` is the name of a column that says which rows are one thing, or else pairs as in `Join.score`.
        """
        if isinstance(truth, str) and (column := find_column(truth, self._input.columns)):
            if column in self.columns:
                raise OptionError("on", f"The rows were compared by {column!r} too, so it cannot judge them.")
            # A row with no label is an entity of its own.
            labels = [cell_text(each).strip() or row for row, each in enumerate(self._input.values(column))]
            numbers = {label: row for row, label in enumerate(labels)}
            true = TrueGroups(np.array([numbers[label] for label in labels], np.int64))
        else:
            true = TrueGroups.of_pairs(labelled_places(truth, self._input, self._input), len(self._input))
        if not true.count:
            raise ValueError("No two rows are labelled as the same thing, so there is nothing to find.")
        return score_groups(self._rows, true, true.outcome(self._groups, self._limit))

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a self-contained page on which to review the groups. `path` saves it, or raises OSError."""
        page = review_groups(
            self._input, self._rows, self._groups, self._representatives, self._limit, self._caption
        )
        return save_page(page, path)

    def summary(self, groups: int = 5) -> Summary:
        """Return a summary with the counts, and sample texts of the groups with the most distinct rows."""
        texts: dict[int, list[str]] = defaultdict(list)
        for row, text in zip(self._rows.first_rows, self._rows.texts, strict=True):
            texts[self._groups.item(row)].append(as_string(text))
        sizes = np.bincount(self._groups)
        shown: list[list[Any]] = []
        for number in sorted(texts, key=lambda number: (-len(texts[number]), -sizes[number]))[:groups]:
            if sizes[number] > 1:
                first = as_string(self._input.texts[self._representatives[number]])
                others = [text for text in texts[number] if text != first]
                shown.append([number, sizes.item(number), first])
                shown += [["", "", text] for text in others[:: len(others) // _TEXTS_SHOWN + 1]]
        return Summary([SummaryTable(self._caption, ["group", "rows", "some of its texts"], shown)])

    def _json(self) -> dict[str, Any]:
        cells = records_of(self._input.part(range(len(self._input))).arrow())
        rows = (
            {**dict(zip(self._added, added, strict=True)), "row": row}
            for row, *added in zip(cells, *self._added.values(), strict=True)
        )
        counts = {"groups": len(self._representatives), "max_distance": self._limit, "columns": self.columns}
        return counts | {"rows": rows, "recipe": self.mover.recipe}

    @cached_property
    def _added(self) -> dict[str, list[Any]]:
        chosen = set(self._representatives)
        return {
            "group": self.groups,
            "group_size": np.bincount(self._groups)[self._groups].tolist(),
            "is_representative": [row in chosen for row in range(len(self._input))],
        }

    @property
    def _caption(self) -> str:
        sizes = np.bincount(self._groups)
        return (
            f"{counted(len(sizes), 'group')} in {counted(len(self._groups), 'row')}, within {self._limit:g}. "
            f"Groups of more than one row: {np.count_nonzero(sizes > 1):,}."
        )


def _representatives(table: InputTable, rows: DistinctRows, near: NearPairs, groups: Ints) -> list[int]:
    """Return each group's representative: of its rows with the fewest blanks, the most like the others."""
    filled = np.zeros(len(table), np.int64)
    for name in table.columns:
        filled += np.fromiter(
            (bool(cell_text(cell).strip()) for cell in table.values(name)), bool, len(table)
        )
    item_groups = groups[rows.first_rows]
    likeness = rows.weights.astype(float)
    is_same_group = item_groups[near.a] == item_groups[near.b]
    similarities = np.where(is_same_group, np.maximum(1 - near.distances, 0), 0)
    for own, other in ((near.a, near.b), (near.b, near.a)):
        likeness += np.bincount(own, similarities * rows.weights[other], len(rows))
    by_row = np.append(likeness, 0)[rows.item_of]  # a blank row's item is −1
    order = np.lexsort((rows.item_of, -by_row, -filled, groups))
    return list(order[np.unique(groups[order], return_index=True)[1]].tolist())
