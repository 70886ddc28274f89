import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import need
from oracles import make_texts, make_vectors, text_distance
from scipy.spatial.distance import cdist
from wordfreq import word_frequency

import wordmover as wm

TOY = {"a": (3, 0), "a2": (6, 0), "b": (0, 4), "z": (0, 0)}
RECIPES = [{"metric": "wrd"}, {"metric": "wmd"}, {"metric": "wmd", "normalize": False}]


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_entry_point_equals_the_definition(recipe, dtype):
    vectors = make_vectors(dtype=dtype)
    before = np.array(list(vectors.values()))
    mover, texts = wm.Mover(vectors, **recipe), make_texts(vectors, 23, longest=60)
    matrix = mover.matrix(texts)
    expected = [[text_distance(vectors, x, y, **recipe) for y in texts] for x in texts]
    np.testing.assert_allclose(matrix, expected, atol=1e-12)
    np.testing.assert_array_equal(mover.matrix(texts[:7], texts), matrix[:7])
    np.testing.assert_array_equal(mover.paired(texts, texts[::-1]), np.fliplr(matrix).diagonal())
    for text, distance in zip(texts, matrix[3], strict=True):
        assert mover.distance(" ".join(text), texts[3]) == distance
        plan = mover.explain(text, texts[3])
        (u, v), a, b = plan.potentials, plan.source.mass, plan.target.mass
        assert plan.cost == distance == pytest.approx(a @ u + b @ v, abs=1e-12)
        assert (u[:, None] + v <= plan.ground_cost + 1e-12).all()
        np.testing.assert_allclose([*plan.flow.sum(axis=1), *plan.flow.sum(axis=0)], [*a, *b], atol=1e-15)
        squares = cdist(plan.source.points, plan.target.points, "sqeuclidean")
        np.testing.assert_allclose(
            plan.ground_cost, squares / 2 if recipe["metric"] == "wrd" else squares**0.5
        )
        assert mover.distance(text, text[::-1] * 3) == mover.explain(text, text[::-1]).cost == 0
    np.testing.assert_array_equal(list(vectors.values()), before)


def test_threads_tiles_and_files_change_nothing(tmp_path):
    vectors = make_vectors()
    texts = make_texts(vectors, 331)
    matrix = wm.Mover(vectors, threads=1).matrix(texts)
    mover = wm.Mover(vectors, threads=3)
    np.testing.assert_array_equal(mover.matrix(texts, texts), matrix)
    with ThreadPoolExecutor(2) as executor:
        np.testing.assert_array_equal(mover.matrix(texts, path=tmp_path / "m.npy", executor=executor), matrix)
    np.testing.assert_array_equal(np.load(tmp_path / "m.npy"), matrix)
    assert mover.matrix([]).shape == (0, 0)
    assert mover.matrix(texts, []).shape == (331, 0)
    assert mover.paired([], []).shape == (0,)


def test_obama_and_the_president():
    need("en_core_web_lg")
    a, b = "obama speaks media illinois", "president greets press chicago"
    for recipe, expected in zip(RECIPES, [0.442362, 0.917075, 6.007262], strict=True):
        assert wm.Mover("en_core_web_lg", **recipe).distance(a, b) == pytest.approx(expected, abs=1e-6)
    words = wm.Mover("en_core_web_lg", metric="wmd").explain(a, b).source_words
    assert [(word.partner, word.mass) for word in words] == [(word, 0.25) for word in b.split()]


def test_toy_vectors():
    movers = [wm.Mover(TOY, **recipe) for recipe in RECIPES]
    assert [mover.distance(["a"], ["a2"]) for mover in movers] == [0, 0, 3]
    assert [mover.distance(["z", "a"], ["b"]) for mover in movers] == pytest.approx([1, 2**0.5, 4.5])
    assert [mover.similarity("z a", "b") for mover in movers] == pytest.approx([0, 1 / (1 + 2**0.5), 1 / 5.5])
    assert movers[0].explain("z a", "b").dropped == [("z", ((0, 1),), "source", "zero vector")]


