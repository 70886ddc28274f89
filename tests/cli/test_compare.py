"""compare, and the recipe flags that every command shares."""

import dataclasses
import inspect
import re
from pathlib import Path

import pytest
from helpers import need

import wordmover as wm
from wordmover._cli.recipe_flags import RecipeFlags

A, B = "the dog runs", "puppy sprints"


def test_every_option_of_mover_is_a_flag():
    assert {field.name for field in dataclasses.fields(RecipeFlags)} == set(
        inspect.signature(wm.Mover).parameters
    )


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--metric wmd --threads 1", {"metric": "wmd"}),
        ("--metric wmd --no-normalize", {"metric": "wmd", "normalize": False}),
    ],
)
def test_json_has_the_distance_the_flow_and_the_recipe(run, oracle, flags, options):
    result = run(f"compare MODEL --json {flags}", A, B).json
    assert result["distance"] == oracle(A, B, **options)
    assert sum(move["cost"] for move in result["moves"]) == pytest.approx(result["distance"])
    assert result["recipe"].items() >= {"metric": "wrd", "weighting": "uniform", **options}.items()


def test_weights_stop_words_and_tokenizer_come_from_files(run, oracle):
    Path("weights.csv").write_text("word;weight\ndog;2,5\n")
    Path("stop.txt").write_text("The\n")
    Path("slashes.py").write_text("def split(text):\n    return text.split('_')\n")

    def distance(flags, a=A, b=B):
        return run(f"compare MODEL --json {flags}", a, b).json["distance"]

    assert distance("--weighting weights.csv") == oracle(A, B, weights={"dog": 2.5})
    assert distance("--stop-words stop.txt") == distance("--stop-words en") == oracle("dog runs", B)
    assert distance("--tokenizer slashes:split", "dog_runs", "cat") == oracle("dog runs", "cat")
    assert distance("--weighting idf", A, "the cat") != oracle(A, "the cat")


def test_words_are_shown_with_their_partners(run):
    out = run("compare MODEL", A + " zzz", B).out
    assert re.search(r"^dog +puppy +0\.\d{4} +0\.\d{4}", out, re.M)
    assert re.search(r"Dropped from A \(.*\): zzz", out)
    assert re.search(r"^runs +sprints( +0\.\d{4}){3}", run("compare MODEL --moves", A, B).out, re.M)


def test_no_usable_word_is_null_in_json_with_one_warning(run):
    result = run("compare MODEL --json", "zzz", B)
    assert result.json["distance"] is None
    assert result.err.startswith("warning: ")
    assert result.err.count("\n") == 1
    assert "inf" in run("compare MODEL", "zzz", B).out


def test_page_and_picture(run):
    need("matplotlib")
    run("compare MODEL --html a.html --plot a.png", A, B)
    assert "puppy" in Path("a.html").read_text(encoding="utf-8")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_the_default_model_knows_word_order_only_in_context(run):
    texts = "convert string to int", "convert int to string"
    assert run("compare --json", *texts).json["distance"] == 0
    assert run("compare --json --contextual", *texts).json["distance"] > 1e-4  # runtimes differ by 1e-6


def test_compare_leads_with_what_differs(run):
    lines = run("compare MODEL", "the dog never runs", "The dog runs").out.splitlines()
    assert lines[:2] == ["The texts differ in negation.", "  Negation: A has an extra “never”."]
    result = run("compare MODEL --json", "the dog never runs", "dog runs").json
    assert [(each["kind"], each["source_span"]) for each in result["differences"]] == [
        ("grammar", [0, 3]),
        ("negation", [8, 13]),
    ]
    assert result["alignment"] == [[[4, 7], [0, 3]], [[14, 18], [4, 8]]]
