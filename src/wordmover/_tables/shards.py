"""The shards of a folder as one table."""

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
        labels = {name for each in shards for name in each.saved_index}  # pandas leaves out those from 0
        if lacking := [name for name in needed if name not in shard.columns and name not in labels]:
            warn(f"{shard.name} lacks {list_columns(lacking)}, so those cells are left empty.")
            break
    starts = [0, *accumulate(map(len, shards))]

    def locate(row: int) -> str:
        at = bisect_right(starts, row) - 1
        return shards[at].place(row - starts[at])

    lines = [0, *accumulate(shard.all_lines or 0 for shard in shards)]
    numbers = [
        before + line
        for shard, before in zip(shards, lines, strict=False)
        for line in shard.numbers
        if lines[-1]
    ]
    arrow = _concatenated([shard.arrow for shard in shards], list(columns))
    has_guess = any(table.guessed_header for table in tables.values())
    return Table(
        str(folder), arrow, numbers, "line" if numbers else "row", has_guess, lines[-1] or None, locate
    )


def _concatenated(tables: list[Any], names: list[str]) -> Any:
    if not tables:
        return pa.table({})
    if all(table.schema.equals(tables[0].schema, check_metadata=True) for table in tables):
        return pa.concat_tables(tables)
    columns = [
        _column([table.select([name] * (name in table.column_names)) for table in tables], name)
        for name in names
    ]
    return beside(*columns).replace_schema_metadata(tables[0].schema.metadata)


def _column(parts: list[Any], name: str) -> Any:
    """Join one column's parts, some of which may lack it, in a type that holds them all."""
    marks = {marks_of(field) for part in parts for field in part.schema}
    is_whole = all(part.num_columns for part in parts)
    if len(marks) == 1 and (
        is_whole or not any(column.null_count for part in parts for column in part.columns)
    ):
        with suppress(pa.ArrowException):
            whole = pa.concat_tables(parts, promote_options="permissive")
            mark = marks.pop() | (Mark(0) if is_whole else Mark.SPARSE)
            return pa.table(whole.columns, schema=pa.schema([marked(name, whole.field(0).type, mark)]))

    def rows() -> Iterator[RowValues]:
        for part in parts:
            cells = rows_of(part, as_stored=True) if part.num_columns else [(ABSENT,)] * part.num_rows
            yield from ({} if cell is ABSENT else {name: cell} for (cell,) in cells)

    return table_of(rows, [name])


def _partition(folder: Path, path: Path) -> Iterator[tuple[str, str | None]]:
    """Yield the columns that a path gives, as in year=2024/part-0.parquet."""
    for part in path.relative_to(folder).parts[:-1]:
        name, equals, value = part.partition("=")
        if name and equals:
            yield unquote(name), None if value == _NO_PARTITION else unquote(value)
