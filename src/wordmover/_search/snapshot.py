"""One committed state of an index, which stays readable while writers move on."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np

from wordmover._mover.encoding import encode
from wordmover._mover.mover import Mover
from wordmover._search.records import Conditions
from wordmover._search.results import Id, Record
from wordmover._search.segment import Segment, View
from wordmover._search.storage.catalog import Catalog, State
from wordmover._search.storage.stores import Store
from wordmover._support.arrays import Array, Ints
from wordmover._transport.bags import Bags, take, vectors_of

_TRIAL_TEXTS = 16


class Stale(Exception):
    """A writer has taken away something that this snapshot needs."""


class Snapshot:
    def __init__(
        self, store: Store, stamp: str, removed: Ints, mover: Mover, previous: "Snapshot | None" = None
    ) -> None:
        self.store, self.stamp, self.removed, self.mover = store, stamp, removed, mover
        self.state = State(**json.loads(stamp))
        loaded = previous.segments if previous else {}
        self.segments: dict[str, Segment] = {
            entry["name"]: loaded.get(entry["name"]) or store.load(entry) for entry in self.state.segments
        }
        self.vector_of = partial(_own_vector, list(self.segments.values()))  # it pickles, for workers

    @cached_property
    def views(self) -> list[View]:
        return [without(segment, self.removed) for segment in self.segments.values()]

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with self.store.catalog() as catalog:
            if catalog.document("state") != self.stamp and catalog.state().identity != self.state.identity:
                raise Stale
            yield catalog

    def views_where(self, where: Conditions) -> list[View]:
        if not where:
            return self.views
        passed = np.zeros(self.state.next_serial, np.int64)  # conditions that each text meets
        with self.catalog() as catalog:
            for name, keys in where.items():
                if name not in self.state.columns:
                    raise ValueError(f"There is no column {name!r}. The index has: {self.state.columns}.")
                for key in keys:
                    serials = catalog.having(name, key)
                    passed[serials[serials < len(passed)]] += 1
        return [View(s, passed[s.arrays["members"]] == len(where)) for s in self.segments.values()]

    def records(self, serials: Iterable[int]) -> dict[int, Record]:
        wanted = set(serials)
        with self.catalog() as catalog:
            found = catalog.records(wanted, self.state.columns)
        if len(found) < len(wanted):
            raise Stale
        return found

    def records_by_id(self, ids: Sequence[Id]) -> list[Record]:
        with self.catalog() as catalog:
            serials = catalog.serials_of(ids, self.state)
        return list(map(self.records(serials).__getitem__, serials))

    def ids(self) -> dict[int, Id]:
        with self.catalog() as catalog:
            ids = catalog.ids(self.state)
        if len(ids) < self.state.texts:
            raise Stale
        return ids

    def mover_reproduces_texts(self) -> bool:
        """Whether the mover, starting afresh, gives a sample of the texts the bags that they have."""
        for view in self.views[:1]:
            alive = np.flatnonzero(view.copies)
            chosen = alive[np.linspace(0, len(alive) - 1, min(_TRIAL_TEXTS, len(alive))).astype(np.int64)]
            serials = view.members[view.member_starts[chosen]].tolist()
            records = self.records(serials)
            fresh = encode(self.mover._recipe, [records[serial].text for serial in serials]).bags
            return _nearly_equal(take(view.segment.bags, chosen)[0], fresh)
        return True


def _own_vector(segments: list[Segment], word: str) -> Array | None:
    """The index's own vector. A model on another machine may differ in its last digits."""
    for segment in segments:
        if (row := segment.spellings.get(word)) is not None:
            return np.asarray(segment.arrays["vectors"][row])
    return None


def without(segment: Segment, removed: Ints) -> View:
    gone = np.isin(segment.arrays["members"], removed) if len(removed) else None
    return View(segment, ~gone if gone is not None and gone.any() else None)


def _nearly_equal(a: Bags, b: Bags) -> bool:
    if not np.array_equal(a.starts, b.starts) or a.narrow.shape[1] != b.narrow.shape[1]:
        return False
    # Sums, since noise in the last digits may reorder a bag's words.
    x, y = (np.add.reduceat(vectors_of(s)[s.words] * s.counts[:, None], s.starts[:-1]) for s in (a, b))
    return bool(np.allclose(x, y, rtol=0, atol=1e-4 * np.abs(x).max()))
