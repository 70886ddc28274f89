import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm

# Half of the words have no digit, and so keep their vectors beside their spelling.
VECTORS = {
    word if at % 2 else word.translate(str.maketrans("0123456789", "qzxjkvbpfg")): vector
    for at, (word, vector) in enumerate(make_vectors().items())
}
RECIPES = [
    {"order": 0.5},
    {"order": 4, "metric": "wmd"},
    {"spelling": 0.4},
    {"spelling": 0.4, "order": 0.2, "metric": "wmd", "normalize": False},
    {"spelling": 0.3, "metric": "overlap", "weighting": "matching", "ceiling": 0.8},
]


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_search_is_exact(options, first_stage):
    texts, queries = make_texts(VECTORS, 300), make_texts(VECTORS, 12, seed=1)
    queries += [texts[3][::-1], [*texts[5], "unheard"], make_texts(VECTORS, 1, seed=3, longest=120)[0]]
    index = wm.Index.build(texts, wm.Mover(VECTORS, **options))
    for k, limit in [(5, np.inf), (1, 0.3), (None, 0.25)]:
        expected = [brute_force(index.mover, query, texts, k, limit) for query in queries]
        assert list(map(ranking, index.search_many(queries, k, max_distance=limit))) == expected
        assert ranking(index.search(queries[0], k, max_distance=limit)) == expected[0]
    matrix = index.mover.matrix(texts)
    assert [pair[:2] for pair in index.duplicates(0.2).pairs()] == list(
        map(tuple, np.argwhere(np.triu(matrix <= 0.2, 1)))
    )


@pytest.mark.parametrize("options", RECIPES, ids=str)
def test_a_stored_index_keeps_the_options(options, tmp_path):
    texts = make_texts(VECTORS, 40)
    built = wm.Index.build(texts, wm.Mover(VECTORS, **options), path=tmp_path)
    opened = wm.Index.open(tmp_path)
    assert opened.mover.recipe == built.mover.recipe
    opened.add(more := [["W-11", "unheard", "w1", "w3", "w5"], texts[0][::-1]])
    for query in more:
        assert ranking(opened.search(query)) == brute_force(built.mover, query, texts + more, 10)


def test_order_in_context_is_exact():
    texts = ["from checking to savings", "from savings to checking", "move money to savings", "it rains"]
    index = wm.Index.build(texts, wm.Mover(contextual=True, order=0.5, spelling=0.2))
    assert ranking(index.search(texts[1])) == brute_force(index.mover, texts[1], texts)
