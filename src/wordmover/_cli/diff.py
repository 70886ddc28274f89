"""`wordmover diff`."""

import re
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import wordmover as wm
from wordmover._cli.flags import AsJson, Encoding, flag, kinds_of
from wordmover._cli.outputs import check_paths, save_file
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import console, say, show_json
from wordmover._support.wording import escape_controls, in_quotes

MATERIAL_CHANGE = 3  # the exit status with --check; 1 is an error, and 2 a mistyped command line
_CONTEXT = 70  # characters on either side of a difference
_PLACES_LISTED = 12


def diff(
    old: Annotated[
        Path, Argument(metavar="OLD", help="Text, Markdown, HTML, Word or PDF; or - for standard input.")
    ],
    new: Annotated[Path, Argument(metavar="NEW", help="Another version of it.")],
    *,
    check: Annotated[
        bool, flag("--check", None, "Exit with status 3 if a change is material, or a part was not read.")
    ] = False,
    ignore: Annotated[
        list[str] | None,
        flag("--ignore", "KIND", "A kind that is not material, such as link, grammar or moved. Repeatable."),
    ] = None,
    html: Annotated[
        Path | None, flag("--html", "FILE", "Write a page with the versions side by side.")
    ] = None,
    as_json: AsJson = False,
    encoding: Encoding = "utf-8",
    recipe: RecipeFlags,
) -> None:
    """Show what changed in a document, the most important first.

    Example: wordmover diff old.docx new.docx --html changes.html
    """
    check_paths([old, new, *recipe.paths()], others=[html])
    texts = [wm.tables.read_document(path, encoding) for path in (old, new)]
    result = wm.diff(texts[0], texts[1], recipe.mover(), ignore=kinds_of(ignore))
    first, second = ("standard input" if str(path) == "-" else str(path) for path in (old, new))
    save_file(lambda path: result.to_html(path, names=(first, second)), html)
    if as_json:
        show_json(result.to_dict())
    else:
        for title, is_material in (("Material changes", True), ("Other changes", False)):
            entries = [change for change in result._entries if change.material == is_material]
            if entries:
                say(title, "bold underline")
                say()
            for change in entries:
                _show_change(change)
        say(str(result), "bold")
    if check and (result.material or result.unread):
        raise typer.Exit(MATERIAL_CHANGE)


def _show_change(change: "wm.Change") -> None:
    from wordmover._differences import change_notes

    say(f"{change_notes.title(change)} · {change_notes.place(change)}", "bold")
    for note, is_material in change_notes.notes(change, in_quotes):
        say(f"  {note}", "yellow" if is_material else "")
    shown = [each for each in change.differences if each.kind != "form"] or change.differences
    if change.kind == "moved":
        # Empty spans at both ends keep the start and the end of a long text, and elide its middle.
        end = len(change.new or "")
        _show_text(" ", change.new, "", [(0, 0), (end, end)])
    elif change.note != "renumbered":
        old_spans = [each.source_span for each in shown if each.source_span]
        new_spans = [each.target_span for each in shown if each.target_span]
        _show_text("-", change.old, "red", old_spans or new_spans, is_marked=bool(old_spans))
        _show_text("+", change.new, "green", new_spans or old_spans, is_marked=bool(new_spans))
    if change.repeats and change.note != "renumbered":
        unit = "page" if change.new_page else "line"
        places = [str(each.new_page or each.new_line) for each in change.repeats]
        ellipsis = ", …" if len(places) > _PLACES_LISTED else ""
        say(f"  also at {unit} {', '.join(places[:_PLACES_LISTED])}{ellipsis}", "dim")
    say()


def _show_text(
    sign: str, text: str | None, colour: str, spans: list[tuple[int, int]], is_marked: bool = False
) -> None:
    """Print a text with its marked spans in colour. Long stretches far from every span are left out."""
    from rich.text import Text

    if not text:
        return
    line = Text(f"  {sign} ")
    cursor = 0
    for start, end in sorted(spans):
        if start >= cursor:
            before = _shortened(text[cursor:start], is_start=cursor == 0, is_end=False)
            line.append(_with_line_prefix(before, sign))
            line.append(_with_line_prefix(text[start:end], sign), f"bold {colour}" if is_marked else "")
            cursor = end
    rest = _shortened(text[cursor:], is_start=False, is_end=True) if spans else text
    line.append(_with_line_prefix(rest, sign))
    console().print(line, soft_wrap=True)


def _shortened(stretch: str, is_start: bool, is_end: bool) -> str:
    """Shorten a long stretch of unmarked text to the context on each side that touches a span."""
    if len(stretch) <= 3 * _CONTEXT:
        return stretch
    head = "" if is_start else stretch[:_CONTEXT].rpartition(" ")[0]
    tail = "" if is_end else stretch[-_CONTEXT:].partition(" ")[2]
    return f"{head} … {tail}".lstrip(" " if is_start else "")


def _with_line_prefix(text: str, sign: str) -> str:
    lines = (escape_controls(line.replace("\t", " ")) for line in re.split(r"\s*\n", text))
    return f"\n  {sign} ".join(lines)
