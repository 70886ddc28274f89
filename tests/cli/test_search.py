"""search, on a corpus and on a stored index."""

import csv
import json
import re
from datetime import date
from pathlib import Path

import polars as pl
import pytest

QUERY = "puppy runs"


@pytest.fixture(params=["corpus.csv MODEL", "stored"])
def source(request, run):
    if request.param == "stored":
        run("index build corpus.csv stored MODEL")
    return request.param


def ids(result):
    return [hit["id"] for hit in result.json["hits"]]


def test_hits_are_those_of_brute_force(run, source, oracle):
    rows = list(csv.DictReader(Path("corpus.csv").read_text().splitlines()))
    rows.sort(key=lambda row: round(oracle(QUERY, row["text"]).expected, 9))
    result = run(f"search {source} -k 4 --json", QUERY).json
    assert [hit["id"] for hit in result["hits"]] == [row["id"] for row in rows[:4]]
    assert [hit["distance"] for hit in result["hits"]] == [oracle(QUERY, row["text"]) for row in rows[:4]]
    assert result["hits"][0]["columns"] == {"topic": "dogs", "year": "2021"}
    assert result["recipe"]["metric"] == "wrd"


def test_max_distance_and_where(run, source):
    assert ids(run(f"search {source} --json --max-distance 0", "dog the runs")) == ["007", "012"]
    where = "--where Topic=cats --where topic=weather --where year=2020"
    assert sorted(ids(run(f"search {source} --json {where}", QUERY))) == ["009", "011"]
    assert "'topic', 'year'" in run(f"search {source} --where colour=red", QUERY, status=1).err


def test_max_distance_alone_gives_every_hit(run):
    Path("many.txt").write_text("dog\n" * 30)
    assert ids(run("search many.txt dog MODEL --json --max-distance 0")) == list(range(30))
    assert len(ids(run("search many.txt dog MODEL --json"))) == 10


@pytest.mark.parametrize("where", ["n=5", "n=5.0", "ok=True", "day=2024-01-02", "tag="])
def test_where_finds_typed_values(run, where):
    columns = {
        "n": [4, 5],
        "ok": [False, True],
        "day": [date(2024, 1, 1), date(2024, 1, 2)],
        "tag": ["x", None],
    }
    pl.DataFrame({"text": ["dog", "cat"], **columns}).write_parquet("a.parquet")
    assert ids(run(f"search a.parquet dog MODEL --json --where {where}")) == [1]


def test_many_queries_to_a_file(run, source, oracle):
    Path("queries.csv").write_text("id,query\nq1,kitten sleeps\nq2,snow falls\n")
    result = run(f"search {source} --queries queries.csv -k 1 --explain -o hits.jsonl")
    first, second = map(json.loads, Path("hits.jsonl").read_text(encoding="utf-8").splitlines())
    assert (result.out, first["query_id"], first["topic"], second["id"]) == ("", "q1", "cats", "011")
    assert second["distance"] == oracle("snow falls", "rain falls")
    assert "snow→rain" in second["matches"]
    results = run(f"search {source} --queries queries.csv -k 1 --json").json["results"]
    assert [(each["query_id"], each["hits"][0]["id"]) for each in results] == [
        ("q1", first["id"]),
        ("q2", "011"),
    ]


def test_a_corpus_column_is_never_overwritten(run):
    Path("a.csv").write_text("text,distance\ndog,5 km\n")
    (row,) = run("search a.csv dog MODEL").rows
    assert (row["distance"], row["distance_2"]) == ("5 km", "0.0")


def test_explain_html_and_pruning(run, source):
    result = run(f"search {source} -k 2 --explain --pruning --html hits.html", QUERY, terminal=True)
    assert re.search(r"008 +puppy sprints *\n.*runs→sprints", result.out)
    assert re.search(r"solved +\d+ +0", result.err)
    assert "id 008" in Path("hits.html").read_text(encoding="utf-8")
    assert sum(run(f"search {source} -k 2 --pruning --json", QUERY).json["pruning"].values()) == 6


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize("flags", ["", "--explain", "--json", "--queries a.jsonl"])
def test_controls_and_markup_never_reach_the_terminal_raw(run, terminal, flags):
    text = "dog \x1b]0;x\x07\x9b2J\u202e\ud83d [bold]cat[/] [/nope] :smile:\r\nrain"
    Path("a.jsonl").write_text(json.dumps({"id": "\x1b[31m", "text": text, "\x1b[1m": "\x07"}))
    result = run(f"search a.jsonl MODEL {flags}", *([] if "queries" in flags else [text]), terminal=terminal)
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", result.out + result.err)
    assert all(markup in result.out for markup in ("[bold]cat[/]", "[/nope]", ":smile:"))


def test_queries_in_another_encoding(run):
    Path("latin.csv").write_text("text\ndog café\n", encoding="cp1252")
    Path("asked.csv").write_text("id,text\n007,café dog\n", encoding="utf-8-sig")
    command = "search latin.csv MODEL --encoding cp1252 --queries asked.csv"
    assert "007\tcafé dog" in run(f"{command} --query-encoding utf-8").out


def test_two_columns_of_prose_need_a_choice(run):
    Path("faq.csv").write_text("Question,Answer\nthe dog runs,the cat sleeps\n")
    assert "--text-column" in run("search faq.csv dog MODEL", status=1).err


def test_a_file_name_as_the_query_earns_a_warning(run):
    assert "corpus.csv is the name of a file" in run("search corpus.csv corpus.csv MODEL").err
