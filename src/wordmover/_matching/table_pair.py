"""Two tables that are ready to be joined, or to give a matcher its examples."""

from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from wordmover._index.as_table import InputTable, index_of, open_input, open_second_input
from wordmover._index.index import Index
from wordmover._matching.candidates import BlockKeys, block_key
from wordmover._matching.choosing import RowMatches
from wordmover._matching.match import index_for_matching, join_index
from wordmover._mover.mover import Mover
from wordmover._support.ids import ColumnNames
from wordmover._tables.cells import cell_text, whole_number_text
from wordmover._tables.column_names import named_column
from wordmover._tables.corpus import THING_NAMES, Corpus
from wordmover._tables.opening import TableLike
from wordmover._text.texts import CleanText

CANDIDATES = 10  # the number of nearest right rows that a matcher judges for each left row

BlockColumns = str | Sequence[str] | Mapping[str, str] | None


class TablePair(NamedTuple):
    left: InputTable
    right: InputTable
    searched: Index  # the right texts
    blocks: BlockKeys | None

    def search(
        self,
        k: int | None,
        max_distance: float | None = None,
        one_to_one: bool = False,
        executor: Executor | None = None,
        rows: Sequence[int] | None = None,
    ) -> RowMatches:
        """Match the left rows at the positions `rows`, or by default all of them."""
        texts = self.left.texts
        blocks = self.blocks
        if rows is not None:
            texts = [texts[at] for at in rows]
            if blocks:
                blocks = blocks._replace(left=[blocks.left[at] for at in rows])
        return join_index(self.searched, texts, blocks, k, max_distance, one_to_one, executor)

    def right_text(self, place: int) -> CleanText:
        return self.right.texts_at([place])[0]


def open_both(
    stack: ExitStack,
    left: TableLike,
    right: TableLike | Index,
    on: ColumnNames,
    right_on: ColumnNames,
    id: str | None,
    right_id: str | None,
) -> tuple[InputTable, InputTable]:
    own = open_input(left, stack, on, id, option="on", preferred=THING_NAMES)
    options = {"option": "right_on", "id_option": "right_id", "preferred": THING_NAMES}
    return own, open_second_input(right, stack, (right_on, right_id), (on, id), **options)


def pair_tables(
    left: InputTable, right: InputTable, block: BlockColumns, mover: Mover | None, executor: Executor | None
) -> TablePair:
    blocks = block_keys(block, left, right) if block else None
    # An index stores its texts with their spacing, so spacing is dropped only if the right side is a table.
    if isinstance(right, Corpus):
        if isinstance(left, Corpus):
            left = replace(left, drops_spacing=True)
        right = replace(right, drops_spacing=True)
        index = index_for_matching(right.texts, mover or Mover.for_matching(), len(left), executor)
    else:
        index = index_of(right, mover, executor)
    return TablePair(left, right, index, blocks)


def block_names(block: BlockColumns) -> list[str]:
    """Return the names of the left table's blocking columns."""
    return [block] if isinstance(block, str) else list(block or ())


def block_keys(block: BlockColumns, left: InputTable, right: InputTable) -> BlockKeys:
    names = [block] if isinstance(block, str) else block or ()
    pairs = list(names.items() if isinstance(names, Mapping) else zip(names, names, strict=True))

    def keys(side: InputTable, columns: list[str]) -> list[Hashable]:
        cells = (map(_key, side.values(named_column(str(name), side.columns, side.name))) for name in columns)
        return list(zip(*cells, strict=True))

    return BlockKeys(keys(left, [name for name, _ in pairs]), keys(right, [name for _, name in pairs]))


def _key(value: Any) -> Hashable:
    """Return a cell's block key, which ignores letter case, spaces, and a whole number's ".0" or ".00"."""
    text = " ".join(cell_text(value).casefold().split())
    key = block_key(whole_number_text(text) or None)
    return key.replace(" ", "") if isinstance(key, str) else key
