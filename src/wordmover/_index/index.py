"""Index: exact search over many texts."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordmover._explanation.explanation import Explanation
from wordmover._explanation.reranked import with_second_reading
from wordmover._explanation.solving import explain
from wordmover._index import querying, writing
from wordmover._index.filters.conditions import AllOf, Conditions, conditions
from wordmover._index.filters.parsing import parse_where
from wordmover._index.filters.phrases import as_phrases
from wordmover._index.folder.folder_state import FolderState, folder_state_of
from wordmover._index.new_rows import Columns, as_id, as_rows, column_names
from wordmover._index.querying import Hit
from wordmover._index.reader import Reader
from wordmover._index.size_checks import check_pairs
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import Catalog, State
from wordmover._index.storage.records import Record
from wordmover._index.storage.stores import FolderStore, MemoryStore
from wordmover._index.verifying import verify
from wordmover._index.writing import NewTexts
from wordmover._mover.mover import Mover, mover_of, recipe_of
from wordmover._recipes.saved_recipe import Overrides, is_saved_model
from wordmover._search.neighbors import neighbor_graph
from wordmover._support.errors import OptionError, Setting, bad_option, positive_integer
from wordmover._support.files import CATALOG
from wordmover._support.ids import ColumnNames, Id
from wordmover._support.scheduler import Scheduler
from wordmover._text.lexicon import NEWEST_RULES, Tokenizer
from wordmover._text.texts import Text, as_many, as_text, as_texts, naming, numbered

if TYPE_CHECKING:
    from wordmover._duplicates.duplicates import Duplicates
    from wordmover._index.folder.syncing import Sync

Where = Mapping[str, Any] | Sequence[str] | None
PathLike = str | os.PathLike[str]


class Index:
    """Texts that can be searched exactly. Make one with `Index.build` or `Index.open`.

    It may be shared between threads, pickled for another process, and read while it is written. An
    `executor` is any `concurrent.futures.Executor`, such as Dask's; it changes no result.

    Every method raises OptionError for a bad option, LimitError for input past a limit, and TypeError for
    input of the wrong type. A stored index raises DamageError for a damaged file, and TimeoutError if
    another program blocks a write for ten seconds without committing. Each call sees one committed state.

    >>> index = wm.Index.build(["A dog jumps a gate", "Shares fell sharply"], ids=["dog", "shares"])
    >>> [hit.id for hit in index.search("a puppy leaps over a fence", k=1)]
    ['dog']
    >>> index.add(["a dog jumps a gate!"], ids=["copy"])
    ['copy']
    >>> index.duplicates(0.05).duplicate_of
    {'copy': ('dog', 0.0)}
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
        split: int | None = None,
        path: PathLike | None = None,
        overwrite: bool = True,
        executor: Executor | None = None,
    ) -> Self:
        """Return an index of these texts: in memory or, with `path`, streamed into that folder.

        Args:
            mover: The recipe; `Mover()` by default. If it still needs `fit`, the index fits it on its own
                texts, and updates the word counts as the texts change.
            ids: All int or all str; by default they count up from 0.
            columns: Maps each column name to one value per text. Hits include them, and `where` filters them.
            split: Cut each text, now and in every later `add`, at sentence ends into passages of at most this
                many words. Passage n of document D has the id "D#n", and the columns `document`, `start` and
                `end`.
            overwrite: Whether to replace an existing index at `path`, as `save` does.

        Raises:
            ValueError: An id is repeated, or the lengths differ.
            FileExistsError: `path` is neither new, nor empty, nor an index.
        """
        rows = as_rows(texts, ids, columns)
        new = NewTexts(rows, column_names(columns), split=_checked_split(split), executor=executor)
        return cls._build(new, mover, path, overwrite)

    @classmethod
    def from_table(
        cls,
        table: Any,
        mover: Mover | None = None,
        *,
        text: ColumnNames = None,
        id: str | None = None,
        split: int | None = None,
        path: PathLike | None = None,
        overwrite: bool = True,
        executor: Executor | None = None,
    ) -> Self:
        """Return an index of a pandas, Polars or Arrow table, or of a path. The rest is as in `build`.

        Args:
            text: The column of texts, or several to join. By default it is detected.
            id: The column of ids. By default it is the column "id", or else a pandas index, or else the rows
                count from 0. With "", no column is the id. All other columns are stored.

        >>> import pandas as pd
        >>> table = pd.DataFrame({"id": ["a", "b"], "text": ["A dog", "Shares fell"], "year": [2020, 2024]})
        >>> wm.Index.from_table(table).search("the market dropped", k=1)[0].columns
        {'year': 2024}
        """
        from wordmover._index.from_tables import documents_of, texts_of
        from wordmover._tables.corpus import open_corpus

        corpus = open_corpus(table, text, id)
        new = documents_of(corpus, texts_of(corpus, State(), _checked_split(split)), FolderState())
        return cls._build(new._replace(executor=executor), mover, path, overwrite)

    @classmethod
    def _build(
        cls, new: NewTexts, mover: Mover | None, path: PathLike | None = None, overwrite: bool = True
    ) -> Self:
        recipe = recipe_of(Mover() if mover is None else mover)
        empty = Catalog(State(fits_itself=recipe.needs_fit))
        store = MemoryStore(empty) if path is None else FolderStore.for_new_index(_folder(path))
        with store.writing():
            if path is not None and not overwrite and cls.exists(path):
                raise FileExistsError(f"{path} already holds an index.")
            catalog = writing.write(Snapshot(store, empty, {}, recipe), new).catalog
            if isinstance(store, FolderStore):
                catalog = writing.with_recipe(catalog, recipe, store)
            store.commit(catalog)
        # The model may have been stored in the index that was just replaced, so load the new copy of it.
        if path is not None and is_saved_model(recipe.model):
            return cls.open(path, tokenizer=recipe.lexicon.tokenizer, threads=recipe.threads)
        return cls._of(Reader(store, recipe, empty.state.identity))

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
        """Return the index that is stored in a folder.

        Args:
            model: The model's new place, if it has moved; or the encoder object that it was built with.
            tokenizer: The custom tokenizer that it was built with.

        Raises:
            FileNotFoundError: The index or its model is not there.
            ValueError: The model has changed, or a newer wordmover wrote the index.
        """
        reader = Reader(FolderStore(_folder(path)), overrides=Overrides(model, tokenizer, threads, device))
        reader.current()
        return cls._of(reader)

    @staticmethod
    def exists(path: PathLike) -> bool:
        """Return whether a folder holds an index."""
        return (_folder(path) / CATALOG).is_file()

    @classmethod
    def _of(cls, reader: Reader) -> Self:
        index = cls.__new__(cls)
        index._reader = reader
        return index

    def save(self, path: PathLike) -> None:
        """Write a copy to a folder, and return None. An existing index there is replaced atomically.

        Raises FileExistsError if the folder holds other files and no index.
        """
        folder = _folder(path)
        if folder / CATALOG != self._reader.store.name:  # its own folder is always up to date
            store = self._reader.store
            target = FolderStore.for_new_index(folder, store.name if isinstance(store, FolderStore) else None)
            with self._reader.pinned() as reader, target.writing():
                target.commit(writing.copy(reader.current(), target))

    def add(
        self,
        texts: Iterable[Text],
        *,
        ids: Iterable[Id] | None = None,
        columns: Columns | None = None,
        replace: bool = False,
        split: int | None = None,
        executor: Executor | None = None,
    ) -> list[Id]:
        """Add all of these texts or, on an error, none. Return their ids. It raises as `build` does.

        Args:
            replace: Replace any text that has the same id, in the same commit. The old text is removed with
                all its columns, and the new one comes last in the order of insertion.
            split: A new maximum number of words in a passage, for these documents and later ones.
        """
        if replace and ids is None:
            raise OptionError("replace", Setting("replace", True), " needs the ids of the texts.")
        rows = as_rows(texts, ids, columns)
        return self._write(
            NewTexts(rows, column_names(columns), (), _checked_split(split), replace, executor)
        )

    def add_table(
        self,
        table: Any,
        *,
        text: ColumnNames = None,
        id: str | None = None,
        replace: bool = False,
        split: int | None = None,
        executor: Executor | None = None,
    ) -> list[Id]:
        """Add the rows of a table, and return their ids. The options are those of `from_table` and `add`.

        `table` may also be a document file, or a folder of documents. Files inside the folder that the index
        syncs with get the same ids that `sync` would give them.
        """
        from wordmover._index.from_tables import documents_of, open_for, texts_of

        state = self._reader.current().state
        corpus = open_for(state, table, text, id)
        if not corpus.given_ids and (replace or (state.id_type == "str" and not state.next_id)):
            reason: list[str | Setting]
            if replace:
                reason = [Setting("replace", True), " needs the ids of the texts"]
            else:
                reason = ["The ids of this index are strings, so new texts cannot be numbered"]
            raise OptionError(
                "id", *reason, ". Give a table with a column named id, or with ", Setting("id"), "."
            )
        new = texts_of(corpus, state, _checked_split(split))._replace(may_replace=replace, executor=executor)
        try:
            return self._write(new, lambda snapshot: documents_of(corpus, new, folder_state_of(snapshot)))
        except OptionError as error:
            if error.option != "ids" or corpus.id_column:
                raise
            advice = (
                "These ids are the table's index. To add its rows as new ones, use reset_index(drop=True)."
            )
            raise OptionError("ids", f"{error} {advice}") from None

    def _write(self, new: NewTexts, adapt: Callable[[Snapshot], NewTexts] | None = None) -> list[Id]:
        with self._reader.writing() as snapshot:
            written = writing.write(snapshot, adapt(snapshot) if adapt else new)
            snapshot.store.commit(written.catalog)
        return written.ids

    def sync(
        self,
        folder: PathLike | None = None,
        *,
        force: bool = False,
        dry_run: bool = False,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        encoding: str | None = None,
        split: int | None = None,
        executor: Executor | None = None,
    ) -> "Sync":
        """Add, replace and remove documents in one commit, to match a folder. Return the `Sync`.

        Unchanged files are not read. An unreadable file gives a warning, and its passages are removed if it
        has changed. The index remembers the folder, the patterns, the encoding of plain text and `split`.

        Args:
            folder: By default, the remembered folder. A subfolder of it syncs only that part.
            force: Continue even if the folder is missing, or if every document would be removed.
            dry_run: Only report what would be done.
            include, exclude: Patterns such as "*.md" or "drafts". `exclude` adds to the remembered patterns,
                whereas `include` replaces them. An empty list clears them.

        >>> Path("notes").mkdir()
        >>> _ = Path("notes/vpn.md").write_text("# VPN\\n\\nAsk the help desk for a token.")
        >>> index = wm.Index.build([], wm.Mover(metric="relevance"), split=100)
        >>> index.sync("notes").added
        ['vpn.md']
        >>> index.search("token")[0].columns
        {'document': 'vpn.md', 'start': 0, 'end': 37, 'heading': 'VPN', 'section': 'VPN'}
        """
        from wordmover._index.folder.syncing import SyncOptions, sync

        path = None if folder is None else _folder(folder)
        options = SyncOptions(path, include, exclude, encoding, _checked_split(split), bool(force))
        if dry_run:
            return self._reader.read(lambda snapshot: sync(snapshot, options, True, None))
        with self._reader.writing() as snapshot:
            return sync(snapshot, options, False, executor)

    def compact(self) -> None:
        """Rewrite the index to drop the vectors of unused words and refresh the word counts. Return None."""
        self._write(NewTexts(compacts=True))

    def remove(self, ids: Iterable[Id]) -> None:
        """Remove these texts or whole documents, and return None.

        Their texts and columns are deleted from the index's folder at once; `compact` also deletes their
        words' vectors. An unknown id raises KeyError, and then nothing is removed.
        """
        self._write(NewTexts(removing=list(map(as_id, as_many(ids, "ids")))))

    def search(
        self,
        query: Text,
        k: int | None = 10,
        *,
        max_distance: float | None = None,
        where: Where = None,
        one_per: str | None = None,
        rerank: int | None = None,
        phrase: str | list[str] | None = None,
    ) -> list[Hit]:
        """Return the k nearest texts, exactly as solving every pair would. Ties keep their order.

        With a one-sided metric, a text at distance 1 shares nothing with the query, and is no hit.

        Args:
            k: None for every text within `max_distance`.
            max_distance: The greatest distance of a hit, inclusive.
            where: For each column, a value, a list of values, or operators as in `{"$gte": 10, "$lt": 100}`.
                They are `$lt`, `$lte`, `$gt`, `$gte` and `$ne`. A hit meets every condition.
                It may also be a list of conditions written as strings, such as `["price<100"]`.
            one_per: Only the best hit for each value of this column, such as "document".
            rerank: Rerank this many of the best hits, or k if that is more, with contextual vectors. A hit's
                distance is then 0.3 × its distance in the index + 0.7 × its contextual `cover` distance.
            phrase: Only texts that contain these words in this order, in any letter case. With a list of
                phrases, a text must contain them all.

        >>> index = wm.Index.build(["A red bicycle", "A blue bike"], columns={"price": [120, 80]})
        >>> [hit.text for hit in index.search("a bike", k=1)]
        ['A red bicycle']
        >>> [hit.text for hit in index.search("a bike", k=1, where={"price": {"$lt": 100}})]
        ['A blue bike']
        """
        request = self._request(k, max_distance, where, None, phrase, one_per, rerank)
        (hits,), report = self._reader.read(partial(querying.answer, texts=[as_text(query)], request=request))
        report.warn()
        return hits

    def search_many(
        self,
        queries: Iterable[Text],
        k: int | None = 10,
        *,
        max_distance: float | None = None,
        where: Where = None,
        one_per: str | None = None,
        rerank: int | None = None,
        phrase: str | list[str] | None = None,
        executor: Executor | None = None,
    ) -> list[list[Hit]]:
        """Search for many queries at once, on all cores. Return one list of hits for each, in order."""
        texts = list(as_texts(queries, "queries"))
        request = self._request(k, max_distance, where, executor, phrase, one_per, rerank)
        with naming(lambda: numbered(queries=texts)):
            results, report = self._reader.read_long(partial(querying.answer, texts=texts, request=request))
        report.warn()
        return results

    def pruning(
        self,
        query: Text,
        k: int | None = 10,
        *,
        max_distance: float | None = None,
        where: Where = None,
        phrase: str | list[str] | None = None,
    ) -> dict[str, int]:
        """Return how many texts each stage of this search discards, in order, and how many are solved."""
        request = self._request(k, max_distance, where, None, phrase)
        return self._reader.read(partial(querying.pruning, text=as_text(query), request=request))

    def explain(self, query: Text, hit: Hit | Id) -> Explanation:
        """Return the `Explanation` from a query to a hit, or to an id. An unknown id raises KeyError.

        For a reranked hit it blends the first and the contextual explanation, so its distance is the hit's.
        """

        def explain_in(snapshot: Snapshot) -> Explanation:
            found = hit if isinstance(hit, Hit) else snapshot.records_by_id([as_id(hit)])[0]
            plan = explain(snapshot.recipe, text, found.text, snapshot.known)
            if isinstance(found, querying.RerankedHit):
                return with_second_reading(snapshot.recipe, plan, text, found.text)
            return plan

        text = as_text(query)
        return self._reader.read(explain_in)

    def duplicates(
        self,
        max_distance: float,
        *,
        ignore: str | Iterable[str] = (),
        columns: Iterable[str] | None = None,
        executor: Executor | None = None,
    ) -> "Duplicates":
        """Return the `Duplicates`: which texts to keep, and every pair of texts within the distance.

        A text is dropped only for a kept text from which it has no material `Difference`.

        Args:
            ignore: The kinds of difference that a duplicate may have, such as "number", or "all".
            columns: Columns whose values must also be duplicates, each compared separately. By default, they
                are the columns that were joined to make the texts.

        Raises OptionError for the metrics "cover" and "relevance", which are not symmetric.
        """
        from wordmover._duplicates.duplicates import Duplicates

        cutoff = _checked_cutoff(max_distance)
        with self._reader.pinned() as reader:
            snapshot = reader.current()
            names = snapshot.state.text_columns if columns is None else list(as_many(columns, "columns"))
            if unknown := [name for name in names if name not in snapshot.state.columns]:
                raise bad_option(
                    "columns", f"among the index's columns, {snapshot.state.columns}", unknown[0]
                )
            return Duplicates(snapshot, cutoff, ignore, names, executor)

    def neighbors(self, k: int, *, executor: Executor | None = None) -> Any:
        """Return a SciPy CSR matrix of each text's distances to its k nearest others.

        Rows and columns are in the order of `ids`. Each row is sorted nearest first, and zeros are stored.
        """
        k = _checked_count(k)
        with self._reader.pinned() as reader:
            snapshot = reader.current()
            check_pairs(snapshot, compares_copies=True)
            recipe = snapshot.recipe
            serials = np.fromiter(snapshot.ids(), np.int64)
            # The stored texts act as queries here, so their masses must reflect the current word counts.
            if snapshot.has_stale_masses:
                texts = (record.text for _, record in snapshot.texts.records(serials[:0]))
                return Index.build(texts, mover_of(recipe), executor=executor).neighbors(k, executor=executor)
            return neighbor_graph(
                snapshot.views, serials, recipe.metric, k, Scheduler(recipe.cores, executor)
            )

    def get(self, ids: Iterable[Id]) -> list[Record]:
        """Return the `Record` of each of these ids. An unknown id raises KeyError."""
        wanted = list(map(as_id, as_many(ids, "ids")))
        return self._reader.read(lambda snapshot: snapshot.records_by_id(wanted))

    @property
    def ids(self) -> list[Id]:
        """Every id, in order of insertion."""
        return list(self._reader.read(Snapshot.ids).values())

    @property
    def mover(self) -> Mover:
        """The index's `Mover`, with its current word counts."""
        return mover_of(self._reader.current().recipe)

    def __len__(self) -> int:
        return self._reader.current().state.texts

    def __repr__(self) -> str:
        return f"Index({len(self):,} texts, {self.mover!r})"

    def info(self) -> dict[str, Any]:
        """Return the index's size, columns and recipe, ready for JSON."""
        snapshot = self._reader.current()
        state = snapshot.state
        arrays = [segment.arrays for segment in snapshot.segments.values()]
        entries = sum(int(each["starts"][-1]) for each in arrays)
        bags = sum(len(each["totals"]) for each in arrays)
        return {
            "texts": state.texts,
            "id_type": state.id_type,
            "columns": list(state.columns),
            "text_columns": list(state.text_columns),
            "split": state.split,
            "folder": folder_state_of(snapshot).folder,
            "words_per_text": entries / max(bags, 1),
            "segments": len(state.segments),
            "segment_bytes": sum(entry["bytes"] for entry in state.files if entry not in state.records),
            "format_version": snapshot.catalog.version,
            "recipe": snapshot.recipe.summary(),
            "word_rules": snapshot.recipe.lexicon.rules,
            "has_newest_word_rules": snapshot.recipe.lexicon.rules == NEWEST_RULES,
        }

    def verify(self) -> None:
        """Read every file afresh. Return None, or raise DamageError with the name of a damaged one."""
        self._reader.read_long(verify)

    def _request(
        self,
        k: int | None,
        max_distance: float | None,
        where: Where,
        executor: Executor | None,
        phrase: str | list[str] | None = None,
        one_per: str | None = None,
        rerank: int | None = None,
    ) -> querying.SearchOptions:
        return querying.SearchOptions(
            None if k is None else _checked_count(k),
            math.inf if max_distance is None else _checked_cutoff(max_distance),
            self._conditions(where),
            Scheduler(self._reader.cores, executor),
            as_phrases(phrase),
            one_per,
            None if rerank is None else _checked_count(rerank, "rerank"),
        )

    def _conditions(self, where: Any) -> Conditions:
        if isinstance(where, AllOf):
            return tuple(each for part in where.parts for each in self._conditions(part))
        if isinstance(where, list | tuple) and all(isinstance(each, str) for each in where):
            where = parse_where(where, self._reader.current().state.columns)
        return conditions(where)


@contextmanager
def pinned(index: Index) -> Iterator[Index]:
    """Yield a view of the index that stays at its last committed state, for a job that makes many calls.

    It cannot be changed or pickled, and no writer waits for it.
    """
    with index._reader.pinned() as reader:
        yield Index._of(reader)


def _checked_split(split: int | None) -> int | None:
    return None if split is None else positive_integer("split", split)


def _folder(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def _checked_count(count: int, option: str = "k") -> int:
    if isinstance(count, bool):
        raise bad_option(option, "a positive integer", count)
    return min(positive_integer(option, count), 2**40)


def _checked_cutoff(max_distance: float) -> float:
    if not isinstance(max_distance, Real) or not max_distance >= 0:
        raise bad_option("max_distance", "a number that is not negative", max_distance)
    return float(max_distance)
