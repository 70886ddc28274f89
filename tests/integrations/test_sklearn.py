import numpy as np
import pytest
from helpers import need

from wordmover import Mover, WordMoverWarning

need("sklearn")

import joblib  # noqa: E402
from sklearn.base import clone  # noqa: E402
from sklearn.cluster import DBSCAN  # noqa: E402
from sklearn.exceptions import NotFittedError  # noqa: E402
from sklearn.manifold import TSNE  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402

from wordmover.integrations.sklearn import WordMoverClassifier, WordMoverTransformer  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.EfficiencyWarning")
TOPICS = np.repeat(["animals", "politics", "arts", "support", "food", "weather"], [8, 6, 6, 8, 6, 5])


@pytest.fixture(scope="module")
def mover(vectors):
    return Mover(vectors)


@pytest.fixture(scope="module")
def train(texts):
    return texts[: len(TOPICS)]


@pytest.fixture(scope="module")
def test(texts):
    return [*texts[len(TOPICS) :], texts[3]]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("k", [1, 4])
def test_classifier_is_scikit_learns_on_the_full_matrix(mover, train, test, weights, k):
    ours = WordMoverClassifier(mover, n_neighbors=k, weights=weights).fit(train, TOPICS)
    theirs = KNeighborsClassifier(k, weights=weights, metric="precomputed").fit(mover.matrix(train), TOPICS)
    matrix = mover.matrix(test, train)
    np.testing.assert_array_equal(ours.classes_, theirs.classes_)
    np.testing.assert_array_equal(ours.predict(test), theirs.predict(matrix), strict=True)
    np.testing.assert_allclose(ours.predict_proba(test), theirs.predict_proba(matrix), atol=1e-9)
    np.testing.assert_allclose(ours.kneighbors(test, 3), theirs.kneighbors(matrix, 3), atol=1e-9)
    np.testing.assert_array_equal(*(model.kneighbors(return_distance=False) for model in (ours, theirs)))


@pytest.mark.parametrize(
    ("labels", "outlier", "expected", "shares"),
    [
        (["x", "y", "y"], "none of these", "none of these", [0, 0]),
        (["x", "y", "y"], -1, -1, [0, 0]),
        (["x", "y", "y"], "x", "x", [1, 0]),
        ([5, 7, 7], "other", "other", [0, 0]),
        ([5, 7, 7], -1, -1, [0, 0]),
        ([5, 7, 7], "most_frequent", 7, [0, 1]),
    ],
)
def test_a_text_past_max_distance_is_rejected(mover, labels, outlier, expected, shares):
    limit = mover.distance("dog gate", "dog")
    model = WordMoverClassifier(mover, n_neighbors=1, max_distance=limit, outlier_label=outlier)
    model.fit(["dog", "soup", "salt"], labels)
    assert model.predict(["dog gate", "violinist"]).tolist() == [labels[0], expected]
    assert model.predict_proba(["dog gate", "violinist"]).tolist() == [[1, 0], shares]


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_texts_with_no_usable_word_neither_vote_nor_stop_a_batch(mover, weights):
    with pytest.warns(WordMoverWarning):
        model = WordMoverClassifier(mover, n_neighbors=3, weights=weights).fit(["", "dog", None], [2, 1, 2])
    with pytest.warns(WordMoverWarning):
        assert model.predict(["fox", "?"]).tolist() == [1, 2]
    with pytest.warns(WordMoverWarning):
        assert model.predict_proba(["", "👍"]).tolist() == [[1 / 3, 2 / 3]] * 2
    distances, positions = model.kneighbors(["dog"])
    assert (distances.tolist(), positions.tolist()) == ([[0, np.inf, np.inf]], [[1, 0, 2]])
    assert model.kneighbors(n_neighbors=2, return_distance=False).tolist() == [[1, 2], [0, 2], [0, 1]]


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("k", [1, 6])
def test_transformer_is_scikit_learns_on_the_full_matrix(mover, train, test, mode, k):
    ours = WordMoverTransformer(mover, n_neighbors=k, mode=mode)
    theirs = KNeighborsTransformer(n_neighbors=k, mode=mode, metric="precomputed")
    for found, expected in [
        (ours.fit_transform(train), theirs.fit_transform(mover.matrix(train))),
        (ours.transform(train), theirs.transform(mover.matrix(train))),
        (ours.transform(test), theirs.transform(mover.matrix(test, train))),
    ]:
        assert (type(found), found.shape, found.dtype) == (type(expected), expected.shape, expected.dtype)
        np.testing.assert_array_equal(found.indptr, expected.indptr)
        np.testing.assert_array_equal(found.indices, expected.indices)
        np.testing.assert_allclose(found.data, expected.data, atol=1e-9)
    assert len(ours.get_feature_names_out()) == len(train)


def test_each_of_many_copies_is_its_own_first_neighbour(mover):
    graph = WordMoverTransformer(mover, n_neighbors=2).fit_transform(["dog"] * 7)
    assert graph.indices[::3].tolist() == list(range(7))
    assert graph.data.tolist() == [0] * 21


