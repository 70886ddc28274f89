"""Baseline methods. Each turns a text into a row vector, and the dot product of two is their similarity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from wordmover._recipes.encoding import encode, text_batches
from wordmover._recipes.recipe import Recipe
from wordmover._support.arrays import Floats
from wordmover._text.texts import CleanText
from wordmover._transport.bags import centroids
from wordmover._transport.metrics import RELEVANCE, WMD

_CELLS = 10_000_000  # the most products that are held in memory at once


def baselines(recipe: Recipe, texts: Sequence[CleanText], fitted_on: int) -> dict[str, Any]:
    """Return each baseline's rows, which have norm 1 or 0. IDF comes from the first `fitted_on` texts."""
    return {"pooled": pooled(recipe, texts), "TF-IDF": tf_idf(_counts(recipe, texts), fitted_on)}


def pooled(recipe: Recipe, texts: Sequence[CleanText]) -> Floats:
    """Return each text's weighted mean word vector, normalised, as a single-vector search would use."""
    raw = replace(recipe, metric=WMD, normalize=False)
    parts = [centroids(encode(raw, batch).bags) for batch in text_batches(raw, texts, lambda text: [text])]
    width = max(part.shape[1] for part in parts)  # a batch with no usable word has one column
    rows: Floats = np.concatenate([np.broadcast_to(part, (len(part), width)) for part in parts])
    return rows * _inverse(np.linalg.norm(rows, axis=1))[:, None]


def _counts(recipe: Recipe, texts: Sequence[CleanText]) -> Any:
    """How often each text uses each of the mover's words, in lower case."""
    return word_counts([word.lower() for word in recipe.lexicon.words(text)] for text in texts)


def word_counts(texts: Iterable[list[str]]) -> Any:
    numbers: dict[str, int] = {}
    words = [[numbers.setdefault(word, len(numbers)) for word in text] for text in texts]
    owners = np.repeat(np.arange(len(words)), list(map(len, words)))
    uses = np.array([word for some in words for word in some], np.int64)
    return sparse.csr_array((np.ones(len(uses)), (owners, uses)), shape=(len(words), len(numbers)))


def bm25(recipe: Recipe, documents: Sequence[CleanText], queries: Sequence[CleanText]) -> tuple[Any, Any]:
    """Return document and query rows whose products are Lucene's BM25 (k1 = 1.5, b = 0.75, no stemming)."""
    counts = _counts(recipe, [*documents, *queries])
    rows, query_rows = counts[: len(documents)], counts[len(documents) :]
    frequencies = np.bincount(rows.indices, minlength=rows.shape[1])  # how many documents have each word
    lengths = rows.sum(axis=1)
    filling = RELEVANCE.with_mean_length(lengths.mean() or 1).filling
    assert filling
    # This is BM25's k1 × (1 − b + b × length / mean length), for each stored count.
    saturation = (filling.base + filling.per_word * lengths).repeat(np.diff(rows.indptr))
    idf = np.log1p((len(documents) - frequencies + 0.5) / (frequencies + 0.5))
    rows.data = idf[rows.indices] * rows.data / (rows.data + saturation)
    return rows, query_rows


def best_rows(rows: Any, queries: Any, k: int) -> Iterator[list[tuple[int, float]]]:
    """For each query, the k rows with the greatest products, and those products."""
    step = max(1, _CELLS // rows.shape[0])
    k = min(k, rows.shape[0])
    for start in range(0, queries.shape[0], step):
        products = queries[start : start + step] @ rows.T
        for row in products.toarray() if sparse.issparse(products) else products:
            near = np.flatnonzero((row >= np.partition(row, -k)[-k]) & (row != 0))  # at 0 no word is shared
            yield [(number, row[number]) for number in near[np.argsort(-row[near], kind="stable")[:k]]]


def tf_idf(rows: Any, fitted_on: int, sublinear: bool = True) -> Any:
    """Turn a matrix of word counts into unit TF-IDF rows, as scikit-learn's TfidfVectorizer does."""
    frequencies = np.bincount(rows[:fitted_on].indices, minlength=rows.shape[1])
    idf = np.where(frequencies, np.log((1 + fitted_on) / (1 + frequencies)) + 1, 0)
    rows.data = (1 + np.log(rows.data) if sublinear else rows.data) * idf[rows.indices]
    return sparse.diags_array(_inverse(np.sqrt((rows * rows).sum(axis=1)))) @ rows


def _inverse(lengths: Floats) -> Floats:
    return 1 / np.where(lengths > 0, lengths, 1)
