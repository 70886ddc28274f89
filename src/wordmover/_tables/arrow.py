"""Arrow tables that hold a file's cells exactly, and the few operations that the jobs need on them.

A field's metadata says what its type cannot: see `Mark`. So a table that is written in the format that it was
read from comes out as it went in.
"""

import json
import mmap
import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from enum import Flag, auto
from itertools import chain, groupby, islice
from typing import Any

import pyarrow as pa

from wordmover._support import limits
from wordmover._support.errors import require
from wordmover._tables.cells import ABSENT, cell_text, depth_of, plain_values, to_json, whole_number

RowValues = Mapping[str, Any]  # it may lack columns

_BATCH_ROWS, _BATCH_CELLS, _BATCH_LETTERS = 4096, 500_000, 50_000_000
_HELD_BYTES = 256_000_000  # a larger table is mapped from a temporary file, so it may be larger than memory
_DEEPEST = 40  # pyarrow writes deeper types to Parquet, but cannot read them all back
_MISFIT = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


class Mark(Flag):
    JSON = auto()  # each cell is JSON, since no type holds all the values
    SPARSE = auto()  # a null stands for a key that the row lacks
    WHOLE = auto()  # the whole numbers among these floats were integers
    PADDED = auto()  # the white space around a cell is no part of its value
    UNNAMED = auto()  # the header was blank here


def marks_of(field: Any) -> Mark:
    return Mark(int((field.metadata or {}).get(b"wordmover", 0)))


def marked(name: str, kind: Any, marks: Mark) -> Any:
    return pa.field(valid_text(name), kind, metadata={"wordmover": str(marks.value)} if marks else None)


def valid_text(text: str) -> str:
    """Spell out half a surrogate pair, which JSON can hold and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def values_of(table: Any, at: int, *, as_stored: bool = False) -> Iterator[Any]:
    """Yield a column's cells as Python's values.

    `as_stored` keeps padding, and gives ABSENT for a lacking key.
    """
    marks = marks_of(table.schema.field(at))
    blank = ABSENT if as_stored and Mark.SPARSE in marks else None
    convert: Callable[[Any], Any] | None = None
    if Mark.JSON in marks:
        convert = json.loads
    elif Mark.WHOLE in marks:
        convert = whole_number
    elif Mark.PADDED in marks and not as_stored:
        convert = _trimmed
    for chunk in table.column(at).chunks:
        for start in range(0, len(chunk), _BATCH_ROWS):
            values = plain_values(chunk.slice(start, _BATCH_ROWS))
            if convert or blank:
                values = [
                    blank if value is None else convert(value) if convert else value for value in values
                ]
            yield from values


def rows_of(table: Any, *, as_stored: bool = False) -> Iterator[tuple[Any, ...]]:
    return zip(*(values_of(table, at, as_stored=as_stored) for at in range(table.num_columns)), strict=True)


def records_of(table: Any) -> Iterator[dict[str, Any]]:
    """Yield each row as a JSON object."""
    names = table.column_names
    for row in rows_of(table, as_stored=True):
        yield {name: to_json(cell) for name, cell in zip(names, row, strict=True) if cell is not ABSENT}


def table_of(rows: Callable[[], Iterable[RowValues]], names: Iterable[str] = ()) -> Any:
    """Return a table of Python's values.

    It goes through the rows twice: for their types, then their cells.
    """
    kinds: dict[str, set[Hashable]] = defaultdict(set, {name: set() for name in names})
    filled, count = dict.fromkeys(kinds, 0), 0
    for count, row in enumerate(rows(), 1):
        for name, value in row.items():
            kinds[name].add(_kind_of(value))
            filled[name] = filled.get(name, 0) + 1
        limits.check_cells(count, len(kinds))
    fields = [_field(name, kinds[name], filled[name] < count) for name in kinds]
    spelled = [(name, Mark.JSON in marks_of(field)) for name, field in zip(kinds, fields, strict=True)]

    def cells(row: RowValues) -> list[Any]:
        return [
            json.dumps(row[name], default=to_json) if is_json and name in row else row.get(name)
            for name, is_json in spelled
        ]

    return from_cells(fields, map(cells, rows()))


def from_columns(columns: Mapping[str, Sequence[Any]]) -> Any:
    """Return a table of lists of Python's values."""
    return beside(*(table_of(_rows_with(name, values), [name]) for name, values in columns.items()))


