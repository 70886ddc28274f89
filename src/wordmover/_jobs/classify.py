"""classify: a label for each row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wordmover._explanation.figures import Figures, Summarised
from wordmover._explanation.wording import counted
from wordmover._io.arrow import records_of
from wordmover._io.corpus import Corpus, Names, open_corpus
from wordmover._io.frames import Part, assembled
from wordmover._io.names import fresh_names
from wordmover._io.reading import TableLike
from wordmover._jobs.learning.classifier import Classifier, Prediction
from wordmover._support.forks import cached_property
from wordmover._text.texts import as_string


def classify(table: TableLike, classifier: Classifier, *, text: Names = None) -> "Classified":
    """Return the `Classified` rows of a pandas, Polars or Arrow table, or of a path.

    >>> import pandas as pd
    >>> classifier = wm.Classifier().fit(["A dog runs", "Shares fell"], ["pets", "money"])
    >>> wm.classify(pd.DataFrame({"text": ["My dog sleeps"]}), classifier).table.prediction.tolist()
    ['pets']
    """
    classifier, corpus = Classifier._checked(classifier), open_corpus(table, text, "")
    return Classified(classifier.classify(corpus.texts), corpus)


@dataclass(frozen=True, eq=False, repr=False)
class Classified(Summarised):
    """The result of `classify`.

    Attributes:
        predictions: A `Prediction` for each row.
        table: In the input's type: all its rows and columns, then `prediction`, which is empty for "none of
            these", `confidence`, `guess`, `words`, `example`, `example_label` and `distance`.
    """

    predictions: list[Prediction]
    _corpus: Corpus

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
        ours = Part.of(**dict(zip(fresh_names(list(added), table.columns), added.values(), strict=True)))
        return assembled(table, Part(table), ours, index=range(len(table)))

    def records(self) -> Iterator[dict[str, Any]]:
        """Return an iterator of the predictions as JSON objects, each with its `row`."""
        rows = records_of(self._corpus.table.arrow)
        return (each._asdict() | {"row": row} for each, row in zip(self.predictions, rows, strict=True))

    def summary(self, rows: int = 10) -> list[Figures]:
        """Return `Figures` with the count of labels, and the first rows."""
        shown = [
            [text, "(none of these)", "", ""]
            if each.label is None
            else [text, str(each.label), f"{each.confidence:.1%}", ", ".join(each.words)]
            for text, each in zip(self._corpus.texts[:rows], self.predictions, strict=False)
        ]
        count = sum(each.label is not None for each in self.predictions)
        caption = f"{count:,} of {counted(len(self.predictions), 'text')} got a label."
        return [Figures(caption, ["text", "prediction", "confidence", "words"], shown)]
