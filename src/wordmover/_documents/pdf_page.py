"""Building the lines of one PDF page, with their positions and fonts, from PDFium's characters."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import regex

from wordmover._documents.assembling import raised, without_marks

BROKEN = "\ufffe"  # PDFium's mark for a hyphen at the end of a line
# Each digit is a piece of its own, since it may be a superscript.
_PIECE = re.compile(rf"\d|[^\s\d{BROKEN}]+{BROKEN}?|{BROKEN}")
# pdfLaTeX sets an accent as a character of its own, before its letter.
_ACCENTS = dict(
    zip(
        "´¨ˆ˜¸ˇ˚˘˙˝¯`",
        "\u0301\u0308\u0302\u0303\u0327\u030c\u030a\u0306\u0307\u030b\u0304\u0300",
        strict=True,
    )
)
_ACCENT = re.compile(rf"[{''.join(_ACCENTS)}][^\W\d]")
_GARBAGE = regex.compile(r"[\p{Cc}\ufffd--\s]", regex.V1)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_MONOSPACED = re.compile(rb"(?i)mono|courier|consol|menlo|cmtt|sftt")
_BOLD = re.compile(rb"(?i)bold|black|cmbx|sfbx")
# Gaps, in font heights. A narrow gap separates two cells only where an earlier row had the same columns.
_CELL_GAP, _NARROW_CELL_GAP, _SPACE_GAP = 1.3, 0.6, 0.15
# A page is a scan if pictures cover more than this share of it, and it has fewer letters than a stamp may.
_SCAN_SHARE = 0.5
_STAMP_LENGTH = 200
_OUTLINES = 200  # more shapes than this on a page with no text are probably outlined letters
_UNREADABLE_SHARE = 0.2
_CHINESE_ONE = 0x4E00


@dataclass(slots=True)
class Line:
    """A run of words on one line. Each cell of a table row is a `Line` of its own. y grows downwards."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float
    is_bold: bool = False
    is_monospaced: bool = False
    follows_gap: bool = False  # it continues the line before it, after a wide gap


class Page(NamedTuple):
    lines: list[Line]
    height: float
    fault: str  # why some of its text is missing, or ""


def read_pages(pdf: Any, raw: Any) -> Iterator[Page]:
    columns: set[tuple[int, int]] = set()  # the left edges of pairs of neighbouring cells seen so far
    for number in range(len(pdf)):
        with closing(pdf[number]) as page, closing(page.get_textpage()) as text_page:
            reader = _PageReader(page, text_page.raw, raw)
            lines = reader.lines(columns)
            for field in reader.annotations(pdf.formenv):
                _insert(field, lines)
            yield Page(lines, reader.height, reader.fault())


