"""One committed state of an index, which stays readable while writers move on."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial

import numpy as np

from wordmover._index.storage.catalog import Catalog, State
from wordmover._index.storage.records import Record
from wordmover._index.storage.stores import Store
from wordmover._mover.encoding import encode
from wordmover._mover.recipe import Recipe
from wordmover._mover.terms import Term
from wordmover._search.segment import Segment, View
from wordmover._support.arrays import Ints
from wordmover._support.ids import Id
from wordmover._transport.bags import Bags, take, vectors_of

_TRIAL_TEXTS = 16


class Stale(Exception):
    """A writer has taken away something that this snapshot needs."""


class Snapshot:
    def __init__(
        self, store: Store, stamp: str, removed: Ints, recipe: Recipe, previous: "Snapshot | None" = None
    ) -> None:
        self.store, self.stamp, self.removed, self.recipe = store, stamp, removed, recipe
        self.state = State(**json.loads(stamp))
        loaded = previous.segments if previous else {}
        self.segments: dict[str, Segment] = {
            entry["name"]: loaded.get(entry["name"]) or store.load(entry) for entry in self.state.segments
        }
        self.known = partial(_own_term, list(self.segments.values()))  # it pickles, for workers

    @cached_property
    def views(self) -> list[View]:
        return [without(segment, self.removed) for segment in self.segments.values()]

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with self.store.catalog() as catalog:
            if catalog.document("state") != self.stamp and catalog.state().identity != self.state.identity:
                raise Stale
            yield catalog

    def records(self, serials: Sequence[int]) -> list[Record]:
        wanted = set(serials)
        with self.catalog() as catalog:
            found = catalog.records(wanted, self.state.columns)
        if len(found) < len(wanted):
            raise Stale
        return list(map(found.__getitem__, serials))

    def records_by_id(self, ids: Sequence[Id]) -> list[Record]:
        with self.catalog() as catalog:
            serials = catalog.serials_of(ids, self.state)
        return self.records(serials)

    def ids(self) -> dict[int, Id]:
        with self.catalog() as catalog:
            ids = catalog.ids(self.state)
        if len(ids) < self.state.texts:
            raise Stale
        return ids

    def recipe_reproduces_texts(self) -> bool:
        """Whether the recipe, starting afresh, gives a sample of the texts the bags that they have."""
        for view in self.views[:1]:
            alive = np.flatnonzero(view.copies)
            chosen = alive[np.linspace(0, len(alive) - 1, min(_TRIAL_TEXTS, len(alive))).astype(np.int64)]
            serials = view.members[view.member_starts[chosen]].tolist()
            fresh = encode(self.recipe, [record.text for record in self.records(serials)]).bags
            return _nearly_equal(take(view.segment.bags, chosen)[0], fresh)
        return True


def _own_term(segments: list[Segment], word: str) -> Term | None:
    """The index's own vector and weight. A model on another machine may differ in its last digits."""
    for segment in segments:
        if (row := segment.spellings.get(word)) is not None:
            vector, (weights, scales) = vectors_of(segment.bags)[row], segment.bags[3:5]
            return Term(0, vector.item(0), vector.item(-1), word, vector, weights.item(row), scales.item(row))
    return None


def without(segment: Segment, removed: Ints) -> View:
    gone = np.isin(segment.arrays["members"], removed) if len(removed) else None
    return View(segment, ~gone if gone is not None and gone.any() else None)


def _nearly_equal(a: Bags, b: Bags) -> bool:
    if not np.array_equal(a.starts, b.starts) or a.vectors32.shape[1] != b.vectors32.shape[1]:
        return False
    # Sums, since noise in the last digits may reorder a bag's words.
    x, y = (np.add.reduceat(vectors_of(s)[s.words] * s.counts[:, None], s.starts[:-1]) for s in (a, b))
    return bool(np.allclose(x, y, rtol=0, atol=1e-4 * np.abs(x).max()))
