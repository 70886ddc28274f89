"""The text of a Word file: its body with its tables and text boxes, and then its notes."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from string import ascii_letters
from typing import Any

from wordmover._documents.blocks import Block, raised, table_row
from wordmover._support import limits
from wordmover._support.errors import LimitError, require

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_P, _ROW, _CELL = f"{_W}p", f"{_W}tr", f"{_W}tc"
_CLOSING = f"{_MATH}closing"  # our own, for the end of an equation's brackets
_HEADINGS = "Heading", "Title"
_MARKS = {f"{_W}{name}": " " for name in ("tab", "ptab", "br", "cr")} | {f"{_W}noBreakHyphen": "-"}
_MARKS |= {f"{_MATH}den": "/", f"{_MATH}sup": "^", f"{_MATH}rad": "√"}
_MARKS |= {f"{_MATH}d": "(", _CLOSING: ")"}
_PIECES = f"{_W}t", f"{_MATH}t", f"{_W}sym", f"{_W}checkBox", *_MARKS
_UNSEEN = f"{_W}strike", f"{_W}dstrike", f"{_W}vanish"
# The Symbol font has Greek letters and signs at the codes of other characters.
_SYMBOLS = dict(zip(ascii_letters, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True))
_SYMBOLS |= dict(zip("-+<=>\xa3\xa5\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb", "−+<=>≤∞→°±≥×•÷≠≈", strict=True))
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    SyntaxError,
    RuntimeError,
    AttributeError,
)


def word_blocks(data: bytes, name: str) -> list[Block]:
    """Tracked changes count as accepted, and text that is struck through or hidden is left out."""
    docx = require("docx", "documents", f"Reading {name}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(each.file_size for each in archive.infolist())
        limits.check_document(size, f"{name}, when it is unzipped,")
        document = docx.Document(io.BytesIO(data))
        headings = {style.style_id for style in document.styles if (style.name or "").startswith(_HEADINGS)}
        links = (each for each in document.part.rels.values() if not each.is_external)
        notes = [
            each.target_part.blob for each in links if each.reltype.endswith(("/footnotes", "/endnotes"))
        ]
        parts = [document.element.body, *map(docx.oxml.parse_xml, notes)]
        for part in parts:
            # A text box is stored twice, and moved text at its old place too.
            for gone in [*part.iter("{*}Fallback", f"{_W}moveFrom", f"{_W}del"), *_unseen_runs(part)]:
                gone.clear()
            for brackets in list(part.iter(f"{_MATH}d")):
                brackets.append(brackets.makeelement(_CLOSING))
        return [block for part in parts for block in _blocks(part, headings)]
    except LimitError:
        raise
    except _DAMAGE:
        raise ValueError(f"{name} is damaged, encrypted or Strict Open XML, or is no Word file.") from None


def _unseen_runs(part: Any) -> Iterator[Any]:
    for mark in part.iter(*_UNSEEN):
        if _is_on(mark) and (run := mark.getparent().getparent()).tag in (f"{_W}r", f"{_MATH}r"):
            yield run


def _is_on(setting: Any) -> bool:
    return setting is not None and setting.get(f"{_W}val") not in ("0", "false", "off")


def _blocks(element: Any, headings: set[str]) -> Iterator[Block]:
    for each in _nearest(element, _P, _ROW):
        if each.tag == _ROW:
            yield from table_row([list(_blocks(cell, headings)) for cell in _nearest(each, _CELL)])
            continue
        if (text := "".join(map(_spelled, _nearest(each, *_PIECES)))).strip():
            yield Block(text, each.style in headings)
        yield from _blocks(each, headings)  # its text boxes


def _nearest(element: Any, *tags: str) -> Iterator[Any]:
    """Yield the elements with these tags below one, but not those of a paragraph or a row inside it."""
    for each in element.iterdescendants(*tags):
        if next(each.iterancestors(element.tag, _P, _ROW)) is element:
            yield each


def _spelled(piece: Any) -> str:
    if piece.tag == f"{_W}sym":  # another font's sign stays a character of private use
        letter = chr(int(piece.get(f"{_W}char", "20"), 16))
        return _SYMBOLS.get(chr(ord(letter) & 0xFF), letter) if piece.get(f"{_W}font") == "Symbol" else letter
    if piece.tag == f"{_W}checkBox":
        checked = piece.find(f"{_W}checked")
        return "☒" if _is_on(piece.find(f"{_W}default") if checked is None else checked) else "☐"
    if piece.tag != f"{_W}t":
        return _MARKS.get(piece.tag) or piece.text or ""
    height = piece.getparent().find(f"{_W}rPr/{_W}vertAlign")
    is_raised = height is not None and height.get(f"{_W}val") == "superscript"
    return raised(piece.text or "") if is_raised else piece.text or ""
