"""Pairs of texts: two columns of a table, or files whose lines match."""

from collections.abc import Sequence

from wordmover._support.ids import ColumnNames
from wordmover._tables.column_names import find_column
from wordmover._tables.corpus import open_corpus
from wordmover._tables.opening import TableLike, open_table
from wordmover._tables.table import Table

_PAIR_NAMES = (
    *(("text_a", "text_b"), ("text1", "text2"), ("text_1", "text_2")),
    *(("sentence1", "sentence2"), ("sentence_1", "sentence_2"), ("sentence_a", "sentence_b")),
    *(("question1", "question2"), ("reference", "candidate"), ("reference", "hypothesis")),
    *(("reference", "translation"), ("a", "b")),
)


def open_pairs(source: TableLike, columns: tuple[str, str] | None) -> tuple[Table, str, str]:
    """Return the table, and its two columns of texts."""
    usual = [name for pair in _PAIR_NAMES for name in pair]
    table = open_table(source, named=columns or (), usual=usual, needs_columns=True)
    if not len(table):
        raise ValueError(f"There are no pairs in {table.name}.")
    present = (pair for pair in _PAIR_NAMES if all(find_column(name, table.columns) for name in pair))
    first, second = columns or next(present, (None, None))
    return table, table.column(first, (), "columns"), table.column(second, (), "columns")


def read_aligned(sources: Sequence[TableLike], text: ColumnNames) -> list[tuple[str, list[str]]]:
    """Return each file's name and texts, which must match line by line.

    A blank line is an empty text here, or every pair after it would be out of step.
    """
    sides = []
    lengths = []
    for source in sources:
        corpus = open_corpus(source, text, "")
        table = corpus.table
        texts: list[str] = []
        for row, each in enumerate(corpus.each_text()):
            if table.all_lines:
                blank_lines = table.number(row) - 1 - len(texts)
                texts += [""] * blank_lines
            texts.append(each)
        sides.append((table.name, texts))
        lengths.append(table.all_lines or len(texts))
    # Trailing blank lines count as empty texts only where another file has a text on that line.
    count = max(len(texts) for _, texts in sides)
    if min(lengths) < count:
        first, first_texts = sides[0]
        name, texts = next(side for side in sides if len(side[1]) != len(first_texts))
        raise ValueError(
            f"{first} has {len(first_texts):,} texts and {name} has {len(texts):,}. "
            "They must match line by line."
        )
    return [(name, texts + [""] * (count - len(texts))) for name, texts in sides]
