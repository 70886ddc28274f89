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
from wordmover._mover.mover import Mover
from wordmover._support.errors import OptionError, Setting
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames, Id
from wordmover._support.scheduler import batches
from wordmover._tables.arrow import from_columns, table_of
from wordmover._tables.column_names import fresh_names
from wordmover._tables.corpus import Corpus, open_corpus
from wordmover._tables.frames import Places, ResultPart
from wordmover._tables.opening import TableLike, as_file
from wordmover._tables.table import Table
from wordmover._text.texts import CleanText


class IndexCorpus:
    """One committed state of an index, as a table of its ids, texts and columns."""

    def __init__(self, index: Index) -> None:
        state = index._reader.current().state
        store = index._reader.store
        self.index = index
        self.name = store.folder.name if isinstance(store, FolderStore) else "the index"
        self.other_columns = list(state.columns)
        self.joined_columns = list(state.text_columns)
        self.columns = [*fresh_names(["id", "text"], self.other_columns), *self.other_columns]
        self.text_columns = self.columns[1:2]
        # An empty placeholder, whose only effect is that results come back as Arrow tables.
        self.table = Table(self.name, from_columns({"": []}))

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

    def part(self, places: Places, names: dict[str, str] | None = None) -> ResultPart:
        needed = {at: row for row, at in enumerate(dict.fromkeys(at for at in places if at is not None))}
        table = Table(self.name, table_of(lambda: self._rows(needed), self.columns))
        return ResultPart(table, [None if at is None else needed[at] for at in places], names)

    def labels(self) -> list[str]:
        return [f"id {id}" for id in self.ids]

    def _rows(self, places: Collection[int]) -> Iterator[dict[str, Any]]:
        for some in batches(places, 2000):
            for id, text, cells in self.index.get([self.ids[at] for at in some]):
                yield {self.columns[0]: id, self.columns[1]: text, **cells}


InputTable = Corpus | IndexCorpus


def is_index(source: TableLike | Index) -> bool:
    """Whether it is an index, or the path of one."""
    file = as_file(source)
    return Index.exists(file.path) if file else isinstance(source, Index)


def open_second_input(
    source: TableLike | Index,
    stack: ExitStack,
    own: tuple[ColumnNames, str | None],
    first: tuple[ColumnNames, str | None],
    **options: Any,
) -> InputTable:
    """Open a job's second table. Its text and id columns are `own`, and default to the `first` table's."""
    text, id = own
    if not (is_index(source) or isinstance(source, Corpus)):
        text = text or first[0]
        id = first[1] if id is None else id
    return open_input(source, stack, text, id, **options)


def open_input(
    source: TableLike | Index,
    stack: ExitStack,
    text: ColumnNames = None,
    id: str | None = None,
    *,
    option: str = "text",
    id_option: str = "id",
    preferred: Sequence[str] = ("text",),
) -> InputTable:
    """Open a table or an index. An index is pinned at its last committed state until `stack` closes."""
    if (file := as_file(source)) and Index.exists(file.path):
        source = Index.open(file.path)
    if isinstance(source, Index):
        for name, value in ((option, text), (id_option, id)):
            if value is not None:
                raise OptionError(
                    name, "An index has its own texts and ids, so it takes no ", Setting(name), "."
                )
        return IndexCorpus(stack.enter_context(pinned(source)))
    return open_corpus(source, text, id, option=option, preferred=preferred)


def index_of(
    side: InputTable,
    mover: Mover | None,
    executor: Executor | None,
    queries: float = inf,
    split: int | None = None,
) -> Index:
    """Return the input's index. For a table, build one in memory, tuned for this number of queries."""
    if isinstance(side, Corpus):
        new = texts_of(side, State(), split, is_kept=False)
        return Index._build(new._replace(executor=executor, queries=queries), mover)
    if mover is not None:
        raise OptionError("mover", "An index brings its own recipe, so it takes no mover.")
    if split:
        remedy = " is an index already. To split its documents, build it again with "
        raise OptionError("split", side.name + remedy, Setting("split"), ".")
    return side.index
