"""Index: exact search over many texts."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from wordmover._explanation.explanation import Explanation
from wordmover._mover.explaining import explain
from wordmover._mover.mover import Mover
from wordmover._mover.report import Report
from wordmover._search import querying, writing
from wordmover._search.duplicates import Duplicates, find_duplicates
from wordmover._search.neighbors import neighbor_graph
from wordmover._search.reader import Reader, record_mover, save_copy
from wordmover._search.records import Columns, as_id, as_rows, column_names, conditions
from wordmover._search.results import Hit, Id, Record
from wordmover._search.snapshot import Snapshot
from wordmover._search.storage.catalog import FORMAT_VERSION
from wordmover._search.storage.saved_mover import Overrides, check_model_files, is_saved_model
from wordmover._search.storage.stores import CATALOG, FolderStore, MemoryStore, Store, drafting
from wordmover._support.progress import progress
from wordmover._support.workers import batches
from wordmover._text.lexicon import Tokenizer
from wordmover._text.texts import Text, as_many, as_text, as_texts

Where = Mapping[str, Any] | None
PathLike = str | os.PathLike[str]

_QUERIES_AT_ONCE = 1024


class Index:
    """Texts that can be searched exactly. Make one with `Index.build` or `Index.open`.

    It may be shared between threads, pickled, and read while it is written. An `executor` is any
    `concurrent.futures.Executor`, such as Dask's `client.get_executor()`; it changes no result.
    """

    _reader: Reader

    def __init__(self) -> None:
        raise TypeError("Make an Index with Index.build(texts) or Index.open(path).")

    @classmethod
    def build(
        cls,
        texts: Iterable[Text],
        mover: Mover | None = None,
        *,
        ids: Iterable[Id] | None = None,
        columns: Columns | None = None,
        path: PathLike | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Index texts, in memory or, with `path`, streaming into that folder.

        Args:
            mover: The recipe; `Mover()` by default. IDF that is not yet fitted is fitted on these texts.
            ids: All int or all str; by default they count up from 0.
            columns: For each name, one value a text. Hits carry them, and `where` filters on them.
        """
        if mover is not None and not isinstance(mover, Mover):
            raise TypeError(f"mover must be a Mover, not {type(mover).__name__}: use Mover(model).")

        def fill(store: Store, start: Mover) -> tuple[Mover, str]:
            with store.catalog(write=True) as catalog:
                identity = catalog.create().identity
            empty = Reader(store, start, identity).current()
            return writing.add(empty, as_rows(texts, ids, columns), column_names(columns), executor)[
                1
            ], identity

        if path is None:
            return cls._of(Reader(store := MemoryStore(), *fill(store, mover or Mover())))
        with drafting(folder := _folder(path)) as draft:
            fitted, identity = fill(draft, mover or Mover())
            record_mover(draft, fitted)
        if is_saved_model(fitted._recipe.model):  # the index that it came from may be the one just replaced
            return cls.open(folder, tokenizer=fitted._recipe.lexicon.tokenizer, threads=fitted._threads)
        return cls._of(Reader(FolderStore(folder), fitted, identity))

    @classmethod
    def open(
        cls,
        path: PathLike,
        *,
        model: Any = None,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
        device: str | None = None,
    ) -> Self:
        """Open a stored index.

        Args:
            model: The model's new place, if it has moved; or the encoder object that it was built with.
            tokenizer: The custom tokenizer that it was built with.
        """
        reader = Reader(FolderStore(_folder(path)), overrides=Overrides(model, tokenizer, threads, device))
        reader.current()
        return cls._of(reader)

    @staticmethod
    def exists(path: PathLike) -> bool:
        """Whether a folder holds an index."""
        return (_folder(path) / CATALOG).is_file()

    @classmethod
    def _of(cls, reader: Reader) -> Self:
        index = cls.__new__(cls)
        index._reader = reader
        return index

    def save(self, path: PathLike) -> None:
        """Write a copy to a folder that is new, empty, or an index, which it replaces in one step."""
        folder = _folder(path)
        if folder / CATALOG != self._reader.store.name:  # an opened index is always saved
            self._reader.read(partial(save_copy, folder=folder))

    def add(
        self,
        texts: Iterable[Text],
        *,
        ids: Iterable[Id] | None = None,
        columns: Columns | None = None,
        executor: Executor | None = None,
    ) -> list[Id]:
        """Add all of these texts or, on an error, none. Return their ids."""
        with self._reader.store.locked():
            rows = as_rows(texts, ids, columns)
            return writing.add(self._reader.current(), rows, column_names(columns), executor)[0]

    def remove(self, ids: Iterable[Id]) -> None:
        """Remove all of these texts or, with a KeyError for an unknown id, none."""
        wanted = list(map(as_id, as_many(ids, "ids")))
        with self._reader.store.locked():
            writing.remove(self._reader.current(), wanted)

    def search(
        self, query: Text, k: int | None = 10, *, max_distance: float | None = None, where: Where = None
    ) -> list[Hit]:
        """The k nearest texts, as solving every pair and sorting would give. Ties keep their order.

        Args:
            k: None for every text within `max_distance`.
            max_distance: The greatest distance of a hit, inclusive.
            where: For each column, a value or a list of values. A hit meets every condition.
        """
        return self.search_many([query], k, max_distance=max_distance, where=where)[0]

    def search_many(
        self,
        queries: Iterable[Text],
        k: int | None = 10,
        *,
        max_distance: float | None = None,
        where: Where = None,
        executor: Executor | None = None,
    ) -> list[list[Hit]]:
        """`search` for each query."""
        texts, request = list(as_texts(queries, "queries")), _request(k, max_distance, where, executor)
        results, report = [], Report()
        with progress("Searching", len(texts)) as advance:
            for batch in batches(texts, _QUERIES_AT_ONCE):
                hits, found = self._reader.read(partial(querying.hits, texts=batch, request=request))
                results += hits
                report.add(found)
                advance(len(batch))
        report.warn()
        return results

    def pruning(
        self, query: Text, k: int | None = 10, *, max_distance: float | None = None, where: Where = None
    ) -> dict[str, int]:
        """How many texts each stage of this search discards, in order, and how many are solved."""
        request = _request(k, max_distance, where, None)
        return self._reader.read(partial(querying.pruning, text=as_text(query), request=request))

    def explain(self, query: Text, hit: Hit | Id) -> Explanation:
        """Which word of the query moved to which word of a hit, or of the text with that id."""
        snapshot, text = self._reader.current(), hit.text if isinstance(hit, Hit) else self.get([hit])[0].text
        return explain(snapshot.mover._recipe, as_text(query), text, snapshot.vector_of)

    def duplicates(self, max_distance: float, *, executor: Executor | None = None) -> Duplicates:
        """Every pair of texts within the distance, and which texts to keep."""
        cutoff = _cutoff(max_distance)
        snapshot, ids = self._reader.read(lambda snapshot: (snapshot, snapshot.ids()))
        mover = snapshot.mover
        return find_duplicates(snapshot.views, ids, mover._recipe.rotates, cutoff, mover._cores, executor)

    def neighbors(self, k: int, *, executor: Executor | None = None) -> Any:
        """A SciPy CSR matrix of each text's distances to its k nearest others, nearest first, zeros included.

        Rows and columns are in the order of `ids`.
        """
        k = _count(k)
        snapshot, ids = self._reader.read(lambda snapshot: (snapshot, snapshot.ids()))
        mover, serials = snapshot.mover, np.fromiter(ids, np.int64)
        return neighbor_graph(snapshot.views, serials, mover._recipe.rotates, k, mover._cores, executor)

    def get(self, ids: Iterable[Id]) -> list[Record]:
        """The texts with these ids."""
        wanted = list(map(as_id, as_many(ids, "ids")))
        return self._reader.read(lambda snapshot: snapshot.records_by_id(wanted))

    @property
    def ids(self) -> list[Id]:
        """Every id, in order of insertion."""
        return list(self._reader.read(Snapshot.ids).values())

    @property
    def mover(self) -> Mover:
        """The recipe, with its frozen weights."""
        return self._reader.current().mover

    def __len__(self) -> int:
        return self._reader.current().state.texts

    def __repr__(self) -> str:
        return f"Index({len(self):,} texts, {self.mover!r})"

    def info(self) -> dict[str, Any]:
        """The index's size, columns and recipe, ready for JSON."""
        snapshot = self._reader.current()
        state = snapshot.state
        return {
            "texts": state.texts,
            "id_type": state.id_type,
            "columns": list(state.columns),
            "segments": len(state.segments),
            "segment_bytes": sum(entry["bytes"] for entry in state.segments),
            "format_version": FORMAT_VERSION,
            "recipe": snapshot.mover.recipe,
        }

    def verify(self) -> None:
        """Read every file afresh, and raise ValueError, naming it, if one is damaged."""
        self._reader.read(_verify)


def _verify(snapshot: Snapshot) -> None:
    store = snapshot.store
    for entry in snapshot.state.segments:
        list(store.load(entry).arrays.values())
    with snapshot.catalog() as catalog:
        catalog.verify(catalog.state())
        if isinstance(store, FolderStore):
            check_model_files(json.loads(catalog.document("mover")), store.folder)


def _folder(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def _request(
    k: int | None, max_distance: float | None, where: Where, executor: Executor | None
) -> querying.Request:
    cutoff = math.inf if max_distance is None else _cutoff(max_distance)
    return querying.Request(None if k is None else _count(k), cutoff, conditions(where), executor)


def _count(k: int) -> int:
    if not isinstance(k, Integral) or isinstance(k, bool) or k < 1:
        raise ValueError(f"k must be a positive integer, not {k!r}.")
    return min(int(k), 2**40)


def _cutoff(max_distance: float) -> float:
    if not isinstance(max_distance, Real) or not max_distance >= 0:
        raise ValueError(f"max_distance must be a number that is not negative, not {max_distance!r}.")
    return float(max_distance)
