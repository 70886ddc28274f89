import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import wordmover as wm
from wordmover._learning.classifier import classifier as module

NEW = {"An ATM swallowed my card": "cards", "I need a new password": "login", "give me a refund": "refunds"}
STRAYS = ["What is the capital of France?", "how do I bake bread"]


def labels(classifier, texts):
    return [each.label for each in classifier.classify(texts)]


def topics(count, noise=0.0, seed=0):
    """Texts of three words, each from the label's own ten or, by chance, from any class's."""
    random = np.random.default_rng(seed)
    codes = random.integers(4, size=count)
    sources = np.where(random.random((count, 3)) < noise, random.integers(4, size=(count, 3)), codes[:, None])
    return [[f"{'abcd'[code]}{'klmnopqrst'[random.integers(10)]}" for code in row] for row in sources], codes


@pytest.fixture(scope="module")
def toy():
    random = np.random.default_rng(1)
    return {a + b: random.normal(size=8) for a in "abcd" for b in "klmnopqrst"}


def test_a_prediction_has_a_label_a_confidence_and_a_reason(classifier, messages):
    found, probabilities = classifier.classify(list(NEW)), classifier.predict_proba(list(NEW))
    assert [each.label for each in found] == classifier.predict(list(NEW)).tolist() == list(NEW.values())
    assert [each.confidence for each in found] == probabilities.max(axis=1).tolist()
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert [next(iter(each.words)) for each in found[::2]] == ["card", "refund"]
    distances = wm.Mover(metric="overlap").matrix(list(NEW), messages.text)
    nearest = messages.iloc[distances.argmin(axis=1)]
    assert [(each.example, each.example_label) for each in found] == list(nearest.itertuples(index=False))
    assert [each.distance for each in found] == distances.min(axis=1).tolist()


def test_a_text_gets_the_same_answer_alone_as_in_a_batch(classifier):
    texts = [*NEW, *STRAYS]
    alone = np.vstack([classifier.predict_proba([text]) for text in texts])
    assert alone == pytest.approx(classifier.predict_proba(texts), abs=1e-12)
    assert (classifier.classify([]), classifier.predict_proba([]).shape) == ([], (0, 3))


def test_the_words_weights_sum_to_the_heads_lead(classifier, monkeypatch):
    monkeypatch.setattr(module, "_heaviest", lambda words, shares: sum(shares))
    texts = ["my card, my card was kept by zzyzx", "password refund"]
    (seen,), head = classifier._gather(texts), classifier._head
    scores = head.scores(module.by_text(seen.words, classifier._features.of_uses(seen.words)), seen.vectors)
    for row, (each, shares) in enumerate(
        zip(classifier.classify(texts), classifier.predict_proba(texts), strict=True)
    ):
        rival, winner = shares.argsort()[-2:]
        lead = (scores[row] - head.intercepts)[[winner, rival]] @ [1, -1]
        assert each.words == pytest.approx(classifier._weights[0] * lead, abs=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_head_scores_as_scikit_learn_does(classes):
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.svm import LinearSVC

    random = np.random.default_rng(0)
    counts, vectors = random.poisson(0.5, (61, 12)).astype(float), random.normal(size=(61, 5))
    kinds, codes = np.arange(12) // 7, np.arange(61) % classes
    blocks = [
        TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, kinds == kind]).toarray()
        for kind in (0, 1)
    ]
    rows = np.hstack([0.6 * blocks[0], 0.35 * blocks[1], vectors - vectors.mean(axis=0)])
    expected = LinearSVC(dual=True, tol=0.3, random_state=0).fit(rows, codes).decision_function(rows)
    head = module.Svm.fit(kinds, sparse.csr_array(counts), vectors, codes)
    scores = head.scores(sparse.csr_array(counts), vectors)
    assert (scores[:, 1] if classes == 2 else scores) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("noise", [0.5, 0.9])
def test_the_confidence_is_calibrated(toy, noise):
    texts, truth = topics(1500, noise, seed=1)
    with pytest.warns(wm.WordMoverWarning, match="contradict"):
        classifier = wm.Classifier(wm.Mover(toy)).fit(*topics(1000, noise))
    found = classifier.classify(texts)
    confidences, are_right = np.array(
        [(each.confidence, each.guess == code) for each, code in zip(found, truth, strict=True)]
    ).T
    for third in np.array_split(confidences.argsort(), 3):
        assert confidences[third].mean() == pytest.approx(are_right[third].mean(), abs=0.08)


