"""Texts that are too long to be compared with each other, or with themselves."""

import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm
from wordmover._index import index as index_module
from wordmover._support import limits

VECTORS = make_vectors(words=15_000)
WORDS = list(VECTORS)
SHORT = make_texts(WORDS[:200], 60)


def test_a_text_of_15000_words_among_short_ones():
    index = wm.Index.build([*SHORT, WORDS], wm.Mover(VECTORS))
    expected = wm.Index.build(SHORT, index.mover).duplicates(0.05)
    assert list(index.duplicates(0.05).pairs()) == list(expected.pairs())
    with pytest.raises(wm.LimitError, match="The query has 15,000 distinct words, and the text with id 60"):
        index.search(WORDS)
    index.remove([60])
    assert ranking(index.search(WORDS, 3)) == brute_force(index.mover, WORDS, SHORT, 3)


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("metric", ["wrd", "overlap"])
def test_only_live_and_needed_pairs_count(monkeypatch, metric):
    texts = [WORDS[:300], *SHORT, WORDS[5:290], WORDS[9:400]]
    index = wm.Index.build(texts, wm.Mover(VECTORS, metric=metric))
    index.remove([61, 62])

    def results():
        graph = index.neighbors(3)
        return list(index.duplicates(0.6).pairs()), graph.indices.tolist(), graph.data.tolist()

    expected = results()
    assert any(pair[0] == 0 for pair in expected[0])
    monkeypatch.setattr(limits, "PROBLEM_CELLS", 50_000)
    assert results() == expected
    index.remove([0])
    queries = [SHORT[0], WORDS[:300]]
    assert list(map(ranking, index.search_many(queries, 5))) == [
        brute_force(index.mover, query, SHORT, 5, ids=range(1, 61)) for query in queries
    ]


def test_a_refusal_comes_first_and_names_the_texts(monkeypatch):
    index = wm.Index.build([*SHORT, WORDS, WORDS], wm.Mover(VECTORS))
    assert index.duplicates(0).duplicate_of[61] == (60, 0)
    monkeypatch.setattr(index_module, "neighbor_graph", lambda *_: pytest.fail("The work began."))
    with pytest.raises(wm.LimitError, match=r"id 61 has 15,000 .* id 60 has 15,000"):
        index.neighbors(1)
    index.add([WORDS[1:]])
    with pytest.raises(wm.LimitError, match=r"id 60 has 15,000 .* id 62 has 14,999"):
        index.duplicates(np.inf)
    with pytest.raises(wm.LimitError, match=r"Query 1 .* id 60"):
        index.search_many([SHORT[0], WORDS])
