"""An Arrow table that knows where it came from, so that its columns can be chosen and its faults located."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wordmover._io.arrow import Mark, marks_of, values_of
from wordmover._io.cells import cell_text, to_json
from wordmover._io.names import listing, match_all, name_key, named_column
from wordmover._support.errors import OptionError, Setting
from wordmover._support.forks import cached_property
from wordmover._text.documents import Section

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_FRAME_INDEX = re.compile(r"(?i)unnamed: 0(\.\d+)*|__index_level_\d+__|\.\.\.1")
_TOTALS = ("total", "totals", "total:", "sum", "grand_total")


class Files(NamedTuple):
    """The documents of a table whose ids are their paths below `folder`. Each list has one item a row."""

    folder: Path
    is_whole_folder: bool
    encoding: str
    stamps: list[str]
    digests: list[str]
    sections: list[Sequence[Section]]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows are known by their positions.

    Attributes:
        numbers: Where each row stands in its file, counted in `unit`s. By default they count from 1.
        guessed_header: The format does not say whether the first row is a header, so it may be data.
        all_lines: For a file of one text a line, how many lines it has, blank ones included.
        locate: Names the place of a row, where the rows come from several files.
        frame: The pandas or Polars table that it was made from.
        files: Where the rows came from, if each is a whole file.
    """

    name: str
    arrow: Any
    numbers: Sequence[int] = ()
    unit: str = "line"
    guessed_header: bool = False
    all_lines: int | None = None
    locate: Callable[[int], str] | None = None
    frame: Any = None
    files: Files | None = None

    def __len__(self) -> int:
        return int(self.arrow.num_rows)

    @cached_property
    def columns(self) -> list[str]:
        return list(self.arrow.column_names)

    @cached_property
    def saved_index(self) -> list[str]:
        """The columns in which pandas or R saved the row labels of a frame that had no name for them."""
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
            return next(filter(None, match_all(usual, self.columns)), None)
        return named_column(str(name), self.columns, self.name)

    def column(self, name: str | None, usual: Sequence[str], option: str) -> str:
        """Like `find`, for a required column. If there is none, the error points to the option."""
        if (column := self.find(name, usual)) is None:
            raise self.unclear(option)
        return column

    def unclear(self, option: str) -> OptionError:
        parts = [
            "Choose with ",
            Setting(option),
            f" from the columns of {self.name}: {listing(self.columns)}.",
        ]
        if self.guessed_header:
            remedy = (
                ["give the file a header"] if option == "query_text" else ["add ", Setting("header", False)]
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
            text = "" if (value := to_json(value)) is None else str(value).strip()
            if required and not text:
                raise self._empty(row, column)
            yield text

    def floats(self, columns: Sequence[str]) -> list[list[float]]:
        """Return each column's finite numbers. Decimal commas are read where they are certain."""
        self._refuse_totals()
        cells = [[cell_text(value).replace("\u2212", "-") for value in self.values(name)] for name in columns]
        every = [cell for some in cells for cell in some]
        comma = not any("." in cell for cell in every) and any(
            _DECIMAL_COMMA.fullmatch(cell) and not _THOUSANDS_OR_DECIMALS.fullmatch(cell) for cell in every
        )
        values = [[_number(cell, comma) for cell in some] for some in cells]
        # A cell with a plain decimal comma is at fault only because of another, so name that other one.
        faults = [
            (bool(_DECIMAL_COMMA.fullmatch(cells[at][row])), row, at)
            for at, some in enumerate(values)
            for row, value in enumerate(some)
            if not math.isfinite(value)
        ]
        if faults:
            _, row, at = min(faults)
            if not cells[at][row].strip():
                raise self._empty(row, columns[at])
            raise ValueError(
                f"{self.place(row)}: {cells[at][row]!r} in column {columns[at]!r} is not clearly a number. "
                "Write numbers like 1234.5: with a point, and no thousands separator."
            )
        return values

    def _empty(self, row: int, column: str) -> ValueError:
        return ValueError(f"{self.place(row)}: column {column!r} is empty. Fill it, or delete the row.")

    def _refuse_totals(self) -> None:
        """A spreadsheet's row of totals would pass for one more row of numbers."""
        last = self.arrow.slice(len(self) - 1)
        first = next(filter(None, (next(values_of(last, at)) for at in range(len(self.columns)))), None)
        is_sheet = self.guessed_header or self.columns[0] == "1"  # with a header or without
        if is_sheet and isinstance(first, str) and name_key(first) in _TOTALS:
            raise ValueError(
                f"{self.place(len(self) - 1)} looks like a row of totals ({first!r}). "
                "Delete it, or move it up if it is data."
            )


def _number(cell: str, comma: bool) -> float:
    try:
        return float(cell.replace(",", ".") if comma else cell)
    except ValueError:
        return math.nan
