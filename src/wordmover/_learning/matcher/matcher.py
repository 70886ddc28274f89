"""Matcher: the probability that two rows are the same thing, learned from labelled pairs."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from wordmover._index.as_table import InputTable
from wordmover._index.index import Index
from wordmover._learning.estimator import Estimator
from wordmover._learning.labels import warn_of_contradictions
from wordmover._learning.matcher import examples
from wordmover._learning.matcher.columns import ComparedColumns, cells_of
from wordmover._learning.matcher.examples import Examples
from wordmover._learning.matcher.features import ComparedCells, pair_features
from wordmover._learning.matcher.pair_model import PairModel
from wordmover._matching.ground_truth import labelled_places
from wordmover._matching.table_pair import BlockColumns, open_both
from wordmover._mover.mover import Mover, recipe_of
from wordmover._recipes.language_check import check_language
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.ids import ColumnNames
from wordmover._tables.column_names import find_column
from wordmover._tables.corpus import Corpus
from wordmover._tables.opening import TableLike

_NAMED_COLUMNS = 3


class Verdict(NamedTuple):
    """What `Matcher.explain` returns for one pair.

    Attributes:
        probability: That the two rows are a match.
        columns: What each column adds to the log odds of an average pair, the most decisive first.
    """

    probability: float
    columns: dict[str, float]

    def _brief(self) -> str:
        """Return the most decisive columns on one line, as in "name +4.2, price -0.8"."""
        return ", ".join(
            f"{name} {share:+.1f}" for name, share in list(self.columns.items())[:_NAMED_COLUMNS]
        )


class Matcher(Estimator):
    """Learns which pairs of rows are the same thing, for `join(matcher=...)` or for pairs of your own.

    It compares each column by meaning, spelling, codes and numbers. `fit` needs the `sklearn` extra. A
    table is a pandas, Polars or Arrow table, a path, or a list of dicts or of texts.
    Its methods take two tables, so scikit-learn's `cross_val_score` cannot call it. Use `learn` to
    cross-validate it.

    Args:
        mover: Its model, weights and spelling compare the words; by default those of `Mover.for_matching()`.
        compare: The columns, or a mapping from left to right ones. By default they are the columns of texts
            and all others that both tables have, except the ids.

    Attributes:
        columns_: The right column that each left one is compared with. Other columns are ignored.
        on_, right_on_: The columns by which `join` looks for candidates, unless it is given others.
        mover_: The recipe, as it was fitted.

    >>> ours = ["Sony SBV40S speaker", "Sony SBV41S speaker", "Bose AM53 speaker"]
    >>> theirs = ["SONY SB-V40S", "SONY SB-V41S", "BOSE AM-53"]
    >>> matcher = wm.Matcher().fit(ours, theirs, [1, 1, 1])
    >>> matcher.predict(["Sony KDL32M TV"] * 2, ["SONY KDL-32M", "SONY KDL-46M"]).tolist()
    [1, 0]
    """

    _KIND = "matcher"
    classes_ = np.array([0, 1])

    def __init__(self, mover: Mover | None = None, *, compare: ComparedColumns = None) -> None:
        self.mover, self.compare = mover, compare

    def fit(self, left: Any, right: Any, labels: Iterable[Any]) -> Self:
        """Learn from pairs, and return self. Row i of the two tables is a pair, labelled 1 or 0.

        If all are 1, wrong pairs are taken from a join of these rows. Raises ValueError if none is 1, or if a
        label is missing. Contradictory labels earn a warning.
        """
        sides = examples.open_rows(left), examples.open_rows(right)
        mover = self._given_mover()
        self._learn(examples.of_pairs(*sides, labels, self.compare, mover), mover)
        return self

    def fit_join(
        self,
        left: TableLike,
        right: TableLike | Index,
        pairs: Any,
        on: ColumnNames = None,
        *,
        right_on: ColumnNames = None,
        id: str | None = None,
        right_id: str | None = None,
        block: BlockColumns = None,
    ) -> Self:
        """Learn from two whole tables and some pairs of their ids, and return self. Prefer it for a `join`.

        `pairs` is a list of true pairs, or a table of them such as a saved review, or several tables of which
        the later ones win. Where a left row has a true pair, its other candidates count as wrong. For
        `group`, give one table twice. The options are those of `join`.
        """
        with ExitStack() as stack:
            self._fit_join(*open_both(stack, left, right, on, right_on, id, right_id), pairs, block)
        return self

    def predict(self, left: Any, right: Any) -> Ints:
        """Return 1 for each pair that is more likely a match than not, and otherwise 0."""
        return (self.predict_proba(left, right)[:, 1] >= 0.5).astype(np.int64)

    def predict_proba(self, left: Any, right: Any) -> Floats:
        """Return a row for each pair, with the probabilities of 0 and of 1. An empty row matches nothing."""
        probabilities = self._judge_pairs(left, right)[0]
        return np.column_stack([1 - probabilities, probabilities])

    def explain(self, left: Any, right: Any) -> list[Verdict]:
        """Return a `Verdict` for each pair."""
        return list(map(self._verdict, *self._judge_pairs(left, right)))

    @staticmethod
    def _default_mover(**options: Any) -> Mover:
        return Mover.for_matching(**options)

    def _fit_join(
        self, left: InputTable, right: InputTable, pairs: Any, block: BlockColumns
    ) -> tuple[Examples, Floats]:
        mover = self._given_mover()
        if examples.are_one_table(left, right):
            labelled = labelled_places(pairs, left, left)
            given = examples.of_one_table(left, labelled, self.compare, block, mover)
        else:
            labelled = labelled_places(pairs, left, right)
            given = examples.of_join(left, right, labelled, self.compare, block, mover)
        return given, self._learn(given, mover)

    def _learn(self, given: Examples, mover: Mover) -> Floats:
        """Fit the model to the examples, and return their features."""
        if not given.labels.any():
            raise ValueError("None of the pairs is labelled as a match. Give some that are.")
        if given.labels.all():
            raise ValueError(
                "The tables have no wrong pair to learn from. Give more rows, or pairs labelled 0."
            )
        warn_of_contradictions(list(zip(given.left, given.right, strict=True)), given.labels, "pair")
        texts = sorted(map(" ".join, given.rows))
        check_language(recipe_of(mover), texts)
        mover = mover.fit(texts) if recipe_of(mover).needs_fit else mover
        features = np.concatenate(list(pair_features(recipe_of(mover), given.left, given.right)))
        features = features.reshape(len(features), -1)
        self._model = PairModel.fit(features, given.labels)
        self.mover_ = mover
        self.columns_ = given.columns
        self.on_, self.right_on_ = given.texts
        return features

    def _judge_pairs(self, left: Any, right: Any) -> tuple[Floats, Floats]:
        self._check_fitted()
        own, other = examples.open_rows(left), examples.open_rows(right)
        examples.check_aligned(own, other)
        return self._judge(*self._cells(own, other, range(len(own)), range(len(own))))

    def _cells(
        self, left: InputTable, right: InputTable, rows: Sequence[int], places: Sequence[int]
    ) -> tuple[list[ComparedCells], list[ComparedCells]]:
        def names(side: InputTable, learned: list[str], texts: list[str]) -> list[str]:
            """Return this side's names for the learned columns.

            An index or a list names its texts "text", so that column stands in for the learned text column.
            """
            is_unnamed = len(side.text_columns) == 1 and (len(learned) == 1 or not isinstance(side, Corpus))
            return [
                side.text_columns[0]
                if is_unnamed and [name] == texts and not find_column(name, side.columns)
                else name
                for name in learned
            ]

        own = names(left, list(self.columns_), self.on_)
        other = names(right, list(self.columns_.values()), self.right_on_)
        return cells_of(left, own, rows), cells_of(right, other, places)

    def _judge(self, left: Sequence[ComparedCells], right: Sequence[ComparedCells]) -> tuple[Floats, Floats]:
        """Return each pair's probability, and its log odds by column."""
        parts = [np.empty((0, len(self.columns_)))]
        for features in pair_features(recipe_of(self.mover_), left, right):
            shares = self._model.shares(features.reshape(len(features), -1))
            parts.append(shares.reshape(features.shape).sum(axis=2))
        shares = np.concatenate(parts)
        are_filled = np.array([any(a) and any(b) for a, b in zip(left, right, strict=True)], bool)
        return expit(self._model.base + shares.sum(axis=1)) * are_filled, shares

    def _verdict(self, probability: float, shares: Floats) -> Verdict:
        named = zip(self.columns_, shares.tolist(), strict=True)
        return Verdict(float(probability), dict(sorted(named, key=lambda item: -abs(item[1]))))

    def _state(self) -> tuple[dict[str, Any], Mapping[str, Array]]:
        return {"columns": self.columns_, "on": self.on_, "right_on": self.right_on_}, self._model._asdict()

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        self.columns_, self.on_, self.right_on_ = facts["columns"], facts["on"], facts["right_on"]
        self.compare = dict(self.columns_)
        self._model = PairModel(**arrays)
