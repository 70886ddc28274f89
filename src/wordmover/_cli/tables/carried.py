"""Cells that pyarrow carries from a Parquet file to an output, and what they are in plain Python."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any


class TimeText(str):
    """A time that Python's types cannot hold, with nanoseconds or past the year 9999, as Arrow writes it."""


class Column:
    """Part of one column of a Parquet file: an Arrow array, with its field and the file's schema."""

    def __init__(self, array: Any, field: Any, schema: Any) -> None:
        self.array, self.field, self.schema = array, field, schema

    @cached_property
    def values(self) -> list[Any]:
        return plain_values(self.array)

    def cells(self) -> Iterator["Carried"]:
        return (Carried(self, at) for at in range(len(self.array)))


class Carried:
    """A place in a column. The value stays in Arrow's memory until a text format asks for it."""

    __slots__ = ("at", "column")

    def __init__(self, column: Column, at: int) -> None:
        self.column, self.at = column, at


class _Absent:
    """The cell for a key that a JSON object lacks. JSON Lines leave it out again; elsewhere it is None."""


ABSENT = _Absent()


def plain(cell: Any) -> Any:
    """Any cell as a plain Python value."""
    if type(cell) is Carried:
        return cell.column.values[cell.at]
    return None if cell is ABSENT else cell


def plain_values(array: Any) -> list[Any]:
    """An Arrow array as Python's values, the same with pandas installed or not."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if isinstance(array, pa.ExtensionArray) and pa.types.is_temporal(array.storage.type):
        array = array.storage
    if pa.types.is_temporal(array.type):
        return _times(array)
    if not _has_nanoseconds(array.type):
        try:
            return list(array.to_pylist())
        except OverflowError:
            pass
    return list(array.cast(_with_times_as_text(array.type)).to_pylist())


def depth_of(kind: Any) -> int:
    """How many lists and structs of an Arrow type lie inside one another."""
    depth, level = 0, [kind]
    while level := [each.field(at).type for each in level for at in range(each.num_fields)]:
        depth += 1
    return depth


def _times(array: Any) -> list[Any]:
    import pyarrow as pa

    kind, coarse = array.type, array
    if _has_nanoseconds(kind):
        if pa.types.is_timestamp(kind):
            coarse = array.cast(pa.timestamp("us", kind.tz), safe=False)
        else:
            coarse = array.cast(
                pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us"), safe=False
            )
    if coarse.cast(kind).equals(array):
        try:
            return list(coarse.to_pylist())
        except (OverflowError, ValueError):
            pass
    unit = f" {kind.unit}" if pa.types.is_duration(kind) else ""

    def value(near: Any, exact: Any, text: str) -> Any:
        try:
            return near.as_py() if near.cast(kind).equals(exact) else TimeText(text + unit)
        except (OverflowError, ValueError):
            return TimeText(text + unit)

    return list(map(value, coarse, array, array.cast(pa.string()).to_pylist()))


def _has_nanoseconds(kind: Any) -> bool:
    inner = (kind.field(at).type for at in range(kind.num_fields))
    return getattr(kind, "unit", None) == "ns" or any(map(_has_nanoseconds, inner))


def _with_times_as_text(kind: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_map(kind):
        return pa.map_(_with_times_as_text(kind.key_type), _with_times_as_text(kind.item_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_times_as_text(field.type)) for field in kind])
    if kind.num_fields:
        return pa.large_list(_with_times_as_text(kind.value_type))
    return pa.string() if pa.types.is_temporal(kind) else kind
