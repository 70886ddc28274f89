"""`wordmover score`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wordmover._cli.flags import AsJson, FileFlags, Html, Output, PairColumns, TextColumn
from wordmover._cli.outputs import check_paths, save_page, save_table
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.tables.pairs import Pairs, read_aligned, read_pairs
from wordmover._cli.tables.table import fresh_name
from wordmover._cli.tables.values import texts
from wordmover._cli.terminal import ROWS_ON_SCREEN, show_json, show_rows
from wordmover._explanation.wording import counted


def score(
    path: Annotated[
        Path, Argument(metavar="FILE", help="A table of pairs, or the first of two aligned files.")
    ],
    other: Annotated[Path | None, Argument(metavar="FILE", help="The second file, line by line.")] = None,
    *,
    worst: Annotated[
        int | None, Option(metavar="N", min=1, help="Show the N most distant pairs. --output gets all.")
    ] = None,
    html: Html = None,
    output: Output = None,
    as_json: AsJson = False,
    columns: PairColumns = None,
    text_column: TextColumn = None,
    files: FileFlags,
    recipe: RecipeFlags,
) -> None:
    """Score pairs of texts: paraphrases or translations."""
    check_paths([path, other], tables=[output], others=[html])
    table, first, second = _read(path, other, files, columns, text_column)
    a, b = texts(table, first), texts(table, second)
    mover = recipe.mover().fit(a + b)
    found = mover.paired(a, b)
    distances, similarities = found.tolist(), mover.to_similarity(found).tolist()
    ranked = (-found).argsort(kind="stable")[: worst or ROWS_ON_SCREEN].tolist()
    names = [*table.columns, *(fresh_name(name, table.columns) for name in ("distance", "similarity"))]

    def scored() -> Iterator[list[Any]]:
        for row, *scores in zip(table, distances, similarities, strict=True):
            yield [*row.values(), *scores]

    if output:
        save_table(output, names, scored(), table.count, "pair")
    if html:
        sections = [(f"Pair {at + 1}", mover.explain(a[at], b[at])) for at in ranked]
        save_page(html, sections, f"The most distant {counted(len(ranked), 'pair')} of {table.name}")
    shown = _pick(scored(), ranked) if worst else scored()
    if as_json:
        show_json({"pairs": [dict(zip(names, row, strict=True)) for row in shown], "recipe": mover.recipe})
    elif output and not worst:
        return
    elif sys.stdout.isatty():  # a screen has no room for the table's other columns
        rows = (
            [at + 1, distances[at], similarities[at], a[at], b[at]]
            for at in (ranked if worst else range(len(a)))
        )
        show_rows(["pair", "distance", "similarity", first, second], rows, count=None if worst else len(a))
    else:
        show_rows(names, shown)


def _read(
    path: Path, other: Path | None, files: FileFlags, columns: tuple[str, str] | None, text_column: str | None
) -> Pairs:
    if other is None and text_column is None:
        return read_pairs(path, files.reading, columns)
    if other is not None and columns is None:
        return read_aligned((path, other), files.reading, text_column)
    raise ValueError("--columns A B is for one table of pairs, and --text-column for two aligned files.")


def _pick(rows: Iterator[list[Any]], positions: list[int]) -> Iterator[list[Any]]:
    wanted = set(positions)
    picked = {at: row for at, row in enumerate(rows) if at in wanted}
    return (picked[at] for at in positions)
