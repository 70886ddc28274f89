"""Labelling texts by a vote of their nearest neighbours."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from wordmover._mover.mover import Mover
from wordmover._support.arrays import Array, Floats
from wordmover._support.errors import bad_option
from wordmover._text.texts import Text, as_many
from wordmover.integrations.sklearn._neighbors import TextNeighbors


class WordMoverClassifier(ClassifierMixin, TextNeighbors):  # type: ignore[misc]
    """`KNeighborsClassifier` for texts.

    Args:
        mover: The recipe; `Mover()` by default. IDF is fitted on the training texts.
        weights: "uniform", or "distance" to weigh each vote by the inverse of its distance.
        max_distance: Reject a text whose nearest neighbour is farther than this. It needs `outlier_label`.
        outlier_label: The label of a rejected text, and of one with no usable word. None and
            "most_frequent" mean the commonest class.
    """

    def __init__(
        self,
        mover: Mover | None = None,
        *,
        n_neighbors: int = 5,
        weights: Literal["uniform", "distance"] = "uniform",
        max_distance: float | None = None,
        outlier_label: Any = None,
    ) -> None:
        self.mover, self.n_neighbors, self.weights = mover, n_neighbors, weights
        self.max_distance, self.outlier_label = max_distance, outlier_label

    def fit(self, X: Iterable[Text], y: ArrayLike) -> Self:
        """Index the training texts, with one label each, and return self. Bad input raises ValueError."""
        self._check_options()
        texts = list(as_many(X, "X"))
        labels = column_or_1d(list(as_many(y, "y")), warn=True)  # type: ignore[arg-type]
        if len(texts) != len(labels):
            raise ValueError(f"There are {len(texts):,} texts but {len(labels):,} labels.")
        check_classification_targets(labels)
        self._fit_index(texts)
        self.classes_, self._codes = np.unique(labels, return_inverse=True)
        return self

    def predict(self, X: Iterable[Text]) -> Array:
        """Return the class with the most votes, or `outlier_label`. A tie goes to the first class."""
        votes = self._votes(X)
        labels = self.classes_[votes.argmax(axis=1)]
        outlier = self._outlier()
        # If only one of the two is a string, NumPy would convert the numbers to strings too.
        if isinstance(outlier, str) != (labels.dtype.kind == "U"):
            labels = labels.astype(object)
        return np.asarray(np.where(votes.any(axis=1), labels, outlier))

    def predict_proba(self, X: Iterable[Text]) -> Floats:
        """Return each class's share of the votes.

        A rejected text has 1 for `outlier_label` if that is one of the classes, and 0 for every other class.
        Without an `outlier_label`, a text with no usable word has the classes' frequencies.
        """
        votes = self._votes(X)
        outlier = self._outlier()
        votes[~votes.any(axis=1)] = [label == outlier for label in self.classes_.tolist()]
        totals = votes.sum(axis=1, keepdims=True)
        np.divide(votes, totals, out=votes, where=totals > 0)
        return votes

    def _check_options(self) -> None:
        if self.weights not in ("uniform", "distance"):
            raise bad_option("weights", '"uniform" or "distance"', self.weights)
        if self.max_distance is None:
            return
        if not isinstance(self.max_distance, Real) or not self.max_distance >= 0:
            raise bad_option("max_distance", "None, or a number that is not negative", self.max_distance)
        if self.outlier_label is None:
            raise ValueError("max_distance rejects texts, so it needs an outlier_label to give them.")

    def _outlier(self) -> Any:
        if self.outlier_label in (None, "most_frequent"):
            return self.classes_[np.bincount(self._codes).argmax()]
        return self.outlier_label

    def _votes(self, texts: Iterable[Text]) -> Floats:
        """One row for each text and one column for each class. A rejected text has no vote."""
        distances, positions = self._nearest(as_many(texts, "X"), self.n_neighbors)
        weights = np.isfinite(distances).astype(np.float64)
        if self.weights == "distance":  # exact matches, where there are any, outvote all others
            exact = distances[:, :1] == 0
            weights = np.divide(1, distances, out=(distances == 0).astype(np.float64), where=~exact)
        if self.max_distance is not None:
            weights[distances[:, 0] > self.max_distance] = 0
        votes = np.zeros((len(weights), len(self.classes_)))
        np.add.at(votes, (np.arange(len(weights))[:, None], self._codes[positions]), weights)
        if self.outlier_label in (None, "most_frequent"):
            votes[np.isinf(distances[:, 0])] = np.bincount(self._codes)
        return votes
