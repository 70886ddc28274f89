"""The blocks of a Word file: its headers, its body, its notes and its footers.

anydoc reads the structure and computes the labels of clauses. Only its `to_document` is called, which works
in memory and never reaches that library's hosted OCR.
"""

import email
import io
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from wordmover._documents import word_xml
from wordmover._documents.assembling import Draft, FileContent, linked, raised, table_drafts, without_marks
from wordmover._documents.html import read_html
from wordmover._documents.labels import counter
from wordmover._support import limits
from wordmover._support.errors import LimitError, require

_COUNTERS = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_CHUNK_MARK = "\ufdd4"  # with a number, the placeholder for an embedded part in another format (altChunk)
_WORDY_LABEL = re.compile(r"[^\W\d]+ (?:\d+(?:\.\d+)*|[IVX]+)[.:]? ")  # "Article 1 "
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    SyntaxError,
    RuntimeError,
    StopIteration,
)


def read_word(data: bytes, name: str, *, is_embedded: bool = False) -> FileContent:
    anydoc, etree = (require(module, "documents", f"Reading {name}") for module in ("anydoc", "lxml.etree"))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_document(
                sum(each.file_size for each in archive.infolist()), f"{name}, when it is unzipped,"
            )
            package = _Package(archive, etree, name, is_embedded)
            document = anydoc.to_document(package.simplified(), "docx")
            body = list(_Converter(document, package.chunks).drafts())
            package.check_complete(body)
            return FileContent(
                [*package.margins("header"), *body, *package.margins("footer")], package.unread
            )
    except LimitError:
        raise
    except anydoc.ResourceLimitError as error:
        raise LimitError(f"{name} is past a limit of the Word reader: {error}.") from None
    except (*_DAMAGE, anydoc.ConvertError):
        raise ValueError(f"{name} is damaged or encrypted, or is no Word file.") from None


