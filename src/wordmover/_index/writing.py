"""Adding, removing and copying texts. Each writes new files, and returns the catalog that commits them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from wordmover._index.documents import Document, as_id
from wordmover._index.layout import Layout
from wordmover._index.record_layout import arrange, stored
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import Catalog, State, new_name
from wordmover._index.storage.record_file import RecordFile, files_of, repeated
from wordmover._index.storage.records import Record, unpack
from wordmover._index.storage.saved_recipe import check_model_files, describe
from wordmover._index.storage.stores import FolderStore
from wordmover._mover.encoding import encode, text_batches
from wordmover._mover.language_check import SAMPLED_TEXTS, check_language
from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report
from wordmover._mover.terms import Known
from wordmover._search.building import Piece
from wordmover._support.arrays import Ints
from wordmover._support.errors import OptionError, Setting
from wordmover._support.garbage import fewer_full_collections
from wordmover._support.ids import Id
from wordmover._support.progress import Advance, progress
from wordmover._support.scheduler import Scheduler, batches
from wordmover._text.texts import CleanText, naming

_ROWS_AT_ONCE = 20_000


class Addition(NamedTuple):
    catalog: Catalog
    ids: list[Id]
    recipe: Recipe  # fitted on the texts, if it needed that


@fewer_full_collections()
def add(
    snapshot: Snapshot,
    documents: Iterable[Document],
    columns: list[str],
    scheduler: Scheduler,
    may_replace: bool = False,
    whole_of: Callable[[Id], object] | None = None,
) -> Addition:
    """Write the files for these documents, and return the catalog that would commit them.

    `whole_of` maps a passage's id to its document. If it is given, all the old passages of each document that
    gets new ones are removed.
    """
    intake, recipe = _Intake(snapshot, may_replace), snapshot.recipe
    intake.read(documents)
    if whole_of:
        wholes = set(map(whole_of, intake.ids))
        intake.replaced = [serial for serial, id in snapshot.ids().items() if whole_of(id) in wholes]
    if len(intake.ids) > snapshot.state.texts:  # a smaller part in another language only makes a mixed corpus
        check_language(recipe, intake.sample())
    with naming(intake.places):
        if recipe.needs_fit:
            recipe = recipe.fitted(text for _, text in intake.texts())
        state, replaced = intake.state, np.array(intake.replaced, np.int64)
        layout, report = Layout(snapshot, recipe, replaced if len(replaced) else None), Report()
        work = text_batches(recipe, intake.texts(), lambda item: item[1:])
        with progress("Indexing", len(intake.ids)) as advance:
            for piece, found in scheduler.map(partial(_make_piece, recipe, snapshot.known), work):
                layout.add(piece)
                report.add(found)
                advance(len(piece.serials))
    report.warn()  # before the commit, since a warning may be set to raise
    state = replace(state, columns=list(dict.fromkeys(state.columns + columns)))
    return Addition(_finish(snapshot, state, layout, intake.files, replaced), intake.ids, recipe)


def remove(snapshot: Snapshot, ids: Sequence[Id]) -> Catalog:
    serials = np.unique(np.array(snapshot.texts.serials_of(ids), np.int64))
    return _finish(snapshot, snapshot.state, Layout(snapshot, snapshot.recipe, serials), [], serials)


def copy(snapshot: Snapshot, target: FolderStore) -> Catalog:
    """The copy has no record of a removed text."""
    if isinstance(snapshot.store, FolderStore):  # or the copy would vouch for damaged vectors
        check_model_files(json.loads(snapshot.catalog.mover), snapshot.store.folder)
    unstored = (RecordFile(file.arrays) for file in snapshot.texts.files)
    state = replace(
        snapshot.state,
        identity=new_name(),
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


class _Intake:
    """Gives new texts their ids and serials, and gathers them in files of records."""

    def __init__(self, snapshot: Snapshot, may_replace: bool) -> None:
        self._snapshot, self._may_replace, self.state = snapshot, may_replace, snapshot.state
        self.files: list[RecordFile] = []
        self.ids: list[Id] = []
        self.replaced: list[int] = []  # serials

    def read(self, documents: Iterable[Document]) -> None:
        with progress("Reading") as advance:
            for file in files_of(self._numbered(documents, advance)):
                self._refuse_repeats(file)
                # A small one is likely to be merged, and so stays in memory.
                self.files.append(stored(self._snapshot.store, file) if file.fullness > 0.01 else file)

    def texts(self) -> Iterator[tuple[int, CleanText]]:
        return ((serial, record.text) for file in self.files for serial, record in file.records())

    def places(self) -> Iterator[tuple[str, CleanText]]:
        return ((f"Id {record.id!r}", record.text) for file in self.files for _, record in file.records())

    def sample(self) -> list[CleanText]:
        step = 1 + len(self.ids) // SAMPLED_TEXTS
        return [
            each.text for file in self.files for each in unpack(file.packed(file.serials[::step].tolist()))
        ]

    def _numbered(self, documents: Iterable[Document], advance: Advance) -> Iterator[tuple[int, Record]]:
        for batch in batches(documents, _ROWS_AT_ONCE):
            first, ids = self.state.next_serial, self._identify([given for given, _, _ in batch])
            self._note_replaced(ids)
            self.ids += ids
            for serial, id, (_, text, cells) in zip(count(first), ids, batch):
                yield serial, Record(id, text, cells)
            advance(len(batch))

    def _identify(self, given_ids: list[Id | None]) -> list[Id]:
        state, ids = self.state, []
        next_id, id_type = state.next_id, state.id_type
        for given in given_ids:
            ids.append(id := as_id(next_id) if given is None else given)
            id_type = id_type or type(id).__name__
            if type(id).__name__ != id_type:
                found = "no ids were given" if given is None else f"{id!r} is not"
                raise TypeError(f"Ids are all int or all str. This index's are {id_type}, but {found}.")
            if isinstance(id, int):
                next_id = max(next_id, id + 1)
        texts, next_serial = state.texts + len(ids), state.next_serial + len(ids)
        self.state = replace(state, texts=texts, next_serial=next_serial, next_id=next_id, id_type=id_type)
        return ids

    def _note_replaced(self, ids: list[Id]) -> None:
        serials = self._snapshot.texts.find(ids)
        if len(known := np.flatnonzero(serials >= 0)) and not self._may_replace:
            raise OptionError(
                "ids",
                f"The id {ids[known[0]]!r} is repeated: the index already has it. To update its text, pass ",
                Setting("replace", True),
                ".",
            )
        self.replaced += serials[known].tolist()

    def _refuse_repeats(self, file: RecordFile) -> None:
        """Refuse an id that an earlier file of this write has. `RecordBuilder` checks within one file."""
        for earlier in self.files:
            if (serial := int(earlier.find(file.arrays["id_digests"]).max())) >= 0:
                raise repeated(self.ids[serial - self._snapshot.state.next_serial])


def _make_piece(
    recipe: Recipe, known: Known | None, batch: list[tuple[int, CleanText]]
) -> tuple[Piece, Report]:
    serials, texts = zip(*batch, strict=True)
    bags, terms, _, report = encode(recipe, texts, known)
    words = [term.word for term in terms if not term.fault and not recipe.contextual]
    return Piece(bags, words, np.array(serials, np.int64), np.arange(len(serials))), report
