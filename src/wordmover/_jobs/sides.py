"""The tables that a job is given. An index serves as one too, with the interface of a `Corpus`."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from math import inf
from typing import Any

from wordmover._index.from_tables import texts_of
from wordmover._index.index import Index, pinned
from wordmover._index.storage.catalog import State
from wordmover._index.storage.stores import FolderStore
from wordmover._io.arrow import from_columns, table_of
from wordmover._io.corpus import Corpus, Names, open_corpus
from wordmover._io.frames import Part, Places
from wordmover._io.names import fresh_names
from wordmover._io.reading import TableLike, as_file
from wordmover._io.table import Table
from wordmover._mover.mover import Mover
from wordmover._support.errors import OptionError, Setting
from wordmover._support.forks import cached_property
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches
from wordmover._text.texts import CleanText


class IndexCorpus:
    """One committed state of an index, as a table of its ids, texts and columns."""

    def __init__(self, index: Index) -> None:
        state, store = index._reader.current().state, index._reader.store
        self.index, self.name = index, store.folder.name if isinstance(store, FolderStore) else "the index"
        self.other_columns, self.joined_columns = list(state.columns), list(state.text_columns)
        self.columns = [*fresh_names(["id", "text"], self.other_columns), *self.other_columns]
        self.text_columns = self.columns[1:2]
        self.table = Table(self.name, from_columns({"": []}))  # it only makes results Arrow tables

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def ids(self) -> list[Id]:
        return self.index.ids

    @cached_property
    def texts(self) -> list[CleanText]:
        return self.texts_at(range(len(self)))

    def texts_at(self, places: Collection[int]) -> list[CleanText]:
        return [row[self.columns[1]] for row in self._rows(places)]

    def values(self, column: str) -> Iterator[Any]:
        return (row.get(column) for row in self._rows(range(len(self))))

    def part(self, places: Places, names: dict[str, str] | None = None) -> Part:
        needed = {at: row for row, at in enumerate(dict.fromkeys(at for at in places if at is not None))}
        table = Table(self.name, table_of(lambda: self._rows(needed), self.columns))
        return Part(table, [None if at is None else needed[at] for at in places], names)

    def labels(self) -> list[str]:
        return [f"id {id}" for id in self.ids]

    def _rows(self, places: Collection[int]) -> Iterator[dict[str, Any]]:
        for some in batches(places, 2000):
            for id, text, cells in self.index.get([self.ids[at] for at in some]):
                yield {self.columns[0]: id, self.columns[1]: text, **cells}


Side = Corpus | IndexCorpus


def open_side(
    source: TableLike | Index,
    stack: ExitStack,
    text: Names = None,
    id: str | None = None,
    *,
    option: str = "text",
    preferred: Sequence[str] = ("text",),
) -> Side:
    """An index, or the path of one, stays at its last committed state. `stack` holds its files."""
    if (file := as_file(source)) and Index.exists(file.path):
        source = Index.open(file.path)
    if isinstance(source, Index):
        return IndexCorpus(stack.enter_context(pinned(source)))
    return open_corpus(source, text, id, option=option, preferred=preferred)


def index_of(
    side: Side, mover: Mover | None, executor: Executor | None, queries: float = inf, split: int | None = None
) -> Index:
    """Return the side's own index, or one in memory that is made for so many queries."""
    if isinstance(side, Corpus):
        new = texts_of(side, State(), split, is_kept=False)
        return Index._build(new._replace(executor=executor, queries=queries), mover)
    if mover is not None:
        raise OptionError("mover", "An index brings its own recipe, so it takes no mover.")
    if split:
        remedy = " is an index already. To split its documents, build it again with "
        raise OptionError("split", side.name + remedy, Setting("split"), ".")
    return side.index
