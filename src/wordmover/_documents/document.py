"""A document's text, with the places where its pages and headings begin."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from wordmover._text.sentences import passages
from wordmover._text.tokens import Span


class Section(NamedTuple):
    """It reaches from `start` to the next one. A heading's own text ends at `body`."""

    start: int
    body: int = 0
    page: int | None = None
    heading: str | None = None


class Document(str):
    sections: Sequence[Section] = ()

    @classmethod
    def of(cls, text: str, sections: Sequence[Section]) -> Self:
        document = cls(text)
        document.sections = sections
        return document


def placed_passages(text: str, size: int) -> Iterator[tuple[Span, Section]]:
    """Cut a text into passages that each lie on one page and under one heading.

    A heading with no text of its own stays with the section after it.
    """
    sections, first = [Section(0), *(text.sections if isinstance(text, Document) else ())], 0
    for section, end in zip(sections, [*(each.start for each in sections[1:]), len(text)], strict=True):
        if end == len(text) or text[max(section.start, section.body) : end].strip():
            for start, stop in passages(text[first:end], size):
                yield (first + start, first + stop), section
            first = end
