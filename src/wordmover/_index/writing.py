"""Adding, removing and copying texts. Each writes new files, and returns the catalog that commits them."""

import json
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from wordmover._index.intake import Intake
from wordmover._index.layout import Layout
from wordmover._index.passages import passage_columns, passages_of, splitting
from wordmover._index.record_layout import arrange
from wordmover._index.rows import Row
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import Catalog, State
from wordmover._index.storage.record_file import RecordFile
from wordmover._index.storage.stores import FolderStore
from wordmover._mover.encoding import encode, text_batches
from wordmover._mover.language_check import check_language
from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report
from wordmover._mover.saved_recipe import check_model_files, describe
from wordmover._mover.terms import Known
from wordmover._search.building import Piece
from wordmover._support.arrays import Ints
from wordmover._support.files import new_name
from wordmover._support.ids import Id
from wordmover._support.progress import progress
from wordmover._support.scheduler import Scheduler
from wordmover._text.texts import CleanText, naming


class NewTexts(NamedTuple):
    """What a build or an add is given."""

    rows: Iterable[Row]
    columns: Sequence[str] = ()
    text_columns: Sequence[str] = ()  # that the texts were joined from, if several
    split: int | None = None
    may_replace: bool = False
    executor: Executor | None = None
    queries: float = np.inf  # how many the index will answer, if it is made for one job


class Addition(NamedTuple):
    catalog: Catalog
    ids: list[Id]
    recipe: Recipe  # fitted on the texts, if it needed that


def add(snapshot: Snapshot, new: NewTexts) -> Addition:
    intake = Intake(snapshot, splitting(snapshot, new.split, new.columns), new.rows, new.may_replace)
    state, recipe, replaced = intake.state, snapshot.recipe, np.unique(np.array(intake.replaced, np.int64))
    if len(intake.ids) > snapshot.state.texts:  # a smaller part in another language only makes a mixed corpus
        check_language(recipe, intake.sample())
    with naming(intake.places):
        if recipe.needs_fit:
            recipe = recipe.fitted(text for _, text in intake.texts())
        layout, report = Layout(snapshot, recipe, replaced, new.queries), Report()
        work = text_batches(recipe, intake.texts(), lambda item: item[1:])
        with progress("Indexing", len(intake.ids)) as advance:
            for piece, found in Scheduler(1, new.executor).map(
                partial(_make_piece, recipe, snapshot.known), work
            ):
                layout.add(piece)
                report.add(found)
                advance(len(piece.serials))
    report.warn()  # before the commit, since a warning may be set to raise
    columns = list(dict.fromkeys([*state.columns, *new.columns, *state.passage_columns]))
    state = replace(
        state, columns=columns, text_columns=list(dict.fromkeys([*state.text_columns, *new.text_columns]))
    )
    return Addition(_finish(snapshot, state, layout, intake.files, replaced), intake.ids, recipe)


def remove(snapshot: Snapshot, ids: Sequence[Id]) -> Catalog:
    """An id names a text, a passage or a whole document."""
    state = replace(snapshot.state, passage_columns=passage_columns(snapshot))
    serials, documents = np.empty(0, np.int64), set()
    for column in state.passage_columns[:1]:
        serials = passages_of(snapshot, column, ids)
        documents = {str(record.columns[column]) for record in snapshot.records(serials.tolist())}
    others = snapshot.texts.serials_of([id for id in ids if str(id) not in documents])
    serials = np.union1d(serials, np.array(others, np.int64))
    return _finish(snapshot, state, Layout(snapshot, snapshot.recipe, serials), [], serials)


def copy(snapshot: Snapshot, target: FolderStore) -> Catalog:
    """The copy has no record of a removed text."""
    if isinstance(snapshot.store, FolderStore):  # or the copy would vouch for damaged vectors
        check_model_files(json.loads(snapshot.catalog.mover), snapshot.store.folder)
    unstored = (RecordFile(file.arrays) for file in snapshot.texts.files)
    state = replace(
        snapshot.state,
        identity=new_name(),
        passage_columns=passage_columns(snapshot),
        records=[file.entry for file in arrange(target, unstored, snapshot.removed, 0) if file.entry],
        segments=[target.keep(segment.arrays, "segment") for segment in snapshot.segments.values()],
        vocabulary=target.keep(snapshot.shared.arrays, "vocabulary") if snapshot.shared else None,
    )
    return with_recipe(Catalog(state, snapshot.removed), snapshot.recipe, target)


def with_recipe(catalog: Catalog, recipe: Recipe, store: FolderStore) -> Catalog:
    return catalog._replace(mover=json.dumps(describe(recipe, store.folder, store.access)))


def _finish(
    snapshot: Snapshot, state: State, layout: Layout, new: list[RecordFile], removing: Ints
) -> Catalog:
    segments, vocabulary, in_segments = layout.finish()
    removed = np.union1d(snapshot.removed, removing)
    files = arrange(snapshot.store, [*snapshot.texts.files, *new], removed)
    state = replace(
        state,
        texts=state.texts - len(removing),
        records=[file.entry for file in files if file.entry],
        segments=segments,
        vocabulary=vocabulary,
    )
    held = np.unique(np.concatenate([in_segments, *(file.among(removed) for file in files)]))
    return Catalog(state, held, snapshot.catalog.mover)


def _make_piece(
    recipe: Recipe, known: Known | None, batch: list[tuple[int, CleanText]]
) -> tuple[Piece, Report]:
    serials, texts = zip(*batch, strict=True)
    bags, terms, _, report = encode(recipe, texts, known)
    words = [] if recipe.contextual else terms.words[: terms.usable]
    return Piece(bags, words, np.array(serials, np.int64), np.arange(len(serials))), report
