"""Named arrays as one raw file. The catalog holds each one's type, shape, offset and checksum."""

import math
import mmap
import os
import weakref
from collections.abc import Iterator, Mapping
from functools import lru_cache
from json import dumps, loads
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from wordmover._index.storage.catalog import State
from wordmover._search.kernels.near_words import END, WORD_MASK
from wordmover._search.kernels.product import CODE_ROW
from wordmover._search.kernels.sums import POSTING_SHARE_BITS
from wordmover._support.arrays import Array, round_up
from wordmover._support.errors import damaged
from wordmover._support.files import sync

_LARGE_BYTES = 50_000_000


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> dict[str, Any]:
    """Fill a new, empty file, and return its entry for the catalog."""
    layout = {}
    with path.open("r+b") as file:
        for name, array in arrays.items():
            data = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
            file.write(bytes(-file.tell() % 64))
            place = {"offset": file.tell(), "xxh3": xxh3_64_hexdigest(data.data)}
            layout[name] = {"dtype": data.dtype.str, "shape": data.shape, **place}
            file.write(data.data)
        size = file.tell()
    sync(path)
    return dict(loads(dumps({"name": path.name, "bytes": size, "arrays": layout})))


@lru_cache(maxsize=64)
def _open_once(path: Path, entry: str) -> "ArrayFile":
    return ArrayFile(path, loads(entry))


class ArrayFile(Mapping[str, Array]):
    """A memory-mapped file of named arrays.

    Each array is verified on first use, so opening is quick and no kernel reads out of bounds. A pickle holds
    only the path and the catalog entry, so workers map the file from the shared folder.
    """

    def __init__(self, path: Path, entry: dict[str, Any]) -> None:
        self.path, self.entry = path, entry
        self._checked: dict[str, Array] = {}
        with path.open("rb") as file:
            self._expect_size(file.seek(0, 2))
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            uses_pread = entry["bytes"] > _LARGE_BYTES and hasattr(os, "pread")
            self._descriptor = os.dup(file.fileno()) if uses_pread else None
        if self._descriptor is not None:
            weakref.finalize(self, os.close, self._descriptor)
        if not _shapes_agree({name: layout["shape"] for name, layout in entry["arrays"].items()}):
            raise damaged(path, "the shapes of its arrays do not agree")

    def __reduce__(self) -> tuple[Any, ...]:
        return _open_once, (self.path, dumps(self.entry))

    def check_size(self) -> None:
        """Raise if the file's size has changed. Reading a truncated mapping would kill the process."""
        self._expect_size(self._map.size())

    def _expect_size(self, size: int) -> None:
        if size != self.entry["bytes"]:
            raise damaged(self.path, f"it has {size:,} bytes, and should have {self.entry['bytes']:,}")

    def __getitem__(self, name: str) -> Array:
        if name not in self._checked:
            layout = self.entry["arrays"][name]
            flat = self.unchecked(name)
            if xxh3_64_hexdigest(flat.data) != layout["xxh3"] or not self._is_in_bounds(name, flat):
                raise damaged(self.path, f"its array {name!r} is altered")
            self._release(name)  # the check read all of it, and a search may need little
            self._checked[name] = flat.reshape(layout["shape"])
        return self._checked[name]

    def _release(self, name: str) -> None:
        """Take a large array's pages out of this process's memory. The system still caches them."""
        offset = self.entry["arrays"][name]["offset"]
        size = self.unchecked(name).nbytes
        if size > _LARGE_BYTES and hasattr(mmap, "MADV_DONTNEED"):
            before = offset % mmap.PAGESIZE
            self._map.madvise(mmap.MADV_DONTNEED, offset - before, size + before)

    def read(self, name: str, start: int, stop: int) -> bytes:
        """Return some bytes of an array, unverified.

        A large file is read with `pread`, since the memory map would keep the surrounding pages resident.
        """
        offset = self.entry["arrays"][name]["offset"]
        if self._descriptor is None:
            return self._map[offset + start : offset + stop]
        return os.pread(self._descriptor, stop - start, offset + start)

    def unchecked(self, name: str) -> Array:
        """Return an array as a flat view of the file, without verifying it."""
        layout = self.entry["arrays"][name]
        return np.frombuffer(self._map, layout["dtype"], math.prod(layout["shape"]), layout["offset"])

    def _is_in_bounds(self, name: str, array: Array) -> bool:
        """Whether every index in the array is in range. The kernels do no bounds checking of their own."""
        if "rows" in self or name in ("json", "spellings"):  # no kernel reads these
            return True
        lengths = {name: layout["shape"][0] for name, layout in self.entry["arrays"].items()}
        words = _words_needed(self.entry)
        if name == "words":
            return bool(array.dtype == np.uint32 and array.max() < words)
        if name == "postings":
            return bool(array.max() >> POSTING_SHARE_BITS < lengths["totals"])
        if name in ("posting_starts", "near_starts"):
            end = lengths["postings" if name == "posting_starts" else "near_words"]
            return bool(array[0] == 0 and array[-1] == end and (np.diff(array) >= 0).all())
        if name == "near_words":
            parts = np.array_split(array, 1 + len(array) // 1_000_000)
            return all((((part & WORD_MASK) < words) | (part == END)).all() for part in parts)
        if name == "common":
            return bool(array[0] % 32 == 0 and 0 < array[0] <= round_up(words, 32))
        if name == "starts":
            sizes = np.diff(array)
            covers_words = array[0] == 0 and array[-1] == lengths["words"]
            # Bags are sorted by size, and none is empty.
            return bool(covers_words and sizes[0] > 0 and (np.diff(sizes) >= 0).all())
        return True

    def __contains__(self, name: object) -> bool:
        return name in self.entry["arrays"]

    def __iter__(self) -> Iterator[str]:
        yield from self.entry["arrays"]

    def __len__(self) -> int:
        return len(self.entry["arrays"])


def check_vocabulary(state: State, catalog: object) -> None:
    """Raise if a segment refers to a word past the end of the shared vocabulary."""
    size = _words_needed(state.vocabulary) if state.vocabulary else 0
    if any("postings" in entry["arrays"] and _words_needed(entry) > size for entry in state.segments):
        raise damaged(catalog, "a segment uses words that its vocabulary lacks")


def _words_needed(entry: dict[str, Any]) -> int:
    """How many words a file has of its own, or else needs in the shared vocabulary."""
    layouts = entry["arrays"]
    if "weights" in layouts:
        return int(layouts["weights"]["shape"][0])
    return int(layouts["posting_starts"]["shape"][0] - 2)


def _shapes_agree(shapes: dict[str, list[int]]) -> bool:
    words, dimension = shapes.get("vectors", (0, 0))
    (bags,) = shapes.get("totals", (0,))
    expected = {
        **{name: [words] for name in ("weights", "scales", "norms", "radii")},
        **{name: [bags + 1] for name in ("starts", "member_starts")},
        **{name: shapes.get("words") for name in ("counts", "shares", "postings")},
        **{name: [round_up(words, 8)] for name in ("code_scales", "code_errors")},
        "centroids": [bags, round_up(dimension, 8)],
    }
    # Format 1 has no `near_words`. Its codes have another shape, but are never read, so they are not checked.
    if "near_words" in shapes:
        expected |= {
            "codes": [round_up(words, 8), round_up(dimension, CODE_ROW)],
            "floors": [shapes["near_starts"][0] - 1, 2],
        }
    return all(shapes.get(name, shape) == shape for name, shape in expected.items())
