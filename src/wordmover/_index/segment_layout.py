"""Which segments a write leaves, merges and makes, and which of them share the index's vocabulary."""

from functools import partial

import numpy as np

from wordmover._index.snapshot import Snapshot, without
from wordmover._index.storage.catalog import FileEntry
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.terms import masses_of
from wordmover._search import tuning
from wordmover._search.building import MOST_BAGS, Builder, Piece, share
from wordmover._search.kernels.near_words import WORD_MASK
from wordmover._search.segment import View
from wordmover._search.vocabulary import Vocabulary
from wordmover._support.arrays import Ints

_MOST_TEXTS = MOST_BAGS // 4 * 3  # in a segment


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
        self._store, self._recipe, self._builder = snapshot.store, recipe, Builder()
        self._shared, self._vocabulary = (
            (None, None) if rewrites else (snapshot.shared, snapshot.state.vocabulary)
        )
        self._reweigh = partial(masses_of, recipe) if rewrites and not recipe.contextual else None
        views = snapshot.views
        if len(removing):
            removed = np.concatenate([snapshot.removed, removing])
            views = [without(view.segment, removed) for view in views]
        self._old = sorted(
            zip(snapshot.state.segments, views, strict=True), key=lambda pair: -_entries(pair[1])
        )
        self._new: list[tuple[FileEntry, bool]] = []  # each with whether it is shared
        self._texts = sum(len(view.members) for view in views)
        for entry, view in list(self._old):
            has_lost_half = 2 * len(view.members) <= len(view.segment.arrays["members"])
            # The first write to an index of format 1 is its migration.
            is_format_1 = "shares" not in view.segment.arrays
            if rewrites or has_lost_half or (is_format_1 and not recipe.contextual):
                self._take_in(entry, view)

    def add(self, piece: Piece) -> None:
        if self._fullness() >= 1:
            self._write()
        self._builder.add(piece)
        self._texts += len(piece.serials)

    def finish(self) -> tuple[list[FileEntry], FileEntry | None, Ints]:
        """The entries of the segments and of their vocabulary, and the removed texts that they still hold.

        The smallest segments join the new one while each is at most twice its size. So a text is rewritten a
        logarithmic number of times.
        """
        while self._old and not self._new:
            entry, view = self._old[-1]
            if _entries(view) > 2 * self._builder.entries or self._fullness(view) > 1:
                break
            self._take_in(entry, view)
        self._write()
        shared = [(entry, view.segment.is_large) for entry, view in self._old] + self._new
        marked = ((view.segment.arrays["members"], view.allowed) for _, view in self._old)
        held = [members[~allowed] for members, allowed in marked if allowed is not None]
        vocabulary = self._vocabulary if any(is_large for _, is_large in shared) else None
        return [entry for entry, _ in shared], vocabulary, np.concatenate([np.empty(0, np.int64), *held])

    def _take_in(self, entry: FileEntry, view: View) -> None:
        self._old.remove((entry, view))
        if self._fullness(view) > 1:
            self._write()
        self._builder.add(Piece.of(view))

    def _write(self) -> None:
        builder, self._builder = self._builder, Builder()
        if not builder.entries:
            return
        arrays = builder.finish(self._reweigh)
        is_large = self._should_share(len(arrays["words"]), len(arrays["weights"]))
        metric, cores = self._recipe.metric, self._recipe.cores
        if is_large and (grown := share(arrays, self._shared, metric, self._texts, cores)):
            self._vocabulary = self._store.keep(grown, "vocabulary")
            self._shared = Vocabulary(self._store.load(self._vocabulary))
        self._new.append((self._store.keep(arrays, "segment"), is_large))

    def _should_share(self, entries: int, words: int) -> bool:
        """Whether a segment should use the shared vocabulary. Only a large one is worth rewriting it for."""
        known = len(self._shared or ())
        is_large = entries >= max(self._tuning.shared_entries, known // 2) and known + words < WORD_MASK
        return is_large and self._may_share

    def _fullness(self, view: View | None = None) -> float:
        """How full the new segment is, or would be with this one's texts."""
        texts, entries, size = self._builder.texts, self._builder.entries, self._builder.vector_bytes
        if view:
            texts, entries = texts + len(view.members), entries + _entries(view)
            size += 0 if view.segment.is_large else view.segment.arrays["vectors"].nbytes
        tuned = self._tuning
        limit = tuned.segment_context_bytes if self._recipe.contextual else tuned.segment_vector_bytes
        return max(texts / _MOST_TEXTS, entries / tuned.segment_entries, size / limit)


def _entries(view: View) -> int:
    """Estimate the number of entries in a view's live texts, counting each copy of a bag."""
    return int(view.segment.arrays["starts"][-1]) * len(view.members) // len(view.segment.arrays["totals"])
