"""A diff follows headings, lists, rows and code, and puts the important first."""

import random

import pytest

import wordmover as wm

POLICY = """# Cover

## Covered

- Fire damage
- Flood damage
- Theft

## Not covered

- War
- Wear and tear

## Claims

Call us within 30 days. We answer in a week.
"""


def test_a_move_to_another_heading_names_both_places_and_comes_first(mover):
    new = POLICY.replace("- Flood damage\n", "").replace("- War\n", "- War\n- Flood damage\n")
    first, second = wm.diff(POLICY, new.replace("30 days", "10 days"), mover).material
    assert (first.kind, first.old_section, first.new_section) == (
        "moved",
        "Cover > Covered",
        "Cover > Not covered",
    )
    assert second.new_section == "Cover > Claims"


def test_a_whole_section_may_move_with_its_heading(mover):
    rest, claims = POLICY.split("## Claims")
    result = wm.diff(POLICY, rest.replace("## Covered", f"## Claims{claims}\n## Covered"), mover)
    assert [(each.kind, each.note, each.material) for each in result.changes] == [
        ("moved", "whole section", False)
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            POLICY,
            POLICY.replace("## Covered", "## X")
            .replace("## Not covered", "## Covered")
            .replace("## X", "## Not covered"),
        ),
        ("Basic\n\n5 euros\n\nTeam\n\n40 euros", "Basic\n\n40 euros\n\nTeam\n\n5 euros"),
        (
            "Are pets allowed?\n\nYes.\n\nMay I smoke?\n\nNo.",
            "Are pets allowed?\n\nNo.\n\nMay I smoke?\n\nYes.",
        ),
        ("1. Cut the power.\n2. Open the case.", "1. Open the case.\n2. Cut the power."),
        ("item,net,gross\nrent,500,", "item,net,gross\nrent,,500"),
        ("- You may not:\n  - resell it\n  - share it", "- You may not:\n  - resell it\n- share it"),
        ("```\ncheck()\nrun()\n```", "```\n# check()\nrun()\n```"),
        ("```\nif ok:\n    a()\n    b()\n```", "```\nif ok:\n    a()\nb()\n```"),
        (
            "Acme Inc. pays the costs. Birch Ltd. may cancel.",
            "Acme Inc. may cancel. Birch Ltd. pays the costs.",
        ),
    ],
    ids=["headings", "prices", "answers", "steps", "cells", "outdented", "commented", "indented", "firms"],
)
def test_a_change_of_place_alone_is_material(mover, old, new):
    assert wm.diff(old, new, mover).material


def test_rows_are_compared_as_rows(mover):
    head = "| Cookie | Purpose | Life |\n|---|---|---|\n"
    old = head + "| session | Security | 1 day |\n| chat | Support | 9 months |\n| visit | Support | 1 week |"
    new = head + "| token | Fraud | 3 days |\n| session | Security | 2 days |"
    assert [(each.kind, (each.new or each.old).split()[1]) for each in wm.diff(old, new, mover).changes] == [
        ("added", "token"), ("changed", "session"), ("removed", "chat"), ("removed", "visit"),
    ]  # fmt: skip


def numbered(*clauses):
    return "\n\n".join(f"{number}. {clause}" for number, clause in enumerate(clauses, 1))


def test_renumbering_is_one_harmless_change_unless_a_reference_goes_stale(mover):
    clauses = ["Rent is due monthly.", "Pets are banned.", "Keys must be returned."]
    added, renumbered = wm.diff(
        numbered(*clauses), numbered("Words are defined here.", *clauses), mover
    ).changes
    assert (added.kind, renumbered.note, renumbered.material) == ("added", "renumbered", False)
    assert len(renumbered.repeats) == 2
    clauses.append("Clause 2 survives the end of the lease.")
    result = wm.diff(numbered(*clauses), numbered("Words are defined here.", *clauses), mover)
    assert "2. Pets are banned." in [each.old for each in result.material]


def test_changed_hosts_are_one_entry_and_can_be_ignored(mover):
    old = "\n\n".join(
        f"Read about [{topic}](https://old.example/{topic})." for topic in ("fees", "pets", "keys")
    )
    new = old.replace("old.example", "new.example")
    (entry,) = wm.diff(old, new, mover).material
    assert len(entry.repeats) == 2
    assert wm.diff(old, new, mover, ignore="link").material == []
    with pytest.raises(ValueError, match="ignore"):
        wm.diff(old, new, mover, ignore="links")


def test_new_duties_come_before_a_date_and_grammar_comes_last(mover):
    old = "Last update: 3 May 2025\n\nWe keep logs for security.\n\nYou may export data."
    new = (
        "Last update: 9 June 2026\n\nWe keep the logs for security.\n\n"
        "You may not export data. We train on it."
    )
    ranked = [each.new for each in wm.diff(old, new, mover).material]
    assert ranked[2:] == ["Last update: 9 June 2026", "We keep the logs for security."]


def test_five_edits_in_repetitive_sentences_are_five_changes(mover):
    rng = random.Random(0)
    old = [f"The {rng.choice(['tenant', 'landlord'])} pays {rng.randrange(5)} euros." for _ in range(3000)]
    new = old.copy()
    for at in (100, 900, 1500, 2100, 2900):
        new[at] = new[at].replace("pays", "never pays")
    assert [each.kind for each in wm.diff(" ".join(old), " ".join(new), mover).changes] == ["changed"] * 5
