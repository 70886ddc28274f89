"""The slow, obvious versions that results are checked against, and seeded data to check on."""

from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import ot
from scipy.optimize import linprog
from scipy.spatial.distance import cdist


def pot_emd(a, b, cost):
    """POT is sound only on costs in [0, 1], with its iteration cap lifted."""
    low, span = cost.min(), np.ptp(cost) or 1.0
    total = a.sum()
    return total * (low + span * ot.emd2(a / total, b / b.sum(), (cost - low) / span, numItermax=10**9))


def exact_emd(a, b, cost):
    """Successive shortest paths in fractions, for tiny problems. None if no flow exists."""
    a, b = list(map(Fraction, a)), list(map(Fraction, b))
    arcs = {cell: Fraction(c) for cell, c in np.ndenumerate(cost) if c < np.inf}
    flow = dict.fromkeys(arcs, Fraction(0))
    while any(a):
        rows, columns = {i: (0, []) for i, left in enumerate(a) if left}, {}
        for _ in range(len(a) + len(b)):
            for (i, j), c in arcs.items():
                if i in rows and (j not in columns or rows[i][0] + c < columns[j][0]):
                    columns[j] = rows[i][0] + c, [*rows[i][1], (i, j)]
                if flow[i, j] and j in columns and (i not in rows or columns[j][0] - c < rows[i][0]):
                    rows[i] = columns[j][0] - c, [*columns[j][1], (i, j)]
        ends = [columns[j] for j in columns if b[j]]
        if not ends:
            return None
        path = min(ends)[1]
        amount = min(a[path[0][0]], b[path[-1][1]], *(flow[arc] for arc in path[1::2]))
        for step, arc in enumerate(path):
            flow[arc] += -amount if step % 2 else amount
        a[path[0][0]] -= amount
        b[path[-1][1]] -= amount
    return float(sum(flow[arc] * arcs[arc] for arc in arcs))


def text_distance(vectors, x, y, metric="wrd", normalize=True, weight=lambda word: 1.0):
    """The papers' definitions, word for word."""
    sides = []
    for counts in (Counter(x), Counter(y)):
        points = np.array([vectors[word] for word in counts], float)
        lengths = np.linalg.norm(points, axis=1)
        mass = np.array([count * weight(word) for word, count in counts.items()])
        mass = mass * lengths if metric == "wrd" else mass
        sides.append((mass / mass.sum(), points / lengths[:, None] if normalize else points))
    (a, p), (b, q) = sides
    return pot_emd(a, b, cdist(p, q, "cosine" if metric == "wrd" else "euclidean"))


def brute_force(mover, query, texts, k=None, max_distance=np.inf, ids=None):
    """Solve every pair and sort: `(id, distance)`."""
    distances = mover.matrix([query], texts)[0]
    if mover.recipe["ceiling"]:  # a text at distance 1 is no hit
        max_distance = min(max_distance, np.nextafter(1, 0))
    order = [at for at in np.argsort(distances, kind="stable") if distances[at] <= min(max_distance, 1e300)]
    return [(ids[at] if ids else at, distances[at]) for at in order[:k]]


def ranking(hits):
    return [(hit.id, hit.distance) for hit in hits]


def make_vectors(seed=0, words=211, dimension=13, dtype=np.float32):
    """Clustered vectors of many lengths, with twins, parallel ones and nearly equal ones."""
    random = np.random.default_rng(seed)
    rows = random.normal(size=(7, dimension))[random.integers(7, size=words)]
    rows = (rows + 0.6 * random.normal(size=rows.shape)) * random.lognormal(size=(words, 1))
    rows = rows.astype(dtype)
    rows[1], rows[3], rows[5] = rows[0], 2 * rows[2], rows[4] * (1 + 1e-6 * random.normal(size=dimension))
    return {f"w{number}": row for number, row in enumerate(rows)}


def make_texts(vectors, count, seed=0, longest=17):
    """Token lists with Zipf's frequencies; some have one word, and some repeat or shuffle another."""
    random, words = np.random.default_rng(seed), list(vectors)
    chances = 1 / np.arange(1, len(words) + 1)
    texts = []
    for _ in range(count):
        if texts and random.random() < 0.15:
            texts.append(random.permutation(texts[random.integers(len(texts))]).tolist())
        else:
            texts.append(
                random.choice(words, random.integers(1, longest), p=chances / chances.sum()).tolist()
            )
    return texts


def one_sided_distance(vectors, x, y, metric, ceiling, corpus=None):
    """The definitions as linear programs, with a row for each use in x and a column for each use in y."""
    if metric == "overlap":
        recall, precision = (
            1 - one_sided_distance(vectors, *pair, "cover", ceiling) for pair in ((x, y), (y, x))
        )
        return 1 - 2 * recall * precision / (recall + precision) if recall + precision > 1e-12 else 1.0
    p, q = (np.array([vectors[word] for word in text], float) for text in (x, y))
    cost, mass = np.minimum(1, cdist(p, q, "cosine") / ceiling), np.linalg.norm(p, axis=1)
    subsets, room = np.ones((1, len(y))), np.ones(1)
    if metric == "relevance":  # any t uses together take at most t / (t + K)
        found = np.array([sum(word in text for text in corpus) for word in x])
        mass *= np.log(1 + (len(corpus) - found + 0.5) / (found + 0.5))
        constant = 1.5 * (0.25 + 0.75 * len(y) / np.mean(list(map(len, corpus))))
        subsets = np.array(list(product((0, 1), repeat=len(y))))
        room = subsets.sum(axis=1) / (subsets.sum(axis=1) + constant)
    return 1 + np.average([linprog(row - 1, subsets, room).fun for row in cost], weights=mass)
