"""Completing the beginning of a word from an index's own words."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordmover._search.segment import View


class Completer:
    """It knows only the words of texts that the index still has."""

    def __init__(self, views: Sequence[View]) -> None:
        self._uses = Counter[str]()
        for view in views:
            bags, spellings = view.segment.bags, view.segment.vocabulary.spellings()
            uses = np.bincount(bags.words[(view.copies > 0).repeat(np.diff(bags.starts))])
            for word in np.flatnonzero(uses).tolist():
                self._uses[spellings[word].lower()] += uses.item(word)
        self._words = sorted(self._uses)

    def complete(self, beginning: str) -> str | None:
        """Return the commonest word that begins so; or None if there is none, or if it is a word itself."""
        beginning = beginning.lower()
        first, stop = (bisect_left(self._words, beginning + end) for end in ("", "\U0010ffff"))
        if beginning in self._uses:
            return None
        return max(self._words[first:stop], key=self._uses.__getitem__, default=None)
