"""A test collection for retrieval: documents, queries and judgements, in BEIR's or TREC's layout."""

import math
import re
from dataclasses import replace
from pathlib import Path

from wordmover._support.ids import ColumnNames
from wordmover._support.source import STDIN, Source
from wordmover._tables.cells import cell_text
from wordmover._tables.column_names import find_column, name_key
from wordmover._tables.corpus import open_corpus
from wordmover._tables.opening import TableLike, as_file, open_table

Judgements = dict[str, dict[str, float]]  # grades, by query and then by document

_QUERY_NAMES = ("query-id", "qid", "query", "topic", "topic-id")
_DOCUMENT_NAMES = ("corpus-id", "doc-id", "docid", "docno", "document", "document-id", "pid")
_GRADE_NAMES = ("score", "relevance", "rel", "grade", "label")
_TREC_LINE = re.compile(r"(\S+)\s+\S+\s+(\S+)\s+(-?\d+(?:\.\d+)?)")
# A "<" opens a tag only if a name and optional attributes follow it. Any other "<" is a less-than sign.
_TAG = re.compile(
    r"""</?[A-Za-z][\w.:-]*+(?:\s++[\w:-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>|<!--[^<]*?-->"""
)


def beir_files(folder: Path) -> tuple[Path, Path, Path] | None:
    """Return the three files of a BEIR folder, with its test judgements."""
    names = "corpus.jsonl", "queries.jsonl", "qrels/test.tsv"
    found = [_plain_or_gzipped(folder / name) for name in names]
    return (found[0], found[1], found[2]) if found[0] and found[1] and found[2] else None


def _plain_or_gzipped(path: Path) -> Path | None:
    return next((each for each in (path, path.with_name(f"{path.name}.gz")) if each.is_file()), None)


def read_texts_by_id(source: TableLike, text: ColumnNames, option: str) -> dict[str, str]:
    """Return documents or queries by id. A title goes before its text, as in BEIR's own evaluation."""
    pairs = _tagged(source)
    file = as_file(source)
    if pairs is None:
        # A file without a header holds an id and a text on each line, as TREC's newer collections do.
        bare = file and not file.header and not text
        corpus = open_corpus(source, "2" if bare else text, "1" if bare else None, option=option)
        if corpus.id_column is None and file:
            raise ValueError(
                f"{corpus.name} needs a column named id or _id, since the judgements refer to ids."
            )
        title = None if text else find_column("title", corpus.other_columns)
        titles = map(cell_text, corpus.values(title)) if title else [""] * len(corpus.table)
        pairs = [
            (str(id), f"{a} {b}".strip()) for id, a, b in zip(corpus.ids, titles, corpus.texts, strict=True)
        ]
    texts: dict[str, str] = {}
    for id, each in pairs:
        if id in texts:
            raise ValueError(f"{name_of(source)} has the id {id!r} twice.")
        texts[id] = each
    return texts


def name_of(source: TableLike) -> str:
    return str(file.path) if (file := as_file(source)) else "the table"


def _plain_file(source: TableLike) -> Source | None:
    file = as_file(source)
    if not file:
        return None
    path = Path(file.path)
    return Source(path, file.encoding) if path != STDIN and path.is_file() else None


def _tagged(table: TableLike) -> list[tuple[str, str]] | None:
    """Return the id and text of each TREC <DOC> or <top> record, or None for a file of another format.

    A topic's text is its title.
    """
    if not (source := _plain_file(table)):
        return None
    with source.open() as file:
        if not re.search(rb"(?i)^(\xef\xbb\xbf)?\s*(<[^<>]*>\s*){0,2}<(doc|top)>", file.read(500)):
            return None
    pairs: list[tuple[str, str]] = []
    for record in re.split(r"(?i)<(?:doc|top)>", "".join(source.lines()))[1:]:
        id = re.search(r"(?i)<(docno|num)>\s*(?:number:)?\s*([^\s<]+)", record)
        title = re.search(r"(?is)<title>\s*(?:topic:)?(.*)", record)
        if not id or (id[1].lower() == "num" and not title):
            raise ValueError(
                f"{source.name}: record {len(pairs) + 1} needs a <DOCNO>, or a <num> and a <title>."
            )
        if title and id[1].lower() == "num":
            text = _TAG.split(title[1])[0]
        else:
            text = _TAG.sub(" ", record.replace(id[0], "", 1))
        pairs.append((id[2], " ".join(text.split())))
    return pairs


def read_judgements(source: TableLike) -> Judgements:
    """Read judgements from TREC's lines (query, iteration, document, grade), or a table such as BEIR's."""
    judgements: Judgements = {}
    for place, query, document, grade in _trec_rows(source) or _table_rows(source):
        try:
            value = float(grade.replace(",", "."))
        except ValueError:
            value = math.nan
        if not (query and document and math.isfinite(value)):
            raise ValueError(f"{place}: a judgement needs a query's id, a document's id and a number.")
        if judgements.setdefault(query, {}).setdefault(document, value) != value:
            raise ValueError(f"{place}: query {query} has two different grades for document {document}.")
    return judgements


def _trec_rows(table: TableLike) -> list[tuple[str, ...]]:
    if not (source := _plain_file(table)) or source.is_parquet() or source.name.lower().endswith(".xlsx"):
        return []
    rows: list[tuple[str, ...]] = []
    for number, line in enumerate(source.lines(), 1):
        if line.lstrip().startswith("#"):
            continue
        if found := _TREC_LINE.fullmatch(line.strip()):
            rows.append((f"{source.name}, line {number}", *found.groups()))
        elif line.strip() and not rows:
            return []
        elif line.strip():
            raise ValueError(
                f"{source.name}, line {number}: expected a query, an iteration, a document and a grade."
            )
    return rows


def _table_rows(source: TableLike) -> list[tuple[str, ...]]:
    usual = _QUERY_NAMES, _DOCUMENT_NAMES, _GRADE_NAMES
    names = [name_key(name) for some in usual for name in some]
    file = as_file(source)
    table = open_table(
        replace(file, format=None, header=True) if file else source, usual=names, needs_columns=True
    )
    columns = [column for some in usual if (column := table.find(None, some))]
    if len(columns) < len(usual):
        raise ValueError(
            f"{table.name} must have the columns query-id, corpus-id and score, as in BEIR, "
            "or lines of query, iteration, document and grade, as in TREC."
        )
    return [(table.place(at), *row) for at, row in enumerate(zip(*map(table.texts, columns), strict=True))]
