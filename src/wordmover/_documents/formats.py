"""The text of one file: plain text, Markdown, HTML, PDF or Word. Nothing that a file refers to is opened."""

import os
import re
from pathlib import Path

from wordmover._documents.blocks import LONGEST_HEADING, joined
from wordmover._documents.document import Document, Section
from wordmover._documents.html import html_blocks
from wordmover._documents.pdf import pdf_blocks
from wordmover._documents.word import word_blocks
from wordmover._support import limits
from wordmover._support.source import STDIN, Source, suffix_of

PLAIN_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".rst")
RICH_SUFFIXES = (".html", ".htm", ".pdf", ".docx")
DOCUMENT_SUFFIXES = (*PLAIN_SUFFIXES, *RICH_SUFFIXES)

# Front matter and fenced code are matched only so that no line inside them is taken for a heading.
_MARKUP = re.compile(
    r"\A---\n(?s:.*?)\n---$|^ {0,3}(?P<fence>```|~~~)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)"
    r"|^#{1,6}[ \t]+(?P<hashed>\S.*)"
    r"|(?:\A|(?<=\n\n))(?:[=~^-]{3,}\n)?(?P<underlined>\S.*)\n[=~^-]{3,}[ \t]*$",
    re.MULTILINE,
)
_CLOSING_HASHES = re.compile(r"(?<=[ \t])#+$")


def read_document(path: str | os.PathLike[str], encoding: str = "utf-8") -> str:
    """Return the text of a file, or of standard input for "-". The offsets of its passages point into it.

    HTML, PDF and Word files need the `documents` extra, and `encoding` does not apply to them.

    Raises ValueError if the file is damaged, encrypted, only a scan or too large.
    """
    source, suffix = Source(path := Path(path), encoding), suffix_of(path)
    if suffix not in RICH_SUFFIXES or path == STDIN:
        if "\0" in (text := source.text()):
            raise ValueError(f"{source.name} is not {encoding} text: it holds zero bytes.")
        return Document.of(text, _headings(text) if suffix in (".md", ".markdown", ".rst") else ())
    with source.open() as file:
        limits.check_document(path.stat().st_size, source.name)
        limits.check_document(len(data := file.read(limits.DOCUMENT_BYTES + 1)), source.name)
    read = {".pdf": pdf_blocks, ".docx": word_blocks}.get(suffix, html_blocks)
    return joined(read(data, source.name), source.name)


def _headings(text: str) -> list[Section]:
    titles = ((found, found["hashed"] or found["underlined"]) for found in _MARKUP.finditer(text))
    return [
        Section(*found.span(), heading=_CLOSING_HASHES.sub("", title.rstrip()).rstrip()[:LONGEST_HEADING])
        for found, title in titles
        if title
    ]
