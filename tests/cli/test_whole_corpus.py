"""duplicates and matrix, here and on a cluster."""

import itertools
import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import need

import wordmover as wm


def read(name):
    return pd.read_csv(name, dtype=str)


@pytest.mark.parametrize("source", ["corpus.csv MODEL", "stored"])
def test_duplicates_and_the_cleaned_corpus(run, oracle, source):
    run("index build corpus.csv stored MODEL")
    corpus = read("corpus.csv")
    near = [
        (a.id, b.id)
        for a, b in itertools.combinations(corpus.itertuples(), 2)
        if oracle(a.text, b.text).expected <= 0.4
    ]
    assert len(near) > 1
    assert [(row["id_a"], row["id_b"]) for row in run(f"duplicates {source} --max-distance 0.4").rows] == near

    run(f"duplicates {source} --max-distance 0 --ignore all --keep clean.csv --dropped gone.csv -o pairs.csv")
    pd.testing.assert_frame_equal(read("clean.csv"), corpus[:5])
    assert read("gone.csv").to_numpy().tolist() == [
        ["012", "007", "0.0", "runs the dog", "the dog runs", "dogs", "2022", "dogs", "2020"]
    ]
    assert read("pairs.csv")["text_b"].tolist() == ["runs the dog"]
    result = run(f"duplicates {source} --max-distance 0 --ignore ALL --json").json
    assert result["dropped"] == [{"id": "012", "duplicate_of": "007", "distance": 0}]


def test_lines_from_standard_input_stay_lines(run, monkeypatch):
    Path("a.txt").write_text("dog runs\n\nzzz\nDog runs!\n-cat\n")
    with Path("a.txt").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        run("duplicates - MODEL --max-distance 0 --keep clean.txt")
    assert Path("clean.txt").read_text() == "dog runs\nzzz\n-cat\n"


def test_bands_count_the_texts_with_a_near_neighbour(run, oracle):
    texts = read("corpus.csv")["text"].tolist()
    nearest = [min(oracle(a, b).expected for b in texts if b != a) for a in texts]
    bands = run("duplicates corpus.csv MODEL --json").json["bands"]
    assert bands[0]["max_distance"] == 0
    for band in bands:
        assert band["texts"] == sum(distance <= band["max_distance"] + 1e-9 for distance in nearest)
        assert [pair["distance"] for pair in band["pairs"]] == [
            oracle(p["text_a"], p["text_b"]) for p in band["pairs"]
        ]
    assert "all 6 texts" in run("duplicates corpus.csv MODEL").out


@pytest.fixture
def large(vectors):
    rng = random.Random(0)
    Path("large.txt").write_text(
        "".join(" ".join(rng.choices(list(vectors), k=5)) + "\n" for _ in range(700))
    )


@pytest.mark.usefixtures("large")
def test_bands_of_a_large_corpus_say_that_they_are_sampled(run):
    out = run("duplicates large.txt MODEL").out
    assert "sample of 500 of the 700 texts" in out
    assert run("duplicates large.txt MODEL").out == out


@pytest.mark.parametrize("source", ["corpus.csv MODEL", "stored"])
def test_matrix(run, oracle, source):
    run("index build corpus.csv stored MODEL")
    texts = read("corpus.csv")["text"].tolist()
    run(f"matrix {source} -o all.npy")
    assert np.load("all.npy").tolist() == [[oracle(a, b) for b in texts] for a in texts]
    Path("other.txt").write_text("snow\ncat\n")
    assert run(f"matrix {source} other.txt -o two.npy --json").json["shape"] == [6, 2]
    assert np.load("two.npy").tolist() == [[oracle(a, "snow"), oracle(a, "cat")] for a in texts]


@pytest.mark.usefixtures("large")
def test_a_cluster_does_the_work_and_changes_no_result(run):
    need("distributed")
    from distributed import LocalCluster

    run("index build large.txt local MODEL")
    run("matrix large.txt corpus.csv MODEL -o local.npy")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:

        def remotely(line):
            before = cluster.scheduler.n_tasks
            result = run(f"{line} --scheduler {cluster.scheduler_address}")
            assert cluster.scheduler.n_tasks > before
            return result

        remotely("index build large.txt shared MODEL")
        assert wm.Index.open("shared").search("dog naps") == wm.Index.open("local").search("dog naps")
        for line in (
            "search shared --queries corpus.csv",
            "search large.txt MODEL --queries corpus.csv",
            "duplicates shared --max-distance 0.02",
        ):
            assert remotely(line).rows == run(line).rows != []
        remotely("matrix large.txt corpus.csv MODEL -o shared.npy")
    assert np.array_equal(np.load("shared.npy"), np.load("local.npy"))
