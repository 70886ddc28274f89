"""Columns and generators go wherever a list of texts does."""

import numpy as np
import pytest
from helpers import need

from wordmover import Index, Mover, WordMoverWarning
from wordmover.integrations.gensim import WmdSimilarity

for name in ("pandas", "polars", "sklearn"):
    need(name)

import pandas as pd  # noqa: E402
import polars as pl  # noqa: E402

from wordmover.integrations.sklearn import WordMoverClassifier, WordMoverTransformer  # noqa: E402

KINDS = {
    "generator": lambda values: (value for value in values),
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas nullable": lambda values: pd.Series(values).convert_dtypes(),
    "polars": pl.Series,
}
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def results(mover, texts, kind):
    numbers = list(range(100, 100 + len(texts)))
    labels = ["odd" if number % 2 else "even" for number in numbers]
    index = Index.build(kind(texts), mover, ids=kind(numbers), columns={"label": kind(labels)})
    index.remove(kind(numbers[:2]))
    classifier = WordMoverClassifier(mover, n_neighbors=3).fit(kind(texts), kind(labels))
    return [
        index.add(kind(texts[:2]), ids=kind(numbers[:2]), columns={"label": kind(labels[:2])}),
        index.search_many(kind(texts), 3),
        mover.fit(kind(texts)).paired(kind(texts), kind(texts[::-1])).tolist(),
        index.mover.matrix(kind(texts), kind(texts[:3])).tolist(),
        classifier.predict(kind(texts)).tolist(),
        classifier.predict_proba(kind(texts)).tolist(),
        WordMoverTransformer(mover).fit_transform(kind(texts)).toarray().tolist(),
    ]


@each_kind
@pytest.mark.parametrize("form", ["texts", "documents"])
def test_a_column_is_as_good_as_a_list(vectors, kind, form, request):
    mover, texts = Mover(vectors, weighting="idf"), request.getfixturevalue(form)[:11]
    assert results(mover, texts, kind) == results(mover, texts, list)


@each_kind
def test_a_missing_cell_is_a_missing_text(vectors, texts, kind):
    mover, texts = Mover(vectors), [*texts[:7], None]
    with pytest.warns(WordMoverWarning, match="missing"):
        assert results(mover, texts, kind) == results(mover, texts, list)


@each_kind
def test_gensims_corpus_and_queries(vectors, documents, kind):
    found = WmdSimilarity(kind(documents), vectors)[kind(documents[:3])]
    np.testing.assert_array_equal(found, WmdSimilarity(documents, vectors)[documents[:3]], strict=True)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_whole_frame_is_refused(vectors, frame):
    with pytest.raises(TypeError, match="one column"):
        WordMoverTransformer(Mover(vectors)).fit(frame({"text": ["dog", "fox"]}))
