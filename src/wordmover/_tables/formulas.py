"""Guarding against formula injection in CSV and TSV outputs.

A cell that a spreadsheet would run as a formula is written with a leading apostrophe. Reading removes exactly
the apostrophes that writing adds.
"""

import re

_FORMULA = re.compile(r"['\s]*+[=+\-@＝＋－＠]")
# Cells that start like a formula but are harmless: bare signs, a number, a telephone number with spaces, and
# an @handle followed by plain words.
# None of these can call a function, start a program or read a cell.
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
    """Return whether a cell needs a leading apostrophe.

    A formula that already starts with an apostrophe needs one more, so that it reads back unchanged.
    """
    return bool(_FORMULA.match(text)) and not _INERT.fullmatch(text)
