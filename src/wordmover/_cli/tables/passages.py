"""--split: a corpus whose rows are the passages of another's documents."""

from collections.abc import Iterator

from wordmover._cli.tables.corpus import Corpus
from wordmover._cli.tables.table import Row, Table, fresh_name
from wordmover._support.ids import Id

DOCUMENT = "document"


def split_corpus(corpus: Corpus, size: int) -> Corpus:
    """Passage n of document D has the id "D#n", D's columns, and D's id and its own offsets as three more."""
    from wordmover._text.sentences import passages

    table, others = corpus.table, corpus.other_columns
    text, id = corpus.text_column, corpus.id_column or fresh_name("id", table.columns)
    added = [fresh_name(name, [*others, text, id]) for name in (DOCUMENT, "start", "end")]

    def numbered() -> Iterator[tuple[int, Row]]:
        for count, (number, row) in enumerate(table.numbered()):
            document = corpus.document(number, row)
            owner: Id = count if document.id is None else document.id
            whole = row[text] if isinstance(row[text], str) else document.text  # with its leading white space
            for at, (start, end) in enumerate(list(passages(whole, size)) or [(0, 0)], 1):
                places = dict(zip(added, (owner, start, end), strict=True))
                yield number, {id: f"{owner}#{at}", text: whole[start:end]} | document.columns | places

    return Corpus(Table(table.name, [id, text, *others, *added], table.count, numbered, table.unit), text, id)
