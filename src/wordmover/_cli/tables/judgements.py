"""A test collection for retrieval: documents, queries and judgements, in BEIR's or TREC's layout."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from wordmover._cli.tables.corpus import read_corpus
from wordmover._cli.tables.reading import Reading, read_table
from wordmover._cli.tables.source import STDIN, Source
from wordmover._cli.tables.table import match, name_key
from wordmover._cli.tables.values import cell_text

Judgements = dict[str, dict[str, float]]  # grades, by query and then by document

_QUERY_NAMES = ("query-id", "qid", "query", "topic", "topic-id")
_DOCUMENT_NAMES = ("corpus-id", "doc-id", "docid", "docno", "document", "document-id", "pid")
_GRADE_NAMES = ("score", "relevance", "rel", "grade", "label")
_TREC_LINE = re.compile(r"(\S+)\s+\S+\s+(\S+)\s+(-?\d+(?:\.\d+)?)")
# A "<" opens a tag only before a name, which only attributes may follow. Elsewhere it is a comparison.
_TAG = re.compile(
    r"""</?[A-Za-z][\w.:-]*+(?:\s++[\w:-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>|<!--[^<]*?-->"""
)


def beir_files(folder: Path) -> tuple[Path, Path, Path] | None:
    """The three files of a BEIR folder, with its test judgements."""
    names = "corpus.jsonl", "queries.jsonl", "qrels/test.tsv"
    found = [
        next((path for end in ("", ".gz") if (path := folder / (name + end)).is_file()), None)
        for name in names
    ]
    return (found[0], found[1], found[2]) if found[0] and found[1] and found[2] else None


def read_texts(path: Path, reading: Reading, text_column: Sequence[str] | None, flag: str) -> dict[str, str]:
    """Documents or queries by id. A title goes before its text, as in BEIR's own evaluation."""
    pairs = _tagged(path, reading)
    if pairs is None:
        bare = reading.no_header and not text_column  # an id and a text, as TREC's newer collections have
        corpus = read_corpus(path, reading, "2" if bare else text_column, "1" if bare else None, flag=flag)
        if corpus.id_column is None:
            raise ValueError(
                f"{corpus.table.name} needs a column named id or _id, since the judgements refer to ids."
            )
        title = None if text_column else match("title", corpus.other_columns)
        pairs = [
            (str(id), f"{cell_text(cells[title]) if title else ''} {text}".strip())
            for id, text, cells in corpus
        ]
    texts: dict[str, str] = {}
    for id, text in pairs:
        if id in texts:
            raise ValueError(f"{path} has the id {id!r} twice.")
        texts[id] = text
    return texts


def _tagged(path: Path, reading: Reading) -> list[tuple[str, str]] | None:
    """TREC's <DOC> or <top> records, if the file has that form. A topic's text is its title."""
    if path == STDIN or not path.is_file():
        return None
    source = Source(path, reading.encoding)
    with source.open() as file:
        if not re.search(rb"(?i)^(\xef\xbb\xbf)?\s*(<[^<>]*>\s*){0,2}<(doc|top)>", file.read(500)):
            return None
    pairs: list[tuple[str, str]] = []
    for record in re.split(r"(?i)<(?:doc|top)>", "".join(source.lines()))[1:]:
        id = re.search(r"(?i)<(docno|num)>\s*(?:number:)?\s*([^\s<]+)", record)
        title = re.search(r"(?is)<title>\s*(?:topic:)?(.*)", record)
        if not id or (id[1].lower() == "num" and not title):
            raise ValueError(f"{path}: record {len(pairs) + 1} needs a <DOCNO>, or a <num> and a <title>.")
        text = (
            _TAG.split(title[1])[0]
            if title and id[1].lower() == "num"
            else _TAG.sub(" ", record.replace(id[0], "", 1))
        )
        pairs.append((id[2], " ".join(text.split())))
    return pairs


def read_judgements(path: Path, encoding: str) -> Judgements:
    """TREC's lines of query, iteration, document and grade, or a table such as BEIR's."""
    judgements: Judgements = {}
    for place, query, document, grade in _trec_rows(path, encoding) or _table_rows(path, encoding):
        try:
            value = float(grade.replace(",", "."))
        except ValueError:
            value = math.nan
        if not (query and document and math.isfinite(value)):
            raise ValueError(f"{place}: a judgement needs a query's id, a document's id and a number.")
        if judgements.setdefault(query, {}).setdefault(document, value) != value:
            raise ValueError(f"{place}: query {query} has two different grades for document {document}.")
    return judgements


def _trec_rows(path: Path, encoding: str) -> list[tuple[str, ...]]:
    if path == STDIN or path.is_dir() or (source := Source(path, encoding)).is_parquet():
        return []
    rows: list[tuple[str, ...]] = []
    for number, line in enumerate(source.lines(), 1):
        if line.lstrip().startswith("#"):
            continue
        if found := _TREC_LINE.fullmatch(line.strip()):
            rows.append((f"{path}, line {number}", *found.groups()))
        elif line.strip() and not rows:
            return []
        elif line.strip():
            raise ValueError(
                f"{path}, line {number}: expected a query, an iteration, a document and a grade."
            )
    return rows


def _table_rows(path: Path, encoding: str) -> list[tuple[str, ...]]:
    usual = _QUERY_NAMES, _DOCUMENT_NAMES, _GRADE_NAMES
    names = [name_key(name) for some in usual for name in some]
    table = read_table(path, Reading(encoding=encoding), usual=names, needs_columns=True)
    columns = [column for some in usual if (column := table.find(None, some))]
    if len(columns) < len(usual):
        raise ValueError(
            f"{table.name} must have the columns query-id, corpus-id and score, as in BEIR, "
            "or lines of query, iteration, document and grade, as in TREC."
        )
    rows = table.numbered()
    return [(table.place(at), *(cell_text(row[name]).strip() for name in columns)) for at, row in rows]
