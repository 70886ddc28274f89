"""diff: what changed between two versions of a document."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from wordmover._diff.changes import Change, Part
from wordmover._diff.comparing import Comparison
from wordmover._diff.entries import by_importance, joined_runs, summary, with_repeats
from wordmover._diff.units import Version
from wordmover._differences.kinds import ignored_kinds
from wordmover._documents.document import Document
from wordmover._documents.formats import read_document
from wordmover._documents.plain import read_text
from wordmover._mover.mover import Mover, recipe_of
from wordmover._pages.diff_page import diff_fragment, diff_page
from wordmover._pages.html_file import save_page
from wordmover._recipes.language_check import check_language
from wordmover._support.errors import LimitError
from wordmover._support.forks import cached_property
from wordmover._support.limits import CHARACTERS_IN_DIFF


@dataclass(frozen=True, eq=False, repr=False)
class Diff:
    """The changes from one version of a document to another.

    Attributes:
        old, new: The two documents, which the changes' spans point into.
        unread: A sentence for each part of either file that could not be read, and so was not compared.
    """

    old: str
    new: str
    unread: list[str]
    _parts: list[Part]
    _recipe: dict[str, Any]

    @cached_property
    def changes(self) -> list[Change]:
        """Each `Change`, in the order of the new document.

        All renumbered labels are listed as one change, with the later ones as its `repeats`.
        """
        every = [part.change for part in self._parts if part.change]
        renumbered = [change for change in every if change.note == "renumbered"]
        return [
            with_repeats(renumbered)[0] if change.note == "renumbered" else change
            for change in every
            if change.note != "renumbered" or change is renumbered[0]
        ]

    @cached_property
    def material(self) -> list[Change]:
        """The changes that may alter the meaning, the most important first.

        A replacement that was made in several places is listed once, with the others as its `repeats`.
        """
        return by_importance(with_repeats(change for change in self.changes if change.material))

    def to_dict(self) -> dict[str, Any]:
        """Return what `wordmover diff --json` prints: every change, and what was `unread`."""
        changes = [change.to_dict() for change in self.changes]
        return {"changes": changes, "unread": self.unread, "recipe": self._recipe}

    def to_html(
        self, path: str | os.PathLike[str] | None = None, *, names: tuple[str, str] = ("old", "new")
    ) -> str:
        """Return a self-contained page with the versions side by side. `path` saves it, or raises OSError."""
        return save_page(diff_page(self, names), path)

    @cached_property
    def _shown_parts(self) -> list[Part]:
        return list(joined_runs(self._parts, self.old, self.new))

    @cached_property
    def _entries(self) -> list[Change]:
        """What the command and the page list, the most important first."""
        return by_importance(with_repeats(part.change for part in self._shown_parts if part.change))

    def _repr_html_(self) -> str:
        return diff_fragment(self, ("old", "new"))

    def __str__(self) -> str:
        return summary(self._entries, self.unread)

    def __repr__(self) -> str:
        return f"Diff({self})"


def diff(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    mover: Mover | None = None,
    *,
    ignore: str | Iterable[str] = (),
) -> Diff:
    """Return the `Diff` of two documents: what was changed, moved, added or removed, and in which section.

    Each is a text, or the `Path` of a file. Every difference except in white space is part of a change.

    Args:
        ignore: The kinds of difference that are not material, such as "link", "grammar" or "moved".

    Raises:
        LimitError: A document has more than 20,000,000 characters.

    >>> old = "Rent is due monthly. The tenant may sublet the flat."
    >>> (change,) = wm.diff(old, "Rent is due\\nmonthly. The tenant may not sublet the flat.").changes
    >>> [(each.kind, each.target) for each in change.differences]
    [('negation', 'not')]
    """
    ignored = ignored_kinds(ignore, also=("moved", "removed"))
    # Path.is_file may raise an error for a text that is too long to be a file name.
    if all(isinstance(each, str) and os.path.isfile(each) for each in (old, new)):  # noqa: PTH113
        raise ValueError(
            f"{old!r} and {new!r} are the names of files. To compare those, give each as a Path."
        )
    first = _as_document(old, "old")
    second = _as_document(new, "new")
    recipe = recipe_of(Mover() if mover is None else mover)
    check_language(recipe, [first, second], always=True)
    versions = Version(first), Version(second)
    if recipe.needs_fit:
        recipe = recipe.fitted([each.text for version in versions for each in version.sentences] or [""])
    parts = Comparison(recipe, *versions, ignored).parts()
    return Diff(str(first), str(second), [*first.unread, *second.unread], parts, recipe.summary())


def _as_document(given: object, name: str) -> Document:
    text = read_document(given) if isinstance(given, os.PathLike) else given
    if not isinstance(text, str):
        raise TypeError(f"{name} must be the document's text, as one str, not {type(text).__name__}.")
    if len(text) > CHARACTERS_IN_DIFF:
        raise LimitError(
            f"The {name} document is past the limit of {CHARACTERS_IN_DIFF:,} characters. "
            "Compare it chapter by chapter."
        )
    return text if isinstance(text, Document) else read_text(text)
