"""Converting pandas and Polars frames. A result has its input's frame type, index and column types."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from wordmover._tables.arrow import (
    Mark,
    beside,
    from_columns,
    marks_of,
    take,
    unmarked,
    values_of,
    with_periods_as_text,
)
from wordmover._tables.column_names import distinct_names
from wordmover._tables.table import Table
from wordmover._text.texts import is_missing

Places = Sequence[int | None]  # row positions; None stands for an empty row


class ResultPart(NamedTuple):
    """A selection of a table's rows and columns, to be included in a result's table."""

    table: Table
    places: Places | None = None  # all the rows by default
    names: dict[str, str] | None = None  # the columns, each with its name in the result; all by default

    @classmethod
    def of(cls, **columns: Sequence[Any]) -> "ResultPart":
        return cls(Table("", from_columns(columns)))

    @property
    def columns(self) -> dict[str, str]:
        return {name: name for name in self.table.columns} if self.names is None else self.names

    def arrow(self) -> Any:
        selected = self.table.arrow if self.names is None else self.table.arrow.select(list(self.names))
        if self.places is not None:
            selected = take(selected, self.places)
        return beside(selected, names=list(self.columns.values()))


def table_of_frame(frame: Any) -> Table:
    if _is(frame, "pandas", "Series"):
        return replace(table_of_frame(frame.to_frame(frame.name or "text")), is_one_column=True)
    if _is(frame, "polars", "Series"):
        return replace(table_of_frame(frame.to_frame(frame.name or "text")), is_one_column=True)
    if isinstance(frame, list | tuple | np.ndarray | Iterator | pa.Array | pa.ChunkedArray):
        return _table_of_values(frame.to_pylist() if hasattr(frame, "to_pylist") else list(frame))
    if _is(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    if _is(frame, "pandas"):
        columns = [_from_pandas(frame.iloc[:, at]) for at in range(frame.shape[1])]
        names = distinct_names(list(map(str, frame.columns)))
        arrow = beside(*columns, names=names) if columns else pa.table({})
    elif _is(frame, "polars"):
        arrow = beside(*map(_from_polars, frame.get_columns())) if frame.width else pa.table({})
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema"):
        arrow = pa.table(frame)
        frame = None
        arrow = beside(arrow, names=distinct_names(arrow.column_names))
    else:
        raise TypeError(
            "A table is a pandas, Polars or Arrow table, a list of texts, or a path, "
            f"not a {type(frame).__name__}."
        )
    return Table("the table", with_periods_as_text(arrow), range(arrow.num_rows), "row", frame=frame)


def _table_of_values(values: list[Any]) -> Table:
    """A list of dicts has a column for each key, and a list of texts has the column "text"."""
    has_keys = any(isinstance(each, dict) for each in values)
    rows = [each if isinstance(each, dict) else {"text": each} for each in values]
    names = dict.fromkeys(name for row in rows for name in row) or ["text"]
    arrow = from_columns({str(name): [_plain(row.get(name)) for row in rows] for name in names})
    return Table("the list", arrow, range(len(rows)), "item", is_one_column=not has_keys)


def _plain(value: Any) -> Any:
    if is_missing(value):
        return None
    return value.item() if isinstance(value, np.generic) else value


def as_given(like: Table, rows: Any) -> Any:
    """Return some of a table's rows as a list or a Series, if the table came as one."""
    if not like.is_one_column:
        return rows
    (name,) = like.columns
    if _is(rows, "pandas"):
        return rows.iloc[:, 0]
    return rows[name] if _is(rows, "polars") else list(values_of(rows, 0))


def row_labels(table: Table) -> list[Any] | None:
    """Return a pandas table's index, if it can serve as ids."""
    if not _is(table.frame, "pandas") or not (index := table.frame.index).is_unique:
        return None
    return list(index.tolist()) if index.inferred_type in ("integer", "string") else None


def index_names(table: Table) -> list[str]:
    """Return the names that `reset_index` would give to a pandas table's index."""
    names = table.frame.index.names if _is(table.frame, "pandas") else []
    return distinct_names(["index" if name is None else str(name) for name in names])


def index_table(table: Table) -> Table | None:
    """Return a pandas table's index as columns, unless it only counts the rows."""
    if not _is(table.frame, "pandas"):
        return None
    index = table.frame.index
    if index.names == [None] and index.equals(sys.modules["pandas"].RangeIndex(len(index))):
        return None
    levels = {name: index.get_level_values(at) for at, name in enumerate(index_names(table))}
    return table_of_frame(sys.modules["pandas"].DataFrame(levels))