def test_a_text_with_no_usable_word_has_no_link_but_to_itself(mover):
    with pytest.warns(WordMoverWarning):
        graph = WordMoverTransformer(mover, n_neighbors=2, mode="connectivity").fit_transform(
            ["dog", "", "fox"]
        )
    assert graph.toarray().tolist() == [[1, 0, 1], [0, 1, 0], [1, 0, 1]]


def test_dbscan_groups_near_copies_and_leaves_empty_texts_as_noise(mover, texts):
    copies = [*texts[:9], "", *(f"{text} again" for text in texts[:3]), texts[4], None]
    dbscan = DBSCAN(eps=0.3, min_samples=2, metric="precomputed")
    with pytest.warns(WordMoverWarning):
        labels = make_pipeline(WordMoverTransformer(mover), dbscan).fit_predict(copies)
    assert labels.tolist() == [0, 1, 2, -1, 3, -1, -1, -1, -1, -1, 0, 1, 2, 3, -1]


def test_tsne_keeps_near_texts_together(mover, texts):
    twins = [*texts[:20], *(f"{text} again" for text in texts[:20]), ""]
    tsne = TSNE(perplexity=3, metric="precomputed", init="random", random_state=0)
    with pytest.warns(WordMoverWarning):
        points = make_pipeline(WordMoverTransformer(mover, n_neighbors=10), tsne).fit_transform(twins)
    assert np.isfinite(points).all()
    nearest = np.linalg.norm(points[:20, None] - points[20:40], axis=2).argmin(axis=1)
    assert (nearest == np.arange(20)).mean() >= 0.9


def test_grid_search_in_two_processes(train):
    mover = Mover()
    pipeline = make_pipeline(WordMoverTransformer(mover), KNeighborsClassifier(metric="precomputed"))
    searches = [
        (WordMoverClassifier(mover), "n_neighbors", train),
        (pipeline, "kneighborsclassifier__n_neighbors", train),
        (KNeighborsClassifier(metric="precomputed"), "n_neighbors", mover.matrix(train)),
    ]
    direct, piped, expected = (
        GridSearchCV(model, {name: [1, 3]}, cv=3, n_jobs=2, error_score="raise").fit(data, TOPICS).cv_results_
        for model, name, data in searches
    )
    assert direct["mean_test_score"].tolist() == expected["mean_test_score"].tolist()
    assert piped["mean_test_score"].tolist() == expected["mean_test_score"].tolist()


@pytest.mark.parametrize("kind", [WordMoverClassifier, WordMoverTransformer])
def test_a_clone_is_unfitted_and_shares_the_model(mover, train, kind):
    model = kind(mover, n_neighbors=2).fit(train, TOPICS)
    twin = clone(make_pipeline(model))[0]
    assert twin.mover is model.mover is mover
    assert twin.n_neighbors == 2
    with pytest.raises(NotFittedError):
        twin.kneighbors(train)


def test_a_dumped_model_predicts_the_same(vectors, train, test, tmp_path):
    model = WordMoverClassifier(Mover(vectors, weighting="idf"), weights="distance").fit(train, TOPICS)
    joblib.dump(model, tmp_path / "model.joblib")
    for mode in (None, "r"):
        loaded = joblib.load(tmp_path / "model.joblib", mmap_mode=mode)
        np.testing.assert_array_equal(loaded.predict_proba(test), model.predict_proba(test))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_neighbors": 0}, "positive integer"),
        ({"n_neighbors": 3}, "needs 3 training texts"),
        ({"weights": "square"}, "weights must be"),
        ({"max_distance": 0.5}, "needs an outlier_label"),
        ({"max_distance": -1, "outlier_label": 0}, "max_distance must be"),
    ],
)
def test_bad_options_are_named(mover, options, message):
    with pytest.raises(ValueError, match=message):
        WordMoverClassifier(mover, **options).fit(["dog", "fox"], [0, 1]).predict(["cat"])


def test_bad_data_is_named(mover):
    model = WordMoverClassifier(mover, n_neighbors=1)
    with pytest.raises(ValueError, match="2 texts but 3 labels"):
        model.fit(["dog", "fox"], [0, 1, 1])
    with pytest.raises(TypeError, match="Put it in brackets"):
        model.fit(["dog", "fox"], [0, 1]).predict("a dog")
    with pytest.raises(ValueError, match="no texts"):
        WordMoverTransformer(mover).fit([])
    with pytest.raises(ValueError, match="mode must be"):
        WordMoverTransformer(mover, mode="dense").fit(["dog"])


def test_unrelated_texts_are_at_1_with_a_one_sided_metric():
    mover = Mover({"cat": [1.0, 0.0], "tax": [0.0, 1.0]}, metric="relevance")
    transformer = WordMoverTransformer(mover, n_neighbors=1).fit(["cat", "tax"])
    assert transformer.transform(["cat"]).data[1] == transformer.kneighbors(["cat"], 2)[0][0, 1] == 1
