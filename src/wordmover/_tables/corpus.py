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

# The default text columns for matching. Products or companies are matched by name, not by description.
THING_NAMES = ("text", "name", "title")
LABEL_NAMES = ("label", "class", "category", "intent")


@dataclass(frozen=True, eq=False)
class Corpus:
    """A table whose columns of texts and of ids are chosen. Every job takes one in place of a table.

    Attributes:
        name: The name of its file, for messages.
        columns, text_columns, id_column: The names of all its columns, and of the chosen ones.
        texts, ids: The text and the id of each row.
        drops_spacing: Whether spaces and punctuation are removed from phone numbers and postcodes in texts.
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
        return self.text_columns if len(self.text_columns) > 1 else []

    @cached_property
    def other_columns(self) -> list[str]:
        """The columns other than the id and the text.

        If several columns are joined into the text, they are included, so that their separate values survive.
        """
        excluded = {self.id_column}
        if not self.joined_columns:
            excluded.update(self.text_columns)
        return [name for name in self.columns if name not in excluded]

    def each_text(self) -> Iterator[str]:
        """Return an iterator over the texts that does not keep them in memory."""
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

        If any id in the column is a string, or an integer too large for int64, all the ids become strings.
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
            number = whole_number(value)
            ids.append(number if type(number) is int else text)
        fit_int64 = all(type(id) is int and -(2**63) <= id < 2**63 for id in ids)
        return ids if fit_int64 else list(map(str, ids))

    @cached_property
    def ids(self) -> list[Id]:
        return self.given_ids or list(range(len(self.table)))

    def labels(self) -> list[str]:
        """Return a label for each row: "id 7" if it has an id, or else "row 0", counting from 0."""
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
        preferred: The column names to look for if `text` is not given.
    """
    if isinstance(source, Corpus):
        if text is None and id is None:
            return source
        text = text or source.text_columns
        id = (source.id_column or "") if id is None else id
        source = source.table
    if isinstance(text, list | tuple):
        named: list[Any] = list(text)
    else:
        named = [] if text is None else [text]
    table = open_table(source, named=(*named, id), usual=(*TEXT_NAMES, *ID_NAMES, *preferred))
    is_frame_index = id and id not in table.columns and row_labels(table) and table.frame.index.name == id
    id_column = None if id == "" or is_frame_index else table.find(id, ID_NAMES)
    if id is None and id_column is None:
        id_column = _saved_labels(table)
    text_columns = list(dict.fromkeys(table.column(name, (), option) for name in named))
    if not text_columns:
        text_columns = [table.find(None, preferred) or _obvious_text(table, id_column, option)]
    return Corpus(table, text_columns, id_column)


def _saved_labels(table: Table) -> str | None:
    """Return the column in which a Parquet file stores a pandas index, if its labels can serve as ids."""
    names = [name for name in table.parquet_index if name in table.columns] if table.frame is None else []
    if len(table.parquet_index) != 1 or not names:
        return None
    name = str(names[0])
    labels = list(table.values(name))
    are_ids = set(map(type, labels)) in ({int}, {str}) and len(set(labels) - {""}) == len(labels)
    return name if are_ids else None


def _with_floats_as_shown(arrow: Any) -> Any:
    """Convert float32 columns to float64 through their decimal text.

    A direct cast would turn 0.1 into 0.10000000149, which a filter for 0.1 would not match.
    """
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
    """Return the text column if only one column can be it. Otherwise raise an error that asks for it."""
    likely = [name for name in table.columns if name_key(name) in TEXT_NAMES]
    # A column with an unfamiliar name can be the text too. But if the header was guessed and has no id
    # column, that name may really be the first text of a file without a header.
    if not likely and (id_column or not table.guessed_header):
        likely = [name for name in table.columns if name not in (id_column, *table.parquet_index)]
    others = {*table.columns} - {*likely, id_column or ""}
    if len(likely) != 1 or any(_is_prose(table, name) for name in others):
        raise table.unclear(option)
    return likely[0]


def _is_prose(table: Table, column: str) -> bool:
    """Return whether the column could be the text: its first cells average three words or more."""
    cells = list(islice(table.values(column), 100))
    words = sum(len(cell.split()) for cell in cells if isinstance(cell, str))
    return bool(cells) and words >= 3 * len(cells)
