"""Guarding against formula injection in CSV and TSV outputs.

A cell that a spreadsheet would run as a formula is written with a leading apostrophe. Reading removes exactly
the apostrophes that writing adds.
"""

import re

_FORMULA = re.compile(r"['\s]*+[=+\-@＝＋－＠]")
# What spreadsheets leave as it is: bare signs, a number, a telephone number with spaces, and a handle with
# plain words after it. None of these can call a function, start a program or read a cell.
_INERT = re.compile(
    r"""['\s]*+(?:
        [=+\-@\s]++
        | [+-]?(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:[eE][+-]?\d++)?%?
        | \+\d++(?:\ (?:\(\d++\)|\d++))++(?:-\d++)*+
        | @[\w.]++[\w\s.,;:?'’@#]*+
    )""",
    re.VERBOSE,
)


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and needs_guard(cell) else cell


def needs_guard(text: str) -> bool:
    """A text that looks guarded already gets one more apostrophe, so that it too reads back as it was."""
    return bool(_FORMULA.match(text)) and not _INERT.fullmatch(text)
