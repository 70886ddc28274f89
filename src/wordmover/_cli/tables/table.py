"""Rows under named columns, and how a column is found by its name."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from wordmover._cli.tables.carried import ABSENT

Row = dict[str, Any]
_LISTED_COLUMNS = 20


class SparseRow(Row):
    """A row that holds only its own cells, and is None in any other column."""

    def __missing__(self, column: str) -> None:
        return None


class Unnamed(str):
    """The name that we give to a column whose header is blank. CSV and TSV outputs leave it blank again."""


class UnclearColumn(ValueError):
    """The user must say which column to use."""


def name_key(name: str) -> str:
    """Normalise a column's name: ignore letter case, and treat spaces and hyphens as underscores."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().replace("-", " ").split())


def fresh_name(name: str, taken: Iterable[str]) -> str:
    """The name, numbered if need be to differ from all that are taken."""
    folded = set(map(name_key, taken))
    fresh, number = name, 1
    while name_key(fresh) in folded:
        number += 1
        fresh = f"{name}_{number}"
    return fresh


def fresh_names(names: Sequence[str], taken: Sequence[str]) -> list[str]:
    """The names, numbered where they would repeat a taken one or each other."""
    return distinct_names([*taken, *names])[len(taken) :]


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with each repeat numbered."""
    taken = set(map(name_key, names))
    last: dict[str, int] = {}
    distinct = []
    for name in names:
        fresh, number = name, last.get(name, 1)
        while name in last and name_key(fresh) in taken:
            number += 1
            fresh = f"{name}_{number}"
        last[name] = number
        taken.add(name_key(fresh))
        distinct.append(fresh)
    return distinct


def match(name: str, columns: Sequence[str]) -> str | None:
    """The column of this name. The exact spelling is preferred."""
    return match_all([name], columns)[0]


def named_column(name: str, columns: Sequence[str], table: str) -> str:
    """Like `match`, for a column that must exist. The error names the `table`."""
    if (column := match(name, columns)) is None:
        raise ValueError(f"{table} has no column {name!r}. Its columns are {listing(columns)}.")
    return column


def match_all(names: Iterable[str], columns: Sequence[str]) -> list[str | None]:
    """`match` for many names at once."""
    exact, loose = {name: name for name in columns}, {name_key(name): name for name in reversed(columns)}
    return [exact.get(name, loose.get(name_key(name))) for name in names]


def respelled(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Map each name to the known name that differs from it only in spelling. Each is used at most once."""
    ours, theirs = set(names), set(known)
    free = [name for name in known if name not in ours]
    found = match_all(free, [name for name in names if name not in theirs])
    return {name: spelling for name, spelling in zip(found, free, strict=True) if name is not None}


def listing(columns: Sequence[str]) -> str:
    shown = [repr(name if len(name) <= 40 else name[:39] + "…") for name in columns[:_LISTED_COLUMNS]]
    rest = len(columns) - len(shown)
    return ", ".join(shown) + (f" and {rest} more" if rest else "")


@dataclass(frozen=True)
class Table:
    """A file that has been checked from end to end. Each iteration streams its rows again.

    Attributes:
        numbered: Yields each row with its place in the file, counted in `unit`s. A row may be sparse.
        guessed_header: The format does not say whether the first row is a header, so it may be data.
        all_lines: For a file of one text a line, how many lines it has, blank ones included.
        stored: Yields the rows for `carried`, where the file's own cells differ from the values read.
        blanks: For Parquet, an empty cell of each column's type.
        huge: The columns that are known to hold an integer too large for an id.
        frame_index: The columns that pandas saved as its frame's index, where the file says so.
        locate: Gives `place`, where the rows come from several files.
    """

    name: str
    columns: list[str]
    count: int
    numbered: Callable[[], Iterator[tuple[int, Row]]]
    unit: str = "line"
    guessed_header: bool = False
    all_lines: int | None = None
    stored: Callable[[], Iterator[list[Any]]] | None = None
    blanks: Sequence[Any] | None = None
    huge: frozenset[str] = frozenset()
    frame_index: Sequence[str] = ()
    locate: Callable[[int], str] | None = None

    def __iter__(self) -> Iterator[Row]:
        """Each row, with a value for every column."""
        blank = dict.fromkeys(self.columns)
        return (blank | row for _, row in self.numbered())

    def carried(self) -> Iterator[list[Any]]:
        """Each row's cells as the file stores them, for an output. `carried.plain` gives a cell's value."""
        if self.stored:
            return self.stored()
        places = {name: at for at, name in enumerate(self.columns)}

        def spread(row: Row) -> list[Any]:
            cells: list[Any] = [ABSENT] * len(places)
            for name, value in row.items():
                cells[places[name]] = value
            return cells

        return (spread(row) for _, row in self.numbered())

    def blank(self) -> list[Any]:
        """Return an empty row, as for the unmatched side of a join. Its cells keep the columns' types."""
        return list(self.blanks or [None] * len(self.columns))

    def place(self, number: int) -> str:
        return self.locate(number) if self.locate else f"{self.name}, {self.unit} {number}"

    def find(self, name: str | None, usual: Sequence[str] = ()) -> str | None:
        """The column that the user named, which must exist, or else the first with a usual name."""
        if name is None:
            return next(filter(None, match_all(usual, self.columns)), None)
        return named_column(name, self.columns, self.name)

    def column(self, name: str | None, usual: Sequence[str], flag: str) -> str:
        """Like `find`, for a required column: if there is none, raise an error that points to `flag`."""
        if (column := self.find(name, usual)) is None:
            raise self.unclear(flag)
        return column

    def unclear(self, flag: str) -> ValueError:
        remedy = "give the file a header" if flag == "--query-column" else "add --no-header"
        hint = f" If that row is data, {remedy}." if self.guessed_header else ""
        return UnclearColumn(
            f"Choose with {flag} from the columns of {self.name}: {listing(self.columns)}.{hint}"
        )
