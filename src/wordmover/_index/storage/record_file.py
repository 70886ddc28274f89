"""The ids, texts and columns of consecutive texts. Like a segment, such a file never changes."""

import json
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np
from xxhash import xxh3_128_digest, xxh32_intdigest

from wordmover._index.storage.array_file import ArrayFile
from wordmover._index.storage.catalog import FileEntry
from wordmover._index.storage.column_keys import CellBuilder, ColumnKeys, kept_runs
from wordmover._index.storage.records import Packed, Record, pack, unpack
from wordmover._support.arrays import Array, Ints
from wordmover._support.errors import damaged
from wordmover._support.forks import cached_property
from wordmover._support.ids import Id
from wordmover._support.scheduler import batches

# A file is full at any of these limits. That bounds the cost of a removal, which rewrites the file.
_FULL_TEXTS, _FULL_BYTES, _FULL_KEYS = 100_000, 20_000_000, 600_000


class RecordFile:
    """A file of records. `entry` is None until the file has been stored. docs/format.md lists the arrays."""

    def __init__(self, arrays: Mapping[str, Array], entry: FileEntry | None = None) -> None:
        self.arrays = arrays
        self.entry = entry
        self.cells = ColumnKeys(arrays)

    @cached_property
    def serials(self) -> Ints:
        return self.arrays["serials"]

    @cached_property
    def fullness(self) -> float:
        return _fullness(len(self.serials), len(self._rows), int(self.arrays["holder_starts"][-1]))

    @cached_property
    def _rows(self) -> memoryview:
        """The rows' bytes, unverified. Each row has its own checksum, so a search reads only its hits."""
        arrays = self.arrays
        return (arrays.unchecked("rows") if isinstance(arrays, ArrayFile) else arrays["rows"]).data

    @cached_property
    def _by_row(self) -> list[memoryview]:
        return [self.arrays[name].data for name in ("serials", "row_starts", "row_checksums")]

    def packed(self, serials: Iterable[int]) -> Iterator[Packed]:
        """Yield the packed rows of these serials, which must all be in this file."""
        arrays = self.arrays
        rows = self._rows
        own, starts, checksums = self._by_row
        first = own[0]
        has_gaps = own[-1] - first >= len(own)
        for serial in serials:
            at = bisect_left(own, serial) if has_gaps else serial - first
            if type(arrays) is not ArrayFile:
                yield rows[starts[at] : starts[at + 1]]
                continue
            row = arrays.read("rows", starts[at], starts[at + 1])
            if xxh32_intdigest(row) != checksums[at]:
                raise damaged(arrays.path, f"the text with id {self.ids()[at]!r} is altered")
            yield row

    def holding(self, pattern: re.Pattern[bytes]) -> Ints:
        """Return the serials of the rows whose lower-cased JSON contains the pattern."""
        places = [found.start() for found in pattern.finditer(self.arrays["rows"].tobytes().lower())]
        rows = self.arrays["row_starts"].searchsorted(places, "right") - 1
        return np.asarray(self.serials[np.unique(rows)])

    def ids(self) -> list[Id]:
        return list(json.loads(self.arrays["ids"].tobytes()))

    def find(self, digests: Array) -> Ints:
        """Return the serial for each id's digest, or −1 if this file lacks the id."""
        own = self.arrays["id_digests"]
        at = own.searchsorted(digests).clip(max=len(own) - 1)
        return np.where(own[at] == digests, self.serials[self.arrays["id_rows"][at]], -1)

    def among(self, removed: Ints) -> Ints:
        """Return those of the sorted serials `removed` that this file holds."""
        start, stop = removed.searchsorted([self.serials[0], self.serials[-1] + 1])
        some = removed[start:stop]
        held: Ints = some[self.serials[self.serials.searchsorted(some)] == some]
        return held

    def without(self, removed: Ints) -> "RecordFile":
        """Return a copy without the removed texts, or this file if it has none. A text must remain."""
        if not len(gone := self.among(removed)):
            return self
        old = self.arrays
        kept = ~np.isin(self.serials, gone)
        new_rows = (kept.cumsum() - 1).astype(np.uint32)
        is_listed = kept[old["id_rows"]]
        row_starts, rows = kept_runs(old["row_starts"], old["rows"], kept)
        arrays: dict[str, Array] = {
            "serials": self.serials[kept],
            "row_starts": row_starts,
            "row_checksums": old["row_checksums"][kept],
            "rows": rows,
            "ids": np.frombuffer(json.dumps(list(compress(self.ids(), kept.tolist()))).encode(), np.uint8),
            "id_digests": old["id_digests"][is_listed],
            "id_rows": new_rows[old["id_rows"][is_listed]],
        }
        return RecordFile(arrays | self.cells.of_rows(kept, new_rows))

    def records(self, removed: Ints | None = None) -> Iterator[tuple[int, Record]]:
        """Each text's serial and record, in order."""
        serials = self.serials if removed is None else np.setdiff1d(self.serials, self.among(removed), True)
        for some in batches(serials.tolist(), 100):
            yield from zip(some, unpack(self.packed(some)), strict=True)


