"""A task that is kept between lone queries. Setting one up is much of a quick search's time."""

from typing import Any

import numpy as np

from wordmover._search.kernels.entries import SHORT_QUERY
from wordmover._search.kernels.radii import NearWords
from wordmover._search.nearest import Ranking, rankings_of
from wordmover._search.scheduling import most_quick_words
from wordmover._search.segment import View
from wordmover._search.task import Queries, Search, Task, call_kernels
from wordmover._search.workspace import allocate_search
from wordmover._support.scratch import Borrowed
from wordmover._transport.metrics import Metric


class PreparedSearch:
    """The task of one short query, which is a bag over the shared vocabulary and is rewritten in place.

    It serves a view that has near words, and one thread at a time.
    """

    def __init__(self, view: View, metric: Metric, k: int | None) -> None:
        self.view, self.k, shared = view, k, view.segment.vocabulary
        self._most_words = min(SHORT_QUERY, most_quick_words([view], metric))
        bags = shared.words._replace(
            starts=np.array([0, SHORT_QUERY], np.int64),
            words=np.zeros(SHORT_QUERY, np.uint32),
            counts32=np.ones(SHORT_QUERY, np.float32),
        )
        near = NearWords(shared.lists, shared.lists, np.arange(len(shared.lists.floors)), shared.common)
        search = Search(Task([view], Queries(bags, near.rows), metric, k, np.array([np.inf]), near=near))
        self._setup = search.set_up(view, None)
        batch = self._setup.batch
        self._calls = list(search.calls(view, batch.pending))
        self._arrays: list[Any] = [each.data for each in (*bags[:3], batch.cutoffs, batch.pending)]

    def rank(self, words: list[str], cutoff: float) -> Ranking | None:
        """Return None if the query is too long, or if one of its words is not `listed`."""
        # Only words outside ASCII could earn a warning, which the usual path gives.
        if not (0 < len(distinct := set(words)) <= self._most_words and "".join(distinct).isascii()):
            return None
        keys = sorted(filter(None, map(self.view.segment.vocabulary.listed, distinct)))
        if len(keys) < len(distinct):
            return None
        own_starts, own_words, own_counts, cutoffs, pending = self._arrays
        own_starts[1], cutoffs[0], pending[0] = len(keys), cutoff, True
        for at, (_, _, word, number) in enumerate(keys):
            own_words[at], own_counts[at] = number, words.count(word)
        with Borrowed(allocate_search, *self._setup.sizes) as memory:
            near = call_kernels(self._setup, memory, self._calls)
        return rankings_of([(self.view, near)], 1, self.k)[0]
