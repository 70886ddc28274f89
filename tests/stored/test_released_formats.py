"""What earlier releases stored still opens, whole.

The samples beside this file must never be written again. Commit 4829c4d wrote format-1, commit f2d9d92 wrote
format-2, and commit dae44d1 wrote format-3 and saved-1. Their JSON files hold the answers of those commits.
"""

import filecmp
import json
import shutil
from datetime import date

import numpy as np
import pytest
from helpers import STORED
from oracles import brute_force, ranking, text_distance

import wordmover as wm

ANSWERS = json.loads((STORED / "saved-1/answers.json").read_text())


@pytest.mark.usefixtures("first_stage")
def test_format_1_opens_whole_and_migrates_at_the_first_write(tmp_path):
    index = wm.Index.open(shutil.copytree(STORED / "format-1", tmp_path / "index"))
    index.verify()
    assert index.get(index.ids) == [
        ("007", "The cat sat.", {"legs": 4}),
        ("b", ["dog", "dog", "ran"], {"legs": 4}),
        ("d", "", {"legs": None}),
        ("e", "sat cat", {"legs": None}),
        ("f", "bird sat", {"legs": 2}),
    ]
    vectors = {
        "cat": (1, 0, 1),
        "dog": (2, 1, 1),
        "bird": (0, 3, 1),
        "sat": (0, 1, 4),
        "ran": (1, 1, -2),
        "fish": (5, 1, 0),
    }
    idf = {"cat": 2, "sat": 2, "dog": 1, "ran": 2, "bird": 1}  # of the five texts that it was built on

    def weight(word):
        return np.log(6 / (1 + idf.get(word, 0))) + 1

    words = {"007": ["cat", "sat"], "b": ["dog", "dog", "ran"], "e": ["cat", "sat"], "f": ["bird", "sat"]}
    expected = {
        id: text_distance(vectors, ["fish", "sat"], text, weight=weight) for id, text in words.items()
    }
    assert dict(ranking(index.search("the fish sat"))) == pytest.approx(expected)
    assert index.info()["format_version"] == 1
    assert not filecmp.dircmp(STORED / "format-1", tmp_path / "index").diff_files
    before = index.get(index.ids), index.search("the fish sat")
    index.add([])
    for each in (index, wm.Index.open(tmp_path / "index")):
        each.verify()
        assert (each.info()["format_version"], each.info()["segments"]) == (4, 1)
        assert (each.get(each.ids), each.search("the fish sat")) == before
    index.add(["fish"], ids=["g"], columns={"legs": [0]})
    assert ranking(index.search("cat", where={"legs": 0})) == brute_force(
        index.mover, "cat", ["fish"], ids="g"
    )


def test_a_flipped_bit_in_format_1_never_gives_a_wrong_id_or_misses_a_row(tmp_path):
    uses = [
        lambda index: index.search("cat"),
        lambda index: index.ids,
        lambda index: index.get(["007", "f"]),
        lambda index: index.search("cat", where={"legs": 4}),
    ]
    folder = shutil.copytree(STORED / "format-1", tmp_path / "index")
    expected, refused = [use(wm.Index.open(folder)) for use in uses], 0
    data = (path := folder / "wordmover.sqlite").read_bytes()
    for at in [at for at, byte in enumerate(data) if byte and at > 8192][::2]:  # the pages after `documents`
        path.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        for use, result in zip(uses, expected, strict=True):
            try:
                assert use(wm.Index.open(folder)) == result
            except wm.DamageError:
                refused += 1
    assert refused > 100


@pytest.mark.parametrize("name", ["idf", "relevance"])
def test_format_2_opens_whole_and_migrates_at_the_first_write(tmp_path, name):
    stored = STORED / "format-2"
    index = wm.Index.open(shutil.copytree(stored / name, tmp_path / "index"))
    for version in (2, 4):
        index.verify()
        assert (index.ids, index.info()["format_version"]) == (list("abcdefh"), version)
        assert index.get(["b"]) == [
            ("b", ["dog", "dog", "ran"], {"legs": 4, "seen": date(2024, 3, 2), "tags": None})
        ]
        assert [hit.id for hit in index.search("bird", where={"tags": "new"})] == ["h"]
        for query, hits in json.loads((stored / "hits.json").read_text())[name].items():
            assert dict(ranking(index.search(query))) == pytest.approx(dict(hits), abs=1e-12)
        index.add([])


