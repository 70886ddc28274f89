"""Pairs of texts: two columns of a table, or files whose lines match."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordmover._cli.tables.corpus import read_corpus
from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.table import Table, match

SCORE_NAMES = ("score", "gold", "similarity", "similarity_score", "label")
_PAIR_NAMES = (
    ("text_a", "text_b"),
    ("text1", "text2"),
    ("text_1", "text_2"),
    ("sentence1", "sentence2"),
    ("sentence_1", "sentence_2"),
    ("sentence_a", "sentence_b"),
    ("question1", "question2"),
    ("reference", "candidate"),
    ("reference", "hypothesis"),
    ("reference", "translation"),
    ("a", "b"),
)


class Pairs(NamedTuple):
    table: Table
    first: str
    second: str


def read_pairs(path: Path, reading: Reading, columns: tuple[str, str] | None) -> Pairs:
    usual = [name for pair in _PAIR_NAMES for name in pair]
    table = read_table(path, reading, named=columns or (), usual=usual, needs_columns=True)
    present = (pair for pair in _PAIR_NAMES if all(match(name, table.columns) for name in pair))
    first, second = columns or next(present, (None, None))
    return Pairs(table, table.column(first, (), "--columns A B"), table.column(second, (), "--columns A B"))


def read_aligned(
    paths: Sequence[Path], reading: Reading, text_column: Sequence[str] | None
) -> list[list[str]]:
    """Each file's texts, which must match line by line."""
    sides = [_texts_in_place(path, reading, text_column) for path in paths]
    count = max(side.last for side in sides)
    # Blank lines at the end of a file count only as far as the other files go.
    if any(side.length < count for side in sides):
        path, side = next(pair for pair in zip(paths, sides, strict=True) if pair[1].last != sides[0].last)
        raise ValueError(
            f"{paths[0]} has {sides[0].last:,} texts and {path} has {side.last:,}. "
            "They must match line by line."
        )
    return [side.texts + [""] * (count - side.last) for side in sides]


class _Side(NamedTuple):
    texts: list[str]
    length: int  # with the blank lines at the end

    @property
    def last(self) -> int:
        return len(self.texts)


def _texts_in_place(path: Path, reading: Reading, text_column: Sequence[str] | None) -> _Side:
    """A file's texts. A blank line is an empty text here, or every pair after it would be out of step."""
    corpus = read_corpus(path, reading, text_column, "")
    table = corpus.table
    texts: list[str] = []
    for number, row in table.numbered():
        if table.all_lines:
            texts += [""] * (number - 1 - len(texts))
        texts.append(corpus.text(number, row))
    return _Side(texts, table.all_lines or len(texts))
