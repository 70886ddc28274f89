"""Applying `where` and `phrase` to an index, to select the texts that may be hits."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain

import numpy as np

from wordmover._index.filters.conditions import (
    NOT_EQUAL,
    RANGES,
    Condition,
    Conditions,
    spelled_value,
    spelled_values,
    unknown_operator,
)
from wordmover._index.filters.phrases import holding
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.column_keys import ORDERED_KINDS, ColumnKeys, KeyRange, keys_of
from wordmover._index.storage.records import unpack
from wordmover._search.segment import View
from wordmover._support.arrays import Array
from wordmover._support.errors import OptionError, warn
from wordmover._support.wording import counted

_CACHED_FILTERS = 8  # each takes up to 21 bytes per text
# Matches codes that only look like numbers, such as "007", "+4420" and "1e5".
_CODE = re.compile(r"\s*(?:0\d|\+|.*\d[eE])")
_KIND_NAMES = {
    "number": "numbers",
    "text": "texts",
    "bool": "booleans",
    "date": "dates",
    "time": "times with no time zone",
    "zoned time": "times with a time zone",
    "list": "lists",
    "object": "mappings",
}


def views_where(snapshot: Snapshot, where: Conditions, phrases: tuple[str, ...] = ()) -> list[View]:
    """Return views of the texts that meet the conditions and contain the phrases.

    A condition whose value has the wrong type for its column gives a warning, or raises OptionError.
    """
    if not (where or phrases):
        return snapshot.views
    if (found := snapshot.filtered.get((where, phrases))) is None:
        if len(snapshot.filtered) >= _CACHED_FILTERS:
            snapshot.filtered.clear()
        found = snapshot.filtered[where, phrases] = _filter(snapshot, where, phrases)
    views, warnings = found
    for message in warnings:
        warn(message)
    return views


def _filter(snapshot: Snapshot, where: Conditions, phrases: tuple[str, ...]) -> tuple[list[View], list[str]]:
    warnings = []
    alive = np.ones(snapshot.state.next_serial, bool)
    alive[snapshot.removed] = False
    passed = alive.copy()
    for condition in where:
        if condition.column not in (columns := snapshot.state.columns):
            raise OptionError("where", f"There is no column {condition.column!r}. The index has: {columns}.")
        test = _ConditionTest(snapshot, condition, alive)
        passed &= test.passed()
        warnings += test.warnings
    for phrase in phrases:
        passed = holding(snapshot, phrase, passed)
    marks = ((view, passed[view.segment.arrays["members"]]) for view in snapshot.views)
    views = [
        view if np.count_nonzero(allowed) == len(view.members) else View(view.segment, allowed)
        for view, allowed in marks
    ]
    return views, warnings


class _ConditionTest:
    """Evaluates one condition on one snapshot. Its results are boolean masks, indexed by serial."""

    def __init__(self, snapshot: Snapshot, condition: Condition, alive: Array) -> None:
        self._files = snapshot.texts.files
        self._condition = condition
        self._alive = alive
        self._column = condition.column
        self._wanted = condition.wanted()
        self._spelled_kinds: set[str] = set()  # the kinds of value that the column's text cells parse as
        self.warnings: list[str] = []

    def passed(self) -> Array:
        condition = self._condition
        marks = self._marks(self._matching)
        if None in condition.keys:
            marks |= ~self._marks(self._filled)
        if condition.reads_texts and ORDERED_KINDS & self._wanted.keys():
            marks |= self._matching_texts()
        if condition.keys and None not in condition.keys and not marks.any():
            self._report_type_mismatch()
            if condition.reads_texts and condition.shown.startswith(("'<", "'>", "'=")):
                signs = "The signs are =, !=, <, <=, > and >=."
                self.warnings.append(f"No cell of column {self._column!r} is {condition.shown}. {signs}")
        return ~marks if condition.operator == NOT_EQUAL else marks

    def _marks(self, find: Callable[[ColumnKeys], Iterable[Array]]) -> Array:
        marks = np.zeros(len(self._alive), bool)
        for file in self._files:
            for rows in find(file.cells):
                marks[file.serials[rows]] = True
        return np.logical_and(marks, self._alive, out=marks)

    def _matching(self, cells: ColumnKeys) -> Iterable[Array]:
        for kind, wanted in self._wanted.items():
            if isinstance(wanted, KeyRange):
                yield cells.within(self._column, kind, wanted)
            else:
                yield cells.equal_to(self._column, kind, wanted)

    def _filled(self, cells: ColumnKeys, kinds: Iterable[str] = _KIND_NAMES) -> Iterable[Array]:
        return (cells.within(self._column, kind, KeyRange()) for kind in kinds)

    def _matching_texts(self) -> Array:
        """Return the mask of text cells that match when they are parsed as numbers, dates or times."""
        marks = np.zeros(len(self._alive), bool)
        unread = 0  # the number of cells that cannot be compared
        example = ""
        by_file = [file.cells.values(self._column, "text") for file in self._files]
        values = iter(self._spelled(list(chain(*by_file))))
        for file, texts in zip(self._files, by_file, strict=True):
            rows_of = partial(file.cells.marked, self._column, "text")
            is_match, is_unread = np.zeros((2, len(texts)), bool)
            for at, text in enumerate(texts):
                keys = [key for key in keys_of(next(values)) if key.kind in ORDERED_KINDS]
                self._spelled_kinds.update(key.kind for key in keys)
                verdicts = [value in self._wanted[kind] for kind, value in keys if kind in self._wanted]
                is_match[at] = any(verdicts)
                is_unread[at] = not verdicts and bool(text.strip())
            marks[file.serials[rows_of(is_match)]] = True
            left_out = file.serials[rows_of(is_unread)]
            left_out = left_out[self._alive[left_out]]
            if len(left_out):
                (record,) = unpack(file.packed([int(left_out[0])]))
                unread += len(left_out)
                example = f"{record.columns[self._column]!r:.60}"
        if unread and self._condition.operator in RANGES:
            self.warnings.append(
                f"The filter leaves out {counted(unread, 'value')} of column {self._column!r} that cannot be "
                f"compared with {self._condition.shown}, such as {example}."
            )
        return np.logical_and(marks, self._alive, out=marks)

    def _spelled(self, texts: list[str]) -> Iterable[object]:
        """Parse text cells as numbers, dates or times, with None for those that are none of these.

        80 equals "80.00", but 7 does not equal the code "007". A range test raises if it is unclear whether
        the column's commas are decimal points or thousands separators.
        """
        if "number" not in self._wanted:
            return map(spelled_value, texts)
        if self._condition.operator in RANGES:
            return spelled_values(self._column, texts)
        amounts = ["" if _CODE.match(text) else text for text in texts]
        try:
            return spelled_values(self._column, amounts)
        except OptionError:
            return map(spelled_value, amounts)

    def _report_type_mismatch(self) -> None:
        """Warn or raise if nothing matched because the value has the wrong type for the column."""
        condition = self._condition
        column = self._column
        held = {
            kind for kind in [*_KIND_NAMES, "day"] if self._marks(partial(self._filled, kinds=[kind])).any()
        }
        if condition.stray is not None and (condition.stray.startswith("$") or "object" not in held):
            raise unknown_operator(column, condition.stray)
        held |= self._spelled_kinds
        comparable = set(self._wanted)
        if self._spelled_kinds:
            # A value from a string condition is always a text too, which must not hide a mismatch with the
            # numbers or times that the cells parse as.
            comparable.discard("text")
        if not held or held & comparable:
            return
        names = " and ".join(name for kind, name in _KIND_NAMES.items() if kind in held)
        fact = f"Column {column!r} holds {names}, which"
        asked = {key.kind for key in condition.keys if key}
        if "time" in asked and "zoned time" in held:
            remedy = "Give it a time zone, such as +00:00 for UTC, or give a date for a whole day."
        elif "zoned time" in asked and held & {"time", "date"}:
            remedy = "Leave out its time zone."
        elif condition.operator in RANGES:
            remedy = "A range compares numbers with numbers, and dates with dates or times."
            if "text" in held and not condition.reads_texts:
                remedy += ' Conditions as they are typed, such as ["price<100"], also read texts as those.'
        else:
            self.warnings.append(f"{fact} never equal {condition.shown}. Give a value of the column's type.")
            return
        raise OptionError("where", f"{fact} cannot be compared with {condition.shown}. {remedy}")
