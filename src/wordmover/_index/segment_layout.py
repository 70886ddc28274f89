"""Which segments a write keeps, merges and creates, and which of them share the index's vocabulary."""

from dataclasses import replace
from functools import partial

import numpy as np

from wordmover._index.snapshot import Snapshot, shared_vocabulary, without
from wordmover._index.storage.catalog import FileEntry, State
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import masses_of
from wordmover._search import tuning
from wordmover._search.building import MOST_BAGS, Arrays, Builder, Piece, share
from wordmover._search.kernels.near_words import WORD_MASK
from wordmover._search.segment import Segment, View
from wordmover._search.vocabulary import spelled
from wordmover._support.arrays import Ints
from wordmover._transport.bags import runs

_MOST_TEXTS = MOST_BAGS // 4 * 3  # texts in one segment, leaving room below the limit of its postings


class SegmentLayout:
    """The segments of the next state. Each is written when it is full, and is unused until the commit.

    With `rewrites`, no old segment or vocabulary is kept, and every word is weighed again by the recipe.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        recipe: Recipe,
        removing: Ints,
        queries: float = np.inf,
        rewrites: bool = False,
    ) -> None:
        self._tuning = tuning.active()
        self._may_share = queries >= self._tuning.shared_queries and not recipe.contextual
        self._store = snapshot.store
        self._recipe = recipe
        self._builder = Builder()
        self._shared = None if rewrites else snapshot.shared
        self._vocabulary = None if rewrites else snapshot.state.vocabulary
        self._spellings = None if rewrites else snapshot.state.spellings
        self._may_have_unused_words = len(removing) > 0 or self._spellings is None
        self._reweigh = partial(masses_of, recipe) if rewrites and not recipe.contextual else None
        views = snapshot.views
        if len(removing):
            removed = np.concatenate([snapshot.removed, removing])
            views = [without(view.segment, removed) for view in views]
        self._old = sorted(
            zip(snapshot.state.segments, views, strict=True), key=lambda pair: -_entries(pair[1])
        )
        self._new: list[tuple[FileEntry, View]] = []
        self._texts = sum(len(view.members) for view in views)
        for entry, view in list(self._old):
            has_lost_half = 2 * len(view.members) <= len(view.segment.arrays["members"])
            # The first write to an index of format 1 is its migration.
            is_format_1 = "shares" not in view.segment.arrays
            # A small segment has its own vocabulary, so only a rewrite erases the words of removed texts.
            spells_unused_words = not view.segment.is_large and len(_unused_words([view])) > 0
            if rewrites or has_lost_half or ((is_format_1 or spells_unused_words) and not recipe.contextual):
                self._merge(entry, view)

    def add(self, piece: Piece) -> None:
        if self._fullness() >= 1:
            self._write()
        self._builder.add(piece)
        self._texts += len(piece.serials)

    def finish(self, state: State) -> tuple[State, Ints]:
        """Return the new state, and the serials of the removed texts that its segments still hold.

        The smallest segments are merged into the new one while each is at most twice its size, so a text is
        rewritten only a logarithmic number of times.
        """
        while self._old and not self._new:
            entry, view = self._old[-1]
            if _entries(view) > 2 * self._builder.entries or self._fullness(view) > 1:
                break
            self._merge(entry, view)
        self._write()
        segments = [*self._old, *self._new]
        if large := [view for _, view in segments if view.segment.is_large]:
            self._forget_unused_words(large)
        else:
            self._vocabulary = self._spellings = None
        held = [
            view.segment.arrays["members"][~view.allowed] for _, view in self._old if view.allowed is not None
        ]
        entries = [entry for entry, _ in segments]
        state = replace(state, segments=entries, vocabulary=self._vocabulary, spellings=self._spellings)
        return state, np.concatenate([np.empty(0, np.int64), *held])

    def _forget_unused_words(self, large: list[View]) -> None:
        """Blank the spellings of the shared words that only removed texts had. Their numbers stay taken."""
        if not (self._shared and self._may_have_unused_words):
            return
        spellings = self._shared.spellings()
        unused = [word for word in _unused_words(large, len(spellings)).tolist() if spellings[word]]
        for word in unused:
            spellings[word] = ""
        if self._spellings is None:  # before format 4, the spellings are in the vocabulary's file
            self._keep_shared({**self._shared.arrays, "spellings": spelled(spellings)})
        elif unused:
            self._spellings = self._store.keep({"spellings": spelled(spellings)}, "spellings")

    def _keep_shared(self, arrays: Arrays) -> None:
        """Store the shared vocabulary. Its spellings get their own file, so removals rewrite no vectors."""
        self._spellings = self._store.keep({"spellings": arrays.pop("spellings")}, "spellings")
        self._vocabulary = self._store.keep(arrays, "vocabulary")
        self._shared = shared_vocabulary(
            [self._store.load(self._vocabulary), self._store.load(self._spellings)]
        )

    def _merge(self, entry: FileEntry, view: View) -> None:
        self._old.remove((entry, view))
        if self._fullness(view) > 1:
            self._write()
        self._builder.add(Piece.of(view))

    def _write(self) -> None:
        builder = self._builder
        self._builder = Builder()
        if not builder.entries:
            return
        arrays = builder.finish(self._reweigh)
        is_large = self._should_share(len(arrays["words"]), len(arrays["weights"]))
        recipe = self._recipe
        if is_large and (grown := share(arrays, self._shared, recipe.metric, self._texts, recipe.cores)):
            self._keep_shared(grown)
        entry = self._store.keep(arrays, "segment")
        self._new.append((entry, View(Segment(self._store.load(entry), self._shared))))

    def _should_share(self, entries: int, words: int) -> bool:
        """Whether a segment is large enough to justify adding its words to the shared vocabulary."""
        known = len(self._shared or ())
        is_large = entries >= max(self._tuning.shared_entries, known // 2) and known + words < WORD_MASK
        return is_large and self._may_share

    def _fullness(self, view: View | None = None) -> float:
        """Return the share of the new segment's capacity that is used, counting `view`'s texts if given."""
        texts = self._builder.texts
        entries = self._builder.entries
        size = self._builder.vector_bytes
        if view:
            texts += len(view.members)
            entries += _entries(view)
            if not view.segment.is_large:
                size += view.segment.arrays["vectors"].nbytes
        tuned = self._tuning
        limit = tuned.segment_context_bytes if self._recipe.contextual else tuned.segment_vector_bytes
        return max(texts / _MOST_TEXTS, entries / tuned.segment_entries, size / limit)


def _entries(view: View) -> int:
    """Estimate the number of entries in a view's live texts, counting each copy of a bag."""
    return int(view.segment.arrays["starts"][-1]) * len(view.members) // len(view.segment.arrays["totals"])


def _unused_words(views: list[View], count: int | None = None) -> Ints:
    """Return the numbers of the words that no live text in the views uses.

    `count` is the size of their vocabulary, if it is the shared one.
    """
    if count is None and all(view.allowed is None for view in views):
        return np.empty(0, np.int64)
    uses = np.zeros(count or len(views[0].segment.vocabulary), np.int64)
    for view in views:
        arrays = view.segment.arrays
        if view.segment.is_large:
            own = np.diff(arrays["posting_starts"])[:-1]
        else:
            own = np.bincount(arrays["words"])
        uses[: len(own)] += own
        if view.allowed is not None:
            _, entries = runs(arrays["starts"], np.flatnonzero(view.copies == 0))
            uses -= np.bincount(arrays["words"][entries], minlength=len(uses))
    return np.flatnonzero(uses == 0)
