"""The text of a PDF file, page by page."""

import re
import threading
from contextlib import closing
from itertools import pairwise
from typing import Any

from wordmover._documents.blocks import Block
from wordmover._support.errors import require, warn
from wordmover._text.languages import word_frequency

# PDFium joins the lines where one ends in a hyphen, and puts one of these two marks for that.
_MARKS = "\x02\ufffe"
_PARTS = re.compile(rf"\w*(?:[{_MARKS}]\w*)+|\w+")
_HYPHENATED = re.compile(r"\b(?=(\w+-\w+))")
_PREFIXES, _RAREST_WORD = {"non", "self"}, 1e-6
_lock = threading.Lock()  # PDFium is not safe for threads


def pdf_blocks(data: bytes, name: str) -> list[Block]:
    pdfium = require("pypdfium2", "documents", f"Reading {name}")
    try:
        with _lock, closing(pdfium.PdfDocument(data)) as pdf:
            pages = [_page(pdf, number, pdfium.raw) for number in range(len(pdf))]
    except pdfium.PdfiumError as error:
        is_locked = "password" in str(error).lower()
        raise ValueError(f"{name} is {'encrypted' if is_locked else 'damaged, or is no PDF file'}.") from None
    if not any(text and text.strip() for text in pages):
        raise ValueError(f"{name} has no text. If it is a scan, run it through OCR first.")
    if None in pages:
        warn(
            f"{name} has only pictures on {pages.count(None):,} of its {len(pages):,} pages, such as page "
            f"{pages.index(None) + 1}. If those are scans, run it through OCR first."
        )
    texts = _mended([re.sub("[\r\0]", "", text or "") for text in pages])
    return [Block(text, page=number) for number, text in enumerate(texts, 1)]


def _page(pdf: Any, number: int, raw: Any) -> str | None:
    """Return a page's text, or None if it has only pictures."""
    if pdf.get_formtype() != raw.FORMTYPE_NONE:
        with closing(pdf[number]) as page:  # the values of its fields are then text, once it is loaded again
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    with closing(pdf[number]) as page, closing(page.get_textpage()) as found:
        text: str = found.get_text_bounded()
        return text if text.strip() or not any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])) else None


def _mended(pages: list[str]) -> list[str]:
    """Join the words that were broken at the ends of lines.

    A hyphen stays beside a digit, and where the document has it elsewhere. Before a capital or after a
    prefix, it stays unless the parts make a word.
    """
    whole = " ".join(pages).lower()
    if not any(mark in whole for mark in _MARKS):
        return pages
    known = {*_PARTS.findall(whole), *_HYPHENATED.findall(whole)}

    def is_hyphen(a: str, b: str) -> bool:
        if a[-1:].isdigit() or b[:1].isdigit() or f"{a}-{b}".lower() in known:
            return True
        is_likely = a.lower() in _PREFIXES or (b[:1].isupper() and not a.isupper())
        return is_likely and (a + b).lower() not in known and word_frequency(a + b, "en") < _RAREST_WORD

    def mend(word: re.Match[str]) -> str:
        parts = re.split(f"[{_MARKS}]", word[0])
        return parts[0] + "".join("-" * is_hyphen(a, b) + b for a, b in pairwise(parts))

    return [_PARTS.sub(mend, page) for page in pages]
