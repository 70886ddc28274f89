"""Arrow tables that hold a file's cells exactly, and the few operations that the jobs need on them.

What an Arrow type cannot express is recorded in the field's metadata (see `Mark`). This lets a table be
written back unchanged in the format that it was read from.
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

RowValues = Mapping[str, Any]  # one row by column name; some columns may be missing

_BATCH_ROWS = 4096
_BATCH_CELLS = 500_000
_BATCH_CHARACTERS = 50_000_000
_IN_MEMORY_BYTES = 256_000_000  # a larger table is written to a temporary file and memory-mapped
_MAX_DEPTH = 40  # pyarrow writes more deeply nested types to Parquet, but cannot read them all back
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


class Mark(Flag):
    JSON = auto()  # each cell is JSON, since no type holds all the values
    SPARSE = auto()  # a null stands for a key that the row lacks
    WHOLE = auto()  # the whole numbers among these floats were integers
    PADDED = auto()  # the white space around a cell is not part of its value
    UNNAMED = auto()  # the header was blank here


def marks_of(field: Any) -> Mark:
    return Mark(int((field.metadata or {}).get(b"wordmover", 0)))


def marked(name: str, kind: Any, marks: Mark) -> Any:
    return pa.field(valid_text(name), kind, metadata={"wordmover": str(marks.value)} if marks else None)


def valid_text(text: str) -> str:
    """Replace lone surrogates with backslash escapes. JSON can hold them, but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def values_of(table: Any, at: int, *, as_stored: bool = False) -> Iterator[Any]:
    """Yield a column's cells as Python values.

    With `as_stored`, white space around a cell is kept, and a key that the row lacks gives `ABSENT`.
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
            if convert:
                values = [blank if value is None else convert(value) for value in values]
            elif blank:
                values = [blank if value is None else value for value in values]
            yield from values


def rows_of(table: Any, *, as_stored: bool = False) -> Iterator[tuple[Any, ...]]:
    return zip(*(values_of(table, at, as_stored=as_stored) for at in range(table.num_columns)), strict=True)


def records_of(table: Any) -> Iterator[dict[str, Any]]:
    """Yield each row as a JSON object."""
    names = table.column_names
    for row in rows_of(table, as_stored=True):
        yield {name: to_json(cell) for name, cell in zip(names, row, strict=True) if cell is not ABSENT}


def table_of(rows: Callable[[], Iterable[RowValues]], names: Iterable[str] = ()) -> Any:
    """Build a table from rows of Python values.

    `rows` is called twice: once to infer the column types, and once to read the cells.
    """
    kinds: dict[str, set[Hashable]] = defaultdict(set, {name: set() for name in names})
    filled = dict.fromkeys(kinds, 0)
    count = 0
    for count, row in enumerate(rows(), 1):
        for name, value in row.items():
            kinds[name].add(_kind_of(value))
            filled[name] = filled.get(name, 0) + 1
        limits.check_cells(count, len(kinds))
    fields = [_field(name, kinds[name], filled[name] < count) for name in kinds]
    json_flags = [(name, Mark.JSON in marks_of(field)) for name, field in zip(kinds, fields, strict=True)]

    def cells(row: RowValues) -> list[Any]:
        return [
            json.dumps(row[name], default=to_json) if is_json and name in row else row.get(name)
            for name, is_json in json_flags
        ]

    return from_cells(fields, map(cells, rows()))


def from_columns(columns: Mapping[str, Sequence[Any]]) -> Any:
    """Build a table from a list of Python values for each column."""
    return beside(*(table_of(_rows_with(name, values), [name]) for name, values in columns.items()))


def from_cells(fields: list[Any], rows: Iterable[Sequence[Any]]) -> Any:
    """Build a table with these fields from rows that have one value for each field."""
    schema = pa.schema(fields)
    size = max(1, min(_BATCH_ROWS, _BATCH_CELLS // (len(fields) or 1)))

    def batches() -> Iterator[Any]:
        rest = iter(rows)
        while batch := list(_up_to_character_limit(islice(rest, size))):
            columns = zip(zip(*batch, strict=True), fields, strict=True)
            yield pa.record_batch([pa.array(cells, field.type) for cells, field in columns], schema=schema)

    return collected(schema, batches())


def collected(schema: Any, batches: Iterator[Any]) -> Any:
    """Return the batches as one table, which is memory-mapped from a temporary file if it is large."""
    held = []
    size = 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size > _IN_MEMORY_BYTES:
            with tempfile.TemporaryFile() as file:
                with pa.ipc.new_stream(file, schema) as stream:
                    for each in chain(held, batches):
                        stream.write_batch(each)
                file.flush()
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()
    return pa.Table.from_batches(held, schema)


def take(table: Any, places: Sequence[int | None]) -> Any:
    """Return the rows at these positions. A position of None gives a row of nulls."""
    indices = pa.array(places, pa.int64())
    columns = []
    for column in table.columns:
        try:
            columns.append(column.take(indices))
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # a view type, or over 2 GB of text
            columns.append(pa.chunked_array(_runs(column, places), column.type))
    fields = [field.with_nullable(field.nullable or indices.null_count > 0) for field in table.schema]
    return pa.table(columns, schema=pa.schema(fields, table.schema.metadata))


def beside(*tables: Any, names: Sequence[str] | None = None) -> Any:
    """Join tables side by side, and optionally rename the columns.

    The first table's metadata is dropped if its columns are renamed. If columns are added, only its pandas
    metadata is kept, since other metadata may not describe the wider table.
    """
    fields = [field for table in tables for field in table.schema]
    if names is not None:
        fields = [field.with_name(name) for field, name in zip(fields, names, strict=True)]
    is_first_unchanged = fields[: tables[0].num_columns] == list(tables[0].schema)
    metadata = tables[0].schema.metadata if is_first_unchanged else None
    kept = {key: value for key, value in (metadata or {}).items() if key == b"pandas" or len(tables) == 1}
    columns = [column for table in tables for column in table.columns]
    return pa.table(columns, schema=pa.schema(fields, kept or None))


def with_periods_as_text(table: Any) -> Any:
    """Convert pandas periods to text. Arrow stores them as bare ordinals, such as 600 for 2020-01."""
    for at, field in enumerate(table.schema):
        metadata = field.metadata or {}
        name = getattr(field.type, "extension_name", None)
        if not name:
            name = metadata.get(b"ARROW:extension:name", b"").decode()
        if name == "pandas.period":
            pandas = require("pandas", "pandas", f"The column of periods {field.name!r}")
            serialized = metadata.get(b"ARROW:extension:metadata") or field.type.__arrow_ext_serialize__()
            frequency = json.loads(serialized)["freq"]
            counts = table.column(at).cast(pa.int64()).to_pylist()
            texts = [
                None if each is None else str(pandas.Period(ordinal=each, freq=frequency)) for each in counts
            ]
            table = table.set_column(at, field.name, pa.array(texts, pa.string()))
    return table


def unmarked(table: Any) -> tuple[Any, list[str]]:
    """Return the table without marks, and the names of columns that fit no Arrow type and became text."""
    as_text = []
    for at, field in enumerate(table.schema):
        if marks := marks_of(field):
            column = table.column(at)
            if Mark.JSON in marks:
                values = list(values_of(table, at))
                column = _inferred(values)
                if column is None:
                    texts = [None if each is None else valid_text(cell_text(each)) for each in values]
                    column = pa.array(texts)
                    as_text.append(field.name)
            table = table.set_column(at, pa.field(field.name, column.type), column)
    return table, as_text


def _inferred(values: list[Any]) -> Any:
    """Return the values as an array of a type that Parquet can store, or None if there is no such type."""
    import pyarrow.parquet as pq

    if {bool, float} <= set(map(type, values)):  # pyarrow would turn True into 1.0
        return None
    try:
        array = pa.array(values)
        pq.ParquetWriter(pa.BufferOutputStream(), pa.schema([("cells", array.type)])).close()
    except (*_CONVERSION_ERRORS, OSError):
        return None
    return array if depth_of(array.type) <= _MAX_DEPTH else None


def _kind_of(value: Any) -> Any:
    """Classify a value. `_field` chooses a column's type from the classes of its values."""
    if type(value) is str:
        return "text" if valid_text(value) == value else "other"
    if type(value) is int:
        if value >= 2**64:
            return "other"
        if abs(value) <= 2**53:  # exact as a float64
            size = "small"
        elif -(2**63) <= value < 2**63:  # fits int64
            size = "large"
        else:
            size = "huge"
        return f"negative {size}" if value < 0 else size
    if type(value) is float:
        return "whole float" if value.is_integer() else "float"
    if type(value) is list:
        return "texts" if all(_kind_of(item) == "text" for item in value) else "other"
    if isinstance(value, datetime):
        return pa.scalar(value).type if value.tzinfo else pa.timestamp("us")
    return {type(None): None, bool: pa.bool_(), date: pa.date32()}.get(type(value), "other")


