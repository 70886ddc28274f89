"""Reading JSON Lines, and one array of the same objects. Both are streamed."""

import json
import re
from array import array
from collections.abc import Iterator
from typing import IO, Any

from wordmover._io.arrow import Row, table_of
from wordmover._io.source import Source, size_of
from wordmover._io.table import Table
from wordmover._support import limits
from wordmover._support.errors import LimitError

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[ \t\r\n]*")
_CHUNK = 1 << 18
_LONGEST_TOKEN = 16  # an error this near the end of what has been read may be a token that was cut


def read_json(source: Source) -> Table:
    is_array = source.head().lstrip().startswith("[")
    unit = "item" if is_array else "line"

    numbers = array("q")

    def rows() -> Iterator[Row]:
        del numbers[:]
        for number, value in _array_items(source) if is_array else _line_items(source):
            if not isinstance(value, dict | str):
                raise ValueError(f'{source.name}, {unit} {number}: expected an object, like {{"text": "…"}}.')
            numbers.append(number)
            yield {"text": value} if isinstance(value, str) else value

    return Table(source.name, table_of(rows), numbers, unit)


def parse_json(text: str, name: str, line: int = 1) -> Any:
    """The value of a text that begins on this line of a file."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _refusal(error, name, line) from None
    if len(text) > 2 * limits.NESTING and text.count("[") + text.count("{") > limits.NESTING:
        limits.check_nesting(_depth_within(value), f"{name}, line {line}")
    return value


def _refusal(error: Exception, name: str, line: int, column: int = 0) -> ValueError:
    if isinstance(error, RecursionError):
        return limits.too_deep(f"{name}, line {line}")
    if not isinstance(error, json.JSONDecodeError):
        return ValueError(f"{name}, line {line}: a number has too many digits. Put it in quotes.")
    character = error.colno + (column if error.lineno == 1 else 0)
    return ValueError(
        f"{name}, line {line + error.lineno - 1}, character {character}: not valid JSON ({error.msg})."
    )


def _depth_within(row: Any) -> int:
    """The nesting of a row's deepest value."""
    depth, level = 0, [row] if isinstance(row, dict | list) else []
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


def _array_items(source: Source) -> Iterator[tuple[int, Any]]:
    with source.decoded() as text:
        window = _Window(text, source.name)
        window.take("[")
        if window.peek() != "]":
            number = 1
            yield number, window.value()
            while window.peek() != "]":
                window.take(",")
                yield (number := number + 1), window.value()
        window.take("]")
        window.take("")


class _Window:
    """The part of a JSON array that is being read. An array on one line can be larger than memory."""

    def __init__(self, file: IO[str], name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at = file.read(_CHUNK).removeprefix("\ufeff"), 0
        self._line, self._column = 1, 0  # where the text begins in the file

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> None:
        if self.peek() != expected:
            message = f"Expecting {expected!r}" if expected else "Extra data after the array"
            error = json.JSONDecodeError(message, self._text, self._at)
            raise _refusal(error, self._name, self._line, self._column)
        self._at += 1

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                refusal = _refusal(error, self._name, self._line, self._column)
                if not (is_cut and self._extend()):
                    raise refusal from None
            except (ValueError, RecursionError) as error:
                raise _refusal(error, self._name, self._current_line()) from None
        if end - self._at > 2 * limits.NESTING and _depth_within(value) > limits.NESTING:
            raise limits.too_deep(f"{self._name}, line {self._current_line()}")
        self._at = end
        return value

    def _current_line(self) -> int:
        return self._line + self._text.count("\n", 0, self._at)

    def _extend(self) -> bool:
        """Drop what has been read, and at least double the rest. False at the end of the file."""
        line, rest = self._current_line(), self._text[self._at :]
        limits.check_bytes(size_of(rest), f"{self._name}: the item at line {line}", "Cut its text.")
        start = self._text.rfind("\n", 0, self._at) + 1
        self._line, self._column = line, self._at - start + (0 if start else self._column)
        more = self._file.read(min(max(_CHUNK, len(rest)), limits.LINE_BYTES + 1 - len(rest)))
        self._text, self._at = rest + more, 0
        return bool(more)
