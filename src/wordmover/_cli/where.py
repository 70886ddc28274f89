"""--where NAME=VALUE, and comparisons. An index has types, and the command line has only strings."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from wordmover._cli.tables.table import listing, match
from wordmover._cli.tables.values import to_json

_OPERATORS = {"=": "=", "!=": "$ne", "<": "$lt", "<=": "$lte", ">": "$gt", ">=": "$gte"}
_SIGN = re.compile("[<>!]?=|[<>]")


def parse_where(conditions: Sequence[str], columns: Sequence[str]) -> dict[str, Any] | None:
    """Values that one name is to equal are alternatives. All other conditions must hold together."""
    if not conditions:
        return None
    from wordmover._index.conditions import Typed

    tests: dict[str, list[tuple[str, list[Any]]]] = {}
    alternatives: dict[str, list[Any]] = {}
    for condition in conditions:
        column, sign, typed = _split(condition, columns)
        if sign == "=":
            alternatives.setdefault(column, []).extend(_meanings(typed))
        else:
            values = _meanings(typed) if sign == "!=" else [_bound(typed, condition)]
            tests.setdefault(column, []).append((_OPERATORS[sign], values))
    for column, values in alternatives.items():
        tests.setdefault(column, []).append((_OPERATORS["="], values))
    return {column: Typed(each) for column, each in tests.items()}


def _split(condition: str, columns: Sequence[str]) -> tuple[str, str, str]:
    """The column, the sign and the value. A name may itself hold a sign, as in `age>65=yes`."""
    readings = [
        (condition[: found.start()], found[0], condition[found.end() :])
        for found in _SIGN.finditer(condition)
    ]
    if not readings:
        raise ValueError(
            f"--where takes NAME=VALUE, or a comparison with !=, <, <=, > or >=, not {condition!r}."
        )
    for name, sign, typed in (condition.partition("="), *readings):
        if sign and (column := match(name, columns)) is not None:
            return column, sign, typed.strip()
    others = (
        f"It can use {listing(columns)}." if columns else "There are no columns besides the text and the id."
    )
    raise ValueError(f"--where cannot use a column {readings[0][0]!r}. {others}")


def _meanings(typed: str) -> list[Any]:
    """Every value that is spelled this way: 5 finds both the number and the text."""
    from wordmover._index.conditions import spelled_time

    meanings: list[Any] = [typed] if typed else ["", None]
    with suppress(ValueError, RecursionError):
        value = json.loads(typed.lower())
        if isinstance(value, int | float) and to_json(value) is not None:
            meanings.append(value)
    return [*meanings, *filter(None, [spelled_time(typed)])]


def _bound(typed: str, condition: str) -> float | date:
    from wordmover._index.conditions import spelled_value

    if (value := spelled_value(typed)) is None:
        raise ValueError(
            f"--where {condition!r} needs a number such as 99.5, a date such as 2024-03-05, "
            "or a time such as 2024-03-05T14:30."
        )
    return value
