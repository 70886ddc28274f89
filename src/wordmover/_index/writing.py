"""Changing and copying an index. Both write new files, and return the catalog that commits them."""

import json
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from wordmover._index import counts
from wordmover._index.folder.folder_state import FolderState, folder_state_of, with_folder_state
from wordmover._index.intake import Intake
from wordmover._index.new_rows import NewRow
from wordmover._index.passages import PLACE_COLUMNS, passage_columns, passages_of, splitting
from wordmover._index.record_layout import arrange
from wordmover._index.segment_layout import SegmentLayout
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import Catalog, FileEntry, State
from wordmover._index.storage.record_file import RecordFile
from wordmover._index.storage.stores import FolderStore
from wordmover._recipes.encoding import encode, text_batches
from wordmover._recipes.language_check import check_language
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.saved_recipe import check_model_files, describe
from wordmover._recipes.terms import KnownTerms
from wordmover._recipes.text_warnings import TextWarnings
from wordmover._search.building import Piece
from wordmover._support.arrays import Ints
from wordmover._support.files import EVERYONE, new_name
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._text.texts import CleanText, naming


class NewTexts(NamedTuple):
    """The input of one write: the rows to add, the ids to remove, and the options."""

    rows: Iterable[NewRow] = ()
    columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()  # the columns that were joined to make the texts, if several
    split: int | None = None
    may_replace: bool = False
    executor: Executor | None = None
    queries: float = np.inf  # the expected number of queries, if the index is built for a single job
    removing: Sequence[Id] = ()  # texts, passages or whole documents
    # The state of the synced folder, if the rows come from it. It is complete once the rows have been read.
    followed: FolderState | None = None
    compacts: bool = False
    access: int = EVERYONE  # the permission bits of the rows' source files


class WriteResult(NamedTuple):
    catalog: Catalog
    ids: list[Id]  # of the new texts


def write(snapshot: Snapshot, new: NewTexts) -> WriteResult:
    """Add, replace and remove texts."""
    state = splitting(snapshot, new.split, new.columns)
    # A new index is made as private as its source files. Later writes leave permissions to its owner.
    if not state.next_serial:
        snapshot.store.restrict(new.access)
        state = replace(state, access=new.access)
    intake = Intake(snapshot, state, new.rows, new.may_replace)
    # This must follow the intake, because a sync appends to `new.removing` while its rows are being read.
    unwanted = _serials_of(snapshot, state, new.removing)
    removing = np.union1d(unwanted, np.array(intake.replaced, np.int64))
    # Check the language only if the new texts are the majority. A minority merely makes a mixed corpus.
    if len(intake.ids) > snapshot.state.texts:
        check_language(snapshot.recipe, intake.sample())
    places = [name for name in PLACE_COLUMNS if name in intake.place_columns]
    state = replace(
        intake.state,
        texts=intake.state.texts - len(removing),
        columns=list(dict.fromkeys([*state.columns, *new.columns, *state.passage_columns, *places])),
        text_columns=list(dict.fromkeys([*state.text_columns, *new.text_columns])),
    )
    with naming(intake.places):
        counted = counts.follow(snapshot, state, (text for _, text in intake.texts()), removing, new.compacts)
        state, in_segments = _write_segments(snapshot, counted, intake, removing, new)
    all_removed = np.union1d(snapshot.removed, removing)
    files = arrange(snapshot.store, [*snapshot.texts.files, *intake.files], all_removed)
    state = replace(state, records=[file.entry for file in files if file.entry])
    if followed := new.followed or _folder_state_after(snapshot, state, intake, removing):
        state = with_folder_state(snapshot, state, followed)
    mover = snapshot.catalog.mover
    if mover and state.counts and not snapshot.state.counts:
        mover = counts.without_counts(mover)
    return WriteResult(Catalog(state, np.unique(in_segments), mover), intake.ids)


