"""classify: a label for each row of a table."""

from dataclasses import dataclass
from typing import Any

from wordmover._learning.classifier.classifier import Classifier, Prediction
from wordmover._support.errors import check_model
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._tables.arrow import records_of
from wordmover._tables.column_names import fresh_names
from wordmover._tables.corpus import Corpus, open_corpus
from wordmover._tables.frames import ResultPart, assembled
from wordmover._tables.opening import TableLike
from wordmover._text.texts import as_string


def classify(
    table: TableLike, classifier: Classifier, *, text: ColumnNames = None, min_confidence: float = 0.0
) -> "Classified":
    """Return the `Classified` rows of a pandas, Polars or Arrow table, or of a path.

    A text with less than `min_confidence` gets no label.

    >>> import pandas as pd
    >>> classifier = wm.Classifier().fit(["A dog runs", "Shares fell"], ["pets", "money"])
    >>> wm.classify(pd.DataFrame({"text": ["My dog sleeps"]}), classifier).table.prediction.tolist()
    ['pets']
    """
    check_model(classifier, "classifier")
    corpus = open_corpus(table, text, "")
    return Classified(
        classifier.classify(corpus.texts, min_confidence=min_confidence), corpus, classifier.mover_.recipe
    )


@dataclass(frozen=True, eq=False, repr=False)
class Classified(Result):
    """The result of `classify`.

    Attributes:
        predictions: A `Prediction` for each row.
        table: In the input's type: all its rows and columns, then `prediction`, which is empty for "none of
            these", `confidence`, `guess`, `words`, `example`, `example_label` and `distance`.
    """

    predictions: list[Prediction]
    _corpus: Corpus
    _recipe: dict[str, Any]

    @cached_property
    def table(self) -> Any:
        found, table = self.predictions, self._corpus.table
        added = {
            "prediction": [each.label for each in found],
            "confidence": [each.confidence for each in found],
            "guess": [each.guess for each in found],
            "words": [", ".join(each.words) for each in found],
            "example": [None if each.example is None else as_string(each.example) for each in found],
            "example_label": [each.example_label for each in found],
            "distance": [None if each.example is None else each.distance for each in found],
        }
        ours = ResultPart.of(
            **dict(zip(fresh_names(list(added), table.columns), added.values(), strict=True))
        )
        return assembled(table, ResultPart(table), ours, index=range(len(table)))

    def _json(self) -> dict[str, Any]:
        rows = zip(self.predictions, records_of(self._corpus.table.arrow), strict=True)
        return {"predictions": (each._asdict() | {"row": row} for each, row in rows), "recipe": self._recipe}

    def summary(self, rows: int = 10) -> Summary:
        """Return a summary with the count of labels, and the first rows."""
        shown = [
            [text, "(none of these)", "", ""]
            if each.label is None
            else [text, str(each.label), f"{each.confidence:.1%}", ", ".join(each.words)]
            for text, each in zip(self._corpus.texts[:rows], self.predictions, strict=False)
        ]
        count = sum(each.label is not None for each in self.predictions)
        caption = f"{count:,} of {counted(len(self.predictions), 'text')} got a label."
        return Summary([SummaryTable(caption, ["text", "prediction", "confidence", "words"], shown)])
