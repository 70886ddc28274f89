"""Whether a clause's new label is only a renumbering."""

import re
from collections.abc import Iterable

from wordmover._diff.units import Version
from wordmover._documents.labels import positions_of, style_of
from wordmover._support.forks import cached_property
from wordmover._text.word_lists import word_lists


class Numbering:
    """The labels of one version."""

    def __init__(self, version: Version, language: str) -> None:
        self._version = version
        self._references = word_lists(language).references

    def is_in_sequence(self, label: str) -> bool:
        """Whether a label starts a list, or the previous or next label exists. "1.5" may be an amount."""
        for *outer, last in positions_of(label):
            neighbours = {(style_of(label), (*outer, last + step)) for step in (-1, 1)}
            if last == 1 or neighbours & self._labels:
                return True
        return False

    def referred_labels(self, units: Iterable[int]) -> set[str]:
        """Return the labels that the words of these units refer to, as "see clause 7" does."""
        if not self._references:
            return set()
        reference = re.compile(rf"(?i)(?<!\w)(?:{'|'.join(self._references)})s? ?(\d+(?:\.\d+)*|\(\w+\))")
        return {bare(label) for at in units for label in reference.findall(self._version.sentences[at].text)}

    @cached_property
    def _labels(self) -> set[tuple[str, tuple[int, ...]]]:
        labels = {block.label for block in self._version.document.blocks}
        return {(style_of(label), position) for label in labels for position in positions_of(label)}


def bare(label: str) -> str:
    """Return a label as a reference writes it: "7" for "7." and for "Article 7"."""
    return label.split()[-1].strip("().:")
