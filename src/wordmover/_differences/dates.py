"""Finding the dates in a text, so that one date written in two ways is one word."""

from collections.abc import Iterator
from datetime import date
from functools import cache

import regex

from wordmover._text.tokens import Span
from wordmover._text.word_lists import WordLists

_LEAP_YEAR = 2000  # for checking a day that has no year
_ABBREVIATION = 3  # the letters in the short form of a month's name
_DIGIT = regex.compile("[0-9]")


def find_dates(text: str, lists: WordLists) -> Iterator[tuple[Span, str]]:
    """Yield each date's span, and the date as "2025-08-28" or, without a year, "--08-28".

    An ambiguous date such as 3/4/2025 is skipped, so it is compared as plain numbers.
    """
    if not (lists.months and _DIGIT.search(text)):
        return
    for found in _pattern(lists).finditer(text):
        if found["name"]:
            # "Children of 12 may enter" holds no date.
            if found["name"] in lists.function and not found["year"]:
                continue
            names = [name[:_ABBREVIATION] for name in lists.months]
            readings = [(names.index(found["name"][:_ABBREVIATION].lower()) + 1, int(found["day"]))]
        elif found["month"]:
            readings = [(int(found["month"]), int(found["day"]))]
        else:
            first, second = int(found["first"]), int(found["second"])
            readings = [(first, second), (second, first)]
        year = int(found["year"] or _LEAP_YEAR)
        valid = {(month, day) for month, day in readings if _exists(year, month, day)}
        if len(valid) == 1:
            month, day = valid.pop()
            yield found.span(), f"{found['year'] or '-'}-{month:02}-{day:02}"


def _exists(year: int, month: int, day: int) -> bool:
    try:
        date(year, month, day)
    except ValueError:
        return False
    return True


@cache
def _pattern(lists: WordLists) -> regex.Pattern[str]:
    full = "|".join(lists.months)
    short = "|".join({name[:size] for name in lists.months for size in (_ABBREVIATION, _ABBREVIATION + 1)})
    # The full stop after an abbreviated month belongs to the date only if a number follows.
    name = rf"(?:(?P<name>{full})|(?P<name>{short})(?:\.(?=,?\s+\d))?)"
    day = rf"(?P<day>[0-9]{{1,2}})(?:{lists.ordinal})?"
    year = "(?P<year>[12][0-9]{3})"
    forms = [
        rf"{day}\s+(?:{lists.of}\s+)?{name}(?:,?\s+{year})?",
        rf"{name}\s+{day}(?:,?\s+{year})?",
        rf"{year}-(?P<month>[0-9]{{2}})-(?P<day>[0-9]{{2}})",
        rf"(?P<first>[0-9]{{1,2}})/(?P<second>[0-9]{{1,2}})/{year}",
    ]
    # A date must not touch other words or numbers: "3-5 May" is a range, and a URL may contain a date.
    before = r"(?<=^|[\s(\[\"'“‘*_|]|\p{L}:)"
    after = r"(?![\w/%]|[-–.,:]\w)"
    return regex.compile(rf"{before}(?:{'|'.join(forms)}){after}", regex.IGNORECASE)
