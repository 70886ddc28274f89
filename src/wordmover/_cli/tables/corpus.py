"""A table of texts: which column is the text, and which the id."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.table import Row, Table, name_key
from wordmover._cli.tables.values import text_at, to_json
from wordmover._support.ids import Id

ID_NAMES = ("id", "_id")
TEXT_NAMES = (
    *("text", "texts", "sentence", "content", "contents", "body", "document", "passage", "abstract"),
    *("query", "question", "caption", "message", "comment", "review", "description"),
)


class Document(NamedTuple):
    id: Id | None
    text: str
    columns: Row


@dataclass(frozen=True)
class Corpus:
    table: Table
    text_column: str
    id_column: str | None

    @cached_property
    def other_columns(self) -> list[str]:
        return [name for name in self.table.columns if name not in (self.text_column, self.id_column)]

    def __iter__(self) -> Iterator[Document]:
        return starmap(self.document, self.table.numbered())

    def document(self, number: int, row: Row) -> Document:
        return Document(
            self._id(number, row),
            text_at(self.table, number, row, self.text_column),
            {name: _storable(row[name]) for name in self.other_columns},
        )

    def _id(self, number: int, row: Row) -> Id | None:
        if self.id_column is None:
            return None
        value = row[self.id_column]
        if type(value) is int or (isinstance(value, float) and value.is_integer()):
            return int(value)
        if typed := text_at(self.table, number, row, self.id_column):
            return typed
        raise ValueError(
            f"{self.table.place(number)} has no id in column {self.id_column!r}. "
            "Give it one, or number the texts with --id-column ''."
        )


def read_corpus(
    path: Path,
    reading: Reading,
    text_column: str | None = None,
    id_column: str | None = None,
    *,
    flag: str = "--text-column",
) -> Corpus:
    """An `id_column` of "" means that no column is the id, whatever its name. Errors point to `flag`."""
    table = read_table(path, reading, named=(text_column, id_column), usual=(*TEXT_NAMES, *ID_NAMES))
    ids = None if id_column == "" else table.find(id_column, ID_NAMES)
    return Corpus(table, table.find(text_column, ["text"]) or _obvious_text(table, ids, flag), ids)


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
    rows = list(islice(table, 100))
    return {
        name
        for name in table.columns
        if sum(len(row[name].split()) for row in rows if isinstance(row[name], str)) >= 3 * len(rows)
    }


def _storable(value: Any) -> Any:
    return value if isinstance(value, str | date) else to_json(value)
