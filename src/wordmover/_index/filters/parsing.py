"""Conditions as people type them, such as "price<100". An index has types, and these are only strings."""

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
    """Values that one name is to equal are alternatives. All other conditions must hold together."""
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
    """Return an operator, and all that these alternatives may mean. An error quotes `condition`."""
    if sign in ("=", "!="):
        return _OPERATORS[sign], [value for each in typed for value in _meanings(each)]
    return _OPERATORS[sign], [_bound(" ".join(typed), condition)]


def _split(condition: str, columns: Sequence[str]) -> tuple[str, str, str]:
    """The column, the sign and the value. A name may itself hold a sign, as in `age>65=yes`."""
    readings = [
        (condition[: found.start()], found[0], condition[found.end() :])
        for found in _SIGN.finditer(condition)
    ]
    if not readings:
        raise _refusal(f" takes NAME=VALUE, or a comparison with !=, <, <=, > or >=, not {condition!r}.")
    for name, sign, typed in (condition.partition("="), *readings):
        if sign and (column := find_column(name, columns)) is not None:
            return column, sign, typed.strip()
    others = (
        f"It can use {list_columns(columns)}."
        if columns
        else "There are no columns besides the text and the id."
    )
    raise _refusal(f" cannot use a column {readings[0][0]!r}. {others}")


def _meanings(typed: str) -> list[Any]:
    """Every value that is spelled this way: 5 finds both the number and the text."""
    meanings: list[Any] = [typed or None]
    with suppress(ValueError, RecursionError):
        value = json.loads(typed.lower())
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            meanings.append(value)
    return [*meanings, *filter(None, [spelled_time(typed)])]


def _bound(typed: str, condition: str) -> float | date:
    if (value := spelled_value(typed)) is None:
        raise _refusal(
            f" {condition!r} needs a number such as 99.5, a date such as 2024-03-05, "
            "or a time such as 2024-03-05T14:30."
        )
    return value


def _refusal(reason: str) -> OptionError:
    return OptionError("where", Setting("where"), reason)
