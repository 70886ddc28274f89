"""Saves that meet or are killed, and labels as people write them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import wordmover as wm
from wordmover._cli import main

TEXTS = ["A dog runs", "The puppy sleeps", "Shares fell", "Stocks rose"]
LABELS = ["pets", "pets", "money", "money"]


@pytest.fixture(scope="module")
def classifier():
    return wm.Classifier().fit(TEXTS, LABELS)


def test_saves_at_once_leave_one_whole_model(classifier, tmp_path):
    def save(folder):
        start.wait()
        classifier.save(folder)

    start = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        for turn in range(10):
            list(pool.map(save, [folder := tmp_path / str(turn)] * 4))
            assert wm.Classifier.load(folder).predict(["My dog"]).tolist() == ["pets"]


def test_a_killed_first_save_can_be_tried_again(classifier, tmp_path):
    for name in (f"{'a' * 32}.arrays", f".{'b' * 12}.wordmover-classifier.json", "wordmover.lock"):
        (tmp_path / name).touch()
    classifier.save(tmp_path)
    assert len(list(tmp_path.iterdir())) == 3
    assert wm.Classifier.load(tmp_path).classes_.tolist() == ["money", "pets"]


def test_two_unicode_forms_are_one_class_and_combined_labels_are_refused():
    fitted = wm.Classifier().fit(TEXTS, ["café", "cafe\u0301", "money", "money"])
    assert fitted.classes_.tolist() == ["café", "money"]
    assert fitted.score(TEXTS[:1], ["cafe\u0301"]) == 1
    with pytest.raises(ValueError, match="only one label"):
        wm.Classifier().fit(TEXTS, ["joy", "anger", "joy,anger", "joy"])


def test_the_score_takes_weights(classifier):
    assert classifier.score(TEXTS[:2], ["pets", "money"], sample_weight=[3, 1]) == 0.75


def test_a_least_confidence(classifier, tmp_path, capsys):
    (found,) = classifier.classify(["My dog"])
    assert classifier.classify(["My dog"], min_confidence=found.confidence)[0].label == "pets"
    classifier.save(tmp_path / "model")
    (tmp_path / "texts.txt").write_text("My dog\n")
    assert (
        main(["classify", str(tmp_path / "model"), str(tmp_path / "texts.txt"), "--min-confidence", "1"]) == 0
    )
    assert capsys.readouterr().out.splitlines()[1].split("\t")[1] == ""
