"""A segment: the immutable, distinct bags of a consecutive range of texts."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wordmover._search.kernels.product import Codes
from wordmover._search.kernels.sums import WHOLE_SHARE, Postings
from wordmover._search.kernels.table import NO_ROW, ViewArrays
from wordmover._search.vocabulary import Vocabulary
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.forks import cached_property
from wordmover._transport.bags import Bags, counts_of, make_bags, vectors_of

_NO_CODES = Codes(np.empty((0, 0), np.int8), *np.empty((2, 0), np.float32))
_NO_FINE_CODES = np.empty((0, 0), np.int16)


class Segment:
    """The bags of some texts. Bag k belongs to the sorted serial numbers `members[member_starts[k]:...]`.

    A large segment has postings, and its words are those of the index's `shared` vocabulary. A small or
    contextual one has a vocabulary of its own. Bags are sorted by size, so the scan's inner loop has a length
    that the processor can predict. docs/format.md lists the arrays.
    """

    def __init__(self, arrays: Mapping[str, Array], shared: Vocabulary | None) -> None:
        self.arrays = arrays
        self.shared = shared
        self.is_large = "postings" in arrays
        self.vocabulary = shared if shared and self.is_large else Vocabulary(arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return Segment, (self.arrays, self.shared)

    @cached_property
    def bags(self) -> Bags:
        starts, words, counts = (self.arrays[name] for name in ("starts", "words", "counts"))
        by_word = self.vocabulary.words
        return make_bags(
            starts, words, counts, by_word.weights, by_word.scales, by_word.norms, vectors_of(by_word)
        )

    @cached_property
    def longest(self) -> int:
        return int(self.bags.starts[-1] - self.bags.starts[-2])

    @cached_property
    def lengths(self) -> Array:
        """How many words each bag has."""
        return np.add.reduceat(self.arrays["counts"], self.bags.starts[:-1], dtype=np.float32)

    @cached_property
    def shares(self) -> Array:
        """Each entry's share of its bag's mass. It is computed here for format 1, which does not store it."""
        return self.arrays["shares"] if "shares" in self.arrays else shares_of(self.bags)[1]

    @cached_property
    def postings(self) -> Postings:
        return Postings(self.arrays["posting_starts"], self.arrays["postings"])

    @cached_property
    def used_words(self) -> Array:
        if self.is_large:
            used = np.flatnonzero(np.diff(self.arrays["posting_starts"]))
        else:
            used = np.arange(len(self.vocabulary))
        return used.astype(np.uint32)

    @cached_property
    def shared_numbers(self) -> Ints:
        """The number of each of its words in the shared vocabulary, or −1."""
        if self.is_large:
            return np.arange(len(self.vocabulary))
        if self.shared is None:
            return np.full(len(self.vocabulary), -1)
        return np.array(list(map(self.shared.number_of, self.vocabulary.spellings())))


class View:
    """The texts of a segment that a search may return: the members that `allowed` marks, or all if None."""

    def __init__(self, segment: Segment, allowed: Array | None = None) -> None:
        self.segment, self.allowed = segment, allowed

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self.segment, self.allowed)

    @cached_property
    def members(self) -> Ints:
        members = self.segment.arrays["members"]
        return members if self.allowed is None else members[self.allowed]

    @cached_property
    def member_starts(self) -> Ints:
        starts = self.segment.arrays["member_starts"]
        return starts if self.allowed is None else np.concatenate([[0], self.allowed.cumsum()])[starts]

    @cached_property
    def copies(self) -> Array:
        """How many texts have each bag."""
        return np.diff(self.member_starts).astype(np.int32)

    @cached_property
    def corpus(self) -> ViewArrays:
        segment = self.segment
        totals = self.segment.arrays["totals"]
        words = self.segment.vocabulary
        codes, fine = (words.codes, words.fine_codes) if segment.is_large else (_NO_CODES, _NO_FINE_CODES)
        first_rough = len(fine) if segment.is_large else NO_ROW
        return ViewArrays(
            segment.bags, totals, self.copies, segment.shares, codes, fine, first_rough, words.norm_range
        )


def largest_first(views: Iterable[View]) -> list[View]:
    """Return the non-empty views, largest first, since it gives the tightest cutoffs for the others."""
    return sorted((view for view in views if len(view.members)), key=lambda view: -len(view.members))


def shares_of(bags: Bags) -> tuple[Floats, Array]:
    """Each bag's total mass, and each entry's share of it, rounded up to uint16."""
    mass = bags.weights[bags.words]
    mass *= counts_of(bags)
    totals = np.add.reduceat(mass, bags.starts[:-1])
    mass /= totals.repeat(np.diff(bags.starts))
    mass *= WHOLE_SHARE
    return totals, np.ceil(mass, out=mass).astype(np.uint16)
