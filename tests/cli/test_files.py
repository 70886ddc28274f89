"""Files as users bring them, through the whole command."""

import json
import os
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wordmover as wm
from wordmover._tables.corpus import open_corpus


def test_keep_writes_parquet_rows_unchanged(run):
    table = pa.table(
        {
            "text": ["the dog runs", "runs the dog", " rain falls "],
            "big": pa.array([2**64 - 1, 1, 2], pa.uint64()),
            "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int16())),
            "at": pa.array([1_700_000_000_123_456_789, 0, 1], pa.timestamp("ns")),
            "far": pa.array([300_000_000_000_000, 0, None], pa.timestamp("ms")),
            "single": pa.array([0.1, 0.2, 0.3], pa.float32()),
        }
    )
    pq.write_table(table, "in.parquet")
    run("duplicates in.parquet MODEL --max-distance 0.01 --ignore order --keep out.parquet")
    assert pq.read_table("out.parquet").equals(pq.read_table("in.parquet").take([0, 2]))


def test_text_columns_are_joined(run, folder, oracle):
    (folder / "a.csv").write_text("id,name,description\n1,dog,runs\n2,cat,\n3,,rain falls\n")
    hits = run(
        "search a.csv puppy MODEL --text-column Name --text-column description --weighting uniform --json"
    ).json["hits"]
    assert {hit["id"]: hit["text"] for hit in hits} == {"1": "dog runs", "2": "cat", "3": "rain falls"}
    assert [hit["distance"] for hit in hits] == [oracle("puppy", hit["text"]) for hit in hits]
    assert {"name": "dog", "description": "runs"} in [hit["columns"] for hit in hits]


def test_hits_and_scores_keep_parquet_types(run):
    extra = {"n": pa.array([1, 2], pa.uint64()), "at": pa.array([1, 2], pa.timestamp("ns"))}
    pq.write_table(pa.table({"text": ["rain", "dog"], "other": ["snow", "cat"], **extra}), "in.parquet")
    run("search in.parquet puppy MODEL -o hits.parquet")
    run("search in.parquet puppy MODEL --split 5 -o passages.parquet")
    run("score in.parquet --columns text other MODEL -o scores.parquet")
    for name, order in {"hits": [1, 0], "passages": [1, 0], "scores": [0, 1]}.items():
        assert pq.read_table(f"{name}.parquet").select(list(extra)).equals(pa.table(extra).take(order))


SAVERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path),
    "tabs.tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "twice.csv": lambda frame, path: frame.reset_index(names="Unnamed: 0").to_csv(path),
    "unsorted.parquet": lambda frame, path: frame.set_axis([7, 3, 4]).to_parquet(path),
    "one.csv": lambda frame, path: frame[["height"]].to_csv(path),
    "counted.csv": lambda frame, path: frame.set_axis([0, 1], axis=1).to_csv(path),
    "reset.csv": lambda frame, path: frame.reset_index().to_csv(path, index=False),
    "named.parquet": lambda frame, path: frame.set_axis(pd.Index([7, 3, 4], name="n")).to_parquet(path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_frames_index_is_no_coordinate(run, name):
    frame = pd.DataFrame({"height": [1, 2, 3], "width": [5, 6, 7]})
    SAVERS[name](frame, f"a{name}")
    SAVERS[name](frame[::-1].reset_index(drop=True), f"b{name}")
    result = run(f"emd a{name} b{name} --json")
    assert result.json["distance"] == 0
    assert ("left out" in result.err) == (name in ("reset.csv", "named.parquet"))


def test_a_frames_index_labels_the_piles(run):
    pd.DataFrame({"height": [1]}, ["here"]).to_csv("a.csv")
    pd.DataFrame({"height": [3]}, ["there"]).to_csv("b.csv")
    assert list(run("emd a.csv b.csv --json").json["moves"][0].values())[:2] == ["here", "there"]


def test_shards_are_indexed_and_a_marker_replaces_no_index(run, folder):
    shards = folder / "shards"
    shards.mkdir()
    (shards / "_SUCCESS").touch()
    run("index build corpus.csv kept MODEL")
    assert "nothing to read" in run("index build shards kept MODEL --overwrite", status=1).err
    assert wm.Index.open("kept").ids[0] == "007"
    for number, text in enumerate(["dog", "cat"]):
        pq.write_table(pa.table({"id": [number + 5], "text": [text]}), shards / f"{number}.parquet")
    run("index build shards kept MODEL --overwrite")
    assert list(wm.Index.open("kept").ids) == [5, 6]
    refusal = run("duplicates shards MODEL --max-distance 0 --keep shards/0.parquet", status=1)
    assert "already reads" in refusal.err


def test_a_stray_carriage_return_keeps_pairs_in_step(run, folder):
    (folder / "a.txt").write_bytes(b"dog\rruns\ncat\nrain\n")
    (folder / "b.txt").write_bytes(b"dog runs\ncat\nrain\rrain\n")
    assert [pair["distance"] for pair in run("score a.txt b.txt MODEL --json").json["pairs"]] == [0, 0, 0]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.jsonl", "out.parquet"])
@pytest.mark.parametrize("ids", [["-Ab3", "'=x", "@home"], [2**64 - 1, 1, 2]])
def test_the_ids_that_we_write_are_the_ids_that_we_read(run, folder, name, ids):
    rows = [{"id": id, "text": text} for id, text in zip(ids, ["dog", "cat", "rain"], strict=True)]
    (folder / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run(f"duplicates in.jsonl MODEL --max-distance 0 --keep {name}")
    run(f"index build {name} kept MODEL")
    assert list(wm.Index.open("kept").ids) == list(map(str, ids))
    (folder / "hits.tsv").write_text(run("search kept dog").out)
    assert "now holds 0" in run("index remove kept --ids hits.tsv").out


def test_the_sts_benchmark_as_it_is_published(run, folder):
    (folder / "sts-test.csv").write_text(
        "news\t1\t5.0\tdog runs\tpuppy sprints\n"
        'news\t2\t0.5\t"cat\train\tsource\turl\nnews\t3\t4\tcat\tkitten"\n'
    )
    result = run("evaluate sts-test.csv --no-header --columns 4 5 --score-column 3 MODEL --json")
    assert (result.json["pairs"], result.err) == (3, "")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_redirected_output_is_utf8(folder, encoding):
    (folder / "a.csv").write_text("label,x,ё\nпёс é,1,2\n", encoding="utf-8")
    line = [sys.executable, "-m", "wordmover", "emd", "a.csv", "a.csv"]
    result = subprocess.run(line, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert "пёс é" in result.stdout.decode()
    assert "left out 'ё'" in result.stderr.decode()


def test_rows_hold_only_their_own_columns(folder):
    rows = [{"text": "dog", f"column {number}": number} for number in range(500)]
    (folder / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert list(open_corpus(folder / "a.jsonl").other_cells()) == [{f"column {n}": n} for n in range(500)]