def test_none_of_these(classifier, messages):
    assert labels(classifier, STRAYS) == [None, None]
    assert set(classifier.predict(STRAYS)) <= set(messages.label)
    near = ["Where can I buy a birthday card?"]
    told = wm.Classifier().fit(messages.text, messages.label, out_of_scope=["I want to buy a birthday card"])
    assert (labels(classifier, near), labels(told, near)) == (["cards"], [None])
    assert labels(told, list(NEW)) == list(NEW.values())
    assert told.predict_proba(near).shape == (1, 3)


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": metric} for metric in ("overlap", "wrd", "cover", "relevance")),
        {"metric": "wmd", "normalize": False, "weighting": "idf", "order": 0.5},
        {"metric": "overlap", "contextual": True, "spelling": 0.3, "stop_words": "en"},
    ],
    ids=str,
)
def test_one_example_a_class_with_any_recipe_and_the_same_after_loading(options):
    examples = ["The cash machine kept my card", "I forgot my password"]
    classifier = wm.Classifier(wm.Mover(**options)).fit(examples, [7, 3])
    texts = ["A cash machine swallowed my card", "I forgot the password", "Shares fell sharply today"]
    assert labels(classifier, texts) == [7, 3, None]
    classifier.save("saved")
    assert wm.Classifier.load("saved").classify(texts) == classifier.classify(texts)


def test_a_saved_folder(toy, folder):
    texts, codes = topics(40)
    classifier = wm.Classifier(wm.Mover(toy)).fit(texts, codes > 1, out_of_scope=[["ak", "dk"]])
    classifier.cutoff_ -= 1
    classifier.save("saved")
    wm.Classifier.load("saved").save("saved")
    loaded = wm.Classifier.load("saved")
    assert (
        loaded.classify(texts)
        == classifier.classify(texts)
        == pickle.loads(pickle.dumps(loaded)).classify(texts)
    )
    assert (loaded.cutoff_, loaded.predict(texts).dtype) == (classifier.cutoff_, bool)

    (arrays,), manifest = (folder / "saved").glob("*.arrays"), folder / "saved/wordmover-classifier.json"
    with pytest.raises(FileNotFoundError, match="no saved matcher"):
        wm.Matcher.load("saved")
    with pytest.raises(FileExistsError):
        classifier.save(folder)
    arrays.write_bytes(arrays.read_bytes()[:-1] + b"!")
    with pytest.raises(wm.DamageError):
        wm.Classifier.load("saved")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(ValueError, match="newer"):
        wm.Classifier.load("saved")


def test_only_learning_needs_scikit_learn(toy):
    wm.Classifier(wm.Mover(toy)).fit(*topics(40)).save("saved")
    program = (
        "import sys; sys.modules['sklearn'] = None; import wordmover as wm; "
        "model = wm.Classifier.load('saved'); "
        "print(model.predict(['bk bl'])); model.fit(['ak', 'bk'], [0, 1])"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "[1]\n"
    assert result.stderr.rstrip().endswith('pip install ".[sklearn]"')


def test_scikit_learns_conventions(toy):
    classifier, (texts, codes) = wm.Classifier(wm.Mover(toy)), topics(90)
    assert is_classifier(classifier)
    assert clone(classifier).get_params() == classifier.get_params()
    with pytest.raises(NotFittedError):
        classifier.predict(texts)
    assert cross_val_score(classifier, list(map(" ".join, texts)), codes, cv=2).min() > 0.9


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["a", "a", "a"], "at least two classes"),
        (["a", None, "b"], "no label for 1 text, such as the one at position 1"),
        (pd.Series([1, 2, np.nan]), "no label"),
        (["a", " ", "b"], "no label"),
        (["a", "b"], "3 and 2"),
        (["a", 1, "b"], "all texts or all whole numbers"),
        ([0.5, 1, 2], "whole numbers"),
    ],
)
def test_bad_labels_are_named(toy, given, message):
    with pytest.raises(ValueError, match=message):
        wm.Classifier(wm.Mover(toy)).fit(["ak", "bk", "ck"], given)


