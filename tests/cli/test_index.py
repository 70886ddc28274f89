"""The index commands, and flags beside a stored index."""

import shutil
from pathlib import Path

import pytest
from helpers import STORED

import wordmover as wm


def test_build_add_remove_info_verify(run):
    assert "6 texts" in run("index build corpus.csv stored MODEL --metric wmd").out
    Path("more.jsonl").write_text('{"ID": 13, "Text": "snow falls", "Topic": "weather"}\n')
    assert run("index add stored more.jsonl --json").json["added"] == ["13"]
    Path("old.txt").write_text("009\n010\n")
    run("index remove stored 007 --ids old.txt")
    assert "007" in run("index remove stored 008 007", status=1).err
    assert "13" in run("index add stored more.jsonl", status=1).err
    assert wm.Index.open("stored").ids == ["008", "011", "012", "13"]
    facts = run("index info stored --json").json
    assert (facts["texts"], facts["columns"], facts["recipe"]["metric"]) == (4, ["topic", "year"], "wmd")
    assert "topic, year" in run("index info stored").out
    assert "Verified: no damage found" in run("index verify stored").out


def test_numbered_texts(run):
    Path("a.txt").write_text("dog\ncat\n")
    run("index build a.txt stored MODEL")
    assert "ids 2 to 3" in run("index add stored a.txt").out
    run("index remove stored 1")
    assert wm.Index.open("stored").ids == [0, 2, 3]


def test_damage_is_named(run):
    run("index build corpus.csv stored MODEL")
    victim = max(
        (path for path in Path("stored").rglob("*") if path.is_file()), key=lambda path: path.stat().st_size
    )
    victim.write_bytes(victim.read_bytes()[:100])
    assert victim.name in run("index verify stored", status=1).err


def test_building_spares_a_folder_that_is_no_index(run):
    Path("notes").mkdir()
    Path("notes/mine.txt").write_text("dog")
    run("index build corpus.csv notes MODEL", status=1)
    assert [path.name for path in Path("notes").iterdir()] == ["mine.txt"]


@pytest.fixture
def stored(run):
    Path("weights.csv").write_text("word,weight\ndog,2\n")
    Path("other.csv").write_text("word,weight\ndog,3\n")
    run("index build corpus.csv stored MODEL --metric wmd --weighting weights.csv --stop-words en")


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    "flags",
    [
        "--metric wrd",
        "--weighting auto",
        "--weighting other.csv",
        "--stop-words de",
        "--language de",
        "--contextual",
        "--converter",
        "--no-normalize",
        "--layer 2",
        "--tokenizer shlex:split",
        "--text-column text",
    ],
)
def test_a_flag_that_contradicts_the_index_is_an_error(run, flags):
    assert (
        flags.split()[0].removeprefix("--").removeprefix("no-")
        in run(f"search stored dog {flags}", status=1).err
    )


@pytest.mark.usefixtures("stored")
def test_flags_may_repeat_the_recipe(run):
    flags = "MODEL --metric wmd --weighting weights.csv --stop-words english --language en-GB --normalize"
    assert run(f"search stored dog {flags}").out == run("search stored dog").out


def test_model_gives_the_new_place_of_a_moved_model(run, model):
    shutil.copy(model, "here.vec")
    run("index build corpus.csv stored --model here.vec")
    before = run("search stored dog").out
    Path("here.vec").rename("there.vec")
    assert "model" in run("search stored dog", status=1).err
    assert run("search stored dog --model there.vec").out == before
    Path("other.vec").write_text("dog 1 0\ncat 0 1\n")
    run("search stored dog --model other.vec", status=1)


def test_upgrade(run):
    shutil.copytree(STORED / "format-1", "old")
    before = run("search old cat --json").json
    assert run("index info old --json").json["format_version"] == 1
    assert "format version 4" in run("index upgrade old").out
    assert run("search old cat --json").json == before
    assert "older rules for words" in run("index info old").out
    run("index build corpus.csv new MODEL")
    assert "older rules" not in run("index info new").out


def test_replace(run):
    run("index build corpus.csv stored MODEL")
    Path("new.csv").write_text("id,text,topic\n008,snow falls,weather\n013,cat naps,cats\n")
    assert "--replace" in run("index add stored new.csv", status=1).err
    assert "now holds 7" in run("index add stored new.csv --replace").out
    assert wm.Index.open("stored").get(["008"]) == [("008", "snow falls", {"topic": "weather", "year": None})]
    Path("a.txt").write_text("dog\n")
    run("index build a.txt numbered MODEL")
    assert "needs the ids" in run("index add numbered a.txt --replace", status=1).err


def test_replacing_a_split_document_replaces_all_its_passages(run):
    Path("old.csv").write_text("id,text\na,Dog runs. Cat naps. Rain falls.\na#1,Dog naps. Cat runs.\n")
    Path("new.csv").write_text("id,text\na,Snow falls.\n")
    run("index build old.csv stored MODEL --split 2")
    run("index add stored new.csv --split 2 --replace")
    index = wm.Index.open("stored")
    assert [each[:2] for each in index.get(index.ids)] == [
        ("a#1#1", "Dog naps."),
        ("a#1#2", "Cat runs."),
        ("a#1", "Snow falls."),
    ]
