"""The words of many texts as one array of term numbers, which spares the garbage collector many lists."""

import numpy as np

from wordmover._support.arrays import Array, Ints


class Uses:
    """The term number of every word, in order. Text k has `terms[starts[k] : starts[k + 1]]`."""

    def __init__(self, starts: list[int], terms: Ints) -> None:
        self.starts = np.array(starts)
        self.terms = terms
        self.sizes = self.starts[1:] - self.starts[:-1]

    def __getitem__(self, text: int) -> list[int]:
        terms: list[int] = self.terms[self.starts[text] : self.starts[text + 1]].tolist()
        return terms

    def count(self, marks: Array) -> Ints:
        """How many of each text's uses are of a marked term."""
        return np.diff(np.flatnonzero(marks[self.terms]).searchsorted(self.starts))

    def entries(self, end: int, is_ordered: bool) -> tuple[Ints, Ints, Array]:
        """The starts, terms and counts of the texts' bags, without the terms from `end` on."""
        is_kept = self.terms < end
        if is_ordered:
            (kept,) = is_kept.nonzero()
            return kept.searchsorted(self.starts), self.terms[kept], np.ones(len(kept))
        # A key has the text's number in its high 32 bits and the term in its low ones. After sorting, each
        # run of equal keys is one entry of a bag, and the run's length is its count.
        firsts = np.arange(len(self.starts)) << 32
        keys = (firsts[:-1].repeat(self.sizes) + self.terms)[is_kept]
        keys.sort()
        is_edge = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], is_edge[1:-1])
        (edges,) = is_edge.nonzero()
        keys = keys[edges[:-1]]
        return keys.searchsorted(firsts), keys.astype(np.uint32), edges[1:] - edges[:-1]
