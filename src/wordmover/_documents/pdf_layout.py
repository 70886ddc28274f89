"""Grouping the lines of a PDF's pages into headings, paragraphs, items, rows and code.

The lines stay in the order in which the file draws them, and none is dropped. So a wrong guess here changes
only a block's kind or its bounds, and never the words.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from wordmover._documents.assembling import NEW_PAGE, Draft, row_draft
from wordmover._documents.document import BlockKind
from wordmover._documents.labels import split_label
from wordmover._documents.pdf_page import BROKEN, Line

_LARGER = 1.1  # a font this many times the body's size marks a heading
_WIDER = 1.2  # line spacing this many times the usual one marks a new paragraph
_LONGEST_HEADING = 120  # characters, for a heading that is bold but not larger
_MOST_CELL_LINES = 12
_INDENT = 4  # points of indentation that count as nesting
_PRIVATE_BULLET = re.compile("^[\ue000-\uf8ff](?= |$)")  # from a font such as Symbol
_BARE_LABEL = re.compile(r"\d{1,3}|[A-Z]\.|o")
_ENDS_SENTENCE = re.compile(r"(?:[.:;!?。]|[;,] \w{2,3})[\"”’)]*$")


@dataclass
class _Group:
    """The lines of one block. Only a row has more than one cell."""

    kind: BlockKind
    cells: list[list[Line]]
    pages: int = 0  # the number of pages that begin just before it
    # For each later line, by its id(), how many pages begin just before it.
    breaks: dict[int, int] = field(default_factory=dict)

    @property
    def first(self) -> Line:
        return self.cells[0][0]

    @property
    def last(self) -> Line:
        return self.cells[-1][-1]


def drafts_of(pages: list[list[Line]]) -> list[Draft]:
    pages = [list(_with_labels_joined(lines)) for lines in pages]
    layout = _Layout(pages)
    groups: list[_Group] = []
    new_pages = 0
    for lines in pages:
        new_pages += 1
        for at, line in enumerate(lines):
            group = groups[-1] if groups else None
            starts_row = at + 1 < len(lines) and lines[at + 1].follows_gap and not line.follows_gap
            if group and not new_pages and _is_next_cell(group, line):
                group.kind = "row"
                group.cells.append([line])
            elif (
                group
                and not (starts_row and group.kind != "row")
                and layout.continues(group, line, bool(new_pages))
            ):
                group.cells[-1].append(line)
                group.breaks[id(line)] = new_pages
            else:
                groups.append(_Group(layout.kind_of(line), [[line]], new_pages))
            new_pages = 0
    return list(_as_drafts(groups))


def _with_labels_joined(lines: list[Line]) -> Iterator[Line]:
    """Join a label to the words after it, so that the gap between them is not read as two table cells."""
    held: Line | None = None
    for line, following, third in zip(lines, [*lines[1:], None], [*lines[2:], None, None], strict=False):
        line.text = _PRIVATE_BULLET.sub("•", line.text)
        if held:
            line.text = f"{held.text} {line.text}"
            line.left = held.left
            line.follows_gap = False
            held = None
        elif (
            following and following.follows_gap and not line.follows_gap and not (third and third.follows_gap)
        ):
            is_numbered_heading = _BARE_LABEL.fullmatch(line.text) and line.is_bold and following.is_bold
            if split_label(f"{line.text} A")[0] == line.text or is_numbered_heading:
                held = line
                continue
        yield line


class _Layout:
    """The usual font and line spacing of a document, against which each line is classified."""

    def __init__(self, pages: list[list[Line]]) -> None:
        sizes = Counter[float]()
        fonts = Counter[tuple[bool, bool]]()
        self._margins: dict[int, float] = {}  # for each left edge, the furthest right edge of its lines
        for line in (line for lines in pages for line in lines):
            self._margins[round(line.left)] = max(line.right, self._margins.get(round(line.left), 0.0))
            sizes[line.size] += len(line.text)
            fonts[line.is_bold, line.is_monospaced] += len(line.text)
        self._size = max(sizes, key=sizes.__getitem__, default=0.0)
        self._is_bold, self._is_monospaced = max(fonts, key=fonts.__getitem__, default=(False, False))
        # Spacing is measured before lines that begin in lower case, since those continue a paragraph.
        steps = Counter(
            round((b.bottom - a.bottom) / a.size, 1)
            for lines in pages
            for a, b in pairwise(lines)
            if a.size and b.bottom - a.bottom > a.size / 2 and b.text[0].islower()
        )
        self._step = max(steps, key=steps.__getitem__, default=1.3)

    def kind_of(self, line: Line) -> BlockKind:
        if line.is_monospaced and not self._is_monospaced:
            return "code"
        is_bold = line.is_bold and not self._is_bold and len(line.text) <= _LONGEST_HEADING
        if line.size > _LARGER * self._size or (is_bold and not line.text.endswith((".", ",", ";"))):
            return "heading"
        return "item" if split_label(line.text)[0] else "paragraph"

    def continues(self, group: _Group, line: Line, is_new_page: bool) -> bool:
        """Whether a line belongs to the block before it."""
        last = group.last
        kind = self.kind_of(line)
        step = line.bottom - last.bottom
        is_close = 0 < step <= _WIDER * self._step * max(last.size, line.size)
        if group.kind == "row":
            cell_right = max(each.right for each in group.cells[-1])
            is_below = group.cells[-2][0].right <= line.left < cell_right
            return is_close and is_below and not is_new_page
        if group.kind == "code":
            return kind == "code" and (is_new_page or 0 < step < 4 * line.size)
        if group.kind == "heading":
            return kind == "heading" and is_close and line.size == last.size and not split_label(line.text)[0]
        is_complete = _ENDS_SENTENCE.search(last.text) is not None
        if last.text.endswith(BROKEN):
            return True
        if abs(line.size - last.size) > 0.15 * last.size or (is_complete and kind != "paragraph"):
            return False
        if split_label(line.text)[0] and (group.kind == "item" or not line.text[0].isalnum()):
            # A wrapped line may begin with "7. " too, but then it is indented under the item's words.
            return (
                is_close
                and line.text[0].isdigit()
                and line.left > group.first.left + _INDENT
                and _is_full(group, line)
            )
        if is_new_page or step < 0:  # a step upwards means a new column
            margin = self._margins[round(last.left)]
            return not is_complete and kind in ("paragraph", "item") and _is_full(group, line, margin)
        is_indented = line.left > last.left + last.size and (group.kind != "item" or len(group.cells[0]) > 1)
        is_outdented = group.kind == "item" and line.left < group.first.left - _INDENT
        return is_close and not (is_complete and (is_indented or is_outdented or not _is_full(group, line)))


def _is_full(group: _Group, following: Line, margin: float = 0.0) -> bool:
    """Whether the group's last line had no room for the first word of the following one.

    A group of one line does not show where the right margin is, so `margin` supplies it.
    """
    right = max(line.right for line in [*group.cells[0][-3:], following])
    if len(group.cells[0]) == 1:
        right = max(right, margin)
    word = following.text.split()[0]
    width = (following.right - following.left) * (len(word) + 2) / len(following.text)
    return group.last.right + 1.2 * width > right


def _is_next_cell(group: _Group, line: Line) -> bool:
    """Whether a line stands to the right of a block, at its height."""
    if line.follows_gap:
        return True
    cell = group.cells[-1]
    top = min(each[0].top for each in group.cells)
    is_beside = line.left >= max(each.right for each in cell[-_MOST_CELL_LINES:])
    bottom = max(each[-1].bottom for each in group.cells)
    is_within = top - 3 * line.size <= line.top < bottom - line.size / 2
    return is_beside and is_within and len(cell) <= _MOST_CELL_LINES


def _as_drafts(groups: list[_Group]) -> Iterator[Draft]:
    sizes = sorted({group.first.size for group in groups if group.kind == "heading"}, reverse=True)
    indents: list[float] = []  # the indentation of each list that is still open
    for group in groups:
        yield Draft("paragraph", NEW_PAGE * group.pages)
        if group.kind != "item":
            indents = []
        if group.kind == "row":
            yield row_draft(_flowing(group, cell) for cell in group.cells)
        elif group.kind == "code":
            yield Draft("code", _indented(group))
        elif group.kind == "heading":
            yield Draft("heading", _flowing(group, group.cells[0]), depth=sizes.index(group.first.size) + 1)
        elif group.kind == "item":
            indents = [*(each for each in indents if each < group.first.left - 2 * _INDENT), group.first.left]
            yield Draft("item", _flowing(group, group.cells[0]), depth=len(indents))
        else:
            yield Draft("paragraph", _flowing(group, group.cells[0]))


def _flowing(group: _Group, lines: list[Line]) -> str:
    """Join lines into running text. The two parts of a broken word are left together."""
    text = " ".join(NEW_PAGE * group.breaks.get(id(line), 0) + line.text for line in lines)
    return text.replace(f"{BROKEN} ", BROKEN)


def _indented(group: _Group) -> str:
    lines = group.cells[0]
    margin = min(line.left for line in lines)
    letter = 0.6 * group.first.size or 1  # the width of a character in a monospaced font
    written = []
    for line in lines:
        page_breaks = NEW_PAGE * group.breaks.get(id(line), 0)
        indentation = " " * min(round((line.left - margin) / letter), 200)
        written.append(page_breaks + indentation + line.text)
    return "\n".join(written)