def from_cells(fields: list[Any], rows: Iterable[Sequence[Any]]) -> Any:
    """Return a table with these fields, from a value for each of them in each row."""
    schema, size = pa.schema(fields), max(1, min(_BATCH_ROWS, _BATCH_CELLS // (len(fields) or 1)))

    def batches() -> Iterator[Any]:
        rest = iter(rows)
        while batch := list(_up_to_letters(islice(rest, size))):
            columns = zip(zip(*batch, strict=True), fields, strict=True)
            yield pa.record_batch([pa.array(cells, field.type) for cells, field in columns], schema=schema)

    return collected(schema, batches())


def collected(schema: Any, batches: Iterator[Any]) -> Any:
    """Return the batches as one table."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        if (size := size + batch.nbytes) > _HELD_BYTES:
            with tempfile.TemporaryFile() as file:
                with pa.ipc.new_stream(file, schema) as stream:
                    for each in chain(held, batches):
                        stream.write_batch(each)
                file.flush()
                return pa.ipc.open_stream(
                    pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                ).read_all()
    return pa.Table.from_batches(held, schema)


def take(table: Any, places: Sequence[int | None]) -> Any:
    """Return these rows. None gives an empty one."""
    indices, columns = pa.array(places, pa.int64()), []
    for column in table.columns:
        try:
            columns.append(column.take(indices))
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # a view type, or over 2 GB of text
            columns.append(pa.chunked_array(_runs(column, places), column.type))
    fields = [field.with_nullable(field.nullable or indices.null_count > 0) for field in table.schema]
    return pa.table(columns, schema=pa.schema(fields, table.schema.metadata))


def beside(*tables: Any, names: Sequence[str] | None = None) -> Any:
    """Join tables side by side. Of the first one's metadata, only pandas' still holds after that."""
    fields = [field for table in tables for field in table.schema]
    if names is not None:
        fields = [field.with_name(name) for field, name in zip(fields, names, strict=True)]
    notes = tables[0].schema.metadata if fields[: tables[0].num_columns] == list(tables[0].schema) else None
    kept = {key: note for key, note in (notes or {}).items() if key == b"pandas" or len(tables) == 1}
    columns = [column for table in tables for column in table.columns]
    return pa.table(columns, schema=pa.schema(fields, kept or None))


def with_periods_as_text(table: Any) -> Any:
    """Arrow holds a period of pandas as a bare count, such as 600 for 2020-01."""
    for at, field in enumerate(table.schema):
        notes = field.metadata or {}
        name = getattr(field.type, "extension_name", None) or notes.get(b"ARROW:extension:name", b"").decode()
        if name == "pandas.period":
            pandas = require("pandas", "pandas", f"The column of periods {field.name!r}")
            frequency = json.loads(
                notes.get(b"ARROW:extension:metadata") or field.type.__arrow_ext_serialize__()
            )["freq"]
            counts = table.column(at).cast(pa.int64()).to_pylist()
            texts = [
                None if each is None else str(pandas.Period(ordinal=each, freq=frequency)) for each in counts
            ]
            table = table.set_column(at, field.name, pa.array(texts, pa.string()))
    return table


def unmarked(table: Any) -> tuple[Any, list[str]]:
    """Return the table in Arrow's own types, and the columns that fit none of them and became text."""
    as_text = []
    for at, field in enumerate(table.schema):
        if marks := marks_of(field):
            column = table.column(at)
            if Mark.JSON in marks and (column := _inferred(values := list(values_of(table, at)))) is None:
                column = pa.array([None if each is None else valid_text(cell_text(each)) for each in values])
                as_text.append(field.name)
            table = table.set_column(at, pa.field(field.name, column.type), column)
    return table, as_text


def _inferred(values: list[Any]) -> Any:
    """Return one array of the values in a type that Parquet has, or None."""
    import pyarrow.parquet as pq

    if {bool, float} <= set(map(type, values)):  # pyarrow would make 1.0 of true
        return None
    try:
        array = pa.array(values)
        pq.ParquetWriter(pa.BufferOutputStream(), pa.schema([("cells", array.type)])).close()
    except (*_MISFIT, OSError):
        return None
    return array if depth_of(array.type) <= _DEEPEST else None


def _kind_of(value: Any) -> Any:
    """Sort a value into the classes that decide a column's type."""
    if type(value) is str:
        return "text" if valid_text(value) == value else "other"
    if type(value) is int:
        size = "small" if abs(value) <= 2**53 else "large" if -(2**63) <= value < 2**63 else "huge"
        return f"{'negative ' * (value < 0)}{size}" if value < 2**64 else "other"
    if type(value) is float:
        return "whole float" if value.is_integer() else "float"
    if type(value) is list:
        return "texts" if all(_kind_of(item) == "text" for item in value) else "other"
    if isinstance(value, datetime):
        return pa.scalar(value).type if value.tzinfo else pa.timestamp("us")
    return {type(None): None, bool: pa.bool_(), date: pa.date32()}.get(type(value), "other")


def _field(name: str, kinds: set[Hashable], is_sparse: bool) -> Any:
    marks, filled, small = Mark.SPARSE if is_sparse else Mark(0), kinds - {None}, {"small", "negative small"}
    choices = [
        (set(), pa.null(), marks),
        ({"text"}, pa.string(), marks),
        ({*small, "large", "negative large"}, pa.int64(), marks),
        ({"small", "large", "huge"}, pa.uint64(), marks),
        ({"float", "whole float"}, pa.float64(), marks),
        ({*small, "float"}, pa.float64(), marks | Mark.WHOLE),
        ({"texts"}, pa.list_(pa.string()), marks),
        *(({kind}, kind, marks) for kind in filled if isinstance(kind, pa.DataType)),
    ]
    fitting = (each[1:] for each in choices if filled <= each[0] and not (is_sparse and None in kinds))
    return marked(name, *next(fitting, (pa.string(), marks | Mark.JSON)))


def _rows_with(name: str, values: Sequence[Any]) -> Callable[[], Iterator[RowValues]]:
    return lambda: ({name: value} for value in values)


def _up_to_letters(rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    letters = 0
    for row in rows:
        yield row
        if (letters := letters + sum(len(cell) for cell in row if type(cell) is str)) > _BATCH_LETTERS:
            return


def _runs(column: Any, places: Sequence[int | None]) -> Iterator[Any]:
    """Yield slices of the column, which every type allows."""
    for _, run in groupby(enumerate(places), lambda each: None if each[1] is None else each[1] - each[0]):
        (_, first), *rest = run
        size = 1 + len(rest)
        yield from [pa.nulls(size, column.type)] if first is None else column.slice(first, size).chunks


def _trimmed(cell: str) -> str:
    return cell.strip().replace("\r\n", "\n")