def test_doubtful_labels_earn_a_warning(toy):
    classifier = wm.Classifier(wm.Mover(toy))
    with pytest.warns(wm.WordMoverWarning, match="contradict each other for 1 text, such as 'ak al'"):
        classifier.fit(["ak al", "AK al!", "bk", "ck"], ["a", "b", "a", "b"])
    assert classifier.predict_proba(["ak al"]).max() < 0.8
    with pytest.warns(wm.WordMoverWarning, match="spell them alike"):
        classifier.fit(["ak", "bk", "ck"], ["Card", "card", "login"])


def test_too_many_classes_are_refused_at_once():
    with pytest.raises(wm.LimitError, match="15,000 classes"):
        wm.Classifier().fit(["a"] * 15_000, range(15_000))


def test_empty_texts(toy):
    classifier = wm.Classifier(wm.Mover(toy))
    with pytest.warns(wm.WordMoverWarning, match="no usable word"):
        classifier.fit(["ak", "", "am", "bk"], ["a", "a", "a", "b"])
    for texts in (["", None], ["...", "bk"]):
        with pytest.warns(wm.WordMoverWarning, match="no usable word"):
            first, _ = classifier.classify(texts)
        assert first[:6] == (None, pytest.approx(0.75), "a", {}, None, None)
    with pytest.warns(wm.WordMoverWarning), pytest.raises(ValueError, match="nothing to learn"):
        classifier.fit(["", "zz"], ["x", "y"])
    assert classifier.predict(["bk"]).tolist() == ["b"]


def test_learn_scores_only_what_it_held_out(toy):
    texts, codes = topics(120)
    table = pd.DataFrame({"words": list(map(" ".join, texts)), "label": codes}).drop_duplicates("words")
    result = wm.learn(table, mover=wm.Mover(toy))
    assert list(result.scores) == ["Classifier", "nearest example", "TF-IDF, linear SVM"]
    assert result.scores["Classifier"] > 0.9
    assert result.model.classes_.tolist() == [0, 1, 2, 3]
    shuffled = table.assign(label=np.random.default_rng(0).permutation(table.label))
    assert max(wm.learn(shuffled, mover=wm.Mover(toy)).scores.values()) < 0.45
    assert wm.learn(table.drop_duplicates("label"), mover=wm.Mover(toy)).scores == {}


def test_classify_keeps_the_type_and_the_index_of_a_frame(classifier):
    frame = pd.DataFrame({"text": [*NEW, STRAYS[0]], "confidence": range(4)}, index=[9, 9, 2, 1])
    table = wm.classify(frame, classifier).table
    pd.testing.assert_frame_equal(table[frame.columns], frame)
    assert table.prediction.fillna("").tolist() == [*NEW.values(), ""]
    assert table.confidence_2.tolist() == classifier.predict_proba(frame.text).max(axis=1).tolist()
    assert wm.classify(pl.DataFrame({"text": list(NEW)}), classifier).table["prediction"].to_list() == [
        *NEW.values()
    ]


def test_classify_says_where_a_classifier_comes_from(messages):
    with pytest.raises(TypeError, match=r"not str: use Classifier\.load"):
        wm.classify(messages, "router")


def test_copies_of_the_examples_do_not_raise_the_score(messages):
    random = messages.assign(label=np.random.default_rng(0).permutation(messages.label))
    thrice = pd.concat([random, random.assign(text=random.text.str.upper()), random])
    assert max(wm.learn(thrice).scores.values()) < 0.6


def test_many_copies_of_a_hard_example_do_not_set_the_cutoff(messages):
    more = pd.concat([messages, *[messages[:1].assign(text="hello")] * 30])
    learned = wm.learn(more)
    assert f"on {len(messages) + 1} examples" in learned.summary()[1].caption
    assert learned.model.classify(["Is it raining in Paris?"])[0].label is None


def test_labels_that_a_gap_made_floats_stay_numbers(messages):
    table = messages.assign(label=messages.label.factorize()[0] - 1.0)
    model = wm.learn(table, out_of_scope=-1).model
    known = table[table.label >= 0]
    assert model.classes_.tolist() == sorted(set(known.label))
    assert model.score(known.text, known.label) == 1
