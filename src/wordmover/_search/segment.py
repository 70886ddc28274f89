"""A segment: the distinct bags of a run of texts, over their own vocabulary. It never changes."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from wordmover._search.kernels.cascade import Corpus
from wordmover._search.kernels.quantised import Quantised
from wordmover._support.arrays import Array, Ints
from wordmover._transport.bags import Bags, frozen, make_bags

BAG_ARRAYS = ("starts", "words", "counts", "weights", "scales", "vectors")


class Segment:
    """Texts are known by their serial numbers: bag k belongs to `members[member_starts[k]:...]`, rising.

    Bags are sorted by size, so the scan's inner loop has a length that the processor can predict.
    docs/index.md lists the arrays.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays

    def __reduce__(self) -> tuple[Any, ...]:
        return Segment, (self.arrays,)

    @cached_property
    def bags(self) -> Bags:
        return make_bags(*(self.arrays[name] for name in BAG_ARRAYS))

    @cached_property
    def longest(self) -> int:
        return int(self.bags.starts[-1] - self.bags.starts[-2])

    @cached_property
    def first_stages(self) -> dict[str, Array]:
        """The first stages that it can serve, each with the array that it reads."""
        if "centroids" in self.arrays:  # contextual vectors share no vocabulary to tabulate
            return {"wcd": frozen(self.arrays["centroids"])}
        return {"rwmd": frozen(np.arange(len(self.bags.weights)), np.uint32)}

    @cached_property
    def spellings(self) -> dict[str, int]:
        """Each word's number. Contextual vectors have no words."""
        words = json.loads(self.arrays["spellings"].tobytes())
        return dict(zip(words, range(len(words)), strict=True))

    def check_files(self) -> None:
        """Raise if what holds the arrays is no longer whole."""


class View:
    """The texts of a segment that may be hits: `allowed` marks them among its members, or all may."""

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
    def corpus(self) -> Corpus:
        codes, norms, totals = (frozen(self.segment.arrays[name]) for name in ("codes", "radii", "totals"))
        return Corpus(self.segment.bags, Quantised(codes, norms), totals, self.copies, max_norm(norms))


def max_norm(norms: Array) -> float:
    return float(norms.max(initial=1e-150))
