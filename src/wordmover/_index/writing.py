"""Changing and copying an index. Each writes new files, and returns the catalog that commits them."""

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
    """What one write is given."""

    rows: Iterable[NewRow] = ()
    columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()  # that the texts were joined from, if several
    split: int | None = None
    may_replace: bool = False
    executor: Executor | None = None
    queries: float = np.inf  # how many the index will answer, if it is made for one job
    removing: Sequence[Id] = ()  # texts, passages or whole documents
    followed: FolderState | None = None  # the folder's files, once the rows are read, if they come from it
    compacts: bool = False
    access: int = EVERYONE  # that the rows' source gives


class WriteResult(NamedTuple):
    catalog: Catalog
    ids: list[Id]  # of the new texts


def write(snapshot: Snapshot, new: NewTexts) -> WriteResult:
    """Add, replace and remove texts."""
    state = splitting(snapshot, new.split, new.columns)
    if not state.next_serial:  # a new index is as private as its source; later, its owner decides
        snapshot.store.restrict(new.access)
        state = replace(state, access=new.access)
    intake = Intake(snapshot, state, new.rows, new.may_replace)
    unwanted = _serials_of(snapshot, state, new.removing)  # a sync adds to these as it reads its rows
    removing = np.union1d(unwanted, np.array(intake.replaced, np.int64))
    if len(intake.ids) > snapshot.state.texts:  # a smaller part in another language only makes a mixed corpus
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
        state, in_segments = _lay_out(snapshot, counted, intake, removing, new)
    files = arrange(
        snapshot.store, [*snapshot.texts.files, *intake.files], np.union1d(snapshot.removed, removing)
    )
    state = replace(state, records=[file.entry for file in files if file.entry])
    if followed := new.followed or _followed_after(snapshot, state, intake, removing):
        state = with_folder_state(snapshot, state, followed)
    mover = snapshot.catalog.mover
    if mover and state.counts and not snapshot.state.counts:
        mover = counts.without_counts(mover)
    return WriteResult(Catalog(state, np.unique(in_segments), mover), intake.ids)


def copy(snapshot: Snapshot, target: FolderStore) -> Catalog:
    if isinstance(snapshot.store, FolderStore):  # or the copy would vouch for damaged vectors
        check_model_files(json.loads(snapshot.catalog.mover), snapshot.store.folder)
    else:
        target.restrict(snapshot.state.access)
    unstored, old = (RecordFile(file.arrays) for file in snapshot.texts.files), snapshot.state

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
    """An id names a text, a passage or a whole document. An unknown one raises KeyError."""
    serials, documents = np.empty(0, np.int64), set()
    for column in state.passage_columns[:1]:
        serials = passages_of(snapshot, column, ids)
        documents = {str(record.columns[column]) for record in snapshot.records(serials.tolist())}
    others = snapshot.texts.serials_of([id for id in ids if str(id) not in documents]) if ids else []
    return np.union1d(serials, np.array(others, np.int64))


def _lay_out(
    snapshot: Snapshot, counted: counts.Counted, intake: Intake, removing: Ints, new: NewTexts
) -> tuple[State, Ints]:
    """Encode the new texts, and return what `SegmentLayout.finish` does."""
    recipe, texts, total, report = counted.recipe, intake.texts(), len(intake.ids), TextWarnings()
    if counted.must_reweigh and recipe.contextual:  # such segments do not say which word a vector is of
        kept = ((serial, record.text) for serial, record in snapshot.texts.records(removing))
        texts, total, removing = (
            chain(kept, texts),
            counted.state.texts,
            np.arange(snapshot.state.next_serial),
        )
    layout = SegmentLayout(snapshot, recipe, removing, new.queries, counted.must_reweigh or new.compacts)
    make_piece = partial(_make_piece, recipe, snapshot.stored_terms)
    with progress("Indexing", total) as advance:
        for piece, found in Scheduler(1, new.executor).map(
            make_piece, text_batches(recipe, texts, lambda item: item[1:])
        ):
            layout.add(piece)
            report.add(found)
            advance(len(piece.serials))
    report.warn()  # before the commit, since a warning may be set to raise
    return layout.finish(counted.state)


def _followed_after(snapshot: Snapshot, state: State, intake: Intake, removing: Ints) -> FolderState | None:
    """What is known of the folder's files after a write that is no sync, or None if that is unchanged."""
    if not (state.documents and len(removing)):
        return None
    followed, column = folder_state_of(snapshot), next(iter(state.passage_columns), "")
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
