"""--one-per: only the best hit for each value of a column."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from wordmover._cli.tables.passages import DOCUMENT
from wordmover._cli.tables.table import listing, match

if TYPE_CHECKING:
    from wordmover import Hit

Search = Callable[[list[str], int | None], "list[list[Hit]]"]


def group_column(name: str, columns: Sequence[str]) -> str:
    """Passages have their document's id in a column of its own, so "id" means that one."""
    column = match(name, columns) or (match(DOCUMENT, columns) if match(name, ["id"]) else None)
    if column is None:
        others = (
            f"It can use {listing(columns)}." if columns else "With --split, there is a column 'document'."
        )
        raise ValueError(f"--one-per cannot use a column {name!r}. {others}")
    return column


def one_per(search: Search, texts: list[str], k: int | None, column: str) -> "list[list[Hit]]":
    """Return the best hit of each group, for up to k groups a query.

    The search is repeated with more hits until a query has k groups or no hit is left. A hit whose cell is
    empty counts as a group of its own.
    """
    from wordmover._index.storage.records import cell_key

    best: list[list[Hit]] = [[] for _ in texts]
    waiting, depth = list(range(len(texts))), k and 4 * k
    while waiting:
        found, short = search([texts[at] for at in waiting], depth), []
        for at, hits in zip(waiting, found, strict=True):
            firsts: dict[object, Hit] = {}
            for hit in hits:
                value = hit.columns[column]
                firsts.setdefault((hit.id,) if value in (None, "") else cell_key(value), hit)
            best[at] = list(firsts.values())[:k]
            short += [at] * (len(hits) == depth and len(firsts) < (k or 0))
        waiting, depth = short, depth and 8 * depth
    return best
