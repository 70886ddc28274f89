"""Tables of coordinates, with optional columns of masses and labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.table import Table, listing, match
from wordmover._cli.tables.values import numbers, texts
from wordmover._support.errors import warn

_AXES = ("x", "y", "z")
_MASS_NAMES = ("mass", "weight")
_LABEL_NAMES = ("label", "name", "id")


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
    names = [match(name, second.coordinates) for name in first.coordinates]
    order = [second.coordinates.index(name) for name in names if name is not None]
    if not len(order) == len(first.coordinates) == len(second.coordinates):
        raise ValueError(
            f"The coordinates of {paths[0]} are {listing(first.coordinates)}, but those of {paths[1]} are "
            f"{listing(second.coordinates)}. Give them the same names, or choose with --coordinate."
        )
    points = [[point[at] for at in order] for point in second.points]
    return first, second._replace(coordinates=first.coordinates, points=points)


def _piles(
    table: Table, chosen: Sequence[str], mass_column: str | None, label_column: str | None
) -> PileTable:
    mass, label = table.find(mass_column, _MASS_NAMES), table.find(label_column, _LABEL_NAMES)
    rest = [name for name in table.columns if name not in (mass, label)]
    axes = [table.column(name, (), "--coordinate") for name in chosen] or _obvious_axes(table, rest)
    rows = numbers(table, [*axes, mass] if mass else axes)
    points, masses = [row[: len(axes)] for row in rows], [row[-1] for row in rows] if mass else None
    return PileTable(axes, points, masses, texts(table, label) if label else None)


def _obvious_axes(table: Table, rest: list[str]) -> list[str]:
    """x, y and z where the table has them, and otherwise all its remaining columns."""
    # A header with a number in it is the first pile of a table that has no header.
    if not rest or (table.guessed_header and any(not name.strip("+-.,0123456789") for name in rest)):
        raise table.unclear("--coordinate")
    axes = [column for name in _AXES if (column := match(name, rest))] or rest
    if unused := [name for name in rest if name not in axes]:
        warn(
            f"{table.name}: left out {listing(unused)}. "
            "Name the columns to use with --coordinate, --mass-column and --label-column."
        )
    return axes
