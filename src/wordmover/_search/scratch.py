"""The working memory of a search. Each thread keeps its own, since fresh pages cost more than a query."""

import threading
from typing import NamedTuple

import numpy as np

from wordmover._search.kernels import cascade
from wordmover._search.kernels.heap import Heap
from wordmover._transport.bags import frozen
from wordmover._transport.kernels.exact import bench
from wordmover._transport.kernels.workspace import aligned

_KEPT_BYTES = 100_000_000
_thread = threading.local()


class Needs(NamedTuple):
    bags: int
    words: int
    longest: int  # words in a bag
    width: int  # lanes in a query
    dimension: int
    table: int  # levels

    @property
    def bytes(self) -> int:
        return 52 * self.bags + 2 * self.table + self.longest * (26 * self.width + 8 * self.dimension)


class Scratch:
    def __init__(self, needs: Needs) -> None:
        self.needs = needs
        self.bench = bench(needs.longest, needs.width, needs.longest * needs.width, needs.dimension)
        self.panel = aligned(needs.width * (needs.dimension + 1), np.int16)
        self.radii, self.mass = np.empty((2, needs.width), np.float32)
        self.bounds = aligned(needs.bags, np.float32)
        self.levels = aligned(needs.longest * needs.width, np.uint16)
        self.table = aligned(needs.table, np.uint16)
        self.words = frozen(np.arange(needs.words, dtype=np.uint32))
        self.nearest = np.empty(needs.words, np.float32)
        sizes = needs.bags, cascade.SAMPLE, needs.bags, needs.bags
        self.queue, self.sample, self.best, self.solved = (
            Heap(np.empty(n), np.empty(n, np.int64)) for n in sizes
        )


def scratch(needs: Needs) -> Scratch:
    kept: Scratch | None = getattr(_thread, "scratch", None)
    grown = Needs(*map(max, needs, kept.needs)) if kept else needs
    if kept and grown == kept.needs:
        return kept
    if needs.bytes > _KEPT_BYTES:
        return Scratch(needs)
    _thread.scratch = kept = Scratch(grown if grown.bytes <= _KEPT_BYTES else needs)
    return kept
