"""No bound exceeds the distance: a text is found at exactly its own distance only if all let it through.

Each test makes some bounds as high as the distance itself, so that a bound which is a little too high fails.
"""

import math
from dataclasses import replace

import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors, pot_emd, ranking
from scipy.spatial.distance import cdist

import wordmover as wm
from wordmover._transport import metrics

RECIPES = [{"metric": "wrd"}, {"metric": "wmd"}, {"metric": "wmd", "normalize": False, "weighting": "idf"}]


class InContext:
    """Each word's own vector, plus a share of its text's mean."""

    def __init__(self, vectors):
        self.vectors = vectors

    def encode_in_context(self, texts):
        rows = [np.array([self.vectors[word] for word in text]) for text in texts]
        return [each + 0.5 * each.mean(axis=0) for each in rows]


def check_each_text_at_its_own_distance(index, texts, queries):
    for query in queries:
        for id, distance in brute_force(index.mover, query, texts):
            hits = index.search(query, None, max_distance=distance)
            assert (id, distance) in ranking(hits)
            if id % 4 == 0:  # enough queries at once share a scan
                assert index.search_many([*queries, *[query] * 4], None, max_distance=distance)[-1] == hits


SPREADS = [(1e-7, 1), (1e-3, 1), (0.03, 1), (0.5, 1), (1, 1e-30), (1, 1e30)]


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(("spread", "scale"), SPREADS)
def test_word_vectors_of_any_spread_and_scale(recipe, spread, scale):
    check_vectors(recipe, spread, scale, contextual=False)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(("spread", "scale"), SPREADS)
def test_contextual_vectors_of_any_spread_and_scale(recipe, spread, scale):
    check_vectors(recipe, spread, scale, contextual=True)


def check_vectors(recipe, spread, scale, contextual):
    """Against one word, both RWMDs and the dual bounds equal the distance. Between two, WCD does too."""
    random = np.random.default_rng(3)
    rows = scale * (random.normal(size=31) + spread * random.normal(size=(97, 31)))
    vectors = {f"w{number}": row for number, row in enumerate(rows)}
    texts = [*make_texts(vectors, 41, longest=40), *zip(list(vectors)[:9])]
    mover = wm.Mover(
        InContext(vectors) if contextual else vectors, contextual=contextual, threads=1, **recipe
    )
    queries = [*make_texts(vectors, 2, seed=4, longest=40), ["w50"]]
    check_each_text_at_its_own_distance(wm.Index.build(texts, mover), texts, queries)


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("recipe", RECIPES)
def test_long_texts_that_pair_off_word_for_word(recipe):
    """Each word has one near twin, so every stage is tight, and the problems are large enough for all."""
    random = np.random.default_rng(5)
    rows = random.normal(size=(60, 64))
    twins = rows + 0.3 * random.normal(size=rows.shape)
    twins *= np.linalg.norm(rows, axis=1, keepdims=True) / np.linalg.norm(twins, axis=1, keepdims=True)
    vectors = {
        f"{side}{n}": row for side, table in (("a", rows), ("b", twins)) for n, row in enumerate(table)
    }
    chosen = [random.choice(60, 40, replace=False) for _ in range(5)]
    texts, queries = ([[f"{side}{n}" for n in some] for some in chosen] for side in "ab")
    index = wm.Index.build(texts, wm.Mover(vectors, threads=1, **recipe | {"weighting": "uniform"}))
    check_each_text_at_its_own_distance(index, texts, queries)


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("metric", ["wrd", "wmd"])
def test_texts_that_differ_in_one_word(metric):
    """Words come in tight clusters, so the hits lie inside the lists, where the gains' bound is tight."""
    random = np.random.default_rng(6)
    rows = np.repeat(random.normal(size=(40, 48)), 5, axis=0) + 0.3 * random.normal(size=(200, 48))
    vectors = {f"w{number}": row / np.linalg.norm(row) for number, row in enumerate(rows)}
    texts = [[word] for word in vectors] + [["w0", "w50", "w100", f"w{number}"] for number in range(150, 170)]
    index = wm.Index.build(texts, wm.Mover(vectors, metric=metric, threads=1))
    queries = [["w0"], ["w199"], texts[200], ["w0", "w5", "w10", "w15"]]
    for query in queries:
        for id, distance in brute_force(index.mover, query, texts, 12):
            for hits in index.search_many([query] * 5, None, max_distance=distance):
                assert (id, distance) in ranking(hits)
            assert (id, distance) in ranking(index.search(query, None, max_distance=distance))


@pytest.mark.parametrize("metric", ["wrd", "wmd"])
def test_vectors_that_all_round_apart(metric):
    """Every coordinate rounds so as to lower the cosine, which comes near the worst case of the slack."""
    from wordmover._search.kernels.product import CODE_SCALE

    dimension = 4096
    whole = math.floor(CODE_SCALE / math.sqrt(dimension)) - 1
    row = np.full(dimension, whole + 0.49)
    row[0] = math.sqrt(CODE_SCALE**2 - (row[1:] ** 2).sum())
    index = wm.Index.build(["a"], wm.Mover({"a": row, "b": row.copy()}, metric=metric))
    assert ranking(index.search("b", max_distance=0)) == [(0, 0)]


def test_a_new_metric_needs_only_its_definition(monkeypatch):
    squared = replace(metrics.WMD, name="squared", cost=metrics.GroundCost(True, 3.0, math.inf))
    monkeypatch.setitem(metrics.METRICS, "squared", squared)
    vectors = make_vectors()
    texts, mover = make_texts(vectors, 200), wm.Mover(vectors, metric="squared", normalize=False)
    x, y = (np.array([vectors[word] for word in text], float) for text in texts[:2])
    expected = pot_emd(np.full(len(x), 1 / len(x)), np.full(len(y), 1 / len(y)), 3 * cdist(x, y) ** 2)
    assert mover.explain(*texts[:2]).distance == mover.distance(*texts[:2]) == pytest.approx(expected)
    assert ranking(wm.Index.build(texts, mover).search(texts[7])) == brute_force(mover, texts[7], texts, 10)
