"""Keys that identify rows in a saved review, so that its marks survive changes to other rows."""

from collections import Counter

from xxhash import xxh3_64_hexdigest

from wordmover._index.as_table import InputTable
from wordmover._support.errors import OptionError
from wordmover._support.ids import Id
from wordmover._tables.cells import cell_text, to_json, whole_number_text
from wordmover._tables.corpus import Corpus, places_by_id

REVIEW_COLUMNS = ["left_id", "right_id", "label"]
KEY_COLUMNS = ["left_key", "right_key"]  # extra columns of a review, for tables that have no ids


def own_ids(table: InputTable) -> list[Id] | None:
    """Return the table's ids, or None if it has none or some are missing or repeated, as a join allows."""
    try:
        if isinstance(table, Corpus) and table.given_ids is None:
            return None
        return list(places_by_id(table.ids, table.name))
    except OptionError:
        return None


def row_keys(table: InputTable) -> list[str]:
    """Return a hash of each row's cells. It includes a repeat count, so equal rows get different keys."""
    columns = [table.values(name) for name in table.columns if name not in table.table.saved_index]
    seen = Counter[str]()
    keys = []
    for cells in zip(*columns, strict=True):
        text = "\0".join(whole_number_text(cell_text(to_json(cell)).strip()) for cell in cells)
        seen[text] += 1
        # The letter keeps a spreadsheet from reading it as a number.
        keys.append("k" + xxh3_64_hexdigest(f"{text}\0{seen[text]}".encode(errors="replace"))[:13])
    return keys
