"""The classifier's linear SVM, over TF-IDF of words, word pairs and letters, and the mean word vector.

Each feature comes from particular words, so a score is a sum over the words of the text.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from wordmover._learning.estimator import from_sklearn
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.limits import LETTERS_IN_WORD

# These were chosen on the training and validation parts of banking77 and CLINC150.
_LENGTHS = np.array([0.6, 0.35])  # L2 norms of the word and the letter features; the mean vector has 1
_DIMENSIONS = 128  # of the mean vector's principal components; more are slower, and no better
_TOLERANCE = 0.3
_MOST_FEATURES, _MOST_WEIGHTS = 300_000, 30_000_000
_LETTERS = "\n"  # begins the name of an n-gram of letters


class Features:
    """The words, pairs of words and n-grams of letters that the SVM knows, by number."""

    def __init__(self, names: list[str]) -> None:
        self.names, self._numbers = names, {name: at for at, name in enumerate(names)}
        self.kinds = np.array([name.startswith(_LETTERS) for name in names], np.int64)

    @classmethod
    def commonest(cls, texts: Sequence[list[str]], classes: int) -> Self:
        found = Counter(chain.from_iterable(map(_pairs, texts)))
        for word, count in Counter(chain.from_iterable(texts)).items():
            found.update(dict.fromkeys(_parts(word), count))
        return cls(
            sorted(name for name, _ in found.most_common(min(_MOST_FEATURES, _MOST_WEIGHTS // classes)))
        )

    def of_uses(self, texts: Sequence[list[str]]) -> Any:
        """Return a matrix with a row for each use of a word. The two words of a pair have half of it each."""
        number, words = self._numbers.get, list(chain.from_iterable(texts))
        known = cache(lambda word: [at for at in map(number, _parts(word)) if at is not None])
        rows = np.arange(len(words)).repeat([len(known(word)) for word in words])
        columns = np.fromiter(chain.from_iterable(map(known, words)), np.int64)
        pairs = np.array(
            [number(pair, -1) for text in texts if text for pair in (*_pairs(text), "")], np.int64
        )
        firsts = np.flatnonzero(pairs >= 0)
        cells = np.concatenate([rows, firsts, firsts + 1]), np.concatenate([columns, *[pairs[firsts]] * 2])
        values = np.repeat([1, 0.5], [len(rows), 2 * len(firsts)])
        return sparse.csr_array((values, cells), shape=(len(words), len(self.names)))


def by_text(texts: Sequence[list[str]], uses: Any) -> Any:
    """Sum the rows of each text's uses."""
    starts = np.cumsum([0, *map(len, texts)])
    return (
        sparse.csr_array((np.ones(starts[-1]), np.arange(starts[-1]), starts), (len(texts), starts[-1]))
        @ uses
    )


class Svm(NamedTuple):
    kinds: Ints  # for each feature, 0 for words and pairs or 1 for letters
    idf: Floats  # 0 for a feature that no example has
    weights: Array  # features × classes
    vector_weights: Floats  # dimensions × classes
    intercepts: Floats

    @classmethod
    def fit(cls, kinds: Ints, counts: Any, vectors: Floats, codes: Ints) -> Self:
        found = np.bincount(counts.indices, minlength=len(kinds))
        idf = np.where(found, np.log((1 + len(codes)) / (1 + found)) + 1, 0)
        centred = vectors - (mean := vectors.mean(axis=0))
        axes = np.linalg.eigh(centred.T @ centred)[1][:, -min(_DIMENSIONS, len(codes)) :]
        rows = sparse.hstack([_tf_idf(counts, kinds, idf), sparse.csr_array(centred @ axes)], "csr")
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        svm = from_sklearn("svm").LinearSVC(dual=True, tol=_TOLERANCE, random_state=0)
        with warnings.catch_warnings():  # scikit-learn warns of one example for each class, which we allow
            warnings.filterwarnings("ignore", "The number of unique classes")
            svm.fit(rows, codes)
        weights = np.vstack([svm.coef_.T, svm.intercept_])
        weights = np.hstack([-weights, weights]) if len(svm.classes_) == 2 else weights
        on_vectors = axes @ weights[len(idf) : -1]
        on_words = np.ascontiguousarray(weights[: len(idf)], np.float32)
        return cls(kinds, idf, on_words, on_vectors, weights[-1] - mean @ on_vectors)

    def scores(self, counts: Any, vectors: Floats) -> Floats:
        by_words = _tf_idf(counts, self.kinds, self.idf).astype(np.float32) @ self.weights
        return np.asarray(by_words + vectors @ self.vector_weights + self.intercepts)

    def shares(self, counts: Any, uses: Any, owners: Ints, winners: Ints, rivals: Ints) -> Floats:
        """What the features of each use add to the lead of its text's winning class over the rival."""
        lead = _tf_idf(counts, self.kinds, self.idf)
        rows, features = np.arange(len(winners)).repeat(np.diff(lead.indptr)), lead.indices
        lead.data *= (
            self.weights[features, winners[rows]] - self.weights[features, rivals[rows]]
        ) / counts.data
        entries = uses.tocoo()
        places = (rows * len(self.idf) + features).searchsorted(
            owners[entries.row] * len(self.idf) + entries.col
        )
        return np.bincount(entries.row, entries.data * lead.data[places], len(owners)).astype(np.float64)


def _tf_idf(counts: Any, kinds: Ints, idf: Floats) -> Any:
    counts.sort_indices()
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    blocks = 2 * np.arange(counts.shape[0]).repeat(np.diff(counts.indptr)) + kinds[counts.indices]
    lengths = np.sqrt(np.bincount(blocks, values**2))[blocks]
    values *= _LENGTHS[blocks % 2] / np.where(lengths > 0, lengths, 1)
    return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)


def _pairs(words: list[str]) -> Iterable[str]:
    return map(" ".join, pairwise(words))


def _parts(word: str) -> list[str]:
    framed = f" {word[:LETTERS_IN_WORD]} "
    return [framed, *(_LETTERS + framed[at : at + n] for n in (3, 4) for at in range(len(framed) - n + 1))]
