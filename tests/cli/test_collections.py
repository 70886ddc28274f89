"""Files as the field's tools write them: test collections, translations, histograms and dates."""

import json
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest


def ndcg(run, files):
    result = run(f"evaluate {files} MODEL --json").json
    return result["queries"], {each["method"]: each["ndcg"] for each in result["scores"]}


@pytest.mark.parametrize(("query", "expected"), [("the dog runs", 1), ("dog runs the", 0.63093)])
def test_a_query_does_not_answer_itself_unless_only_its_id_coincides(run, query, expected):
    texts = {"a": "the dog runs", "b": "the dog sprints", "c": "rain falls"}
    Path("docs.jsonl").write_text(
        "\n".join(json.dumps({"_id": id, "text": text}) for id, text in texts.items())
    )
    Path("queries.jsonl").write_text(json.dumps({"_id": "a", "text": query}))
    Path("qrels.tsv").write_text("query-id\tcorpus-id\tscore\na\tb\t1\n")
    _, scores = ndcg(run, "docs.jsonl queries.jsonl qrels.tsv")
    assert scores["WRD"] == scores["BM25"] == pytest.approx(expected, abs=1e-5)


def test_padded_topics_comments_and_comparisons_in_trec_files(run):
    texts = {"N1": "rain falls", "N2": "<F P=100>the</F> < 5 dog runs <!-- cat --> > 6", "N3": "cat naps"}
    Path("docs").write_text(
        "".join(f"<DOC>\n<DOCNO>{id}</DOCNO>\n<TEXT>{text}</TEXT></DOC>\n" for id, text in texts.items())
    )
    topics = {"051": "dog", "100": "< 3 cat"}
    Path("topics").write_text(
        "".join(
            f"<top>\n<num> Number: {id}\n<title> {text}\n<desc> rain\n</top>" for id, text in topics.items()
        )
    )
    Path("qrels").write_text("# judged in May\n51 0 N2 1\n  # and in June\n100 0 N3 1\n")
    count, scores = ndcg(run, "docs topics qrels")
    assert (count, scores["BM25"]) == (2, 1)


@pytest.mark.parametrize("opening", ['<refset setid="t">', '<?xml version="1.0"?>', "<!DOCTYPE html>"])
def test_markup_is_not_scored_as_text(run, opening):
    Path("ref.sgm").write_text(f'{opening}\n<seg id="1">the dog runs</seg>\n')
    assert "is markup" in run("score ref.sgm ref.sgm MODEL", status=1).err
    run("score ref.sgm ref.sgm MODEL --format lines")


@pytest.mark.parametrize("name", ["count", "Frequency"])
def test_a_count_is_a_mass(run, name):
    Path("a.csv").write_text(f"value,{name}\n0,6\n1,1\n2,1\n")
    Path("b.csv").write_text(f"value,{name}\n0,1\n1,1\n2,6\n")
    assert run("emd a.csv b.csv --json").json["distance"] == 1.25
    assert run(f"emd a.csv b.csv --json --coordinate {name}").json["distance"] == 0


def test_a_block_of_dates_in_parquet_and_in_csv(run):
    pd.DataFrame({"name": ["dog", "cat"], "dob": [datetime(1980, 3, 5), datetime(1975, 1, 2)]}).to_parquet(
        "a.parquet"
    )
    Path("b.csv").write_text("name,dob,other\ncat,1975-01-02,2/1/75\ndog,1980-03-05,5/3/80\n")
    assert [
        each["right"] for each in run("match a.parquet b.csv MODEL --block dob --json").json["matches"]
    ] == [1, 0]
    assert "same block" in run("match a.parquet b.csv MODEL --block dob=other", status=1).err


@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        (["12,5", "9", "1,250"], ["12,5"]),
        (["12,5", "9.5", "11"], ["12,5", "11"]),
        (["1,250.50", "9.5", "2,000"], ["1,250.50", "2,000"]),
        (["1,250", "9"], None),
        (["12,5", "1.250"], None),
    ],
)
def test_a_filter_reads_numbers_as_the_column_writes_them(run, prices, expected):
    Path("a.csv").write_text("text;price\n" + "".join(f"dog;{price}\n" for price in prices))
    result = run("search a.csv dog MODEL --json --where", "price>10", status=0 if expected else 1)
    if expected:
        assert [hit["columns"]["price"] for hit in result.json["hits"]] == expected
    else:
        assert "not clearly a number" in result.err


def test_compare_refuses_two_files(run):
    assert "wordmover diff" in run("compare MODEL corpus.csv corpus.csv", status=1).err
