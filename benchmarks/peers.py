"""What people would use instead."""

import heapq
from collections import Counter

import faiss
import numpy as np
from ot.lp.emd_wrap import emd_c
from scipy.sparse import csr_array


def piles(vectors, words, metric):
    counts = Counter(words)
    points = vectors[list(counts)]
    lengths = np.linalg.norm(points, axis=1)
    mass = np.array(list(counts.values()), float) * (lengths if metric == "wrd" else 1)
    return list(counts), mass / mass.sum(), points / lengths[:, None]


class NumpyPot:
    """What a good engineer would write: one product, the relaxed bounds in both directions, then POT."""

    def __init__(self, corpus, vectors, metric):
        self.vectors, self.metric, self.numbers = vectors, metric, {}
        words = [self.numbers.setdefault(word, len(self.numbers)) for text in corpus for word in text]
        points = vectors[list(self.numbers)]
        lengths = np.linalg.norm(points, axis=1)
        owners = np.repeat(np.arange(len(corpus)), list(map(len, corpus)))
        uses = lengths[words].astype(float) if metric == "wrd" else np.ones(len(words))
        self.mass = csr_array((uses / np.bincount(owners, uses)[owners], (owners, words)))
        self.mass32, self.units = self.mass.astype(np.float32), points / lengths[:, None]

    def search(self, query, k=10):
        words, b, units = piles(self.vectors, query, self.metric)
        table = self.units @ units.T
        np.maximum(np.subtract(1, table, out=table), 0, out=table)
        for column, word in enumerate(words):
            if word in self.numbers:
                table[self.numbers[word], column] = 0
        if self.metric == "wmd":
            np.sqrt(np.multiply(table, 2, out=table), out=table)
        # NumPy is slow at minima along short rows.
        nearest = table.min(axis=1) if len(words) > 32 else table.T.copy().min(axis=0)
        bounds = self.mass32 @ nearest
        best, cutoff = [], np.inf
        starts, ids, masses = self.mass.indptr, self.mass.indices, self.mass.data
        for document in _rising(bounds):
            if bounds[document] > cutoff:
                break
            part = slice(starts[document], starts[document + 1])
            cost = table[ids[part]]
            if cost.min(axis=0) @ b > cutoff:
                continue
            distance = emd_c(masses[part], b, cost.astype(float), 10**9, 1)[1]  # without `ot.emd2`'s Python
            (heapq.heappush if len(best) < k else heapq.heappushpop)(best, -distance)
            cutoff = -best[0] if len(best) == k else np.inf
        return sorted(-distance for distance in best)


def _rising(bounds, first=4096):
    """Positions from the least bound up, sorting the rest only if they are needed."""
    order = np.argpartition(bounds, min(first, len(bounds) - 1))
    for part in (order[:first], order[first:]):
        yield from part[np.argsort(bounds[part])].tolist()


class FaissFlat:
    """Cosine search over mean vectors. It answers another question, but users pick it for its speed."""

    def __init__(self, corpus, vectors):
        self.vectors, self.index = vectors, faiss.IndexFlatIP(vectors.vector_size)
        self.index.add(self.pooled(corpus))

    def pooled(self, texts):
        means = np.array([self.vectors[text].mean(axis=0) for text in texts])
        faiss.normalize_L2(means)
        return means

    def search(self, query, k=10):
        return self.index.search(self.pooled([query]), k)
