"""learn: a classifier or a matcher from the labels in tables, with its cross-validated score."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from numbers import Real
from typing import Any

from wordmover._index.index import Index
from wordmover._learning import cross_validation as validation
from wordmover._learning.classifier.classifier import Classifier
from wordmover._learning.cross_validation import Validation
from wordmover._learning.matcher import examples
from wordmover._learning.matcher.columns import ComparedColumns
from wordmover._learning.matcher.matcher import Matcher
from wordmover._matching.ground_truth import PAIR_LABEL_NAMES
from wordmover._matching.grouping.columns import open_for_grouping
from wordmover._matching.table_pair import BlockColumns, block_names, open_both
from wordmover._mover.mover import Mover
from wordmover._recipes.saved_folder import check_folder
from wordmover._support.errors import OptionError, Setting
from wordmover._support.ids import ColumnNames
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted, in_percent
from wordmover._tables.arrow import beside
from wordmover._tables.cells import whole_number, whole_number_text
from wordmover._tables.column_names import ID_NAMES, TEXT_NAMES, list_columns, name_key
from wordmover._tables.corpus import LABEL_NAMES, Corpus, open_corpus
from wordmover._tables.opening import TableLike, open_table
from wordmover._tables.table import Table


@dataclass(frozen=True, repr=False)
class Learning(Result):
    """The result of `learn`.

    Attributes:
        model: The `Classifier` or the `Matcher`, fitted on all the labels.
        measure: "accuracy" or "F1".
        scores: The scores of the model, the unlearned recipe and TF-IDF. It is empty with too few labels.
    """

    model: Classifier | Matcher
    _learned: str
    _validation: Validation

    @property
    def measure(self) -> str:
        return self._validation.measure

    @property
    def scores(self) -> dict[str, float]:
        return self._validation.scores

    def _json(self) -> dict[str, Any]:
        model = self.model
        own = (
            {"columns": model.columns_}
            if isinstance(model, Matcher)
            else {"classes": model.classes_.tolist()}
        )
        return {
            "kind": model._KIND,
            **own,
            "measure": self.measure,
            "scores": self.scores,
            "recipe": model.mover_.recipe,
        }

    def summary(self) -> Summary:
        """Return a summary with what was learned, and the scores."""
        rows = [[method, in_percent(score)] for method, score in self.scores.items()]
        return Summary(
            [
                SummaryTable(self._learned),
                SummaryTable(self._validation.caption, ["method", f"{self.measure}, %"], rows),
            ]
        )


def learn(
    table: TableLike,
    right: TableLike | Index | None = None,
    pairs: Any = None,
    *,
    text: ColumnNames = None,
    label: str | None = None,
    out_of_scope: str | float | TableLike | None = None,
    compare: ComparedColumns = None,
    right_on: ColumnNames = None,
    id: str | None = None,
    right_id: str | None = None,
    block: BlockColumns = None,
    mover: Mover | dict[str, Any] | None = None,
    path: str | os.PathLike[str] | None = None,
) -> Learning:
    """Fit a `Classifier` or a `Matcher` to tables or paths, and return a `Learning` with its scores.

    One table of texts and labels gives a classifier. One of labelled pairs gives a matcher: its columns are
    such as `left_name` and `right_name`, or `left` and `right`. So do two tables with `pairs` of their ids,
    or for `group` one table with such pairs. Of several saved reviews in a list, the later ones win.

    Args:
        text, label: The columns of texts and of labels, if they are not obvious.
        out_of_scope: For a classifier, the label that means "none of these", or a table of such texts.
        compare: As in `Matcher`.
        right_on, id, right_id, block: With two tables, as in `Matcher.fit_join`.
        mover: The recipe, or the options that replace parts of the model's default one.
        path: A folder to save the model in. It is checked before the work.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"text": ["A dog", "A puppy", "Shares", "Stocks"], "label": [1, 1, 2, 2]})
    >>> wm.learn(table).model.predict(["Bonds"]).tolist()
    [2]
    """
    if right is not None and pairs is None:
        raise ValueError("With two tables, also give the labelled pairs of their ids.")
    for_join = {"right_on": right_on, "right_id": right_id, "block": block or None}
    if pairs is None:
        named = [text] if isinstance(text, str) else text or ()
        usual = (*TEXT_NAMES, *LABEL_NAMES, *ID_NAMES)
        opened = open_table(table, named=(*named, label), usual=usual, needs_columns=True)
        sides = None if text else _sides_of(opened)
        if not sides:
            _refuse("labelled texts", compare=compare or None, **for_join)
            recipe = _prepared(Classifier, mover, path)
            return _saved(_classifier(opened, text, label, out_of_scope, recipe), path)
        _refuse("a table of pairs", out_of_scope=out_of_scope, **for_join)
        recipe = _prepared(Matcher, mover, path)
        matcher = Matcher(recipe, compare=compare)
        labels = opened.texts(opened.column(label, PAIR_LABEL_NAMES, "label"), required=True)
        given = examples.of_pairs(*sides, labels, compare, recipe)
        features = matcher._learn(given, recipe)
    else:
        _refuse("pairs of ids", label=label, out_of_scope=out_of_scope)
        matcher = Matcher(_prepared(Matcher, mover, path), compare=compare)
        with ExitStack() as stack:
            if right is None:
                _refuse("one table", right_on=right_on, right_id=right_id)
                own = other = open_for_grouping(table, stack, text, id, block_names(block))
                matcher.compare = compare or own.text_columns
            else:
                own, other = open_both(stack, table, right, text, right_on, id, right_id)
            given, features = matcher._fit_join(own, other, pairs, block)
    columns = [a if a == b else f"{a}={b}" for a, b in given.columns.items()]
    true, wrong = int(given.labels.sum()), int((1 - given.labels).sum())
    learned = f"Learned from {counted(true, 'true pair')} and {wrong:,} wrong, by {list_columns(columns)}."
    return _saved(Learning(matcher, learned, validation.of_matcher(given, features, matcher.mover_)), path)


def _classifier(
    table: Table, text: ColumnNames, label: str | None, out_of_scope: Any, mover: Mover
) -> Learning:
    column = table.column(label, LABEL_NAMES, "label")
    rest = [name for name in table.columns if name not in (column, *table.parquet_index)]
    if text is None and len(rest) == 1:
        text = rest
    texts = open_corpus(table, text, "").texts
    written = list(table.texts(column, required=True))
    # pandas stores whole numbers as floats if their column has ever had a missing value.
    labels = list(map(whole_number, table.values(column)))
    if all(type(each) in (int, bool) for each in labels):
        written = list(map(str, labels))
    else:
        labels = written
    rows = list(zip(texts, labels, written, strict=True))
    if isinstance(out_of_scope, str | Real) and out_of_scope not in written:
        out_of_scope = whole_number_text(str(out_of_scope))
    if isinstance(out_of_scope, str) and out_of_scope in written:
        others = [text for text, _, name in rows if name == out_of_scope]
        rows = [row for row in rows if row[2] != out_of_scope]
    elif isinstance(out_of_scope, str) and not os.path.exists(out_of_scope):  # noqa: PTH110, for a long name
        reason = f" takes a label or a file, and {out_of_scope!r} is neither."
        raise OptionError("out_of_scope", Setting("out_of_scope"), reason)
    else:
        others = [] if out_of_scope is None else open_corpus(out_of_scope, None, "").texts
    texts = [row[0] for row in rows]
    classifier = Classifier(mover)
    held_out = classifier._fit(list(texts), [row[1] for row in rows], list(others))
    learned = f"Learned {len(classifier.classes_):,} classes from {counted(len(texts), 'example')}"
    learned += f", and from {len(others):,} out of scope." if others else "."
    return Learning(classifier, learned, validation.of_classifier(texts, held_out))


def _sides_of(table: Table) -> tuple[Corpus, Corpus] | None:
    """Return the two halves of a table of pairs, or None for a table of labelled texts.

    Columns such as `left_px` and `right_px` do not make a table of pairs if it has texts of its own.
    """
    if table.find(None, ["text"]):
        return None
    sides = []
    for side in ("left", "right"):
        if column := table.find(None, [side]):
            sides.append(examples.open_rows(list(table.values(column))))
        elif names := [name for name in table.columns if name_key(name).startswith(f"{side}_")]:
            short = [name_key(name).removeprefix(f"{side}_") for name in names]
            if set(short) <= set(ID_NAMES):
                raise ValueError(f"{table.name} has only the ids of pairs. Give the two tables before it.")
            sides.append(examples.open_rows(beside(table.arrow.select(names), names=short)))
    if len(sides) < 2 or (table.find(None, TEXT_NAMES) and not any(map(_has_words, sides))):
        return None
    return sides[0], sides[1]


def _has_words(side: Corpus) -> bool:
    cells = (cell for name in side.columns for cell in side.values(name))
    return any(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in cells)


def _refuse(given: str, **options: Any) -> None:
    """Raise if any of these options is set, since it does not apply to the `given` kind of input."""
    for name, value in options.items():
        if value is not None:
            raise OptionError(name, Setting(name), f" does not apply to {given}.")


def _prepared(
    kind: type[Classifier | Matcher],
    mover: Mover | dict[str, Any] | None,
    path: str | os.PathLike[str] | None,
) -> Mover:
    """Check the folder, and return the recipe."""
    if path is not None:
        check_folder(path, kind._KIND)
    return mover if isinstance(mover, Mover) else kind._default_mover(**mover or {})


def _saved(result: Learning, path: str | os.PathLike[str] | None) -> Learning:
    if path is not None:
        result.model.save(path)
    return result
