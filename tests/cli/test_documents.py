"""Searching long documents, and evaluating that."""

import json
import re
from pathlib import Path

import pytest

from wordmover._evaluation.retrieval import Judged, judge
from wordmover._text.sentences import sentence_runs

DOCUMENTS = {
    "a.txt": "\n  " + "The rain falls. " * 20 + "The kitten naps. " + "The snow falls. " * 20,
    "b.txt": "The dog runs. The puppy sprints. The cat sleeps! The cat naps. The rain falls. The kitten.",
    "c.txt": "The dog runs the puppy sprints the rain falls the snow falls the cat naps the kitten sleeps.",
}
QRELS = {"q1": {"b.txt": 2, "a.txt": 1, "c.txt": 0}, "q2": {"c.txt": 1}}
QUERIES = {"q1": "cat sleeps", "q2": "snow falls", "q3": "dog"}


@pytest.fixture(autouse=True)
def documents(folder):
    Path("docs").mkdir()
    for name, text in DOCUMENTS.items():
        Path("docs", name).write_text(text)


def test_each_hit_shows_its_best_passage(run):
    line = "search docs MODEL --metric relevance --ceiling 0.2"
    (hit,) = (
        hit for hit in run(f"{line} --json --html p.html", "cat sleeps").json["hits"] if hit["id"] == "a.txt"
    )
    passage = hit["passage"]
    assert passage["text"] == hit["text"][passage["start"] : passage["end"]]
    assert passage["text"] == "The kitten naps." + " The snow falls." * 13
    assert [(match["text"], match["matches"]) for match in passage["matches"]] == [
        ("kitten", "cat"),
        ("naps", "sleeps"),
    ]
    assert ">kitten</mark>" in Path("p.html").read_text("utf-8")
    assert "The **kitten** **naps**." in run(line, "cat sleeps").rows[-1]["passage"]
    assert "**kitten**" in run(line, "cat sleeps", terminal=True).out


@pytest.mark.parametrize("stored", [False, True])
def test_passages_keep_their_document_and_offsets(run, stored):
    flags = "MODEL --metric relevance --split 7"
    if stored:
        run(f"index build docs index {flags}")
    line = "search index --json" if stored else f"search docs {flags} --json"
    hits = run(f"{line} -k 99", "cat falls").json["hits"]
    for hit in hits:
        assert (
            hit["text"]
            == DOCUMENTS[hit["columns"]["document"]][hit["columns"]["start"] : hit["columns"]["end"]]
        )
    firsts = {hit["columns"]["document"]: None for hit in hits}
    best = [next(hit for hit in hits if hit["columns"]["document"] == name) for name in firsts]
    assert run(f"{line} -k 3 --one-per document", "cat falls").json["hits"] == best
    assert len(run(f"{line} -k 3 --one-per id", "the rain falls").json["hits"]) == 3
    assert "cannot use" in run(f"{line} --one-per nothing", "cat", status=1).err
    if stored:
        Path("more.csv").write_text("id,text\nd,The dog runs. The cat naps.\n")
        assert run("index add index more.csv --split 3 --json").json["added"] == ["d#1", "d#2"]
        run("search index cat --split 3", status=1)


@pytest.mark.parametrize(
    ("text", "size", "expected"),
    [
        (
            'He said "Go." Dr. Li, e.g. J. Li, went. Yes',
            7,
            ['He said "Go."', "Dr. Li, e.g. J. Li, went. Yes"],
        ),
        ("Title\n\none two three four five", 3, ["Title", "one two three", "four five"]),
        ("今天下雨。明天晴。", 5, ["今天下雨。", "明天晴。"]),
        (" ", 5, []),
    ],
)
def test_passages_end_with_sentences(text, size, expected):
    assert [text[start:end] for start, end in sentence_runs(text, size)] == expected


def test_short_queries_are_told_of_relevance_once(run):
    Path("long.txt").write_text("the dog puppy cat kitten runs sprints sleeps naps rain falls snow\n")
    Path("queries.txt").write_text("cat\ndog\n")
    assert run("search long.txt --queries queries.txt MODEL").err.count("--metric relevance") == 1
    assert (
        run("search long.txt cat MODEL --metric overlap").err == run("search corpus.csv cat MODEL").err == ""
    )


def test_duplicates_refuse_an_asymmetric_metric(run):
    assert "--metric overlap" in run("duplicates docs MODEL --metric cover", status=1).err


def test_compare_names_what_is_missing_and_what_is_added(run):
    out = run("compare MODEL --metric overlap --ceiling 0.1", "dog runs", "rain dog").out
    assert re.search(r"^runs +\(no match\)", out, re.M)
    assert re.search(r"Missing from B: “runs”.\n +Added in B: “rain”", out)


def test_the_measures_of_a_ranking():
    result = judge("", [[5, 1, 0], []], [Judged({0: 2, 1: 1}, [1]), Judged({3: 1})])
    assert result[1:] == pytest.approx([(0.63093 + 1) / (2 + 0.63093 + 0.5) / 2, 1 / 3, 1 / 4], abs=1e-5)


def test_beir_and_trec_layouts_give_one_result(run):
    rows = [(query, id, grade) for query, grades in QRELS.items() for id, grade in grades.items()]
    Path("beir/qrels").mkdir(parents=True)
    titled = (
        {"_id": id, "title": text.split()[0], "text": text.split(None, 1)[1]}
        for id, text in DOCUMENTS.items()
    )
    Path("beir/corpus.jsonl").write_text("\n".join(map(json.dumps, titled)))
    Path("beir/queries.jsonl").write_text(
        "\n".join(json.dumps({"_id": id, "text": t}) for id, t in QUERIES.items())
    )
    Path("beir/qrels/test.tsv").write_text(
        "query-id\tcorpus-id\tscore\n" + "".join("{}\t{}\t{}\n".format(*row) for row in rows)
    )
    Path("docs.sgml").write_text(
        "".join(f"<DOC>\n<DOCNO> {id} </DOCNO><TEXT>{t}</TEXT></DOC>" for id, t in DOCUMENTS.items())
    )
    Path("topics").write_text(
        "".join(f"<top>\n<num> Number: {id}\n<title> {t}\n<desc> rain</top>" for id, t in QUERIES.items())
    )
    Path("qrels").write_text("".join("{} 0 {} {}\n".format(*row) for row in rows))
    result = run("evaluate beir MODEL --json").json
    assert result == run("evaluate docs.sgml topics qrels MODEL --json").json
    assert result == run("evaluate docs beir/queries.jsonl qrels MODEL --json").json
    scores = {each["method"]: each for each in result["scores"]}
    assert list(scores) == ["relevance", "cover", "overlap", "WRD", "WMD", "BM25", "pooled"]
    assert (result["queries"], scores["BM25"]["recall"], scores["relevance"]["recall"]) == (2, 0.75, 1)
    assert re.search(r"^BM25 +\S+ +75\.0", run("evaluate beir MODEL").out, re.M)
    Path("qrels").write_text("q1 0 a.txt 1\nq1 0 gone 1\nq9 0 a.txt 1\n")
    assert run("evaluate docs topics qrels MODEL").err.count("lacks") == 2
    Path("qrels").write_text("q1 0 a.txt 1\nq1 a.txt\n")
    assert "line 2" in run("evaluate docs topics qrels MODEL", status=1).err
