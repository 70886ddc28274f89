"""Cutting a document into passages along its blocks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from wordmover._documents.document import SEPARATOR, Document
from wordmover._support.wording import short
from wordmover._text.sentences import count_words, sentence_runs
from wordmover._text.tokens import Span

_LINE = re.compile(r"\S.*\S|\S")
_LONGEST_HEADER = 300  # characters


class Passage(NamedTuple):
    """A span of a document, and its location. The last four fields become columns of an index.

    Attributes:
        heading: The nearest one above it.
        section: All the headings above it, the outermost first.
        header: The first row of the table that it begins in.
    """

    span: Span
    page: int | None = None
    heading: str | None = None
    section: str | None = None
    header: str | None = None


class _Piece(NamedTuple):
    """A part of a block that is never cut."""

    start: int
    end: int
    words: int
    block: int


def cut_into_passages(text: str, size: int) -> Iterator[Passage]:
    """Yield passages of at most `size` words, each on one page and under one heading.

    A block stays whole if it fits. A heading with no text of its own stays with what follows it.
    """
    if not isinstance(text, Document):
        yield from map(Passage, sentence_runs(text, size))
        return
    headers = _table_headers(text)
    run: list[_Piece] = []
    words = 0
    has_body = False
    for piece in _pieces(text, size):
        is_heading = text.blocks[piece.block].kind == "heading"
        is_new_page = bool(run) and text.page_at(piece.start) != text.page_at(run[-1].start)
        if run and (words + piece.words > size or (has_body and (is_heading or is_new_page))):
            yield _placed(text, run, headers)
            run = []
            words = 0
            has_body = False
        run.append(piece)
        words += piece.words
        has_body = has_body or text.blocks[piece.block].kind not in ("heading", "margin")
    if run:
        yield _placed(text, run, headers)


def _pieces(document: Document, size: int) -> Iterator[_Piece]:
    room = size  # the words left in a passage after the headings directly before this block
    for at, block in enumerate(document.blocks):
        start, end = block.span
        starts = document.page_starts
        cuts = starts[bisect_right(starts, start) : bisect_left(starts, end)]
        for first, last in pairwise([start, *cuts, end]):
            whole = document[first:last]
            words = count_words(whole)
            spans: list[Span] = [(len(whole) - len(whole.lstrip()), len(whole.rstrip()))] if words else []
            if block.kind == "code" and words > size:
                lines = (line.span() for line in _LINE.finditer(whole))
                spans = [
                    (begin + a, begin + b)
                    for begin, stop in lines
                    for a, b in sentence_runs(whole[begin:stop], size)
                ]
            elif words > (size if block.kind in ("row", "code") else room):
                spans = list(sentence_runs(whole, size, one_each=True))
            for a, b in spans:
                if block.kind == "rule":  # it counts as no words, so that it does not begin a passage
                    count = 0
                elif len(spans) == 1:
                    count = words
                else:
                    count = count_words(whole[a:b])
                yield _Piece(first + a, first + b, count, at)
        room = room - count_words(document[start:end]) if block.kind == "heading" else size


def _table_headers(document: Document) -> dict[int, int]:
    """Map the index of each table row to that of its header, which is the table's first row with words."""
    headers = {}
    first = None
    for at, block in enumerate(document.blocks):
        if block.kind == "row" and first is not None:
            headers[at] = first
        elif block.kind == "row" and any(map(str.isalnum, document[slice(*block.span)])):
            first = at
        elif block.kind not in ("row", "rule"):
            first = None
    return headers


def _placed(document: Document, run: list[_Piece], headers: dict[int, int]) -> Passage:
    last = run[-1]
    above = [*document.ancestors(last.block), last.block]
    if document.blocks[last.block].kind in ("margin", "rule"):  # these have no parents
        body = [piece.block for piece in run if document.blocks[piece.block].kind not in ("margin", "rule")]
        above = [*document.ancestors(body[-1]), body[-1]] if body else []
    names = [document.name_of(at) for at in above if document.blocks[at].kind == "heading"]
    header = None
    if run[0].block in headers:
        header_row = document.blocks[headers[run[0].block]]
        header = short(document[slice(*header_row.span)], _LONGEST_HEADER)
    page = document.page_at(last.start)
    heading = names[-1] if names else None
    section = SEPARATOR.join(names) or None
    return Passage((run[0].start, last.end), page, heading, section, header)
