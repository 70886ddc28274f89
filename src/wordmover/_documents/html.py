"""Reading the visible blocks of an HTML file. turbohtml decodes and parses it as browsers do."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wordmover._documents.assembling import Draft, FileContent, linked, raised, table_drafts, without_marks
from wordmover._documents.document import BlockKind
from wordmover._documents.labels import counter
from wordmover._support.errors import require

_NOT_SHOWN = {
    "script",
    "style",
    "template",
    "noscript",
    "iframe",
    "object",
    "metadata",
    "datalist",
    "rt",
    "rp",
}
_STRUCK = {"del", "s", "strike"}
_HEADINGS = {"title": 0, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
# HTML's block-level elements. Any other element, including an unknown one, is inline.
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr",
    "legend", "main", "nav", "p", "section", "summary", "td", "text", "th", "tr",
}  # fmt: skip
_BLOCK_DISPLAYS = {"block", "flex", "grid", "list-item", "table-row"}
_SPACED = {"button", "label", "td", "th"}
_LIST_STYLES = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_STYLES |= {"lower-roman": "i", "upper-roman": "I"}
_DEEPEST = 150  # levels of nesting; the text of deeper elements is read without its structure
_WIDEST_CELL = 50  # columns


def read_html(data: bytes, name: str) -> FileContent:
    turbohtml = require("turbohtml", "documents", f"Reading {name}")
    require("turbohtml.cssom", "documents", f"Reading {name}")
    page = turbohtml.parse(data, positions=False)
    if b"\0" in data and not str(page.encoding).lower().startswith("utf-16"):
        raise ValueError(f"{name} is damaged, or is no HTML file.")
    reader = _Reader(turbohtml, page)
    reader.read_children(page, 0)
    drafts = reader.finish()
    lost = sum(draft.text.count("\ufffd") for draft in drafts) - data.count("\ufffd".encode())
    unread = []
    if lost > 0:
        unread.append(f"{name} has bytes that are not {page.encoding}, which are read as “\ufffd”.")
    return FileContent(drafts, unread)


class _Reader:
    """Walks the elements in order, and collects the text of the open block."""

    def __init__(self, turbohtml: Any, page: Any) -> None:
        self._turbohtml = turbohtml
        self._has_sheets = page.find("style") is not None
        self._struck = set(self._struck_by_sheets(page))
        self._drafts: list[Draft] = []
        self._pieces: list[str] = []
        self._kind: BlockKind = "paragraph"
        self._level = 0  # the level of the heading that is being read
        self._label = ""  # of an item whose first block is yet to come
        self._depth = 0  # how many lists enclose the current element
        self._target = ""  # the target of the link that is being read
        self._is_raised = False

    def finish(self) -> list[Draft]:
        self._end_block()
        drafts, self._drafts = self._drafts, []
        return drafts

    def read_children(self, parent: Any, nesting: int) -> None:
        for node in parent.children:
            if isinstance(node, self._turbohtml.Text):
                self._add(node.text)
            elif isinstance(node, self._turbohtml.Element):
                self._read_element(node, nesting + 1)

    def _add(self, text: str) -> None:
        text = without_marks(text if self._kind == "code" else text.replace("\n", " "))
        if self._is_raised:
            text = raised(text)
        # Links within the page are ignored. Any other link is recorded once, at its first piece of text.
        if self._target and not self._target.startswith("#") and text.strip():
            words = text.strip()
            text = text.replace(words, linked(words, self._target), 1)
            self._target = "#"
        self._pieces.append(text)

    def _end_block(self) -> None:
        text = "".join(self._pieces)
        self._pieces = []
        if text.strip():
            kind = "item" if self._label and self._kind == "paragraph" else self._kind
            self._drafts.append(
                Draft(kind, text, self._label, self._level if kind == "heading" else self._depth)
            )
            self._label = ""

    def _read_element(self, element: Any, nesting: int) -> None:
        tag = element.tag
        style = self._style(element)
        if tag in _NOT_SHOWN or self._is_hidden(element, style):
            return
        if nesting > _DEEPEST:
            self._add(f" {' '.join(element.stripped_strings)} ")
        elif (shown := _control_text(element)) is not None:
            self._add(f" {shown} ")
        elif tag == "br":
            self._pieces.append("\n")
        elif tag == "table":
            self._read_table(element, nesting)
        elif tag in ("ol", "ul", "menu"):
            self._read_list(element, style, nesting)
        elif tag in _HEADINGS or tag == "pre":
            self._end_block()
            outer = self._kind, self._level
            self._kind, self._level = ("code", 0) if tag == "pre" else ("heading", _HEADINGS[tag])
            self.read_children(element, nesting)
            self._end_block()
            self._kind, self._level = outer
        elif self._kind != "code" and (
            tag in _BLOCKS or tag == "li" or style.get("display") in _BLOCK_DISPLAYS
        ):
            self._end_block()
            self._read_inline(element, style, nesting)
            self._end_block()
        else:
            self._read_inline(element, style, nesting)

    def _read_inline(self, element: Any, style: Any, nesting: int) -> None:
        outer_target = self._target
        was_raised = self._is_raised
        space = " " if element.tag in _SPACED else ""
        if element.tag == "a":
            self._target = element.attrs.get("href") or ""
        self._is_raised = was_raised or element.tag == "sup" or style.get("vertical-align") == "super"
        self._pieces.append(space)
        self.read_children(element, nesting)
        self._pieces.append(space)
        self._is_raised = was_raised
        if element.tag == "a":
            self._target = outer_target

    def _read_list(self, element: Any, style: Any, nesting: int) -> None:
        self._end_block()
        self._depth += 1
        items = [node for node in element.children if getattr(node, "tag", "") == "li"]
        step = -1 if "reversed" in element.attrs else 1
        number = _integer(element.attrs.get("start"), len(items) if step < 0 else 1)
        marker = style.get("list-style-type")
        counting = _LIST_STYLES.get(marker) or element.attrs.get("type") or "1"
        for node in element.children:
            if isinstance(node, self._turbohtml.Text):
                self._add(node.text)
            elif isinstance(node, self._turbohtml.Element):
                if node.tag == "li" and not self._is_hidden(node, self._style(node)):
                    self._end_block()
                    number = _integer(node.attrs.get("value"), number)
                    self._label = f"{counter(number, counting)}." if element.tag == "ol" else "•"
                    number += step
                self._read_element(node, nesting + 1)
        self._end_block()
        self._label = ""
        self._depth -= 1

    def _read_table(self, table: Any, nesting: int) -> None:
        before = self.finish()
        rows = []
        for part in self._shown_children(table):
            if part.tag == "caption":
                self.read_children(part, nesting + 1)
                before += self.finish()
                continue
            for row in [part] if part.tag == "tr" else self._shown_children(part):
                cells: list[list[Draft]] = []
                for cell in self._shown_children(row):
                    self.read_children(cell, nesting + 3)
                    cells.append(self.finish())
                    cells += [[]] * (min(_integer(cell.attrs.get("colspan"), 1), _WIDEST_CELL) - 1)
                rows.append(cells)
        before += table_drafts(rows, self._depth)
        self._drafts = before

    def _shown_children(self, parent: Any) -> Iterator[Any]:
        for node in parent.children:
            is_element = isinstance(node, self._turbohtml.Element) and node.tag not in _NOT_SHOWN
            if is_element and not self._is_hidden(node, self._style(node)):
                yield node

    def _style(self, element: Any) -> Any:
        if self._has_sheets or "style" in element.attrs:
            return self._turbohtml.cssom.computed_style(element)
        return {}

    def _is_hidden(self, element: Any, style: Any) -> bool:
        """Whether an element is hidden. Struck-through text counts as hidden, since it was withdrawn."""
        if element.tag in ("html", "body"):  # a page may hide everything until its script has run
            return False
        if element.tag in _STRUCK or "hidden" in element.attrs or element in self._struck:
            return True
        is_struck = "line-through" in (element.attrs.get("style") or "")
        return is_struck or style.get("display") == "none" or style.get("visibility") == "hidden"

    def _struck_by_sheets(self, page: Any) -> Iterator[Any]:
        """Yield the elements that style sheets strike through. Computed styles lack `text-decoration`."""
        for sheet in page.find_all("style"):
            for rule in self._turbohtml.cssom.StyleSheet(sheet.text).rules:
                values = (rule.style.get(name) or "" for name in ("text-decoration", "text-decoration-line"))
                if any("line-through" in value for value in values):
                    with suppress(self._turbohtml.SelectorSyntaxError):  # a browser skips such a rule too
                        yield from page.select(rule.selector_text)


def _control_text(element: Any) -> str | None:
    """Return what an image or a form's control shows, or None for any other element."""
    attributes = element.attrs
    if element.tag == "img":
        return str(attributes.get("alt") or "")
    if element.tag == "select":
        options = element.find_all("option")
        chosen = [each for each in options if "selected" in each.attrs] or options[:1]
        return ", ".join(each.text for each in chosen)
    if element.tag != "input":
        return None
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in attributes else "☐"
    return "" if kind in ("hidden", "password") else str(attributes.get("value") or "")


def _integer(text: str | None, default: int) -> int:
    try:
        return int((text or "")[:9])
    except ValueError:
        return default
