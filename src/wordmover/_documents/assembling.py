"""Assembling a `Document` and its text from the blocks that the HTML, Word and PDF readers find."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wordmover._documents.document import Block, BlockKind, Document, Link, make_document
from wordmover._documents.labels import looks_like_title, split_label
from wordmover._support import limits

# Readers mark links and page breaks in a block's text with these Unicode noncharacters.
_LINK_START, _LINK_TARGET, _LINK_END, NEW_PAGE = "\ufdd0\ufdd1\ufdd2\ufdd3"
_MARK = re.compile(f"{_LINK_START}|{_LINK_TARGET}([^{_LINK_END}]*){_LINK_END}|{NEW_PAGE}")
_RESERVED = re.compile("[\ufdd0-\ufdd3]")
_SPACES = re.compile(r"[^\S\n]+")
_LINE_END = re.compile(r" ?\n[\n ]*")
_RAISED = str.maketrans("-−+0123456789", "⁻⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONGEST_CELL = 1000  # characters; a longer cell with several paragraphs indicates a layout table


class Draft(NamedTuple):
    """A block as a reader finds it. If it has no label, one is looked for at the start of its text."""

    kind: BlockKind
    text: str
    label: str = ""
    depth: int = 0


class FileContent(NamedTuple):
    drafts: list[Draft]
    unread: list[str]  # a sentence for each part that could not be read


def without_marks(text: str) -> str:
    """Replace the reserved characters in a file's own text, so that none is taken for one of our marks."""
    return _RESERVED.sub("\ufffd", text)


def linked(words: str, target: str) -> str:
    return f"{_LINK_START}{words}{_LINK_TARGET}{_RESERVED.sub('', target)}{_LINK_END}"


def raised(text: str) -> str:
    """Convert digits and signs to superscripts, so that 10⁶ is not 106. Letters, as in "1st", are kept."""
    return text.translate(_RAISED)


def table_drafts(rows: Sequence[Sequence[Sequence[Draft]]], depth: int = 0) -> list[Draft]:
    """Make one block of each row, so that a value stays with its label and in its column.

    For a table that is used only for page layout, return the blocks of its cells instead.
    """
    cells = [cell for row in rows for cell in row if cell]
    if len(cells) < 2 or max(map(len, rows)) < 2 or any(map(_is_layout_cell, cells)):
        return [draft for cell in cells for draft in cell]
    return [
        row_draft([" ".join(f"{each.label} {each.text}" for each in cell) for cell in row], depth)
        for row in rows
        if any(row)
    ]


def row_draft(cells: Iterable[str], depth: int = 0) -> Draft:
    escaped = (" ".join(cell.split()).replace("|", "\\|") for cell in cells)
    return Draft("row", f"| {' | '.join(escaped)} |", depth=depth)


def _is_layout_cell(cell: Sequence[Draft]) -> bool:
    if len(cell) < 2:
        return False
    has_structure = any(each.kind in ("heading", "row") for each in cell)
    return has_structure or sum(len(each.text) for each in cell) > _LONGEST_CELL


def assemble(content: FileContent, name: str) -> Document:
    """Join the drafts into a `Document`, with a blank line between blocks except within a list or table."""
    text = io.StringIO()
    blocks: list[Block] = []
    links: list[Link] = []
    page_starts: list[int] = []
    for draft in content.drafts:
        words, own_links, new_pages = _take_out_marks(_tidied(draft))
        if not (words or draft.label):
            page_starts += [text.tell()] * len(new_pages)
            continue
        kind, label, label_length = _classify(draft, words)
        if blocks:
            text.write("\n" if kind == blocks[-1].kind and kind in ("item", "row") else "\n\n")
        depth = max(draft.depth, 1) if kind == "item" else draft.depth
        if kind == "item":
            text.write("  " * (depth - 1))
        start = text.tell()
        if draft.label:
            text.write(f"{draft.label} ")
        offset = text.tell()
        text.write(words)
        links += [Link((offset + first, offset + last), target) for (first, last), target in own_links]
        page_starts += [offset + place if place else start for place in new_pages]
        page = bisect_right(page_starts, start) or None
        end = text.tell()
        blocks.append(Block(kind, (start, end), (offset + label_length, end), label, depth, page))
        limits.check_bytes(end, f"The text of {name}", "Split the file.")
    document = make_document(text.getvalue(), blocks)
    document.links = links
    document.page_starts = page_starts
    document.unread = content.unread
    return document


def _tidied(draft: Draft) -> str:
    """Collapse white space, but keep line breaks. Code keeps its indentation and spacing."""
    if draft.kind == "code":
        return draft.text.strip("\n").rstrip()
    return _LINE_END.sub("\n", _SPACES.sub(" ", draft.text)).strip()


def _take_out_marks(marked: str) -> tuple[str, list[Link], list[int]]:
    """Return the text without our marks, its links, and the offsets at which pages begin."""
    links: list[Link] = []
    new_pages: list[int] = []
    removed = link_start = 0
    for mark in _MARK.finditer(marked):
        place = mark.start() - removed
        removed += len(mark[0])
        if mark[0] == NEW_PAGE:
            new_pages.append(place)
        elif mark[0] == _LINK_START:
            link_start = place
        else:
            links.append(Link((link_start, place), mark[1]))
    words = _MARK.sub("", marked)
    return (words if words.strip() else ""), links, new_pages


def _classify(draft: Draft, words: str) -> tuple[BlockKind, str, int]:
    """Return a block's kind, its label, and the label's length if it was typed as part of the words."""
    if draft.label or draft.kind not in ("paragraph", "heading", "item"):
        return draft.kind, draft.label, 0
    label, length = split_label(words)
    if draft.kind != "paragraph":
        return draft.kind, label, length
    if label:
        return "item", label, length
    return "title" if not draft.depth and looks_like_title(words) else "paragraph", "", 0
