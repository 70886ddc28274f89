"""Searches against brute force."""

from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm
from wordmover._search import exhaustive, planner
from wordmover._search.task import ViewSearch

VECTORS = make_vectors()
RECIPES = [{"metric": "wrd"}, {"metric": "wmd"}, {"metric": "wmd", "normalize": False, "weighting": "idf"}]
SAMPLE = (Path(__file__).parents[2] / "examples/sample.txt").read_text().splitlines()


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(("dimension", "longest"), [(1, 5), (2, 9), (13, 17), (50, 120)])
def test_search_equals_brute_force(recipe, dimension, longest):
    vectors = make_vectors(dimension, dimension=dimension, dtype=np.float64 if dimension == 2 else np.float32)
    texts = make_texts(vectors, 499, longest=longest)
    index = wm.Index.build(texts, wm.Mover(vectors, threads=1, **recipe))
    queries = [*make_texts(vectors, 7, seed=1, longest=longest), texts[5], ["w4"]]
    expected = [brute_force(index.mover, query, texts) for query in queries]
    for k in (1, 10, 600):
        assert list(map(ranking, index.search_many(queries, k))) == [ranked[:k] for ranked in expected]
        assert [ranking(index.search(query, k)) for query in queries] == [ranked[:k] for ranked in expected]
    for query, ranked in zip(queries, expected, strict=True):
        for cutoff in (0, ranked[0][1], ranked[30][1]):
            within = [pair for pair in ranked if pair[1] <= cutoff]
            assert ranking(index.search(query, None, max_distance=cutoff)) == within
            assert ranking(index.search(query, 5, max_distance=cutoff)) == within[:5]


def test_small_jobs_solve_every_pair_until_that_has_cost_more_than_compiling(tune, monkeypatch):
    monkeypatch.setattr(exhaustive, "is_compiled", lambda kernel: False)
    monkeypatch.setattr(exhaustive, "_cells_solved", 0)
    tune(exhaustive_cells=100_000)
    cascades = []
    monkeypatch.setattr(planner, "ViewSearch", lambda *given: cascades.append(1) or ViewSearch(*given))
    index = wm.Index.build(make_texts(VECTORS, 100), wm.Mover(VECTORS))
    first = index.search("w1 w2 w3")
    assert not cascades
    assert all(index.search("w1 w2 w3") == first for _ in range(30))
    assert cascades


def test_a_long_query_needs_no_whole_table(tune):
    texts, query = make_texts(VECTORS, 300), list(VECTORS)[20:170]
    index = wm.Index.build(texts, wm.Mover(VECTORS, threads=3))
    expected = brute_force(index.mover, query, texts, 10)
    tune(table_bytes=0)
    assert ranking(index.search(query)) == expected


@pytest.mark.usefixtures("first_stage")
def test_every_stage_prunes():
    vectors = make_vectors(words=3001, dimension=50)
    texts = make_texts(vectors, 3000, longest=60)
    index = wm.Index.build(texts, wm.Mover(vectors))
    counts = [index.pruning(query) for query in make_texts(vectors, 5, seed=7, longest=20)]
    assert list(counts[0]) == ["filtered", "nearest word", "relaxed", "dual step", "sinkhorn", "solved"]
    table = np.array([list(row.values()) for row in counts])
    assert (table.sum(axis=1) == 3000).all()
    assert table.sum(axis=0)[1:].all()
    assert 10 <= table[:, -1].min() <= table[:, -1].max() < 100


@pytest.mark.parametrize("recipe", [{"metric": "wrd"}, {"metric": "wmd", "normalize": False}])
def test_contextual_search(recipe):
    texts = [*SAMPLE, SAMPLE[0]]
    index = wm.Index.build(texts[:40], wm.Mover(contextual=True, **recipe))
    index.add(texts[40:])
    for query in ("a puppy leaps over a fence", SAMPLE[0]):
        assert ranking(index.search(query, 4)) == brute_force(index.mover, query, texts, 4)
    assert index.pruning(SAMPLE[0], 1)["centroid"] > 0
    assert index.duplicates(0).duplicate_of == {60: (0, 0)}
    (view,) = index._reader.current().views
    assert len(view.copies) == 60


def test_hits_and_their_explanations():
    index = wm.Index.build(SAMPLE, ids=(f"s{n}" for n in range(60)), columns={"line": np.arange(60)})
    hit = index.search(query := "a puppy leaps over a fence")[0]
    assert hit == ("s0", SAMPLE[0], index.mover.distance(query, SAMPLE[0]), 1 - hit.distance, {"line": 0})
    assert index.explain(query, hit).cost == index.explain(query, "s0").cost == hit.distance


