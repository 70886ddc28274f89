"""`relevance` beside bm25s, in quality and in time. The default model, from raw strings."""

import csv
import gzip
import json
import os
import shutil
from collections import defaultdict
from functools import partial

import bm25s
import numpy as np
import Stemmer
from common import arguments, best_of, header, one_thread, read_texts, row, timed_each
from wikipedia import opened, sentences

import wordmover as wm
from wordmover._evaluation.retrieval import DEPTH, Judged, judge

COLLECTIONS = {"SciFact": ("scifact", "-test"), "Cranfield": ("cranfield", "")}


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


def quality(options):
    header("Collection", "Method", "nDCG@10", "Recall@100", "MRR@10")
    for title, place in COLLECTIONS.items():
        documents, queries, judged = read_collection(options.data, *place)
        rankings = {"bm25s": Bm25s(documents).search_many(queries, DEPTH).tolist()}
        for metric in ("relevance", "wrd"):
            found = wm.Index.build(documents, wm.Mover(metric=metric)).search_many(queries, DEPTH)
            rankings[f"`{metric}`"] = [[hit.id for hit in hits] for hits in found]
        for method, ranked in rankings.items():
            row(title, method, *(100 * figure for figure in judge(method, ranked, judged)[1:]))


def headlines(options):
    """Each BBCSport headline looks for its own article."""
    articles = dict.fromkeys(read_texts(options.data, "bbcsport"))
    queries, bodies = map(list, zip(*(article.split("\n", 1) for article in articles), strict=True))
    candidates, index = (
        Bm25s(bodies).search_many(queries, 20),
        wm.Index.build(bodies, wm.Mover(metric="relevance")),
    )
    firsts = {
        "bm25s": candidates[:, 0],
        "`relevance`": [hits[0].id for hits in index.search_many(queries, 1)],
    }
    for name, mover in (("`relevance`", index.mover), ("`wrd`", wm.Mover())):
        firsts[f"bm25s's top 20, re-ranked by {name}"] = [
            some[mover.matrix([query], [bodies[at] for at in some]).argmin()]
            for query, some in zip(queries, candidates, strict=True)
        ]
    header("Method", "First hit right, %")
    for name, found in firsts.items():
        row(name, 100 * np.mean(found == np.arange(len(queries))))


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
    parts = {part.__name__: part for part in (quality, headlines, speed, titles)}
    options = arguments(__doc__, *parts, work=True)
    one_thread()
    for part in options.only:
        parts[part](options)