class _PageReader:
    def __init__(self, page: Any, text_page: Any, raw: Any) -> None:
        self._page = page
        self._text_page = text_page
        self._raw = raw
        self._box = raw.FS_RECTF()
        self._text = self._characters()
        # The page is turned so that most of its text runs from left to right.
        samples = range(0, len(self._text), len(self._text) // 9 + 1)
        turns = [round(raw.FPDFText_GetCharAngle(text_page, at) / (math.pi / 2)) % 4 for at in samples]
        self._turn = max(turns, key=turns.count, default=0)
        self._origin = 0.0
        _, _, self._origin, bottom = self._upright(*page.get_cropbox())
        self.height = bottom - self._origin

    def lines(self, columns: set[tuple[int, int]]) -> list[Line]:
        lines: list[Line] = []
        end = 0  # where the previous piece ends
        for piece in _PIECE.finditer(self._text):
            start, stop = piece.span()
            left, right, top, bottom = self._place(start, stop - 1)
            words = piece[0]
            between = self._text[end:start]
            end = stop
            if not words.isascii() or "`" in words:
                words = self._with_accents(words, start)
            line = lines[-1] if lines else None
            if line is None or not _is_level(line, top, bottom) or line.text.endswith(BROKEN):
                lines.append(self._new_line(words, start, left, right, top, bottom))
                continue
            if len(line.text) == 1 and not line.text.isalnum():  # a bullet may have a font of its own
                line.top, line.bottom = top, bottom
                line.size, line.is_bold, line.is_monospaced = self._font(start)
            height = line.bottom - line.top
            gap = max(left - line.right, line.left - right)
            starts = round(line.left), round(left)
            least_gap = _NARROW_CELL_GAP if starts in columns else _CELL_GAP
            if gap > least_gap * height and not line.is_monospaced:
                columns.add(starts)
                lines.append(self._new_line(words, start, left, right, top, bottom))
                lines[-1].follows_gap = True
                continue
            if words[0].isdigit() and bottom < line.bottom - height / 5 and bottom - top < 0.9 * height:
                words = raised(words)
                if (
                    line.text.endswith(("-", "−"))
                    and not between
                    and self._place(start - 1, start - 1)[3] < line.bottom - height / 5
                ):
                    line.text = line.text[:-1] + raised("-")
            # PDFium inserts a line break after a superscript, so only the gap shows if there is a space.
            has_space = " " in between or (between and gap > _SPACE_GAP * height)
            line.text += f" {words}" if has_space else words
            line.left, line.right = min(line.left, left), max(line.right, right)
            if line.is_bold or line.is_monospaced:
                _, is_bold, is_monospaced = self._font(start)
                line.is_bold &= is_bold
                line.is_monospaced &= is_monospaced
        for line in lines:
            line.text = without_marks(_GARBAGE.sub("\ufffd", line.text))
        return lines

    def annotations(self, form: Any) -> Iterator[Line]:
        """Yield the values of a form's fields, and the texts that were typed onto the page."""
        raw = self._raw
        for number in range(raw.FPDFPage_GetAnnotCount(self._page)):
            annotation = raw.FPDFPage_GetAnnot(self._page, number)
            try:
                text = self._annotation_text(annotation, form)
                if text.strip() and not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                    box = self._box
                    raw.FPDFAnnot_GetRect(annotation, box)
                    left, right, top, bottom = self._upright(box.left, box.bottom, box.right, box.top)
                    yield Line(without_marks(" ".join(text.split())), left, right, top, bottom, 0.0)
            finally:
                raw.FPDFPage_CloseAnnot(annotation)

    def fault(self) -> str:
        """Return the reason why some of the page's text cannot be read, or ""."""
        letters = len("".join(self._text.split()))
        if len(_GARBAGE.findall(self._text)) > _UNREADABLE_SHARE * letters:
            return "a font that does not say which letters it draws"
        raw = self._raw
        kinds = [raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_TEXT]
        if letters >= _STAMP_LENGTH and not self._may_lack_font():
            return ""
        covered = 0.0
        shapes = 0
        for each in self._page.get_objects(kinds):
            if each.type == raw.FPDF_PAGEOBJ_TEXT and self._lacks_font(each.raw):
                return "a font that is neither in the file nor on this machine"
            if each.type == raw.FPDF_PAGEOBJ_PATH:
                shapes += 1
            if each.type == raw.FPDF_PAGEOBJ_IMAGE:
                left, bottom, right, top = each.get_bounds()
                # The size of a picture inside a form XObject is unknown, so assume that it covers the page.
                covered += math.inf if each.level else (right - left) * (top - bottom)
        scan_share = _SCAN_SHARE if letters else 0
        if letters < _STAMP_LENGTH and covered > scan_share * math.prod(self._page.get_size()):
            return "a picture and next to no text, as a scan has"
        return "only drawn shapes" if not letters and shapes > _OUTLINES else ""

    def _may_lack_font(self) -> bool:
        raw = self._raw
        objects = (
            raw.FPDFPage_GetObject(self._page, at) for at in range(raw.FPDFPage_CountObjects(self._page))
        )
        return any(map(self._lacks_font, objects))

    def _lacks_font(self, element: Any) -> bool:
        """Whether PDFium dropped this Chinese, Japanese or Korean text, having no font to measure it."""
        raw = self._raw
        font = raw.FPDFTextObj_GetFont(element)
        if not font or raw.FPDFFont_GetIsEmbedded(font):
            return False
        left, bottom, right, top, width = (ctypes.c_float() for _ in range(5))
        raw.FPDFPageObj_GetBounds(element, left, bottom, right, top)
        raw.FPDFFont_GetGlyphWidth(font, _CHINESE_ONE, 1.0, width)
        return left.value == right.value and width.value == 1 and not _UNSPACED.search(self._text)

    def _characters(self) -> str:
        """Return the page's text, such that each offset is PDFium's index for that character."""
        raw = self._raw
        count = raw.FPDFText_CountChars(self._text_page)
        buffer = (ctypes.c_ushort * (2 * max(count, 0) + 2))()
        size = raw.FPDFText_GetText(self._text_page, 0, count, buffer) - 1 if count > 0 else 0
        text = bytes(buffer)[: 2 * size].decode("utf-16-le", "surrogatepass")
        if len(text) != count:  # PDFium dropped or joined some characters, so fetch them one by one
            codes = (raw.FPDFText_GetUnicode(self._text_page, at) for at in range(count))
            text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
        return text.replace("\x02", BROKEN)

    def _place(self, first: int, last: int) -> tuple[float, float, float, float]:
        """Return the left, right, top and bottom of the characters from `first` to `last`, inclusive."""
        box = self._box
        measure = self._raw.FPDFText_GetLooseCharBox
        measure(self._text_page, first, box)
        left, bottom, right, top = box.left, box.bottom, box.right, box.top
        if last > first:
            measure(self._text_page, last, box)
            left, right = min(left, box.left), max(right, box.right)
            if self._turn % 2:
                bottom, top = min(bottom, box.bottom), max(top, box.top)
        return self._upright(left, bottom, right, top)

    def _upright(
        self, left: float, bottom: float, right: float, top: float
    ) -> tuple[float, float, float, float]:
        """Rotate a PDF box so that the text is upright, and return its left, right, top and bottom."""
        for _ in range(self._turn):
            left, bottom, right, top = -top, left, -bottom, right
        return left, right, -top - self._origin, -bottom - self._origin

    def _new_line(self, words: str, at: int, left: float, right: float, top: float, bottom: float) -> Line:
        return Line(words, left, right, top, bottom, *self._font(at))

    def _font(self, at: int) -> tuple[float, bool, bool]:
        """Return a character's size, and whether it is bold and whether monospaced."""
        raw = self._raw
        name = ctypes.create_string_buffer(128)
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetFontInfo(self._text_page, at, name, len(name), None)
        raw.FPDFText_GetMatrix(self._text_page, at, matrix)
        size = raw.FPDFText_GetFontSize(self._text_page, at) * math.hypot(matrix.c, matrix.d)
        return round(size, 1), bool(_BOLD.search(name.value)), bool(_MONOSPACED.search(name.value))

    def _with_accents(self, words: str, start: int) -> str:
        def combined(found: re.Match[str]) -> str:
            at = start + found.start()
            left, right, *_ = self._place(at, at)
            letter_left, *_ = self._place(at + 1, at + 1)
            if (left + right) / 2 < letter_left:  # it stands beside the letter, and not over it
                return found[0]
            return unicodedata.normalize("NFC", found[0][1].replace("ı", "i") + _ACCENTS[found[0][0]])

        whole = _ACCENT.sub(combined, words)
        # PDFium may return surrogate pairs, which a round trip through UTF-16 joins.
        return whole.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _annotation_text(self, annotation: Any, form: Any) -> str:
        raw = self._raw
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype == raw.FPDF_ANNOT_FREETEXT:
            return _utf16(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if subtype != raw.FPDF_ANNOT_WIDGET or not form:
            return ""
        kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
            return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
        return _utf16(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _utf16(function: Any, *arguments: Any) -> str:
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _is_level(line: Line, top: float, bottom: float) -> bool:
    """Whether a piece overlaps a line vertically by at least half of the smaller height."""
    return min(line.bottom, bottom) - max(line.top, top) >= min(line.bottom - line.top, bottom - top) / 2


def _insert(field: Line, lines: list[Line]) -> None:
    """Put a field's value beside the words that label it, or else between the lines around it."""
    level = [line for line in lines if _is_level(line, field.top, field.bottom)]
    if before := [line for line in level if line.left < field.left]:
        max(before, key=lambda line: line.left).text += f" {field.text}"
    elif level:
        level[0].text = f"{field.text} {level[0].text}"
    else:
        place = next((at for at, line in enumerate(lines) if line.top > field.top), len(lines))
        lines.insert(place, field)