def copy(snapshot: Snapshot, target: FolderStore) -> Catalog:
    if isinstance(snapshot.store, FolderStore):
        # Without this check, damaged vectors would be copied and given fresh, valid checksums.
        check_model_files(json.loads(snapshot.catalog.mover), snapshot.store.folder)
    else:
        target.restrict(snapshot.state.access)
    unstored = (RecordFile(file.arrays) for file in snapshot.texts.files)
    old = snapshot.state

    def copied(entry: FileEntry | None, kind: str) -> FileEntry | None:
        return entry and target.keep(snapshot.files[entry["name"]], kind)

    state = replace(
        old,
        identity=new_name(),
        passage_columns=passage_columns(snapshot),
        records=[file.entry for file in arrange(target, unstored, snapshot.removed) if file.entry],
        segments=[target.keep(segment.arrays, "segment") for segment in snapshot.segments.values()],
        vocabulary=copied(old.vocabulary, "vocabulary"),
        spellings=copied(old.spellings, "spellings"),
        counts=copied(old.counts, "counts"),
        documents=copied(old.documents, "documents"),
    )
    return with_recipe(Catalog(state, snapshot.removed), snapshot.recipe, target)


def with_recipe(catalog: Catalog, recipe: Recipe, store: FolderStore) -> Catalog:
    mover = json.dumps(describe(recipe, store.folder, store.access))
    return catalog._replace(mover=counts.without_counts(mover) if catalog.state.counts else mover)


def _serials_of(snapshot: Snapshot, state: State, ids: Sequence[Id]) -> Ints:
    """Return the serials of these texts, passages or whole documents. An unknown id raises KeyError."""
    serials = np.empty(0, np.int64)
    documents: set[str] = set()
    if state.passage_columns:
        column = state.passage_columns[0]
        serials = passages_of(snapshot, column, ids)
        documents = {str(record.columns[column]) for record in snapshot.records(serials.tolist())}
    others = snapshot.texts.serials_of([id for id in ids if str(id) not in documents]) if ids else []
    return np.union1d(serials, np.array(others, np.int64))


def _write_segments(
    snapshot: Snapshot, counted: counts.Counted, intake: Intake, removing: Ints, new: NewTexts
) -> tuple[State, Ints]:
    """Encode the new texts into segments, and return the result of `SegmentLayout.finish`."""
    recipe = counted.recipe
    texts = intake.texts()
    total = len(intake.ids)
    report = TextWarnings()
    # Contextual segments do not record the word of each vector, so reweighing must encode every text again.
    if counted.must_reweigh and recipe.contextual:
        kept = ((serial, record.text) for serial, record in snapshot.texts.records(removing))
        texts = chain(kept, texts)
        total = counted.state.texts
        removing = np.arange(snapshot.state.next_serial)
    layout = SegmentLayout(snapshot, recipe, removing, new.queries, counted.must_reweigh or new.compacts)
    make_piece = partial(_make_piece, recipe, snapshot.stored_terms)
    with progress("Indexing", total) as advance:
        batches = text_batches(recipe, texts, lambda item: item[1:])
        for piece, found in Scheduler(1, new.executor).map(make_piece, batches):
            layout.add(piece)
            report.add(found)
            advance(len(piece.serials))
    report.warn()  # before the commit, since a warning may be set to raise
    return layout.finish(counted.state)


def _folder_state_after(
    snapshot: Snapshot, state: State, intake: Intake, removing: Ints
) -> FolderState | None:
    """Return the synced folder's state after a write other than a sync, or None if it is unchanged."""
    if not (state.documents and len(removing)):
        return None
    followed = folder_state_of(snapshot)
    column = state.passage_columns[0] if state.passage_columns else ""
    names = {str(record.columns.get(column) or record.id) for record in snapshot.records(removing.tolist())}
    others = snapshot.records(np.setdiff1d(passages_of(snapshot, column, names), removing).tolist())
    added = (str(id).rpartition("#")[0] if column else str(id) for id in intake.ids)
    followed.forget(names, {*added, *(str(record.columns[column]) for record in others)})
    return followed


def _make_piece(
    recipe: Recipe, known: KnownTerms | None, batch: list[tuple[int, CleanText]]
) -> tuple[Piece, TextWarnings]:
    serials, texts = zip(*batch, strict=True)
    bags, terms, _, report = encode(recipe, texts, known)
    words = [] if recipe.contextual else terms.words[: terms.usable]
    return Piece(bags, words, np.array(serials, np.int64), np.arange(len(serials))), report
