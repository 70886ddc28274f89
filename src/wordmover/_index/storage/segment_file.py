"""A segment as one file of raw arrays. The catalog holds each one's type, shape, place and checksum."""

import math
import mmap
from collections.abc import Iterator, Mapping
from functools import lru_cache
from json import dumps, loads
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from wordmover._index.storage.catalog import damaged
from wordmover._search.segment import Segment
from wordmover._support.arrays import Array, round_up
from wordmover._support.files import sync


def write_segment(path: Path, segment: Segment) -> dict[str, Any]:
    """Write a new file, and return its entry for the catalog."""
    layout = {}
    with path.open("xb") as file:
        for name, array in segment.arrays.items():
            data = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
            file.write(bytes(-file.tell() % 64))
            place = {"offset": file.tell(), "xxh3": xxh3_64_hexdigest(data.data)}
            layout[name] = {"dtype": data.dtype.str, "shape": data.shape, **place}
            file.write(data.data)
        size = file.tell()
    sync(path)
    return dict(loads(dumps({"name": path.name, "bytes": size, "arrays": layout})))


class StoredSegment(Segment):
    """A mapped segment. Its pickle holds only its path, so workers read it from the shared folder."""

    arrays: "_CheckedArrays"

    def __init__(self, path: Path, entry: dict[str, Any]) -> None:
        super().__init__(_CheckedArrays(path, entry))

    def __reduce__(self) -> tuple[Any, ...]:
        return _open_once, (self.arrays.path, dumps(self.arrays.entry))

    def check_files(self) -> None:
        self.arrays.check_size()


@lru_cache(maxsize=64)
def _open_once(path: Path, entry: str) -> StoredSegment:
    return StoredSegment(path, loads(entry))


class _CheckedArrays(Mapping[str, Array]):
    """Each array is checked when it is first used: opening is quick, and no kernel reads a bad index."""

    def __init__(self, path: Path, entry: dict[str, Any]) -> None:
        self.path, self.entry = path, entry
        self._checked: dict[str, Array] = {}
        with path.open("rb") as file:
            self._expect_size(file.seek(0, 2))
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if not _shapes_agree({name: layout["shape"] for name, layout in entry["arrays"].items()}):
            raise damaged(path, "the shapes of its arrays do not agree")

    def check_size(self) -> None:
        """Reading a mapped page that was cut off would kill the process."""
        self._expect_size(self._map.size())

    def _expect_size(self, size: int) -> None:
        if size != self.entry["bytes"]:
            raise damaged(self.path, f"it has {size:,} bytes, and should have {self.entry['bytes']:,}")

    def __getitem__(self, name: str) -> Array:
        if name not in self._checked:
            layout = self.entry["arrays"][name]
            flat = np.frombuffer(self._map, layout["dtype"], math.prod(layout["shape"]), layout["offset"])
            if xxh3_64_hexdigest(flat.data) != layout["xxh3"] or not self._points_inside(name, flat):
                raise damaged(self.path, f"its array {name!r} is altered")
            self._checked[name] = flat.reshape(layout["shape"])
        return self._checked[name]

    def _points_inside(self, name: str, array: Array) -> bool:
        """Whether an array of positions is safe for the kernels, which check none."""
        lengths = {name: layout["shape"][0] for name, layout in self.entry["arrays"].items()}
        if name == "words":
            return bool(array.dtype == np.uint32 and array.max() < lengths["weights"])
        if name == "starts":
            sizes = np.diff(array)
            return bool(
                array[0] == 0 < sizes[0] and array[-1] == lengths["words"] and (np.diff(sizes) >= 0).all()
            )
        return True

    def __contains__(self, name: object) -> bool:
        return name in self.entry["arrays"]

    def __iter__(self) -> Iterator[str]:
        yield from self.entry["arrays"]

    def __len__(self) -> int:
        return len(self.entry["arrays"])


def _shapes_agree(shapes: dict[str, list[int]]) -> bool:
    (words, dimension), (bags,) = shapes["vectors"], shapes["totals"]
    expected = {
        **{name: [words] for name in ("weights", "scales", "radii")},
        **{name: [bags + 1] for name in ("starts", "member_starts")},
        "counts": shapes["words"],
        "codes": [words, round_up(dimension, 2)],
        "centroids": [bags, round_up(dimension, 8)],
    }
    return all(shapes.get(name, shape) == shape for name, shape in expected.items())
