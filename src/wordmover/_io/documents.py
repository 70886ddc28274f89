"""The text of one file: plain text, Markdown, HTML, PDF or Word. Nothing that a file refers to is opened."""

import io
import os
import re
import threading
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from wordmover._io.source import STDIN, Source, suffix_of
from wordmover._support import limits
from wordmover._support.errors import LimitError, require
from wordmover._text.documents import Document, Section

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
_NOT_TEXT = {"script", "style", "template", "noscript", "iframe", "object", "metadata"}
_HEADINGS = {"title", "h1", "h2", "h3", "h4", "h5", "h6"}
_INLINE = {
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins",
    "kbd", "mark", "nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt",
    "u", "var", "wbr",
}  # fmt: skip
_SPACED = {"br", "td", "th", "img", "label", "button"}
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_MARKS = {f"{_WORD}{name}": " " for name in ("tab", "br", "cr")} | {f"{_WORD}noBreakHyphen": "-"}
_LONGEST_HEADING = 200  # characters, since every passage under it stores it
_pdfium_lock = threading.Lock()  # PDFium is not safe for threads


class _Block(NamedTuple):
    text: str
    is_heading: bool = False
    page: int | None = None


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
    read = {".pdf": _pdf_pages, ".docx": _word_paragraphs}.get(suffix, _html_blocks)
    return _joined(read(data, source.name), source.name)


def _headings(text: str) -> list[Section]:
    titles = ((found, found["hashed"] or found["underlined"]) for found in _MARKUP.finditer(text))
    return [
        Section(*found.span(), heading=title.rstrip("# \t")[:_LONGEST_HEADING])
        for found, title in titles
        if title
    ]


def _joined(blocks: Iterable[_Block], name: str) -> Document:
    """Blocks are parted by empty lines, so that each ends a sentence."""
    texts, sections, start = [], [], 0
    for text, is_heading, page in blocks:
        if not (text := text.strip()):
            continue
        if is_heading:
            sections.append(Section(start, start + len(text), heading=text[:_LONGEST_HEADING]))
        elif page:
            sections.append(Section(start, page=page))
        texts.append(text)
        limits.check_bytes(start := start + len(text) + 2, f"The text of {name}", "Split the file.")
    return Document.of("\n\n".join(texts), sections)


def _pdf_pages(data: bytes, name: str) -> Iterable[_Block]:
    pdfium, pages = require("pypdfium2", "documents", f"Reading {name}"), []
    try:
        with _pdfium_lock, closing(pdfium.PdfDocument(data)) as pdf:
            for number in range(len(pdf)):
                with closing(pdf[number]) as page, closing(page.get_textpage()) as found:
                    pages.append(found.get_text_bounded())
    except pdfium.PdfiumError as error:
        is_locked = "password" in str(error).lower()
        raise ValueError(f"{name} is {'encrypted' if is_locked else 'damaged, or is no PDF file'}.") from None
    if not any(map(str.strip, pages)):
        raise ValueError(f"{name} has no text. If it is a scan, run it through OCR first.")
    # PDFium puts one of these two marks where a word was hyphenated at the end of a line.
    pages = [re.sub("[\x02\ufffe\r\0]", "", text) for text in pages]
    return [_Block(text, page=number) for number, text in enumerate(pages, 1)]


def _html_blocks(data: bytes, name: str) -> Iterable[_Block]:
    bs4, etree = (require(module, "documents", f"Reading {name}") for module in ("bs4", "lxml.etree"))
    text = bs4.UnicodeDammit(data, ["utf-8"], is_html=True).unicode_markup
    if text is None or "\0" in text:
        raise ValueError(f"{name} is damaged, or is no HTML file.")
    parser = etree.HTMLParser(target=_HtmlText(), huge_tree=True, no_network=True)
    parser.feed(text.removeprefix("\ufeff") or " ")
    return list(parser.close())


class _HtmlText:
    """A target for lxml's parser, which gathers the text that a browser would show."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        self._pieces: list[str] = []
        self._hidden = self._headings = 0  # how many such elements are open

    def start(self, tag: str, attributes: Any) -> None:
        self._boundary(tag)
        self._hidden += bool(self._hidden or tag in _NOT_TEXT)
        self._headings += tag in _HEADINGS

    def end(self, tag: str) -> None:
        self._boundary(tag)
        self._hidden -= bool(self._hidden)
        self._headings -= tag in _HEADINGS

    def data(self, text: str) -> None:
        if not self._hidden:
            self._pieces.append(text)

    def close(self) -> list[_Block]:
        self._boundary("html")
        return self._blocks

    def _boundary(self, tag: str) -> None:
        if tag in _SPACED:
            self._pieces.append(" ")
        elif tag not in _INLINE and tag not in _NOT_TEXT and not self._hidden:
            self._blocks.append(_Block(" ".join("".join(self._pieces).split()), self._headings > 0))
            self._pieces.clear()


def _word_paragraphs(data: bytes, name: str) -> Iterable[_Block]:
    """Read the body with its tables and text boxes, and then the notes. Tracked changes count as accepted."""
    docx = require("docx", "documents", f"Reading {name}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(each.file_size for each in archive.infolist())
        limits.check_document(size, f"{name}, when it is unzipped,")
        document = docx.Document(io.BytesIO(data))
        headings = {
            each.style_id for each in document.styles if (each.name or "").startswith(("Heading", "Title"))
        }
        links = (each for each in document.part.rels.values() if not each.is_external)
        notes = [
            each.target_part.blob for each in links if each.reltype.endswith(("/footnotes", "/endnotes"))
        ]
        parts = [document.element.body, *map(docx.oxml.parse_xml, notes)]
    except LimitError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ValueError,
        SyntaxError,
        RuntimeError,
        AttributeError,
    ):
        raise ValueError(f"{name} is damaged or encrypted, or is no Word file.") from None
    blocks = []
    for part in parts:
        # A text box is stored twice, and moved text at its old place too.
        for copy in list(part.iter("{*}Fallback", f"{_WORD}moveFrom")):
            copy.clear()
        for paragraph in part.iter(f"{_WORD}p"):
            pieces = paragraph.iter(f"{_WORD}t", *_WORD_MARKS)
            own = (each for each in pieces if next(each.iterancestors(f"{_WORD}p")) is paragraph)
            text = "".join(_WORD_MARKS.get(each.tag) or each.text or "" for each in own)
            blocks.append(_Block(text, paragraph.style in headings))
    return blocks
