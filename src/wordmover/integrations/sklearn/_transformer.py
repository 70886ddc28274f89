"""From texts to a sparse graph of neighbours."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from wordmover._mover.mover import Mover, recipe_of
from wordmover._support.arrays import Floats, Ints
from wordmover._support.errors import bad_option
from wordmover._text.texts import Text, as_many
from wordmover.integrations.sklearn._neighbors import TextNeighbors

# This stands in for inf, since scikit-learn accepts neither inf nor rows with too few neighbours.
# It exceeds any real distance, and t-SNE can still square it in float32.
_FAR = 1e9


class WordMoverTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TextNeighbors):  # type: ignore[misc]
    """`KNeighborsTransformer` for texts: it makes the graph that `metric="precomputed"` estimators take.

    Each row of the CSR matrix holds a text's nearest training texts, nearest first, zeros included.
    With WRD and WMD, where a text has no usable word, 1e9 stands for its infinite distances.

    Args:
        mover: The recipe; `Mover()` by default. IDF is fitted on the training texts.
        mode: "distance" gives `n_neighbors + 1` distances a row, since a training text finds itself.
            "connectivity" gives `n_neighbors` ones, and 0 in place of a link of infinite length.
    """

    def __init__(
        self,
        mover: Mover | None = None,
        *,
        n_neighbors: int = 5,
        mode: Literal["distance", "connectivity"] = "distance",
    ) -> None:
        self.mover, self.n_neighbors, self.mode = mover, n_neighbors, mode

    def fit(self, X: Iterable[Text], y: object = None) -> Self:
        """Index the training texts, and return self. Bad options raise ValueError."""
        if self.mode not in ("distance", "connectivity"):
            raise bad_option("mode", '"distance" or "connectivity"', self.mode)
        self._fit_index(X)
        self._n_features_out = self.n_samples_fit_
        return self

    def transform(self, X: Iterable[Text]) -> Any:
        """Return one row for each text, and one column for each training text."""
        return self._graph(*self._nearest(as_many(X, "X"), self._width))

    def fit_transform(self, X: Iterable[Text], y: object = None) -> Any:
        """Return the graph among the training texts. Each row starts with its own text, at distance 0."""
        if self.mover is not None:
            recipe_of(self.mover).metric.require_symmetry("A graph among the training texts")
        distances, positions = self.fit(X)._nearest(None, self._width - 1)
        own = np.arange(len(positions))
        return self._graph(np.insert(distances, 0, 0, axis=1), np.column_stack([own, positions]))

    @property
    def _width(self) -> int:
        return self.n_neighbors + 1 if self.mode == "distance" else self.n_neighbors

    def _graph(self, distances: Floats, positions: Ints) -> Any:
        if self.mode == "distance":
            values = np.minimum(self._capped(distances), _FAR)
        else:
            values = np.isfinite(distances).astype(np.float64)
        starts = np.arange(len(values) + 1) * self._width
        return csr_matrix((values.ravel(), positions.ravel(), starts), (len(values), self.n_samples_fit_))
