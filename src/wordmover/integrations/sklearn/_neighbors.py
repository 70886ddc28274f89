"""What both estimators share: an index of the training texts, and its neighbours as full arrays."""

from collections.abc import Iterable, Sequence
from itertools import count, islice, pairwise
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from wordmover._index.index import Index
from wordmover._mover.mover import Mover, recipe_of
from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import positive_integer
from wordmover._text.texts import Text

Nearest = tuple[Sequence[float], Sequence[Any]]  # distances and positions, nearest first


class TextNeighbors(BaseEstimator):  # type: ignore[misc]
    mover: Mover | None
    n_neighbors: int

    def kneighbors(
        self, X: Iterable[Text] | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Return the distances and positions of each text's nearest training texts; ties keep their order.

        Without `X`, those of each training text, itself left out. With WRD and WMD, a text with no usable
        word is at `inf`.
        """
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        distances, positions = self._nearest(X, positive_integer("n_neighbors", k))
        return (self._capped(distances), positions) if return_distance else positions

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags

    def _capped(self, distances: Floats) -> Floats:
        """With a one-sided metric, a text that a search does not find is at 1, the greatest distance."""
        return np.minimum(distances, 1) if recipe_of(self.index_.mover).metric.filling else distances

    def _fit_index(self, texts: Iterable[Text]) -> None:
        positive_integer("n_neighbors", self.n_neighbors)
        index = Index.build(texts, self.mover)
        if not len(index):
            raise ValueError("There are no texts to fit on.")
        self.index_ = index
        self.n_samples_fit_ = len(index)

    def _nearest(self, texts: Iterable[Text] | None, k: int) -> tuple[Floats, Ints]:
        check_is_fitted(self)
        excludes_self = texts is None
        needed = k + 1 if excludes_self else k
        if needed > self.n_samples_fit_:
            raise ValueError(
                f"This needs {needed} training texts, not {self.n_samples_fit_}: lower n_neighbors."
            )
        rows = self._own_rows(k) if texts is None else self._rows(texts, k)
        distances = np.full((len(rows), k), np.inf)
        positions = np.empty((len(rows), k), np.int64)
        for row, (near, found) in enumerate(rows):
            distances[row, : len(found)] = near
            positions[row, : len(found)] = found
            if len(found) < k:
                # The texts that were not found tie at inf, so the first of them fill the row.
                taken = {*found, row} if excludes_self else set(found)
                others = (other for other in count() if other not in taken)
                positions[row, len(found) :] = list(islice(others, k - len(found)))
        return distances, positions

    def _rows(self, texts: Iterable[Text], k: int) -> list[Nearest]:
        found = self.index_.search_many(texts, k)
        return [([hit.distance for hit in hits], [hit.id for hit in hits]) for hits in found]

    def _own_rows(self, k: int) -> list[Nearest]:
        if not k:
            return [([], [])] * self.n_samples_fit_
        graph = self.index_.neighbors(k)
        return [(graph.data[start:stop], graph.indices[start:stop]) for start, stop in pairwise(graph.indptr)]
