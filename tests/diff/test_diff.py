"""Two versions of a document."""

import json
import random
import textwrap
from pathlib import Path

import pytest

import wordmover as wm
from wordmover._cli import main

CLAUSES = [
    "The Buyer shall pay the Seller within 30 days of delivery.",
    "Goods remain at the risk of the carrier until they reach the warehouse.",
    "Either party may end this agreement by written notice, and the notice takes effect after a month.",
    "Disputes go to arbitration in Geneva.",
    "The warranty covers defects in materials and workmanship.",
    "Prices include packaging and insurance.",
]
OLD = " ".join(CLAUSES)


def changes(result):
    return [
        (change.kind, [each[:3] for each in change.differences if each.material]) for change in result.changes
    ]


def test_changed_moved_added_and_removed(mover):
    first = "The Seller shall not pay the Buyer within 60 days of delivery."
    new = "\n".join([CLAUSES[5], first, CLAUSES[1], CLAUSES[2], "Smoking on site is forbidden.", CLAUSES[4]])
    result = wm.diff(OLD, new, mover)
    assert [change.kind for change in result.changes] == ["moved", "changed", "removed", "added"]
    moved, changed, removed, added = result.changes
    assert {each.kind for each in changed.differences} == {"order", "negation", "number"}
    assert changed.distance == mover.distance(CLAUSES[0], first)
    assert (removed.old, removed.new, added.new, added.new_line) == (
        CLAUSES[3],
        None,
        "Smoking on site is forbidden.",
        5,
    )
    assert result.material == [changed, removed, added, moved]
    assert (moved.distance, moved.differences) == (0, [])
    assert moved not in wm.diff(OLD, new, mover, ignore="moved").material
    for change in result.changes:
        assert change.old == (change.old_span and OLD[slice(*change.old_span)])
        assert change.new == (change.new_span and new[slice(*change.new_span)])
        assert all(
            change.new[slice(*each.target_span)] == each.target for each in change.differences if each.target
        )
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()


@pytest.mark.parametrize("width", [9, 20, 33, 70])
def test_new_line_wrapping_is_no_change(mover, width):
    text = f"{OLD} See part 2. The rest - if any - follows * below. " + "and so on " * 200
    wrapped = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
    assert wm.diff(text, wrapped.replace("\n", "\r\n  "), mover).changes == []


def test_split_and_joined_sentences_are_one_change(mover):
    new = OLD.replace("notice, and the notice takes", "notice. The notice never takes")
    for a, b, note in ((OLD, new, "split"), (new, OLD, "joined")):
        (change,) = wm.diff(a, b, mover).changes
        assert change.note == note
        assert "never" in [each.source or each.target for each in change.differences]
    (change,) = wm.diff(OLD, OLD.replace("Geneva. The", "Geneva; the"), mover).changes
    assert (change.old, change.note) == (" ".join(CLAUSES[3:5]), "joined")


def test_a_removed_sentence_takes_no_half_of_a_split_one(mover):
    old = (
        "The Tenant shall keep the flat clean, and shall report any damage. "
        "The Tenant shall not keep animals."
    )
    new = "The Tenant shall keep the flat clean. The Tenant shall report any damage."
    assert [(each.kind, each.note) for each in wm.diff(old, new, mover).changes] == [
        ("changed", "split"),
        ("removed", ""),
    ]


def test_a_sentence_that_moved_and_changed_is_a_change(mover):
    new = " ".join([CLAUSES[4].replace("covers", "never covers"), *CLAUSES[:4], CLAUSES[5]])
    (change,) = wm.diff(OLD, new, mover).changes
    assert (change.kind, change.moved, change.material) == ("changed", True, True)


def test_empty_unrelated_and_unreadable_documents(mover):
    assert wm.diff("", " \n", mover).changes == []
    assert [change.new for change in wm.diff("", OLD, mover).changes] == CLAUSES
    assert [change.kind for change in wm.diff(OLD, "Two kittens sleep. Rain fell.", mover).changes] == [
        "removed"
    ] * 6 + ["added"] * 2
    assert changes(wm.diff("👍", "👎", mover)) == [("changed", [("symbol", "👍", "👎")])]
    with pytest.raises(TypeError, match="one str"):
        wm.diff(CLAUSES, OLD, mover)
    with pytest.raises(wm.LimitError):
        wm.diff("a" * 20_000_001, "", mover)


