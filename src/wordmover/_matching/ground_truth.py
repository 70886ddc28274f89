"""The true pairs of a join: a table with two columns of ids, and perhaps one of labels."""

import re
from contextlib import ExitStack
from dataclasses import replace
from itertools import permutations
from typing import Any, TypeVar

from wordmover._index.as_table import InputTable, is_index, open_input
from wordmover._index.index import Index
from wordmover._support.errors import OptionError, Setting, warn
from wordmover._support.ids import Id
from wordmover._support.wording import counted
from wordmover._tables.column_names import ID_NAMES, TEXT_NAMES
from wordmover._tables.corpus import THING_NAMES, Corpus, places_by_id
from wordmover._tables.opening import TableLike, as_file, open_table
from wordmover._tables.table import Table

PAIR_LABEL_NAMES = ("label", "match", "is_match", "matched", "gold")
TRUTHS = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(("0", "0.0", "false", "no"), False)
_LEFT, _RIGHT = re.compile("left|ltable", re.IGNORECASE), re.compile("right|rtable", re.IGNORECASE)

Key = TypeVar("Key")


class LabelledPairs(dict[tuple[Key, Key], bool]):
    """Whether each pair is a true match. A list without labels is taken to hold all the true pairs."""

    is_complete = True


def read_pairs(pairs: TableLike, left: TableLike, right: TableLike | Index) -> dict[tuple[Id, Id], bool]:
    """Return, for each pair of a left id and a right id that a table lists, whether it is a true match.

    The ids are in the two columns whose values the two tables have. Without a column of labels, every pair is
    true.
    """
    with ExitStack() as stack:
        own, other = _with_ids(left, stack), _with_ids(right, stack)
        places = labelled_places(pairs, own, other)
        ids = LabelledPairs({(own.ids[a], other.ids[b]): is_true for (a, b), is_true in places.items()})
        ids.is_complete = places.is_complete
        return ids


def _with_ids(source: TableLike | Index, stack: ExitStack) -> InputTable:
    """Only the ids are needed, so a table need not have an obvious column of texts."""
    if isinstance(source, Corpus) or is_index(source):
        return open_input(source, stack)
    table = open_table(source, usual=(*TEXT_NAMES, *ID_NAMES, *THING_NAMES))
    return Corpus(table, [], table.find(None, ID_NAMES))


def labelled_places(source: Any, left: InputTable, right: InputTable) -> LabelledPairs[int]:
    """As `read_pairs`, by position. The source may also be its result, or a list of true pairs of ids."""
    places, labelled = (_places(left), _places(right)), LabelledPairs[int]()
    if isinstance(source, dict | list | set | tuple | zip):
        rows = [(str(a), str(b), not isinstance(source, dict) or bool(source[a, b])) for a, b in source]
        name, labelled.is_complete = "the pairs", getattr(source, "is_complete", not isinstance(source, dict))
    else:
        table = open_table(source, needs_columns=True)
        if (
            (file := as_file(source))
            and table.guessed_header
            and any(a in places[0] and b in places[1] for a, b in permutations(table.columns, 2))
        ):
            table = open_table(replace(file, header=False), needs_columns=True)
        (rows, has_labels), name = _rows(table, places, left, right), table.name
        labelled.is_complete = not has_labels
    unknown = [(a, b) for a, b, _ in rows if a not in places[0] or b not in places[1]]
    if len(unknown) == len(rows):
        raise OptionError(
            "id",
            f"No row of {name} pairs an id of {left.name} with one of {right.name}. Name their columns of "
            "ids with ",
            *(Setting("id"), " and ", Setting("right_id")),
            ". Without one, a pandas index serves, or else rows count from 0.",
        )
    if unknown:
        warn(
            f"Left out {counted(len(unknown), 'pair')} with an id that the tables lack, such as {unknown[0]}."
        )
    for a, b, is_true in rows:
        if (
            a in places[0]
            and b in places[1]
            and labelled.setdefault((places[0][a], places[1][b]), is_true) != is_true
        ):
            raise ValueError(
                f"In {name}, the pair {a}, {b} is both a match and no match. Delete one of the two rows."
            )
    return labelled


def _rows(
    table: Table, places: tuple[dict[str, int], ...], left: InputTable, right: InputTable
) -> tuple[list[tuple[str, str, bool]], bool]:
    """The pairs with their labels, and whether the table has any labels."""
    label = table.find(None, PAIR_LABEL_NAMES)
    columns = {name: list(table.texts(name)) for name in table.columns if name != label}
    known = [{name: sum(map(side.__contains__, ids)) for name, ids in columns.items()} for side in places]

    for counts in known:  # the file's own row numbers would pass for a table's, so they count for less
        counts.update({name: counts[name] // 2 for name in table.saved_index if name in counts})

    def fit(two: tuple[str, str]) -> tuple[int, bool]:
        """Both tables may count their rows alike, and then only the names tell the columns apart."""
        return known[0][two[0]] + known[1][two[1]], bool(_LEFT.search(two[0]) and _RIGHT.search(two[1]))

    if (names := max(permutations(columns, 2), key=fit, default=None)) is None:
        raise ValueError(f"{table.name} needs two columns: an id of {left.name}, and one of {right.name}.")
    label = label or next(
        (name for name in columns if name not in names and _are_labels(columns[name])), None
    )
    labels = [text.casefold() for text in table.texts(label, required=True)] if label else ["1"] * len(table)
    if other := next((text for text in labels if text not in TRUTHS), None):
        raise ValueError(f"{table.name}: column {label!r} must hold 1 or 0 for each pair, not {other!r}.")
    return [
        (a, b, TRUTHS[text])
        for a, b, text in zip(columns[names[0]], columns[names[1]], labels, strict=True)
        if a and b
    ], label is not None


def _are_labels(cells: list[str]) -> bool:
    """Whatever its name, a column of ones and zeros must not let wrong pairs pass for true ones."""
    truths = [TRUTHS.get(cell.casefold()) for cell in cells]
    return False in truths and 2 * truths.count(None) < len(truths)


def _places(side: InputTable) -> dict[str, int]:
    """A column of whole numbers that has a gap comes out of pandas as 7.0, in either file."""
    places = {str(id): at for id, at in places_by_id(side.ids, side.name).items()}
    whole = {id.removesuffix(".0"): at for id, at in places.items() if id.removesuffix(".0").isdecimal()}
    return whole | {f"{id}.0": at for id, at in whole.items()} | places