@pytest.mark.parametrize("name", ["format-1", "format-2/idf", "format-2/relevance"])
def test_an_older_index_that_fitted_itself_follows_its_texts_from_its_first_change(tmp_path, name):
    index = wm.Index.open(shutil.copytree(STORED / name, tmp_path / "index"))
    index.add(["fish sat", "fish ran"], ids=["y", "z"])
    index = wm.Index.open(tmp_path / "index")
    fresh = index.mover.fit(record.text for record in index.get(index.ids))
    assert index.mover.distance("fish cat", "dog sat fish") == fresh.distance("fish cat", "dog sat fish")
    texts = [record.text for record in index.get(index.ids) if record.text]
    ids = [record.id for record in index.get(index.ids) if record.text]
    assert ranking(index.search("fish cat")) == brute_force(fresh, "fish cat", texts, ids=ids)


@pytest.mark.parametrize("name", ["table", "folder"])
def test_format_3_gives_the_hits_that_it_gave(tmp_path, name):
    index = wm.Index.open(shutil.copytree(STORED / "format-3" / name, tmp_path / "index"))
    expected = json.loads((STORED / "format-3/hits.json").read_text())[name]
    for _ in ("as it was stored", "after a write"):
        index.verify()
        for query, hits in expected.items():
            assert dict(ranking(index.search(query))) == pytest.approx(dict(hits), abs=1e-5)
        index.add([])


def test_format_3_keeps_its_columns_and_its_passages():
    table, folder = (wm.Index.open(STORED / "format-3" / name) for name in ("table", "folder"))
    assert table.ids == list("abcdefh")
    columns = {"legs": 4, "seen": date(2024, 3, 2), "tags": ["pet", "loud"]}
    assert table.get(["b"]) == [("b", "the dog ran", columns)]
    assert [hit.id for hit in table.search("bird", where={"tags": "new"})] == ["h"]
    assert folder.ids == ["fees.html#1", "leave.txt#1", "vpn.md#1", "vpn.md#2"]
    assert folder.get(["vpn.md#2"])[0].columns["heading"] == "Trouble"


def test_a_saved_mover_gives_the_distance_that_it_gave():
    mover = wm.Mover.load(STORED / "saved-1/mover")
    assert mover.distance(*ANSWERS["mover"]["texts"]) == pytest.approx(ANSWERS["mover"]["distance"])


def test_a_saved_classifier_gives_the_answers_that_it_gave():
    classifier, answers = wm.Classifier.load(STORED / "saved-1/classifier"), ANSWERS["classifier"]
    assert np.allclose(classifier.predict_proba(answers["texts"]), answers["probabilities"], atol=1e-6)
    assert [each.label for each in classifier.classify(answers["texts"])] == answers["labels"]


def test_a_saved_matcher_gives_the_probabilities_that_it_gave():
    matcher, answers = wm.Matcher.load(STORED / "saved-1/matcher"), ANSWERS["matcher"]
    probabilities = matcher.predict_proba(answers["left"], answers["right"])[:, 1]
    assert np.allclose(probabilities, answers["probabilities"], atol=1e-3)


def test_the_next_sync_of_format_3_reads_each_file_again(tmp_path):
    index = wm.Index.open(shutil.copytree(STORED / "format-3/folder", tmp_path / "index"))
    handbook = shutil.copytree(STORED / "format-3/handbook", tmp_path / "handbook")
    assert index.sync(handbook).changed == ["fees.html", "leave.txt", "vpn.md"]
    fresh = wm.Index.build([], split=index.info()["split"])
    fresh.sync(handbook, exclude="drafts")
    assert sorted(index.get(index.ids)) == sorted(fresh.get(fresh.ids))
    assert index.sync().unchanged == 3
