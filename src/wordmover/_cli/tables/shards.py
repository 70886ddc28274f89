"""The shards of a folder as one table."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from wordmover._cli.tables.carried import ABSENT
from wordmover._cli.tables.table import Row, SparseRow, Table, listing, name_key, respelled
from wordmover._support.errors import warn

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class _Shard(NamedTuple):
    table: Table
    names: dict[str, str]  # for each of its columns, the name in the whole
    partition: Row  # the columns that its path gives, as in year=2024/part-0.parquet
    before: int  # the last number of the shards before it


def joined(folder: Path, tables: dict[Path, Table], expected: Collection[str] | None) -> Table:
    """Concatenate the shards, numbering their rows consecutively.

    It warns if a shard lacks one of the `expected` columns. None means that every column is expected.
    """
    shards: list[_Shard] = []
    blanks: Row = {}
    last = 0
    for path, table in tables.items():
        if not (table.count or table.all_lines):
            continue
        spelling = {} if blanks.keys() >= set(table.columns) else respelled(table.columns, list(blanks))
        names = {name: spelling.get(name, name) for name in table.columns}
        if shards and table.guessed_header and blanks.keys().isdisjoint(names.values()):
            raise ValueError(
                f"{table.name} has the columns {listing(table.columns)}, unlike {shards[0].table.name}. "
                "Give every shard a header, or none and --no-header."
            )
        partition = {name: value for name, value in _partition(folder, path) if name not in names.values()}
        for name, blank in [
            *zip(names.values(), table.blank(), strict=True),
            *dict.fromkeys(partition).items(),
        ]:
            blanks.setdefault(name, blank)
        shards.append(_Shard(table, names, partition, last))
        last += table.all_lines or table.count
    columns = list(blanks)
    _report_gaps(shards, [name for name in columns if expected is None or name_key(name) in expected])
    is_lines = any(shard.table.all_lines for shard in shards)

    def numbered() -> Iterator[tuple[int, Row]]:
        for table, names, partition, before in shards:
            is_renamed = any(ours != theirs for ours, theirs in names.items())
            for count, (line, row) in enumerate(table.numbered(), 1):
                cells = SparseRow({names[name]: row[name] for name in row} if is_renamed else row)
                cells.update(partition)
                yield before + (line if is_lines else count), cells

    def stored() -> Iterator[list[Any]]:
        for table, names, partition, _ in shards:
            if list(names.values()) == columns:
                yield from table.carried()
                continue
            for cells in table.carried():
                row = dict(zip(names.values(), cells, strict=True)) | partition
                yield [row.get(name, ABSENT) for name in columns]

    def locate(number: int) -> str:
        table, *_, before = next(shard for shard in reversed(shards) if shard.before < number)
        own = number - before
        return table.place(own if is_lines else next(islice(table.numbered(), own - 1, None))[0])

    return Table(
        str(folder),
        columns,
        sum(shard.table.count for shard in shards),
        numbered,
        "line" if is_lines else "row",
        guessed_header=any(table.guessed_header for table in tables.values()),
        all_lines=last if is_lines else None,
        stored=stored if any(shard.table.stored for shard in shards) else None,
        blanks=list(blanks.values()),
        huge=frozenset(shard.names[name] for shard in shards for name in shard.table.huge),
        frame_index=shards[0].table.frame_index if shards else (),
        locate=locate,
    )


def _partition(folder: Path, path: Path) -> Iterator[tuple[str, str | None]]:
    for part in path.relative_to(folder).parts[:-1]:
        name, equals, value = part.partition("=")
        if name and equals:
            yield unquote(name), None if value == _NO_PARTITION else unquote(value)


def _report_gaps(shards: list[_Shard], columns: list[str]) -> None:
    for shard in shards:
        own = {*shard.names.values(), *shard.partition}
        if lacking := [name for name in columns if name not in own]:
            warn(f"{shard.table.name} lacks {listing(lacking)}, so those cells are left empty.")
            return
