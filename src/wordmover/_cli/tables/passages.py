"""--split: a corpus whose rows are the passages of another's documents."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from wordmover._cli.tables.corpus import Corpus
from wordmover._cli.tables.table import Row, SparseRow, fresh_name
from wordmover._support.ids import Id

DOCUMENT = "document"


def split_corpus(corpus: Corpus, size: int) -> Corpus:
    """Cut each document into passages of at most `size` words.

    Passage n of document D has the id "D#n". It keeps D's columns, and gains three: D's id, and its own start
    and end offsets.
    """
    from wordmover._text.sentences import passages

    table, others = corpus.table, corpus.other_columns
    is_joined = len(corpus.text_columns) > 1
    text = fresh_name("text", table.columns) if is_joined else corpus.text_column
    id = corpus.id_column or fresh_name("id", table.columns)
    added = [fresh_name(name, [*others, text, id]) for name in (DOCUMENT, "start", "end")]

    def cut(count: int, number: int, row: Row) -> Iterator[Row]:
        document = corpus.document(number, row)
        owner: Id = count if document.id is None else document.id
        # Offsets count a cell's leading white space.
        whole = row[text] if not is_joined and isinstance(row[text], str) else document.text
        for at, (start, end) in enumerate(list(passages(whole, size)) or [(0, 0)], 1):
            places = dict(zip(added, (owner, start, end), strict=True))
            yield SparseRow({id: f"{owner}#{at}", text: whole[start:end]} | document.columns | places)

    def numbered() -> Iterator[tuple[int, Row]]:
        for count, (number, row) in enumerate(table.numbered()):
            yield from ((number, passage) for passage in cut(count, number, row))

    def arranged(passage: Row, cells: list[Any]) -> list[Any]:
        by_name = dict(zip(table.columns, cells, strict=True))
        return [passage[id], passage[text], *map(by_name.get, others), *(passage[name] for name in added)]

    def stored() -> Iterator[list[Any]]:
        for count, ((number, row), cells) in enumerate(zip(table.numbered(), table.carried(), strict=True)):
            yield from (arranged(passage, cells) for passage in cut(count, number, row))

    split = replace(
        table,
        columns=[id, text, *others, *added],
        numbered=numbered,
        stored=stored,
        blanks=table.blanks and arranged(SparseRow(), table.blank()),
        all_lines=None,
    )
    return Corpus(split, [text], id)
