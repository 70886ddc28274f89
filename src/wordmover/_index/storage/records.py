"""A text with its id and columns, and its stored form."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from wordmover._support.ids import Id

Packed = bytes | memoryview

_DATE_TYPES: dict[str, type[date]] = {"datetime": datetime, "date": date}
_json = json.JSONEncoder().encode
_sorted_json = json.JSONEncoder(sort_keys=True).encode


class Record(NamedTuple):
    """A text as it was added, with its id and a value for each of the index's columns."""

    id: Id
    text: str | list[str] | None
    columns: dict[str, Any]


def cell_key(value: Any) -> str:
    """Return a string that identifies a value: the same for 5 and 5.0, and different for 5, "5" and True."""
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    return _sorted_json(int(value) if isinstance(value, float) and value.is_integer() else value)


def pack(record: Record) -> bytes:
    id, text, cells = record
    dated = (name for name, value in cells.items() if isinstance(value, date))
    dates = {name: "datetime" if isinstance(cells[name], datetime) else "date" for name in dated}
    return _json([id, text, cells | {name: cells[name].isoformat() for name in dates}, dates]).encode()


def unpack(packed: Iterable[Packed], names: Sequence[str] = ()) -> list[Record]:
    """Decode packed rows. Each of the named columns that a record lacks is set to None."""
    blank = dict.fromkeys(names)
    records = []
    for id, text, cells, dates in json.loads(f"[{b','.join(packed).decode()}]"):
        for name, kind in dates.items():
            cells[name] = _DATE_TYPES[kind].fromisoformat(cells[name])
        records.append(Record(id, text, blank | cells))
    return records
