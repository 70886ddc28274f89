"""Reading the blocks of Markdown and plain text. The text is kept unchanged, so line numbers stay valid."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from wordmover._documents.document import Block, BlockKind, Document, Link, make_document
from wordmover._documents.labels import looks_like_title, split_label, style_of
from wordmover._text.tokens import Span

_LEAVES: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "html_block": "paragraph",
    "tr_open": "row",
    "fence": "code",
    "code_block": "code",
    "hr": "rule",
}
_FRONT_MATTER = re.compile(r"---\n(?:[#\w].*\n)(?:.+\n){0,200}?---$", re.MULTILINE)
# Replaced before parsing: "\r", which the parser would count as a line end, and reStructuredText's
# underlines of "~" and "^", which it would not recognise.
_FOR_THE_PARSER = re.compile(r"\r|(?<=\S\n)([~^])\1{3,}$", re.MULTILINE)
_HEADING_START = re.compile(r"#{1,6}[ \t]+")
_HEADING_END = re.compile(r"(?<![ \t])(?:[ \t]+#+|[ \t\r]*\n[ \t]*[=~^-]+)$")
_LINK = re.compile(r"\[[^\[\]]{1,500}\]\((?P<target>(?:[^\s()]|\([^\s()]*\)){1,2000})\)")
_QUOTED_LINE = re.compile(r"\n[ \t]*((?:>[ \t]*)+)")
_QUOTING = re.compile(r"(?:>[ \t]*)*")
_NO_WORDS = re.compile(r"[-=_*|:~`\s]+")
_PIPE_ROW = re.compile(r"\|.*\|")
_ENDS_CLAUSE = re.compile(r"(?:[.:;!?。]|[;,] \w{2,3})[\"”’)*_]*\s*$")


def read_text(text: str, *, is_markdown: bool = False) -> Document:
    """Read plain text or Markdown. One parser serves both, since their lists and headings look alike.

    In plain text, an indented line is not treated as code.
    """
    lines = _Lines(text)
    blocks: list[Block] = []
    done = 0  # the number of lines that are already in blocks
    source = _FOR_THE_PARSER.sub(lambda found: " " if found[0] == "\r" else "-" * len(found[0]), text)
    if front_matter := _FRONT_MATTER.match(source):
        done = front_matter[0].count("\n") + 1
        blocks.append(lines.block("code", 0, done))
        source = "\n" * (done - 1) + source[front_matter.end() :]
    depth = 0
    for token in _parser(is_markdown).parse(source):
        if token.type in ("list_item_open", "list_item_close"):
            depth += token.nesting
        if token.type in _LEAVES and token.map and token.map[0] >= done:
            first, stop = token.map
            blocks += lines.loose(done, first)
            blocks += lines.leaf(token, first, stop, depth)
            done = stop
    blocks += lines.loose(done, len(lines.starts) - 1)
    document = make_document(text, _nested_by_style(blocks))
    if "](" in text or ">" in text:
        document.links, document.markup = _links_and_markup(text, blocks)
    return document


def _links_and_markup(text: str, blocks: list[Block]) -> tuple[list[Link], list[Span]]:
    """Find the links, and the ">" that a quotation repeats on each of its lines."""
    links: list[Link] = []
    markup: list[Span] = []
    for block in blocks:
        if block.kind == "code":
            continue
        own: list[Span] = []
        for link in _LINK.finditer(text, *block.body):
            links.append(Link(link.span("target"), link["target"]))
            own += (link.start(), link.start() + 1), (link.start("target") - 2, link.end())
        if text[block.span[0]] == ">":
            own += [found.span(1) for found in _QUOTED_LINE.finditer(text, *block.body)]
        markup += sorted(own)
    return links, markup


def read_lines(text: str, kind: BlockKind) -> Document:
    """Read a file whose lines are independent: the rows of a table, or source code."""
    lines = _Lines(text)
    filled = [at for at in range(len(lines.starts) - 1) if lines[at].strip()]
    if kind == "code":
        return make_document(text, [lines.block(kind, 0, len(lines.starts) - 1)] if filled else [])
    spans = ((lines.starts[at], lines.starts[at] + len(lines[at].rstrip("\r\n"))) for at in filled)
    return make_document(text, (Block(kind, span, span) for span in spans))


@cache
def _parser(is_markdown: bool) -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    return parser if is_markdown else parser.disable(["code", "html_block"])


class _Lines:
    """A text's lines. Its methods make the blocks of the lines from `first` up to `stop`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def __getitem__(self, line: int) -> str:
        return self.text[self.starts[line] : self.starts[line + 1]]

    def block(self, kind: BlockKind, first: int, stop: int, depth: int = 0) -> Block:
        start = self.starts[first]
        whole = self.text[start : self.starts[stop]]
        span = start + len(whole) - len(whole.lstrip()), start + len(whole.rstrip())
        # Code keeps the indentation of its first line.
        body = (start, span[1]) if kind == "code" else span
        return Block(kind, body, body, depth=depth)

    def loose(self, first: int, stop: int) -> Iterator[Block]:
        """Yield blocks for the lines that the parser skips, such as a table's rule or a link definition."""
        for line in range(first, stop):
            if self[line].strip():
                yield self.block("rule" if _NO_WORDS.fullmatch(self[line]) else "paragraph", line, line + 1)

    def leaf(self, token: Any, first: int, stop: int, depth: int) -> Iterator[Block]:
        kind = _LEAVES[token.type]
        if not self.text[self.starts[first] : self.starts[stop]].strip():
            return
        if kind == "paragraph":
            for start, end in pairwise([*self._breaks(first, stop), stop]):
                if self.text[self.starts[start] : self.starts[end]].strip():
                    yield self._prose(start, end, depth)
            return
        block = self.block(kind, first, stop, depth)
        if kind == "heading":
            start, end = block.span
            opening = _HEADING_START.match(self.text, start, end)
            closing = _HEADING_END.search(self.text, start, end)
            end = closing.start() if closing else end
            label, start = split_label(self.text, min(opening.end(), end) if opening else start, end)
            block = block._replace(body=(start, end), label=label, depth=int(token.tag[1]))
        yield block

    def _breaks(self, first: int, stop: int) -> Iterator[int]:
        """Yield the lines of a paragraph at which a block begins: an item, a row, or what follows a title."""
        yield first
        start = first
        width = max(len(self[line].rstrip()) for line in range(first, stop))
        for line in range(first + 1, stop):
            before, own = self[line - 1].strip(), self[line].strip()
            is_in_list = bool(split_label(self[start].strip())[0])
            if not own:
                continue
            if split_label(own)[0]:
                # "see clause" may be wrapped before "7. The tenant", so the line before must be complete.
                follows_first_line = start == line - 1
                is_break = (
                    bool(_ENDS_CLAUSE.search(before[-20:]))
                    or (follows_first_line and is_in_list and len(before) < 60)
                    or (follows_first_line and looks_like_title(before))
                )
            elif _PIPE_ROW.fullmatch(before) or _PIPE_ROW.fullmatch(own):
                is_break = True
            else:
                had_room = len(before) + 1 + len(own.split()[0]) <= width or before.endswith(":")
                is_break = (
                    line == first + 1 and had_room and not own[0].islower() and looks_like_title(before)
                )
            if is_break:
                start = line
                yield line

    def _prose(self, first: int, stop: int, depth: int) -> Block:
        block = self.block("paragraph", first, stop, depth)
        start, end = block.span
        words = self.text[start:end]
        if _NO_WORDS.fullmatch(words) and len(words) > 2:
            return block._replace(kind="rule")
        if _PIPE_ROW.fullmatch(words):
            return block._replace(kind="row")
        quoting = _QUOTING.match(words)
        label, body = split_label(self.text, start + (quoting.end() if quoting else 0), end)
        if label:
            return block._replace(kind="item", label=label, body=(body, end))
        if not depth and looks_like_title(words):
            return block._replace(kind="title", depth=0 if words.isupper() else 1)
        return block


def _nested_by_style(blocks: list[Block]) -> Iterator[Block]:
    """Nest items whose labels Markdown lacks, such as "(a)" or "4.2". Each new style opens a sublist."""
    styles: list[str] = []  # of the open lists; "" for one that Markdown knows
    for block in blocks:
        if block.kind == "item" and not _is_markdown_label(block.label):
            style = style_of(block.label)
            styles = styles[: styles.index(style) + 1] if style in styles else [*styles, style]
            block = block._replace(depth=len(styles))
        elif block.kind == "item":
            block = block._replace(depth=max(block.depth, 1))
            styles = [""] * block.depth
        elif not block.depth or block.kind in ("heading", "title"):
            styles = []
        yield block


def _is_markdown_label(label: str) -> bool:
    return style_of(label) in ("1.", "1)") or label in "-*+"
