"""Tables of coordinates, with optional columns of masses and labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from wordmover._support.errors import OptionError, Setting, warn
from wordmover._tables.arrow import Mark, beside, from_columns, marks_of
from wordmover._tables.column_names import find_column, find_columns, list_columns, name_key, names_rows
from wordmover._tables.opening import TableLike, open_table
from wordmover._tables.table import Table
from wordmover._transport.plan import Piles, Plan

_AXES = ("x", "y", "z")
_MASS_NAMES = (
    *("mass", "masses", "weight", "weights", "count", "counts"),
    *("probability", "prob", "frequency", "frequencies", "freq"),
)
_LABEL_NAMES = ("label", "name", "id")


class TwoPiles(NamedTuple):
    """The two sides of a problem, and the columns that hold their coordinates."""

    source: Piles
    target: Piles
    coordinates: list[str]


def read_piles(
    source: TableLike,
    target: TableLike,
    *,
    coordinates: Sequence[str] = (),
    mass: str | None = None,
    label: str | None = None,
) -> TwoPiles:
    """Return the `Piles` of two tables. Their coordinates are matched by name, not by position."""
    usual = (*_AXES, *_MASS_NAMES, *_LABEL_NAMES)
    named = (*coordinates, mass, label)
    first = open_table(source, named=named, usual=usual, needs_columns=True)
    second = open_table(target, named=named, usual=usual, needs_columns=True)
    axes, source_piles = _piles(first, coordinates, mass, label)
    other_axes, target_piles = _piles(second, coordinates, mass, label)
    places = {name: at for at, name in enumerate(other_axes)}
    order = [places[name] for name in find_columns(axes, other_axes) if name is not None]
    if not len(set(order)) == len(set(axes)) == len(set(other_axes)):
        raise OptionError(
            "coordinates",
            f"The coordinates of {first.name} are {list_columns(axes)}, but those of {second.name} are "
            f"{list_columns(other_axes)}. Give them the same names, or choose with ",
            Setting("coordinates"),
            ".",
        )
    reordered = Piles(target_piles.points[:, order], target_piles.mass, target_piles.labels)
    return TwoPiles(source_piles, reordered, axes)


def moves_table(plan: Plan) -> Any:
    """Return a plan's moves as a `pyarrow.Table`."""
    columns = plan._columns(plan._moves.costliest_first())
    tables = [
        from_columns({name: values}) if isinstance(values, list) else pa.table({name: values})
        for name, values in columns.items()
    ]
    return beside(*tables)


def _piles(
    table: Table, chosen: Sequence[str], mass_column: str | None, label_column: str | None
) -> tuple[list[str], Piles]:
    # A column is not taken as the mass if it is a chosen coordinate, or the table's only column.
    mass_names = [name for name in _MASS_NAMES if name not in map(name_key, chosen)]
    mass = table.find(mass_column, mass_names if len(table.columns) > 1 else [])
    label = table.find(label_column, _LABEL_NAMES)
    unnamed = [field.name for field in table.arrow.schema if Mark.UNNAMED in marks_of(field)]
    index = table.saved_index
    rest = [name for name in table.columns if name not in (mass, label, *index)]
    if chosen:
        axes = [table.column(name, (), "coordinates") for name in chosen]
    else:
        axes = _obvious_axes(table, rest, index, unnamed)
    columns = table.floats([*axes, mass] if mass else axes)
    labels = list(table.texts(label)) if label else None
    if not label and len(index) == 1 and index[0] not in (mass, *axes):
        names = list(table.texts(index[0]))
        labels = None if names == list(map(str, range(len(names)))) else names
    try:
        return axes, Piles(np.transpose(columns[: len(axes)]), columns[-1] if mass else None, labels)
    except ValueError as error:
        raise ValueError(f"{table.name}: {error}") from None


def _obvious_axes(table: Table, rest: list[str], index: list[str], unnamed: list[str]) -> list[str]:
    """Return x, y and z where the table has them, and otherwise all other columns that may be coordinates."""
    # A number in the header suggests that the file has no header, and that this row is its first point.
    # The exception is pandas' default column names 0, 1, 2… next to a saved index.
    has_default_names = bool(index) and rest == list(map(str, range(len(rest))))
    has_number = (
        table.guessed_header
        and not has_default_names
        and any(not name.strip("+-.,0123456789") for name in rest)
    )
    left_out = [*unnamed, *table.parquet_index]
    axes = [column for name in _AXES if (column := find_column(name, rest))]
    if not axes:
        axes = [
            name
            for name in rest
            if not (name in left_out or names_rows(name) or name_key(name).endswith("_id"))
        ]
    if has_number or not axes:
        raise table.unclear("coordinates")
    used = set(axes)
    if unused := [name for name in rest if name not in used]:
        warn(
            f"{table.name}: left out {list_columns(unused)}. "
            "To use other columns, name the coordinates, the mass and the label."
        )
    return axes
