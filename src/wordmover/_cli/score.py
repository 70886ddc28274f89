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
    references = reference or []
    systems = system or []
    are_files = bool(others) or (bool(systems) and all(Path(name).is_file() for name in systems))
    if (columns and are_files) or (text_column and not are_files):
        raise ValueError("--columns A B is for one table of pairs, and --text-column for aligned files.")
    if are_files:
        reference_paths = [path, *map(Path, references)]
        system_paths = [*(others or []), *map(Path, systems)]
        check_paths([*reference_paths, *system_paths, *recipe.paths()], [out.output], [html])
        result = wm.score(
            references=list(map(files.file, reference_paths)),
            systems=list(map(files.file, system_paths)),
            text=text_column,
            mover=recipe.mover(),
        )
    else:
        check_paths([path, *recipe.paths()], [out.output], [html])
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
        preview = result._preview(worst or ROWS_ON_SCREEN, worst=bool(worst))
        show_table(preview.columns, preview.rows)
        if not worst:
            note_rest(len(result))
    console(stderr=is_piped).print()
    # When the rows are piped, the summary goes to standard error so that the output stays a valid table.
    show_summary(result.summary(), stderr=is_piped)
