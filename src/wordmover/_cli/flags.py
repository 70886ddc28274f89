"""Flags that several commands share, each declared once."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.terminal import note

if TYPE_CHECKING:
    from wordmover._tables.corpus import Corpus

# Library options whose command-line flag has a different name.
_FLAGS = {
    "text": "text-column",
    "on": "text-column",
    "right_on": "right-column",
    "against_text": "against-column",
    "query_text": "query-column",
    "id": "id-column",
    "right_id": "right-id-column",
    "columns": "columns A B",
    "score": "score-column",
    "label": "label-column",
    "mass": "mass-column",
    "coordinates": "coordinate",
}


def as_flag(option: str, value: Any = None) -> str:
    """Return the command-line flag for a library option, such as `--text-column` for `text`."""
    name = _FLAGS.get(option, option.replace("_", "-"))
    if isinstance(value, str):
        return f"--{name} {value or repr('')}"
    return f"--no-{name}" if value is False else f"--{name}"


def with_flag_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that its dataclass parameters act as reusable groups of flags.

    Typer sees one flag for each field. The wrapper collects their values into the dataclasses again.
    """
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: each.annotation for name, each in parameters.items() if is_dataclass(each.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in members[name]})
        command(**values)

    flat = [
        each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for each in (members[name].values() if name in groups else [parameter])
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def flag(name: str, metavar: str | None, help: str, **settings: Any) -> Any:
    return Option(name, metavar=metavar, help=help, show_default=False, **settings)


def text_argument(metavar: str, help: str) -> Any:
    return Argument(metavar=metavar, help=help, callback=_check_text_argument)


def _check_text_argument(text: str | None) -> str | None:
    """Raise if the locale could not decode a text argument, and warn if the text is a file's name."""
    # Python keeps undecodable bytes as surrogates, which would silently split words.
    if text and any("\udc80" <= character <= "\udcff" for character in text):
        raise ValueError(
            f"The text {text!r:.60} is not in the locale's encoding, {sys.getfilesystemencoding()}. "
            "Use a UTF-8 terminal and locale, such as LC_ALL=C.UTF-8."
        )
    if text and "." in text and os.path.isfile(text):  # noqa: PTH113, since Path raises for a long text
        note(f"{text} is the name of a file, but is taken as the text itself.", "warning")
    return text


CORPUS_HELP = "Lines, CSV, TSV, JSON Lines, Parquet, a workbook, a folder, or - for standard input."
CorpusPath = Annotated[Path, Argument(metavar="CORPUS", help=CORPUS_HELP)]
CorpusOrIndex = Annotated[Path, Argument(metavar="CORPUS", help=f"{CORPUS_HELP} Or a stored index.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Write a page that shows which word moved where.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw the flow: .png, .svg or .pdf.")]
SchedulerFlag = Annotated[str | None, Option(metavar="ADDRESS", help="Share the work on this Dask cluster.")]
Encoding = Annotated[str, flag("--encoding", "NAME", "Such as cp1252 or utf-16, if not UTF-8.")]
TextColumn = Annotated[
    list[str] | None, flag("--text-column", "NAME", "The column of texts. Repeat it to join several.")
]
LabelColumn = Annotated[str | None, flag("--label-column", "NAME", "The column of labels.")]
Split = Annotated[
    int | None, flag("--split", "WORDS", "Cut documents at sentence ends into passages this long.", min=1)
]
PairColumns = Annotated[tuple[str, str] | None, flag("--columns", "A B", "The two columns of texts.")]


@dataclass(frozen=True)
class FileFlags:
    format: Annotated[
        Literal["lines", "csv", "tsv", "jsonl", "parquet", "workbook"] | None,
        flag("--format", "NAME", "lines, csv, tsv, jsonl, parquet or workbook, if the suffix does not say."),
    ] = None
    encoding: Encoding = "utf-8"
    no_header: Annotated[bool, flag("--no-header", None, "The first row is data. Columns are 1, 2, 3…")] = (
        False
    )
    sheet: Annotated[str | None, flag("--sheet", "NAME", "The sheet of a workbook that has several.")] = None

    def file(self, path: Path, encoding: str | None = None) -> "wm.TableFile":
        return wm.TableFile(
            path,
            format=self.format,
            encoding=encoding or self.encoding,
            header=not self.no_header,
            sheet=self.sheet,
        )


@dataclass(frozen=True)
class CorpusFlags(FileFlags):
    text_column: TextColumn = None
    id_column: Annotated[
        str | None, flag("--id-column", "NAME", "The column of ids, or '' to count from 0.")
    ] = None

    def corpus(self, path: Path, preferred: Sequence[str] = ("text",)) -> "Corpus":
        from wordmover._tables.corpus import open_corpus

        return open_corpus(self.file(path), self.text_column, self.id_column, preferred=preferred)

    def refuse_columns(self, index: Path) -> None:
        if self.text_column or self.id_column is not None:
            raise ValueError(f"{index} is a stored index, so --text-column and --id-column do not apply.")


def is_index(path: Path) -> bool:
    return str(path) != "-" and path.is_dir() and wm.Index.exists(path)


@contextmanager
def encoding_flag(name: str) -> Iterator[None]:
    """Add the flag `name` to encoding errors, for a second table that has its own encoding flag."""
    try:
        yield
    except wm.OptionError as error:
        if error.option == "encoding":
            raise ValueError(f"{error} Its flag is {name}.") from None
        raise


def kinds_of(ignore: Sequence[str] | None) -> list[str]:
    """Read `--ignore`, which may be repeated or hold a list with commas."""
    return [kind.strip().lower() for value in ignore or () for kind in value.split(",")]
