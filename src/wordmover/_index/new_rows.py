"""Checking the texts, ids and columns that users add."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from itertools import zip_longest
from numbers import Integral
from typing import Any

import numpy as np

from wordmover._support.ids import Id
from wordmover._support.limits import check_nesting
from wordmover._text.texts import CleanText, Text, as_many, as_texts, is_missing

Columns = Mapping[str, Iterable[Any]]
NewRow = tuple[Id | None, CleanText, dict[str, Any]]  # the id is None if the index should assign one

_ENDED = object()
_OUT_OF_YEARS = "A column holds times in the years 1 to 9999, but not {}. Give it as text."


def column_names(columns: Columns | None) -> list[str]:
    if columns is None:
        return []
    names = list(getattr(columns, "columns", columns)) if hasattr(columns, "__getitem__") else [None]
    if isinstance(columns, str | list | tuple) or not all(isinstance(name, str) for name in names):
        raise TypeError("columns must map each name, a str, to one value for each text.")
    return list(map(_column_name, names))


def _column_name(name: Any) -> str:
    return _valid_text(name, "column name")


def _valid_text(text: str, noun: str) -> str:
    if not text.isascii() and text.encode(errors="ignore").decode() != text:
        raise ValueError(f"The {noun} {text!a} holds half of a surrogate pair, so it is not valid text.")
    return str(text)


def as_rows(texts: Iterable[Text], ids: Iterable[Id] | None, columns: Columns | None) -> Iterator[NewRow]:
    """Yield rows from parallel iterables of texts, ids and column values. Raise if their lengths differ."""
    names = column_names(columns)
    streams: dict[str, Iterator[Any]] = {"texts": as_texts(texts)}
    if columns is not None:
        streams |= {f"column {name!r}": as_many(columns[name], f"Column {name!r}") for name in names}
    if ids is not None:
        streams["ids"] = map(as_id, as_many(ids, "ids"))
    for count, values in enumerate(zip_longest(*streams.values(), fillvalue=_ENDED)):
        if any(value is _ENDED for value in values):
            short = next(name for name, value in zip(streams, values, strict=True) if value is _ENDED)
            long = next(name for name, value in zip(streams, values, strict=True) if value is not _ENDED)
            raise ValueError(f"The lengths differ: {short} has {count:,} values, and {long} has more.")
        given = zip(names, values[1:], strict=False)
        cells = {name: cell for name, value in given if (cell := as_cell(value)) is not None}
        yield None if ids is None else values[-1], values[0], cells


def as_id(value: Any) -> Id:
    if isinstance(value, str):
        return _valid_text(value, "id")
    if not isinstance(value, (int, Integral)) or isinstance(value, bool):
        raise TypeError(f"An id must be an int or a str, not {value!r}.")
    if not -(2**63) <= int(value) < 2**63:
        raise ValueError(f"The id {value} does not fit in 64 bits. Use str ids.")
    return int(value)


def as_cell(value: Any) -> Any:
    """Convert a column's value to plain Python: a JSON value, a date or a datetime."""
    if type(value) in (str, int, bool):
        return value
    if isinstance(value, np.datetime64):
        moment = value.astype("datetime64[D]" if value.dtype == "datetime64[D]" else "datetime64[us]").item()
        if isinstance(moment, int):  # NumPy returns an int for a year outside datetime's range
            raise ValueError(_OUT_OF_YEARS.format(value))
        value = moment
    if isinstance(value, np.float32 | np.float16):  # keep the printed value: 0.1, not 0.10000000149
        value = float(str(value))
    if isinstance(value, Decimal):
        value = _as_number(value)
    if isinstance(value, np.generic):
        value = value.item()
    if is_missing(value):
        return None
    if isinstance(value, datetime):  # pandas' subclass has nanoseconds, which could not be read back
        try:
            return datetime.fromisoformat(value.isoformat())
        except ValueError:
            raise ValueError(_OUT_OF_YEARS.format(value)) from None
    return value if isinstance(value, date) else _as_json(value)


def _as_number(value: Decimal) -> int | float | str:
    """Convert to a float if that loses no digits. Otherwise stay exact, as an int or a string."""
    if not value.is_finite() or Decimal(repr(float(value))) == value:
        return float(value)
    return int(value) if value == value.to_integral_value() else str(value)


def _as_json(value: Any, depth: int = 1) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    # A long double has no Python type to convert to.
    if isinstance(value, np.generic | np.ndarray) and value.dtype.char not in "gG":
        return _as_json(value.tolist(), depth)
    check_nesting(depth, "A column's value")
    if isinstance(value, list | tuple):
        return [_as_json(item, depth + 1) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _as_json(item, depth + 1) for key, item in value.items()}
    raise TypeError(f"A column can hold JSON values, dates and datetimes, but not {value!r:.60}.")
