"""`wordmover diff`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

import wordmover as wm
from wordmover._cli.flags import AsJson, Encoding, flag
from wordmover._cli.outputs import check_paths, save_file
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import console, say, show_json
from wordmover._support.wording import escape_controls

if TYPE_CHECKING:
    from rich.text import Text

_DIFFERENCES_SHOWN = 8
MATERIAL_CHANGE = 3  # the exit status with --check; 1 is an error, and 2 a mistyped command line


def diff(
    old: Annotated[Path, Argument(metavar="OLD", help="A document, or - for standard input.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Another version of it.")],
    *,
    check: Annotated[bool, flag("--check", None, "Exit with status 3 if a change is material.")] = False,
    html: Annotated[
        Path | None, flag("--html", "FILE", "Write a page with the versions side by side.")
    ] = None,
    as_json: AsJson = False,
    encoding: Encoding = "utf-8",
    recipe: RecipeFlags,
) -> None:
    """Show which sentences of a document changed, and what differs in each.

    Example: wordmover diff old.docx new.docx --html changes.html
    """
    check_paths([old, new, *recipe.paths()], others=[html])
    texts, mover = [wm.tables.read_document(path, encoding) for path in (old, new)], recipe.mover()
    result = wm.diff(texts[0], texts[1], mover)
    first, second = ("standard input" if str(path) == "-" else str(path) for path in (old, new))
    save_file(lambda path: result.to_html(path, names=(first, second)), html)
    if as_json:
        show_json(result.to_dict() | {"recipe": mover.recipe})
    else:
        others = [change for change in result.changes if not change.material]
        for title, changes in (("Material changes", result.material), ("Moves, and changes of form", others)):
            if changes:
                say(title, "bold underline")
                say()
            for change in changes:
                _show_change(change)
        say(str(result), "bold")
    if check and result.material:
        raise typer.Exit(MATERIAL_CHANGE)


def _show_change(change: "wm.Change") -> None:
    lines = [
        f"{name} line {line}" for name, line in (("old", change.old_line), ("new", change.new_line)) if line
    ]
    say(
        f"{'moved and changed' if change.moved and change.differences else change.kind}: {', '.join(lines)}",
        "bold",
    )
    shown = [each for each in change.differences if each.kind != "form"] or change.differences
    shown = sorted(shown, key=lambda each: (not each.material, each.kind == "replaced"))
    for each in shown[:_DIFFERENCES_SHOWN]:
        say(f"  {each}", "yellow" if each.material else "")
    if rest := shown[_DIFFERENCES_SHOWN:]:
        say(f"  and {len(rest):,} more", "dim")
    sides = [
        ("-", change.old, "red", [each.source_span for each in shown]),
        ("+" if change.kind != "moved" else " ", change.new, "green", [each.target_span for each in shown]),
    ]
    for sign, text, colour, spans in sides[change.kind == "moved" :]:
        if text:
            console().print(_marked(f"  {sign} ", text, colour, sorted(filter(None, spans))), soft_wrap=True)
    say()


def _marked(prefix: str, sentence: str, colour: str, spans: list[tuple[int, int]]) -> "Text":
    """The sentence on one line, with its differences in colour."""
    from rich.text import Text

    text, cursor = Text(prefix, end="\n"), 0
    for start, end in [*spans, (len(sentence), len(sentence))]:
        for piece, style in (
            (sentence[cursor:start], ""),
            (sentence[max(start, cursor) : end], f"bold {colour}"),
        ):
            text.append(escape_controls(re.sub(r"\s+", " ", piece)), style)
        cursor = max(cursor, end)
    return text
