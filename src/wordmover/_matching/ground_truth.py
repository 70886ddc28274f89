"""The true pairs of a join: a table with two columns of ids, and perhaps one of labels."""

import codecs
import re
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

from wordmover._index.as_table import InputTable
from wordmover._matching.row_keys import KEY_COLUMNS, REVIEW_COLUMNS, row_keys
from wordmover._support.arrays import Ints, components
from wordmover._support.errors import OptionError, Setting, warn
from wordmover._support.wording import counted
from wordmover._tables.corpus import places_by_id
from wordmover._tables.opening import TableFile, as_file, open_table
from wordmover._tables.table import Table

PAIR_LABEL_NAMES = ("label", "match", "is_match", "matched", "gold")
TRUTHS = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(("0", "0.0", "false", "no"), False)
_LEFT, _RIGHT = re.compile("left|ltable", re.IGNORECASE), re.compile("right|rtable", re.IGNORECASE)


class LabelledPairs(dict[tuple[int, int], bool]):
    """Whether each pair of positions is a true match.

    `is_complete` means that every true pair is listed. That is assumed of a source without labels.
    """

    is_complete = True


def labelled_places(source: Any, left: InputTable, right: InputTable) -> LabelledPairs:
    """Read true pairs of ids, a table of pairs, or several tables of which the later ones win.

    If both sides are one table, each pair has its earlier row first.
    """
    if isinstance(source, LabelledPairs):
        return source
    is_several = isinstance(source, list | tuple) and source and all(map(_is_table, source))
    labelled = LabelledPairs()
    for each in source if is_several else [source]:
        name, pairs, is_complete = _read(each, left, right)
        own: dict[tuple[int, int], bool] = {}
        for a, b, is_true in pairs:
            pair = (b, a) if left is right and b < a else (a, b)
            if own.setdefault(pair, is_true) != is_true:
                raise ValueError(
                    f"In {name}, the pair of {left.labels()[a]} and {right.labels()[b]} is both a match "
                    "and no match. Delete one of the two rows."
                )
        labelled.update(own)
        labelled.is_complete &= is_complete
    return labelled


def is_review(file: TableFile) -> bool:
    """Whether a file begins as the review page writes it."""
    if not Path(file.path).is_file():
        return False
    with Path(file.path).open("rb") as opened:
        return opened.read(100).removeprefix(codecs.BOM_UTF8).startswith(",".join(REVIEW_COLUMNS).encode())


def _is_table(source: Any) -> bool:
    return as_file(source) is not None or hasattr(source, "columns")


def _read(source: Any, left: InputTable, right: InputTable) -> tuple[str, list[tuple[int, int, bool]], bool]:
    """Return the source's name, its labelled pairs of positions, and whether it lists every true pair."""
    if isinstance(source, dict | list | set | tuple | zip):
        rows = [(str(a), str(b), not isinstance(source, dict) or bool(source[a, b])) for a, b in source]
        places = _places(left), _places(right)
        return (
            "the pairs",
            _as_positions(rows, places, "the pairs", left, right),
            not isinstance(source, dict),
        )
    table = _open(source)
    if set(table.columns).issuperset([*REVIEW_COLUMNS, *KEY_COLUMNS]):
        own, own_places = _keyed(table, 0, left)
        other, other_places = _keyed(table, 1, right)
        rows = [row for row in zip(own, other, _labels(table, "label"), strict=True) if row[0] and row[1]]
        return table.name, _as_positions(rows, (own_places, other_places), table.name, left, right), False
    places = _places(left), _places(right)
    file = as_file(source)
    # If the guessed header is itself a pair of ids, then the file has no header.
    names = permutations(table.columns, 2)
    if file and table.guessed_header and any(a in places[0] and b in places[1] for a, b in names):
        table = open_table(replace(file, header=False), needs_columns=True)
    rows, has_labels = _rows(table, places, left, right)
    return table.name, _as_positions(rows, places, table.name, left, right), not has_labels


def _open(source: Any) -> Table:
    """Open a table of pairs.

    The page saves a review as UTF-8, whatever the encoding of the tables, so that is tried first. It may fail
    if a spreadsheet has saved the file again.
    """
    if (file := as_file(source)) and is_review(file):
        with suppress(OptionError):
            return open_table(TableFile(file.path, format="csv"), needs_columns=True)
    return open_table(source, needs_columns=True)


