"""Reading from a sheet's XML what calamine omits: zero-padded codes, uncalculated formulas and the size."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

Place = tuple[int, int]  # a row and a column, from 0

_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3}[0-9]{1,7})"[^>/]*>')
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]{1,3}[0-9]{1,7})"')
_UNSAVED = re.compile(rb"(?:</f>|<f [^>]*/>)(?:<v ?/>|<v></v>)?</c>")
_PADDING = re.compile(r'(?:\\?[- ()]|"-")*0(?:0|\\?[- ()]|"-")+')  # such as 00000 or 000-000
_MOST_REPEATS = 1_048_576


@dataclass
class SheetFacts:
    """The facts of one sheet.

    Attributes:
        shown: The displayed text of cells where it differs from the saved value, such as 02134 for 2134.
        formulas: The cells among those that hold a formula which was never calculated.
        merged: For an OpenDocument sheet, the first and the last place of each merged range.
        size: The rows and the columns up to the last filled cell.
        filled: An estimate of the number of filled cells.
    """

    shown: dict[Place, str] = field(default_factory=dict)
    formulas: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    size: Place = (0, 0)
    filled: int = 0


def sheet_facts(archive: zipfile.ZipFile) -> dict[str, SheetFacts]:
    """Return the facts of each sheet of an .xlsx or .ods file, by its name."""
    names = archive.namelist()
    if "content.xml" in names:
        return dict(_open_document_facts(archive))
    if "xl/workbook.xml" not in names:
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {
        link.get("Id"): posixpath.normpath(posixpath.join("xl", link.get("Target", ""))) for link in links
    }
    paddings = _paddings(archive) if "xl/styles.xml" in names else {}
    facts = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        path = paths.get(_attribute(sheet, "id"), "").lstrip("/")
        if path in names:
            facts[sheet.get("name", "")] = _excel_facts(archive.read(path), paddings)
    return facts


def reference(place: Place) -> str:
    """Name a cell as a spreadsheet does, such as "B7"."""
    row, column = place
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters = chr(ord("A") + letter) + letters
        column -= 1
    return f"{letters}{row + 1}"


def _place(name: str) -> Place:
    found = _REFERENCE.fullmatch(name)
    if not found:
        return -1, -1
    column = 0
    for letter in found[1]:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(found[2]) - 1, column - 1


def _paddings(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the format of each style that pads a number with zeros, by the style's number."""
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {
        each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {
        str(at): re.sub(r'[\\"]', "", code) for at, code in enumerate(formats) if _PADDING.fullmatch(code)
    }


def _excel_facts(xml: bytes, paddings: dict[str, str]) -> SheetFacts:
    facts = SheetFacts()
    stated = _DIMENSION.search(xml, 0, 10_000)
    last_row, last_column = _place(stated[1].decode()) if stated else (0, 0)
    # If the sheet declares fewer cells than its XML has bytes, it is not sparse, and counting is skipped.
    if not 0 < last_row * last_column < len(xml):
        for cell in _FILLED_CELL.finditer(xml):
            row, column = _place(cell[1].decode())
            facts.size = max(facts.size[0], row + 1), max(facts.size[1], column + 1)
            facts.filled += 1
    if not (paddings or _UNSAVED.search(xml)):
        return facts
    for place, element in _excel_cells(xml):
        value = element.findtext("{*}v")
        is_number = element.get("t", "n") == "n"
        # A formula whose result is an empty text has the type "str".
        if not value and element.find("{*}f") is not None and element.get("t") != "str":
            facts.shown[place] = f"={element.findtext('{*}f')}"
            facts.formulas.append(place)
        elif value and value.isdecimal() and is_number and element.get("s") in paddings:
            facts.shown[place] = _padded(value, paddings[element.get("s", "")])
    return facts


def _excel_cells(xml: bytes) -> Iterator[tuple[Place, Any]]:
    """Yield each cell with its place. A row or a cell that states none follows the one before it."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            row = int(element.get("r", row + 2)) - 1
            column = -1
            for cell in element.iterfind("{*}c"):
                row, column = _place(cell.attrib["r"]) if "r" in cell.attrib else (row, column + 1)
                yield (row, column), cell
            element.clear()


def _padded(digits: str, pattern: str) -> str:
    """Apply a zero-padding format: "2134" with the pattern "000-000" gives "002-134"."""
    places = pattern.count("0")
    extra = digits[:-places]
    rest = iter(digits[-places:].zfill(places))
    return extra + "".join(next(rest) if each == "0" else each for each in pattern)


def _open_document_facts(archive: zipfile.ZipFile) -> Iterator[tuple[str, SheetFacts]]:
    facts = SheetFacts()
    row = 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}table-row"):
                repeats = _count(element, "number-rows-repeated")
                _read_row(element, row, repeats, facts)
                row += repeats
                element.clear()
            elif element.tag.endswith("}table"):
                yield _attribute(element, "name") or "", facts
                facts = SheetFacts()
                row = 0


def _read_row(element: Any, row: int, repeats: int, facts: SheetFacts) -> None:
    column = 0
    for cell in element:
        width = _count(cell, "number-columns-repeated")
        text = "".join(cell.itertext())
        spans = _count(cell, "number-rows-spanned"), _count(cell, "number-columns-spanned")
        if spans != (1, 1):
            facts.merged.append(((row, column), (row + spans[0] - 1, column + spans[1] - 1)))
        if text:
            facts.size = row + repeats, max(facts.size[1], column + width)
            facts.filled += min(repeats * width, 1000)
        is_code = text.startswith("0") and text.replace("-", "").isdecimal() and len(text) > 1
        is_padded_number = is_code and _attribute(cell, "value-type") == "float"
        is_formula_error = text.startswith("#") and _attribute(cell, "formula")
        if is_padded_number or is_formula_error:
            places = (
                (down, right) for down in range(min(repeats, 1000)) for right in range(min(width, 1000))
            )
            facts.shown |= {(row + down, column + right): text for down, right in places}
        column += width


def _count(element: Any, name: str) -> int:
    return min(int(_attribute(element, name) or 1), _MOST_REPEATS)


def _attribute(element: Any, name: str) -> str | None:
    return next((str(value) for key, value in element.items() if key.endswith(f"}}{name}")), None)
