"""`wordmover score`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.flags import FileFlags, Html, PairColumns, TextColumn, flag
from wordmover._cli.outputs import OutputFlags, check_paths, save_file
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import ROWS_ON_SCREEN, console, note_rest, show_json, show_summary, show_table


def score(
    path: Annotated[Path, Argument(metavar="FILE", help="A table of pairs, or a file of references.")],
    others: Annotated[
        list[Path] | None, Argument(metavar="OUTPUT...", help="Each system's texts, line by line.")
    ] = None,
    *,
    reference: Annotated[
        list[str] | None, flag("--reference", "NAME", "One more file or column of references. Repeatable.")
    ] = None,
    system: Annotated[
        list[str] | None, flag("--system", "NAME", "One more file or column of outputs. Repeatable.")
    ] = None,
    worst: Annotated[
        int | None, Option(metavar="N", min=1, help="Show the N most distant pairs. --output gets all.")
    ] = None,
    html: Html = None,
    out: OutputFlags,
    columns: PairColumns = None,
    text_column: TextColumn = None,
    files: FileFlags,
    recipe: RecipeFlags,
) -> None:
    """Score texts against references: translations, summaries or paraphrases.

    Example: wordmover score pairs.csv --columns reference translation -o scored.csv
    """
    references, systems = reference or [], system or []
    are_files = bool(others) or (bool(systems) and all(Path(name).is_file() for name in systems))
    if (columns and are_files) or (text_column and not are_files):
        raise ValueError("--columns A B is for one table of pairs, and --text-column for aligned files.")
    sides = (
        ([path, *map(Path, references)], [*(others or []), *map(Path, systems)])
        if are_files
        else ([path], [])
    )
    check_paths([*sides[0], *sides[1], *recipe.paths()], [out.output], [html])
    if are_files:
        given, outputs = (list(map(files.file, paths)) for paths in sides)
        result = wm.score(references=given, systems=outputs, text=text_column, mover=recipe.mover())
    else:
        result = wm.score(
            files.file(path), columns=columns, references=references, systems=systems, mover=recipe.mover()
        )
    if out.output:
        out.save(result.table, "pair")
    save_file(partial(result.to_html, worst=worst or ROWS_ON_SCREEN), html)
    if out.as_json:
        show_json(result._json(worst))
        return
    is_piped = bool(worst or not out.output) and not sys.stdout.isatty()
    if is_piped:
        out.pipe(result.worst(worst) if worst else result.table)
    elif worst or not out.output:
        show_table(*result._preview(worst or ROWS_ON_SCREEN, worst=bool(worst))[1:])
        note_rest(0 if worst else len(result))
    console(stderr=is_piped).print()
    show_summary(result.summary(), stderr=is_piped)  # so that piped rows stay one table
