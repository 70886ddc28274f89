"""Adding and removing texts. A write prepares everything unseen, then commits by storing a new state."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from wordmover._index.documents import Document, as_id
from wordmover._index.layout import Layout
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import State
from wordmover._index.storage.records import Record
from wordmover._index.storage.stores import Store
from wordmover._mover.encoding import encode, text_batches
from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report
from wordmover._mover.terms import Known
from wordmover._search.building import Piece
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler, batches
from wordmover._text.texts import CleanText

_ROWS_A_TRANSACTION = 20_000


def add(
    snapshot: Snapshot, documents: Iterable[Document], columns: list[str], scheduler: Scheduler
) -> tuple[list[Id], Recipe]:
    """Commit more texts. Return their ids, and the recipe, which is fitted on them if it needed that."""
    store, recipe = snapshot.store, snapshot.recipe
    with _tidying(store):
        state, ids = _insert(store, snapshot.state, documents)
        serials = range(snapshot.state.next_serial, state.next_serial)
        if recipe.needs_fit:
            recipe = recipe.fitted(text for _, text in _stored_texts(store, serials))
        layout, report = Layout(snapshot, recipe), Report()
        work = text_batches(recipe, _stored_texts(store, serials), lambda item: item[1:])
        with progress("Indexing", len(serials)) as advance:
            for piece, found in scheduler.map(partial(_make_piece, recipe, snapshot.known), work):
                layout.add(piece)
                report.add(found)
                advance(len(piece.serials))
        report.warn()  # before the commit, since a warning may be set to raise
        _commit(snapshot, replace(state, columns=list(dict.fromkeys(state.columns + columns))), layout, {})
    return ids, recipe


def remove(snapshot: Snapshot, ids: Sequence[Id]) -> None:
    """Commit the removal of texts."""
    store, state = snapshot.store, snapshot.state
    with _tidying(store):
        with store.catalog() as catalog:
            records = catalog.records(catalog.serials_of(ids, state), state.columns)
        _commit(snapshot, state, Layout(snapshot, snapshot.recipe, np.fromiter(records, np.int64)), records)


@contextmanager
def _tidying(store: Store) -> Iterator[None]:
    """Clear away what a crashed write left, and afterwards what this one leaves."""

    def tidy() -> None:
        with store.catalog() as catalog:
            state = catalog.state()
        store.sweep(state)  # first, since a full disk needs the room
        with store.catalog(write=True) as catalog:
            catalog.discard_uncommitted(state)

    tidy()
    try:
        yield
    finally:
        with suppress(OSError):  # the next write tries again
            tidy()


def _commit(snapshot: Snapshot, state: State, layout: Layout, deleted: dict[int, Record]) -> None:
    segments, vocabulary, removed = layout.finish()
    state = replace(state, texts=state.texts - len(deleted), removed=len(removed))
    with snapshot.store.catalog(write=True) as catalog:
        catalog.delete(deleted)
        catalog.change_removed(snapshot.removed, removed)
        catalog.commit(replace(state, segments=segments, vocabulary=vocabulary))


def _insert(store: Store, state: State, documents: Iterable[Document]) -> tuple[State, list[Id]]:
    ids: list[Id] = []
    next_id, id_type = state.next_id, state.id_type
    with progress("Reading") as advance:
        for batch in batches(documents, _ROWS_A_TRANSACTION):
            records = []
            for given, text, cells in batch:
                id = as_id(next_id) if given is None else given
                id_type = id_type or type(id).__name__
                if type(id).__name__ != id_type:
                    found = "no ids were given" if given is None else f"{id!r} is not"
                    raise TypeError(f"Ids are all int or all str. This index's are {id_type}, but {found}.")
                if isinstance(id, int):
                    next_id = max(next_id, id + 1)
                records.append(Record(id, text, cells))
            with store.catalog(write=True) as catalog:
                catalog.insert(state.next_serial + len(ids), records)
            store.remember(state.next_serial + len(ids), records)
            ids += (record.id for record in records)
            advance(len(batch))
    texts, next_serial = state.texts + len(ids), state.next_serial + len(ids)
    return replace(state, texts=texts, next_serial=next_serial, next_id=next_id, id_type=id_type), ids


def _stored_texts(store: Store, serials: range) -> Iterator[tuple[int, CleanText]]:
    for some in batches(serials, 1000):
        with store.catalog() as catalog:
            records = catalog.records(some, [])
        yield from ((serial, records[serial].text) for serial in some)


def _make_piece(
    recipe: Recipe, known: Known | None, batch: list[tuple[int, CleanText]]
) -> tuple[Piece, Report]:
    serials, texts = zip(*batch, strict=True)
    bags, terms, _, report = encode(recipe, texts, known)
    words = [term.word for term in terms if not term.fault and not recipe.contextual]
    return Piece(bags, words, np.array(serials, np.int64), np.arange(len(serials))), report
