"""A table's rows as an index takes them."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import repeat
from typing import Any

from wordmover._index.rows import Row, as_cell, as_id
from wordmover._index.storage.catalog import State
from wordmover._index.writing import NewTexts
from wordmover._io.cells import TimeText, to_json
from wordmover._io.corpus import Corpus
from wordmover._io.names import respelled
from wordmover._support.errors import warn
from wordmover._support.ids import Id


def texts_of(corpus: Corpus, state: State, split: int | None, *, is_kept: bool = True) -> NewTexts:
    """Ids take the type of the index that they join, and columns the spelling of its own.

    An index that `is_kept` outlives the table, so there is a warning where it holds less than the table does.
    """
    spelled = respelled(corpus.other_columns, state.columns)
    id_type = None if state.passage_columns else state.id_type

    def rows() -> Iterator[Row]:
        ids = (as_id(_typed(id, id_type)) for id in corpus.given_ids) if corpus.given_ids else repeat(None)
        # A passage's offsets count its cell's leading white space.
        is_whole = (split or state.split) and not corpus.joined_columns
        cells = corpus.values(corpus.text_columns[0]) if is_whole else repeat(None)
        for text, id, cell, others in zip(corpus.each_text(), ids, cells, corpus.other_cells(), strict=False):
            stored = {
                spelled.get(name, name): _storable(value, name, is_kept) for name, value in others.items()
            }
            yield (
                id,
                cell if type(cell) is str else text,
                {name: each for name, each in stored.items() if each is not None},
            )

    names = (
        [spelled.get(name, name) for name in some] for some in (corpus.other_columns, corpus.joined_columns)
    )
    return NewTexts(rows(), next(names), next(names), split)


def _typed(id: Id, id_type: str | None) -> Id:
    """CSV cannot tell 7 from "7"."""
    text = str(id)
    if id_type == "int" and text.removeprefix("-").isdecimal() and str(int(text)) == text:
        return int(text)
    return text if id_type == "str" else id


def _storable(value: Any, column: str, is_kept: bool) -> Any:
    """Convert a cell to a type that an index stores: a JSON value, a date, or a datetime in microseconds."""
    if type(value) is TimeText:
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return to_json(value)
        if is_kept:
            warn(f"Column {column!r} has nanoseconds, and an index keeps its times to the microsecond.")
    if isinstance(value, datetime) and value.tzinfo:
        try:
            value.astimezone(UTC)
        except OverflowError:  # at the ends of the calendar
            return to_json(value)
    return as_cell(value if isinstance(value, str | float | date) else to_json(value))
