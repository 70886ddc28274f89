"""The document model that every reader returns: a text, and the blocks that it is made of."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from wordmover._support.wording import short
from wordmover._text.sentences import sentences
from wordmover._text.tokens import Span

# A "title" is a short line that only looks like a heading. A "margin" is a page's header or footer, and a
# "rule" is markup with no words, such as "---".
BlockKind = Literal["heading", "title", "paragraph", "item", "row", "code", "margin", "rule"]

SEPARATOR = " > "  # between the headings of a section's name
_LONGEST_NAME = 200  # characters of one heading, since every passage under it stores it
_EMPHASIS = re.compile(r"\*\*+|__+|(?<=\])\([^()\s]*\)|\\(?=[^\w\s])")
_ENDS_LEAD_IN = re.compile(r"[:：][*_\s]*$")


class Block(NamedTuple):
    """A heading, a paragraph, an item of a list, a row of a table, or a piece of code.

    Attributes:
        span: All of it, with its label and its markup.
        body: Its own words, within the span.
        label: Such as "4.2", "(a)" or "•"; or "" for none.
        depth: A heading's level, or the number of lists that an item is nested in.
        page: The page on which it begins, if the format has pages.
        parent: The index of the nearest heading, lead-in or item above it, or −1. A lead-in is a
            paragraph that ends with a colon.
    """

    kind: BlockKind
    span: Span
    body: Span
    label: str = ""
    depth: int = 0
    page: int | None = None
    parent: int = -1


class Link(NamedTuple):
    """A link. Its span covers the target if that is written in the text, and otherwise the link's words."""

    span: Span
    target: str


class Document(str):
    """A file's text, with its structure. Every character but white space lies in one block.

    Attributes:
        markup: The spans within blocks that are not words, such as the brackets and the target of a link.
        page_starts: The offset at which each page begins, if the format has pages.
        unread: A sentence for each part of the file that could not be read.
    """

    blocks: Sequence[Block] = ()
    links: Sequence[Link] = ()
    markup: Sequence[Span] = ()
    page_starts: Sequence[int] = ()
    unread: Sequence[str] = ()

    def without_markup(self) -> str:
        """Return the text with spaces in the place of its markup, so that offsets stay the same."""
        pieces: list[str] = []
        cursor = 0
        for start, end in self.markup:
            pieces += self[cursor:start], " " * (end - start)
            cursor = end
        return "".join(pieces) + self[cursor:]

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None

    def ancestors(self, at: int) -> list[int]:
        """Return the indices of the headings, lead-ins and items above a block, the outermost first."""
        found = []
        while (at := self.blocks[at].parent) >= 0:
            found.append(at)
        return found[::-1]

    def name_of(self, at: int) -> str:
        """Return a block's words as a section's name. For a lead-in, only its last sentence is used."""
        block = self.blocks[at]
        words = self[slice(*block.body)]
        if block.kind in ("paragraph", "item") and (spans := sentences(words)):
            sentence = spans[-1] if _ENDS_LEAD_IN.search(words) else spans[0]
            words = words[slice(*sentence)]
        label = block.label if any(map(str.isalnum, block.label)) else ""
        return short(_EMPHASIS.sub("", f"{label} {words}"), _LONGEST_NAME)

    def section_of(self, at: int) -> str | None:
        """Return the headings and lead-ins above a block as one string, or None."""
        return SEPARATOR.join(map(self.name_of, self.ancestors(at))) or None


def make_document(text: str, blocks: Iterable[Block]) -> Document:
    document = Document(text)
    document.blocks = list(_with_parents(text, list(blocks)))
    return document


def _with_parents(text: str, blocks: list[Block]) -> Iterator[Block]:
    """Yield the blocks with their parents set.

    A heading contains everything up to the next heading of the same or a higher level. A lead-in contains
    the list, table or code after it.
    """
    headings: list[int] = []  # those that are open, the outermost first
    inner: list[int] = []  # the open lead-in and items below them
    for at, block in enumerate(blocks):
        if block.kind in ("margin", "rule"):
            yield block
            continue
        if block.kind in ("heading", "title"):
            while headings and _rank(blocks[headings[-1]]) >= _rank(block):
                headings.pop()
            inner = []
        elif block.kind == "item":
            while inner and blocks[inner[-1]].kind == "item" and blocks[inner[-1]].depth >= block.depth:
                inner.pop()
        else:
            while inner and _closes(blocks[inner[-1]], block, follows_directly=inner[-1] == at - 1):
                inner.pop()
        enclosing = inner or headings
        yield block._replace(parent=enclosing[-1] if enclosing else -1)
        if block.kind in ("heading", "title"):
            headings.append(at)
        elif block.kind == "item" or (
            block.kind == "paragraph" and _ENDS_LEAD_IN.search(text[slice(*block.body)])
        ):
            inner.append(at)


def _rank(heading: Block) -> float:
    """Return the level of a heading. Titles rank below all true headings."""
    return heading.depth if heading.kind == "heading" else 100 + heading.depth


def _closes(above: Block, block: Block, *, follows_directly: bool) -> bool:
    """Whether a paragraph, a row or code ends an open item or lead-in."""
    if above.kind == "item":
        return block.depth < above.depth
    return block.kind == "paragraph" and block.depth <= above.depth and not follows_directly
