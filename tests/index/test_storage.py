"""Saving, opening and updating."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from oracles import brute_force, make_texts, make_vectors, ranking

import wordmover as wm
from wordmover._index.storage import array_file, catalog

VECTORS = make_vectors()
TEXTS, QUERIES = make_texts(VECTORS, 300), make_texts(VECTORS, 5, seed=1)


def write_vectors(path, vectors):
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in vectors.items()))
    return path


@pytest.fixture(params=["small", "large"])
def folder(tmp_path, request, monkeypatch, tune):
    if request.param == "large":
        tune(shared_entries=1000)
        monkeypatch.setattr(array_file, "_LARGE_BYTES", 1000)
    wm.Index.build(TEXTS, wm.Mover(VECTORS), columns={"n": range(300)}, path=tmp_path / "index")
    return tmp_path / "index"


def test_a_saved_index_moves_with_its_whole_mover(tmp_path):
    mover = wm.Mover(
        VECTORS, metric="wmd", normalize=False, weighting="idf", stop_words=["w9"], converter=True
    )
    index = wm.Index.build(TEXTS[:20], mover, ids=[f"0{n}" for n in range(20)])
    index.save(tmp_path / "first")
    wm.Index.open(tmp_path / "first").save(tmp_path / "copy")
    shutil.rmtree(tmp_path / "first")
    opened = wm.Index.open((tmp_path / "copy").rename(tmp_path / "moved ?#%"))
    opened.verify()
    assert opened.search_many(QUERIES) == index.search_many(QUERIES)
    assert opened.info()["recipe"] == mover.recipe


@pytest.mark.usefixtures("small_segments")
@pytest.mark.parametrize("stored", [False, True])
def test_adds_and_removes_equal_a_fresh_build(tmp_path, stored):
    random = np.random.default_rng(5)
    index = wm.Index.build(TEXTS, wm.Mover(VECTORS, weighting="idf"), path=tmp_path if stored else None)
    alive, issued = dict(enumerate(TEXTS)), 300
    for step in range(30):
        texts = make_texts(VECTORS, random.choice([0, 1, 2, 40]), seed=step)
        assert index.add(texts) == list(range(issued, issued + len(texts)))
        alive |= dict(enumerate(texts, issued))
        issued += len(texts)
        gone = random.choice(list(alive), min(len(alive), random.choice([0, 1, 45])), replace=False)
        index.remove(gone)
        alive = {id: text for id, text in alive.items() if id not in gone}
        reader = wm.Index.open(tmp_path) if stored else index
        fresh = wm.Index.build(alive.values(), index.mover, ids=alive.keys())
        assert reader.search_many(QUERIES) == fresh.search_many(QUERIES)
        assert (len(reader), reader.ids) == (len(alive), list(alive))
        reader.verify()
    assert len(list(tmp_path.glob("*.segment"))) == (index.info()["segments"] if stored else 0)


def test_small_adds_leave_the_large_segment_alone_and_do_not_pile_up(folder):
    (large,) = folder.glob("*.segment")
    index = wm.Index.open(folder)
    for text in TEXTS[:32]:
        index.add([text])
    assert large.exists()
    assert index.info()["segments"] <= 6
    assert len(list(folder.glob("*.records"))) <= 6


def test_removing_is_all_or_nothing_and_frees_the_id(folder):
    index = wm.Index.open(folder)
    with pytest.raises(KeyError, match="'1'"):
        index.remove([0, "1"])
    assert len(index) == 300
    index.remove([0, 0])
    index.add(["w200"], ids=[0])
    assert wm.Index.open(folder).search("w200", 1)[0][:3] == (0, "w200", 0)


@pytest.mark.parametrize("stored", [False, True])
def test_replace_updates_texts_and_columns_under_their_ids(tmp_path, stored):
    columns = {"n": [1, 2, 3], "old": ["x"] * 3}
    index = wm.Index.build(
        TEXTS[:3], wm.Mover(VECTORS), ids=[*"abc"], columns=columns, path=tmp_path if stored else None
    )
    before = index.get(index.ids)
    for options, message in [
        ({"ids": ["a", "d"]}, "'a' is repeated.*replace=True"),
        ({"ids": ["a", "a"], "replace": True}, "'a' is repeated in these texts"),
        ({"ids": ["a"], "replace": True}, "lengths differ"),
        ({"replace": True}, "needs the ids"),
    ]:
        with pytest.raises(ValueError, match=message):
            index.add(["w200", "w201"], **options)
    assert index.get(index.ids) == before
    assert index.add(["w200", "w201"], ids=["a", "d"], columns={"n": [7, 1]}, replace=True) == ["a", "d"]
    index = wm.Index.open(tmp_path) if stored else index
    assert (index.ids, len(index)) == (["b", "c", "a", "d"], 4)
    assert index.get(["a"]) == [("a", "w200", {"n": 7, "old": None})]
    assert [hit.id for hit in index.search("w200", where={"n": 1})] == ["d"]
    assert ranking(index.search(TEXTS[0])) == brute_force(
        index.mover, TEXTS[0], [*TEXTS[1:3], "w200", "w201"], ids="bcad"
    )


@pytest.mark.usefixtures("small_segments")
def test_an_id_that_is_repeated_far_apart():
    with pytest.raises(ValueError, match="id 3 is repeated in these texts"):
        wm.Index.build(TEXTS, wm.Mover(VECTORS), ids=[*range(299), 3])


def test_a_copy_holds_no_removed_text(tmp_path, folder):
    index = wm.Index.open(folder)
    index.add(["w7 secret"] + ["w8"] * 9)
    index.remove([300])
    index.save(tmp_path / "copy")
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "copy").glob("*.records"))
    assert wm.Index.open(tmp_path / "copy").get(index.ids) == index.get(index.ids)


def test_saving_replaces_an_index_and_nothing_else(tmp_path, folder):
    reader, small = wm.Index.open(folder), wm.Index.build(["w7"], wm.Mover(VECTORS, metric="wmd"))
    (folder / "notes.txt").write_text("mine")
    small.save(folder)
    assert reader.search("w8") == small.search("w8")
    assert (folder / "notes.txt").read_text() == "mine"
    assert len(list(folder.glob("*.segment"))) == len(list(folder.glob("*-model"))) == 1
    for other in (tmp_path, folder / "notes.txt"):
        with pytest.raises(FileExistsError):
            small.save(other)
    with pytest.raises(ValueError, match="repeated"):
        wm.Index.build(["w7", "w8"], small.mover, ids=[1, 1], path=folder)
    assert wm.Index.open(folder).ids == [0]
    with pytest.raises(FileNotFoundError, match="no index"):
        wm.Index.open(tmp_path)


def test_rebuilding_in_place_with_the_saved_vectors(tmp_path, folder):
    wm.Index.build(["w7"], wm.Index.open(folder).mover, path=folder).save(tmp_path / "copy")
    assert wm.Index.open(tmp_path / "copy").search("w8")[0].distance == wm.Mover(VECTORS).distance("w7", "w8")


def test_a_model_with_other_last_digits_defers_to_the_stored_vectors(folder):
    index = wm.Index.open(folder, model={word: row + np.float32(1e-6) for word, row in VECTORS.items()})
    with ThreadPoolExecutor(1) as executor:
        (copy,) = index.add(TEXTS[:1], executor=executor)
    assert {0, copy} <= {hit.id for hit in index.search(TEXTS[0], None, max_distance=0)}


def test_an_altered_list_of_removed_texts(folder):
    wm.Index.open(folder).remove([0])
    with closing(sqlite3.connect(folder / "wordmover.sqlite")) as connection, connection:
        connection.execute("UPDATE documents SET json = '[1]' WHERE name = 'removed'")
    with pytest.raises(ValueError, match=r"wordmover\.sqlite is damaged"):
        wm.Index.open(folder)


def test_a_model_that_moved_or_changed(tmp_path):
    model = write_vectors(tmp_path / "a.txt", VECTORS)
    expected = wm.Index.build(TEXTS, wm.Mover(model), path=tmp_path / "index").search_many(QUERIES)
    moved = model.rename(tmp_path / "b.txt")
    with pytest.raises(FileNotFoundError, match="new place"):
        wm.Index.open(tmp_path / "index")
    assert wm.Index.open(tmp_path / "index", model=moved).search_many(QUERIES) == expected
    write_vectors(model, VECTORS | {"w210": VECTORS["w0"]})
    for other in (None, make_vectors(seed=1)):
        with pytest.raises(ValueError, match=r"has changed|other vectors"):
            wm.Index.open(tmp_path / "index", model=other)


class Lookup:
    def __init__(self, vectors):
        self.vectors = vectors

    def encode(self, words):
        return [self.vectors[word] for word in words]


def test_objects_are_passed_again(tmp_path):
    texts, parts = [" ".join(text) for text in TEXTS], {"model": Lookup(VECTORS), "tokenizer": str.split}
    expected = wm.Index.build(texts, wm.Mover(**parts), path=tmp_path).search(texts[0])
    assert wm.Index.open(tmp_path, **parts).search(texts[0]) == expected
    for change, message in [
        ({"model": None}, "again as model"),
        ({"tokenizer": None}, "again as tokenizer"),
        ({"model": Lookup(make_vectors(seed=1))}, "other vectors"),
        ({"tokenizer": lambda text: text.split()[:2]}, "other vectors"),
    ]:
        with pytest.raises(ValueError, match=message):
            wm.Index.open(tmp_path, **parts | change)


def test_a_newer_format_is_refused(folder):
    with closing(sqlite3.connect(folder / "wordmover.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 5")
    with pytest.raises(ValueError, match=r"format version 5.*Upgrade"):
        wm.Index.open(folder)


@pytest.mark.parametrize("damage", ["halve", "empty", "delete", "scramble"])
def test_damage_to_any_file_is_named(tmp_path, folder, damage):
    files = [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]
    assert len(files) >= 8
    for path in files:
        data = path.read_bytes()
        middle = len(data) // 2
        path.unlink()
        if damage != "delete":
            scrambled = data[:middle] + bytes(255 - byte for byte in data[middle:])
            path.write_bytes({"halve": data[:middle], "empty": b"", "scramble": scrambled}[damage])
        with pytest.raises((ValueError, OSError), match=path.name):
            wm.Index.open(folder).verify()
        path.write_bytes(data)


def test_a_flipped_byte_never_changes_a_result(folder):
    def results():
        index = wm.Index.open(folder)
        return index.search_many(QUERIES, None, where={"n": {"$ne": 7}}), index.get(index.ids)

    expected, random, refused = results(), np.random.default_rng(0), []
    for path in (
        *folder.glob("*.segment"),
        *folder.glob("*.vocabulary"),
        *folder.glob("*.records"),
        folder / "wordmover.sqlite",
    ):
        data = path.read_bytes()
        for at in random.integers(len(data), size=60):
            path.unlink()
            path.write_bytes(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
            try:
                assert results() == expected
            except ValueError as error:
                refused.append(path.name in str(error))
        path.write_bytes(data)
    assert len(refused) > 50
    assert all(refused)


def test_a_file_cut_short_under_an_open_index(folder):
    index = wm.Index.open(folder)
    index.search("w7")
    (segment,) = folder.glob("*.segment")
    segment.write_bytes(b"short")
    with pytest.raises(ValueError, match=segment.name):
        index.search("w7")


def test_an_older_index_keeps_a_mover_that_was_fitted_on_other_texts(tmp_path):
    mover = wm.Mover(VECTORS, weighting="idf").fit(TEXTS[100:120])
    wm.Index.build(TEXTS[:30], mover, path=tmp_path)
    old = catalog.read_catalog(path := tmp_path / "wordmover.sqlite")
    path.write_bytes(b"")
    catalog.write_catalog(path, old._replace(state=replace(old.state, fits_itself=None)))
    wm.Index.open(tmp_path).add(TEXTS[30:60])
    assert wm.Index.open(tmp_path).mover.distance(*TEXTS[:2]) == mover.distance(*TEXTS[:2])
