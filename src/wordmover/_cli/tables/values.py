"""What a cell holds: a text, a number, or a value for JSON."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date, time
from typing import Any

from wordmover._cli.tables.carried import TimeText, plain
from wordmover._cli.tables.table import Row, Table, name_key

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_TOTALS = ("total", "totals", "total:", "sum", "grand_total")


def to_json(value: Any) -> Any:
    """The value in the types that JSON has. It has no infinity or NaN, which become null."""
    value = plain(value)
    if type(value) is TimeText:
        return re.sub(r" (?=\d\d:)", "T", value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return value.isoformat() if isinstance(value, date | time) else str(value)


def cell_text(value: Any) -> str:
    value = plain(value)
    if isinstance(value, list | dict | bool):
        return json_text(value)
    return "" if value is None else str(value)


def json_text(value: Any) -> str:
    return json.dumps(to_json(value), ensure_ascii=False)


def text_at(table: Table, number: int, row: Row, column: str) -> str:
    """A cell as a text. A missing value is an empty text."""
    value = row[column]
    if isinstance(value, list | dict | bytes):
        kind = type(value).__name__
        raise ValueError(f"{table.place(number)}: column {column!r} holds a {kind} where a text should be.")
    value = to_json(value)
    return "" if value is None else str(value).strip()


def texts(table: Table, column: str, *, required: bool = False) -> list[str]:
    found = []
    for number, row in table.numbered():
        found.append(text_at(table, number, row, column))
        if required and not found[-1]:
            raise ValueError(
                f"{table.place(number)}: column {column!r} is empty. Fill it, or delete the row."
            )
    return found


def numbers(table: Table, columns: Sequence[str]) -> list[list[float]]:
    """The finite numbers of each row, in these columns. Decimal commas are read where they are certain."""
    rows = list(table.numbered())
    _refuse_totals(table, *rows[-1])
    cells = [
        (number, column, cell_text(row[column]).replace("\u2212", "-"))
        for number, row in rows
        for column in columns
    ]
    has_point = any("." in cell for *_, cell in cells)
    comma = not has_point and any(
        _DECIMAL_COMMA.fullmatch(cell) and not _THOUSANDS_OR_DECIMALS.fullmatch(cell) for *_, cell in cells
    )
    values = [_number(cell, comma) for *_, cell in cells]
    if faults := [cell for cell, value in zip(cells, values, strict=True) if not math.isfinite(value)]:
        # A cell with a plain decimal comma is at fault only because of another, so name that other one.
        number, column, cell = min(faults, key=lambda fault: bool(_DECIMAL_COMMA.fullmatch(fault[2])))
        raise ValueError(
            f"{table.place(number)}: {cell!r} in column {column!r} is not clearly a number. "
            "Write numbers like 1234.5: with a point, and no thousands separator."
        )
    return [values[start : start + len(columns)] for start in range(0, len(values), len(columns))]


def _number(cell: str, comma: bool) -> float:
    try:
        return float(cell.replace(",", ".") if comma else cell)
    except ValueError:
        return math.nan


def _refuse_totals(table: Table, number: int, last: Row) -> None:
    """A spreadsheet's row of totals would pass for one more row of numbers."""
    first = next((value for value in last.values() if value), None)
    is_sheet = table.guessed_header or table.columns[0] == "1"  # with a header or without
    if is_sheet and isinstance(first, str) and name_key(first) in _TOTALS:
        raise ValueError(
            f"{table.place(number)} looks like a row of totals ({first!r}). "
            "Delete it, or move it up if it is data."
        )
