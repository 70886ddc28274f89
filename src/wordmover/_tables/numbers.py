"""Reading numbers as people write them: with a decimal point or comma, and perhaps grouped thousands."""

import re
from collections.abc import Sequence

Number = int | float

_MOST_DIGITS = 4000  # Python refuses to read a longer integer
_OTHER_MARK = {".": ",", ",": "."}


def _notation(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?")


_NOTATIONS = {decimal: _notation(decimal, group) for decimal, group in _OTHER_MARK.items()}


class AmbiguousNumberError(ValueError):
    """A number such as 1,250 has two readings, and its neighbours do not show which is meant."""

    def __init__(self, text: str, position: int) -> None:
        super().__init__(
            f"{text!r} is not clearly a number. "
            "Write numbers like 1234.5: with a point, and no thousands separator."
        )
        self.position = position


def readings(text: str) -> dict[str, Number]:
    """Return the text's value for each decimal mark that fits it. "1,250" has two, and "abc" has none."""
    text = text.strip().replace("\u2212", "-")
    found: dict[str, Number] = {}
    for decimal, notation in _NOTATIONS.items():
        if notation.fullmatch(text):
            plain = text.replace(_OTHER_MARK[decimal], "").replace(decimal, ".")
            is_whole = plain.lstrip("+-").isdecimal() and len(plain) < _MOST_DIGITS
            found[decimal] = int(plain) if is_whole else float(plain)
    return found


def read_numbers(texts: Sequence[str]) -> list[Number | None]:
    """Read the cells of one column or table. A cell that is not a number gives None.

    Cells such as "2,5" show which mark is the decimal one, and that settles cells such as "1,250".
    AmbiguousNumberError is raised if no cell settles it. "1.250" is read with a decimal point, unless other
    cells have a decimal comma, in which case it raises too.
    """
    all_readings = [readings(text) for text in texts]
    known_marks = {mark for found in all_readings if len(found) == 1 for mark in found}
    numbers: list[Number | None] = []
    for position, (text, found) in enumerate(zip(texts, all_readings, strict=True)):
        if len(set(found.values())) < 2:
            numbers.append(next(iter(found.values()), None))
        elif "," in text and len(known_marks) == 1:
            numbers.append(found[next(iter(known_marks))])
        elif "," not in text and "," not in known_marks:
            numbers.append(found["."])
        else:
            raise AmbiguousNumberError(text, position)
    return numbers
