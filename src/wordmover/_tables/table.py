"""An Arrow table with a record of its source, so that an error can name the file and the line."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wordmover._support.errors import OptionError, Setting
from wordmover._support.files import EVERYONE
from wordmover._support.forks import cached_property
from wordmover._tables.arrow import Mark, marks_of, values_of
from wordmover._tables.cells import cell_text, to_json
from wordmover._tables.column_names import find_columns, list_columns, name_key, named_column
from wordmover._tables.numbers import AmbiguousNumberError, read_numbers

_FRAME_INDEX = re.compile(r"(?i)unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1")
_TOTALS = ("total", "totals", "total:", "sum", "grand_total")


class SourceFiles(NamedTuple):
    """The documents of a table whose ids are their paths below `folder`. Each list has one item a row."""

    folder: Path
    is_whole_folder: bool
    encoding: str
    stamps: list[str]
    digests: list[str]
    structures: list[dict[str, Any]]  # each `Document`'s attributes, without its text


@dataclass(frozen=True, eq=False)
class Table:
    """An Arrow table and its source. Rows are identified by their position, counting from 0.

    Attributes:
        numbers: Each row's number in its file, in `unit`s such as lines. By default they count from 1.
        guessed_header: The format does not say whether the first row is a header, so it may be data.
        all_lines: For a file of one text a line, how many lines it has, blank ones included.
        locate: Returns a row's file and line, if the rows come from several files.
        frame: The pandas or Polars table that it was made from.
        files: Where the rows came from, if each is a whole file.
        access: Who may read its files, as Unix permission bits.
        is_one_column: It was given as a list of texts, or as a Series.
    """

    name: str
    arrow: Any
    numbers: Sequence[int] = ()
    unit: str = "line"
    guessed_header: bool = False
    all_lines: int | None = None
    locate: Callable[[int], str] | None = None
    frame: Any = None
    files: SourceFiles | None = None
    is_one_column: bool = False
    access: int = EVERYONE

    def __len__(self) -> int:
        return int(self.arrow.num_rows)

    @cached_property
    def columns(self) -> list[str]:
        return list(self.arrow.column_names)

    @cached_property
    def saved_index(self) -> list[str]:
        """The columns in which pandas or R saved a frame's unnamed row labels, such as "Unnamed: 0"."""
        return [
            field.name
            for at, field in enumerate(self.arrow.schema)
            if (at == 0 and Mark.UNNAMED in marks_of(field)) or _FRAME_INDEX.fullmatch(field.name)
        ]

    @cached_property
    def parquet_index(self) -> list[object]:
        """The columns that were a frame's index when pandas wrote it to Parquet."""
        try:
            return list(self.arrow.schema.pandas_metadata["index_columns"])
        except (ValueError, TypeError, KeyError, RecursionError):  # pandas did not write it
            return []

    def number(self, row: int) -> int:
        return self.numbers[row] if self.numbers else row + 1

    def place(self, row: int) -> str:
        return self.locate(row) if self.locate else f"{self.name}, {self.unit} {self.number(row)}"

    def find(self, name: str | None, usual: Sequence[str] = ()) -> str | None:
        """Return the column that the user named, which must exist, or else the first with a usual name."""
        if name is None:
            return next(filter(None, find_columns(usual, self.columns)), None)
        return named_column(str(name), self.columns, self.name)

    def column(self, name: str | None, usual: Sequence[str], option: str) -> str:
        """Like `find`, for a required column. If there is none, the error points to the option."""
        if (column := self.find(name, usual)) is None:
            raise self.unclear(option)
        return column

    def unclear(self, option: str) -> OptionError:
        """Return the error that asks the user to choose a column with `option`."""
        parts = [
            "Choose with ",
            Setting(option),
            f" from the columns of {self.name}: {list_columns(self.columns)}.",
        ]
        if self.guessed_header:
            remedy = (
                ["give the file a header"] if option == "query_text" else ["use ", Setting("header", False)]
            )
            parts += [" If that row is data, ", *remedy, "."]
        return OptionError(option, *parts)  # type: ignore[arg-type]

    def values(self, column: str) -> Iterator[Any]:
        return values_of(self.arrow, self.arrow.schema.get_field_index(column))

    def texts(self, column: str, *, required: bool = False) -> Iterator[str]:
        """Yield the cells as texts. A missing value is an empty text."""
        for row, value in enumerate(self.values(column)):
            if isinstance(value, list | dict | bytes):
                kind = type(value).__name__
                raise ValueError(
                    f"{self.place(row)}: column {column!r} holds a {kind} where a text should be."
                )
            plain = to_json(value)
            text = "" if plain is None else str(plain).strip()
            if required and not text:
                raise self._empty(row, column)
            yield text

    def floats(self, columns: Sequence[str]) -> list[list[float]]:
        """Return each column's numbers. A cell that is not a finite number raises ValueError."""
        self._refuse_totals()
        cells = [cell_text(value) for name in columns for value in self.values(name)]

        def cell_error(position: int) -> ValueError:
            at, row = divmod(position, len(self))
            if not cells[position].strip():
                return self._empty(row, columns[at])
            return ValueError(
                f"{self.place(row)}: {cells[position]!r} in column {columns[at]!r} is not clearly a number. "
                "Write numbers like 1234.5: with a point, and no thousands separator."
            )

        try:
            numbers = read_numbers(cells)
        except AmbiguousNumberError as error:
            raise cell_error(error.position) from None
        values = []
        for position, number in enumerate(numbers):
            if number is None or abs(number) > sys.float_info.max:
                raise cell_error(position)
            values.append(float(number))
        return [values[at * len(self) : (at + 1) * len(self)] for at in range(len(columns))]

    def _empty(self, row: int, column: str) -> ValueError:
        return ValueError(f"{self.place(row)}: column {column!r} is empty. Fill it, or delete the row.")

    def _refuse_totals(self) -> None:
        """Raise if the last row looks like a spreadsheet's totals, which would be read as data."""
        last = self.arrow.slice(len(self) - 1)
        last_cells = (next(values_of(last, at)) for at in range(len(self.columns)))
        first = next(filter(None, last_cells), None)
        is_sheet = self.guessed_header or self.columns[0] == "1"  # a sheet with no header numbers its columns
        if is_sheet and isinstance(first, str) and name_key(first) in _TOTALS:
            raise ValueError(
                f"{self.place(len(self) - 1)} looks like a row of totals ({first!r}). "
                "Delete it, or move it up if it is data."
            )
