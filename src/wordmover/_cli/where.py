"""--where NAME=VALUE. An index compares exactly, and the command line has only strings."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from wordmover._cli.tables.table import listing, match
from wordmover._cli.tables.values import to_json


def parse_where(conditions: Sequence[str], columns: Sequence[str]) -> dict[str, list[Any]] | None:
    """Values given for one name are alternatives, and different names must all match."""
    where: dict[str, list[Any]] = {}
    for condition in conditions:
        name, equals, typed = condition.partition("=")
        if not equals:
            raise ValueError(f"--where takes NAME=VALUE, not {condition!r}.")
        if (column := match(name, columns)) is None:
            others = f"It can use {listing(columns)}." if columns else "There is none beside the text and id."
            raise ValueError(f"--where cannot use a column {name!r}. {others}")
        where.setdefault(column, []).extend(_meanings(typed.strip()))
    return where or None


def _meanings(typed: str) -> list[Any]:
    """Every value that is spelled this way: 5 finds both the number and the text."""
    meanings: list[Any] = [typed] if typed else ["", None]
    with suppress(ValueError):
        value = json.loads(typed.lower())
        if isinstance(value, int | float) and to_json(value) is not None:
            meanings.append(value)
    for kind in (date, datetime):
        with suppress(ValueError):
            meanings.append(kind.fromisoformat(typed))
    return meanings
