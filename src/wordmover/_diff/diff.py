"""diff: what changed between two versions of a document."""

import math
import os
from dataclasses import dataclass, field
from typing import Any

from wordmover._diff.changes import Change, ChangeKind, Unchanged, summary
from wordmover._differences.by_sentence import counterparts, differences_of_each, part
from wordmover._documents.formats import read_document
from wordmover._mover.mover import Mover, recipe_of
from wordmover._pages.diff_page import diff_fragment, diff_page
from wordmover._pages.html_file import save_page
from wordmover._recipes.language_check import check_language
from wordmover._recipes.paired import paired
from wordmover._support.errors import LimitError
from wordmover._support.limits import CHARACTERS_IN_DIFF
from wordmover._text.sentences import line_finder, sentences


@dataclass(frozen=True, eq=False, repr=False)
class Diff:
    """The changes from one version of a document to another.

    Attributes:
        old, new: The two documents, which the changes' spans point into.
        changes: Each `Change`, in the order of the new document.
    """

    old: str
    new: str
    _parts: list[Change | Unchanged] = field(default_factory=list)

    @property
    def changes(self) -> list[Change]:
        return [each for each in self._parts if isinstance(each, Change)]

    @property
    def material(self) -> list[Change]:
        """The changes that may alter the meaning, the gravest kinds first."""
        return sorted((change for change in self.changes if change.material), key=Change._gravity)

    def to_dict(self) -> dict[str, Any]:
        """Return every change with its differences, ready for JSON. A distance that is not finite is None."""
        return {"changes": [change.to_dict() for change in self.changes]}

    def to_html(
        self, path: str | os.PathLike[str] | None = None, *, names: tuple[str, str] = ("old", "new")
    ) -> str:
        """Return a self-contained page with the versions side by side. `path` saves it, or raises OSError."""
        return save_page(diff_page(self.old, self.new, self._parts, names, str(self)), path)

    def _repr_html_(self) -> str:
        return diff_fragment(self.old, self.new, self._parts, ("old", "new"), str(self))

    def __str__(self) -> str:
        return summary(self.changes)

    def __repr__(self) -> str:
        return f"Diff({self})"


def diff(old: str | os.PathLike[str], new: str | os.PathLike[str], mover: Mover | None = None) -> Diff:
    """Return the `Diff` of two documents: which sentences changed, moved, came or went, and what differs.

    Each is a text, or the `Path` of a file.
    New line wrapping is no change. A sentence that was split, or several that were joined, are one change.

    Raises:
        LimitError: A document has more than 20,000,000 characters.

    >>> old = "Rent is due monthly. The tenant may sublet the flat."
    >>> (change,) = wm.diff(old, "Rent is due\\nmonthly. The tenant may not sublet the flat.").changes
    >>> [(each.kind, each.target) for each in change.differences]
    [('negation', 'not')]
    """
    if all(isinstance(each, str) and os.path.isfile(each) for each in (old, new)):  # noqa: PTH113, for a long text
        raise ValueError(
            f"{old!r} and {new!r} are the names of files. To compare those, give each as a Path."
        )
    old, new = (read_document(each) if isinstance(each, os.PathLike) else each for each in (old, new))
    for name, text in (("old", old), ("new", new)):
        if not isinstance(text, str):
            raise TypeError(f"{name} must be the document's text, as one str, not {type(text).__name__}.")
        if len(text) > CHARACTERS_IN_DIFF:
            raise LimitError(
                f"The {name} document is past the limit of {CHARACTERS_IN_DIFF:,} characters. "
                "Compare it chapter by chapter."
            )
    recipe = recipe_of(Mover() if mover is None else mover)
    check_language(recipe, [old, new], always=True)
    if recipe.needs_fit:
        recipe = recipe.fitted(
            [text[slice(*span)] for text in (old, new) for span in sentences(text)] or [""]
        )
    pairs = counterparts(recipe, old, new)
    edited = [pair for pair in pairs if pair.old and pair.new and not pair.is_equal]
    distances, _ = paired(
        recipe, [part(old, pair.old) for pair in edited], [part(new, pair.new) for pair in edited]
    )
    edits = zip(distances.tolist(), differences_of_each(recipe, old, new, edited), strict=True)
    parts: list[Change | Unchanged] = []
    line_in_old, line_in_new = line_finder(old), line_finder(new)
    for a, b, is_moved, is_equal in pairs:
        distance, found = (math.inf, []) if not (a and b) else (0.0, []) if is_equal else next(edits)
        if a and b and not (found or is_moved):
            parts.append(Unchanged(a, b))
            continue
        kind: ChangeKind = "added" if not a else "removed" if not b else "changed" if found else "moved"
        lines = a and line_in_old(a[0]), b and line_in_new(b[0])
        parts.append(
            Change(kind, part(old, a) or None, part(new, b) or None, a, b, distance, found, is_moved, *lines)
        )
    return Diff(old, new, parts)
