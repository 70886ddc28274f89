"""What a cell holds, in plain Python: a text, a number, or a value for JSON."""

import json
import math
import re
from datetime import date, time
from typing import Any

import pyarrow as pa


class TimeText(str):
    """A time that Python's types cannot hold, with nanoseconds or past the year 9999, as Arrow writes it."""


_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
ABSENT = type("Absent", (), {})()  # the cell for a key that a JSON object lacks


def to_json(value: Any) -> Any:
    """The value in the types that JSON has. It has no infinity or NaN, which become null."""
    if type(value) is TimeText:
        return re.sub(r" (?=\d\d:)", "T", value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return value.isoformat() if isinstance(value, date | time) else str(value)


def cell_text(value: Any) -> str:
    if isinstance(value, list | dict | bool):
        return json.dumps(to_json(value), ensure_ascii=False)
    return "" if value is None or value is ABSENT else str(value)


def whole_number(value: Any) -> Any:
    """Return a whole float as an integer, and any other value as it is."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def whole_number_text(text: str) -> str:
    """A number reads the same from a file as from a frame, where a gap turns 2002 into 2002.0."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def plain_values(array: Any) -> list[Any]:
    """An Arrow array as Python's values, the same with pandas installed or not."""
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
    if pa.types.is_map(kind):
        return pa.map_(_with_times_as_text(kind.key_type), _with_times_as_text(kind.item_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_times_as_text(field.type)) for field in kind])
    if kind.num_fields:
        return pa.large_list(_with_times_as_text(kind.value_type))
    return pa.string() if pa.types.is_temporal(kind) else kind
