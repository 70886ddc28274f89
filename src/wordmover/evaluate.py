"""Evaluate the metrics on your labelled data, and compare them with TF-IDF, BM25 and pooled vectors.

Each function takes pandas, Polars or Arrow tables, or paths. Its result has `to_dict()` and `summary()`.
"""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from wordmover._evaluation.correlations import Correlations, score_pairs
from wordmover._evaluation.judgements import beir_files, name_of, read_judgements, read_texts_by_id
from wordmover._evaluation.knn import Classification, classify
from wordmover._evaluation.retrieval import Retrievals, judged_queries, retrieve
from wordmover._mover.mover import Mover
from wordmover._support.errors import positive_integer
from wordmover._support.ids import ColumnNames
from wordmover._tables.corpus import LABEL_NAMES, Corpus, open_corpus
from wordmover._tables.opening import TableLike, as_file
from wordmover._tables.text_pairs import open_pairs

__all__ = ["classification", "pairs", "retrieval"]

_SCORE_NAMES = ("score", "gold", "similarity", "similarity_score", "label")


def pairs(
    table: TableLike,
    mover: Mover | None = None,
    *,
    columns: tuple[str, str] | None = None,
    score: str | None = None,
    executor: Executor | None = None,
) -> Correlations:
    """Return each method's `Correlations` with the gold similarity scores of pairs of texts.

    Args:
        columns: The two text columns. By default, they are found by name, such as `text_a` and `text_b`.
        score: The column of gold scores. A higher score means more similar texts.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"a": ["A dog runs"] * 2, "b": ["A puppy runs", "Shares fell"], "score": [4, 0]})
    >>> round(wm.evaluate.pairs(table).scores[0].spearman)
    1
    """
    opened, first, second = open_pairs(table, columns)
    (gold,) = opened.floats([opened.column(score, _SCORE_NAMES, "score")])
    mover = mover or Mover()
    scores = score_pairs(mover, opened.texts(first), opened.texts(second), gold, executor)
    return Correlations(len(gold), scores, mover.recipe)


def classification(
    train: TableLike,
    test: TableLike,
    mover: Mover | None = None,
    *,
    text: ColumnNames = None,
    label: str | None = None,
    k: int = 5,
    executor: Executor | None = None,
) -> Classification:
    """Label each test text by a vote of its k nearest training texts, and return the `Classification`.

    >>> import pandas as pd
    >>> train = pd.DataFrame({"text": ["A dog runs", "Shares fell"], "label": ["pets", "money"]})
    >>> test = pd.DataFrame({"text": ["A puppy sprints"], "label": ["pets"]})
    >>> wm.evaluate.classification(train, test, k=1).accuracy["WRD"]
    1.0
    """
    train_corpus = open_corpus(train, text, "")
    test_corpus = open_corpus(test, text, "")
    train_texts, train_labels = _texts_and_labels(train_corpus, label)
    test_texts, test_labels = _texts_and_labels(test_corpus, label)
    mover = mover or Mover()
    k = positive_integer("k", k)
    result = classify(mover, train_texts, train_labels, test_texts, test_labels, k, executor)
    return replace(result, recipe=mover.recipe)


def _texts_and_labels(corpus: Corpus, label: str | None) -> tuple[list[str], list[str]]:
    column = corpus.table.column(label, LABEL_NAMES, "label")
    return corpus.texts, list(corpus.table.texts(column, required=True))


def retrieval(
    documents: TableLike,
    queries: TableLike | None = None,
    judgements: TableLike | None = None,
    mover: Mover | None = None,
    *,
    text: ColumnNames = None,
    executor: Executor | None = None,
) -> Retrievals:
    """Return each method's `Retrievals`: how well its rankings agree with the relevance judgements.

    The tables are laid out as in BEIR or TREC. Pass a BEIR folder as `documents` to read all three.

    >>> import pandas as pd
    >>> documents = pd.DataFrame({"id": ["a", "b"], "text": ["A dog runs", "Shares fell"]})
    >>> queries = pd.DataFrame({"id": ["q"], "text": ["puppy"]})
    >>> judgements = pd.DataFrame({"query-id": ["q"], "corpus-id": ["a"], "score": [1]})
    >>> wm.evaluate.retrieval(documents, queries, judgements).scores[0].ndcg
    1.0
    """
    if queries is None or judgements is None:
        file = as_file(documents)
        files = beir_files(Path(file.path)) if file else None
        if not files or queries is not None or judgements is not None:
            raise ValueError("Give the documents, the queries and the judgements, or else a BEIR folder.")
        documents, queries, judgements = files
    texts = read_texts_by_id(documents, text, "text")
    query_texts = read_texts_by_id(queries, None, "query_text")
    names = name_of(documents), name_of(queries), name_of(judgements)
    judged = judged_queries(texts, query_texts, read_judgements(judgements), names)
    mover = mover or Mover()
    judged_texts = [query_texts[id] for id in judged]
    scores = retrieve(mover, list(texts.values()), judged_texts, list(judged.values()), executor)
    return Retrievals(len(texts), len(judged), len(query_texts) - len(judged), scores, mover.recipe)
