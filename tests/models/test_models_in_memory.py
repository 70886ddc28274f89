import pickle
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pytest
from helpers import need
from numpy.testing import assert_allclose, assert_array_equal

from wordmover import Mover, WordMoverWarning
from wordmover._models.converter import Converter


class Letters:
    def encode(self, words):
        return [[word.count("a"), word.count("b")] if word != "x" else [np.nan] * 2 for word in words]


class Places:
    def encode_in_context(self, texts):
        return [[[len(word), place] for place, word in enumerate(words)] for words in texts]


@pytest.mark.parametrize(("given", "kept"), [("f2", "f4"), ("f4", "f4"), ("f8", "f8"), ("i4", "f8")])
def test_an_export_gives_the_same_lookups(load, tmp_path, given, kept):
    model = load({"a": np.array([3, 0], given), 7: [1, 1], "new york": np.array([1 / 3, 4], given)})
    fingerprint = model.export(tmp_path / "vectors")
    stored, words = pickle.loads(pickle.dumps(load(tmp_path / "vectors"))), ["new york", "", "\ud800", "a"]
    assert stored.reference() == {"location": str(tmp_path / "vectors"), "fingerprint": fingerprint}
    assert stored.vectors(words).dtype == model.vectors(words).dtype == kept
    assert_array_equal(stored.vectors(words), model.vectors(words))
    assert [word in stored for word in words] == [True, False, False, True]


def test_the_fingerprint_follows_words_and_numbers(load, tmp_path):
    mappings = [{"a": [1], "b": [2]}, {"b": [1], "a": [2]}, {"a": [1], "b": [3]}]
    assert len({load(mapping).export(tmp_path / str(n)) for n, mapping in enumerate(mappings)}) == 3


@pytest.mark.parametrize("name", ["vectors", "words", "starts", "hashes", "rows", "wordmover-vectors.json"])
def test_a_truncated_export_is_named(load, tmp_path, name):
    load({"cat": [1, 2]}).export(tmp_path / "saved")
    path = tmp_path / "saved" / name
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        load(tmp_path / "saved")


def test_a_mapping_is_not_scanned(load):
    class Huge(Mapping):
        def __getitem__(self, word):
            return [len(word), 1]

        def __iter__(self):
            yield "first"
            pytest.fail("scanned")

        def __len__(self):
            return 10**12

    assert_array_equal(load(Huge()).vectors(["cat"]), [[3, 1]])


def test_a_mapping_is_not_changed(load):
    mapping = defaultdict(list, a=np.array([3.0, 0]))
    load(mapping).vectors(["a", "b"])[:] = 9
    assert {word: row.tolist() for word, row in mapping.items()} == {"a": [3, 0]}


@pytest.mark.parametrize(
    ("vector", "cause"),
    [([1], "'b'.* shape"), ([1, np.nan], "'b'.* NaN"), ([1, np.inf], "infinity"), (["x", "y"], "numbers")],
)
def test_a_bad_vector_is_refused(load, vector, cause):
    with pytest.raises(ValueError, match=cause):
        load({"a": [1, 2], "b": vector}).vectors(["a", "b"])


@pytest.mark.parametrize(
    ("model", "options", "error", "cause"),
    [
        ({}, {}, ValueError, "no word vectors"),
        ({"a": [1]}, {"contextual": True}, ValueError, "needs a transformer"),
        ({"a": [1]}, {"layer": 0}, ValueError, "only to a transformer"),
        (Letters(), {"device": "cuda"}, ValueError, "only to a transformer"),
        (Letters(), {"contextual": True}, ValueError, "encode_in_context"),
        (Places(), {}, ValueError, "needs contextual=True"),
        (np.eye(2), {}, TypeError, "ndarray is not a model"),
        ("", {}, ValueError, "empty"),
        ("data/glove.6B.txt", {}, FileNotFoundError, "no such file"),
        ("./missing", {}, FileNotFoundError, "no such file"),
        ("xx_core_news_lg", {}, FileNotFoundError, "spacy download xx_core_news_lg"),
    ],
)
def test_what_cannot_be_a_model_is_refused(load, model, options, error, cause):
    with pytest.raises(error, match=cause):
        load(model, **options)


def test_an_encoder_gives_word_vectors():
    mover = Mover(Letters(), metric="wmd", normalize=False)
    assert mover.distance("aaa x", "bbbb") == 5


def test_an_encoder_gives_vectors_in_context():
    mover = Mover(Places(), metric="wmd", normalize=False, contextual=True)
    with pytest.warns(WordMoverWarning):
        distances = mover.paired(["a, bbbb", "", "a"], ["bbbb a", "a", "bbb"])
    assert_array_equal(distances, [1, np.inf, 2])


def test_an_encoder_must_answer_for_every_word(load):
    class Short:
        def encode(self, words):
            return np.ones((len(words) - 1, 2))

    with pytest.raises(ValueError, match=r"each of 3 words, but Short gave shape \(2, 2\)"):
        load(Short()).vectors(["a", "b", "c"])


def test_spacy_by_object_and_by_folder(load, tmp_path, cache):
    need("spacy")
    import spacy

    nlp = spacy.blank("en")
    with pytest.raises(ValueError, match="no table of word vectors"):
        load(nlp)
    nlp.vocab.set_vector("cat", np.array([1, 2], np.float32))
    nlp.vocab.set_vector("NOUN", np.array([3, 4], np.float32))  # spaCy gives this string a special key
    nlp.to_disk(tmp_path / "pipeline")
    for source in (nlp, tmp_path / "pipeline"):
        assert_array_equal(load(source).vectors(["NOUN", "dog", "cat"]), [[3, 4], [np.nan] * 2, [1, 2]])
    assert load(nlp).export(tmp_path / "saved") == load(tmp_path / "pipeline").reference()["fingerprint"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"metric": "wmd"}, 0.917075), ({"metric": "wmd", "normalize": False}, 6.007262), ({}, 0.442362)],
)
def test_spacy_by_name_gives_the_worked_values(options, expected):
    need("en_core_web_lg")
    distance = Mover("en_core_web_lg", **options).distance(
        "obama speaks media illinois", "president greets press chicago"
    )
    assert distance == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_converter_removes_the_mean_and_the_top_directions(load, dtype):
    rows = (np.random.default_rng(0).standard_normal((503, 211)) * np.linspace(3, 1, 211) + 5).astype(dtype)
    fitted = Converter.fit(load({f"w{number}": row for number, row in enumerate(rows)}), "en")
    converter = Converter.from_json(fitted.to_json())
    centred = rows - rows.mean(axis=0, dtype=np.float64)
    top = np.linalg.svd(centred, full_matrices=False)[2][:2]
    converted = converter(rows)
    assert converted.dtype == dtype
    assert_allclose(converted, centred - centred @ top.T @ top, atol=1e-5)
    assert_array_equal(converted[7:8], fitted(rows[7:8]))
    special = np.array([[0] * 211, [np.nan] * 211], dtype)
    assert_array_equal(converter(special), special)


def test_floret_vectors_are_refused_by_name(load, tmp_path, cache):
    need("spacy")
    import spacy

    nlp = spacy.blank("fi")
    nlp.vocab.vectors = spacy.vectors.Vectors(data=np.ones((7, 2), "f"), mode="floret", minn=2, maxn=3)
    nlp.to_disk(tmp_path / "pipeline")
    for source in (nlp, tmp_path / "pipeline"):
        with pytest.raises(ValueError, match="has floret vectors"):
            load(source)
