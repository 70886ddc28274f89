"""Checking users' ids and columns, and their form in the catalog."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import zip_longest
from numbers import Integral
from typing import Any

import numpy as np

from wordmover._search.results import Id, Record
from wordmover._text.texts import CleanText, Text, as_many, as_texts, is_missing

Columns = Mapping[str, Iterable[Any]]
Conditions = dict[str, set[str | None]]  # the keys that each column may have; None is an empty cell
Row = tuple[Id | None, CleanText, dict[str, Any]]  # the id is None where the index is to choose it

_ENDED = object()
_DATE_TYPES: dict[str, type[date]] = {"datetime": datetime, "date": date}


def column_names(columns: Columns | None) -> list[str]:
    if columns is None:
        return []
    names = list(getattr(columns, "columns", columns)) if hasattr(columns, "__getitem__") else [None]
    if isinstance(columns, str | list | tuple) or not all(isinstance(name, str) for name in names):
        raise TypeError("columns must map each name, a str, to one value for each text.")
    return list(map(str, names))


def as_rows(texts: Iterable[Text], ids: Iterable[Id] | None, columns: Columns | None) -> Iterator[Row]:
    """Read texts, ids and columns in step."""
    names = column_names(columns)
    streams: dict[str, Iterator[Any]] = {"texts": as_texts(texts)}
    if columns is not None:
        streams |= {
            f"column {name!r}": map(as_cell, as_many(columns[name], f"Column {name!r}")) for name in names
        }
    if ids is not None:
        streams["ids"] = map(as_id, as_many(ids, "ids"))
    for count, values in enumerate(zip_longest(*streams.values(), fillvalue=_ENDED)):
        if _ENDED in values:
            ended = dict(zip(streams, (value is _ENDED for value in values), strict=True))
            short, long = max(ended, key=ended.__getitem__), min(ended, key=ended.__getitem__)
            raise ValueError(f"The lengths differ: {short} has {count:,} values, and {long} has more.")
        cells = {name: value for name, value in zip(names, values[1:], strict=False) if value is not None}
        yield None if ids is None else values[-1], values[0], cells


def as_id(value: Any) -> Id:
    if isinstance(value, str):
        if not value.isascii() and value.encode(errors="ignore").decode() != value:
            raise ValueError(f"The id {value!a} holds half of a surrogate pair, so it is not valid text.")
        return str(value)
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"An id must be an int or a str, not {value!r}.")
    if not -(2**63) <= int(value) < 2**63:
        raise ValueError(f"The id {value} does not fit in 64 bits. Use str ids.")
    return int(value)


def as_cell(value: Any) -> Any:
    """A column's value as plain Python: what JSON holds, a date or a datetime."""
    if isinstance(value, np.datetime64) and value.dtype != "datetime64[D]":
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if is_missing(value):
        return None
    if isinstance(value, datetime):  # pandas' subclass has nanoseconds, which could not be read back
        return datetime.fromisoformat(value.isoformat())
    return value if isinstance(value, date) else _as_json(value)


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic | np.ndarray):
        return _as_json(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _as_json(item) for key, item in value.items()}
    raise TypeError(f"A column holds what JSON does, dates and datetimes, but not {value!r:.60}.")


def cell_key(value: Any) -> str:
    """What `where` matches on: equal for 5 and 5.0, and different for 5, "5" and True."""
    if isinstance(value, date):
        return (value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value).isoformat()
    return json.dumps(
        int(value) if isinstance(value, float) and value.is_integer() else value, sort_keys=True
    )


def conditions(where: Mapping[str, Any] | None) -> Conditions:
    if where is not None and not isinstance(where, Mapping):
        raise TypeError(f"where must map column names to values, not {where!r:.60}.")
    keys = {}
    for name, value in (where or {}).items():
        is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        cells = map(as_cell, value if is_many else [value])
        keys[name] = {None if cell is None else cell_key(cell) for cell in cells}
    return keys


def pack(text: CleanText, cells: dict[str, Any]) -> str:
    dates = {
        name: "datetime" if isinstance(value, datetime) else "date"
        for name, value in cells.items()
        if isinstance(value, date)
    }
    return json.dumps([text, cells | {name: cells[name].isoformat() for name in dates}, dates])


def unpack(ids: Iterable[Id], packed: Iterable[str], names: Sequence[str]) -> Iterator[Record]:
    for id, (text, cells, dates) in zip(ids, json.loads(f"[{','.join(packed)}]"), strict=True):
        for name, kind in dates.items():
            cells[name] = _DATE_TYPES[kind].fromisoformat(cells[name])
        yield Record(id, text, dict.fromkeys(names) | cells if names else {})
