"""Searches by cover, overlap and relevance, against solving every pair."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm

VECTORS = make_vectors(words=601, dimension=21)
RECIPES = [
    {"metric": "cover"},
    {"metric": "cover", "ceiling": 0.15},
    {"metric": "overlap", "weighting": "idf"},
    {"metric": "overlap", "ceiling": 0.15},
    {"metric": "relevance"},
    {"metric": "relevance", "ceiling": 0.15},
    {"metric": "relevance", "ceiling": 1e-9},
]


def check_searches(index, texts, queries, where=None):
    expected = [brute_force(index.mover, query, list(texts.values()), ids=list(texts)) for query in queries]
    assert list(map(ranking, index.search_many(queries, 4, where=where))) == [each[:4] for each in expected]
    for query, ranked in list(zip(queries, expected, strict=True))[-5:]:
        assert ranking(index.search(query, None, where=where)) == ranked
        for _, cutoff in ranked[:40:13]:  # exactly at a hit's distance
            within = [pair for pair in ranked if pair[1] <= cutoff]
            assert ranking(index.search(query, None, max_distance=cutoff, where=where)) == within


@pytest.mark.usefixtures("small_segments", "first_stage")
@pytest.mark.parametrize(
    ("first_stage", "recipe"),
    [*product(["postings"], RECIPES), *product(["own words", "scan, rare words"], RECIPES[::2])],
    indirect=["first_stage"],
)
def test_hits_after_adds_and_removes(recipe, tune):
    tune(long_cells=0, threaded_code_bytes=0)  # so a lone query is shared among the threads
    known, random, alive = dict(list(VECTORS.items())[:550]), np.random.default_rng(8), {}
    index = wm.Index.build([], wm.Mover(VECTORS, threads=2, **recipe).fit(make_texts(known, 50)))
    queries = [*make_texts(VECTORS, 10, seed=9, longest=7), ["w600", "w3", "unknown"], list(VECTORS)[100:170]]
    for step, count in enumerate([150, 7]):
        texts = make_texts(known, count, seed=step, longest=25)
        alive |= zip(index.add(texts, columns={"odd": np.arange(count) % 2}), texts, strict=True)
        index.remove(gone := random.choice(list(alive), 15, replace=False))
        alive = {id: text for id, text in alive.items() if id not in gone}
    check_searches(index, alive, queries)
    odd = {record.id: record.text for record in index.get(index.ids) if record.columns["odd"]}
    check_searches(index, odd, queries[:2], {"odd": 1})


@pytest.mark.parametrize("recipe", RECIPES[::2])
def test_in_context_and_with_a_table_that_starts_afresh(recipe, tune):
    class InContext:
        def encode_in_context(self, texts):
            rows = [np.array([VECTORS[word] for word in text]) for text in texts]
            return [each + 0.2 * each.mean(axis=0) for each in rows]

    tune(table_bytes=1)
    texts = make_texts(VECTORS, 120)
    index = wm.Index.build(texts, wm.Mover(InContext(), contextual=True, **recipe))
    check_searches(index, dict(enumerate(texts)), texts[:3] + make_texts(VECTORS, 3, seed=1))


@pytest.mark.usefixtures("first_stage")
def test_words_that_are_used_more_often_than_a_posting_counts():
    texts = [["w7"] * uses + ["w8"] * 9 for uses in (1, 2046, 2047, 3000, 70_000)]
    index = wm.Index.build(texts, wm.Mover(VECTORS, metric="relevance"))
    check_searches(index, dict(enumerate(texts)), [["w7"], ["w7", "w8"]])


def test_a_stored_index_keeps_its_ceiling_and_its_counts(tmp_path, tune):
    tune(shared_entries=1)
    texts, queries = make_texts(VECTORS, 200, longest=40), make_texts(VECTORS, 9, seed=1, longest=5)
    mover = wm.Mover(VECTORS, metric="relevance", ceiling=0.4)
    wm.Index.build(texts[:150], mover, path=tmp_path).add(texts[150:])
    index, fitted = wm.Index.open(tmp_path), mover.fit(texts)
    with ThreadPoolExecutor(2) as executor:
        found = index.search_many(queries, 5, executor=executor)
    assert list(map(ranking, found)) == [brute_force(fitted, query, texts, 5) for query in queries]
    assert index.explain(queries[0], found[0][0]).distance == found[0][0].distance
    counts = index.pruning(queries[0], 1)
    assert sum(counts.values()) == 200 > 3 * counts["solved"]


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("first_stage", ["postings, rare words"], indirect=True)
@pytest.mark.parametrize("ceiling", [0.1, 1])
def test_duplicates_and_neighbours(ceiling):
    texts = make_texts(VECTORS, 120, longest=6)
    index = wm.Index.build(texts, wm.Mover(VECTORS, metric="overlap", ceiling=ceiling))
    matrix = index.mover.matrix(texts)
    for cutoff in np.quantile(matrix[matrix < 1], [0.05, 0.3], method="lower"):
        pairs = [(i, j, matrix[i, j]) for i, j in np.argwhere(np.triu(matrix <= cutoff, 1))]
        assert list(index.duplicates(cutoff).pairs()) == pairs
    for metric in ("overlap", "relevance"):
        index = wm.Index.build(texts, wm.Mover(VECTORS, metric=metric, ceiling=ceiling))
        for at, row in enumerate(index.neighbors(3)[:30]):
            others = [pair for pair in brute_force(index.mover, texts[at], texts) if pair[0] != at]
            assert list(zip(row.indices, row.data, strict=True)) == others[:3]
    with pytest.raises(wm.OptionError, match='Use metric="overlap"'):
        index.duplicates(0.1)


@pytest.mark.parametrize("metric", ["cover", "overlap"])
def test_a_crowd_of_candidates_that_share_a_word(metric, tune):
    """It sends a search on to wider radii."""
    tune(shared_entries=1)
    words, random = list(VECTORS), np.random.default_rng(4)
    texts = [["w7", "w7", *random.choice(words, 3)] for _ in range(2000)]
    index = wm.Index.build(texts, wm.Mover(VECTORS, metric=metric))
    for query in texts[:3]:
        ranked = brute_force(index.mover, query, texts)
        for _, cutoff in ranked[5:400:150]:
            within = [pair for pair in ranked if pair[1] <= cutoff]
            assert ranking(index.search(query, None, max_distance=cutoff)) == within
