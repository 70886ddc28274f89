"""Parsing conditions that are written as strings, such as "price<100", into values with types."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from wordmover._index.filters.conditions import Typed, spelled_time, spelled_value
from wordmover._support.errors import OptionError, Setting
from wordmover._tables.column_names import find_column, list_columns

_OPERATORS = {"=": "=", "!=": "$ne", "<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte"}
_SIGN = re.compile("[<>!]?=|[<>]")


def parse_where(conditions: Sequence[str], columns: Sequence[str]) -> dict[str, Any]:
    """Return a `where` mapping. Equalities on one column are joined by OR, and everything else by AND."""
    tests: dict[str, list[tuple[str, list[Any]]]] = {}
    alternatives: dict[str, list[str]] = {}
    for condition in conditions:
        column, sign, typed = _split(condition, columns)
        if sign == "=":
            alternatives.setdefault(column, []).append(typed)
        else:
            tests.setdefault(column, []).append(written_test(sign, [typed], condition))
    for column, values in alternatives.items():
        tests.setdefault(column, []).append(written_test("=", values))
    return {column: Typed(each) for column, each in tests.items()}


def written_test(sign: str, typed: Sequence[str], condition: str = "") -> tuple[str, list[Any]]:
    """Return the sign's operator, and every value that the strings may mean. An error quotes `condition`."""
    if sign in ("=", "!="):
        return _OPERATORS[sign], [value for each in typed for value in _meanings(each)]
    return _OPERATORS[sign], [_bound(" ".join(typed), condition)]


def _split(condition: str, columns: Sequence[str]) -> tuple[str, str, str]:
    """Return the column, the sign and the value. A column's name may contain a sign, as in `age>65=yes`."""
    splits = [
        (condition[: found.start()], found[0], condition[found.end() :])
        for found in _SIGN.finditer(condition)
    ]
    if not splits:
        raise _where_error(f" takes NAME=VALUE, or a comparison with !=, <, <=, > or >=, not {condition!r}.")
    for name, sign, typed in (condition.partition("="), *splits):
        if sign and (column := find_column(name, columns)) is not None:
            return column, sign, typed.strip()
    others = (
        f"It can use {list_columns(columns)}."
        if columns
        else "There are no columns besides the text and the id."
    )
    raise _where_error(f" cannot use a column {splits[0][0]!r}. {others}")


def _meanings(typed: str) -> list[Any]:
    """Return every value that a string may mean. For example, 5 is both the number and the text."""
    meanings: list[Any] = [typed or None]
    with suppress(ValueError, RecursionError):
        value = json.loads(typed.lower())
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            meanings.append(value)
    if moment := spelled_time(typed):
        meanings.append(moment)
    return meanings


def _bound(typed: str, condition: str) -> float | date:
    if (value := spelled_value(typed)) is None:
        raise _where_error(
            f" {condition!r} needs a number such as 99.5, a date such as 2024-03-05, "
            "or a time such as 2024-03-05T14:30."
        )
    return value


def _where_error(reason: str) -> OptionError:
    return OptionError("where", Setting("where"), reason)
