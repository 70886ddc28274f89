import csv
import json
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wordmover as wm

LEFT = "id,name,kind\nL1,dog runs,Pet\nL2,kitten naps,pet \nL3,snow falls,pet\nL4,puppy runs,pet\n"
RIGHT = "id,title,sort,price\n1,rain falls,sky,007\n2,cat sleeps,PET,1.50\n3,dog sprints,pet,\n4,the,sky,2\n"


@pytest.fixture(autouse=True)
def tables(folder):
    (folder / "left.csv").write_text(LEFT)
    (folder / "right.csv").write_text(RIGHT)


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def joined(result):
    return [(row["id"], row["id_right"]) for row in result.rows]


def test_the_output_is_a_join_with_the_recipe_that_is_printed(run, folder, model):
    result = run("match left.csv right.csv MODEL -o out.csv")
    rows, flags = read(folder / "out.csv"), result.err.split("\n")[0].partition(", with ")[2]
    assert ",".join(rows[0]) == "id,name,kind,id_right,title,sort,price,distance,similarity,matched"
    assert [(row["id_right"], row["price"]) for row in rows] == [
        ("3", ""),
        ("2", "1.50"),
        ("1", "007"),
        ("3", ""),
    ]
    mover = wm.Mover(model, metric="overlap", weighting="matching", ceiling=0.8, spelling=0.3)
    expected = wm.match(
        [row["name"] for row in rows], [row["title"] for row in read(folder / "right.csv")], mover
    )
    assert [float(row["distance"]) for row in rows] == [each.distance for each in expected]
    assert "Within" in result.out
    assert [row["distance"] for row in run(f"match left.csv right.csv MODEL {flags}").rows] == [
        row["distance"] for row in rows
    ]


def test_unmatched_rows_stay(run):
    result = run("match left.csv right.csv MODEL --one-to-one --outer --max-distance 0.4")
    assert joined(result) == [("L1", "3"), ("L2", "2"), ("L3", "1"), ("L4", ""), ("", "4")]
    assert [row["matched"] for row in result.rows] == ["true"] * 3 + ["false"] * 2
    assert "3 of 4 rows have a match within 0.4." in result.err


def test_blocks_fields_and_ranks(run):
    result = run("match left.csv right.csv MODEL --block Kind=sort -k 5 --metric wrd --explain")
    assert {right for _, right in joined(result)} == {"2", "3"}
    assert [row["rank"] for row in result.rows] == ["1", "2"] * 4
    assert "kitten" in result.rows[2]["matches"]
    both = "--text-column name --text-column kind --right-column title --right-column sort"
    assert (
        "pet"
        in run(f"match left.csv right.csv MODEL {both} --explain --json").out.partition("source_words")[2]
    )
    assert (
        "right.csv has no column 'kind'" in run("match left.csv right.csv MODEL --block kind", status=1).err
    )


def test_the_right_side_may_be_stored(run):
    run("index build right.csv stored --text-column title MODEL")
    result = run("match left.csv stored --block kind=sort --max-distance 0.3")
    assert joined(result) == [("L1", "3"), ("L2", "2"), ("L3", ""), ("L4", "3")]
    assert "second" in run("match stored left.csv", status=1).err


def test_parquet_keeps_its_types_in_matched_and_unmatched_rows(run, folder):
    right = pa.table(
        {"name": ["dog runs", "the"], "n": pa.array([2**63, 1], pa.uint64()), "day": [date(2024, 3, 5)] * 2}
    )
    pq.write_table(right, folder / "right.parquet")
    run("match left.csv right.parquet MODEL --max-distance 0.01 -o out.parquet")
    out = pq.read_table(folder / "out.parquet")
    assert [out.schema.field(name).type for name in ("n", "day", "distance")] == [
        pa.uint64(),
        pa.date32(),
        pa.float64(),
    ]
    assert out["n"].to_pylist() == [2**63, None, None, None]


@pytest.mark.parametrize(
    "gold",
    [
        "a,b\nL1,3\nL2,2\nL3,4\n",
        "L1,3\nL2,2\nL3,4\n",
        "r;l\n3;L1\n2;L2\n4;L3\n",
        "a,b,label\nL1,3,1\nL2,2,1\nL3,4,1\nL4,3,0\n",
    ],
)
def test_gold_gives_precision_and_recall(run, folder, gold):
    (folder / "gold.csv").write_text(gold)
    report = run("match left.csv right.csv MODEL --gold gold.csv --json").json["gold"]
    last = report["wordmover"]["thresholds"][-1]
    assert (last["matches"], last["precision"], last["recall"]) == (4, 0.5, pytest.approx(2 / 3))
    assert last["f1"] == pytest.approx(4 / 7)
    assert report["trigram TF-IDF"]["first_hit"] == pytest.approx(2 / 3)
    assert "trigram F1" in run("match left.csv right.csv MODEL --gold gold.csv --one-to-one").out


