"""Reading one text a line."""

from collections.abc import Iterator

from wordmover._cli.tables.source import Source
from wordmover._cli.tables.table import Row, Table
from wordmover._support.errors import warn


def read_lines(source: Source) -> Table:
    def numbered() -> Iterator[tuple[int, Row]]:
        for number, line in enumerate(source.lines(), 1):
            if text := line.strip():
                yield number, {"text": text}

    def stored() -> Iterator[list[str]]:
        return ([line.rstrip("\r\n")] for line in source.lines() if line.strip())

    count = last = stray = 0
    for last, line in enumerate(source.lines(), 1):
        if text := line.strip():
            count += 1
            stray = stray or ("\r" in text and last)
    if stray:
        warn(f"{source.name}, line {stray}: a carriage return within the line is taken for a space.")
    return Table(source.name, ["text"], count, numbered, all_lines=last, stored=stored)
