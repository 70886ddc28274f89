"""Converting cells to plain Python values, to text and to JSON."""

import json
import math
import re
from datetime import date, time
from typing import Any

import pyarrow as pa


class TimeText(str):
    """Arrow's text for a time that Python cannot hold, such as one with nanoseconds or after year 9999."""


_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
ABSENT = type("Absent", (), {})()  # the cell for a key that a JSON object lacks


def to_json(value: Any) -> Any:
    """Convert a value to JSON's types. Infinity and NaN become null, since JSON lacks them."""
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
    """Turn "2002.0" into "2002". pandas stores integers as floats if their column has a missing value."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def plain_values(array: Any) -> list[Any]:
    """Convert an Arrow array to Python values, with the same result whether or not pandas is installed."""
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
    """Return how deeply the lists and structs of an Arrow type are nested."""
    depth = 0
    level = [kind]
    while level := [each.field(at).type for each in level for at in range(each.num_fields)]:
        depth += 1
    return depth


def _times(array: Any) -> list[Any]:
    """Convert a temporal array to Python values, with a `TimeText` for each that would lose precision."""
    kind = array.type
    coarse = array
    if _has_nanoseconds(kind):
        if pa.types.is_timestamp(kind):
            in_microseconds = pa.timestamp("us", kind.tz)
        elif pa.types.is_duration(kind):
            in_microseconds = pa.duration("us")
        else:
            in_microseconds = pa.time64("us")
        coarse = array.cast(in_microseconds, safe=False)
    if coarse.cast(kind).equals(array):
        try:
            return list(coarse.to_pylist())
        except (OverflowError, ValueError):
            pass
    unit = f" {kind.unit}" if pa.types.is_duration(kind) else ""

    def value(rounded: Any, exact: Any, text: str) -> Any:
        try:
            return rounded.as_py() if rounded.cast(kind).equals(exact) else TimeText(text + unit)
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
