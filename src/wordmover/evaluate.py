"""How well the metrics do on your labelled data, beside TF-IDF, BM25 and pooled vectors.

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
from wordmover._tables.corpus import LABEL_NAMES, open_corpus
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
    """Return each method's `Correlations` with people's scores of pairs of texts.

    Args:
        columns: The two columns of texts, if they are not obvious.
        score: The column of scores, in which higher is more alike.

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
    """Return the `Classification` of test texts by the votes of their k nearest training texts.

    >>> import pandas as pd
    >>> train = pd.DataFrame({"text": ["A dog runs", "Shares fell"], "label": ["pets", "money"]})
    >>> test = pd.DataFrame({"text": ["A puppy sprints"], "label": ["pets"]})
    >>> wm.evaluate.classification(train, test, k=1).accuracy["WRD"]
    1.0
    """
    sides = []
    for corpus in (open_corpus(train, text, ""), open_corpus(test, text, "")):
        labels = corpus.table.column(label, LABEL_NAMES, "label")
        sides += [corpus.texts, list(corpus.table.texts(labels, required=True))]
    mover = mover or Mover()
    result = classify(mover, sides[0], sides[1], sides[2], sides[3], positive_integer("k", k), executor)
    return replace(result, recipe=mover.recipe)


def retrieval(
    documents: TableLike,
    queries: TableLike | None = None,
    judgements: TableLike | None = None,
    mover: Mover | None = None,
    *,
    text: ColumnNames = None,
    executor: Executor | None = None,
) -> Retrievals:
    """Return each method's `Retrievals`: how well it ranks documents for queries, by people's judgements.

    The tables are laid out as in BEIR or TREC. A BEIR folder alone stands for all three.

    >>> import pandas as pd
    >>> documents = pd.DataFrame({"id": ["a", "b"], "text": ["A dog runs", "Shares fell"]})
    >>> queries = pd.DataFrame({"id": ["q"], "text": ["puppy"]})
    >>> judgements = pd.DataFrame({"query-id": ["q"], "corpus-id": ["a"], "score": [1]})
    >>> wm.evaluate.retrieval(documents, queries, judgements).scores[0].ndcg
    1.0
    """
    if queries is None or judgements is None:
        if not ((file := as_file(documents)) and (files := beir_files(Path(file.path)))):
            raise ValueError("Give the documents, the queries and the judgements, or else a BEIR folder.")
        documents, queries, judgements = files
    texts, asked = read_texts_by_id(documents, text, "text"), read_texts_by_id(queries, None, "query_text")
    names = name_of(documents), name_of(queries), name_of(judgements)
    judged = judged_queries(texts, asked, read_judgements(judgements), names)
    mover = mover or Mover()
    scores = retrieve(
        mover, list(texts.values()), [asked[id] for id in judged], list(judged.values()), executor
    )
    return Retrievals(len(texts), len(judged), len(asked) - len(judged), scores, mover.recipe)
