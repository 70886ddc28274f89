"""score, evaluate and emd."""

import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import need
from scipy.stats import pearsonr, spearmanr

import wordmover as wm

PAIRS = [
    ("dog runs", "puppy sprints"),
    ("rain", "cat naps"),
    ("the cat", "kitten"),
    ("snow", "the rain falls"),
]
GOLD = [5, 0.5, 3, 4]


@pytest.fixture(autouse=True)
def pairs(folder):
    frame = pd.DataFrame(PAIRS, columns=["Source", "Target"]).assign(
        distance=["007", "=1", "NA", ""], gold=GOLD
    )
    frame.to_csv("pairs.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")


def test_score_keeps_every_column_and_overwrites_none(run, oracle):
    run("score pairs.csv MODEL --columns source target -o scored.csv")
    frame = pd.read_csv("scored.csv", keep_default_na=False)
    assert list(frame) == [
        "Source",
        "Target",
        "distance",
        "gold",
        "distance_2",
        "similarity",
        "precision",
        "recall",
        "line",
        "differences",
    ]
    assert frame["distance"].tolist() == ["007", "'=1", "NA", ""]
    assert frame["distance_2"].tolist() == [oracle(*pair) for pair in PAIRS]


def test_aligned_files_with_an_empty_line(run, oracle):
    Path("a.txt").write_text("dog\n\ncat\n")
    Path("b.txt").write_text("puppy\nrain\nkitten\n")
    result = run("score a.txt b.txt MODEL --json")
    assert [pair["distance"] for pair in result.json["pairs"]] == [
        oracle("dog", "puppy"),
        None,
        oracle("cat", "kitten"),
    ]
    assert result.err.count("warning") == 1


def test_the_worst_pairs(run, oracle):
    worst = sorted(PAIRS, key=lambda pair: -oracle(*pair).expected)[:2]
    line = "score pairs.csv MODEL --columns Source Target --worst 2"
    assert [(row["Source"], row["Target"]) for row in run(f"{line} --html w.html -o all.tsv").rows] == worst
    assert re.findall(r"Target, line (\d)", Path("w.html").read_text("utf-8")) == [
        str(PAIRS.index(p) + 2) for p in worst
    ]
    assert len(pd.read_csv("all.tsv", sep="\t")) == 4
    assert worst[0][1] in run(line, terminal=True).out.splitlines()[1]


def test_a_terminal_is_told_of_rows_that_it_is_not_shown(run):
    Path("a.txt").write_text("dog\n" * 25)
    assert "5 more" in run("score a.txt a.txt MODEL", terminal=True).err
    assert len(run("score a.txt a.txt MODEL").rows) == 25


def test_several_systems_and_references(run, model):
    files = {
        "r1": "dog runs|rain falls|cat",
        "r2": "the cat|snow|kitten naps",
        "s1": "puppy|snow|cat",
        "s2": "dog||rain",
    }
    for name, lines in files.items():
        Path(f"{name}.txt").write_text(lines.replace("|", "\n") + "\n")
    texts = {name: lines.split("|") for name, lines in files.items()}
    pd.DataFrame(texts).to_csv("all.csv", index=False)
    line = "score r1.txt s1.txt s2.txt --reference r2.txt MODEL --metric overlap"
    result = run(f"{line} --json").json
    expected = wm.Mover(model, metric="overlap").score(texts["s1"], texts["r1"], texts["r2"])
    assert [pair["recall"] for pair in result["pairs"][:3]] == expected.recall.tolist()
    assert [(pair["system"], pair["line"], pair["text_a"]) for pair in result["pairs"][1::3]] == [
        ("s1.txt", 2, "snow"),
        ("s2.txt", 2, "rain falls"),
    ]
    first, second = result["systems"]
    assert first["interval"][0] < first["similarity"] == expected.similarity.mean() < first["interval"][1]
    assert (first["empty"], second["empty"], result["pairs"][4]["similarity"]) == (0, 1, 0)
    columns = run(
        "score all.csv --reference r1 --reference R2 --system s1 --system s2 MODEL --metric overlap --json"
    )
    assert [each["interval"] for each in columns.json["systems"]] == [first["interval"], second["interval"]]

    piped = run(f"{line} --html page.html")
    assert len(piped.rows) == 6
    assert f"{first['similarity']:.4f}" in piped.err
    assert "95% interval" in run(line, terminal=True).out
    page = Path("page.html").read_text("utf-8")
    assert "s2.txt, line 3" in page
    assert re.search("Missing from the output: “<bdi>runs", page)
    Path("s2.txt").write_text("dog\n")
    assert "s2.txt has 1" in run(line, status=1).err


def test_evaluate_pairs(run, oracle):
    line = "evaluate pairs.csv MODEL --columns Source Target"
    scores = {each["method"]: each for each in run(f"{line} --json").json["scores"]}
    similarities = [1 - oracle(*pair).expected for pair in PAIRS]
    assert list(scores) == ["WMD", "WRD", "pooled", "TF-IDF", "overlap"]
    assert scores["WRD"]["spearman"] == pytest.approx(spearmanr(similarities, GOLD)[0])
    assert scores["WRD"]["pearson"] == pytest.approx(pearsonr(similarities, GOLD)[0], abs=1e-6)
    assert f"{100 * scores['WRD']['pearson']:.1f}" in run(line).out


def test_evaluate_labels(run):
    Path("test.csv").write_text("text,topic\npuppy runs,dogs\ncat naps,cats\nsnow falls,weather\nsnow,cats\n")
    line = "evaluate corpus.csv test.csv MODEL --label-column topic -k 1"
    result = run(f"{line} --json").json
    assert result["accuracy"]["WRD"] == 0.75
    assert result["cutoffs"][-1]["coverage"] == 1
    assert re.search(r"WRD +75\.0%", run(line).out)


def test_emd_of_the_five_piles(run):
    need("matplotlib")
    Path("piles.csv").write_text("label,x,y,mass\nA,323,117,74\nB,38,342,26\n")
    Path("holes.csv").write_text("Y;X;Mass\n266;323;0,23\n38;57;0,26\n152;76;0,51\n")
    assert "219.1608" in run("emd piles.csv holes.csv --plot flow.svg -o moves.csv").out
    assert pd.read_csv("moves.csv")["cost"].sum() == pytest.approx(219.1608375)
    assert "<svg" in Path("flow.svg").read_text("utf-8")


def test_emd_with_unequal_totals(run):
    Path("a.csv").write_text("0,3\n")
    Path("b.csv").write_text("2,1\n")
    line = "emd a.csv b.csv --no-header --mass-column 2 --no-normalize --cost sqeuclidean --json"
    result = run(f"{line} --penalty 10").json
    assert (result["distance"], result["surplus"]) == (4 + 2 * 10, 2)
    run(line, status=1)
