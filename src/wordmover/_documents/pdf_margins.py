"""A PDF's running headers and footers: text that repeats in one position, apart from the page number."""

import re
from collections import Counter, defaultdict

from wordmover._documents.assembling import Draft
from wordmover._documents.pdf_page import Line, Page

_MARGIN = 0.14  # headers and footers lie within this share of a page's height from its edge
_GAP = 0.6  # the least gap between a margin and the body, in line heights
_MOST_LINES = 3
_SHARE_OF_PAGES = 0.4
_FRONT_PAGES = 50  # the most by which a printed page number may differ from the page's position
_SAME_PLACE = 4  # points
_DIGITS = re.compile(r"\d[\d.,]*")
_NUMBER = re.compile(r"(?<![\w.,])[0-9]{1,5}(?![\w]|[.,]\d)")


def take_out_margins(pages: list[Page]) -> tuple[list[Draft], list[Draft]]:
    """Remove the running lines from the pages, and return each header and each footer once."""
    candidates = [(number, line) for number, page in enumerate(pages, 1) for line in _marginal_lines(page)]
    offsets = Counter(
        offset
        for number, line in candidates
        for offset in {int(each) - number for each in _NUMBER.findall(line.text)}
        if abs(offset) <= _FRONT_PAGES
    )
    offset, count = offsets.most_common(1)[0] if offsets else (0, 0)
    uses: dict[tuple[str, int], dict[int, Line]] = defaultdict(dict)  # by text and place, and then by page
    for number, line in candidates:
        text = _masked(line.text, number + offset, len(pages)) if count > 1 else line.text
        uses[text, _place(line, pages[number - 1])][number] = line
    # Lines at one place that differ only in their numbers are data, such as each invoice's total.
    variants = Counter((_DIGITS.sub("", text), place) for text, place in uses)
    repeated = {}
    for (text, place), found in uses.items():
        has_page_number = text != found[min(found)].text
        if has_page_number or (len(found) > 1 and variants[_DIGITS.sub("", text), place] == 1):
            repeated[text, place] = found
    # A header may change with the chapter or alternate between pages, so pages are counted by position.
    pages_at: dict[int, set[int]] = defaultdict(set)
    for (_, place), found in repeated.items():
        pages_at[place].update(found)
    headers: dict[str, None] = {}
    footers: dict[str, None] = {}
    running: set[int] = set()
    for (text, place), found in repeated.items():
        if len(pages_at[place]) >= max(2, _SHARE_OF_PAGES * len(pages)):
            running.update(map(id, found.values()))
            if text.strip("#-–/ "):
                texts = headers if place >= 0 else footers
                texts[text] = None
    for page in pages:
        page.lines[:] = [line for line in page.lines if id(line) not in running]
        if page.lines:
            page.lines[0].follows_gap = False
    return [Draft("margin", text) for text in headers], [Draft("margin", text) for text in footers]


def _place(line: Line, page: Page) -> int:
    """Return a line's rough distance from the top or, as a negative number, from the bottom."""
    return int((line.bottom if line.top < page.height / 2 else line.top - page.height) // _SAME_PLACE)


def _marginal_lines(page: Page) -> list[Line]:
    """Return the lines near the top and the bottom that a gap sets off from the body."""
    found: list[Line] = []
    # Each line with its distances from the edge: first from the top, and then from the bottom.
    for lines in (
        [(line.top, line.bottom, line) for line in page.lines],
        [(page.height - line.bottom, page.height - line.top, line) for line in page.lines],
    ):
        lines.sort(key=lambda each: each[0])
        outer: list[Line] = []
        for at, (near, far, line) in enumerate(lines[: 3 * _MOST_LINES]):
            if far > _MARGIN * page.height:
                break
            outer.append(line)
            if at + 1 == len(lines) or lines[at + 1][0] - far > _GAP * (far - near):
                found += outer
                outer = []
    return found


def _masked(text: str, number: int, count: int) -> str:
    """Replace the page number by "#", and also the page count if it follows, as in "3 of 10"."""
    for found in reversed(list(_NUMBER.finditer(text))):
        if int(found[0]) == number:
            earlier = [
                each for each in _NUMBER.finditer(text, 0, found.start()) if int(each[0]) == number == count
            ]
            first = earlier[-1] if earlier else found
            rest = re.sub(rf"\b{count}\b", "#", text[first.end() :], count=1)
            return f"{text[: first.start()]}#{rest}"
    return text
