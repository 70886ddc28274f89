"""Writing Parquet in batches. Carried cells keep their type, and pyarrow finds one for the others.

A file's types come before its rows, but the last row may be the first to show one. So the batches wait in a
temporary file, each with its own types, until all are known.
"""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from wordmover._cli.tables.carried import Carried, Column, depth_of, plain, plain_values
from wordmover._cli.tables.values import cell_text

_BATCH_ROWS, _BATCH_CELLS = 2048, 200_000
_GROUP_BYTES = 32 << 20
_DEEPEST = 40  # pyarrow writes deeper types, but cannot read them all back
_MISFIT = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


def write_parquet(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """Return the columns that were written as text, since no one type holds all their values."""
    names, mixed = list(map(_encodable, columns)), set[int]()
    kinds: list[list[Any]] = [[] for _ in names]
    origins: list[Column | None] = [None] * len(names)
    has_nulls = [False] * len(names)
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        rows, size = iter(rows), max(1, min(_BATCH_ROWS, _BATCH_CELLS // len(names)))
        while batch := list(islice(rows, size)):
            arrays = []
            for at, cells in enumerate(zip(*batch, strict=True)):
                if (array := _array(cells)) is None or depth_of(array.type) > _DEEPEST:
                    mixed.add(at)
                    array = _as_text(cells)
                if array.type not in kinds[at]:
                    kinds[at].append(array.type)
                if not origins[at]:
                    origins[at] = next((cell.column for cell in cells if type(cell) is Carried), None)
                has_nulls[at] |= array.null_count > 0
                arrays.append(array)
            _put(spool, pa.record_batch(arrays, names=names))
        fields = []
        for at, (name, origin) in enumerate(zip(names, origins, strict=True)):
            kind = None if at in mixed else _common_type(kinds[at], (each[at] for each in _batches(spool)))
            if kind is None:
                mixed.add(at)
            nullable = has_nulls[at] or origin is None or origin.field.nullable
            metadata = origin.field.metadata if origin and origin.field.type == kind else None
            fields.append(pa.field(name, pa.string() if kind is None else kind, nullable, metadata))
        _write(path, pa.schema(fields, _metadata(fields, origins[0])), _batches(spool), mixed)
    return [columns[at] for at in sorted(mixed)]


def _array(cells: Sequence[Any]) -> Any:
    """The cells as one array, or None if no type holds them all."""
    origin = next((cell.column for cell in cells if type(cell) is Carried), None)
    if origin:
        try:
            return pa.concat_arrays(list(_runs(cells, origin.array.type)))
        except _MISFIT:
            pass  # shards may give one column different types
    values = list(map(plain, cells))
    types = set(map(type, values))
    if {bool, float} <= types:  # pyarrow would make 1.0 of true
        return None
    for kind in (None, pa.uint64()) if types <= {int, type(None)} else (None,):
        try:
            return pa.array(values, kind)
        except _MISFIT:
            pass
    return None


def _runs(cells: Sequence[Any], kind: Any) -> Iterator[Any]:
    """Yield one array for each run of neighbouring cells. It slices, since every Arrow type allows that."""

    def run(item: tuple[int, Any]) -> tuple[Column, int] | None:
        at, cell = item
        return (cell.column, cell.at - at) if type(cell) is Carried else None

    for key, group in groupby(enumerate(cells), run):
        some = [cell for _, cell in group]
        if key:
            yield key[0].array.slice(some[0].at, len(some))
        elif all(plain(cell) is None for cell in some):
            yield pa.nulls(len(some), kind)
        else:
            yield pa.array(list(map(plain, some)))


def _common_type(kinds: list[Any], arrays: Iterator[Any]) -> Any:
    """The type that holds every batch of a column and that Parquet has, or None."""
    kinds = [kind for kind in kinds if kind != pa.null()] or [pa.null()]
    try:
        schemas = [pa.schema([("cells", kind)]) for kind in kinds]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        kind = pa.uint64() if set(map(str, kinds)) == {"int64", "uint64"} else schema[0].type
        if kind.num_fields or pa.types.is_struct(kind):  # Parquet has no type for {}
            pq.ParquetWriter(pa.BufferOutputStream(), schema).close()
        for array in arrays if len(kinds) > 1 else ():
            _converted(array, kind)
    except (*_MISFIT, OSError):
        return None
    return kind


def _converted(array: Any, kind: Any) -> Any:
    if array.type == kind:
        return array
    if array.type == pa.null():
        return pa.nulls(len(array), kind)
    try:
        return array.cast(kind)
    except _MISFIT:  # older pyarrow casts no struct to one with more fields
        return pa.array(plain_values(array), kind)


def _as_text(cells: Iterable[Any]) -> Any:
    values = map(plain, cells)
    return pa.array([None if value is None else _encodable(value) for value in values], pa.string())


def _encodable(value: Any) -> str:
    return cell_text(value).encode(errors="backslashreplace").decode()


def _metadata(fields: list[Any], origin: Column | None) -> dict[bytes, bytes] | None:
    """Return the source file's schema metadata. If columns were added, only pandas' entry is still valid."""
    if origin is None or not origin.schema.metadata or fields[: len(origin.schema)] != list(origin.schema):
        return None
    is_same = len(fields) == len(origin.schema)
    return {key: note for key, note in origin.schema.metadata.items() if is_same or key == b"pandas"}


def _put(spool: IO[bytes], batch: Any) -> None:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as stream:
        stream.write_batch(batch)
    packed = sink.getvalue()
    spool.write(len(packed).to_bytes(8))
    spool.write(packed)


def _batches(spool: IO[bytes]) -> Iterator[Any]:
    spool.seek(0)
    while size := int.from_bytes(spool.read(8)):
        yield pa.ipc.open_stream(spool.read(size)).read_next_batch()


def _write(path: Path, schema: Any, batches: Iterator[Any], mixed: set[int]) -> None:
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        group, size = [], 0
        for batch in batches:
            arrays = [
                _as_text(plain_values(array)) if at in mixed else _converted(array, field.type)
                for at, (array, field) in enumerate(zip(batch.columns, schema, strict=True))
            ]
            group.append(pa.record_batch(arrays, schema=schema))
            if (size := size + group[-1].nbytes) >= _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
