import csv
import json
from pathlib import Path

import pytest

import wordmover as wm
from wordmover._cli import main


@pytest.fixture
def run(capsys):
    def call(line, status=0):
        ended, (out, err) = main(line.split()), capsys.readouterr()
        assert ended == status, err
        return out + err if status or "--json" not in line else json.loads(out)

    return call


@pytest.fixture(autouse=True)
def files(folder, messages, shops):
    for name, table in zip(("train", "left", "right"), (messages, *shops), strict=True):
        table.to_csv(f"{name}.csv", index=False)
    Path("gold.csv").write_text("".join(f"L{at},R{at}\n" for at in range(30)))


def read(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_learn_and_classify(run, classifier):
    shown = run("learn train.csv -o router")
    assert all(each in shown for each in ("3 classes from 15 examples", "nearest example", "TF-IDF"))
    Path("new.csv").write_text(
        "id,text,label\n007,An ATM swallowed my card,=1+1\n007,,x\n,how do I bake bread,\n"
    )
    assert "1 of 3 texts got a label" in run("classify router new.csv -o out.csv --no-escape")
    rows = read("out.csv")
    assert [dict(list(row.items())[:3]) for row in rows] == read("new.csv")
    assert [row["prediction"] for row in rows] == ["cards", "", ""]
    (expected,) = classifier.classify([rows[0]["text"]])
    assert (float(rows[0]["confidence"]), rows[0]["example"]) == (
        pytest.approx(expected.confidence),
        expected.example,
    )
    first, second, _ = run("classify router new.csv --json")["predictions"]
    assert (first["words"], first["row"]["id"], second["distance"]) == (
        pytest.approx(expected.words),
        "007",
        None,
    )
    assert "already reads" in run("classify router new.csv -o new.csv", 1)


def test_out_of_scope_examples_come_from_a_label_or_a_file(run):
    Path("other.txt").write_text("I want to buy a birthday card\n")
    Path("both.csv").write_text(Path("train.csv").read_text() + "I want to buy a birthday card,other\n")
    for line in ("train.csv --out-of-scope other.txt", "both.csv --out-of-scope other"):
        assert run(f"learn {line} -o router --json")["classes"] == ["cards", "login", "refunds"]
        assert wm.Classifier.load("router").classify(["Where can I buy a birthday card?"])[0].label is None


def test_learn_and_match(run):
    scores = run("learn left.csv right.csv gold.csv -o products --json")["scores"]
    assert scores["Matcher"] > 0.9 > scores["distance alone"]
    shown = run("match left.csv right.csv --matcher products --one-to-one -o out.csv")
    assert "50 of 60 rows have a match with a probability of 0.5 or more" in shown
    assert [row["id_right"] for row in read("out.csv")] == [f"R{at}" for at in range(50)] + [""] * 10
    assert "With the matcher: precision 60.0, recall 100.0" in run(
        "match left.csv right.csv --matcher products --gold gold.csv"
    )
    assert "--spelling cannot change" in run("match left.csv right.csv --matcher products --spelling 1", 1)
    assert "already reads" in run(
        "match left.csv right.csv --matcher products --html products/wordmover-matcher.json", 1
    )


def test_pairs_may_be_objects_in_json_lines(run):
    rows = [
        {"left": {"name": a}, "right": {"name": b}, "label": a == b}
        for a in ("lamp", "sofa")
        for b in ("lamp", "sofa")
    ]
    Path("pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("learn pairs.jsonl --json")["columns"] == {"name": "name"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn left.csv", "--label-column"),
        ("learn gap.csv", "gap.csv, line 3: column 'label' is empty"),
        ("learn train.csv -o train.csv", "holds other files"),
        ("learn train.csv --out-of-scope other", "--out-of-scope takes a label or a file"),
        ("learn train.csv --block label", "--block does not apply"),
        ("learn left.csv right.csv", "labelled pairs of their ids"),
        ("learn review.csv", "Give the two tables"),
        ("learn left.csv right.csv review.csv", "None of the pairs"),
        ("learn left.csv right.csv gold.csv --compare colour", "no column 'colour'"),
        ("classify nowhere train.csv", "no saved classifier"),
        ("match left.csv right.csv --min-probability 0.9", "--min-probability needs --matcher"),
    ],
)
def test_an_error_names_its_cause(run, line, message):
    Path("gap.csv").write_text("text,label\ncard,a\npassword,\n")
    Path("review.csv").write_text("left_id,right_id,label\nL1,R2,0\n")
    assert message in run(line, 1)
