"""A passage as its reader would see it: headings, items, rows and code, with no Markdown left over."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from wordmover._documents.document import Block, Document
from wordmover._documents.plain import read_text
from wordmover._pages.markup import Tag, escape, tagged
from wordmover._text.tokens import Span

# Markdown's bold markers, the backticks around code, and a backslash that escapes punctuation.
_INLINE_MARKUP = re.compile(r"(?<![\w*])\*\*(?=\S)|(?<=\S)\*\*(?![\w*])|`+|\\(?=[^\w\s]|_)")
_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~).*\n?")
_CELL = re.compile(r"(?:\\\||[^|])+")


def passage_html(text: str, marks: Sequence[Tag] = (), header: str = "") -> str:
    """Render a passage as HTML, with `marks`, which must be in order.

    If the passage begins inside a table, `header` is that table's first row.
    """
    document = read_text(text)
    pieces = []
    for is_table, run in groupby(document.blocks, lambda block: block.kind in ("row", "rule")):
        if not is_table:
            pieces += [_block(document, block, marks) for block in run]
        elif rows := [_row(document, block, marks, "td") for block in run if block.kind == "row"]:
            if header and not pieces:
                head = read_text(header)
                rows[:0] = [_row(head, block, (), "th") for block in head.blocks]
            pieces.append(f'<div class="wm-table"><table>{"".join(rows)}</table></div>')
    return "".join(pieces)


def _block(document: Document, block: Block, marks: Sequence[Tag]) -> str:
    if block.kind == "code":
        fences = [found.span() for found in _FENCE.finditer(document, *block.span)]
        return f"<pre>{_without(document, block.span, fences, marks)}</pre>"
    label = "•" if block.label in ("-", "*", "+") else block.label
    words = f"{escape(label)} {_words(document, block.body, marks)}".lstrip()
    if block.kind == "item":
        return f'<p class="wm-item" dir="auto" style="--depth:{min(block.depth, 6)}">{words}</p>'
    return f'<h3 dir="auto">{words}</h3>' if block.kind == "heading" else f'<p dir="auto">{words}</p>'


def _row(document: Document, block: Block, marks: Sequence[Tag], tag: str) -> str:
    cells = (_words(document, cell.span(), marks) for cell in _CELL.finditer(document, *block.span))
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _words(document: Document, span: Span, marks: Sequence[Tag]) -> str:
    hidden = [*document.markup, *(found.span() for found in _INLINE_MARKUP.finditer(document, *span))]
    return _without(document, span, sorted(hidden), marks)


def _without(text: str, span: Span, hidden: list[Span], marks: Sequence[Tag]) -> str:
    pieces = []
    for start, end in _between(span, hidden):
        inside = [each for each in marks if each.start < end and each.end > start]
        own = [
            each._replace(start=max(each.start, start) - start, end=min(each.end, end) - start)
            for each in inside
        ]
        pieces.append(tagged(text[start:end], [], own))
    return "".join(pieces)


def _between(span: Span, hidden: list[Span]) -> Iterator[Span]:
    cursor, stop = span
    for start, end in [*hidden, (stop, stop)]:
        if cursor < min(start, stop):
            yield cursor, min(start, stop)
        cursor = max(cursor, end)
