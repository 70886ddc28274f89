"""A text with its id and columns, and its form in the catalog."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from wordmover._support.ids import Id

_DATE_TYPES: dict[str, type[date]] = {"datetime": datetime, "date": date}


class Record(NamedTuple):
    """A text as it was added, with its id and a value for each of the index's columns."""

    id: Id
    text: str | list[str] | None
    columns: dict[str, Any]


def cell_key(value: Any) -> str:
    """What `where` matches on: equal for 5 and 5.0, and different for 5, "5" and True."""
    if isinstance(value, date):
        return (value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value).isoformat()
    return json.dumps(
        int(value) if isinstance(value, float) and value.is_integer() else value, sort_keys=True
    )


def pack(record: Record) -> str:
    _, text, cells = record
    dated = (name for name, value in cells.items() if isinstance(value, date))
    dates = {name: "datetime" if isinstance(cells[name], datetime) else "date" for name in dated}
    return json.dumps([text, cells | {name: cells[name].isoformat() for name in dates}, dates])


def unpack(ids: Iterable[Id], packed: Iterable[str], names: Sequence[str]) -> list[Record]:
    rows, blank = json.loads(f"[{','.join(packed)}]"), dict.fromkeys(names)
    for _, cells, dates in rows:
        for name in dates:
            cells[name] = _DATE_TYPES[dates[name]].fromisoformat(cells[name])
    return [Record(id, text, blank | cells) for id, (text, cells, _) in zip(ids, rows, strict=True)]
