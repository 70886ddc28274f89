"""The columns by which one table's rows are compared, if the user names none."""

from collections.abc import Collection
from contextlib import ExitStack
from itertools import islice

import regex

from wordmover._index.as_table import InputTable, is_index, open_input
from wordmover._index.index import Index
from wordmover._support.ids import ColumnNames
from wordmover._tables.cells import cell_text, whole_number_text
from wordmover._tables.column_names import ID_NAMES, TEXT_NAMES, find_columns, name_key, names_rows
from wordmover._tables.corpus import THING_NAMES, Corpus
from wordmover._tables.opening import TableLike, open_table
from wordmover._tables.table import Table

_SAMPLE = 1000  # rows
# An amount, a time of day, a flag or a nested value describes a record, but does not identify it.
_MEASUREMENT = regex.compile(r"(?i)[-+]?\p{Sc}?[\d,]*\.\d+|.*\d:\d\d.*|true|false|[\[{].*")


def open_for_grouping(
    source: TableLike | Index, stack: ExitStack, on: ColumnNames, id: str | None, unused: Collection[str] = ()
) -> InputTable:
    """Open a table and choose the columns to compare.

    Without `on`, that is the column "text", or else every identifying column that is not in `unused`.
    """
    if on is not None or is_index(source) or isinstance(source, Corpus):
        return open_input(source, stack, on, id, option="on", preferred=THING_NAMES)
    table = open_table(source, named=(id,), usual=(*TEXT_NAMES, *ID_NAMES, *THING_NAMES))
    is_index_name = id and table.frame is not None and id not in table.columns
    id_column = None if id == "" or is_index_name else table.find(id, ID_NAMES)
    if text := table.find(None, ["text"]):
        return Corpus(table, [text], id_column)
    left_out = {
        id_column,
        *table.saved_index,
        *table.parquet_index,
        *find_columns(list(unused), table.columns),
    }
    columns = [name for name in table.columns if name not in left_out and _is_identifying(table, name)]
    if not columns:
        raise table.unclear("on")
    return Corpus(table, columns, id_column)


def _is_identifying(table: Table, column: str) -> bool:
    cells = [whole_number_text(cell_text(each).strip()) for each in islice(table.values(column), _SAMPLE)]
    filled = [cell for cell in cells if cell]
    if names_rows(column) or 2 * sum(bool(_MEASUREMENT.fullmatch(cell)) for cell in filled) > len(filled):
        return False
    # A column such as `customer_id` with no repeated value is a record number, which no duplicate shares.
    return not (name_key(column).endswith("_id") and len(set(filled)) == len(cells))
