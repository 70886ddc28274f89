"""The texts of one corpus that have a near copy in an index, by the rule of de-duplication."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

from wordmover._index.index import Index
from wordmover._index.sparing import Row, Rule, Spared, as_row, ignored_kinds
from wordmover._mover.mover import recipe_of
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches

_QUERIES_AT_ONCE = 256  # each may have thousands of hits


class Leaks(NamedTuple):
    copies: dict[int, tuple[Id, float]]  # by position: the nearest text that it may be dropped for
    spared: list[Spared]  # for each other text that has near ones, its position and the nearest


def find_leaks(
    rows: Sequence[Row],
    index: Index,
    columns: Sequence[str],
    max_distance: float,
    ignore: Sequence[str],
    executor: Executor | None,
) -> Leaks:
    """The index's `columns` are compared with those of the rows, one by one."""
    recipe, ignored = recipe_of(index.mover), ignored_kinds(ignore)
    every, place_of = list(rows), dict[Id, int]()
    rule, copies, spared = Rule(recipe, None, every, max_distance, ignored), {}, dict[int, Spared]()
    waiting: Sequence[int] = range(len(rows))
    for k in (1, None):  # only where the nearest text is spared do the others matter
        for some in batches(waiting, len(rows) if k else _QUERIES_AT_ONCE):
            texts = [rows[at][0] for at in some]
            for at, hits in zip(
                some, index.search_many(texts, k, max_distance=max_distance, executor=executor), strict=True
            ):
                for hit in hits:
                    if place_of.setdefault(hit.id, len(every)) == len(every):
                        every.append(as_row(hit.text, map(hit.columns.get, columns)))
                    kind, differences = rule.judge(at, place_of[hit.id])
                    if kind is None:
                        copies[at] = hit.id, hit.distance
                        spared.pop(at, None)
                        break
                    spared.setdefault(at, Spared(at, hit.id, hit.distance, kind, differences))
        waiting = list(spared)
    return Leaks(dict(sorted(copies.items())), list(spared.values()))
