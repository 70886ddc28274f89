"""deduplicate: a table without its near-duplicates, or without the rows that another table has."""

import heapq
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack
from math import inf
from typing import Any, Literal

import pyarrow as pa

from wordmover._differences.kinds import ignored_kinds
from wordmover._duplicates.duplicate_rule import Spared, as_row
from wordmover._duplicates.duplicates import Duplicates
from wordmover._duplicates.leakage import Leaks
from wordmover._duplicates.near_texts import near_texts
from wordmover._evaluation.bands import Bands, SamplePair, bands_of, sample_of
from wordmover._index.as_table import InputTable, index_of, open_input, open_second_input
from wordmover._index.index import Index
from wordmover._mover.mover import Mover, recipe_of
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames, Id
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.scheduler import batches
from wordmover._support.wording import counted
from wordmover._tables.arrow import beside, collected, from_columns, take, valid_text
from wordmover._tables.column_names import fresh_names
from wordmover._tables.corpus import Corpus, places_by_id
from wordmover._tables.frames import ResultPart, as_given, assembled
from wordmover._tables.opening import TableLike
from wordmover._tables.table import Table

_QUANTILES = (0.01, 0.03, 0.1, 0.25, 0.5)  # denser at the small distances, where the duplicates are
_SHOWN = 5  # dropped rows in a summary
_PAIRS_AT_ONCE = 20_000
_NEEDS_SYMMETRY = "Finding duplicates within one table"


def deduplicate(
    table: TableLike | Index,
    text: ColumnNames = None,
    *,
    id: str | None = None,
    max_distance: float | Literal["auto"] | None = "auto",
    against: TableLike | Index | None = None,
    against_text: ColumnNames = None,
    ignore: str | Iterable[str] = (),
    mover: Mover | None = None,
    executor: Executor | None = None,
) -> "Deduplication":
    """Return the `Deduplication` of a pandas, Polars or Arrow table, a path or an `Index`.

    A row is dropped for an earlier kept one that is within the distance and has no material `Difference`.

    Args:
        text, id: As in `Index.from_table`. Each of several text columns must also pass by itself.
        max_distance: "auto" is 0.1, or 0.05 if a kind is ignored, since only the distance then limits
            differences of that kind. With None nothing is dropped, and `bands()` helps to choose a distance.
        against: Drop only the rows that have a copy in this other table, such as a test set.
        against_text: Its columns of texts, if they have other names.
        ignore: The kinds of difference that a duplicate may have, such as "number", or "all".

    >>> import pandas as pd
    >>> table = pd.DataFrame({"text": ["Take 2 tablets", "take 2 tablets!", "Take 8 tablets"]})
    >>> wm.deduplicate(table, text="text").kept.text.tolist()
    ['Take 2 tablets', 'Take 8 tablets']
    """
    ignored = ignored_kinds(ignore)
    if max_distance == "auto":
        max_distance = 0.05 if ignored else 0.1
    if against is None and mover is not None:
        recipe_of(mover).metric.require_symmetry(_NEEDS_SYMMETRY)
    with ExitStack() as stack:
        own = other = open_input(table, stack, text, id)
        if isinstance(own, Corpus):
            places_by_id(own.ids, own.name)
        if against is not None:
            other = open_second_input(against, stack, (against_text, None), (text, id), option="against_text")
        index = index_of(other, mover, executor, inf if against is None else len(own))
        return Deduplication(own, other, index, max_distance, ignored, executor)