class RecordBuilder:
    """Gathers records for one file, in the order of their serials."""

    def __init__(self) -> None:
        self.serials: dict[Id, int] = {}
        self._rows = bytearray()
        self._starts = array("q", [0])
        self._checksums = array("I")
        self._cells = CellBuilder()

    @property
    def is_full(self) -> bool:
        return _fullness(len(self.serials), len(self._rows), self._cells.count) >= 1

    def add(self, serial: int, record: Record) -> None:
        if record.id in self.serials:
            raise repeated(record.id)
        if record.columns:
            self._cells.add(len(self.serials), record.columns)
        row = pack(record)
        self.serials[record.id] = serial
        self._rows += row
        self._starts.append(len(self._rows))
        self._checksums.append(xxh32_intdigest(row))

    def finish(self) -> RecordFile:
        """Return the file. At least one record must have been added."""
        digests = digests_of(self.serials)
        order = digests.argsort()
        arrays: dict[str, Array] = {
            "serials": np.fromiter(self.serials.values(), np.int64),
            "row_starts": np.array(self._starts, np.int64),
            "row_checksums": np.array(self._checksums, np.uint32),
            "rows": np.frombuffer(self._rows, np.uint8),
            "ids": np.frombuffer(json.dumps(list(self.serials)).encode(), np.uint8),
            "id_digests": digests[order],
            "id_rows": order.astype(np.uint32),
        }
        return RecordFile(arrays | self._cells.finish())


def files_of(records: Iterable[tuple[int, Record]]) -> Iterator[RecordFile]:
    builder = RecordBuilder()
    for serial, record in records:
        if builder.is_full:
            yield builder.finish()
            builder = RecordBuilder()
        builder.add(serial, record)
    if builder.serials:
        yield builder.finish()


class Records:
    """The texts of one state: those of its files, less the removed ones."""

    def __init__(self, files: Sequence[RecordFile], removed: Ints) -> None:
        self.files, self.removed = files, removed

    def packed(self, serials: Sequence[int]) -> Iterator[Packed]:
        """Return the packed rows of these serials, in the order given. None of them may be removed."""
        files = self.files
        if len(files) == 1:
            return files[0].packed(serials)
        firsts = self._firsts
        wanted: list[list[int]] = [[] for _ in files]
        owners = [bisect_right(firsts, serial) - 1 for serial in serials]
        for owner, serial in zip(owners, serials, strict=True):
            wanted[owner].append(serial)
        rows = [file.packed(some) for file, some in zip(files, wanted, strict=True)]
        return (next(rows[owner]) for owner in owners)

    @cached_property
    def _firsts(self) -> list[int]:
        return [int(file.serials[0]) for file in self.files]

    def ids(self) -> dict[int, Id]:
        """Every text's id by its serial, in order."""
        ids: dict[int, Id] = {}
        for file in self.files:
            ids.update(zip(file.serials.tolist(), file.ids(), strict=True))
        for serial in self.removed.tolist():
            ids.pop(serial, None)
        return ids

    def records(self, left_out: Ints) -> Iterator[tuple[int, Record]]:
        """Each text's serial and record, in order."""
        gone = np.union1d(self.removed, left_out)
        return (each for file in self.files for each in file.records(gone))

    def find(self, ids: Sequence[Id]) -> Ints:
        """The serial of each id, or −1."""
        digests = digests_of(ids)
        serials = np.full(len(ids), -1)
        for file in self.files:  # if several have an id, all but the last are removed texts
            serials = np.maximum(serials, file.find(digests))
        return np.where(self.is_removed(serials), -1, serials)

    def serials_of(self, ids: Sequence[Id]) -> list[int]:
        serials: list[int] = self.find(ids).tolist()
        if -1 in serials:
            raise KeyError(f"No text has the id {ids[serials.index(-1)]!r}.")
        return serials

    def is_removed(self, serials: Ints) -> Array:
        marks: Array = self.removed.searchsorted(serials) < self.removed.searchsorted(serials, "right")
        return marks


def digests_of(ids: Iterable[Id]) -> Array:
    """Hash the ids. At 128 bits collisions are negligible, so equal digests are taken as equal ids."""
    spelled = (f"s{id}" if isinstance(id, str) else f"i{id}" for id in ids)
    return np.frombuffer(b"".join(xxh3_128_digest(each.encode()) for each in spelled), "S16")


def repeated(id: Id) -> ValueError:
    return ValueError(f"The id {id!r} is repeated in these texts.")


def _fullness(texts: int, size: int, keys: int) -> float:
    return max(texts / _FULL_TEXTS, size / _FULL_BYTES, keys / _FULL_KEYS)
