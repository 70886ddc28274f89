"""Flags that several commands share, each declared once."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wordmover._cli.tables.corpus import Corpus, read_corpus
from wordmover._cli.tables.formulas import Guard, guard
from wordmover._cli.tables.passages import split_corpus
from wordmover._cli.tables.reading import Reading
from wordmover._cli.tables.source import Format
from wordmover._cli.terminal import note
from wordmover._explanation.wording import counted
from wordmover._support.errors import warn


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as flags, and pass the command the dataclass."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in own.items() if is_dataclass(each.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in members[name]})
        token = guard.set(state := Guard(not values.pop("no_escape", False)))
        try:
            command(**values)
        finally:
            guard.reset(token)
        if state.count:
            note(
                f"Put an apostrophe before {counted(state.count, 'cell')} that a spreadsheet would run as a "
                "formula. To write such cells as they are, give --no-escape."
            )

    flat = [
        each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in own.items()
        for each in (members[name].values() if name in groups else [parameter])
    ]
    if any(each.annotation == Output for each in flat):
        flat.append(
            inspect.Parameter("no_escape", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=NoEscape)
        )
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def flag(name: str, metavar: str | None, help: str, **settings: Any) -> Any:
    return Option(name, metavar=metavar, help=help, show_default=False, **settings)


def text_argument(metavar: str, help: str) -> Any:
    return Argument(metavar=metavar, help=help, callback=_decoded)


def _decoded(text: str | None) -> str | None:
    """Python keeps bytes that the locale cannot decode as surrogates, which would split words silently."""
    if text and any("\udc80" <= character <= "\udcff" for character in text):
        raise ValueError(
            f"The text {text!r:.60} is not in the locale's encoding, {sys.getfilesystemencoding()}. "
            "Use a UTF-8 terminal and locale, such as LC_ALL=C.UTF-8."
        )
    if text and "." in text and os.path.isfile(text):  # noqa: PTH113, since Path raises for a long text
        warn(f"{text} is the name of a file, but is taken as the text itself.")
    return text


CORPUS_HELP = "Lines, CSV, TSV, JSON Lines, Parquet, a folder of these or of texts, or - for standard input."
CorpusPath = Annotated[Path, Argument(metavar="CORPUS", help=CORPUS_HELP)]
CorpusOrIndex = Annotated[Path, Argument(metavar="CORPUS", help=f"{CORPUS_HELP} Or a stored index.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .jsonl or .parquet.")
]
NoEscape = Annotated[
    bool, Option("--no-escape", help="In CSV and TSV, leave cells such as =1+1 as they are.")
]
Html = Annotated[Path | None, Option(metavar="FILE", help="Write a page that shows which word moved where.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the flow: .png, .svg or .pdf.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Share the work on this Dask cluster.")]
TextColumn = Annotated[
    list[str] | None, flag("--text-column", "NAME", "The column of texts. Repeat it to join several.")
]
Split = Annotated[
    int | None, flag("--split", "WORDS", "Cut documents at sentence ends into passages this long.", min=1)
]
PairColumns = Annotated[tuple[str, str] | None, flag("--columns", "A B", "The two columns of texts.")]


@dataclass(frozen=True)
class FileFlags:
    format: Annotated[
        Format | None,
        flag("--format", "NAME", "lines, csv, tsv, jsonl or parquet, if the suffix does not say."),
    ] = None
    encoding: Annotated[str, flag("--encoding", "NAME", "Such as cp1252 or utf-16, if not UTF-8.")] = "utf-8"
    no_header: Annotated[bool, flag("--no-header", None, "The first row is data. Columns are 1, 2, 3…")] = (
        False
    )

    @property
    def reading(self) -> Reading:
        return Reading(self.format, self.encoding, self.no_header)


@dataclass(frozen=True)
class CorpusFlags(FileFlags):
    text_column: TextColumn = None
    id_column: Annotated[
        str | None, flag("--id-column", "NAME", "The column of ids, or '' to count from 0.")
    ] = None

    def read(self, path: Path, split: int | None = None) -> Corpus:
        corpus = read_corpus(path, self.reading, self.text_column, self.id_column)
        return split_corpus(corpus, split) if split else corpus
