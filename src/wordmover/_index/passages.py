"""An index of documents: each is stored as its passages, and is added, replaced and removed as a whole."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wordmover._documents.passages import Passage, cut_into_passages
from wordmover._index.new_rows import NewRow
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import State
from wordmover._index.storage.records import cell_key
from wordmover._support.arrays import Ints
from wordmover._support.ids import Id
from wordmover._tables.column_names import fresh_names

COLUMNS = "document", "start", "end"
PLACE_COLUMNS = Passage._fields[1:]  # an index gains each of these when a passage first has a value for it


def splitting(snapshot: Snapshot, split: int | None, columns: Sequence[str]) -> State:
    """Return the state with a new `split`, if any, and with passage column names that avoid `columns`."""
    state = replace(snapshot.state, passage_columns=passage_columns(snapshot))
    if split is None:
        return state
    if state.id_type == "int":
        raise ValueError(
            "Passages have ids such as '7#1', so they cannot join an index whose ids are integers."
        )
    return replace(
        state,
        split=split,
        passage_columns=state.passage_columns or fresh_names(COLUMNS, [*state.columns, *columns]),
    )


def passage_columns(snapshot: Snapshot) -> list[str]:
    """Return the names of the columns for a passage's document, start and end; none if texts are not split.

    Formats 1 and 2 did not record them, so there they are inferred from the first stored text.
    """
    state = snapshot.state
    if snapshot.catalog.version < 3 and state.texts and set(COLUMNS) <= set(state.columns):
        (first,) = snapshot.records([min(snapshot.ids())])
        if str(first.id).rpartition("#")[0] == str(first.columns["document"]):
            return list(COLUMNS)
    return state.passage_columns


def cut(document: Id, text: Any, cells: dict[str, Any], state: State) -> Iterator[NewRow]:
    """Yield a document's passages. Passage n of document D has the id "D#n", and D's columns."""
    if isinstance(text, list):
        raise TypeError("An index that splits its documents takes each as one str, not as a list of tokens.")
    if taken := [name for name in state.passage_columns if name in cells]:
        raise ValueError(f"The column {taken[0]!r} is this index's own, for its passages. Rename yours.")
    found = list(cut_into_passages(text or "", state.split or len(text or "") or 1))
    for number, passage in enumerate(found or [Passage((0, 0))], 1):
        start, end = passage.span
        own = dict(zip(state.passage_columns, (document, start, end), strict=True))
        own |= {name: value for name in PLACE_COLUMNS if (value := getattr(passage, name))}
        yield f"{document}#{number}", (text or "")[start:end], cells | own


def document_names(snapshot: Snapshot) -> set[str]:
    """Return the ids of the documents, as strings. A text that was not split is a document of its own."""
    ids = map(str, snapshot.ids().values())
    return {id.rpartition("#")[0] or id for id in ids} if passage_columns(snapshot) else set(ids)


def passages_of(snapshot: Snapshot, column: str, documents: Iterable[Id]) -> Ints:
    """Return the serials of these documents' passages. The document 7 is also the document "7"."""
    names = set(map(str, documents))
    wanted: dict[str, set[Any]] = {
        "text": set(map(cell_key, names)),
        "number": {
            int(name) for name in names if name.removeprefix("-").isdecimal() and str(int(name)) == name
        },
    }
    found = (
        file.serials[file.cells.equal_to(column, kind, values)]
        for file in snapshot.texts.files
        for kind, values in wanted.items()
        if values
    )
    return np.setdiff1d(np.concatenate([np.empty(0, np.int64), *found]), snapshot.removed)