def test_unusable_texts_are_kept_but_never_hit():
    with pytest.warns(wm.WordMoverWarning, match="3 texts"):
        index = wm.Index.build(["", "w7", None, "unknown"], wm.Mover(VECTORS))
    assert len(index) == 4
    assert [hit.id for hit in index.search("w9", max_distance=np.inf)] == [1]
    with pytest.warns(wm.WordMoverWarning, match="no usable word"):
        assert list(map(len, index.search_many(["", "w9"]))) == [0, 1]
    assert wm.Index.build([], index.mover).search("w9") == []


def test_where_is_exact():
    values = [
        5,
        "5",
        5.0,
        True,
        1,
        None,
        float("nan"),
        date(2020, 1, 2),
        datetime(2020, 1, 2),
        ["5"],
        "x' OR 1 --",
    ]
    index = wm.Index.build(
        ["w7"] * 11, wm.Mover(VECTORS), columns={"v": values, "odd": [n % 2 for n in range(11)]}
    )
    index.add(["w8"])

    def found(**where):
        return [hit.id for hit in index.search("w7", None, where=where)]

    assert [found(v=value) for value in (5, "5", True, None, date(2020, 1, 2), [["5"]], values[-1], [])] == [
        [0, 2], [1, 9], [3], [5, 6, 11], [7, 8], [9], [10], [],
    ]  # fmt: skip
    assert found(v=[5, 5.0, "5", 1], odd=0) == [0, 2, 4]
    assert [record.columns["v"] for record in index.get([7, 8, 11])] == [*values[7:9], None]
    with pytest.raises(ValueError, match="no column 'V'"):
        found(V=5)


def test_a_filter_applies_before_the_top_k():
    texts = make_texts(VECTORS, 400)
    index = wm.Index.build(texts, wm.Mover(VECTORS), columns={"part": [n % 7 for n in range(400)]})
    expected = brute_force(index.mover, texts[0], texts[3::7], 10, ids=range(3, 400, 7))
    assert ranking(index.search(texts[0], where={"part": 3})) == expected


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"ids": [1, 1]}, ValueError, "id 1 is repeated"),
        ({"ids": [7, 0]}, ValueError, "id 0 is repeated"),
        ({"ids": [1, "2"]}, TypeError, "all int or all str"),
        ({"ids": [1.5, 2]}, TypeError, "int or a str"),
        ({"ids": [1]}, ValueError, "ids has 1 values, and texts has more"),
        ({"columns": {"c": [1, 2, 3]}}, ValueError, "column 'c' has more"),
        ({"columns": {"c": "ab"}}, TypeError, "one str"),
        ({"columns": {"c": [1, object()]}}, TypeError, "can hold JSON values"),
    ],
)
def test_a_bad_add_adds_nothing(options, error, message):
    index = wm.Index.build(["w7"], wm.Mover(VECTORS))
    with pytest.raises(error, match=message):
        index.add(["w8", "w9"], **options)
    assert index.add(["w8"]) == [1]
    assert index.ids == [0, 1]


def test_a_text_finds_itself_among_nearly_parallel_words():
    vectors = {"a": [0.9, 2.1, 2.4], "b": [1.4, 2.8, 4.2], "c": [4.0, 1.0, 4.0], "d": [0.3, 0.7, 0.8]}
    index = wm.Index.build(["a b c d", "a b c d " * 3], wm.Mover(vectors))
    assert ranking(index.search("d c b a", max_distance=0)) == [(0, 0), (1, 0)]


def test_times_are_found_as_they_come_back():
    times = [pd.Timestamp("2024-01-01 12:00:00.123456789+01:00"), np.datetime64("2024-01-02")]
    index = wm.Index.build(["w7", "w8"], wm.Mover(VECTORS), columns={"at": times})
    index.verify()
    wanted = [times[0].tz_convert("UTC"), date(2024, 1, 2)]
    assert [index.search("w7", where={"at": at})[0].id for at in wanted] == [0, 1]


def test_a_write_inside_a_write_is_refused():
    index = wm.Index.build(["w7"], wm.Mover(VECTORS))
    with pytest.raises(ValueError, match="cannot be changed"):
        index.add(index.remove([id]) or "w8" for id in [0])
    assert index.ids == [0]


def test_bad_searches():
    index = wm.Index.build(["w7"], wm.Mover(VECTORS))
    for options in ({"k": 0}, {"k": 1.5}, {"max_distance": -1}, {"max_distance": np.nan}):
        with pytest.raises(ValueError, match="must be"):
            index.search("w7", **options)
    with pytest.raises(TypeError, match="one str"):
        index.search_many("w7")
    with pytest.raises(TypeError, match="search_many"):
        index.search(["w7 w8 w9 w10", "w9"])
