"""The paragraphs, headings, rows and pages of which a formatted document's text is made."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from wordmover._documents.document import Document, Section
from wordmover._support import limits

LONGEST_HEADING = 200  # characters, since every passage under it stores it
_RAISED = str.maketrans("-−+0123456789", "⁻⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹")


class Block(NamedTuple):
    text: str
    is_heading: bool = False
    page: int | None = None


def raised(text: str) -> str:
    """Spell a superscript, so that 10⁶ is not 106. Letters, as in "1st", stay as they are."""
    return text.translate(_RAISED)


def table_row(cells: Sequence[Sequence[Block]]) -> list[Block]:
    """Make one block of a row, so that a value stays with its label and in its column.

    A row with one filled cell, or with several paragraphs or a heading in a cell, only lays out the page.
    """
    blocks = list(chain(*cells))
    if len(blocks) < 2 or max(map(len, cells)) > 1 or any(each.is_heading for each in blocks):
        return blocks
    return [Block("|" + "".join(f" {cell[0].text.strip()} |" if cell else " |" for cell in cells))]


def joined(blocks: Iterable[Block], name: str) -> Document:
    """Blocks are parted by empty lines, so that each ends a sentence."""
    texts, sections, start = [], [], 0
    for text, is_heading, page in blocks:
        if not (text := text.strip()):
            continue
        if is_heading:
            sections.append(Section(start, start + len(text), heading=text[:LONGEST_HEADING]))
        elif page:
            sections.append(Section(start, page=page))
        texts.append(text)
        limits.check_bytes(start := start + len(text) + 2, f"The text of {name}", "Split the file.")
    return Document.of("\n\n".join(texts), sections)
