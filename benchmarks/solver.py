"""Single problems beside POT and OpenCV, matrices beside gensim, and two threads beside one."""

import cv2
import numpy as np
import ot
from common import arguments, best_of, corpus_and_queries, header, keyed_vectors, one_thread, read_tokens, row
from ot.lp.emd_wrap import emd_c
from peers import piles
from scipy.spatial.distance import cdist

import wordmover as wm

NO_CAP = 10**9


def text_problems(texts, count):
    problems = []
    for pair in np.random.default_rng(11).integers(len(texts), size=(count, 2)):
        (_, a, x), (_, b, y) = (piles(keyed_vectors(), texts[at], "wmd") for at in pair)
        problems.append((a, b, cdist(x, y)))
    return problems


def race(repeats, tolerances, *functions):
    """The seconds of each function, whose answers must agree with the first's."""
    seconds, answers = zip(*best_of(repeats, *functions), strict=True)
    for answer, tolerance in zip(answers[1:], tolerances, strict=True):
        np.testing.assert_allclose(answers[0], answer, atol=tolerance, rtol=0)
    return np.array(seconds)


def batch_row(name, problems):
    singles = [[np.float32(array) for array in (a[:, None], b[:, None], cost)] for a, b, cost in problems]
    ours, bare, opencv = race(
        5,
        [1e-9, 1e-2],  # OpenCV works in float32, and on some articles stops short of the optimum
        lambda: wm.emd_many(problems, threads=1),
        lambda: [emd_c(a, b, cost, NO_CAP, 1)[1] for a, b, cost in problems],
        lambda: [cv2.EMD(a, b, cv2.DIST_USER, cost)[0] for a, b, cost in singles],
    ) * (1e6 / len(problems))
    row(
        name, round(np.mean([len(a) for a, _, _ in problems])), ours, bare, bare / ours, opencv, opencv / ours
    )


def batches(data):
    sentences, articles = read_tokens(data, "banking77-train"), read_tokens(data, "bbcsport")
    header("`emd_many`, µs a pair", "Distinct words", "wordmover", "POT's C++", "Ratio", "OpenCV", "Ratio")
    batch_row("Sentences (banking77)", problems := text_problems(sentences, 5000))
    batch_row("Paragraphs (BBCSport openings)", text_problems([words[:25] for words in articles], 2000))
    batch_row("Articles (BBCSport)", text_problems(articles, 200))
    header("One call, ms", "`wm.emd`", "`ot.emd2`", "Ratio")
    single_row("A sentence pair", problems)


def single_row(name, problems):
    ours, theirs = race(
        3,
        [1e-9],
        lambda: [wm.emd(*problem) for problem in problems],
        lambda: [ot.emd2(*problem, numItermax=NO_CAP) for problem in problems],
    ) * (1000 / len(problems))
    row(name, ours, theirs, theirs / ours)


def planes(data):
    random = np.random.default_rng(12)
    header("One call, ms", "`wm.emd`", "`ot.emd2`", "Ratio")
    for n, m in [(300, 300), (1000, 1000), (3000, 3000), (5000, 5000), (1, 5000), (3, 20_000), (20_000, 3)]:
        problems = []
        for _ in range(1 if n * m > 1e7 else 3):
            a, b = random.uniform(25, 100, n), random.uniform(25, 100, m)
            problems.append((a / a.sum(), b / b.sum(), cdist(random.random((n, 2)), random.random((m, 2)))))
        single_row(f"{n:,} × {m:,} points in the plane", problems)


def matrix_row(name, rows, columns):
    vectors = keyed_vectors()
    mover = wm.Mover(vectors, metric="wmd", threads=1)
    sample = [(at, at * 7 % len(columns)) for at in range(len(rows))]
    (ours, matrix), (theirs, answers) = best_of(
        3,
        lambda: mover.matrix(rows, columns),
        lambda: [vectors.wmdistance(rows[i], columns[j]) for i, j in sample],
    )
    np.testing.assert_allclose([matrix[cell] for cell in sample], answers, atol=1e-6)
    ours, theirs = 1e6 * ours / matrix.size, 1e6 * theirs / len(sample)
    row(f"{name}, {len(rows)} × {len(columns)}", ours, theirs, theirs / ours)


def matrices(data):
    header("`mover.matrix`, µs a pair", "wordmover", "gensim", "Ratio")
    sentences, articles = read_tokens(data, "banking77-train")[::10], read_tokens(data, "bbcsport")[::6]
    matrix_row("banking77", sentences[:1000:2], sentences[1:1000:2])
    matrix_row("BBCSport", articles[:120:2], articles[1:120:2])


def one_pair(data):
    vectors, sentences = keyed_vectors(), read_tokens(data, "banking77-train")
    pairs = [
        (sentences[a], sentences[b]) for a, b in np.random.default_rng(13).integers(10_000, size=(2000, 2))
    ]
    mover = wm.Mover(vectors, metric="wmd", threads=1)
    mover.distance(*pairs[0]), vectors.wmdistance(*pairs[0])
    # One round, since a mover remembers the words that it has seen.
    ours, theirs = race(
        1,
        [1e-6],
        lambda: [mover.distance(*pair) for pair in pairs],
        lambda: [vectors.wmdistance(*pair) for pair in pairs],
    ) * (1e6 / len(pairs))
    header("One call, µs", "`mover.distance`", "gensim", "Ratio")
    row("Two banking77 sentences", ours, theirs, theirs / ours)


def threads(data):
    header("Seconds", "One thread", "Two", "Ratio")
    movers = [wm.Mover(keyed_vectors(), metric="wmd", threads=count) for count in (1, 2)]

    def compare(name, job, subjects):
        one, two = race(9, [0], *(lambda subject=subject: job(subject) for subject in subjects))
        row(name, one, two, one / two)

    for name, count in [("banking77", 2000), ("captions", 300), ("20news", 40)]:
        corpus, queries = corpus_and_queries(data, name, count)
        compare(
            f"`search_many`, {len(queries):,} queries on {name}",
            lambda index, queries=queries: [
                [hit.distance for hit in hits] for hits in index.search_many(queries)
            ],
            [wm.Index.build(corpus, mover) for mover in movers],
        )
    texts = read_tokens(data, "banking77-train")[::10]
    compare(f"`matrix`, {len(texts):,} banking77 texts", lambda mover: mover.matrix(texts), movers)


if __name__ == "__main__":
    parts = {
        "batches": batches,
        "planes": planes,
        "matrices": matrices,
        "one-pair": one_pair,
        "threads": threads,
    }
    options = arguments(__doc__, *parts)
    one_thread()
    cv2.setNumThreads(1)
    for part in options.only:
        parts[part](options.data)
