"""`wordmover matrix`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wordmover._cli.cluster import executor_at
from wordmover._cli.flags import AsJson, CorpusOrIndex, FileFlags, SchedulerFlag, TextColumn, is_index
from wordmover._cli.outputs import check_paths
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import note, show_json


def matrix(
    path: CorpusOrIndex,
    other: Annotated[
        Path | None, Argument(metavar="OTHER", help="A corpus for the columns, if not the same.")
    ] = None,
    *,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .npy file to write.")],
    as_json: AsJson = False,
    scheduler: SchedulerFlag = None,
    text_column: TextColumn = None,
    files: FileFlags,
    recipe: RecipeFlags,
) -> None:
    """Write the distances of all pairs as a NumPy array.

    Example: wordmover matrix tickets.csv -o distances.npy
    """
    from wordmover._tables.corpus import open_corpus

    check_paths([path, other, *recipe.paths()], others=[output])
    if output.suffix.lower() != ".npy":
        raise ValueError(f"Cannot write {output}: its name must end in .npy.")
    if other and is_index(other):
        raise ValueError(f"{other} is a stored index, which can only come first: its recipe is the one used.")

    def read(source: Path) -> list[str]:
        return open_corpus(files.file(source), text_column, "").texts

    columns = read(other) if other else None
    if is_index(path):
        index = recipe.open(path)
        rows = [record.text for record in index.get(index.ids)]
        mover = index.mover
    else:
        rows = [*read(path)]
        mover = recipe.mover().fit([*rows, *(columns or [])])
    with executor_at(scheduler) as executor:
        shape = mover.matrix(rows, columns, path=output, executor=executor).shape
    if as_json:
        show_json({"path": str(output), "shape": shape, "recipe": mover.recipe})
    else:
        note(f"Wrote {shape[0]:,} × {shape[1]:,} distances to {output}, in the order of the texts.")
