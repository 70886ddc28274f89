"""The changes between two versions of a document."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from wordmover._differences.kinds import KINDS, Difference
from wordmover._support.wording import counted
from wordmover._text.tokens import Span

ChangeKind = Literal["changed", "moved", "added", "removed"]


@dataclass(frozen=True)
class Change:
    """A sentence that changed, moved, came or went. Sentences that were split or joined are one change.

    Attributes:
        kind: "changed", "moved", "added" or "removed".
        old, new: The sentence in each version, or None.
        old_span, new_span: Its `(start, end)` in each document, or None.
        distance: From the old sentence to the new one; `inf` if there is only one.
        differences: Each `Difference` between the two, with spans that point into `old` and `new`.
        moved: Whether it stands elsewhere. A sentence that was moved and edited has the kind "changed".
        old_line, new_line: The line on which it begins in each document, counted from 1, or None.
    """

    kind: ChangeKind
    old: str | None
    new: str | None
    old_span: Span | None
    new_span: Span | None
    distance: float
    differences: list[Difference]
    moved: bool
    old_line: int | None
    new_line: int | None

    @property
    def material(self) -> bool:
        """Whether it is more than a move or a change of form.

        No threshold on the distance limits the words that come and go in a diff, so they count too.
        """
        if self.kind in ("added", "removed"):
            return any(map(str.isalnum, text := self.old or self.new or "")) or not text.isascii()
        return any(each.kind != "form" for each in self.differences)

    def to_dict(self) -> dict[str, Any]:
        """Return the change, ready for JSON. A distance that is not finite is None."""
        return vars(self) | {
            "old_span": self.old_span and list(self.old_span),
            "new_span": self.new_span and list(self.new_span),
            "distance": self.distance if math.isfinite(self.distance) else None,
            "differences": [each.to_dict() for each in self.differences],
            "material": self.material,
        }

    def _gravity(self) -> float:
        """The place of its gravest kind of difference. A whole sentence ranks just above single words."""
        return min(
            (KINDS.index(each.kind) for each in self.differences), default=KINDS.index("missing") - 0.5
        )


class Unchanged(NamedTuple):
    old_span: Span
    new_span: Span


def summary(changes: Sequence[Change]) -> str:
    if not changes:
        return "No sentence has changed."
    counts = Counter(change.kind for change in changes)
    kinds = ", ".join(f"{counts[kind]:,} {kind}" for kind in get_args(ChangeKind) if counts[kind])
    material = sum(change.material for change in changes)
    verb = "is" if material == 1 else "are"
    return f"{counted(len(changes), 'change')} ({kinds}), of which {material:,} {verb} material."
