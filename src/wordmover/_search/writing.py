"""Adding and removing texts. A write prepares everything unseen, then commits by storing a new state."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wordmover._mover.encoding import encode, text_batches
from wordmover._mover.mover import Mover
from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report
from wordmover._mover.vocabulary import Known
from wordmover._search.records import Row, as_id
from wordmover._search.results import Id
from wordmover._search.segment import Piece, View, make_segment
from wordmover._search.snapshot import Snapshot, without
from wordmover._search.storage.catalog import State
from wordmover._search.storage.stores import Store
from wordmover._support.arrays import Ints
from wordmover._support.progress import progress
from wordmover._support.workers import batches, run_each
from wordmover._text.texts import CleanText
from wordmover._transport.bags import Bags, vectors_of

_ROWS_A_TRANSACTION = 20_000
# A segment is full at either of these, which bounds the memory of a build and the cost of a merge.
_FULL_ENTRIES, _FULL_VECTOR_BYTES = 2_500_000, 250_000_000


def add(
    snapshot: Snapshot, rows: Iterable[Row], columns: list[str], executor: Executor | None
) -> tuple[list[Id], Mover]:
    """Commit more texts. Return their ids, and the mover, which is fitted on them if it needed that."""
    store, mover, first = snapshot.store, snapshot.mover, snapshot.state.next_serial
    with _tidying(store):
        state, ids = _insert(store, snapshot.state, rows)
        serials = range(first, state.next_serial)
        if mover._recipe.weights.needs_fit:
            mover = mover.fit(text for _, text in _stored_texts(store, serials))
        recipe, entries, report = mover._recipe, list(state.segments), Report()
        known = snapshot.vector_of if snapshot.segments and not recipe.contextual else None
        work = text_batches(recipe, _stored_texts(store, serials), lambda item: item[1:])
        pieces: list[Piece] = []
        with progress("Indexing", len(serials)) as advance:
            for piece, found in run_each(partial(_make_piece, recipe, known), work, 1, executor=executor):
                if _fullness(piece.bags for piece in pieces) >= 1:
                    entries += _keep(store, pieces, recipe)
                    pieces = []
                pieces.append(piece)
                report.add(found)
                advance(len(piece.serials))
        merged = _worth_merging(snapshot, pieces) if entries == state.segments else []
        pieces = [*map(Piece.of, merged), *pieces]
        entries = entries[: len(entries) - len(merged)] + _keep(store, pieces, recipe)
        state = replace(state, columns=list(dict.fromkeys(state.columns + columns)), segments=entries)
        report.warn()  # before the commit, since a warning may be set to raise
        _commit(store, state, _gone(merged))
    return ids, mover


def remove(snapshot: Snapshot, ids: Sequence[Id]) -> None:
    """Commit the removal of texts. A segment is rewritten once it has lost half of its own."""
    store, state = snapshot.store, snapshot.state
    with _tidying(store):
        with store.catalog() as catalog:
            records = catalog.records(catalog.serials_of(ids, state), state.columns)
        serials = np.fromiter(records, np.int64)
        removed = np.concatenate([snapshot.removed, serials])
        entries, marks = [], []
        for entry, segment in zip(state.segments, snapshot.segments.values(), strict=True):
            view = without(segment, removed)
            if 2 * len(view.members) > len(segment.arrays["members"]):
                entries.append(entry)
                marks.append(view)
            else:
                entries += _keep(store, [Piece.of(view)], snapshot.mover._recipe)
        marked = _gone(marks)
        with store.catalog(write=True) as catalog:
            catalog.delete(records)
            catalog.mark_removed(np.setdiff1d(marked, snapshot.removed))
            catalog.forget_removed(np.setdiff1d(snapshot.removed, marked))
            catalog.commit(
                replace(state, texts=state.texts - len(records), removed=len(marked), segments=entries)
            )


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


def _commit(store: Store, state: State, forgotten: Ints) -> None:
    with store.catalog(write=True) as catalog:
        catalog.forget_removed(forgotten)
        catalog.commit(replace(state, removed=state.removed - len(forgotten)))


def _insert(store: Store, state: State, rows: Iterable[Row]) -> tuple[State, list[Id]]:
    ids: list[Id] = []
    next_id, id_type = state.next_id, state.id_type
    with progress("Reading") as advance:
        for batch in batches(rows, _ROWS_A_TRANSACTION):
            serial = state.next_serial + len(ids)
            for at, (given, text, cells) in enumerate(batch):
                id = as_id(next_id) if given is None else given
                id_type = id_type or type(id).__name__
                if type(id).__name__ != id_type:
                    found = "no ids were given" if given is None else f"{id!r} is not"
                    raise TypeError(f"Ids are all int or all str. This index's are {id_type}, but {found}.")
                if isinstance(id, int):
                    next_id = max(next_id, id + 1)
                batch[at] = id, text, cells
                ids.append(id)
            with store.catalog(write=True) as catalog:
                catalog.insert(serial, batch)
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
    bags, words, report = encode(recipe, texts, known)
    return Piece(bags, words, np.array(serials, np.int64), np.arange(len(serials))), report


def _keep(store: Store, pieces: Sequence[Piece], recipe: Recipe) -> list[dict[str, Any]]:
    segment = make_segment(pieces, recipe.contextual)
    return [store.keep(segment)] if segment else []


def _fullness(parts: Iterable[Bags]) -> float:
    sizes = np.array([(0, 0), *((len(bags.words), vectors_of(bags).nbytes) for bags in parts)])
    return float((sizes.sum(axis=0) / (_FULL_ENTRIES, _FULL_VECTOR_BYTES)).max())


def _worth_merging(snapshot: Snapshot, pieces: Sequence[Piece]) -> list[View]:
    """The last segments, while each is at most twice what it joins: a text is rewritten log n times."""
    merged: list[View] = []
    parts = [piece.bags for piece in pieces]
    for view in reversed(snapshot.views):
        bags = view.segment.bags
        if _fullness([bags]) > 2 * _fullness(parts) or _fullness([bags, *parts]) > 1:
            break
        merged.insert(0, view)
        parts.append(bags)
    return merged


def _gone(views: Iterable[View]) -> Ints:
    """The removed texts that these segments still hold."""
    parts = [view.segment.arrays["members"][~view.allowed] for view in views if view.allowed is not None]
    return np.concatenate([np.empty(0, np.int64), *parts])
