"""Reading one file as a `Document`, by its format. Nothing that a file refers to is opened."""

import os
from pathlib import Path

from wordmover._documents.assembling import assemble
from wordmover._documents.document import Document
from wordmover._documents.html import read_html
from wordmover._documents.pdf import read_pdf
from wordmover._documents.plain import read_lines, read_text
from wordmover._documents.word import read_word
from wordmover._support import limits
from wordmover._support.errors import warn
from wordmover._support.source import STDIN, Source, suffix_of

_READERS = {".html": read_html, ".htm": read_html, ".pdf": read_pdf, ".docx": read_word}
_MARKDOWN_SUFFIXES = (".md", ".markdown")
_ROW_SUFFIXES = (".csv", ".tsv")
_CODE_SUFFIXES = (
    ".c", ".cfg", ".conf", ".cpp", ".cs", ".css", ".go", ".h", ".ini", ".java", ".js", ".json", ".jsonl",
    ".php", ".py", ".rb", ".rs", ".sh", ".sql", ".toml", ".ts", ".xml", ".yaml", ".yml",
)  # fmt: skip
PLAIN_SUFFIXES = ("", ".txt", ".text", *_MARKDOWN_SUFFIXES, ".rst")
RICH_SUFFIXES = tuple(_READERS)
# The files that are read from a folder by default.
DOCUMENT_SUFFIXES = (*PLAIN_SUFFIXES, *RICH_SUFFIXES)


def read_document(path: str | os.PathLike[str], encoding: str = "utf-8") -> str:
    """Return the text of a file, or of standard input for "-". The offsets of its passages point into it.

    HTML, PDF and Word files need the `documents` extra, and `encoding` does not apply to them. A warning
    names any part that could not be read, such as a scanned page.

    Raises:
        ValueError: The file is damaged, encrypted, only a scan or too large.
    """
    document = open_document(Path(path), encoding)
    for sentence in document.unread:
        warn(sentence)
    return document


def open_document(path: Path, encoding: str) -> Document:
    """Read a file, and leave it to the caller to report what is `unread`."""
    source = Source(path, encoding)
    suffix = suffix_of(path)
    if suffix in _READERS and path != STDIN:
        with source.open() as file:
            limits.check_document(path.stat().st_size, source.name)
            data = file.read(limits.DOCUMENT_BYTES + 1)
        limits.check_document(len(data), source.name)
        return assemble(_READERS[suffix](data, source.name), source.name)
    text = source.text()
    if "\0" in text:
        raise ValueError(f"{source.name} is not {encoding} text: it holds zero bytes.")
    if suffix in (*_ROW_SUFFIXES, *_CODE_SUFFIXES):
        return read_lines(text, "row" if suffix in _ROW_SUFFIXES else "code")
    return read_text(text, is_markdown=suffix in _MARKDOWN_SUFFIXES)
