"""What was taken out, excluded or private does not show through an index."""

import os
import shutil
import stat

import pytest
from helpers import STORED
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm
from wordmover._cli import main

CARD = "4111222233334444"


@pytest.fixture
def docs(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "door.txt").write_text("The door code is 4711.")
    (folder / "lunch.txt").write_text("Lunch is at noon.")
    return folder


def new_index(**options):
    return wm.Index.build([], wm.Mover(metric="relevance"), split=100, **options)


def holders(folder, word):
    return [path.name for path in folder.iterdir() if path.is_file() and word.encode() in path.read_bytes()]


def test_a_changed_file_that_cannot_be_read_loses_its_passages(docs, tmp_path):
    index = new_index(path=tmp_path / "index")
    index.sync(docs)
    (docs / "door.txt").write_text("Ask the café for the code.", "cp1252")
    for removed in (["door.txt"], []):
        with pytest.warns(wm.WordMoverWarning, match="Skipped: .*door.txt"):
            assert index.sync().removed == removed
    assert (index.ids, holders(tmp_path / "index", "code is 4711")) == (["lunch.txt#1"], [])
    (docs / "door.txt").write_text("Ask the café for the code.", "utf-8")
    assert index.sync().added == ["door.txt"]


def test_exclusions_add_up_until_they_are_forgotten(docs):
    index = new_index()
    assert index.sync(docs, exclude="door*").added == ["lunch.txt"]
    assert index.sync(exclude=["*.tmp"]).added == []
    assert index.sync(exclude=["", "*.tmp"]).added == ["door.txt"]


def test_a_link_to_a_file_outside_is_skipped(docs, tmp_path):
    (tmp_path / "secret.txt").write_text("The password is swordfish.")
    (docs / "notes.txt").symlink_to(tmp_path / "secret.txt")
    (docs / "menu.txt").symlink_to(docs / "lunch.txt")
    with pytest.warns(wm.WordMoverWarning, match="outside"):
        assert new_index().sync(docs).added == ["door.txt", "lunch.txt", "menu.txt"]
    with pytest.warns(wm.WordMoverWarning, match="outside"):
        assert wm.Index.from_table(docs).ids == ["door.txt", "lunch.txt", "menu.txt"]


@pytest.mark.skipif(os.name != "posix", reason="it needs file modes")
@pytest.mark.parametrize("private", [None, ".", "door.txt"])
def test_a_new_index_is_as_private_as_its_source(docs, tmp_path, private):
    before = os.umask(0o022)
    try:
        for path in (docs, *docs.iterdir()):
            path.chmod(0o700 if private and path == docs / private else 0o755)
        new_index(path=tmp_path / "a").sync(docs)
        assert main(["index", "sync", str(tmp_path / "b"), str(docs)]) == 0
        wm.Index.from_table(docs, path=tmp_path / "c").add(["More"], ids=["more"])
    finally:
        os.umask(before)
    paths = [path for name in "abc" for path in (tmp_path / name, *(tmp_path / name).glob("*.records"))]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o044 for path in paths} == {0 if private else 0o044}


@pytest.mark.usefixtures("first_stage")
@pytest.mark.parametrize("options", [{}, {"metric": "relevance"}, {"weighting": "idf"}], ids=str)
def test_no_file_spells_a_word_that_only_removed_texts_had(tmp_path, options):
    class Encoder:
        """It is no table, which the index would copy with all its words."""

        def encode(self, words):
            return [vectors.get(word, vectors["w0"]) + len(word) / 100 for word in words]

    vectors = make_vectors(words=60)
    texts = [" ".join(words) for words in make_texts(list(vectors), 300)]
    folder = tmp_path / "index"
    index = wm.Index.build([*texts, f"w1 {CARD}", f"w2 {CARD}"], wm.Mover(Encoder(), **options), path=folder)
    index.remove([300])
    assert holders(folder, CARD)
    index.remove([301])
    assert holders(folder, CARD) == []
    index.verify()
    index.add([f"w3 {CARD}"], ids=[300])
    expected = brute_force(index.mover, f"{CARD} w5", [*texts, f"w3 {CARD}"], 5)
    assert ranking(index.search(f"{CARD} w5", 5)) == expected


def test_the_first_write_moves_the_spellings_out_of_an_older_vocabulary(tmp_path):
    older = [path.parent for path in STORED.rglob("*.vocabulary")]
    assert older
    for number, stored in enumerate(older):
        index = wm.Index.open(folder := shutil.copytree(stored, tmp_path / str(number)))
        hits = index.search("the dog ran")
        index.add([])
        assert wm.Index.open(folder).search("the dog ran") == hits
        assert [name.partition(".")[2] for name in holders(folder, '"dog"')].count("vocabulary") == 0
