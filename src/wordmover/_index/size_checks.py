"""Refusing a job before it starts if one of its pairs of texts is too large to solve."""

from collections.abc import Sequence

import numpy as np

from wordmover._index.snapshot import Snapshot
from wordmover._search.segment import View
from wordmover._support import limits
from wordmover._support.errors import LimitError
from wordmover._transport.bags import Bags


def check_queries(
    snapshot: Snapshot, views: Sequence[View], queries: Bags, places: Sequence[int] | None
) -> None:
    """Raise LimitError if the longest query and the longest text are too large to compare.

    `places` are the queries' positions in the caller's list, for the message, or None for a single query.
    """
    if all(len(queries.words) * view.segment.longest <= limits.PROBLEM_CELLS for view in views):
        return
    sizes = np.diff(queries.starts)
    name = "The query" if places is None else f"Query {places[int(sizes.argmax())]:,} (counted from 0)"
    if texts := _longest(views):
        _check(snapshot, name, int(sizes.max()), *texts[0])


def check_pairs(snapshot: Snapshot, compares_copies: bool = False) -> None:
    """Raise LimitError if the two longest texts are too large to compare.

    Two texts with the same bag of words count as a pair only with `compares_copies`.
    """
    texts = _longest(snapshot.views, 2 if compares_copies else 1)
    if len(texts) > 1:
        size, serial = texts[0]
        _check(snapshot, f"The text with id {snapshot.records([serial])[0].id!r}", size, *texts[1])


def _longest(views: Sequence[View], copies: int = 1) -> list[tuple[int, int]]:
    """Return `(size, serial)` for up to `copies` texts of each view's two longest bags, longest first."""
    found = []
    for view in views:
        starts = view.segment.bags.starts
        for bag in np.flatnonzero(view.copies)[-2:]:
            serials = view.members[view.member_starts[bag] : view.member_starts[bag + 1]][:copies]
            found += [(int(starts[bag + 1] - starts[bag]), serial) for serial in serials.tolist()]
    return sorted(found, reverse=True)


def _check(snapshot: Snapshot, name: str, size: int, other_size: int, serial: int) -> None:
    if size * other_size > limits.PROBLEM_CELLS:
        (other,) = snapshot.records([serial])
        raise LimitError(
            f"{name} has {size:,} distinct words, and the text with id {other.id!r} has {other_size:,}. "
            f"Comparing them is past the limit of {limits.PROBLEM_CELLS:,} pairs of words. "
            "Split one of them into passages, or remove it."
        )
