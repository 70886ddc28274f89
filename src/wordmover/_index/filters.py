"""`where`: which texts may be hits."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wordmover._index.documents import as_cell
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.records import cell_key
from wordmover._search.segment import View
from wordmover._support.errors import OptionError

Conditions = dict[str, set[str | None]]  # the keys that each column may have; None is an empty cell


def conditions(where: Mapping[str, Any] | None) -> Conditions:
    if where is not None and not isinstance(where, Mapping):
        raise TypeError(f"where must map column names to values, not {where!r:.60}.")
    keys = {}
    for name, value in (where or {}).items():
        is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        cells = map(as_cell, value if is_many else [value])
        keys[name] = {None if cell is None else cell_key(cell) for cell in cells}
    return keys


def views_where(snapshot: Snapshot, where: Conditions) -> list[View]:
    if not where:
        return snapshot.views
    columns, passed = snapshot.state.columns, np.zeros(snapshot.state.next_serial, np.int64)
    with snapshot.catalog() as catalog:
        for name, keys in where.items():
            if name not in columns:
                raise OptionError("where", f"There is no column {name!r}. The index has: {columns}.")
            for key in keys:
                serials = catalog.having(name, key)
                passed[serials[serials < len(passed)]] += 1
    return [View(each, passed[each.arrays["members"]] == len(where)) for each in snapshot.segments.values()]
