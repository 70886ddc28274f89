"""One whole job by one method, from CSV files to a file of answers. jobs.py runs each in a new process.

python job_methods.py JOB METHOD FOLDER [MODEL]

FOLDER has corpus.csv and queries.csv. Imports are inside the functions, so that each method pays for its own.
"""

import csv
import json
import sys
from collections import Counter
from pathlib import Path

HITS, VOTES = 10, 5
MAX_DISTANCE, LEAST_COSINE = 0.05, 0.95  # of a duplicate


class WordMover:
    def __init__(self, model=None):
        import wordmover

        self.wm, self.model = wordmover, model

    def search(self, corpus, queries):
        index = self.wm.Index.build(corpus, self.wm.Mover(self.model))
        return [[hit.id for hit in hits] for hits in index.search_many(queries, HITS)]

    def deduplicate(self, corpus):
        return len(self.wm.Index.build(corpus, self.wm.Mover(self.model)).duplicates(MAX_DISTANCE).keep)

    def match(self, corpus, queries):
        return [each.right for each in self.wm.match(queries, corpus, self.wm.Mover.for_matching(self.model))]

    def classify(self, corpus, queries, labels):
        return list(
            map(str, self.wm.Classifier(self.wm.Mover(self.model)).fit(corpus, labels).predict(queries))
        )


class Peer:
    """A peer that gives each query its k nearest texts can do three of the jobs."""

    def search(self, corpus, queries):
        return self.nearest(corpus, queries, HITS)

    def match(self, corpus, queries):
        return [found[0] if found else None for found in self.nearest(corpus, queries, 1)]

    def classify(self, corpus, queries, labels):
        votes = (Counter(labels[at] for at in found) for found in self.nearest(corpus, queries, VOTES))
        return [max(each, key=each.get) for each in votes]


class Bm25s(Peer):
    """With its NumPy back end, since its Numba one compiles for seconds in every new process."""

    def nearest(self, corpus, queries, k):
        import bm25s

        index = bm25s.BM25()
        index.index(bm25s.tokenize(corpus, show_progress=False), show_progress=False)
        found, _ = index.retrieve(bm25s.tokenize(queries, show_progress=False), k=k, show_progress=False)
        return found.tolist()


class SemHash:
    def __init__(self, model):
        self.model = model

    def deduplicate(self, corpus):
        import semhash
        from model2vec import StaticModel

        index = semhash.SemHash.from_records(corpus, model=StaticModel.from_pretrained(self.model))
        return len(index.self_deduplicate(LEAST_COSINE).selected)


class Trigrams(Peer):
    def vectors(self, corpus, queries):
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype="float32")
        rows = vectorizer.fit_transform(corpus + queries)
        return rows[: len(corpus)], rows[len(corpus) :]

    def nearest(self, corpus, queries, k):
        from sparse_dot_topn import sp_matmul_topn

        rows, asked = self.vectors(corpus, queries)
        best = sp_matmul_topn(asked, rows.T.tocsr(), k, sort=True)
        return [best.indices[best.indptr[at] : best.indptr[at + 1]].tolist() for at in range(len(queries))]

    def deduplicate(self, corpus):
        """Each block of texts is compared only with itself and the earlier ones."""
        from sparse_dot_topn import sp_matmul_topn

        rows, pairs = self.vectors(corpus, [])[0], []
        for start in range(0, len(corpus), 2000):
            block, earlier = rows[start : start + 2000], rows[: start + 2000].T.tocsr()
            later, first = sp_matmul_topn(block, earlier, 100, LEAST_COSINE).nonzero()
            pairs += zip((later + start).tolist(), first.tolist(), strict=True)
        return kept(len(corpus), pairs)

    def classify(self, corpus, queries, labels):
        from sklearn.svm import LinearSVC

        rows, asked = self.vectors(corpus, queries)
        return LinearSVC().fit(rows, labels).predict(asked).tolist()


class Sentences(Peer):
    """MiniLM on whole sentences, in faiss's flat index."""

    def __init__(self, model):
        from minilm import MiniLM

        self.model = MiniLM(model)

    def index(self, corpus):
        import faiss

        index = faiss.IndexFlatIP(384)
        index.add(vectors := self.model.encode(corpus))
        return index, vectors

    def nearest(self, corpus, queries, k):
        return self.index(corpus)[0].search(self.model.encode(queries), k)[1].tolist()

    def deduplicate(self, corpus):
        index, vectors = self.index(corpus)
        starts, _, others = index.range_search(vectors, LEAST_COSINE)
        pairs = [
            (at, other) for at in range(len(corpus)) for other in others[starts[at] : starts[at + 1]].tolist()
        ]
        return kept(len(corpus), pairs)


def kept(count, pairs):
    """A text is dropped if it is near an earlier one that is kept."""
    dropped = set()
    for later, first in sorted(pairs):
        if first < later and first not in dropped:
            dropped.add(later)
    return count - len(dropped)


METHODS = {kind.__name__: kind for kind in (WordMover, Bm25s, SemHash, Trigrams, Sentences)}


def column(path, name):
    with path.open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def main(job, method, folder, *model):
    corpus, queries = Path(folder, "corpus.csv"), Path(folder, "queries.csv")
    inputs = [column(corpus, "text")]
    inputs += [] if job == "deduplicate" else [column(queries, "text")]
    inputs += [column(corpus, "label")] if job == "classify" else []
    Path(folder, "answers.json").write_text(json.dumps(getattr(METHODS[method](*model), job)(*inputs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
