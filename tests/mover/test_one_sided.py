"""cover, overlap and relevance between pairs of texts, their explanations, and scores."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracles import make_texts, make_vectors, one_sided_distance

import wordmover as wm

VECTORS = make_vectors()
TEXTS = make_texts(VECTORS, 40, longest=8)
METRICS = ["cover", "overlap", "relevance"]
AXES = {word: np.eye(9)[at] for at, word in enumerate(["a", "b", "c", "d", "e", "f", "g", "h", "filler"])}
AXES["aa"] = AXES["a"] + 0.3 * AXES["h"]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("ceiling", [None, 0.3, 2])
def test_distances_are_the_optimum_of_their_linear_program(metric, ceiling):
    mover = wm.Mover(VECTORS, metric=metric, ceiling=ceiling).fit(TEXTS)
    ceiling = ceiling or (0.6 if metric == "relevance" else 1)
    assert mover.recipe["ceiling"] == ceiling
    for x, y in zip(TEXTS[:12], TEXTS[12:], strict=False):
        assert mover.distance(x, y) == pytest.approx(
            one_sided_distance(VECTORS, x, y, metric, ceiling, TEXTS), abs=1e-7
        )


@pytest.mark.parametrize("metric", METRICS)
def test_every_entry_point_gives_the_same_bits(metric):
    mover = pickle.loads(pickle.dumps(wm.Mover(VECTORS, metric=metric).fit(TEXTS)))
    matrix = mover.matrix(TEXTS)
    assert matrix.tolist() == [[mover.distance(x, y) for y in TEXTS] for x in TEXTS]
    assert np.array_equal(matrix, matrix.T) == (metric == "overlap")
    with ThreadPoolExecutor(2) as executor:
        assert np.array_equal(mover.matrix(TEXTS[:3], TEXTS, executor=executor), matrix[:3])
    assert mover.paired(TEXTS[:-1], TEXTS[1:]).tolist() == matrix.diagonal(1).tolist()
    for x, y, distance in zip(TEXTS, TEXTS[1:], matrix.diagonal(1), strict=False):
        plan = mover.explain(x, y)
        assert plan.distance == distance
        assert sum(move.cost for move in plan.moves) + plan.surplus == pytest.approx(distance)
        assert plan.flow.sum() + plan.surplus == pytest.approx(1)
        if metric != "overlap":
            assert sum(word.cost for word in plan.source_words) == pytest.approx(distance)


def test_the_ends_of_the_range_are_exact():
    cover, overlap = (wm.Mover(AXES, metric=metric) for metric in METRICS[:2])
    assert [cover.distance("a b aa", text) for text in ("c aa b a", "c d")] == [0, 1]
    assert [overlap.distance("a b aa", text) for text in ("aa b a a", "c d")] == [0, 1]
    same = wm.Mover(VECTORS, metric="overlap").explain(*[list(VECTORS)] * 2)
    assert {word.cost for word in same.source_words + same.target_words} == {same.surplus} == {0}
    with pytest.warns(wm.WordMoverWarning):
        assert (cover.similarity("a", ""), cover.explain("", "a").distance) == (0, np.inf)


def test_relevance_with_only_equal_words_matching_is_bm25():
    import bm25s

    vectors = {word: vector / np.linalg.norm(vector) for word, vector in list(VECTORS.items())[6:]}
    documents, queries = make_texts(vectors, 150, longest=60), make_texts(vectors, 20, seed=1, longest=6)
    index, peer = wm.Index.build(documents, wm.Mover(vectors, metric="relevance", ceiling=1e-6)), bm25s.BM25()
    peer.index(documents, show_progress=False)
    for query in queries:
        scores, hits = peer.get_scores(query), index.search(query, None)
        assert {hit.id for hit in hits} == set(np.flatnonzero(scores))
        ratios = [hit.similarity / scores[hit.id] for hit in hits]
        assert ratios == pytest.approx(ratios[:1] * len(hits), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ceiling": 0.5}, "not for WRD"),
        ({"metric": "cover", "ceiling": 0}, "above 0"),
        ({"metric": "cover", "ceiling": float("nan")}, "above 0"),
        ({"metric": "cover", "normalize": False}, "directions"),
        ({"metric": "relevance"}, "fitted first"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(wm.OptionError, match=message):
        wm.Mover(AXES, **options).distance("a", "b")


@pytest.mark.parametrize("metric", ["wrd", "wmd", *METRICS])
def test_the_nearest_word_is_never_passed_over(metric):
    plan = wm.Mover(AXES, metric=metric).fit(["a b"]).explain("A e", "b b b b aa a c")
    assert [word.nearest for word in plan.source_words] == ["a", None]
    assert [word.nearest for word in plan.target_words] == [None, "A", "A", None]
    text, *_, partner = pickle.loads(pickle.dumps(plan.source_words[1]))
    assert (text, partner is None) == ("e", metric in METRICS)
    described = json.loads(json.dumps(plan.to_dict(), allow_nan=False))
    assert described == plan.to_dict()
    assert described["source_words"][0]["nearest"] == "a"


def test_the_best_passage_has_most_of_the_query():
    filler = " ".join(["filler"] * 30)
    text = f"a a a a {filler}. Filler - aa b, unknown c! {filler} b"
    plan = wm.Mover(AXES, metric="cover").explain("a b c", text)
    assert [text[slice(*plan.passage(size))] for size in (4, 7)] == [
        "aa b, unknown c!",
        "Filler - aa b, unknown c! filler",
    ]
    assert plan.passage(1000) == (0, len(text))
    with pytest.raises(wm.OptionError):
        plan.passage(0)


@pytest.mark.parametrize(
    "options",
    [{"metric": name} for name in ("wrd", "wmd", *METRICS)] + [{"metric": "overlap", "ceiling": 0.5}],
)
def test_scores_are_against_the_best_reference(options):
    mover, (candidates, *references) = (
        wm.Mover(VECTORS, **options).fit(TEXTS),
        (TEXTS[at::4] for at in range(3)),
    )
    scores, distances = (
        mover.score(candidates, *references),
        [mover.paired(candidates, some) for some in references],
    )
    assert scores.distance.tolist() == np.min(distances, axis=0).tolist()
    assert scores.similarity.tolist() == mover.to_similarity(scores.distance).tolist()
    assert scores.reference.tolist() == np.argmin(distances, axis=0).tolist()
    for at, candidate in enumerate(candidates[:4]):
        pair, ceiling = (candidate, references[scores.reference[at]][at]), mover.recipe["ceiling"] or 1
        expected = [1 - one_sided_distance(VECTORS, *each, "cover", ceiling) for each in (pair, pair[::-1])]
        assert [scores.precision[at], scores.recall[at]] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("metric", ["wmd", "relevance"])
def test_scoring_embeds_each_text_in_context_once(metric):
    asked = []

    class Encoder:
        def encode_in_context(self, texts):
            asked.extend(texts)
            return [[AXES[word] * len(words) for word in words] for words in texts]

    mover = wm.Mover(Encoder(), metric=metric, contextual=True).fit(["a b", "a"])
    scores = mover.score(["a"], ["a b"])
    assert asked == [["a"], ["a", "b"]]
    assert (scores.precision.tolist(), scores.recall.tolist()) == ([1], [0.5])


def test_an_empty_output_scores_lowest_and_an_empty_reference_is_never_the_best():
    with pytest.warns(wm.WordMoverWarning, match="no usable word"):
        scores = wm.Mover(AXES).score(["", "a"], ["a", ""], ["b", "a b"])
    assert (scores.similarity[0], scores.precision.tolist(), scores.recall.tolist()) == (-1, [0, 1], [0, 0.5])
    assert wm.Mover(AXES).score([], []).recall.shape == (0,)
    with pytest.raises(ValueError, match=r"more_references\[0\]"):
        wm.Mover(AXES).score(["a"], ["a"], [])