def test_trigrams_agree_with_scikit_learn():
    from sklearn.feature_extraction.text import TfidfVectorizer

    from wordmover._matching.accuracy import trigram_join

    texts = ["a banana stand", "sony sbv40s", "bananas and a band", "sony sbv41s stand"]
    rows = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(texts).toarray()
    found = trigram_join(texts[:2], texts[2:], None, 1, False)(1)
    assert found == [[(pytest.approx(1 - rows[at] @ rows[2 + at]), at)] for at in (0, 1)]


def test_terminal_and_page(run, folder):
    result = run(
        "match left.csv right.csv MODEL --max-distance 0.4 --one-to-one --html page.html", terminal=True
    )
    assert "(no match)" in result.out
    assert "3 of 4 rows have a match within 0.4. 1 has none." in (folder / "page.html").read_text()


def test_gold_with_labels_judges_only_the_rows_that_it_knows(run, folder):
    (folder / "review.csv").write_text("left_id,right_id,label\nL1,3,1\nL3,1,0\nL4,2,0\n")
    chosen = run("match left.csv right.csv MODEL --gold review.csv --max-distance 1 --json").json["gold"][
        "chosen"
    ]
    assert (chosen["matches"], chosen["precision"], chosen["recall"]) == (2, 0.5, 1)


def test_against_finds_leakage_and_excerpts(run, folder):
    (folder / "test.csv").write_text("text,label\nruns the dog,a\nkitten,b\nrain falls zzz,c\nsnow naps,d\n")
    line = "duplicates test.csv --against corpus.csv MODEL --max-distance 0.001 --ignore order"
    result = run(f"{line} --keep clean.csv --dropped gone.csv")
    assert [row["label"] for row in read(folder / "clean.csv")] == ["b", "c", "d"]
    assert "Kept 1 text within" in result.err
    (gone,) = read(folder / "gone.csv")
    assert (gone["duplicate_of"], gone["label"], gone["kept_topic"]) == ("007", "a", "dogs")
    assert run(f"{line} --metric cover --json").json["keep"] == [2, 3]
    run("index build corpus.csv stored MODEL")
    assert run("duplicates test.csv --against stored --max-distance 0.001 --json").json["dropped"] == [
        {"id": 0, "duplicate_of": "012", "distance": 0}  # the first of the two has another order
    ]
    assert "a text of corpus.csv" in run("duplicates test.csv --against corpus.csv MODEL").out


def test_groups_and_both_rows_of_a_dropped_text(run, folder):
    outputs = "--groups all.jsonl --dropped gone.csv -o pairs.csv"
    run(f"duplicates corpus.csv MODEL --max-distance 0.001 --ignore order {outputs}")
    rows = list(map(json.loads, (folder / "all.jsonl").read_text().splitlines()))
    assert [row["group"] for row in rows] == ["007", "008", "009", "010", "011", "007"]
    assert [(row["year"], row["kept_year"]) for row in read(folder / "gone.csv")] == [("2022", "2020")]
    assert [row["group"] for row in read(folder / "pairs.csv")] == ["007"]


def test_duplicates_say_what_they_spared(run, folder):
    (folder / "texts.txt").write_text("the dog runs 👍\nthe dog runs 👎\n", "utf-8")
    assert "Kept 2 texts within" in run("duplicates texts.txt MODEL --max-distance 0 --keep out.txt").err
    assert (folder / "out.txt").read_text("utf-8") == (folder / "texts.txt").read_text("utf-8")


def test_two_tables_saved_in_different_ways(run):
    Path("a.csv").write_text("id,text\n7,café dog\n8,rain falls\n", "utf-8-sig")
    Path("b.csv").write_text("id;Frage;topic\n1;café dog;é\n", "cp1252")
    command = "duplicates a.csv --against b.csv --against-column Frage --max-distance 0 MODEL"
    assert "--against-encoding" in run(command, status=1).err
    assert [row["id_a"] for row in run(f"{command} --against-encoding cp1252").rows] == ["7"]

    Path("gold.csv").write_text("left,right\n7.0,1.0\n8.0,\n")
    command = "match a.csv b.csv --right-column Frage --right-encoding cp1252 --gold gold.csv MODEL --json"
    assert run(f"{command} --max-distance 0").json["gold"]["chosen"]["f1"] == 1
    assert run(f"{command} --max-distance 2 --metric wrd").json["gold"]["chosen"]["precision"] == 0.5
    command = "search b.csv --text-column Frage --encoding cp1252 --queries a.csv --query-encoding utf-8"
    assert "no row: 1 of 2" in run(f"{command} --max-distance 0 MODEL").err
