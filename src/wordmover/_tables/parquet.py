"""Reading Parquet, a batch of rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from wordmover._support import limits
from wordmover._support.source import Source
from wordmover._tables.arrow import beside, collected, with_periods_as_text
from wordmover._tables.cells import depth_of
from wordmover._tables.column_names import distinct_names
from wordmover._tables.table import Table

_BATCH = 4096


def read_parquet(source: Source) -> Table:
    with _opened(source) as parquet:
        unit = _int96_unit(source, parquet)
    with _opened(source, unit) as parquet:
        schema = parquet.schema_arrow
        count = parquet.metadata.num_rows
        for field in schema:
            limits.check_nesting(depth_of(field.type), f"{source.name}, column {field.name!r}")
        batch_rows = _batch_rows(source, parquet.metadata)
        arrow = collected(schema, parquet.iter_batches(batch_rows, use_threads=False))
        arrow.validate(full=True)
    if arrow.num_rows != count:  # pyarrow skips a damaged page, and ends early with no error
        raise ValueError(
            f"{source.name} is damaged: it lists {count:,} rows, but {arrow.num_rows:,} can be read."
        )
    arrow = with_periods_as_text(beside(arrow, names=distinct_names(schema.names)))
    return Table(source.name, _with_range_index(arrow), unit="row")


def _with_range_index(arrow: Any) -> Any:
    """Restore a pandas RangeIndex such as 101, 102, 103 as a column.

    pandas saves other indexes as columns, but a range only in the file's metadata.
    """
    try:
        pandas_info = arrow.schema.pandas_metadata
        (index,) = pandas_info["index_columns"]
        name = index["name"]
        labels = range(index["start"], index["stop"], index["step"])
        field = "__index_level_0__" if name is None else name
        is_new = isinstance(field, str) and field not in arrow.column_names
        if not is_new or len(labels) != arrow.num_rows or labels == range(len(labels)):
            return arrow
        column = pa.array(labels, pa.int64())
        entry = {"name": name, "field_name": field, "pandas_type": "int64", "numpy_type": "int64"}
        pandas_info |= {
            "index_columns": [field],
            "columns": [*pandas_info["columns"], entry | {"metadata": None}],
        }
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):  # no range index is recorded
        return arrow
    metadata = arrow.schema.metadata | {b"pandas": json.dumps(pandas_info)}
    return arrow.append_column(field, column).replace_schema_metadata(metadata)


@contextmanager
def _opened(source: Source, int96_unit: str = "ns") -> Iterator[Any]:
    import pyarrow.parquet as pq

    with source.open() as file:
        try:
            yield pq.ParquetFile(
                file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=int96_unit
            )
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise ValueError(
                f"{source.name} is not a whole Parquet file that pyarrow can read: {error}"
            ) from None


def _batch_rows(source: Source, metadata: Any) -> int:
    """Return how many rows to read at once within the byte limit, judging by the row groups' metadata."""
    widest = 1
    first = 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        size = group.total_byte_size // max(group.num_rows, 1)
        limits.check_bytes(size, f"{source.name}: a row from row {first} on", "Cut its texts.")
        widest = max(widest, size)
        first += group.num_rows
    return min(_BATCH, limits.LINE_BYTES // widest)


def _int96_unit(source: Source, parquet: Any) -> str:
    """Return the unit in which to read Spark's legacy INT96 timestamps: "ns" if they fit, or else "us".

    In nanoseconds, times outside the years 1677 to 2262 silently wrap around.
    """
    paths = [column.path for column in parquet.schema if column.physical_type == "INT96"]
    if not paths:
        return "ns"
    with _opened(source, "us") as coarse:
        readings = (each.iter_batches(_BATCH, columns=paths, use_threads=False) for each in (coarse, parquet))
        for batch, fine in zip(*readings, strict=True):
            try:
                batch.cast(fine.schema)
            except ValueError:
                return "us"
    return "ns"
