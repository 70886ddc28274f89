"""A text with its id and columns, and its stored form."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from wordmover._support.ids import Id
from wordmover._support.rows import named_rows

Packed = bytes | memoryview

_DATE_TYPES: dict[str, type[date]] = {"datetime": datetime, "date": date}
_json, _sorted_json = json.JSONEncoder().encode, json.JSONEncoder(sort_keys=True).encode


class Record(NamedTuple):
    """A text as it was added, with its id and a value for each of the index's columns."""

    id: Id
    text: str | list[str] | None
    columns: dict[str, Any]


def cell_key(value: Any) -> str:
    """A spelling that equal values share: the same for 5 and 5.0, and different for 5, "5" and True."""
    if isinstance(value, date):
        return (value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value).isoformat()
    return _sorted_json(int(value) if isinstance(value, float) and value.is_integer() else value)


def pack(record: Record) -> bytes:
    id, text, cells = record
    if not cells:  # the same bytes, several times as fast
        return f"[{id if type(id) is int else _json(id)}, {_json(text)}, {{}}, {{}}]".encode()
    dated = (name for name, value in cells.items() if isinstance(value, date))
    dates = {name: "datetime" if isinstance(cells[name], datetime) else "date" for name in dated}
    return _json([id, text, cells | {name: cells[name].isoformat() for name in dates}, dates]).encode()


def unpack(packed: Iterable[Packed], names: Sequence[str] = ()) -> list[Record]:
    """Each record has None in those of the named columns for which it has no value."""
    return list(named_rows(Record, *unpack_fields(packed, names)))


def unpack_fields(packed: Iterable[Packed], names: Sequence[str]) -> tuple[Iterable[Any], ...]:
    """As `unpack`, but as all the ids, all the texts and all the columns."""
    if not (rows := json.loads(f"[{b','.join(packed).decode()}]")):
        return (), (), ()
    ids, texts, all_cells, all_dates = zip(*rows, strict=True)
    for cells, dates in zip(all_cells, all_dates, strict=True) if any(all_dates) else ():
        for name in dates:
            cells[name] = _DATE_TYPES[dates[name]].fromisoformat(cells[name])
    return ids, texts, map(dict.fromkeys(names).__or__, all_cells) if names else all_cells
