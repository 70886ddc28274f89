"""Assigning ids and serial numbers to the texts of one write, and collecting them in record files."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from wordmover._index.new_rows import NewRow, as_id
from wordmover._index.passages import PLACE_COLUMNS, cut, passages_of
from wordmover._index.record_layout import stored
from wordmover._index.snapshot import Snapshot
from wordmover._index.storage.catalog import State
from wordmover._index.storage.record_file import RecordFile, files_of, repeated
from wordmover._index.storage.records import Record, unpack
from wordmover._recipes.language_check import SAMPLED_TEXTS
from wordmover._support.errors import OptionError, Setting
from wordmover._support.ids import Id
from wordmover._support.progress import Advance, progress
from wordmover._support.scheduler import batches
from wordmover._text.texts import CleanText

# Larger batches would survive the garbage collector's young generations, and trigger slow full collections.
_ROWS_AT_ONCE = 200


class Intake:
    """The new rows of one write. The constructor reads them all.

    Attributes:
        state: The state, with the number of texts and the next id and serial brought up to date.
        ids: The ids of the new texts, or of their passages.
        replaced: The serials of the existing texts that the new ones replace.
        place_columns: The `PLACE_COLUMNS`, such as "page" and "heading", that any new passage has.
    """

    def __init__(self, snapshot: Snapshot, state: State, rows: Iterable[NewRow], may_replace: bool) -> None:
        self._snapshot = snapshot
        self._may_replace = may_replace
        self.state = state
        self.files: list[RecordFile] = []
        self.ids: list[Id] = []
        self.replaced: list[int] = []
        self.place_columns: set[str] = set()
        with progress("Reading the texts") as advance:
            for file in files_of(self._numbered(rows, advance)):
                self._refuse_repeats(file)
                # A small file is likely to be merged with another, so it is not written yet.
                self.files.append(stored(snapshot.store, file) if file.fullness > 0.01 else file)

    def texts(self) -> Iterator[tuple[int, CleanText]]:
        return ((serial, record.text) for file in self.files for serial, record in file.records())

    def places(self) -> Iterator[tuple[str, CleanText]]:
        return ((f"Id {record.id!r}", record.text) for file in self.files for _, record in file.records())

    def sample(self) -> list[CleanText]:
        step = 1 + len(self.ids) // SAMPLED_TEXTS
        return [
            each.text for file in self.files for each in unpack(file.packed(file.serials[::step].tolist()))
        ]

    def _numbered(self, rows: Iterable[NewRow], advance: Advance) -> Iterator[tuple[int, Record]]:
        is_split = bool(self.state.passage_columns)
        for batch in batches(rows, _ROWS_AT_ONCE):
            ids = self._identify([given for given, _, _ in batch])
            self._note_replaced(ids)
            named = [(id, text, cells) for id, (_, text, cells) in zip(ids, batch, strict=True)]
            if is_split:
                named = [passage for row in named for passage in cut(*row, self.state)]  # type: ignore[misc]
                self._note_replaced([id for id, _, _ in named], are_documents=False)
                self.place_columns |= {
                    name for name in PLACE_COLUMNS if any(name in cells for *_, cells in named)
                }
            first = self.state.next_serial
            added = len(named)
            self.state = replace(self.state, texts=self.state.texts + added, next_serial=first + added)
            self.ids += [id for id, _, _ in named]
            yield from zip(count(first), map(Record._make, named))
            advance(added)

    def _identify(self, given_ids: list[Id | None]) -> list[Id]:
        """Return the ids, with missing ones numbered automatically. Raise if int and str ids are mixed."""
        ids = []
        next_id = self.state.next_id
        id_type = self.state.id_type
        for given in given_ids:
            id = as_id(next_id) if given is None else given
            ids.append(id)
            own_type = "str" if self.state.passage_columns else type(id).__name__
            id_type = id_type or own_type
            if own_type != id_type:
                found = "no ids were given" if given is None else f"{id!r} is not"
                raise TypeError(f"Ids are all int or all str. This index's are {id_type}, but {found}.")
            if isinstance(id, int):
                next_id = max(next_id, id + 1)
        self.state = replace(self.state, next_id=next_id, id_type=id_type)
        return ids

    def _note_replaced(self, ids: list[Id], are_documents: bool = True) -> None:
        snapshot = self._snapshot
        columns = self.state.passage_columns
        serials = snapshot.texts.find(ids)
        known = [(ids[at], serials.item(at)) for at in np.flatnonzero(serials >= 0)]
        if columns and are_documents and len(old := passages_of(snapshot, columns[0], ids)):
            first = snapshot.records([old.item(0)])[0].columns[columns[0]]
            known += [(first, serial) for serial in old.tolist()]
        if known and not self._may_replace:
            raise OptionError(
                "ids",
                f"The id {known[0][0]!r} is repeated: the index already has it. To update its text, pass ",
                Setting("replace", True),
                ".",
            )
        self.replaced += [serial for _, serial in known]

    def _refuse_repeats(self, file: RecordFile) -> None:
        """Raise if an id is also in an earlier file of this write. `RecordBuilder` checks within a file."""
        for earlier in self.files:
            if (serial := int(earlier.find(file.arrays["id_digests"]).max())) >= 0:
                raise repeated(self.ids[serial - self._snapshot.state.next_serial])