class _Package:
    """The parts of a Word file's archive."""

    def __init__(self, archive: zipfile.ZipFile, etree: Any, name: str, is_embedded: bool) -> None:
        self._archive = archive
        self._etree = etree
        self._name = name
        self._is_embedded = is_embedded
        self._main = next(path for kind, path in self._links("").values() if kind == "officeDocument")
        self._related = self._links(self._main)
        self._styles = word_xml.Styles(next(map(self._parse, self._paths("styles")), None))
        self.chunks: list[list[Draft]] = []
        self.unread: list[str] = []
        self._letters = Counter[str]()  # how often each letter occurs in the body's XML

    def simplified(self) -> bytes:
        """Return the archive with its text in plain runs, and with its pictures emptied."""
        rewritten = {self._main, *self._paths("footnotes"), *self._paths("endnotes")}
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as archive:
            for path in dict.fromkeys(self._archive.namelist()):
                if path in rewritten:
                    part = self._parse(path)
                    word_xml.simplify(part, self._styles)
                    if path == self._main:
                        self._letters = _letters(text.text or "" for text in part.iter("{*}t"))
                    self._take_out_embedded(part)
                    archive.writestr(path, self._etree.tostring(part))
                else:
                    archive.writestr(path, b"" if "/media/" in path else self._archive.read(path))
        return copy.getvalue()

    def check_complete(self, body: list[Draft]) -> None:
        """Record in `unread` any letters of the XML that the body lacks, in case anydoc skipped some."""
        if lost := (self._letters - _letters(f"{each.label} {each.text}" for each in body)).total():
            self.unread.append(
                f"{self._name} has text ({lost:,} letters) in a kind of element that is not read."
            )

    def margins(self, kind: str) -> list[Draft]:
        """Return each distinct paragraph of the headers, or of the footers, once."""
        texts: dict[str, None] = {}
        for part in map(self._parse, sorted(self._paths(kind))):
            word_xml.simplify(part, self._styles)
            texts |= dict.fromkeys(word_xml.margin_text(each).strip() for each in part.iter("{*}p"))
        return [Draft("margin", without_marks(text)) for text in texts if text.strip("#- ")]

    def _take_out_embedded(self, part: Any) -> None:
        if count := sum(1 for _ in part.iter("{*}OLEObject")):
            self.unread.append(
                f"{self._name} has embedded objects ({count:,}), such as a sheet, which are not read."
            )
        for chunk in list(part.iter("{*}altChunk")):
            _, path = self._related[word_xml.attribute(chunk, "id") or ""]
            paragraph = chunk.makeelement(chunk.tag.replace("altChunk", "p"))
            run = chunk.makeelement(chunk.tag.replace("altChunk", "r"))
            run.append(word_xml.text_run(chunk, f"{_CHUNK_MARK}{len(self.chunks)}"))
            paragraph.append(run)
            chunk.getparent().replace(chunk, paragraph)
            content = self._read_chunk(path)
            self.chunks.append(content.drafts)
            self.unread += content.unread

    def _read_chunk(self, path: str) -> FileContent:
        data = self._archive.read(path)
        suffix = posixpath.splitext(path.lower())[1]
        if suffix in (".mht", ".mhtml"):
            pages = (
                each for each in email.message_from_bytes(data).walk() if each.get_content_subtype() == "html"
            )
            html = b"".join(each.get_payload(decode=True) for each in pages)  # type: ignore[misc]
            return read_html(html, self._name)
        if suffix in (".html", ".htm", ".xhtml"):
            return read_html(data, self._name)
        if suffix == ".docx" and not self._is_embedded:
            return read_word(data, self._name, is_embedded=True)
        return FileContent(
            [], [f"{self._name} has an embedded part, {posixpath.basename(path)}, which is not read."]
        )

    def _links(self, source: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the path of each part that `source` refers to, by relationship id."""
        folder, file = posixpath.split(source)
        path = posixpath.join(folder, "_rels", f"{file}.rels")
        if path not in self._archive.namelist():
            return {}
        return {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in self._parse(path).iter("{*}Relationship")
        }

    def _paths(self, kind: str) -> list[str]:
        present = set(self._archive.namelist())
        return [path for own, path in self._related.values() if own == kind and path in present]

    def _parse(self, path: str) -> Any:
        parser = self._etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
        root = self._etree.fromstring(self._archive.read(path), parser)
        self._etree.strip_elements(root, self._etree.Entity, with_tail=False)
        return root


class _Converter:
    """Converts anydoc's blocks to drafts."""

    def __init__(self, document: Any, chunks: list[list[Draft]]) -> None:
        self._document = document
        self._chunks = {f"{_CHUNK_MARK}{number}": drafts for number, drafts in enumerate(chunks)}
        self._note_numbers: dict[str, int] = {}

    def drafts(self) -> Iterator[Draft]:
        yield from self._blocks(self._document.blocks, 0)
        for note in sorted(self._document.notes, key=lambda note: self._note_number(note.id)):
            yield from _labelled(list(self._blocks(note.blocks, 1)), f"{self._note_number(note.id)}.", 1)

    def _blocks(self, blocks: list[Any], depth: int) -> Iterator[Draft]:
        for block in blocks:
            text = self._inline(block.content or [])
            if block.kind == "heading":
                label = _WORDY_LABEL.match(text)
                words = text[label.end() :] if label else text
                yield Draft("heading", words, label[0].strip() if label else "", block.level)
            elif text in self._chunks:
                yield from self._chunks[text]
            elif block.kind == "list":
                yield from self._list(block.list, depth + 1)
            elif block.kind == "table":
                rows = [
                    [list(self._blocks(slot.cell.blocks, 0)) if slot.cell else [] for slot in row]
                    for row in block.table.grid
                ]
                yield from table_drafts(rows, depth)
            elif block.kind == "block_quote":
                yield from self._blocks(block.blocks, depth)
            elif block.kind == "code_block":
                yield Draft("code", without_marks(block.text), depth=depth)
            elif text.strip() or block.text:
                yield Draft("paragraph", text or without_marks(block.text), depth=depth)

    def _list(self, found: Any, depth: int) -> Iterator[Draft]:
        for number, item in enumerate(found.items, found.start):
            label = f"{counter(number, _COUNTERS[found.marker])}." if found.marker in _COUNTERS else "•"
            yield from _labelled(list(self._blocks(item.blocks, depth)), item.marker_label or label, depth)

    def _inline(self, content: list[Any]) -> str:
        pieces = []
        for each in content:
            if each.kind == "link":
                words = self._inline(each.content)
                is_outside = each.target.kind != "anchor" and words.strip()
                pieces.append(linked(words, each.target.value) if is_outside else words)
            elif each.kind == "note_ref":
                pieces.append(raised(str(self._note_number(each.note_id))))
            elif each.kind == "checkbox":
                pieces.append("☒" if each.checked else "☐")
            elif each.kind == "image":
                pieces.append(f" {without_marks(each.alt or '')} ")
            else:
                pieces.append("\n" if each.kind == "line_break" else without_marks(each.text or ""))
        return "".join(pieces)

    def _note_number(self, id: str) -> int:
        return self._note_numbers.setdefault(id, len(self._note_numbers) + 1)


def _letters(texts: Iterable[str]) -> Counter[str]:
    counts = Counter("".join(texts).upper())
    return Counter({letter: count for letter, count in counts.items() if letter.isalnum()})


def _labelled(drafts: list[Draft], label: str, depth: int) -> list[Draft]:
    """Give an item's first block its label. An item that contains only a sublist gets no label."""
    if drafts and not drafts[0].label and drafts[0].kind in ("paragraph", "heading"):
        first = drafts[0]
        if first.kind == "heading":
            drafts[0] = first._replace(label=label)
        else:
            drafts[0] = Draft("item", first.text, label, depth)
    return drafts
