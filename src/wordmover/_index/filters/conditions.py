"""Validating `where` conditions, and converting their values to the keys of `storage/column_keys.py`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple

from wordmover._index.new_rows import as_cell
from wordmover._index.storage.column_keys import DAY, ORDERED_KINDS, Key, KeyRange, key_of
from wordmover._support.errors import OptionError
from wordmover._tables.numbers import AmbiguousNumberError, read_numbers, readings

EQUAL, NOT_EQUAL, RANGES = "=", "$ne", ("$lt", "$lte", "$gt", "$gte")
# Maps each operator that `where` accepts, including LangChain's spellings, to its canonical form.
_OPERATORS = {"$eq": EQUAL, "$in": EQUAL, "$ne": NOT_EQUAL, "$neq": NOT_EQUAL, "$nin": NOT_EQUAL}
_OPERATORS |= {name: name for name in RANGES}
# The kinds of cell that a date or a time in a filter is compared with. A date counts as its midnight.
_COMPARED_WITH = {"date": ("date", "day"), "time": ("time", "date")}


@dataclass(frozen=True)
class Typed:
    """A column's conditions, parsed from strings such as "price<100".

    Each test is an operator and the values that its operand may mean. These conditions also parse text cells
    as numbers or dates, since every cell of a CSV file is text.
    """

    tests: Sequence[tuple[str, Sequence[Any]]]


@dataclass(frozen=True)
class AllOf:
    """Several values of `where`, which must all hold."""

    parts: Sequence[Any]


class Condition(NamedTuple):
    column: str
    operator: str
    keys: frozenset[Key | None]  # alternatives; None is an empty cell
    shown: str  # the first value, for messages
    reads_texts: bool = False  # whether text cells are also parsed as numbers, dates or times
    stray: str | None = None  # if the value is a mapping, its first key that is not an operator

    def wanted(self) -> Mapping[str, KeyRange | set[Any]]:
        """Return, for each kind of cell, the set or the range of keys that the condition compares with."""
        values = defaultdict(set)
        for kind, value in filter(None, self.keys):
            for other in _COMPARED_WITH.get(kind, (kind,)):
                if self.operator in RANGES or other != "date" or value % DAY == 0:
                    values[other].add(value)
        if self.operator not in RANGES:
            return dict(values)
        is_below = self.operator.startswith("$lt")
        is_closed = self.operator.endswith("e")
        return {
            kind: KeyRange(high=end, has_high=is_closed) if is_below else KeyRange(low=end, has_low=is_closed)
            for kind, (end,) in values.items()
        }


Conditions = tuple[Condition, ...]


def conditions(where: Mapping[str, Any] | None) -> Conditions:
    if where is None:
        return ()
    if not isinstance(where, Mapping):
        raise TypeError(f"where must map column names to values, or list conditions, not {where!r:.60}.")
    found: list[Condition] = []
    for name, value in where.items():
        if name == "$and" and isinstance(value, list | tuple):
            found += [each for part in value for each in conditions(part)]
        elif name in ("$and", "$or", "$not"):
            raise OptionError(
                "where", "Conditions can only be joined by $and, in a list. For alternatives, use $in."
            )
        else:
            found += _conditions_on(name, value)
    return tuple(found)


def spelled_value(text: str) -> int | float | date | None:
    """Read a text as a number with no comma, or as an ISO 8601 date or time."""
    number = None if "," in text else readings(text).get(".")
    return spelled_time(text.strip()) if number is None else number


def spelled_values(column: str, texts: Sequence[str]) -> list[int | float | date | None]:
    """Read a column's texts as numbers, dates or times. Its numbers may have commas."""
    try:
        numbers = read_numbers(texts)
    except AmbiguousNumberError as error:
        raise OptionError("where", f"In column {column!r}, {error}") from None
    return [
        spelled_time(text.strip()) if number is None else number
        for text, number in zip(texts, numbers, strict=True)
    ]


def spelled_time(text: str) -> date | None:
    if not text[:4].isdecimal():
        return None
    for kind in (date, datetime):
        with suppress(ValueError):
            return kind.fromisoformat(text)
    return None


def unknown_operator(column: str, name: object) -> OptionError:
    return OptionError(
        "where",
        f"The filter on column {column!r} has the unknown operator {name!r}. "
        f"Use {', '.join(RANGES)}, $eq, $ne, $in or $nin; "
        "or give a value, or a list of values, to match exactly.",
    )


def _conditions_on(column: str, value: Any) -> Iterator[Condition]:
    if isinstance(value, Typed):
        yield from (_condition(column, *test)._replace(reads_texts=True) for test in value.tests)
    elif not isinstance(value, Mapping) or not value:
        yield _condition(column, EQUAL, value)
    elif unknown := [name for name in value if name not in _OPERATORS]:
        try:  # compare it as a plain value, since a cell may hold a mapping
            yield _condition(column, EQUAL, value)._replace(stray=unknown[0])
        except TypeError:
            raise unknown_operator(column, unknown[0]) from None
    else:
        for operator, operand in value.items():
            takes_one_value = operator in (*RANGES, "$eq")
            yield _condition(column, _OPERATORS[operator], [operand] if takes_one_value else operand)


def _condition(column: str, operator: str, operand: Any) -> Condition:
    is_many = isinstance(operand, Iterable) and not isinstance(operand, str | bytes | Mapping)
    cells = list(map(as_cell, operand if is_many else [operand]))
    # None also matches "", which is how an empty cell of a CSV file is read.
    blank = [""] if None in cells and operator not in RANGES else []
    keys = frozenset(None if cell is None else key_of(cell) for cell in [*cells, *blank])
    if not cells:
        shown = ""
    elif isinstance(cells[0], date):
        shown = str(cells[0])
    else:
        shown = f"{cells[0]!r:.60}"
    if operator in RANGES and not all(key and key.kind in ORDERED_KINDS for key in keys):
        raise OptionError(
            "where", f"{operator} on column {column!r} needs one number, date or datetime, not {shown}."
        )
    return Condition(column, operator, keys, shown)