def _keyed(review: Table, side: int, table: InputTable) -> tuple[list[str], dict[str, int]]:
    """Return the names by which a review refers to one side's rows, and the position of each name.

    A row's key still finds it after the rows are reordered. If no key is found, for example because a column
    was added, the row numbers are used.
    """
    ids, keys = (list(review.texts(names[side])) for names in (REVIEW_COLUMNS, KEY_COLUMNS))
    if not any(keys):
        return ids, _places(table)
    places = {key: at for at, key in enumerate(row_keys(table))}
    if places.keys().isdisjoint(keys):
        return ids, {str(at): at for at in range(len(table))}
    return keys, places


def _as_positions(
    rows: list[tuple[str, str, bool]],
    places: tuple[dict[str, int], dict[str, int]],
    name: str,
    left: InputTable,
    right: InputTable,
) -> list[tuple[int, int, bool]]:
    unknown = [(a, b) for a, b, _ in rows if a not in places[0] or b not in places[1]]
    if len(unknown) == len(rows) and left is right:
        raise ValueError(
            f"No row of {name} pairs two ids of {left.name}; without a column of ids, rows count from 0. "
            "If it is a second table, also give the labelled pairs of their ids."
        )
    if len(unknown) == len(rows):
        raise OptionError(
            "id",
            f"No row of {name} pairs an id of {left.name} with one of {right.name}. Name their columns of "
            "ids with ",
            Setting("id"),
            " and ",
            Setting("right_id"),
            ". Without one, a pandas index serves, or else rows count from 0.",
        )
    if unknown:
        warn(
            f"Left out {counted(len(unknown), 'pair')} with an id that the tables lack, such as {unknown[0]}."
        )
    return [
        (places[0][a], places[1][b], is_true) for a, b, is_true in rows if a in places[0] and b in places[1]
    ]


def _rows(
    table: Table, places: tuple[dict[str, int], ...], left: InputTable, right: InputTable
) -> tuple[list[tuple[str, str, bool]], bool]:
    """Return the pairs of ids with their labels, and whether the table has a column of labels."""
    label = table.find(None, PAIR_LABEL_NAMES)
    columns = {name: list(table.texts(name)) for name in table.columns if name != label}
    # For each side, how many cells of each column are ids of that side.
    known = [{name: sum(map(side.__contains__, ids)) for name, ids in columns.items()} for side in places]

    # A saved pandas index looks like the ids of a table that numbers its rows, so it counts only half.
    for counts in known:
        counts.update({name: counts[name] // 2 for name in table.saved_index if name in counts})

    def fit(two: tuple[str, str]) -> tuple[int, bool]:
        """Score two columns as left and right ids. Their names break the tie if the tables share ids."""
        return known[0][two[0]] + known[1][two[1]], bool(_LEFT.search(two[0]) and _RIGHT.search(two[1]))

    if (names := max(permutations(columns, 2), key=fit, default=None)) is None:
        raise ValueError(f"{table.name} needs two columns: an id of {left.name}, and one of {right.name}.")
    label = label or next(
        (name for name in columns if name not in names and _are_labels(columns[name])), None
    )
    labels = _labels(table, label) if label else [True] * len(table)
    rows = zip(columns[names[0]], columns[names[1]], labels, strict=True)
    return [row for row in rows if row[0] and row[1]], label is not None


def _labels(table: Table, column: str) -> list[bool]:
    labels = [text.casefold() for text in table.texts(column, required=True)]
    if other := next((text for text in labels if text not in TRUTHS), None):
        raise ValueError(f"{table.name}: column {column!r} must hold 1 or 0 for each pair, not {other!r}.")
    return [TRUTHS[text] for text in labels]


def _are_labels(cells: list[str]) -> bool:
    """Whether a column is mostly labels, some of them false. Ignoring it would make wrong pairs true."""
    truths = [TRUTHS.get(cell.casefold()) for cell in cells]
    return False in truths and 2 * truths.count(None) < len(truths)


def _places(side: InputTable) -> dict[str, int]:
    """Return the position of each id. "7" and "7.0" are one id, as pandas writes 7.0 if a column has gaps."""
    places = {str(id): at for id, at in places_by_id(side.ids, side.name).items()}
    whole = {id.removesuffix(".0"): at for id, at in places.items() if id.removesuffix(".0").isdecimal()}
    return whole | {f"{id}.0": at for id, at in whole.items()} | places


def entities_of(labelled: LabelledPairs, rows: int) -> Ints:
    """Return an entity number for each row of one table. Rows connected by true pairs share a number."""
    return components(rows, [pair for pair, is_true in labelled.items() if is_true])