class Deduplication(Result):
    """The result of `deduplicate`. Its tables have the same type as the caller's table.

    Attributes:
        kept: The rows to keep.
        dropped: The other rows, each with the id of the row that it is a `duplicate_of`, and its `distance`.
        spared: The near pairs that differ materially, with the `kind` of difference and the `differences`.
        side_by_side: Each dropped row beside its kept one.
        groups: Every row, with the id of its `group`'s kept row.
        keep, duplicate_of, count, spared_kinds: As in `Duplicates`, by id.
    """

    def __init__(
        self,
        own: InputTable,
        other: InputTable,
        index: Index,
        limit: float | None,
        ignore: frozenset[str],
        executor: Executor | None,
    ) -> None:
        self._own = own
        self._other = other
        self._index = index
        self.max_distance = limit
        self._ignore = ignore
        if own is other:
            recipe_of(index.mover).metric.require_symmetry(_NEEDS_SYMMETRY)
        if own is other and limit is not None:
            self._found: Duplicates | Leaks = index.duplicates(limit, ignore=ignore, executor=executor)
        else:
            columns = own.joined_columns if len(own.joined_columns) == len(other.joined_columns) else []
            rows = () if limit is None else zip(own.ids, own.texts, *map(own.values, columns), strict=True)
            by_id = {id: as_row(text, cells) for id, text, *cells in rows}
            other_columns = other.joined_columns[: len(columns)]
            self._found = Leaks(by_id, index, other_columns, limit or 0.0, ignore, executor)
        self.duplicate_of: dict[Id, tuple[Id, float]] = self._found.duplicate_of
        self.keep = [id for id in own.ids if id not in self.duplicate_of]

    @property
    def count(self) -> int:
        return self._found.count

    @property
    def spared_kinds(self) -> dict[str, int]:
        return self._found.spared_kinds

    @property
    def mover(self) -> Mover:
        """The recipe, as it was fitted."""
        return self._index.mover

    @cached_property
    def kept(self) -> Any:
        return as_given(self._own.table, self._rows([self._places[0][id] for id in self.keep]))

    @cached_property
    def dropped(self) -> Any:
        own, _ = self._twins
        twins = self.duplicate_of.values()
        return self._rows(own, duplicate_of=[id for id, _ in twins], distance=[each for _, each in twins])

    @cached_property
    def groups(self) -> Any:
        # With `against`, a group is a row of the other table, so a kept row belongs to none.
        groups: list[Id | None] = []
        for id in self._own.ids:
            if id in self.duplicate_of:
                groups.append(self.duplicate_of[id][0])
            else:
                groups.append(id if self._own is self._other else None)
        return self._rows(list(range(len(groups))), group=groups)

    @cached_property
    def side_by_side(self) -> Any:
        own, other = self._twins
        first, second = self._own, self._other
        twins = self.duplicate_of.values()
        ours = ResultPart.of(
            id=list(self.duplicate_of),
            duplicate_of=[id for id, _ in twins],
            distance=[distance for _, distance in twins],
            text=first.texts_at(own),
            kept_text=second.texts_at(other),
        )
        wanted = [*first.other_columns, *(f"kept_{name}" for name in second.other_columns)]
        names = iter(fresh_names(wanted, list(ours.columns)))
        parts = (
            side.part(places, dict(zip(side.other_columns, names, strict=False)))
            for side, places in ((first, own), (second, other))
            if side.other_columns
        )
        return assembled(first.table, ours, *parts, index=own)

    @cached_property
    def spared(self) -> Any:
        pairs = self._spared_table(self._found.spared_pairs())
        return assembled(self._own.table, ResultPart(Table("", collected(pairs.schema, pairs))))

    def pairs(self) -> Iterator[tuple[Id, Id, float]]:
        """Return an iterator of every pair within the distance, as two ids and the distance."""
        return self._found.pairs()

    def _pair_table(self) -> Any:
        """Return the near pairs with their texts and their `group`, as a `pyarrow.RecordBatchReader`.

        It is a stream, since n copies of a text make n² / 2 pairs. `write_table` takes it.
        """
        return self._stream(self._found.pairs(), {"distance": pa.float64()}, with_group=True)

    def rethreshold(
        self,
        max_distance: float,
        *,
        ignore: str | Iterable[str] | None = None,
        executor: Executor | None = None,
    ) -> "Deduplication":
        """Return the `Deduplication` at another distance, without embedding the texts again.

        The same kinds of difference are ignored, unless `ignore` names others.
        """
        ignored = self._ignore if ignore is None else ignored_kinds(ignore)
        return Deduplication(self._own, self._other, self._index, max_distance, ignored, executor)

    def _json(self) -> dict[str, Any]:
        if self.max_distance is None:
            return self.bands()._json() | {"recipe": self.mover.recipe}
        groups: dict[Id, list[Id]] = {}
        for id, (kept, _) in self.duplicate_of.items():
            groups.setdefault(kept, []).append(id)
        return {
            "pairs": ({"id_a": a, "id_b": b, "distance": distance} for a, b, distance in self.pairs()),
            "keep": self.keep,
            "dropped": (
                {"id": id, "duplicate_of": kept, "distance": distance}
                for id, (kept, distance) in self.duplicate_of.items()
            ),
            "recipe": self.mover.recipe,
            "groups": [{"group": id, "dropped": ids} for id, ids in groups.items()],
            "spared": sum(self.spared_kinds.values()),
            "spared_kinds": self.spared_kinds,
        }

    def bands(self, *, executor: Executor | None = None) -> Bands:
        """Return the `Bands` of the distances to the nearest neighbour, for a seeded sample of the rows."""
        own = self._own
        is_alone = own is self._other
        sample = sample_of(len(own))
        texts = own.texts_at(sample)
        # Within one table, a row also finds itself.
        found = self._index.search_many(texts, 2 if is_alone else 1, executor=executor)
        nearest = []
        for at, text, hits in zip(sample, texts, found, strict=True):
            others = [hit for hit in hits if not is_alone or hit.id != own.ids[at]]
            if others:
                hit = others[0]
                nearest.append(SamplePair(own.ids[at], hit.id, hit.distance, text, hit.text))
        other = "another" if is_alone else f"a text of {self._other.name}"
        return bands_of(nearest, len(own), len(sample), _QUANTILES, other)

    def summary(self) -> Summary:
        """Return the counts, the farthest dropped rows, and examples of near rows that were kept."""
        if self.max_distance is None:
            return self.bands().summary()
        distances = [distance for _, distance in self.duplicate_of.values()]
        farthest = heapq.nlargest(_SHOWN, zip(distances, *self._twins, strict=True))
        rows = [
            [distance, *self._own.texts_at([a]), *self._other.texts_at([b])] for distance, a, b in farthest
        ]
        caption = f"{len(self.keep):,} to keep, {len(self.duplicate_of):,} to drop as copies."
        counts = SummaryTable(caption, ["distance", "farthest dropped texts", "kept texts"], rows)
        return Summary([counts, *self._near_texts])

    def __repr__(self) -> str:
        return f"Deduplication({len(self.keep):,} to keep, {len(self.duplicate_of):,} to drop)"

    @cached_property
    def _near_texts(self) -> list[SummaryTable]:
        is_alone = self._own is self._other
        places = [self._places[0][id] for id in self.keep]
        kept = dict(zip(self.keep, self._own.texts_at(places), strict=True))
        near = near_texts(kept, self._index, self.max_distance or 0.0, self._ignore, is_own_index=is_alone)
        if not near.texts:
            return []
        rows: list[list[Any]] = []
        for kind, differences, texts in near.examples:
            rows += [[kind, "; ".join(map(str, differences))], *(["", text] for text in texts)]
        count = f"{'about ' if near.is_estimate else ''}{counted(near.texts, 'text')}"
        other = "another" if is_alone else f"a text of {self._other.name}"
        caption = f"Kept {count} within {self.max_distance:g} of {other}, for a difference that may matter."
        advice = (
            "To drop those of one kind too, give that kind as `--ignore` or `ignore=`. "
            "To find looser likeness without dropping anything, use `wordmover group` or `wm.group`."
        )
        return [SummaryTable(caption, (), rows), SummaryTable(advice)]

    @cached_property
    def _places(self) -> tuple[dict[Id, int], dict[Id, int]]:
        own = places_by_id(self._own.ids, self._own.name)
        return own, own if self._own is self._other else places_by_id(self._other.ids, self._other.name)

    @cached_property
    def _twins(self) -> tuple[list[int], list[int]]:
        """The positions of the dropped rows, and of their kept ones."""
        own, other = self._places
        return [own[id] for id in self.duplicate_of], [other[id] for id, _ in self.duplicate_of.values()]

    def _rows(self, places: list[int], **added: list[Any]) -> Any:
        named = dict(zip(fresh_names(list(added), self._own.columns), added.values(), strict=True))
        parts = [self._own.part(places)]
        if added:
            parts.append(ResultPart.of(**named))
        return assembled(self._own.table, *parts, index=places)

    def _spared_table(self, pairs: Iterable[Spared]) -> Any:
        rows = ((*pair[:4], valid_text("; ".join(map(str, pair.differences)))) for pair in pairs)
        return self._stream(rows, {"distance": pa.float64(), "kind": pa.string(), "differences": pa.string()})

    def _stream(
        self, pairs: Iterable[tuple[Any, ...]], added: dict[str, Any], with_group: bool = False
    ) -> Any:
        """Return the pairs with their texts, as a `pyarrow.RecordBatchReader`.

        Each pair is two ids, and then a cell for each of the `added` columns. `with_group` adds the group of
        the second text.
        """
        rows = []
        tables = []
        for side, places, ids in zip(
            (self._own, self._other), self._places, self._found._paired_ids(), strict=True
        ):
            groups = [self.duplicate_of.get(id, (id,))[0] for id in ids] if self._own is self._other else ids
            rows.append({id: row for row, id in enumerate(ids)})
            texts = side.texts_at([places[id] for id in ids])
            tables.append(from_columns({"id": ids, "text": texts, "group": groups}).combine_chunks())
        names = ["id_a", "id_b", *added, "text_a", "text_b"]
        if with_group:
            names.append("group")

        def table(some: list[tuple[Any, ...]]) -> Any:
            a, b = (take(tables[side], [rows[side][pair[side]] for pair in some]) for side in (0, 1))
            middle = pa.table(
                {
                    name: pa.array([pair[at] for pair in some], kind)
                    for at, (name, kind) in enumerate(added.items(), 2)
                }
            )
            last = b.select(["text", "group"] if with_group else ["text"])
            return beside(a.select(["id"]), b.select(["id"]), middle, a.select(["text"]), last, names=names)

        parts = (batch for some in batches(pairs, _PAIRS_AT_ONCE) for batch in table(some).to_batches())
        return pa.RecordBatchReader.from_batches(table([]).schema, parts)
