"""Completing the beginning of a word from an index's own words."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordmover._search.segment import View


class Completer:
    """Completes prefixes from the words of the index's texts, leaving out removed texts."""

    def __init__(self, views: Sequence[View]) -> None:
        self._uses = Counter[str]()
        for view in views:
            bags = view.segment.bags
            spellings = view.segment.vocabulary.spellings()
            is_live = (view.copies > 0).repeat(np.diff(bags.starts))
            uses = np.bincount(bags.words[is_live])
            for word in np.flatnonzero(uses).tolist():
                self._uses[spellings[word].lower()] += uses.item(word)
        self._words = sorted(self._uses)

    def complete(self, beginning: str) -> str | None:
        """Return the commonest word with this prefix, or None if there is none or the prefix is a word."""
        beginning = beginning.lower()
        first = bisect_left(self._words, beginning)
        stop = bisect_left(self._words, beginning + "\U0010ffff")
        if beginning in self._uses:
            return None
        return max(self._words[first:stop], key=self._uses.__getitem__, default=None)