def assembled(like: Table, *parts: ResultPart, index: Places | None = None) -> Any:
    """Join the parts side by side, as a pandas, Polars or Arrow table to match `like`.

    For pandas, `index` gives the rows of `like` whose labels become the result's index.
    """
    if _is(like.frame, "pandas"):
        pandas = sys.modules["pandas"]
        result = pandas.concat(list(map(_to_pandas, parts)), axis=1)
        if index is not None and None in index:
            result.index = pandas.Index(
                [None if at is None else like.frame.index[at] for at in index], dtype=object
            )
        elif index is not None:
            result.index = like.frame.index[list(index)]
        return result
    if _is(like.frame, "polars"):
        polars = sys.modules["polars"]
        return polars.DataFrame([column for part in parts for column in _to_polars(part).get_columns()])
    return beside(*(part.arrow() for part in parts))


def _is(frame: Any, library: str, kind: str = "DataFrame") -> bool:
    return library in sys.modules and isinstance(frame, getattr(sys.modules[library], kind))


def _from_pandas(column: Any) -> Any:
    # Dates stored as objects are converted separately. Arrow would infer their type from the first one, and
    # drop the times or time zones of the others.
    if column.dtype != object or not any(isinstance(cell, date) for cell in column):
        with suppress(pa.ArrowException, OverflowError, UnicodeError, TypeError):  # objects of several types
            return pa.table({"": pa.array(column, from_pandas=True)})
    return _from_objects("", column.tolist())


def _from_polars(column: Any) -> Any:
    """Convert a Polars column. Arrow has no type for objects or 128-bit integers, so those go via a list."""
    if str(column.dtype) in ("Object", "Int128", "UInt128"):
        return _from_objects(column.name, column.to_list())
    return column.to_frame().to_arrow()


def _from_objects(name: str, cells: list[Any]) -> Any:
    values = list(map(_plain, cells))
    filled = [each for each in values if each is not None]
    are_naive_times = all(isinstance(each, date) and not getattr(each, "tzinfo", None) for each in filled)
    # In a column that mixes dates and datetimes, each date becomes its midnight.
    if are_naive_times and any(isinstance(each, datetime) for each in filled):
        values = [datetime.combine(each, time.min) if type(each) is date else each for each in values]
    return from_columns({name: values})


def _to_pandas(part: ResultPart) -> Any:
    pandas = sys.modules["pandas"]
    frame = part.table.frame
    if not _is(frame, "pandas"):
        arrow = part.arrow()
        return pandas.DataFrame({name: _series(arrow, at) for at, name in enumerate(arrow.column_names)})
    chosen = [part.table.columns.index(name) for name in part.columns]
    selected = frame.iloc[:, chosen].reset_index(drop=True)
    if part.places is not None:
        # Empty rows would turn integer and boolean columns into floats or objects, so use nullable dtypes.
        if None in part.places:
            for at, kind in enumerate(selected.dtypes):
                if kind.kind in "iub":
                    selected.isetitem(at, selected.iloc[:, at].convert_dtypes())
        selected = selected.reindex([-1 if at is None else at for at in part.places]).reset_index(drop=True)
    pairs = zip(selected.columns, part.columns.items(), strict=True)
    return selected.set_axis([label if old == new else new for label, (old, new) in pairs], axis=1)


def _series(arrow: Any, at: int) -> Any:
    pandas = sys.modules["pandas"]
    column = arrow.column(at)
    if Mark.JSON in marks_of(arrow.field(at)):
        return pandas.Series(list(values_of(arrow, at)), dtype=object)
    if pa.types.is_integer(column.type) and column.null_count:
        return pandas.array(column.to_pylist())
    return column.to_pandas()


def _to_polars(part: ResultPart) -> Any:
    polars = sys.modules["polars"]
    frame = part.table.frame
    if not _is(frame, "polars"):
        return polars.DataFrame(unmarked(part.arrow())[0])
    selected = frame.select(frame.get_column(old).alias(new) for old, new in part.columns.items())
    if part.places is None:
        return selected
    return selected.select(polars.all().gather(polars.Series(part.places, dtype=polars.Int64)))
