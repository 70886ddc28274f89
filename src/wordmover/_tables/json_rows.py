"""Reading JSON Lines, which are streamed, and one JSON array of the same objects, which is read whole."""

import json
from array import array
from collections.abc import Iterator
from typing import Any

from wordmover._support import limits
from wordmover._support.errors import LimitError
from wordmover._support.source import Source
from wordmover._tables.arrow import RowValues, table_of
from wordmover._tables.table import Table


def read_json(source: Source) -> Table:
    is_array = source.head().lstrip().startswith("[")
    unit = "item" if is_array else "line"

    items = _read_array(source) if is_array else []
    numbers = array("q")

    def rows() -> Iterator[RowValues]:
        del numbers[:]  # `table_of` calls this function twice
        for number, value in enumerate(items, 1) if is_array else _line_items(source):
            if not isinstance(value, dict | str):
                raise ValueError(f'{source.name}, {unit} {number}: expected an object, like {{"text": "…"}}.')
            numbers.append(number)
            yield {"text": value} if isinstance(value, str) else value

    return Table(source.name, table_of(rows), numbers, unit)


def parse_json(text: str, name: str, line: int = 1) -> Any:
    """Parse JSON text. For error messages, `name` is its file and `line` is the line on which it starts."""
    value = _loads(text, name, line)
    if len(text) > 2 * limits.NESTING and text.count("[") + text.count("{") > limits.NESTING:
        limits.check_nesting(_depth_within(value), f"{name}, line {line}")
    return value


def _loads(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{name}, line {line + error.lineno - 1}, character {error.colno}"
        raise ValueError(f"{place}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise limits.too_deep(f"{name}, line {line}") from None
    except ValueError:
        raise ValueError(f"{name}, line {line}: a number has too many digits. Put it in quotes.") from None


def _depth_within(row: Any) -> int:
    """Return how deeply lists and objects are nested inside a row."""
    depth = 0
    level = [row] if isinstance(row, dict | list) else []
    while level := [
        item
        for each in level
        for item in (each.values() if isinstance(each, dict) else each)
        if isinstance(item, dict | list)
    ]:
        depth += 1
    return depth


def _line_items(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(source.lines(), 1):
        if text := line.rstrip():
            try:
                yield number, parse_json(text, source.name, number)
            except LimitError:
                raise
            except ValueError as error:
                raise ValueError(f"{error} Each line must be one whole object.") from None


def _read_array(source: Source) -> list[Any]:
    with source.decoded() as file:
        text = file.read(limits.JSON_ARRAY_CHARACTERS + 1)
    if len(text) > limits.JSON_ARRAY_CHARACTERS:
        raise LimitError(
            f"{source.name} is past the limit of {limits.JSON_ARRAY_CHARACTERS:,} characters in one JSON "
            "array. Save it as JSON Lines, with one object a line."
        )
    items: list[Any] = _loads(text.removeprefix("\ufeff"), source.name, 1)
    for number, item in enumerate(items, 1):
        limits.check_nesting(_depth_within(item), f"{source.name}, item {number}")
    return items
