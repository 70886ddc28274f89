"""The methods to beat. Each gives a text one row of length 1, or of zeros, so a dot product is a cosine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from wordmover._mover.encoding import encode, text_batches
from wordmover._mover.recipe import Recipe
from wordmover._support.arrays import Floats
from wordmover._text.texts import CleanText
from wordmover._transport.bags import centroids
from wordmover._transport.metrics import WMD


def baselines(recipe: Recipe, texts: Sequence[CleanText], fitted_on: int) -> dict[str, Any]:
    """Each baseline's rows, dense or sparse. IDF comes from the first `fitted_on` texts."""
    return {"pooled": _pooled(recipe, texts), "TF-IDF": _tf_idf(recipe, texts, fitted_on)}


def _pooled(recipe: Recipe, texts: Sequence[CleanText]) -> Floats:
    """Each text's mean vector, by weight: what a search with one vector a text would use."""
    raw = replace(recipe, metric=WMD, normalize=False)
    parts = [centroids(encode(raw, batch).bags) for batch in text_batches(raw, texts, lambda text: [text])]
    width = max(part.shape[1] for part in parts)  # a batch with no usable word has one column
    rows: Floats = np.concatenate([np.broadcast_to(part, (len(part), width)) for part in parts])
    return rows * _inverse(np.linalg.norm(rows, axis=1))[:, None]


def _tf_idf(recipe: Recipe, texts: Sequence[CleanText], fitted_on: int) -> Any:
    """scikit-learn's TfidfVectorizer(sublinear_tf=True), on the mover's words in lower case."""
    numbers: dict[str, int] = {}
    words = [
        [numbers.setdefault(word.lower(), len(numbers)) for word in recipe.lexicon.words(t)] for t in texts
    ]
    owners = np.repeat(np.arange(len(texts)), list(map(len, words)))
    uses = np.array([word for some in words for word in some], np.int64)
    rows = sparse.csr_array((np.ones(len(uses)), (owners, uses)), shape=(len(texts), len(numbers)))
    found = np.bincount(rows[:fitted_on].indices, minlength=len(numbers))
    idf = np.where(found, np.log((1 + fitted_on) / (1 + found)) + 1, 0)
    rows.data = (1 + np.log(rows.data)) * idf[rows.indices]
    return sparse.diags_array(_inverse(np.sqrt((rows * rows).sum(axis=1)))) @ rows


def _inverse(lengths: Floats) -> Floats:
    return 1 / np.where(lengths > 0, lengths, 1)
