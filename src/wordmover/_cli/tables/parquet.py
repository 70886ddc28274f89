"""Reading Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wordmover._cli.tables.carried import Carried, Column, depth_of
from wordmover._cli.tables.source import Source
from wordmover._cli.tables.table import Row, Table, distinct_names
from wordmover._support import limits

_BATCH = 4096


def read_parquet(source: Source) -> Table:
    import pyarrow as pa

    with _opened(source) as parquet:
        unit = _int96_unit(source, parquet)
    with _opened(source, unit) as parquet:
        schema, count = parquet.schema_arrow, parquet.metadata.num_rows
        names, size = distinct_names(schema.names), _batch_rows(source, parquet.metadata)
        for name, field in zip(names, schema, strict=True):
            limits.check_nesting(depth_of(field.type), f"{source.name}, column {name!r}")
        index = _frame_index(schema)
        blanks = [Carried(Column(pa.nulls(1, field.type), field, schema), 0) for field in schema]
        huge = frozenset(field.name for field in schema if _passes_int64(parquet, field))

    def columns(parquet: Any) -> Iterator[list[Column]]:
        found = 0
        for batch in parquet.iter_batches(size, use_threads=False):
            batch.validate(full=True)
            found += batch.num_rows
            yield [Column(array, field, schema) for array, field in zip(batch.columns, schema, strict=True)]
        if found != count:  # pyarrow skips a damaged page, and ends early with no error
            raise ValueError(f"{source.name} is damaged: it lists {count:,} rows, but {found:,} can be read.")

    def rows() -> Iterator[Row]:
        with _opened(source, unit) as parquet:
            for batch in columns(parquet):
                for cells in zip(*(column.values for column in batch), strict=True):
                    yield dict(zip(names, cells, strict=True))

    def stored() -> Iterator[list[Any]]:
        with _opened(source, unit) as parquet:
            for batch in columns(parquet):
                yield from map(list, zip(*(column.cells() for column in batch), strict=True))

    return Table(
        source.name,
        names,
        count,
        lambda: enumerate(rows(), 1),
        "row",
        stored=stored,
        blanks=blanks,
        huge=huge,
        frame_index=index,
    )


@contextmanager
def _opened(source: Source, int96_unit: str = "ns") -> Iterator[Any]:
    import pyarrow as pa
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
    """As many rows as fit the limit on bytes, going by the sizes that the file states."""
    widest, first = 1, 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        size = group.total_byte_size // max(group.num_rows, 1)
        limits.check_bytes(size, f"{source.name}: a row from row {first} on", "Cut its texts.")
        widest, first = max(widest, size), first + group.num_rows
    return min(_BATCH, limits.LINE_BYTES // widest)


def _frame_index(schema: Any) -> list[str]:
    try:
        return [name for name in schema.pandas_metadata["index_columns"] if isinstance(name, str)]
    except (ValueError, TypeError, KeyError, RecursionError):  # pandas did not write it
        return []


def _int96_unit(source: Source, parquet: Any) -> str:
    """Spark's old timestamps wrap around in nanoseconds outside the years 1677 to 2262, with no error."""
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


def _passes_int64(parquet: Any, field: Any) -> bool:
    import pyarrow as pa

    if field.type != pa.uint64():
        return False
    import pyarrow.compute as pc

    batches = parquet.iter_batches(columns=[field.name], use_threads=False)
    return any((pc.max(batch.column(0)).as_py() or 0) >= 2**63 for batch in batches)
