"""One committed state of an index. Its files never change, so it stays readable while writers move on."""

from collections import ChainMap, Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wordmover._index.completion import Completer
from wordmover._index.storage.array_file import ArrayFile, check_vocabulary
from wordmover._index.storage.catalog import Catalog
from wordmover._index.storage.format_1 import migrated_records
from wordmover._index.storage.json_file import json_in
from wordmover._index.storage.record_file import RecordFile, Records
from wordmover._index.storage.records import Record, unpack
from wordmover._index.storage.stores import FolderStore, Store
from wordmover._recipes.encoding import encode
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import Term, masses_of
from wordmover._search.segment import Segment, View
from wordmover._search.vocabulary import Vocabulary
from wordmover._support.arrays import Array, Ints
from wordmover._support.forks import cached_property
from wordmover._support.ids import Id
from wordmover._text.weights import Collection
from wordmover._transport.bags import Bags, counts_of, take, vectors_of

_TRIAL_TEXTS = 16
_CACHED_TERMS = 50_000

Files = dict[str, Mapping[str, Array]]


class Snapshot:
    segments: dict[str, Segment]

    def __init__(
        self, store: Store, catalog: Catalog, files: Files, recipe: Recipe, previous: "Snapshot | None" = None
    ) -> None:
        self.store, self.catalog, self.files = store, catalog, files
        self.state = catalog.state
        self.removed = catalog.removed
        self.counts: Collection | None = None
        if previous and self.state.counts is not None and previous.state.counts == self.state.counts:
            self.counts = previous.counts
            recipe = previous.recipe
        elif self.state.counts:
            texts, words, frequencies = json_in(files[self.state.counts["name"]])
            self.counts = Collection(texts, words, Counter(frequencies))
            recipe = recipe.with_counts(self.counts)
        self.recipe: Recipe = recipe
        self.shared: Vocabulary | None = previous.shared if previous else None
        kept: dict[str, Segment] = previous.segments if previous else {}
        entries = [self.state.vocabulary, self.state.spellings]
        if not previous or [previous.state.vocabulary, previous.state.spellings] != entries:
            self.shared = shared_vocabulary([files[entry["name"]] for entry in entries if entry])
            kept = {}
        names = [each["name"] for each in self.state.segments]
        self.segments = {name: kept.get(name) or Segment(self.files[name], self.shared) for name in names}
        records = [RecordFile(files[each["name"]], each) for each in self.state.records]
        if isinstance(store, FolderStore):
            check_vocabulary(self.state, store.name)
            if catalog.version == 1:
                records = migrated_records(store.name, catalog)
        self.texts = Records(records, self.removed)
        own = [segment.vocabulary for segment in self.segments.values() if not segment.is_large]
        vocabularies = [self.shared, *own] if self.shared else own
        self.known = self.stored_terms = _OwnTerms(vocabularies).__getitem__
        if self.has_stale_masses:
            self.known = _OwnTerms(vocabularies, recipe).__getitem__
        self.filtered: dict[object, tuple[list[View], list[str]]] = {}  # recent filters' views and warnings

    @property
    def has_stale_masses(self) -> bool:
        """Whether the stored masses predate the word counts. Relevance needs them only for queries."""
        return self.state.changes > 0 and self.recipe.metric.needs_collection

    @cached_property
    def views(self) -> list[View]:
        return [without(segment, self.removed) for segment in self.segments.values()]

    @cached_property
    def completer(self) -> Completer:
        return Completer(self.views)

    def check_files(self) -> None:
        for arrays in self.files.values():
            if type(arrays) is ArrayFile:
                arrays.check_size()

    def records(self, serials: Sequence[int]) -> list[Record]:
        return unpack(self.texts.packed(serials), self.state.columns)

    def records_by_id(self, ids: Sequence[Id]) -> list[Record]:
        return self.records(self.texts.serials_of(ids))

    def ids(self) -> dict[int, Id]:
        """Every text's id by its serial, in order."""
        return self.texts.ids()

    def recipe_reproduces_texts(self) -> bool:
        """Whether encoding a sample of the texts from scratch reproduces their stored bags."""
        if not self.views:
            return True
        view = self.views[0]
        alive = np.flatnonzero(view.copies)
        chosen = alive[np.linspace(0, len(alive) - 1, min(_TRIAL_TEXTS, len(alive))).astype(np.int64)]
        serials = view.members[view.member_starts[chosen]].tolist()
        fresh = encode(self.recipe, [record.text for record in self.records(serials)]).bags
        return _nearly_equal(take(view.segment.bags, chosen)[0], fresh)


class _OwnTerms(dict[str, Term | None]):
    """A cache of terms that are built from the index's stored vectors and weights.

    Queries use these, because the model may round differently on another machine. If a recipe is given, the
    weights come from it instead.
    """

    def __init__(self, vocabularies: list[Vocabulary], recipe: Recipe | None = None) -> None:
        self._vocabularies, self._recipe = vocabularies, recipe

    def __reduce__(self) -> tuple[Any, ...]:
        return _OwnTerms, (self._vocabularies, self._recipe)

    def __missing__(self, word: str) -> Term | None:
        for vocabulary in self._vocabularies:
            if (row := vocabulary.number_of(word)) >= 0:
                if len(self) >= _CACHED_TERMS:
                    self.clear()
                words = vocabulary.words
                vector = vectors_of(words)[row]
                mass = masses_of(self._recipe, [word], vector[None]) if self._recipe else words.weights[row:]
                numbers = mass.item(0), words.scales.item(row), words.norms.item(row)
                term = self[word] = Term(0, vector.item(0), vector.item(-1), word, vector, *numbers)
                return term
        return None


def shared_vocabulary(files: Sequence[Mapping[str, Array]]) -> Vocabulary | None:
    """Join the file of a vocabulary with that of its spellings."""
    return Vocabulary(ChainMap(*files)) if files else None  # type: ignore[arg-type]


def without(segment: Segment, removed: Ints) -> View:
    """Return a view of the segment that hides the removed texts."""
    if len(removed):
        gone = np.isin(segment.arrays["members"], removed)
        if gone.any():
            return View(segment, ~gone)
    return View(segment, None)


def _nearly_equal(a: Bags, b: Bags) -> bool:
    if not np.array_equal(a.starts, b.starts) or a.vectors32.shape[1] != b.vectors32.shape[1]:
        return False
    # Compare each bag's sum of vectors, since rounding differences may reorder its words.
    x, y = (np.add.reduceat(vectors_of(s)[s.words] * counts_of(s)[:, None], s.starts[:-1]) for s in (a, b))
    return bool(np.allclose(x, y, rtol=0, atol=1e-4 * np.abs(x).max()))
