"""Checking the texts, ids and columns that users add."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from itertools import zip_longest
from numbers import Integral
from typing import Any

import numpy as np

from wordmover._support.ids import Id
from wordmover._text.texts import CleanText, Text, as_many, as_texts, is_missing

Columns = Mapping[str, Iterable[Any]]
Document = tuple[Id | None, CleanText, dict[str, Any]]  # the id is None where the index is to choose it

_ENDED = object()


def column_names(columns: Columns | None) -> list[str]:
    if columns is None:
        return []
    names = list(getattr(columns, "columns", columns)) if hasattr(columns, "__getitem__") else [None]
    if isinstance(columns, str | list | tuple) or not all(isinstance(name, str) for name in names):
        raise TypeError("columns must map each name, a str, to one value for each text.")
    return list(map(str, names))


def as_documents(
    texts: Iterable[Text], ids: Iterable[Id] | None, columns: Columns | None
) -> Iterator[Document]:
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
