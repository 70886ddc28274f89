"""From a corpus, or a stored index, to an Index."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from datetime import UTC, date, datetime
from itertools import tee
from pathlib import Path
from typing import Any, cast

import wordmover as wm
from wordmover._cli.flags import CorpusFlags
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.tables.carried import TimeText
from wordmover._cli.tables.corpus import Corpus, Document
from wordmover._cli.tables.source import STDIN
from wordmover._cli.tables.table import respelled
from wordmover._cli.tables.values import to_json
from wordmover._support.errors import warn
from wordmover._support.ids import Id


def is_index(path: Path) -> bool:
    return path != STDIN and path.is_dir() and wm.Index.exists(path)


def read_unless_stored(path: Path, files: CorpusFlags, split: int | None = None) -> Corpus | None:
    if not is_index(path):
        return files.read(path, split)
    if split:
        raise ValueError(f"{path} is a stored index. To split its documents, build it again with --split.")
    if files.text_column or files.id_column is not None:
        raise ValueError(f"{path} is a stored index, so --text-column and --id-column do not apply.")
    return None


def load_index(
    path: Path,
    corpus: Corpus | None,
    recipe: RecipeFlags,
    executor: Executor | None,
    queries: float = math.inf,
) -> "wm.Index":
    """The stored index at `path`, or else one of the corpus, in memory."""
    from wordmover._index.layout import built_for

    if corpus is None:
        return recipe.open(path)
    with built_for(queries):
        return wm.Index.build(mover=recipe.mover(), executor=executor, **streams(corpus, is_kept=False))


def streams(
    corpus: Corpus, id_type: str | None = None, stored: Sequence[str] = (), *, is_kept: bool = True
) -> dict[str, Any]:
    """The texts, ids and columns that Index takes, as iterators over one pass through the file.

    Ids take the `id_type` of the index that they join, and columns the spelling of its `stored` ones.
    An index that `is_kept` outlives the file, so there is a warning where it holds less than the file does.
    """
    from wordmover._index.documents import SparseColumns

    others = corpus.other_columns
    spelled = respelled(others, stored)

    def cells(document: Document) -> dict[str, Any]:
        return {
            spelled.get(name, name): _storable(value, name, is_kept)
            for name, value in document.columns.items()
        }

    # tee buffers every row for an iterator that is never read, so make one for ids only if there are ids.
    texts, rows, *ids = tee(corpus, 2 + (corpus.id_column is not None))
    return {
        "texts": (document.text for document in texts),
        "ids": (typed_id(cast(Id, document.id), id_type) for document in ids[0]) if ids else None,
        "columns": SparseColumns(
            [spelled.get(name, name) for name in others], map(cells, rows), corpus.joined_columns
        ),
    }


def typed_id(typed: Id, id_type: str | None) -> Id:
    """An id in the type of a stored index. CSV and the command line cannot tell 7 from "7"."""
    text = str(typed)
    if id_type == "int" and text.removeprefix("-").isdecimal() and str(int(text)) == text:
        return int(text)
    return text if id_type == "str" else typed


def _storable(value: Any, column: str, is_kept: bool) -> Any:
    """Convert a cell to a type that an index stores: a JSON value, a date, or a datetime in microseconds."""
    if type(value) is TimeText:
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return to_json(value)
        if is_kept:
            warn(f"Column {column!r} has nanoseconds, and an index keeps its times to the microsecond.")
    if isinstance(value, datetime) and value.tzinfo:
        try:
            value.astimezone(UTC)
        except OverflowError:  # at the ends of the calendar
            return to_json(value)
    return value if isinstance(value, str | float | date) else to_json(value)
