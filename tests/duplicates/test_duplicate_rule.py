"""De-duplication drops a text only for one that means the same."""

import csv
import json
import random
from collections import Counter
from pathlib import Path

import pytest

import wordmover as wm
from wordmover._cli import main
from wordmover._duplicates import duplicates

CONTEXT = (
    "The harbour town was founded by fishermen in the twelfth century and grew rich on wool and salt. "
    "Its stone lighthouse was built after a storm wrecked the fleet, and the railway arrived two hundred "
    "years later, bringing visitors from the capital. Today the council runs a museum, a ferry and a weekly "
    "market, and most residents work in tourism or boat repair."
)
TEXTS = [
    "The patient is allergic to penicillin",
    "The patient is not allergic to penicillin",
    "the patient is allergic to penicillin!",
    "Take 2 tablets every 8 hours",
    "Take 8 tablets every 2 hours",
    "Move the money from checking to savings",
    "Move the money from savings to checking",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def call(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return call


def rows(name):
    return list(csv.DictReader(Path(name).read_text("utf-8").splitlines()))


def test_only_the_true_copy_is_dropped(mover):
    index = wm.Index.build(TEXTS, mover)
    found = index.duplicates(0.05)
    assert found.duplicate_of == {2: (0, 0)}
    assert (found.count, found.spared, found.spared_kinds) == (5, 4, {"negation": 2, "number": 1, "order": 1})
    assert [(each.a, each.b, each.kind) for each in found.spared_examples()] == [
        (0, 1, "negation"),
        (3, 4, "number"),
        (5, 6, "order"),
    ]
    assert index.duplicates(0.05, ignore="order").keep == [0, 1, 3, 4, 5]
    assert index.duplicates(0.05, ignore=["negation", "number"]).keep == [0, 3, 5, 6]
    assert index.duplicates(0.05, ignore="all").keep == [0, 3, 5]
    with pytest.raises(wm.OptionError, match=r"ignore must be.*not 'numbers'"):
        index.duplicates(0.05, ignore="numbers")


@pytest.mark.parametrize("ignore", [(), ("number",), ("order", "name"), ("replaced", "negation", "symbol")])
def test_the_verdicts_are_those_of_explaining_every_pair(mover, ignore):
    rng = random.Random(0)
    slots = [
        ["Anna", "Bob", "anna", "He"],
        ["paid", "pays", "never paid", "sent"],
        ["5", "six", "6", "the", ""],
        ["bills to banks", "banks to bills", "bills, to a bank", "bills to Banks"],
        ["", "", "👍", "quickly"],
    ]
    texts = [" ".join(map(rng.choice, slots)) for _ in range(70)] * 2
    found = wm.Index.build(texts, mover).duplicates(0.2, ignore=ignore)
    kinds = {}
    for a, b, _ in found.pairs():
        if (texts[a], texts[b]) not in kinds:
            differences = mover.explain(texts[a], texts[b]).differences
            kinds[texts[a], texts[b]] = {
                each.kind.replace("missing", "added") for each in differences if each.material
            } - {*ignore}
    spared = list(found.spared_pairs())
    assert [each[:3] for each in spared] == [
        pair for pair in found.pairs() if kinds[texts[pair[0]], texts[pair[1]]]
    ]
    assert all(each.kind in kinds[texts[each.a], texts[each.b]] for each in spared)
    assert Counter(each.kind for each in spared) == found.spared_kinds
    dropped = {}
    for b in range(len(texts)):
        passing = ((d, a) for a, later, d in found.pairs() if later == b and not kinds[texts[a], texts[b]])
        if kept := [each for each in passing if each[1] not in dropped]:
            dropped[b] = min(kept)[::-1]
    assert found.duplicate_of == dropped
    assert len(dropped) > 70 < found.spared


def test_texts_in_one_bag_are_counted_without_a_pass_over_their_pairs():
    texts = [f"the order {number} has shipped" for number in range(20_000)]
    found = wm.Index.build(texts, wm.Mover({"the": [1, 0], "order": [1, 1], "shipped": [0, 1]})).duplicates(0)
    assert (len(found.keep), found.spared_kinds) == (20_000, {"number": 20_000 * 19_999 // 2})


def test_the_command_says_what_it_spared_and_why(run):
    Path("texts.txt").write_text("\n".join(TEXTS))
    said = run("duplicates texts.txt --max-distance 0.05 --keep clean.txt --spared spared.csv").err
    assert Path("clean.txt").read_text().splitlines() == TEXTS[:2] + TEXTS[3:]
    for part in ("Kept 6 texts within 0.05", "“not” added", TEXTS[1], "--ignore", "wordmover group"):
        assert part in said
    assert [row["kind"] for row in rows("spared.csv")] == ["negation", "negation", "number", "order"]
    assert rows("spared.csv")[2]["differences"] == "number: “2” → “8”; number: “8” → “2”"
    assert json.loads(run("duplicates texts.txt --max-distance 0.05 --ignore order,number --json").out)[
        "keep"
    ] == [0, 1, 3, 5]
    assert "negation" in run("duplicates texts.txt --max-distance 0.05 --ignore nope", 1).err


def test_each_column_must_pass_by_itself(run):
    questions = [
        "Who founded it?",
        "When did the railway arrive?",
        "Who founded it after war?",
        "who founded it",
    ]
    lines = [json.dumps({"question": question, "context": CONTEXT}) for question in questions]
    Path("all.jsonl").write_text("\n".join(lines))
    Path("first.jsonl").write_text(lines[0])
    columns = "--text-column question --text-column context"
    run(f"index build all.jsonl stored {columns}")
    for source in (f"all.jsonl {columns}", "stored"):
        result = json.loads(run(f"duplicates {source} --max-distance 0.05 --ignore added --json").out)
        assert (result["keep"], result["spared_kinds"]["distance"]) == ([0, 1, 2], 2)
    result = json.loads(
        run(f"duplicates all.jsonl --against first.jsonl {columns} --max-distance 0.05 --json").out
    )
    assert result["keep"] == [1, 2]


def test_against_uses_the_same_rule(run):
    Path("test.txt").write_text("\n".join(TEXTS[1:3] + TEXTS[6:]))
    Path("train.txt").write_text("\n".join([TEXTS[0], *TEXTS[5:]]))
    line = "duplicates test.txt --against train.txt --max-distance 0.05"
    result = json.loads(run(f"{line} --json --spared spared.csv").out)
    assert [(each["id"], each["duplicate_of"]) for each in result["dropped"]] == [(1, 0), (2, 2)]
    assert [(row["id_a"], row["kind"]) for row in rows("spared.csv")] == [("0", "negation")]
    assert json.loads(run(f"{line} --json --ignore negation").out)["keep"] == []


def test_an_excerpt_is_judged_against_its_own_place_in_the_longer_text(run):
    Path("long.txt").write_text(
        "Anna did not come on 5 May. Bob is not allergic to nuts. He likes green tea a lot."
    )
    Path("short.txt").write_text(
        "He likes green tea\nBob is allergic to nuts\nallergic to nuts\nAnna is not allergic to nuts"
    )
    result = json.loads(
        run("duplicates short.txt --against long.txt --metric cover --max-distance 0.01 --json").out
    )
    assert result["keep"] == [1, 2, 3]


def test_score_names_the_differences_of_each_row(run):
    pairs = [
        ("The device is not waterproof", "The device is waterproof", "negation: “not” missing"),
        ("The service was 👍", "The service was 👎", "symbol: “👍” → “👎”"),
        ("The film was good", "The movie was good", ""),
        (CONTEXT, CONTEXT.replace("two", "three"), "In sentence 2 of the output, number: “two” → “three”."),
    ]
    for name, side in (("references.txt", 0), ("outputs.txt", 1)):
        Path(name).write_text("\n".join(pair[side] for pair in pairs), "utf-8")
    run("score references.txt outputs.txt -o scored.csv --html page.html --worst 1")
    assert [row["differences"] for row in rows("scored.csv")] == [pair[2] for pair in pairs]
    page = Path("page.html").read_text("utf-8")
    assert page.count("<h2") == 4  # the most distant pair, and those that the distance alone would hide
    assert "Sentence 2 of the output:" in page


def test_with_everything_ignored_the_distance_alone_decides():
    rows = [{"name": "Birch Bakery", "town": "Leeds", "phone": phone} for phone in ("555 0101", None)]
    columns = ["name", "town", "phone"]
    assert wm.deduplicate(rows, columns, max_distance=1).keep == [0, 1]
    assert wm.deduplicate(rows, columns, max_distance=1, ignore="all").keep == [0]


def test_an_ignored_number_does_not_stand_for_another_word():
    texts = ["Take 2 tablets", "Take 3 tablets", "Take several tablets"]
    assert wm.deduplicate(texts, max_distance=1, ignore="number").keep == [0, 2]


@pytest.mark.parametrize("ignore", [(), "number"])
def test_rows_of_one_template_need_no_search_for_pairs(monkeypatch, ignore):
    monkeypatch.setattr(duplicates, "find_pairs", None)
    texts = [f"{CONTEXT} Order {number}." for number in range(100, 300)]
    result = wm.deduplicate([*texts, texts[0].upper()], ignore=ignore)
    assert len(result.keep) == (1 if ignore else 200)
    assert ("Kept 200 texts within" in str(result)) == (not ignore)
