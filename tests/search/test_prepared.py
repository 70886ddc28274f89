"""A task that is kept between queries, and a batch's division among threads."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm
from wordmover._index import layout, querying
from wordmover._search import scheduling

VECTORS = make_vectors()
TEXTS = make_texts(VECTORS, 300)


@pytest.fixture(autouse=True)
def shared_words(monkeypatch):
    monkeypatch.setattr(layout, "_SHARED_ENTRIES", 1)


@pytest.mark.parametrize("metric", ["wrd", "wmd", "cover", "overlap", "relevance"])
def test_a_query_leaves_nothing_behind_for_the_next(metric, monkeypatch):
    index = wm.Index.build(TEXTS, wm.Mover(VECTORS, metric=metric), columns={"odd": np.arange(300) % 2})
    queries = [TEXTS[1] + TEXTS[2], TEXTS[3][:1], TEXTS[4] * 2 + TEXTS[5][:1], TEXTS[6]]
    options = list(product((3, None), (None, {"odd": 1}), (0.0, 0.3, None)))
    expected = [index.search_many(queries, k, where=where, max_distance=far) for k, where, far in options]
    assert ranking(expected[2][0]) == brute_force(index.mover, queries[0], TEXTS, 3)
    monkeypatch.delattr(querying, "find_nearest")  # so only the kept task can answer
    for (k, where, far), hits in zip(options, expected, strict=True):
        assert [index.search(query, k, where=where, max_distance=far) for query in queries] == hits


def test_threads_do_not_share_a_task():
    index = wm.Index.build(TEXTS, wm.Mover(VECTORS))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(index.search, TEXTS * 3)) == index.search_many(TEXTS) * 3


def test_other_queries_are_split_once_and_keep_their_warnings():
    vectors, calls = VECTORS | {"猫": VECTORS["w1"], "new": VECTORS["w2"] + 1}, []
    texts = [*map(" ".join, TEXTS), "猫 w1 w2"]
    index = wm.Index.build(
        texts, wm.Mover(vectors, tokenizer=lambda text: calls.append(text) or text.split())
    )
    for query in ("w1", "w1 new", "w1 w2 unknown", "w1 猫", " ".join(list(VECTORS)[:60])):
        calls.clear()
        hits = index.search(query)
        assert calls == [query]
        assert ranking(hits) == brute_force(index.mover, query, texts, 10)
    with pytest.warns(wm.WordMoverWarning, match="no usable word"):
        assert index.search("") == []
    unsplit = wm.Index.build(texts, wm.Mover(vectors))
    with pytest.warns(wm.WordMoverWarning, match="split letter by letter"):
        unsplit.search("猫")


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
def test_tasks_hold_every_query_once(threads):
    random = np.random.default_rng(threads)
    for count, size in product((1, 33, 300, 1024, 5000), (7, 32, 96, 128, 512)):
        work = np.where(random.random(count) < 0.02, random.integers(6, 700, count), 1)
        parts = [np.arange(count)[part] for part in scheduling._stretches(work, size, threads)]
        assert np.array_equal(np.concatenate(parts), np.arange(count))
        assert all(len(part) and work[part[:-1]].sum() < size for part in parts)


def test_a_large_batch_has_the_same_hits_on_any_number_of_threads():
    queries = make_texts(VECTORS, 700, seed=3)
    one, *others = (wm.Index.build(TEXTS, wm.Mover(VECTORS, threads=count)) for count in (1, 2, 3))
    expected = [one.search(query, 3) for query in queries]
    assert [index.search_many(queries, 3) for index in (one, *others)] == [expected] * 3
