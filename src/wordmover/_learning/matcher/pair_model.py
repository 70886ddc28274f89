"""The matcher's model: the mean log odds of a logistic regression and of boosted trees.

The regression does better with few labels, and the trees with many. scikit-learn fits both. They are kept as
plain arrays, which need no pickle and say what each feature added.
"""

from typing import NamedTuple, Self

import numpy as np

from wordmover._learning.estimator import from_sklearn
from wordmover._support.arrays import Floats, Ints

# These were chosen on the training and validation parts of Abt-Buy, Walmart-Amazon and DBLP-ACM.
_TREES = {"n_estimators": 200, "learning_rate": 0.08, "max_depth": 5, "min_samples_leaf": 5}
_SAMPLING = {"max_features": "sqrt", "subsample": 0.8, "random_state": 0}
_LEAST_SPREAD = 0.1  # so that a feature that hardly varied in the examples is not magnified


class PairModel(NamedTuple):
    base: Floats  # one number: the log odds of an average pair
    means: Floats
    slopes: Floats
    roots: Ints
    # For each node of the trees. A leaf is its own child.
    children: Ints  # nodes × 2
    features: Ints
    thresholds: Floats
    values: Floats

    @classmethod
    def fit(cls, rows: Floats, labels: Ints) -> Self:
        means, spreads = rows.mean(axis=0), rows.std(axis=0) + _LEAST_SPREAD
        linear = from_sklearn("linear_model").LogisticRegression(max_iter=2000)
        linear.fit((rows - means) / spreads, labels)
        boosted = from_sklearn("ensemble").GradientBoostingClassifier(**_TREES, **_SAMPLING).fit(rows, labels)
        trees = [each.tree_ for each in boosted.estimators_[:, 0]]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        parts = []
        for root, tree in zip(roots, trees, strict=True):
            children = np.column_stack([tree.children_left, tree.children_right])
            values = tree.value.ravel() * boosted.learning_rate / 2
            sizes = tree.weighted_n_node_samples
            # Boosting sets only the leaves' values, so each inner node gets its children's weighted mean.
            for node in np.flatnonzero(children[:, 0] >= 0)[::-1]:
                values[node] = values[children[node]] @ sizes[children[node]] / sizes[node]
            children = np.where(children < 0, np.arange(len(children))[:, None], children)
            parts.append((root + children, tree.feature.clip(0), tree.threshold, values))
        children, features, thresholds, values = map(np.concatenate, zip(*parts, strict=True))
        prior = np.log(labels.mean() / (1 - labels.mean()))
        base = (linear.intercept_ + prior) / 2 + values[roots].sum()
        return cls(base, means, linear.coef_[0] / spreads / 2, roots, children, features, thresholds, values)

    def shares(self, rows: Floats) -> Floats:
        """Return what each feature adds to the log odds `base`.

        In a tree, the change of value at each split is credited to the feature that the split tests.
        """
        shares = (rows - self.means) * self.slopes
        single = rows.astype(np.float32)  # scikit-learn's trees compare in single precision
        nodes = np.tile(self.roots, (len(rows), 1))
        owners = np.arange(len(rows))[:, None]
        while (self.children[nodes, 0] != nodes).any():
            features = self.features[nodes]
            goes_right = single[owners, features] > self.thresholds[nodes]
            below = self.children[nodes, goes_right.astype(np.int64)]
            cells = owners * rows.shape[1] + features
            steps = self.values[below] - self.values[nodes]
            shares += np.bincount(cells.ravel(), steps.ravel(), rows.size).reshape(rows.shape)
            nodes = below
        return shares
