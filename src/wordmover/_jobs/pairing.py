"""Two tables that are ready to be joined, or to give a matcher its examples."""

from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from typing import Any, NamedTuple

from wordmover._index.candidates import Blocks, block_key
from wordmover._index.index import Index
from wordmover._index.joining import RowMatches
from wordmover._index.matching import index_for_matching, join_index
from wordmover._io.cells import cell_text, whole_number_text
from wordmover._io.corpus import THING_NAMES, Corpus, Names
from wordmover._io.names import named_column
from wordmover._io.reading import TableLike
from wordmover._jobs.sides import Side, index_of, open_side
from wordmover._mover.mover import Mover
from wordmover._text.texts import CleanText

CANDIDATES = 10  # that a matcher judges for each left row

Block = str | Sequence[str] | Mapping[str, str] | None


class Pairing(NamedTuple):
    left: Side
    right: Side
    searched: Index  # the right texts
    blocks: Blocks | None

    def search(
        self,
        k: int | None,
        max_distance: float | None = None,
        one_to_one: bool = False,
        executor: Executor | None = None,
        rows: Sequence[int] | None = None,
    ) -> RowMatches:
        """Match all the left rows, or these."""
        texts, blocks = self.left.texts, self.blocks
        if rows is not None:
            blocks = blocks and blocks._replace(left=[blocks.left[at] for at in rows])
        chosen = texts if rows is None else [texts[at] for at in rows]
        return join_index(self.searched, chosen, blocks, k, max_distance, one_to_one, executor)

    def right_text(self, place: int) -> CleanText:
        return self.right.texts_at([place])[0]


def open_sides(
    stack: ExitStack,
    left: TableLike,
    right: TableLike | Index,
    on: Names,
    right_on: Names,
    id: str | None,
    right_id: str | None,
) -> tuple[Side, Side]:
    own = open_side(left, stack, on, id, option="on", preferred=THING_NAMES)
    ids = id if right_id is None else right_id
    return own, open_side(right, stack, right_on or on, ids, option="right_on", preferred=THING_NAMES)


def pairing(left: Side, right: Side, block: Block, mover: Mover | None, executor: Executor | None) -> Pairing:
    blocks = _blocks(block, left, right) if block else None
    if isinstance(right, Corpus):
        index = index_for_matching(right.texts, mover or Mover.for_matching(), len(left), executor)
    else:
        index = index_of(right, mover, executor)
    return Pairing(left, right, index, blocks)


def _blocks(block: Block, left: Side, right: Side) -> Blocks:
    names = [block] if isinstance(block, str) else block or ()
    pairs = list(names.items() if isinstance(names, Mapping) else zip(names, names, strict=True))

    def keys(side: Side, columns: list[str]) -> list[Hashable]:
        cells = (map(_key, side.values(named_column(str(name), side.columns, side.name))) for name in columns)
        return list(zip(*cells, strict=True))

    return Blocks(keys(left, [name for name, _ in pairs]), keys(right, [name for _, name in pairs]))


def _key(value: Any) -> Hashable:
    """Ignore letter case, spaces, and a whole number's ".0" or ".00"."""
    text = " ".join(cell_text(value).casefold().split())
    key = block_key(whole_number_text(text) or None)
    return key.replace(" ", "") if isinstance(key, str) else key
