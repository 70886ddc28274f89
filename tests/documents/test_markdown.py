"""Plain text and Markdown keep every character, and get blocks."""

import random

import pytest
from written_files import blocks

import wordmover as wm
from wordmover._documents.plain import read_text


def test_markdown_has_no_heading_in_code_or_front_matter(tmp_path):
    parts = (
        "---\n# draft\nby: me\n---",
        "Setup\n=====",
        "Run it.",
        "```\n# a comment\n```",
        "## Use C# ##",
        "Go.",
    )
    (tmp_path / "a.md").write_text("\n\n".join(parts))
    index = wm.Index.from_table(tmp_path, split=100)
    assert [each.columns["heading"] for each in index.get(index.ids)] == [None, "Setup", "Use C#"]


GUIDE = """# Guide

## Plans

You may not:

- resell the service, or
  - lend it.

| Plan | Price |
|---|---|
| Basic plan for one person | 5 euros a month |
| Team plan for ten people | 40 euros a month |

### Setup

```
pip install tool
tool start --port 80
```
"""


def test_blocks_know_what_stands_above_them(tmp_path):
    (path := tmp_path / "guide.md").write_text(GUIDE)
    kinds = "heading heading paragraph item item row rule row row heading code"
    assert [kind for kind, _, _ in blocks(path)] == kinds.split()
    document = wm.tables.read_document(path)
    assert document == GUIDE
    assert document.section_of(4) == "Guide > Plans > You may not: > resell the service, or"
    assert document.section_of(10) == "Guide > Plans > Setup"


def test_rows_and_code_stay_whole_and_a_row_has_its_header(tmp_path):
    (tmp_path / "guide.md").write_text(GUIDE)
    index = wm.Index.from_table(tmp_path, split=14)
    *_, row, code = index.get(index.ids)
    assert row.text == "| Team plan for ten people | 40 euros a month |"
    assert (row.columns["header"], row.columns["section"]) == ("| Plan | Price |", "Guide > Plans")
    assert code.text == GUIDE[GUIDE.index("### Setup") :].strip()


def test_a_links_target_is_no_word_in_a_search(mover):
    assert mover.distance("Read the [terms](https://example.com/legal/kittens).", "Read the terms.") == 0


@pytest.mark.parametrize("is_markdown", [True, False])
def test_every_character_but_white_space_lies_in_one_block(is_markdown):
    pieces = [
        "# ",
        "- ",
        "1. ",
        "> ",
        "```",
        "| a |",
        "|---|",
        "---",
        "    ",
        "[a]: b",
        "<p>",
        "Word",
        "so. ",
    ]
    pieces += ["\n", "\n", "\n\n", "\r\n", "\r", "\f", "\t", "[x](y)", "**", "=", "\xa0"]
    rng = random.Random(0)
    for _ in range(1500):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        document = read_text(text, is_markdown=is_markdown)
        assert document == text
        assert "".join("".join(text[slice(*each.span)] for each in document.blocks).split()) == "".join(
            text.split()
        )
        assert all(each.span[0] <= each.body[0] <= each.body[1] <= each.span[1] for each in document.blocks)
