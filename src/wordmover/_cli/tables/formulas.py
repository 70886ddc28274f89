"""Guarding against formula injection in CSV and TSV outputs.

A cell that a spreadsheet would run as a formula is written with a leading apostrophe. Reading removes exactly
the apostrophes that writing adds.
"""

import re
from contextvars import ContextVar
from dataclasses import dataclass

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


@dataclass
class Guard:
    """Whether a command's outputs are guarded, and how many cells have been."""

    is_on: bool = True
    count: int = 0


guard: ContextVar[Guard] = ContextVar("guard")


def guarded(text: str) -> str:
    """A text that looks guarded already gets one more apostrophe, so that it too reads back as it was."""
    if not _needs_guard(text) or not (state := guard.get(Guard())).is_on:
        return text
    state.count += 1
    return "'" + text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _INERT.fullmatch(text)
