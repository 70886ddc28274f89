"""What `score` reads: systems' outputs and their references, from aligned files or from one table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wordmover._cli.tables.corpus import ID_NAMES
from wordmover._cli.tables.pairs import read_aligned, read_pairs
from wordmover._cli.tables.reading import Reading
from wordmover._cli.tables.table import Table, name_key
from wordmover._cli.tables.values import cell_text, texts

Named = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Systems:
    """Each reference and each output is a name, of a file or a column, with one text for each row."""

    references: Named
    outputs: Named
    table: Table | None  # None if the texts come from separate files
    lines: list[int]  # where each row stands in its file
    ids: list[str] | None = None

    @property
    def columns(self) -> list[str]:
        return self.table.columns if self.table else ["text_a", "text_b"]

    def cells(self, output: list[str], best: Sequence[int]) -> Iterator[list[Any]]:
        """The table's rows, or else each row's best reference and this output."""
        if self.table:
            return self.table.carried()
        return ([self.references[which][1][at], output[at]] for at, which in enumerate(best))

    def place(self, at: int) -> str:
        line = f"{self.table.unit if self.table else 'line'} {self.lines[at]}"
        return f"{line}, id {self.ids[at]}" if self.ids else line


def from_files(
    references: list[Path], outputs: list[Path], reading: Reading, column: list[str] | None
) -> Systems:
    paths = [*references, *outputs]
    named = list(zip(map(str, paths), read_aligned(paths, reading, column), strict=True))
    return Systems(
        named[: len(references)], named[len(references) :], None, list(range(1, len(named[0][1]) + 1))
    )


def from_table(
    path: Path, reading: Reading, columns: tuple[str, str] | None, references: list[str], outputs: list[str]
) -> Systems:
    """The first of the two `columns` is a reference, unless the names say otherwise."""
    if columns is None and references and outputs:
        columns, references, outputs = (references[0], outputs[0]), references[1:], outputs[1:]
    table, first, second = read_pairs(path, reading, columns)
    if name_key(second).startswith("ref") and not name_key(first).startswith("ref"):
        first, second = second, first

    def read(names: list[str]) -> Named:
        found = dict.fromkeys(table.column(name, (), "") for name in names)
        return [(column, texts(table, column)) for column in found]

    id_column, lines = table.find(None, ID_NAMES), [number for number, _ in table.numbered()]
    ids = [cell_text(row[id_column]) for _, row in table.numbered()] if id_column else None
    return Systems(read([first, *references]), read([second, *outputs]), table, lines, ids)
