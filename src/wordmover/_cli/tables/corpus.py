"""A table of texts: which column is the text, and which the id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, starmap
from pathlib import Path
from typing import NamedTuple

from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.table import Row, SparseRow, Table, name_key
from wordmover._cli.tables.values import text_at
from wordmover._support.ids import Id

ID_NAMES = ("id", "_id")
TEXT_NAMES = (
    *("text", "texts", "sentence", "content", "contents", "body", "document", "passage", "abstract"),
    *("query", "question", "caption", "message", "comment", "review", "description"),
)


class Document(NamedTuple):
    id: Id | None
    text: str
    columns: Row  # sparse, if the table's rows are


@dataclass(frozen=True)
class Corpus:
    table: Table
    text_columns: list[str]
    id_column: str | None

    @property
    def text_column(self) -> str:
        """The first column of the text, which is usually the only one."""
        return self.text_columns[0]

    @property
    def joined_columns(self) -> list[str]:
        return self.text_columns if self.text_columns[1:] else []

    @cached_property
    def other_columns(self) -> list[str]:
        """All but the id and the text. Joined columns stay here too, or their values would be lost."""
        return [name for name in self.table.columns if name not in self._own_columns]

    @cached_property
    def _own_columns(self) -> set[str]:
        text = [] if self.text_columns[1:] else self.text_columns
        return {*text} if self.id_column is None else {*text, self.id_column}

    def __iter__(self) -> Iterator[Document]:
        return starmap(self.document, self.table.numbered())

    def document(self, number: int, row: Row) -> Document:
        others = SparseRow(row)
        for name in self._own_columns:
            others.pop(name, None)
        return Document(self._id(number, row), self.text(number, row), others)

    def text(self, number: int, row: Row) -> str:
        return " ".join(filter(None, [text_at(self.table, number, row, name) for name in self.text_columns]))

    def texts(self) -> list[str]:
        return list(starmap(self.text, self.table.numbered()))

    def _id(self, number: int, row: Row) -> Id | None:
        if self.id_column is None:
            return None
        value = row[self.id_column]
        if type(value) is int or (isinstance(value, float) and value.is_integer()):
            return str(int(value)) if self.id_column in self.table.huge else int(value)
        if typed := text_at(self.table, number, row, self.id_column):
            return typed
        raise ValueError(
            f"{self.table.place(number)} has no id in column {self.id_column!r}. "
            "Give it one, or number the texts with --id-column ''."
        )


def read_corpus(
    path: Path,
    reading: Reading,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    *,
    flag: str = "--text-column",
    preferred: Sequence[str] = ("text",),
) -> Corpus:
    """Several text columns are joined with a space. Errors point to `flag`.

    An `id_column` of "" means that no column is the id, whatever its name.
    """
    named = [text_column] if isinstance(text_column, str) else list(text_column or ())
    table = read_table(path, reading, named=(*named, id_column), usual=(*TEXT_NAMES, *ID_NAMES, *preferred))
    ids = None if id_column == "" else table.find(id_column, ID_NAMES)
    found = list(dict.fromkeys(table.column(name, (), flag) for name in named))
    return Corpus(table, found or [table.find(None, preferred) or _obvious_text(table, ids, flag)], ids)


def _obvious_text(table: Table, id_column: str | None, flag: str) -> str:
    likely = [name for name in table.columns if name_key(name) in TEXT_NAMES]
    # A lone cell of unknown name may be the first text of a file that has no header.
    if not likely and (id_column or not table.guessed_header):
        likely = [name for name in table.columns if name != id_column]
    if len(likely) != 1 or _prose_columns(table) - {likely[0], id_column}:
        raise table.unclear(flag)
    return likely[0]


def _prose_columns(table: Table) -> set[str]:
    """The columns whose first cells average three words or more: each could be the text."""
    rows = [row for _, row in islice(table.numbered(), 100)]
    return {
        name
        for name in table.columns
        if sum(len(row[name].split()) for row in rows if isinstance(row[name], str)) >= 3 * len(rows)
    }
