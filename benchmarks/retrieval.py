"""`relevance` and `rerank` beside bm25s, MiniLM and their fusion, in quality and in time."""

import csv
import gzip
import json
import os
import shutil
from collections import defaultdict
from functools import partial

import bm25s
import minilm
import numpy as np
import Stemmer
from common import arguments, best_of, header, one_thread, row, timed, timed_each
from wikipedia import opened, sentences

import wordmover as wm
from wordmover._evaluation.retrieval import DEPTH, Judged, judge
from wordmover._recipes import second_reading

COLLECTIONS = {"SciFact": ("scifact", "-test"), "Cranfield": ("cranfield", ""), "TREC DL": ("trec-dl19", "")}
RERANK = 20


class Bm25s:
    """With its English stop words and stemmer, and its Numba back end, which is the fastest."""

    def __init__(self, texts):
        self.tokenize = partial(
            bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
        )
        self.index = bm25s.BM25(backend="numba")
        self.index.index(self.tokenize(texts), show_progress=False)

    def search_many(self, queries, k=10):
        return self.index.retrieve(self.tokenize(queries), k=k, show_progress=False, n_threads=1)[0]

    def search(self, query):
        return self.search_many([query])

    def scores(self, query):
        (words,) = self.tokenize([query], return_ids=False)
        return self.index.get_scores(words)


class Hybrid:
    """bm25s and MiniLM's sentence vectors. Each method gives the best texts for a query."""

    def __init__(self, texts):
        self.model = minilm.MiniLM(minilm.download())
        self.word_seconds, self.words = timed(Bm25s, texts)
        self.vector_seconds, self.vectors = timed(self.model.encode, texts)

    def cosines(self, query):
        return self.vectors @ self.model.encode([query])[0]

    def by_vectors(self, query):
        return best_of_scores(self.cosines(query))

    def by_reciprocal_rank(self, query):
        fused = np.zeros(len(self.vectors))
        for scores in (self.words.scores(query), self.cosines(query)):
            fused[best_of_scores(scores)] += 1 / (61 + np.arange(DEPTH))
        return best_of_scores(fused)

    def by_weighted_sum(self, query):
        both = self.words.scores(query), self.cosines(query)
        return best_of_scores(sum((each - each.min()) / (np.ptp(each) or 1) for each in both))


def best_of_scores(scores):
    best = np.argpartition(-scores, DEPTH)[:DEPTH]
    return best[np.argsort(-scores[best])].tolist()


def records(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def read_collection(data, name, part):
    documents, queries = (records(data / name / f"{each}.jsonl.gz") for each in ("corpus", f"queries{part}"))
    positions, grades = {each["id"]: at for at, each in enumerate(documents)}, defaultdict(dict)
    with (data / name / f"qrels{part}.tsv").open() as file:
        for query, document, grade in list(csv.reader(file, delimiter="\t"))[1:]:
            grades[query][positions[document]] = float(grade)
    texts = ([each["text"] for each in some] for some in (documents, queries))
    return *texts, [Judged(grades[each["id"]]) for each in queries]


def compare(title, documents, queries, judged, options):
    os.environ["WORDMOVER_CACHE"] = str(cache := options.work / "first-build")
    shutil.rmtree(cache, ignore_errors=True)
    built, index = timed(wm.Index.build, documents, wm.Mover(metric="relevance", threads=1))
    Bm25s(documents[:20])  # it compiles
    peer = Hybrid(documents)
    both = peer.word_seconds + peer.vector_seconds
    methods = {
        "bm25s": (peer.word_seconds, lambda query: peer.words.search(query)[0].tolist()),
        "MiniLM": (peer.vector_seconds, peer.by_vectors),
        "Both, by reciprocal rank": (both, peer.by_reciprocal_rank),
        "Both, by a weighted sum": (both, peer.by_weighted_sum),
        "`relevance`": (built, lambda query: [hit.id for hit in index.search(query)]),
        f"`rerank={RERANK}`": (built, lambda query: [hit.id for hit in index.search(query, rerank=RERANK)]),
    }
    for name, (build_seconds, search) in methods.items():
        seconds, rankings = timed_each(search, ["warm up", *queries])
        row(title, name, 100 * judge(name, rankings, judged)[1], build_seconds, 1000 * seconds.mean())


def quality(options):
    """Our build has an empty cache of words, but its kernels are compiled."""
    wm.warm_up()
    header("Collection", "Method", "nDCG@10", "Building, s", "A query, ms")
    for title, place in COLLECTIONS.items():
        compare(title, *read_collection(options.data, *place), options)


def rerank(options):
    """No passage is in memory at first. The model alone reads each text whole, up to its 512 pieces."""
    model = minilm.MiniLM(minilm.download())
    model.tokenizer.enable_truncation(512)
    header("Collection", "A reranked query, ms", "The model alone, ms", "Ratio", "The same query again, ms")
    for title, place in COLLECTIONS.items():
        documents, queries, _ = read_collection(options.data, *place)
        index, times = wm.Index.build(documents, wm.Mover(metric="relevance", threads=1)), []
        index.search("warm up", rerank=RERANK)
        for query in queries[:30]:
            texts = [query, *(hit.text for hit in index.search(query, RERANK))]
            second_reading._in_context.cache_clear()
            search = partial(index.search, query, rerank=RERANK)
            times.append([timed(each)[0] for each in (search, partial(model.encode, texts), search)])
        ours, theirs, again = 1000 * np.mean(times, axis=0)
        row(title, ours, theirs, ours / theirs, again)


def race(name, documents, queries, options):
    """The first pass has only the corpus's words in its cache, so it embeds the queries' new words."""
    os.environ["WORDMOVER_CACHE"] = str(options.work / f"{name}-cache")
    wm.Index.build(documents, wm.Mover(metric="relevance"), path=options.work / name)
    shutil.rmtree(cache := options.work / "query-cache", ignore_errors=True)
    shutil.copytree(os.environ["WORDMOVER_CACHE"], cache)
    os.environ["WORDMOVER_CACHE"], peer = str(cache), Bm25s(documents)
    stored = partial(opened, options.work / name)
    cases = {"Stored, embedding new words": stored, "Stored": stored}
    if len(documents) < 100_000:
        cases["In memory"] = partial(wm.Index.build, documents, wm.Mover(metric="relevance", threads=1))
    for label, make in cases.items():
        index = make()
        index.search_many([f"warming{number} the kernels up" for number in range(8)])
        ours, theirs = (1000 * timed_each(side.search, ["warm upx", *queries])[0] for side in (index, peer))
        row(name, label, ours.mean(), np.median(ours), theirs.mean(), ours.mean() / theirs.mean())
    (ours, _), (theirs, _) = best_of(2, *(partial(side.search_many, queries) for side in (index, peer)))
    row(name, "One batch", 1000 * ours / len(queries), "", 1000 * theirs / len(queries), ours / theirs)


def speed(options):
    header("Corpus", "Queries", "wordmover, ms", "Its median", "bm25s, ms", "Times its time")
    race("SciFact", *read_collection(options.data, "scifact", "-test")[:2], options)


def titles(options):
    header("Corpus", "Queries", "wordmover, ms", "Its median", "bm25s, ms", "Times its time")
    labels = dict.fromkeys(each["label"] for each in records(options.data / "wikipedia-queries.jsonl.gz"))
    race("Wikipedia", sentences(options.data), list(labels)[:500], options)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, rerank, speed, titles)}
    options = arguments(__doc__, *parts, work=True)
    one_thread()
    for part in options.only:
        parts[part](options)