def test_a_document_without_sentence_ends(mover):
    words = random.Random(0).choices(sorted(set(OLD.lower().replace(".", "").split())), k=20_000)
    edited = [*words[:700], "never", *words[700:15_000], "77", *words[15_000:]]
    assert changes(wm.diff(" ".join(words), " ".join(edited), mover)) == [
        ("changed", [("negation", None, "never")]),
        ("changed", [("number", None, "77")]),
    ]


@pytest.mark.parametrize(
    "options", [{"metric": "relevance"}, {"contextual": True}, {"metric": "wmd", "order": 1}], ids=str
)
def test_any_recipe(options):
    result = wm.diff(OLD, OLD.replace("Geneva", "Paris") + " Cats purr.", wm.Mover(**options))
    assert changes(result) == [("changed", [("name", "Geneva", "Paris")]), ("added", [])]


def test_random_edits_lose_no_sentence(mover):
    rng = random.Random(0)
    pool = [*CLAUSES, *(each.replace("the", "no", 1) for each in CLAUSES), "Yes.", "1. Scope\n\n"]
    for _ in range(60):
        old, new = (" ".join(rng.choices(pool, k=rng.randrange(8))) for _ in "ab")
        result = wm.diff(old, new, mover)
        for text, side in ((old, "old_span"), (new, "new_span")):
            spans = sorted(filter(None, (getattr(part, side) for part in result._parts)))
            assert " ".join(text[start:end] for start, end in spans).split() == text.split()
        assert bool(result.changes) == (old.split() != new.split())


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("old.txt").write_text(OLD)
    Path("form.txt").write_text(OLD.replace("Goods remain", "goods remain"))
    Path("grammar.txt").write_text(OLD.replace("Goods remain", "The goods remain"))
    Path("new.txt").write_text(
        OLD.replace("Goods remain", "The goods remain").replace("and insurance", "but not\ninsurance\x1b")
    )
    assert main(["diff", "old.txt", "form.txt", "--check"]) == 0
    assert main(["diff", "old.txt", "grammar.txt", "--check"]) == 3
    assert main(["diff", "old.txt", "grammar.txt", "--check", "--ignore", "grammar"]) == 0
    assert main(["diff", "old.txt", "new.txt", "--check", "--ignore", "grammar"]) == 3
    assert (
        main(["diff", "old.txt", "new.txt", "--html", "old.txt"])
        == main(["diff", "old.txt", "none.txt"])
        == 1
    )
    capsys.readouterr()
    assert main(["diff", "old.txt", "new.txt", "--html", "page.html"]) == 0
    out = capsys.readouterr().out
    assert out.index("Material changes") < out.index("negation: “not” added") < out.index("The goods remain")
    assert "\x1b" not in out
    assert "2 changes" in Path("page.html").read_text("utf-8")
    assert main(["diff", "old.txt", "new.txt", "--json"]) == 0
    assert [change["material"] for change in json.loads(capsys.readouterr().out)["changes"]] == [True, True]


def test_paths_are_read_and_the_names_of_files_are_not_taken_for_texts(tmp_path):
    (old := tmp_path / "old.txt").write_text("Rent is 900 euros.")
    (new := tmp_path / "new.txt").write_text("Rent is 950 euros.")
    assert [change.new for change in wm.diff(old, new).changes] == ["Rent is 950 euros."]
    with pytest.raises(ValueError, match="give each as a Path"):
        wm.diff(str(old), str(new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("| Cost | Ours | Yours |\n| Repairs | Yes | |", "| Cost | Ours | Yours |\n| Repairs | | Yes |"),
        ("Pets are not allowed.", "Pets are ~~not~~ allowed."),
    ],
)
def test_markdown_that_changes_the_meaning_is_material(mover, old, new):
    assert len(wm.diff(old, new, mover).material) == 1


def test_a_move_with_a_new_bullet_is_not_called_a_change_of_form(tmp_path, capsys):
    (old := tmp_path / "old.md").write_text("# Policy\n\nCovered:\n\n- fire\n- flood\n\nExcluded:\n\n- war\n")
    (new := tmp_path / "new.md").write_text("# Policy\n\nCovered:\n\n* fire\n\nExcluded:\n\n* war\n* flood\n")
    assert main(["diff", str(old), str(new)]) == 0
    assert "Moved · from “Covered:” to “Excluded:”" in capsys.readouterr().out


def test_parties_that_change_places_rank_above_rewording():
    old = "The fee is due in advance. The Company shall reimburse the Employee."
    new = "The charge is due in advance. The Employee shall reimburse the Company."
    assert [each.new.split()[1] for each in wm.diff(old, new).material] == ["Employee", "charge"]
