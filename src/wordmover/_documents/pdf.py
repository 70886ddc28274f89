"""Reading a PDF file's blocks. They are built from PDFium's characters, so layout errors lose no words."""

import re
import threading
from collections import defaultdict
from contextlib import closing

from wordmover._documents.assembling import NEW_PAGE, Draft, FileContent
from wordmover._documents.pdf_layout import drafts_of
from wordmover._documents.pdf_margins import take_out_margins
from wordmover._documents.pdf_page import BROKEN, Page, read_pages
from wordmover._support.errors import require
from wordmover._support.wording import listed
from wordmover._text.languages import word_frequency

_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*){BROKEN}({NEW_PAGE}*)(?=(\w*))")
_WORD = re.compile(r"\w+(?:-\w+)*")
_RAREST_WORD = 1e-6
_ODDS = 100  # a hyphen is kept if both parts are this many times as frequent as the joined word
_PAGES_NAMED = 10
_lock = threading.Lock()  # PDFium is not thread-safe


def read_pdf(data: bytes, name: str) -> FileContent:
    pdfium = require("pypdfium2", "documents", f"Reading {name}")
    try:
        with _lock, closing(pdfium.PdfDocument(data)) as pdf:
            pdf.init_forms()
            pages = list(read_pages(pdf, pdfium.raw))
    except pdfium.PdfiumError as error:
        is_locked = "password" in str(error).lower()
        raise ValueError(f"{name} is {'encrypted' if is_locked else 'damaged, or is no PDF file'}.") from None
    if not any(page.lines for page in pages):
        raise ValueError(f"{name} has no text. If it is a scan, run it through OCR first.")
    headers, footers = take_out_margins(pages)
    body = _with_words_mended(drafts_of([page.lines for page in pages]))
    return FileContent([*headers, *body, *footers], _unread(pages, name))


def _unread(pages: list[Page], name: str) -> list[str]:
    numbers = defaultdict(list)
    for number, page in enumerate(pages, 1):
        if page.fault:
            numbers[page.fault].append(str(number))
    return [
        f"{name}: {'pages' if some[1:] else 'page'} {listed(some[:_PAGES_NAMED], len(some[_PAGES_NAMED:]))} "
        f"could not be read in full, having {fault}."
        for fault, some in numbers.items()
    ]


def _with_words_mended(drafts: list[Draft]) -> list[Draft]:
    """Join the words that were broken at the ends of lines, and keep the hyphens that belong to them."""
    if not any(BROKEN in draft.text for draft in drafts):
        return drafts
    words = set(_WORD.findall(" ".join(draft.text for draft in drafts).lower()))

    def mend(found: re.Match[str]) -> str:
        first, pages, second = found.groups()
        return f"{first}{'-' if _has_hyphen(first, second, words) else ''}{pages}"

    return [draft._replace(text=_BROKEN_WORD.sub(mend, draft.text)) for draft in drafts]


def _has_hyphen(first: str, second: str, words: set[str]) -> bool:
    """Whether a word that was broken across lines has a hyphen of its own.

    Its spelling elsewhere in the document decides. Otherwise the hyphen is kept if both parts are words
    and the joined form is not.
    """
    joined = (first + second).lower()
    if not (first[-1:].isalpha() and second[:1].isalpha()) or f"{first}-{second}".lower() in words:
        return True
    frequency = word_frequency(joined, "en")
    if joined in words or frequency >= _RAREST_WORD:
        return False
    if second[0].isupper() and not first.isupper():
        return True
    rarer_part = min(word_frequency(first, "en"), word_frequency(second, "en"))
    return rarer_part > max(_RAREST_WORD, _ODDS * frequency)
