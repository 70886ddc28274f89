"""Concatenating the shards in a folder into one table."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from wordmover._support.errors import warn
from wordmover._tables.arrow import Mark, RowValues, beside, marked, marks_of, rows_of, table_of
from wordmover._tables.cells import ABSENT
from wordmover._tables.column_names import list_columns, name_key, respelled
from wordmover._tables.table import Table

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def joined(folder: Path, tables: dict[Path, Table], expected: Collection[str] | None) -> Table:
    """Concatenate the shards, numbering their rows consecutively.

    It warns if a shard lacks one of the `expected` columns. None means that every column is expected.
    """
    shards: list[Table] = []
    columns: dict[str, None] = {}
    for path, table in tables.items():
        if not (len(table) or table.all_lines):
            continue
        spelling = respelled(table.columns, list(columns))
        names = [spelling.get(name, name) for name in table.columns]
        if shards and table.guessed_header and columns.keys().isdisjoint(names):
            raise ValueError(
                f"{table.name} has the columns {list_columns(table.columns)}, unlike {shards[0].name}. "
                "Give every shard a header, or none."
            )
        partition = {name: value for name, value in _partition(folder, path) if name not in names}
        extra = [
            pa.table({name: pa.repeat(pa.scalar(value, pa.string()), len(table))})
            for name, value in partition.items()
        ]
        shards.append(replace(table, arrow=beside(table.arrow, *extra, names=[*names, *partition])))
        columns |= dict.fromkeys(shards[-1].columns)
    for shard in shards:
        needed = (name for name in columns if expected is None or name_key(name) in expected)
        # A shard may lack a saved index column, because pandas omits an index that counts from 0.
        labels = {name for each in shards for name in each.saved_index}
        if lacking := [name for name in needed if name not in shard.columns and name not in labels]:
            warn(f"{shard.name} lacks {list_columns(lacking)}, so those cells are left empty.")
            break
    starts = [0, *accumulate(map(len, shards))]

    def locate(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return shards[at].place(row - starts[at])

    # In files of one text per line, line numbers continue from one shard to the next.
    line_offsets = [0, *accumulate(shard.all_lines or 0 for shard in shards)]
    total_lines = line_offsets[-1]
    numbers: list[int] = []
    if total_lines:
        for shard, offset in zip(shards, line_offsets, strict=False):
            numbers += [offset + line for line in shard.numbers]
    arrow = _concatenated([shard.arrow for shard in shards], list(columns))
    return Table(
        str(folder),
        arrow,
        numbers,
        unit="line" if numbers else "row",
        guessed_header=any(table.guessed_header for table in tables.values()),
        all_lines=total_lines or None,
        locate=locate,
    )


def _concatenated(tables: list[Any], names: list[str]) -> Any:
    if not tables:
        return pa.table({})
    if all(table.schema.equals(tables[0].schema, check_metadata=True) for table in tables):
        return pa.concat_tables(tables)
    columns = []
    for name in names:
        parts = [table.select([name] if name in table.column_names else []) for table in tables]
        columns.append(_column(parts, name))
    return beside(*columns).replace_schema_metadata(tables[0].schema.metadata)


def _column(parts: list[Any], name: str) -> Any:
    """Concatenate one column of all shards, in a type that holds every value. Some shards may lack it."""
    marks = {marks_of(field) for part in parts for field in part.schema}
    is_in_every_shard = all(part.num_columns for part in parts)
    has_nulls = any(column.null_count for part in parts for column in part.columns)
    # Where a shard lacks the column, nulls mean missing keys, so the column must have no nulls of its own.
    if len(marks) == 1 and (is_in_every_shard or not has_nulls):
        with suppress(pa.ArrowException):
            whole = pa.concat_tables(parts, promote_options="permissive")
            mark = marks.pop() | (Mark(0) if is_in_every_shard else Mark.SPARSE)
            return pa.table(whole.columns, schema=pa.schema([marked(name, whole.field(0).type, mark)]))

    def rows() -> Iterator[RowValues]:
        for part in parts:
            cells = rows_of(part, as_stored=True) if part.num_columns else [(ABSENT,)] * part.num_rows
            yield from ({} if cell is ABSENT else {name: cell} for (cell,) in cells)

    return table_of(rows, [name])


def _partition(folder: Path, path: Path) -> Iterator[tuple[str, str | None]]:
    """Yield the name and value of each Hive partition in a path, as in year=2024/part-0.parquet."""
    for part in path.relative_to(folder).parts[:-1]:
        name, equals, value = part.partition("=")
        if name and equals:
            yield unquote(name), None if value == _NO_PARTITION else unquote(value)
