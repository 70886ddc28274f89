"""Which columns of two tables a matcher compares, and their cells as texts."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordmover._index.as_table import InputTable
from wordmover._learning.matcher.features import ComparedCells
from wordmover._support.errors import OptionError, Setting
from wordmover._tables.arrow import rows_of
from wordmover._tables.cells import cell_text, to_json, whole_number_text
from wordmover._tables.column_names import (
    find_column,
    find_columns,
    list_columns,
    name_key,
    named_column,
    names_rows,
)
from wordmover._tables.corpus import THING_NAMES, Corpus

ComparedColumns = str | Sequence[str] | Mapping[str, str] | None


def paired_columns(given: ComparedColumns, left: InputTable, right: InputTable) -> dict[str, str]:
    """Return the right column that each left column is compared with.

    By default these are the text columns, and all others that both tables have, except ids and labels.
    """
    if given:
        names = [given] if isinstance(given, str) else given
        pairs = names.items() if isinstance(names, Mapping) else zip(names, names, strict=True)
        return {_column(left, a): _column(right, b) for a, b in pairs}
    own, other = map(_data_columns, (left, right))
    same = {name: found for name, found in zip(own, find_columns(own, other), strict=True) if found}
    texts = left.text_columns, right.text_columns
    columns = dict(zip(*texts, strict=True)) if len(texts[0]) == len(texts[1]) else {}
    columns |= {a: b for a, b in same.items() if a not in columns and b not in columns.values()}
    if not columns:
        lists = f"{list_columns(left.columns)}; and {list_columns(right.columns)}"
        raise OptionError(
            "compare", f"The tables share no column: {lists}. Pair them with ", Setting("compare"), "."
        )
    return columns


def obvious_texts(columns: Sequence[str]) -> list[str]:
    """Return a list of the column of names, or else of the table's only column, or else an empty list."""
    if found := [name for name in find_columns(THING_NAMES, columns) if name]:
        return found[:1]
    return list(columns) if len(columns) == 1 else []


def cells_of(side: InputTable, names: Sequence[str], places: Sequence[int]) -> list[ComparedCells]:
    """The cells of these rows, in the columns that a matcher has learned."""
    if lacking := [name for name in names if not find_column(name, side.columns)]:
        raise ValueError(
            f"The matcher has learned from the columns {list_columns(names)}, but {side.name} lacks "
            f"{list_columns(lacking)}. Its columns are {list_columns(side.columns)}. "
            "Rename them, or learn again."
        )
    columns = [_column(side, name) for name in names]
    needed = sorted(set(places))
    distinct = {name: name for name in columns}
    rows = (
        dict(zip(distinct, map(_text, row), strict=True))
        for row in rows_of(side.part(needed, distinct).arrow())
    )
    cells = {at: tuple(map(row.__getitem__, columns)) for at, row in zip(needed, rows, strict=True)}
    return [cells[at] for at in places]


def _column(side: InputTable, name: str) -> str:
    return named_column(str(name), side.columns, side.name)


def _data_columns(side: InputTable) -> list[str]:
    """Return the columns other than ids, row numbers and labels.

    Two tables may list their matches in the same order, and then a row's number would leak the answer.
    """
    ids = [side.id_column if isinstance(side, Corpus) else None, *side.table.saved_index]
    return [
        name for name in side.columns if not (name in ids or names_rows(name) or name_key(name) == "label")
    ]


def _text(value: Any) -> str:
    return whole_number_text(cell_text(to_json(value)).strip())
