"""`wordmover emd`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.flags import FileFlags, LabelColumn, Plot, flag
from wordmover._cli.outputs import OutputFlags, check_paths, save_picture
from wordmover._cli.plans import show_moves
from wordmover._cli.terminal import ROWS_ON_SCREEN, show_facts, show_json


def emd(
    piles: Annotated[
        Path, Argument(metavar="PILES", help="A table of coordinates, such as x, y, mass, label.")
    ],
    holes: Annotated[Path, Argument(metavar="HOLES", help="Where the mass must go: a table like the first.")],
    *,
    cost: Annotated[
        Literal["euclidean", "sqeuclidean", "cosine"],
        Option(metavar="NAME", help="euclidean, sqeuclidean or cosine."),
    ] = "euclidean",
    raw_mass: Annotated[bool, Option("--no-normalize", help="Do not scale each side to mass 1.")] = False,
    penalty: Annotated[
        float | None, Option(metavar="COST", help="With --no-normalize, the cost of a unit of surplus.")
    ] = None,
    moves: Annotated[bool, Option("--moves", help="Show every move, not only the heaviest.")] = False,
    plot: Plot = None,
    out: OutputFlags,
    coordinates: Annotated[
        list[str] | None, flag("--coordinate", "NAME", "A column of coordinates. Repeat it for each.")
    ] = None,
    mass_column: Annotated[str | None, flag("--mass-column", "NAME", "The column of masses.")] = None,
    label_column: LabelColumn = None,
    files: FileFlags,
) -> None:
    """Solve the Earth Mover's Distance between two tables of points.

    Example: wordmover emd piles.csv holes.csv --plot flow.png
    """
    from wordmover._tables.piles import moves_table, read_piles

    check_paths([piles, holes], [out.output], [plot])
    if penalty is not None and not raw_mass:
        raise ValueError(
            "--penalty needs --no-normalize: sides that are both scaled to mass 1 leave no surplus."
        )
    source, target, axes = read_piles(
        files.file(piles),
        files.file(holes),
        coordinates=coordinates or (),
        mass=mass_column,
        label=label_column,
    )
    plan = wm.move(source, target, cost=cost, normalize=not raw_mass, penalty=penalty)
    if out.output:
        out.save(moves_table(plan), "move")
    save_picture(plan, plot)
    if out.as_json:
        recipe = {"cost": cost, "normalize": not raw_mass, "penalty": penalty, "coordinates": axes}
        show_json(plan.to_dict() | {"recipe": recipe})
    else:
        surplus = [("surplus", plan.surplus)] if plan.surplus else []
        is_piped = not out.output and not sys.stdout.isatty()
        show_facts(
            [("EMD", plan.cost), *surplus, ("cost", f"{cost} over {', '.join(axes)}")], stderr=is_piped
        )
        if is_piped:
            out.pipe(moves_table(plan))
        else:
            show_moves(plan, None if moves else ROWS_ON_SCREEN)