def test_weightings():
    words = ["the", "cat", "sat", "zyzzyva"]
    vectors = dict(zip(words, list(make_vectors().values())[10:], strict=False))
    x, y = ["the", "cat", "the"], ["sat", "zyzzyva", "cat"]
    idf = {"the": 1, "cat": math.log(3 / 2) + 1}
    for weighting, weight in [
        ("sif", lambda word: 1e-3 / (1e-3 + word_frequency(word, "en"))),
        ("idf", lambda word: idf.get(word, math.log(3) + 1)),
        ({"The": 0.1, "sat": 5}, lambda word: {"the": 0.1, "sat": 5}.get(word, 1)),
    ]:
        mover = wm.Mover(vectors, weighting=weighting).fit(["the cat cat", "The"])
        assert mover.distance(x, y) == pytest.approx(text_distance(vectors, x, y, weight=weight), abs=1e-12)


def test_idf_is_fitted_on_a_copy_and_is_positive():
    mover = wm.Mover(TOY, weighting="idf")
    assert [word.mass for word in mover.fit(["a b"]).explain("a b", "a").source_words] == [3 / 7, 4 / 7]
    with pytest.raises(ValueError, match="fit"):
        mover.distance("a", "b")


@pytest.mark.parametrize(("metric", "lowest"), [("wrd", -1), ("wmd", 0)])
def test_texts_with_no_usable_word(metric, lowest):
    mover = wm.Mover(TOY, metric=metric, stop_words="en")
    bad = ["", "the a", "what? unheard", None, float("nan"), [], "?!"]
    with pytest.warns(wm.WordMoverWarning) as caught:
        distances = mover.paired([*bad, "b"], ["b"] * 8)
    assert distances.tolist() == [math.inf] * 7 + [0]
    assert mover.to_similarity(distances).tolist() == [lowest] * 7 + [1]
    (warning,) = caught
    assert "(empty; missing; only punctuation; only stop words; unknown words)" in str(warning.message)
    assert warning.filename == __file__
    with pytest.warns(wm.WordMoverWarning):
        assert mover.distance("", "") == mover.explain("", "b").cost == mover.matrix([""])[0, 0] == math.inf


def test_explanations_point_into_the_texts():
    explanation = wm.Mover(TOY, metric="wmd", stop_words=["OF"]).explain("B of a, b! new", ["a2", "b"])
    b, a = explanation.source_words
    assert b[:3] == ("B", ((0, 1), (8, 9)), pytest.approx(2 / 3))
    assert (b.partner, b.cost, a.partner, a.cost) == ("b", pytest.approx(2**0.5 / 6), "a2", 0)
    assert [(word.text, word.spans, word.reason) for word in explanation.dropped] == [
        ("of", ((2, 4),), "stop word"),
        ("new", ((11, 14),), "unknown to the model"),
    ]
    assert [explanation.target_text[slice(*word.spans[0])] for word in explanation.target_words] == [
        "a2",
        "b",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "emd"}, "metric must be"),
        ({"normalize": False}, "WRD always"),
        ({"weighting": "tf"}, "weighting must be"),
        ({"weighting": {"a": -1}}, "'a' has -1"),
        ({"weighting": {"a": 1e308}}, "'a' has 1e"),
        ({"weighting": "sif", "language": "sw"}, "no word frequencies"),
        ({"stop_words": "the"}, "no stop list"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        wm.Mover(TOY, **options)


def test_limits():
    vectors = make_vectors(words=8000)
    mover, long = wm.Mover(vectors), (list(vectors) * 13)[:100_000]
    assert mover.distance(long, "w9 w77") == pytest.approx(text_distance(vectors, long, ["w9", "w77"]))
    with pytest.raises(ValueError, match="limit of 1,000,000 words"):
        mover.distance("w1 " * 1_000_001, "w1")
    with pytest.raises(ValueError, match="'a' has length 1e-155"):
        wm.Mover({"a": [1e-155, 0]}).distance("a", "a")
    with pytest.raises(ValueError, match="60,000 distinct words"):
        mover.distance([f"x{number}" for number in range(60_000)], "w1")
    with pytest.raises(ValueError, match="30,000 × 30,000 distances"):
        mover.matrix(["w1"] * 30_000)
