"""A table whose rows a command writes out again: a corpus file, or a stored index."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wordmover as wm
from wordmover._cli.tables.corpus import Corpus
from wordmover._cli.tables.table import fresh_name, named_column
from wordmover._cli.tables.values import texts
from wordmover._support.ids import Id

if TYPE_CHECKING:
    from wordmover._text.texts import CleanText

_BATCH = 2000
Cells = list[Any]


class Side(ABC):
    """One input table of `match` or `duplicates`. Its rows are identified by their positions."""

    name: str
    columns: list[str]
    text_columns: list[str]
    joined_columns: list[str]  # that the texts were joined from, if several
    other_columns: list[str]

    @property
    @abstractmethod
    def ids(self) -> list[Id]: ...

    @abstractmethod
    def texts_at(self, places: Collection[int]) -> dict[int, CleanText]: ...

    @abstractmethod
    def rows(self) -> Iterator[Cells]:
        """Every row's cells, unchanged."""

    def rows_at(self, places: Collection[int]) -> dict[int, Cells]:
        return {at: row for at, row in enumerate(self.rows()) if at in places}

    def blank(self) -> Cells:
        return [None] * len(self.columns)

    def label(self, place: int) -> str:
        return f"id {self.ids[place]}"

    def places_by_id(self) -> dict[Id, int]:
        places = {id: at for at, id in enumerate(self.ids)}
        if len(places) < len(self.ids):
            raise ValueError(
                f"{self.name} has the id {Counter(self.ids).most_common(1)[0][0]!r} twice. "
                "Give each row its own id, or number its rows with --id-column ''."
            )
        return places

    def place_of(self, name: str) -> int:
        return self.columns.index(named_column(name, self.columns, self.name))


class FileSide(Side):
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.name, self.columns = corpus, corpus.table.name, corpus.table.columns
        self.text_columns, self.other_columns = corpus.text_columns, corpus.other_columns
        self.joined_columns = corpus.joined_columns

    @cached_property
    def ids(self) -> list[Id]:
        return [at if each.id is None else each.id for at, each in enumerate(self.corpus)]

    def label(self, place: int) -> str:
        """Name a row by its id, or by its number if it has none, which a join allows."""
        return (
            f"id {id}" if self.corpus.id_column and (id := self._written_ids[place]) else f"row {place + 1}"
        )

    @cached_property
    def _written_ids(self) -> list[str]:
        return texts(self.corpus.table, self.corpus.id_column or "")

    @cached_property
    def texts(self) -> list[str]:
        return self.corpus.texts()

    def texts_at(self, places: Collection[int]) -> dict[int, CleanText]:
        return {at: self.texts[at] for at in places}

    def rows(self) -> Iterator[Cells]:
        return self.corpus.table.carried()

    def blank(self) -> Cells:
        return self.corpus.table.blank()


class IndexSide(Side):
    """A stored index as a table. The caller must pin it, so that positions do not change."""

    def __init__(self, path: Path, index: wm.Index) -> None:
        self.index, self.name, self.other_columns = index, str(path), index.info()["columns"]
        self.joined_columns = index.info()["text_columns"]
        self.text_columns = [fresh_name("text", self.other_columns)]
        self.columns = [fresh_name("id", self.other_columns), *self.text_columns, *self.other_columns]

    @cached_property
    def ids(self) -> list[Id]:
        return self.index.ids

    def texts_at(self, places: Collection[int]) -> dict[int, CleanText]:
        return {at: row[1] for at, row in self.rows_at(places).items()}

    def rows(self) -> Iterator[Cells]:
        for first in range(0, len(self.ids), _BATCH):
            yield from self.rows_at(range(first, min(first + _BATCH, len(self.ids)))).values()

    def rows_at(self, places: Collection[int]) -> dict[int, Cells]:
        records = self.index.get([self.ids[at] for at in places])
        rows = ([each.id, each.text, *map(each.columns.get, self.other_columns)] for each in records)
        return dict(zip(places, rows, strict=True))
