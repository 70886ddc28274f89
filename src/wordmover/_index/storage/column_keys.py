"""An inverted index of a record file's columns, for `where`: sorted keys, and the rows that have each."""

import json
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from wordmover._index.storage.records import cell_key
from wordmover._support.arrays import Array
from wordmover._support.forks import cached_property

# Keys of these kinds are numbers, with dates and times in microseconds. All other keys are JSON strings.
ORDERED_KINDS = frozenset({"number", "date", "day", "time", "zoned time"})
_MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // _MICROSECOND
_PROBES = 20  # a binary search for one value decodes about this many keys


class Key(NamedTuple):
    """A cell's value in a sortable form. It is compared only with keys of the same kind."""

    kind: str
    value: Any


@dataclass(frozen=True)
class KeyRange:
    """A range of keys. None leaves an end open."""

    low: Any = None
    high: Any = None
    has_low: bool = True
    has_high: bool = True

    def __contains__(self, value: Any) -> bool:
        return bool(self.among(range(1), lambda _: value))

    def among(self, places: range, key_at: Callable[[int], Any]) -> range:
        """Return those of the `places` whose keys lie in the range. The keys must be in ascending order."""
        find_low = bisect_left if self.has_low else bisect_right
        find_high = bisect_right if self.has_high else bisect_left
        start = None if self.low is None else find_low(places, self.low, key=key_at)
        stop = None if self.high is None else find_high(places, self.high, key=key_at)
        return places[start:stop]


def key_of(value: Any) -> Key:
    if isinstance(value, str | bool):
        return Key("text" if isinstance(value, str) else "bool", cell_key(value))
    if isinstance(value, int | float):
        return Key("number", int(value) if isinstance(value, int) else float(value))
    if isinstance(value, datetime):
        offset = value.utcoffset()
        clock = (value.replace(tzinfo=None) - datetime.min) // _MICROSECOND
        return Key("time", clock) if offset is None else Key("zoned time", clock - offset // _MICROSECOND)
    if isinstance(value, date):
        return Key("date", (value - date.min) // _MICROSECOND)
    return Key("list" if isinstance(value, list) else "object", cell_key(value))


def keys_of(cell: Any) -> Iterator[Key]:
    """Yield a cell's keys. A list also has one for each item, and a datetime one for its local day."""
    for value in [cell, *cell] if isinstance(cell, list) else [cell]:
        if value is not None and value == value:  # NaN cannot be sorted
            yield key_of(value)
    if isinstance(cell, datetime):
        yield Key("day", key_of(cell.date()).value)


def kept_runs(starts: Array, items: Array, kept: Array) -> tuple[Array, Array]:
    """Filter a ragged array, whose runs of `items` begin at `starts`. Return the new starts and items."""
    sizes = np.diff(starts)
    return np.concatenate([[0], sizes[kept].cumsum()]), items[kept.repeat(sizes)]


class CellBuilder:
    def __init__(self) -> None:
        self.count = 0
        self._groups: dict[tuple[str, str], tuple[list[Any], array[int]]] = defaultdict(
            lambda: ([], array("I"))
        )

    def add(self, row: int, columns: dict[str, Any]) -> None:
        for name, cell in columns.items():
            for kind, value in keys_of(cell):
                values, rows = self._groups[name, kind]
                values.append(value)
                rows.append(row)
                self.count += 1

    def finish(self) -> dict[str, Array]:
        groups: dict[str, dict[str, tuple[int, int]]] = defaultdict(dict)
        keys: list[str] = []
        holders = array("I")
        starts = []
        for (name, kind), (values, rows) in self._groups.items():
            first = len(keys)
            last = None
            for at in sorted(range(len(values)), key=values.__getitem__):
                if values[at] != last:
                    last = values[at]
                    keys.append(f"{json.dumps(last) if kind in ORDERED_KINDS else last},")
                    starts.append(len(holders))
                holders.append(rows[at])
            groups[name][kind] = first, len(keys)
        return {
            "key_groups": np.frombuffer(json.dumps(groups).encode(), np.uint8),
            "key_starts": np.cumsum([0, *map(len, keys)]),
            "keys": np.frombuffer("".join(keys).encode(), np.uint8),
            "holder_starts": np.array([*starts, len(holders)], np.int64),
            "holders": np.array(holders, np.uint32),
        }


class ColumnKeys:
    """Looks up rows by their column values. The rows come back in no particular order."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = arrays

    @cached_property
    def _groups(self) -> dict[str, dict[str, list[int]]]:
        return dict(json.loads(self._arrays["key_groups"].tobytes()))

    def within(self, column: str, kind: str, span: KeyRange) -> Array:
        found = span.among(self._places(column, kind), self._decoder(kind))
        starts = self._arrays["holder_starts"]
        return self._arrays["holders"][starts[found.start] : starts[found.stop]]

    def equal_to(self, column: str, kind: str, values: Collection[Any]) -> Array:
        places = self._places(column, kind)
        if len(values) * _PROBES < len(places):
            return np.concatenate([self.within(column, kind, KeyRange(value, value)) for value in values])
        keys = map(self._decoder(kind), places)
        return self.marked(column, kind, np.array([key in values for key in keys], bool))

    def values(self, column: str, kind: str) -> list[Any]:
        """The distinct values of one kind, in the order of their keys."""
        places = self._places(column, kind)
        starts = self._arrays["key_starts"]
        listed = self._arrays["keys"][starts[places.start] : starts[places.stop]].tobytes()
        return list(json.loads(b"[%b]" % listed[:-1]))

    def marked(self, column: str, kind: str, marks: Array) -> Array:
        """Return the rows that have a marked value. `marks` is a mask over the result of `values`."""
        places = self._places(column, kind)
        starts = self._arrays["holder_starts"][places.start : places.stop + 1]
        rows: Array = self._arrays["holders"][starts[0] : starts[-1]][marks.repeat(np.diff(starts))]
        return rows

    def of_rows(self, kept: Array, new_rows: Array) -> dict[str, Array]:
        """Return the arrays for the `kept` rows alone. A key that none of them has is left out."""
        old = self._arrays
        is_held = kept[old["holders"]]
        holder_starts = np.concatenate([[0], is_held.cumsum()])[old["holder_starts"]]
        is_used = np.diff(holder_starts) > 0
        places = np.concatenate([[0], is_used.cumsum()])
        groups = {
            name: {
                kind: places[span].tolist()
                for kind, span in kinds.items()
                if places[span[0]] < places[span[1]]
            }
            for name, kinds in self._groups.items()
        }
        key_starts, keys = kept_runs(old["key_starts"], old["keys"], is_used)
        return {
            "key_groups": np.frombuffer(json.dumps(groups).encode(), np.uint8),
            "key_starts": key_starts,
            "keys": keys,
            "holder_starts": holder_starts[np.append(is_used, True)],
            "holders": new_rows[old["holders"][is_held]],
        }

    def _places(self, column: str, kind: str) -> range:
        return range(*self._groups.get(column, {}).get(kind, [0]))

    def _decoder(self, kind: str) -> Callable[[int], Any]:
        starts = self._arrays["key_starts"].data
        keys = self._arrays["keys"].data
        decode: Callable[[str], Any] = json.loads if kind in ORDERED_KINDS else str
        return lambda place: decode(str(keys[starts[place] : starts[place + 1] - 1], "ascii"))
