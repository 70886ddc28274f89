"""The text that a browser would show of an HTML file."""

from itertools import pairwise
from typing import Any

from wordmover._documents.blocks import Block, raised, table_row
from wordmover._support.errors import require

_STRUCK = {"del", "s", "strike"}
_NOT_TEXT = {"script", "style", "template", "noscript", "iframe", "object", "metadata"}
_HEADINGS = {"title", "h1", "h2", "h3", "h4", "h5", "h6"}
_INLINE = {
    "a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins", "kbd",
    "mark", "nobr", "q", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
    *_STRUCK,
}  # fmt: skip
_SPACED = {"br", "img", "label", "button"}


def html_blocks(data: bytes, name: str) -> list[Block]:
    bs4, etree = (require(module, "documents", f"Reading {name}") for module in ("bs4", "lxml.etree"))
    text = bs4.UnicodeDammit(data, ["utf-8"], is_html=True).unicode_markup
    if text is None or "\0" in text:
        raise ValueError(f"{name} is damaged, or is no HTML file.")
    parser = etree.HTMLParser(target=_HtmlText(), huge_tree=True, no_network=True)
    parser.feed(text.removeprefix("\ufeff") or " ")
    return list(parser.close())


class _HtmlText:
    """A target for lxml's parser."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._pieces: list[str] = []
        self._rows: list[list[int]] = []  # for each open row, the block at which each cell starts
        self._hidden = self._headings = self._raised = self._struck = 0  # how many such elements are open

    def start(self, tag: str, attributes: Any) -> None:
        self._boundary(tag)
        self._hidden += bool(self._hidden or tag in _NOT_TEXT)
        self._headings += tag in _HEADINGS
        self._raised += tag == "sup"
        # A mark that is left open ends with its cell, as in a browser.
        self._struck = 0 if tag in ("td", "th") else self._struck + (tag in _STRUCK)
        if tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th") and self._rows:
            self._rows[-1].append(len(self._blocks))

    def end(self, tag: str) -> None:
        self._boundary(tag)
        self._hidden -= bool(self._hidden)
        self._headings -= tag in _HEADINGS
        self._raised -= tag == "sup"
        self._struck -= bool(self._struck and tag in _STRUCK)
        if tag == "tr":
            self._close_row(self._rows.pop())

    def data(self, text: str) -> None:
        if not (self._hidden or self._struck):
            self._pieces.append(raised(text) if self._raised else text)

    def close(self) -> list[Block]:
        self._boundary("html")
        return self._blocks

    def _close_row(self, starts: list[int]) -> None:
        # More blocks than cells would stay as they are, and nested tables must not copy them each time.
        if starts and len(self._blocks) - starts[0] <= len(starts):
            cells = [self._blocks[start:stop] for start, stop in pairwise([*starts, len(self._blocks)])]
            self._blocks[starts[0] :] = table_row(cells)

    def _boundary(self, tag: str) -> None:
        if tag in _SPACED:
            self._pieces.append(" ")
        elif tag not in _INLINE and tag not in _NOT_TEXT and not self._hidden:
            if text := " ".join("".join(self._pieces).split()):
                self._blocks.append(Block(text, self._headings > 0))
            self._pieces.clear()
