"""`wordmover emd`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.flags import AsJson, FileFlags, Output, Plot, flag
from wordmover._cli.outputs import check_paths, save_picture, save_table
from wordmover._cli.plans import show_moves
from wordmover._cli.tables.piles import PileTable, read_piles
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
    output: Output = None,
    as_json: AsJson = False,
    coordinates: Annotated[
        list[str] | None, flag("--coordinate", "NAME", "A column of coordinates. Repeat it for each.")
    ] = None,
    mass_column: Annotated[str | None, flag("--mass-column", "NAME", "The column of masses.")] = None,
    label_column: Annotated[str | None, flag("--label-column", "NAME", "The column of labels.")] = None,
    files: FileFlags,
) -> None:
    """Solve the Earth Mover's Distance between two tables of points."""
    check_paths([piles, holes], tables=[output], others=[plot])
    if penalty is not None and not raw_mass:
        raise ValueError(
            "--penalty needs --no-normalize: sides that are both scaled to mass 1 leave no surplus."
        )
    source, target = read_piles((piles, holes), files.reading, coordinates or (), mass_column, label_column)
    plan = wm.move(
        _piles(piles, source), _piles(holes, target), cost=cost, normalize=not raw_mass, penalty=penalty
    )
    if output:
        save_table(output, wm.Move._fields, plan.moves, len(plan.moves), "move")
    if plot:
        save_picture(plot, plan)
    if as_json:
        recipe = {
            "cost": cost,
            "normalize": not raw_mass,
            "penalty": penalty,
            "coordinates": source.coordinates,
        }
        flow = [move._asdict() for move in plan.moves]
        show_json({"distance": plan.cost, "surplus": plan.surplus, "moves": flow, "recipe": recipe})
    else:
        surplus = [("surplus", plan.surplus)] if plan.surplus else []
        show_facts([("EMD", plan.cost), *surplus, ("cost", f"{cost} over {', '.join(source.coordinates)}")])
        show_moves(plan, None if moves else ROWS_ON_SCREEN)


def _piles(path: Path, table: PileTable) -> "wm.Piles":
    try:
        return wm.Piles(table.points, table.mass, table.labels)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
