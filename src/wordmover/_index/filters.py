"""`where`: which texts may be hits."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wordmover._index.documents import as_cell
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.records import cell_key
from wordmover._search.segment import View
from wordmover._support.errors import OptionError

_REMEMBERED = 8  # filters, each of which takes up to 21 bytes a text
Conditions = dict[str, frozenset[str | None]]  # the keys that each column may have; None is an empty cell


def conditions(where: Mapping[str, Any] | None) -> Conditions:
    if where is not None and not isinstance(where, Mapping):
        raise TypeError(f"where must map column names to values, not {where!r:.60}.")
    keys = {}
    for name, value in (where or {}).items():
        is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        cells = map(as_cell, value if is_many else [value])
        keys[name] = frozenset(None if cell is None else cell_key(cell) for cell in cells)
    return keys


def views_where(snapshot: Snapshot, where: Conditions) -> list[View]:
    if not where:
        return snapshot.views
    if (views := snapshot.filtered.get(key := frozenset(where.items()))) is None:
        if len(snapshot.filtered) >= _REMEMBERED:
            snapshot.filtered.clear()
        views = snapshot.filtered[key] = _filter(snapshot, where)
    return views


def _filter(snapshot: Snapshot, where: Conditions) -> list[View]:
    columns, passed = snapshot.state.columns, np.zeros(snapshot.state.next_serial, np.int64)
    with snapshot.catalog() as catalog:
        for name, keys in where.items():
            if name not in columns:
                raise OptionError("where", f"There is no column {name!r}. The index has: {columns}.")
            for key in keys:
                serials = catalog.having(name, key)
                passed[serials[serials < len(passed)]] += 1
    marks = ((view, passed[view.segment.arrays["members"]] == len(where)) for view in snapshot.views)
    return [view if allowed.all() else View(view.segment, allowed) for view, allowed in marks]
