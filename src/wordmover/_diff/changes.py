"""One change between two versions of a document."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from wordmover._differences.kinds import Difference
from wordmover._support.results import as_json
from wordmover._text.tokens import Span

ChangeKind = Literal["changed", "moved", "added", "removed"]


@dataclass(frozen=True)
class Change:
    """A sentence, heading, row or line of code that was changed, moved, added or removed.

    Sentences that were split or joined, or that moved together, are one change.

    Attributes:
        kind: "changed", "moved", "added" or "removed".
        old, new: Its text in each version, or None.
        old_span, new_span: Its `(start, end)` in each document, or None.
        distance: From the old text to the new one; `inf` if there is only one.
        differences: Each `Difference` between the two, with spans that point into `old` and `new`.
        moved: Whether it was moved. One that was both moved and edited has the kind "changed".
        old_line, new_line: The line on which it begins in each document, counted from 1, or None.
        old_page, new_page: The same for its page, in a PDF.
        old_section, new_section: The headings and lead-ins above it, as one string, or None.
        material: Whether it may alter the meaning, and its kind is not ignored.
        importance: A score for ranking changes, comparable between diffs. It is 0 if not `material`.
        note: Such as "split", "joined", "rewritten", "renumbered" or "whole section"; or "".
        repeats: The other occurrences of the same change, if this one is listed for all of them.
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
    old_page: int | None = None
    new_page: int | None = None
    old_section: str | None = None
    new_section: str | None = None
    material: bool = True
    importance: float = 0.0
    note: str = ""
    repeats: "list[Change]" = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """Return the change, ready for JSON. A distance that is not finite is None."""
        parts = {
            name: [each.to_dict() for each in getattr(self, name)] for name in ("differences", "repeats")
        }
        return dict(as_json(vars(self) | parts))


class Part(NamedTuple):
    """A changed or unchanged stretch of the two versions.

    The parts of a diff are in the order of the new version, and together cover every word of both.
    """

    old_span: Span | None
    new_span: Span | None
    change: Change | None  # None where nothing changed
    block_kind: str
    run: int  # shared by neighbouring parts that are shown together, such as the sentences of a new clause
