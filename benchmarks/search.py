"""Exact top-10 search beside NumPy + POT, gensim and faiss, and the hard cases."""

from functools import partial

import numpy as np
from common import (
    arguments,
    corpus_and_queries,
    header,
    keyed_vectors,
    one_thread,
    read_tokens,
    row,
    timed,
    timed_each,
    timed_in_turns,
)
from gensim.similarities import WmdSimilarity
from peers import FaissFlat, NumpyPot

import wordmover as wm

QUERIES = {"banking77": 300, "captions": 200, "20news": 30}
GENSIM_QUERIES, GENSIM_SAMPLE = 30, 100


def race(corpus, queries, metric, k=10):
    """Our mean milliseconds, those of NumPy + POT, and the ratio. The distances must agree."""
    index = wm.Index.build(corpus, wm.Mover(keyed_vectors(), metric=metric, threads=1))
    sides = (partial(side.search, k=k) for side in (index, NumpyPot(corpus, keyed_vectors(), metric)))
    (ours, hits), (theirs, answers) = timed_in_turns(queries, *sides)
    for found, answer in zip(hits, answers, strict=True):
        np.testing.assert_allclose([hit.distance for hit in found], answer, atol=5e-4)
    return 1000 * ours.mean(), 1000 * theirs.mean(), theirs.mean() / ours.mean()


def gensim_milliseconds(corpus, queries, mover):
    """gensim solves every pair, so a fresh sample of the corpus for each query scales to the whole."""
    random, seconds = np.random.default_rng(2), []
    for query in queries:
        sample = [corpus[at] for at in random.choice(len(corpus), GENSIM_SAMPLE, replace=False)]
        took, similarities = timed(WmdSimilarity(sample, keyed_vectors()).__getitem__, query)
        np.testing.assert_allclose(
            similarities, mover.to_similarity(mover.matrix([query], sample)[0]), atol=1e-6
        )
        seconds.append(took * len(corpus) / GENSIM_SAMPLE)
    return 1000 * np.mean(seconds[1:])


def top_ten(data):
    peers = (name for peer in ("NumPy + POT", "gensim", "faiss") for name in (peer, "Ratio"))
    header("Corpus", "Texts", "Metric", "wordmover", *peers)
    for name, count in QUERIES.items():
        corpus, queries = corpus_and_queries(data, name, count + 1)
        flat = 1000 * timed_each(FaissFlat(corpus, keyed_vectors()).search, queries)[0].mean()
        for metric in ("wmd", "wrd"):
            times, gensim = race(corpus, queries, metric), ["", ""]
            if metric == "wmd":
                mover = wm.Mover(keyed_vectors(), metric=metric)
                slow = gensim_milliseconds(corpus, queries[: GENSIM_QUERIES + 1], mover)
                gensim = [slow, slow / times[0]]
            row(name, len(corpus), metric.upper(), *times, *gensim, flat, flat / times[0])


def adapter(data):
    from wordmover.integrations import gensim

    corpus, queries = corpus_and_queries(data, "banking77", 6)
    (ours, found), (theirs, answers) = (
        timed_each(kind(corpus, keyed_vectors(), num_best=10).__getitem__, queries)
        for kind in (gensim.WmdSimilarity, WmdSimilarity)
    )
    np.testing.assert_allclose(np.array(found)[..., 1], np.array(answers)[..., 1], atol=1e-6)
    header("`WmdSimilarity(num_best=10)`", "wordmover", "gensim", "Ratio")
    row("banking77, whole", 1000 * ours.mean(), 1000 * theirs.mean(), theirs.mean() / ours.mean())


def hard_cases(data):
    banking, questions = corpus_and_queries(data, "banking77", 21)
    captions, scenes = corpus_and_queries(data, "captions", 21)
    news, articles = read_tokens(data, "20news-train"), read_tokens(data, "bbcsport")
    random, shared = np.random.default_rng(3), sorted(set(articles[0]))[:12]
    same_words = [np.repeat(shared, random.integers(1, 6, len(shared))).tolist() for _ in range(10_004)]
    long = [word for text in read_tokens(data, "20news-test")[::50] for word in text][:5000]
    header("Case", "wordmover", "NumPy + POT", "Ratio")
    for case, corpus, queries, k in [
        ("Unrelated: captions against banking77", banking, scenes, 10),
        ("Long and unrelated: BBCSport articles against captions", captions, articles[:4], 10),
        ("A 5,000-word query against 20news", news, [news[0], long], 10),
        ("k = 1,000 on captions", captions, scenes, 1000),
        ("5,000 copies of the query in banking77", banking + questions[1:2] * 5000, questions[:2], 10),
        ("10,000 texts of the same 12 words", same_words[4:], same_words[:4], 10),
    ]:
        row(case, *race(corpus, queries, "wmd", k))


if __name__ == "__main__":
    parts = {"top-ten": top_ten, "adapter": adapter, "hard": hard_cases}
    options = arguments(__doc__, *parts)
    one_thread()
    wm.warm_up()
    for part in options.only:
        parts[part](options.data)