def _field(name: str, kinds: set[Hashable], is_sparse: bool) -> Any:
    """Return a field with the first type that holds all these kinds of value, or else a JSON field."""
    marks = Mark.SPARSE if is_sparse else Mark(0)
    filled = kinds - {None}
    small = {"small", "negative small"}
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
    # A null cannot mean both a missing key and an explicit null, so a column with both needs JSON.
    if not (is_sparse and None in kinds):
        for allowed, arrow_type, type_marks in choices:
            if filled <= allowed:
                return marked(name, arrow_type, type_marks)
    return marked(name, pa.string(), marks | Mark.JSON)


def _rows_with(name: str, values: Sequence[Any]) -> Callable[[], Iterator[RowValues]]:
    return lambda: ({name: value} for value in values)


def _up_to_character_limit(rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    characters = 0
    for row in rows:
        yield row
        characters += sum(len(cell) for cell in row if type(cell) is str)
        if characters > _BATCH_CHARACTERS:
            return


def _runs(column: Any, places: Sequence[int | None]) -> Iterator[Any]:
    """Yield the cells at `places` as slices. Unlike `take`, slicing works for every Arrow type."""
    # Consecutive places have the same offset from their own position in the list, and so form one group.
    for _, run in groupby(enumerate(places), lambda each: None if each[1] is None else each[1] - each[0]):
        (_, first), *rest = run
        size = 1 + len(rest)
        if first is None:
            yield pa.nulls(size, column.type)
        else:
            yield from column.slice(first, size).chunks


def _trimmed(cell: str) -> str:
    return cell.strip().replace("\r\n", "\n")
