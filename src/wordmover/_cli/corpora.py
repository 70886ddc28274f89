"""From a corpus, or a stored index, to an Index."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextvars import copy_context
from itertools import tee
from pathlib import Path
from typing import Any, cast

import wordmover as wm
from wordmover._cli.flags import CorpusFlags
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.tables.corpus import Corpus, Document
from wordmover._cli.tables.source import STDIN
from wordmover._cli.tables.table import match
from wordmover._support.ids import Id


def is_index(path: Path) -> bool:
    return path != STDIN and path.is_dir() and wm.Index.exists(path)


def read_unless_stored(path: Path, files: CorpusFlags, split: int | None = None) -> Corpus | None:
    if not is_index(path):
        return files.read(path, split)
    if split:
        raise ValueError(f"{path} is a stored index. To split its documents, build it again with --split.")
    if files.text_column is not None or files.id_column is not None:
        raise ValueError(f"{path} is a stored index, so --text-column and --id-column do not apply.")
    return None


def load_index(
    path: Path,
    corpus: Corpus | None,
    recipe: RecipeFlags,
    executor: Executor | None,
    is_one_off: bool = False,
) -> "wm.Index":
    """The stored index at `path`, or else one of the corpus, in memory."""
    from wordmover._index.layout import is_throwaway

    if corpus is None:
        return recipe.open(path)
    context = copy_context()
    context.run(is_throwaway.set, is_one_off)
    return context.run(wm.Index.build, mover=recipe.mover(), executor=executor, **streams(corpus))


def streams(corpus: Corpus, id_type: str | None = None, stored: Sequence[str] = ()) -> dict[str, Any]:
    """The texts, ids and columns that Index takes, as iterators over one pass through the file.

    Ids take the `id_type` of the index that they join, and columns the spelling of its `stored` ones.
    """
    others = corpus.other_columns
    spelled = {match(name, others): name for name in stored if match(name, others) not in stored}
    # A copy that nobody reads would hold every row.
    copies = iter(tee(corpus, 1 + (corpus.id_column is not None) + len(others)))
    return {
        "texts": (document.text for document in next(copies)),
        "ids": (typed_id(cast(Id, document.id), id_type) for document in next(copies))
        if corpus.id_column
        else None,
        "columns": {spelled.get(name, name): _column(next(copies), name) for name in others},
    }


def typed_id(typed: Id, id_type: str | None) -> Id:
    """An id in the type of a stored index. CSV and the command line cannot tell 7 from "7"."""
    text = str(typed)
    if id_type == "int" and text.removeprefix("-").isdecimal() and str(int(text)) == text:
        return int(text)
    return text if id_type == "str" else typed


def _column(documents: Iterable[Document], name: str) -> Iterable[Any]:
    return (document.columns[name] for document in documents)
