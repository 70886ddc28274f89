"""A table of texts: which columns are the text, and which is the id."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any

import pyarrow as pa

from wordmover._support.errors import OptionError, Setting
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames, Id
from wordmover._tables.arrow import rows_of
from wordmover._tables.cells import whole_number, whole_number_text
from wordmover._tables.column_names import ID_NAMES, TEXT_NAMES, name_key
from wordmover._tables.frames import Places, ResultPart, row_labels
from wordmover._tables.opening import TableLike, open_table
from wordmover._tables.table import Table
from wordmover._text.codes import without_spacing
from wordmover._text.texts import CleanText

THING_NAMES = ("text", "name", "title")  # a table of things is matched by their names, not their descriptions
LABEL_NAMES = ("label", "class", "category", "intent")


@dataclass(frozen=True, eq=False)
class Corpus:
    """A table whose columns of texts and of ids are chosen. Every job takes one in place of a table.

    Attributes:
        name: That of its file, for messages.
        columns, text_columns, id_column: The names of all its columns, and of the chosen ones.
        texts, ids: A list with one for each row.
        drops_spacing: In the texts, a cell that is a phone number or a postcode loses its spacing.
    """

    table: Table
    text_columns: list[str]
    id_column: str | None
    drops_spacing: bool = False

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def columns(self) -> list[str]:
        return self.table.columns

    @property
    def joined_columns(self) -> list[str]:
        return self.text_columns if self.text_columns[1:] else []

    @cached_property
    def other_columns(self) -> list[str]:
        """All but the id and the text. Joined columns stay here too, or their values would be lost."""
        own = {self.id_column, *([] if self.joined_columns else self.text_columns)}
        return [name for name in self.columns if name not in own]

    def each_text(self) -> Iterator[str]:
        """Return an iterator of the texts, which keeps none of them."""
        columns = [self.table.texts(name) for name in self.text_columns]
        if self.drops_spacing:
            columns = [map(_as_matched, column) for column in columns]
        return (" ".join(filter(None, cells)) for cells in zip(*columns, strict=True))

    @cached_property
    def texts(self) -> list[str]:
        return list(self.each_text())

    def texts_at(self, places: Collection[int]) -> list[CleanText]:
        """Return the texts of these rows."""
        return [self.texts[at] for at in places]

    def values(self, column: str) -> Iterator[Any]:
        """Return an iterator of a column's cells."""
        return self.table.values(column)

    def part(self, places: Places, names: dict[str, str] | None = None) -> ResultPart:
        """Return these rows, with these columns under new names, as a part of a result's table."""
        return ResultPart(self.table, places, names)

    def other_cells(self) -> Iterator[dict[str, Any]]:
        """Return an iterator of each row's cells in the other columns, without the empty ones."""
        names = self.other_columns
        rows = (
            rows_of(_with_floats_as_shown(self.table.arrow.select(names)))
            if names
            else repeat((), len(self.table))
        )
        return (
            {name: cell for name, cell in zip(names, row, strict=True) if cell is not None} for row in rows
        )

    @cached_property
    def given_ids(self) -> list[Id] | None:
        """The ids from the id column, or from a pandas index.

        If one is a text, or an integer beyond int64, all are texts.
        """
        if self.id_column is None:
            labels = row_labels(self.table)
            return None if labels == list(range(len(self.table))) else labels
        ids: list[Id] = []
        for value, text in zip(self.values(self.id_column), self.table.texts(self.id_column), strict=True):
            if not text:
                place = f"{self.table.place(len(ids))} has no id in column {self.id_column!r}."
                raise OptionError(
                    "id", f"{place} Give it one, or number the texts with ", Setting("id", ""), "."
                )
            ids.append(number if type(number := whole_number(value)) is int else text)
        return ids if all(type(id) is int and -(2**63) <= id < 2**63 for id in ids) else list(map(str, ids))

    @cached_property
    def ids(self) -> list[Id]:
        return self.given_ids or list(range(len(self.table)))

    def labels(self) -> list[str]:
        """Return each row's name: its id or, if it has none, its number from 0, as results give it."""
        ids = self.table.texts(self.id_column) if self.id_column else map(str, self.given_ids or repeat(""))
        return [f"id {id}" if id else f"row {row}" for row, id in zip(range(len(self)), ids, strict=False)]


def open_corpus(
    source: TableLike,
    text: ColumnNames = None,
    id: str | None = None,
    *,
    option: str = "text",
    preferred: Sequence[str] = ("text",),
) -> Corpus:
    """Return a table or a path as a `Corpus`. `text` and `id` are as in `Index.from_table`.

    Args:
        option: The name by which errors refer to `text`.
        preferred: The names that the column of texts has by default.
    """
    if isinstance(source, Corpus):
        if text is None and id is None:
            return source
        text = text or source.text_columns
        id = (source.id_column or "") if id is None else id
        source = source.table
    named = [] if text is None else list(text) if isinstance(text, list | tuple) else [text]
    table = open_table(source, named=(*named, id), usual=(*TEXT_NAMES, *ID_NAMES, *preferred))  # type: ignore[arg-type]
    is_index = id and id not in table.columns and row_labels(table) and table.frame.index.name == id
    ids = None if id == "" or is_index else table.find(id, ID_NAMES)
    if id is None and ids is None:
        ids = _saved_labels(table)
    found = list(dict.fromkeys(table.column(name, (), option) for name in named))  # type: ignore[arg-type]
    return Corpus(table, found or [table.find(None, preferred) or _obvious_text(table, ids, option)], ids)


def _saved_labels(table: Table) -> str | None:
    """Return the column in which Parquet holds a frame's index, if that index would have given the ids."""
    names = [name for name in table.parquet_index if name in table.columns] if table.frame is None else []
    if len(table.parquet_index) != 1 or not names:
        return None
    labels = list(table.values(name := str(names[0])))
    are_ids = set(map(type, labels)) in ({int}, {str}) and len(set(labels) - {""}) == len(labels)
    return name if are_ids else None


def _with_floats_as_shown(arrow: Any) -> Any:
    """The 0.1 of a float32 column would become 0.10000000149, and no filter would find it."""
    for at, field in enumerate(arrow.schema):
        if pa.types.is_float32(field.type):
            arrow = arrow.set_column(at, field.name, arrow.column(at).cast(pa.string()).cast(pa.float64()))
    return arrow


def _as_matched(cell: str) -> str:
    return without_spacing(whole_number_text(cell))


def places_by_id(ids: Sequence[Id], name: str) -> dict[Id, int]:
    places = {id: at for at, id in enumerate(ids)}
    if len(places) < len(ids):
        twice = f"{name} has the id {Counter(ids).most_common(1)[0][0]!r} twice."
        raise OptionError(
            "id", f"{twice} Give each row its own id, or number its rows with ", Setting("id", ""), "."
        )
    return places


def _obvious_text(table: Table, id_column: str | None, option: str) -> str:
    likely = [name for name in table.columns if name_key(name) in TEXT_NAMES]
    # A lone cell of unknown name may be the first text of a file that has no header.
    if not likely and (id_column or not table.guessed_header):
        likely = [name for name in table.columns if name not in (id_column, *table.parquet_index)]
    if len(likely) != 1 or any(
        _is_prose(table, name) for name in {*table.columns} - {*likely, id_column or ""}
    ):
        raise table.unclear(option)
    return likely[0]


def _is_prose(table: Table, column: str) -> bool:
    """Whether the first cells average three words or more, so that it could be the text."""
    cells = list(islice(table.values(column), 100))
    return sum(len(cell.split()) for cell in cells if isinstance(cell, str)) >= 3 * len(cells) > 0
