"""Whatever is done to a real document, some change covers it. The documents are this project's manual."""

import random
import re
from pathlib import Path

import pytest

import wordmover as wm

MANUAL = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
INSERTS = ["not", "the", "7", "*", ",", "|", "-", "#", "(", ".", ">", "`", "zebra", "\u200b", "1."]


def edited(text, rng):
    """Apply one random edit, move or split."""
    words = [found.span() for found in re.finditer(r"\S+", text)]
    start, end = rng.choice(words)
    how = rng.choice(["insert", "delete", "replace", "character", "split", "move"])
    if how == "move":
        pieces = re.split(rng.choice([r"(?<=\n)", r"(?<=\. )", r"(?<=\n\n)"]), text)
        piece = pieces.pop(rng.randrange(len(pieces)))
        pieces.insert(rng.randrange(len(pieces) + 1), piece)
        return "".join(pieces)
    word, other, at = text[start:end], rng.choice(INSERTS), rng.randrange(end - start)
    replacements = {
        "insert": f"{other} {word}",
        "delete": "",
        "replace": other,
        "character": word[:at] + word[at + 1 :],
        "split": f". {word.capitalize()}",
    }
    return text[:start] + replacements[how] + text[end:]


def outside(text, spans):
    """The characters, but white space, that none of the spans holds."""
    is_covered = [False] * len(text)
    for start, end in filter(None, spans):
        is_covered[start:end] = [True] * (end - start)
    return [each for each, covered in zip(text, is_covered, strict=True) if not (covered or each.isspace())]


@pytest.mark.parametrize("seed", range(4))
def test_the_versions_are_equal_outside_the_changes(mover, tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(40):
        lines = rng.choice(MANUAL).read_text("utf-8").splitlines(keepends=True)
        first = rng.randrange(len(lines) - 20)
        old = new = "".join(lines[first : first + 40])
        for _ in range(rng.randint(1, 4)):
            new = edited(new, rng)
        paths = [tmp_path / f"{name}.{'md' if seed % 2 else 'txt'}" for name in ("old", "new")]
        for path, text in zip(paths, (old, new), strict=True):
            path.write_bytes(text.encode())
        changes = [each for change in wm.diff(*paths, mover).changes for each in (change, *change.repeats)]
        assert outside(old, [each.old_span for each in changes]) == outside(
            new, [each.new_span for each in changes]
        )


def test_any_new_word_is_material_wherever_it_stands(mover):
    rng = random.Random(0)
    for _ in range(100):
        text = rng.choice(MANUAL).read_text("utf-8")
        old = text[(start := rng.randrange(len(text) - 1500)) : start + 1500]
        at = rng.choice([found.start() for found in re.finditer(r"\S+", old)])
        assert wm.diff(old, f"{old[:at]}zebra {old[at:]}", mover).material
