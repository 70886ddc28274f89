"""A version of a document as the units that a diff compares: headings, sentences, rows and lines of code."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from wordmover._differences.revised_sentences import Sentence
from wordmover._documents.document import SEPARATOR, Block, Document, Link
from wordmover._support.forks import cached_property
from wordmover._text.sentences import line_finder, sentences
from wordmover._text.tokens import Span

_LINE = re.compile(r".*\S")
_LINE_BREAK = re.compile(r"(?<=\S)[^\S\n]*+\n\s*")
_FENCE = re.compile(r"\s*(?:```|~~~)[\w`~+-]*")
_SHORT_LINE = 40  # characters


class Unit(NamedTuple):
    """The smallest piece of a block that is compared, such as a sentence or a line of code.

    Attributes:
        span: The whole unit. The first unit of a block includes the block's label and markup.
        body: The span of its words alone.
        is_markup: Whether it has no words, like "---" or the fence around code.
    """

    span: Span
    body: Span
    block: int
    is_first: bool
    is_markup: bool = False


class Version:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.words = document.without_markup()
        self.units = [unit for at, block in enumerate(document.blocks) for unit in self._units(at, block)]
        self.line_at = line_finder(document)
        self._link_starts = [link.span[0] for link in document.links]
        self._sections: dict[int, str] = {}

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The units in the form in which they are paired."""
        found = []
        section = ""
        for unit in self.units:
            block = self.document.blocks[unit.block]
            text = " ".join(self.compared(unit.body, block).split())
            if block.kind in ("heading", "title"):
                # Titles are guessed and depend on line wrapping, so only a heading starts a section.
                if block.kind == "heading":
                    section = text
                found.append(Sentence(text, "heading"))
            elif block.kind == "row" or block.kind == "code":
                found.append(Sentence(text, block.kind, section))
            else:
                found.append(Sentence(text, "prose", section))
        return found

    def block_of(self, unit: int) -> Block:
        return self.document.blocks[self.units[unit].block]

    def span(self, units: range) -> Span:
        return self.units[units[0]].span[0], self.units[units[-1]].span[1]

    def compared(self, span: Span, block: Block) -> str:
        """Return the words of a span as they are compared. The tabs between a row's cells become "|"."""
        words = self.words[slice(*span)]
        return words.replace("\t", "|") if block.kind == "row" and "|" not in words else words

    def links_in(self, span: Span) -> list[Link]:
        first, stop = (bisect_left(self._link_starts, offset) for offset in span)
        return list(self.document.links[first:stop])

    def label_of(self, unit: int) -> str:
        return self.block_of(unit).label if self.units[unit].is_first else ""

    def section_of(self, unit: int) -> str | None:
        """Return the headings and lead-ins above a unit, as one string.

        For a later sentence of a numbered clause, the clause itself is included.
        """
        at = self.units[unit].block
        block = self.block_of(unit)
        is_within_clause = not self.units[unit].is_first and any(map(str.isalnum, block.label))
        above = at if is_within_clause else block.parent
        if above >= 0 and above not in self._sections:
            names = filter(None, [self.document.section_of(above), self.document.name_of(above)])
            self._sections[above] = SEPARATOR.join(names)
        return self._sections.get(above) or None

    def indentation(self, unit: int) -> int:
        """Return how far a line of code is indented."""
        start = self.units[unit].span[0]
        body = self.units[unit].body[0]
        return len(self.document[start:body].expandtabs(4)) if self.block_of(unit).kind == "code" else 0

    def _units(self, at: int, block: Block) -> Iterator[Unit]:
        if block.kind == "code":
            for number, line in enumerate(_LINE.finditer(self.document, *block.span)):
                body = line.end() - len(line[0].lstrip()), line.end()
                yield Unit(line.span(), body, at, number == 0, bool(_FENCE.fullmatch(line[0])))
            return
        spans = list(self._sentence_spans(block)) if block.kind in ("paragraph", "item") else []
        if not spans:
            yield Unit(block.span, block.body, at, True, block.kind == "rule")
            return
        # Markup between sentences belongs to the earlier one, except for the opening bracket of a link.
        starts = [start - 1 if self.document[start - 1 : start] == "[" else start for start, _ in spans]
        edges = [block.span[0], *starts[1:], block.span[1]]
        for number, (body, (start, end)) in enumerate(zip(spans, pairwise(edges), strict=True)):
            yield Unit((start, start + len(self.document[start:end].rstrip())), body, at, number == 0)

    def _sentence_spans(self, block: Block) -> Iterator[Span]:
        start, end = block.body
        edges = [start, *(start + at for at in _hard_breaks(self.words[start:end])), end]
        for first, last in pairwise(edges):
            yield from ((first + a, first + b) for a, b in sentences(self.words[first:last]))


def _hard_breaks(paragraph: str) -> Iterator[int]:
    """Yield the offset after each deliberate line break, as in an address. Mere wrapping is skipped."""
    if "\n" not in paragraph or max(map(len, paragraph.split("\n"))) > _SHORT_LINE * 2:
        return
    for line_break in _LINE_BREAK.finditer(paragraph):
        line = paragraph[paragraph.rfind("\n", 0, line_break.start()) + 1 : line_break.start()].strip()
        following = paragraph[line_break.end() : line_break.end() + 1]
        is_record = " " not in line and not line.strip(".,;:").isalpha()  # a CSV row such as "rent,500,"
        if len(line) <= _SHORT_LINE and (is_record or not (following.islower() or line[-1] == ",")):
            yield line_break.end()
