import pickle

import numpy as np
import pytest
from helpers import need

from wordmover import WordMoverWarning
from wordmover.integrations.gensim import WmdSimilarity, wmdistance

need("gensim")
need("ot")

from gensim import similarities  # noqa: E402
from gensim.models import FastText, KeyedVectors  # noqa: E402


def keyed(mapping):
    model = KeyedVectors(len(next(iter(mapping.values()))))
    model.add_vectors(list(mapping), np.array(list(mapping.values()), np.float32))
    return model


@pytest.fixture(scope="module")
def model(vectors):
    return keyed(vectors | {"new york": np.arange(13.0)})


@pytest.fixture(scope="module")
def toy():
    return keyed({"a": (3, 0), "a2": (6, 0), "b": (0, 4), "z": (0, 0), "cat": (1, 0), "act": (0, 1)})


@pytest.mark.parametrize("norm", [True, False])
def test_distances_are_gensims(model, documents, norm):
    for a, b in zip(documents, documents[7:], strict=False):
        distance = wmdistance(model, a, b, norm=norm)
        assert type(distance) is float
        assert distance == pytest.approx(model.wmdistance(a, b, norm=norm), abs=1e-6)


@pytest.mark.parametrize("token", ["DOG", "president", ".", "new york", "no such phrase", "dog's", ""])
def test_tokens_are_looked_up_as_they_are(model, token):
    a, b = [token, "fox", "fox", "gate"], ["dog", "President", ","]
    assert wmdistance(model, a, b) == pytest.approx(model.wmdistance(a, b), abs=1e-6)


@pytest.mark.parametrize("document", [[], ["unheard"], ["DOG"]])
def test_no_known_word_is_infinitely_far(model, document):
    with pytest.warns(WordMoverWarning, match="no usable word"):
        assert wmdistance(model, document, ["dog"]) == model.wmdistance(document, ["dog"]) == np.inf


@pytest.mark.parametrize("bucket", [500, 0])
@pytest.mark.parametrize("norm", [True, False])
def test_fasttext_encodes_unknown_words(documents, bucket, norm):
    model = FastText(documents, vector_size=11, min_count=1, bucket=bucket, seed=0, workers=1, epochs=1).wv
    a, b = ["doggies", "fence", "gate"], ["kittenish", "naïve", "basket", "stove"]
    assert wmdistance(model, a, b, norm) == pytest.approx(model.wmdistance(a, b, norm), abs=1e-6)
    ours, theirs = (kind([a, b, a + b], model, 3) for kind in (WmdSimilarity, similarities.WmdSimilarity))
    np.testing.assert_allclose(ours[["gates", "fence"]], theirs[["gates", "fence"]], atol=1e-6)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Problem infeasible")
@pytest.mark.parametrize(
    ("a", "b", "right", "gensims"),
    [
        (["a"], ["a2"], 0, np.inf),
        (["z", "a"], ["b"], 2**0.5, 0),
        ("cat", "act", 2**0.5, 0),
    ],
)
def test_where_gensim_is_wrong(toy, a, b, right, gensims):
    assert wmdistance(toy, a, b) == pytest.approx(right)
    assert toy.wmdistance(a, b) == pytest.approx(gensims)


def test_a_zero_vector_counts_without_norm(toy):
    assert wmdistance(toy, ["z", "a"], ["b"], norm=False) == toy.wmdistance(["z", "a"], ["b"], False) == 4.5


@pytest.mark.parametrize("num_best", [None, 0, 1, 4, 100])
@pytest.mark.parametrize("form", ["one", "batch of one", "batch", "positions"])
def test_similarities_have_gensims_values_and_shapes(model, documents, num_best, form):
    query = {
        "one": documents[30],
        "batch of one": documents[30:31],
        "batch": documents[30:33],
        "positions": np.array([4, 2]),
    }[form]
    ours, theirs = (
        kind(documents[:17], model, num_best) for kind in (WmdSimilarity, similarities.WmdSimilarity)
    )
    found, expected = ours[query], theirs[query]
    assert type(found) is type(expected)
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, atol=1e-6)
    np.testing.assert_allclose(ours.get_similarities(query), theirs.get_similarities(query), atol=1e-6)


@pytest.mark.parametrize("num_best", [None, 3])
@pytest.mark.parametrize("chunksize", [1, 3, 256])
def test_iteration_gives_a_row_for_each_document(model, documents, num_best, chunksize):
    ours = WmdSimilarity(iter(documents[:7]), model, num_best, chunksize)
    assert len(ours) == 7
    expected = list(similarities.WmdSimilarity(documents[:7], model, num_best))
    np.testing.assert_allclose(list(ours), expected, atol=1e-6)


@pytest.mark.parametrize("num_best", [None, 5])
@pytest.mark.parametrize("query", [["fox"], [], ["unheard"]])
def test_unusable_documents_and_queries(model, num_best, query):
    corpus = [["dog"], [], ["unheard"], ["gate", "fox"]]
    with pytest.warns(WordMoverWarning, match="no usable word"):
        found = WmdSimilarity(corpus, model, num_best)[query]
    np.testing.assert_allclose(found, similarities.WmdSimilarity(corpus, model, num_best)[query], atol=1e-6)


def test_num_best_may_change_and_the_index_pickles(model, documents):
    index = WmdSimilarity(documents, model)
    query = ["DOG", "fox", "."]
    everything = index[query]
    index.num_best = 2
    assert [position for position, _ in index[query]] == np.argsort(-everything)[:2].tolist()
    assert pickle.loads(pickle.dumps(index))[query] == index[query]
