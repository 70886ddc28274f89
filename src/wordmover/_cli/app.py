"""The list of commands, and the entry point that turns errors and warnings into one-line messages."""

import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

import wordmover as wm
from wordmover._cli import (
    classify,
    compare,
    compile,
    diff,
    duplicates,
    emd,
    evaluate,
    group,
    index,
    learn,
    match,
    matrix,
    score,
    search,
    serve,
)
from wordmover._cli.bars import progress_bars
from wordmover._cli.flags import as_flag, with_flag_groups
from wordmover._cli.help import SectionedCommand
from wordmover._cli.process import trim_process
from wordmover._cli.terminal import note

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,  # loading Rich's help formatter would double the start-up time
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    compare.compare,
    diff.diff,
    search.search,
    score.score,
    match.match,
    group.group,
    learn.learn,
    classify.classify,
    duplicates.duplicates,
    matrix.matrix,
    evaluate.evaluate,
    emd.emd,
    serve.serve,
    compile.compile,
):
    app.command(cls=SectionedCommand)(with_flag_groups(command))

index_app = typer.Typer(help="Embed a corpus once, and keep it up to date.")
for action in (
    index.build,
    index.sync,
    index.add,
    index.remove,
    index.compact,
    index.info,
    index.verify,
    index.upgrade,
):
    index_app.command(cls=SectionedCommand)(with_flag_groups(action))
app.add_typer(index_app, name="index")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"wordmover {wm.__version__}")
        raise typer.Exit


@app.callback(epilog='Try: wordmover compare "A dog runs" "The puppy sprints"')
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Compare and search texts word by word, with exact optimal transport."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if arguments is None:
        trim_process()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments in ([], ["index"]):
        arguments.append("--help")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # only a terminal needs the locale's encoding
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        with _plain_warnings(), progress_bars():
            status = app(arguments, prog_name="wordmover", standalone_mode=False)
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes once more as it exits, and would report the closed pipe then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except typer.TyperException as error:
        note(error.format_message(), "error")
        if context := getattr(error, "ctx", None):
            hint = ""
            if "extra argument" in error.format_message():
                hint = "Put a text of several words in quotes. "
            note(f"{hint}See `{context.command_path} --help`.")
        return error.exit_code
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        note(_describe(error), "error")
        return 1
    return status or 0


def _describe(error: Exception) -> str:
    if isinstance(error, wm.OptionError):
        return error._spelled(as_flag)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Out of memory. {error}" if isinstance(error, MemoryError) else str(error)


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Print each distinct warning once, without its source location."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            note(str(message), "warning")

    with warnings.catch_warnings():
        warnings.simplefilter("always", wm.WordMoverWarning)
        warnings.showwarning = show
        yield
