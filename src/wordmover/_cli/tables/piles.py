"""Tables of coordinates, with optional columns of masses and labels."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.table import Table, Unnamed, listing, match, match_all, name_key
from wordmover._cli.tables.values import numbers, texts
from wordmover._support.errors import warn

_AXES = ("x", "y", "z")
_MASS_NAMES = (
    *("mass", "masses", "weight", "weights", "count", "counts"),
    *("probability", "prob", "frequency", "frequencies", "freq"),
)
_LABEL_NAMES = ("label", "name", "id")
_FRAME_INDEX = re.compile(r"(?i)unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1")
_ROW_NUMBERS = re.compile(r"index|level_\d+|row(_?(id|nr|number|names?))?|unnamed:_\d+")


class PileTable(NamedTuple):
    coordinates: list[str]
    points: list[list[float]]
    mass: list[float] | None
    labels: list[str] | None


def read_piles(
    paths: tuple[Path, Path],
    reading: Reading,
    coordinates: Sequence[str] = (),
    mass_column: str | None = None,
    label_column: str | None = None,
) -> tuple[PileTable, PileTable]:
    """Read both sides of a problem. Their coordinates are matched by name, not by position."""
    usual = (*_AXES, *_MASS_NAMES, *_LABEL_NAMES)
    named = (*coordinates, mass_column, label_column)
    tables = (read_table(path, reading, named=named, usual=usual, needs_columns=True) for path in paths)
    first, second = (_piles(table, coordinates, mass_column, label_column) for table in tables)
    places = {name: at for at, name in enumerate(second.coordinates)}
    order = [places[name] for name in match_all(first.coordinates, second.coordinates) if name is not None]
    if not len(set(order)) == len(set(first.coordinates)) == len(set(second.coordinates)):
        raise ValueError(
            f"The coordinates of {paths[0]} are {listing(first.coordinates)}, but those of {paths[1]} are "
            f"{listing(second.coordinates)}. Give them the same names, or choose with --coordinate."
        )
    points = [[point[at] for at in order] for point in second.points]
    return first, second._replace(coordinates=first.coordinates, points=points)


def _piles(
    table: Table, chosen: Sequence[str], mass_column: str | None, label_column: str | None
) -> PileTable:
    free = [name for name in _MASS_NAMES if name not in map(name_key, chosen) and table.columns[1:]]
    mass, label = table.find(mass_column, free), table.find(label_column, _LABEL_NAMES)
    index = [name for at, name in enumerate(table.columns) if _is_frame_index(name, at)]
    rest = [name for name in table.columns if name not in (mass, label, *index)]
    axes = [table.column(name, (), "--coordinate") for name in chosen] or _obvious_axes(table, rest, index)
    rows = numbers(table, [*axes, mass] if mass else axes)
    points, masses = [row[: len(axes)] for row in rows], [row[-1] for row in rows] if mass else None
    labels = texts(table, label) if label else None
    if not label and len(index) == 1 and index[0] not in (mass, *axes):
        names = texts(table, index[0])
        labels = None if names == list(map(str, range(len(names)))) else names
    return PileTable(axes, points, masses, labels)


def _is_frame_index(name: str, at: int) -> bool:
    """As pandas and R save the row labels of a data frame that has no name for them."""
    return (at == 0 and isinstance(name, Unnamed)) or bool(_FRAME_INDEX.fullmatch(name))


def _obvious_axes(table: Table, rest: list[str], index: list[str]) -> list[str]:
    """x, y and z where the table has them, and otherwise all other columns that may be coordinates."""
    # A header with a number in it is the first pile of a table that has no header, unless pandas counted it.
    is_counted = bool(index) and rest == list(map(str, range(len(rest))))
    has_number = (
        table.guessed_header and not is_counted and any(not name.strip("+-.,0123456789") for name in rest)
    )
    axes = [column for name in _AXES if (column := match(name, rest))] or [
        name
        for name in rest
        if not (
            isinstance(name, Unnamed) or name in table.frame_index or _ROW_NUMBERS.fullmatch(name_key(name))
        )
    ]
    if has_number or not axes:
        raise table.unclear("--coordinate")
    used = set(axes)
    if unused := [name for name in rest if name not in used]:
        warn(
            f"{table.name}: left out {listing(unused)}. "
            "Name the columns to use with --coordinate, --mass-column and --label-column."
        )
    return axes
