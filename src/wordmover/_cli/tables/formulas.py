"""Guarding against formula injection in CSV and TSV outputs.

A cell that a spreadsheet would run as a formula is written with a leading apostrophe. Reading removes exactly
the apostrophes that writing adds.
"""

import re

_FORMULA = re.compile(r"'*+[\t\r]|['\s]*+[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"'*+[+-]?(\d++([.,]\d*+)?|[.,]\d++)([eE][+-]?\d++)?")


def guarded(text: str) -> str:
    """A text that looks guarded already gets one more apostrophe, so that it too reads back as it was."""
    return "'" + text if _needs_guard(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)
