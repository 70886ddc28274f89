"""What all the jobs have in common: their inputs, their options and their results."""

import csv
import json
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest

import wordmover as wm
from wordmover._cli import main

TEXTS = ["My card was blocked", "my card was blocked!", "My card was not blocked", "Reset my password"]


@pytest.fixture
def tickets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"text": TEXTS, "label": ["cards", "cards", "cards", "login"]})
    table.to_csv("t.csv", index=False)
    return "t.csv"


def test_named_columns_keep_their_roles():
    table = pd.DataFrame(
        {"original": ["She paid the bill and left the hotel"], "refined": ["She paid the bill"]}
    )
    (row,) = wm.score(table, columns=("original", "refined")).table.itertuples()
    assert row.recall < row.precision


def test_score_uses_a_fitted_mover_as_it_is():
    mover = wm.Mover(weighting="idf").fit(TEXTS)
    table = pd.DataFrame({"reference": ["my card was stolen"], "candidate": ["my password was lost"]})
    expected = mover.distance("my password was lost", "my card was stolen")
    assert wm.score(table, mover=mover).table.distance[0] == expected


@pytest.mark.parametrize("option", ["text", "id"])
def test_an_index_refuses_columns_of_texts_and_ids(option):
    with pytest.raises(wm.OptionError, match=f"takes no {option}="):
        wm.deduplicate(wm.Index.build(TEXTS), **{option: "other"})


def test_rethreshold_remembers_what_is_ignored():
    first = wm.deduplicate(TEXTS, ignore="all", max_distance=0.2)
    assert first.rethreshold(0.2).keep == first.keep == [0, 3]
    assert first.rethreshold(0.2, ignore=()).keep == [0, 2, 3]


@pytest.mark.parametrize("name", ["text", "message"])
def test_columns_named_left_and_right_do_not_make_a_table_of_pairs(name):
    table = pd.DataFrame(
        {name: TEXTS, "label": [1, 1, 0, 0], "left_px": [1, 2, 3, 4], "right_px": [5, 6, 7, 8]}
    )
    assert isinstance(wm.learn(table).model, wm.Classifier)


@pytest.mark.parametrize("kind", [list, pd.Series, pl.Series])
def test_one_column_of_texts_is_a_table(kind):
    kept = wm.deduplicate(kind(TEXTS)).kept
    assert (type(kept), list(kept)) == (kind, [TEXTS[0], *TEXTS[2:]])
    assert wm.search(kind(TEXTS), "new passphrase", k=1).hits[0][0].id == 3
    assert wm.join(kind(["password reset"]), kind(TEXTS)).matches[0].right == 3
    assert len(wm.Index.from_table(kind(TEXTS))) == 4


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("duplicates t.csv --max-distance 0.1", lambda: wm.deduplicate("t.csv")),
        ("match t.csv t.csv", lambda: wm.join("t.csv", "t.csv")),
        ("search t.csv card", lambda: wm.search("t.csv", "card")),
        ("score t.csv --columns text label", lambda: wm.score("t.csv", columns=("text", "label"))),
        ("learn t.csv", lambda: wm.learn("t.csv")),
        ("evaluate t.csv t.csv -k 1", lambda: wm.evaluate.classification("t.csv", "t.csv", k=1)),
        ("compare dog puppy", lambda: wm.Mover().explain("dog", "puppy")),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
@pytest.mark.usefixtures("tickets")
def test_to_dict_is_what_the_command_prints(command, call, capsys):
    assert main([*command.split(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == call().to_dict()


def test_a_result_and_its_summary_print_as_plain_tables():
    result = wm.deduplicate(TEXTS)
    assert str(result) == str(result.summary())
    assert "3 to keep, 1 to drop" in str(result).splitlines()[0]
    assert "my card was blocked!" in str(result)
    assert "SummaryTable" not in str(result)


def test_reading_a_csv_file_changes_nothing_global(tmp_path):
    (tmp_path / "long.csv").write_text("text\n" + "a" * (2 * csv.field_size_limit()))
    code = "import csv, wordmover; n = csv.field_size_limit(); wordmover.read_table('long.csv'); "
    subprocess.run(
        [sys.executable, "-c", code + "assert n == csv.field_size_limit()"], cwd=tmp_path, check=True
    )


def test_a_library_call_prints_nothing(capsys):
    wm.match(["a sofa"], ["a couch"])
    assert capsys.readouterr() == ("", "")


def test_help_has_an_example_and_the_jobs_own_flags_first(capsys):
    assert main(["diff", "--help"]) == 0
    own, shared = capsys.readouterr().out.split("The model and its recipe:")
    assert "Example: wordmover diff" in own
    assert ("--check" in own, "--metric" in own, "--metric" in shared) == (True, False, True)
