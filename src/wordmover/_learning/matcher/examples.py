"""A matcher's training pairs: the labelled ones, and negative examples from the candidates of a join."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from wordmover._index.as_table import InputTable
from wordmover._learning.labels import given_labels
from wordmover._learning.matcher.columns import ComparedColumns, cells_of, obvious_texts, paired_columns
from wordmover._learning.matcher.features import ComparedCells
from wordmover._matching.ground_truth import TRUTHS, LabelledPairs, entities_of
from wordmover._matching.row_keys import row_keys
from wordmover._matching.table_pair import CANDIDATES, BlockColumns, pair_tables
from wordmover._mover.mover import Mover
from wordmover._support.arrays import Array, Ints
from wordmover._tables.corpus import Corpus
from wordmover._tables.opening import open_table


class Examples(NamedTuple):
    columns: dict[str, str]
    left: list[ComparedCells]
    right: list[ComparedCells]
    labels: Ints
    texts: tuple[list[str], list[str]]  # the columns that a join searches by; they may be unknown
    rows: set[ComparedCells]  # every row of both tables, on which IDF is fitted
    are_candidates: Array | None = None  # for the pairs of a join, whether its search found them


def open_rows(rows: Any) -> Corpus:
    """Open one side of the pairs. It need not have an obvious column of texts."""
    table = open_table(rows, needs_columns=True)
    return Corpus(table, obvious_texts(table.columns), None)


def check_aligned(left: InputTable, right: InputTable) -> None:
    if len(left) != len(right):
        raise ValueError(
            f"Row i of each table is a pair, but they have {len(left):,} and {len(right):,} rows. "
            "To learn from two whole tables use fit_join, and to match them use join."
        )


def of_pairs(
    left: Corpus, right: Corpus, labels: Iterable[Any], compare: ComparedColumns, mover: Mover
) -> Examples:
    check_aligned(left, right)
    written = [str(each).strip().casefold() for each in given_labels(labels, len(left), "pair")]
    if strays := [each for each in written if each not in TRUTHS]:
        raise ValueError(f"A pair's label is 1 or 0, not {strays[0]!r:.60}.")
    columns = paired_columns(compare, left, right)
    truths = [TRUTHS[each] for each in written]
    if all(truths):
        pairs = dict.fromkeys(zip(range(len(left)), range(len(left)), strict=True), True)
        texts = left.text_columns and right.text_columns
        own = Corpus(left.table, left.text_columns if texts else list(columns), None)
        other = Corpus(right.table, right.text_columns if texts else list(columns.values()), None)
        return of_join(own, other, pairs, columns, None, mover)
    a = cells_of(left, list(columns), range(len(left)))
    b = cells_of(right, list(columns.values()), range(len(left)))
    return Examples(
        columns, a, b, np.array(truths, np.int64), (left.text_columns, right.text_columns), {*a, *b}
    )


def of_join(
    left: InputTable,
    right: InputTable,
    pairs: dict[tuple[int, int], bool],
    compare: ComparedColumns,
    block: BlockColumns,
    mover: Mover,
) -> Examples:
    """Return the labelled pairs of two tables, with negative examples added. Equal rows count as one.

    If a left row has a known true match, its unlabelled candidates are the negative examples.
    """
    columns = paired_columns(compare, left, right)
    own = cells_of(left, list(columns), range(len(left)))
    other = cells_of(right, list(columns.values()), range(len(right)))
    sides = pair_tables(left, right, block, mover if isinstance(right, Corpus) else None, None)
    rows = sorted({a for a, _ in pairs})
    nearest = zip(rows, sides.search(CANDIDATES, rows=rows).matches, strict=True)
    found = dict.fromkeys((own[a], other[b]) for a, some in nearest for _, b in some)
    matched = {own[a] for (a, _), is_true in pairs.items() if is_true}
    given = dict.fromkeys((own[a], other[b], is_true) for (a, b), is_true in pairs.items())
    negatives = [
        (a, b, False)
        for a, b in found
        if a in matched and (a, b, True) not in given and (a, b, False) not in given
    ]
    labelled = [*given, *negatives]
    return Examples(
        columns,
        [a for a, _, _ in labelled],
        [b for _, b, _ in labelled],
        np.array([is_true for _, _, is_true in labelled], np.int64),
        (left.text_columns, right.text_columns),
        {*own, *other},
        np.array([(a, b) in found for a, b, _ in labelled]),
    )


def are_one_table(left: InputTable, right: InputTable) -> bool:
    if left is right:
        return True
    is_alike = (len(left), left.columns, left.text_columns) == (len(right), right.columns, right.text_columns)
    return is_alike and row_keys(left) == row_keys(right)


def of_one_table(
    table: InputTable, pairs: LabelledPairs, compare: ComparedColumns, block: BlockColumns, mover: Mover
) -> Examples:
    """Return the labelled pairs of one table, with negative examples added.

    A row may have many duplicates, so its other candidates count as wrong only if every true pair is listed.
    Otherwise random pairs supply the easy negatives, which a review does not show.
    """
    columns = paired_columns(compare, table, table)
    cells = cells_of(table, list(columns), range(len(table)))
    entities = entities_of(pairs, len(table)).tolist()
    rows = sorted({row for pair in pairs for row in pair})
    if pairs.is_complete:
        sides = pair_tables(table, table, block, mover if isinstance(table, Corpus) else None, None)
        nearest = zip(rows, sides.search(CANDIDATES + 1, rows=rows).matches, strict=True)
        others = [(a, b) for a, some in nearest for _, b in some]
    else:
        random_rows = np.random.default_rng(0).integers(len(table), size=len(rows)).tolist()
        others = list(zip(rows, random_rows, strict=True))
    labelled: dict[tuple[ComparedCells, ComparedCells], bool] = {}
    inferred = [((a, b), entities[a] == entities[b]) for a, b in others]
    for (a, b), is_true in [*pairs.items(), *inferred]:
        # A row paired with itself or with an exact copy teaches nothing, so it is used only if labelled.
        if (a, b) in pairs or cells[a] != cells[b]:
            labelled.setdefault((min(cells[a], cells[b]), max(cells[a], cells[b])), is_true)
    return Examples(
        columns,
        [a for a, _ in labelled],
        [b for _, b in labelled],
        np.array(list(labelled.values()), np.int64),
        (table.text_columns, table.text_columns),
        set(cells),
    )
