"""Converting a table's rows to the rows that an index stores."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import repeat
from pathlib import Path
from typing import Any

from wordmover._documents.document import Document
from wordmover._documents.formats import PLAIN_SUFFIXES
from wordmover._index.folder.folder_state import FileState, FolderState
from wordmover._index.new_rows import NewRow, as_cell, as_id
from wordmover._index.storage.catalog import State
from wordmover._index.writing import NewTexts
from wordmover._support.errors import warn
from wordmover._support.ids import ColumnNames, Id
from wordmover._support.source import suffix_of
from wordmover._tables.arrow import valid_text
from wordmover._tables.cells import TimeText, to_json
from wordmover._tables.column_names import respelled
from wordmover._tables.corpus import Corpus, open_corpus
from wordmover._tables.folders import read_files
from wordmover._tables.opening import TableLike, as_file, open_table

_BARE_OBJECT = re.compile(r"<[\w.<>]+ object at 0x[0-9a-fA-F]+>")


def open_for(state: State, table: TableLike, text: ColumnNames, id: str | None) -> Corpus:
    """Open a table to add. If the index's ids are names, a plain text file is read as one document."""
    file = as_file(table)
    has_names = state.documents or (not state.next_id and (state.id_type == "str" or state.split))
    if (
        has_names
        and file
        and not (file.format or text or id)
        and (path := Path(file.path).expanduser()).is_file()
    ):
        suffix = suffix_of(path)
        is_table = suffix in ("", ".txt", ".text") and not open_table(file).all_lines
        if suffix in PLAIN_SUFFIXES and not is_table:
            return Corpus(read_files(path, [path], file.encoding), ["text"], "id")
    return open_corpus(table, text, id)


def documents_of(corpus: Corpus, new: NewTexts, followed: FolderState) -> NewTexts:
    """If the rows are whole files, name them by their paths in the synced folder, and record their state.

    When a whole folder is added, the index's include and exclude patterns apply, as they do in a sync.
    """
    if not (files := corpus.table.files) or corpus.id_column != "id":
        return new
    if followed.folder is None and files.is_whole_folder:
        followed = FolderState(str(files.folder), encoding=files.encoding)
    names = list(map(str, corpus.ids))
    if not (followed.folder and files.folder.is_relative_to(followed.folder)):
        replaced = followed.files.keys() & names if new.may_replace else set()
        for name in replaced:
            if Path(followed.folder or "", name).exists():
                raise ValueError(
                    f"The index's {name} is that of {followed.folder}, so the one in {files.folder} cannot "
                    "replace it. Update the file there, and sync the index."
                )
        return new
    subfolder = files.folder.relative_to(followed.folder).as_posix()
    names = [name if subfolder == "." else f"{valid_text(subfolder)}/{name}" for name in names]
    wanted = {name for name in names if followed.wants(name) or not files.is_whole_folder}
    if left_out := len(names) - len(wanted):
        warn(f"The index's patterns leave out {left_out:,} of these files. A sync can change the patterns.")
    seen = zip(names, map(FileState, files.stamps, files.digests), strict=True)
    followed.files.update((name, file) for name, file in seen if name in wanted)
    rows = ((name, *row[1:]) for name, row in zip(names, new.rows, strict=True) if name in wanted)
    return new._replace(rows=rows, followed=followed)


def texts_of(corpus: Corpus, state: State, split: int | None, *, is_kept: bool = True) -> NewTexts:
    """Return a table's rows for a write, with ids converted to the index's type and columns to its names.

    `is_kept` says that the index outlives the table, so a value that it cannot store whole warns or raises.
    """
    spelled = respelled(corpus.other_columns, state.columns)
    id_type = None if state.passage_columns else state.id_type

    def rows() -> Iterator[NewRow]:
        ids = (as_id(_typed(id, id_type)) for id in corpus.given_ids) if corpus.given_ids else repeat(None)
        # Split the raw cell, not the cleaned text, so that passage offsets include leading white space.
        is_whole = (split or state.split) and not corpus.joined_columns
        cells: Iterator[Any] = corpus.values(corpus.text_columns[0]) if is_whole else repeat(None)
        if is_whole and corpus.table.files and corpus.text_columns == ["text"]:
            cells = map(_as_document, cells, corpus.table.files.structures)
        for text, id, cell, others in zip(corpus.each_text(), ids, cells, corpus.other_cells(), strict=False):
            stored = {
                spelled.get(name, name): _storable(value, name, is_kept) for name, value in others.items()
            }
            filled = {name: each for name, each in stored.items() if each is not None}
            yield id, cell if type(cell) in (str, Document) else text, filled

    columns = [spelled.get(name, name) for name in corpus.other_columns]
    text_columns = [spelled.get(name, name) for name in corpus.joined_columns]
    return NewTexts(rows(), columns, text_columns, split, access=corpus.table.access)


def _as_document(text: str, structure: dict[str, Any]) -> Document:
    document = Document(text)
    vars(document).update(structure)
    return document


def _typed(id: Id, id_type: str | None) -> Id:
    """Convert an id to the index's id type where possible, since CSV cannot tell 7 from "7"."""
    text = str(id)
    if id_type == "int" and text.removeprefix("-").isdecimal() and str(int(text)) == text:
        return int(text)
    return text if id_type == "str" else id


def _storable(value: Any, column: str, is_kept: bool) -> Any:
    """Convert a cell to a type that an index stores: a JSON value, a date, or a datetime in microseconds."""
    if is_kept and isinstance(value, str) and _BARE_OBJECT.fullmatch(value):
        raise ValueError(
            f"Column {column!r} holds objects that have no value to store, such as {value}. Leave it out."
        )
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
        except OverflowError:  # in UTC it falls outside the years 1 to 9999
            return to_json(value)
    return as_cell(value if isinstance(value, str | float | date | Decimal) else to_json(value))
