"""`wordmover compare`."""

import math
import os
from typing import Annotated

from typer import Option

from wordmover._cli.flags import AsJson, Html, Plot, text_argument
from wordmover._cli.outputs import check_paths, save_file, save_picture
from wordmover._cli.plans import show_differences, show_dropped, show_moves, show_words
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import say, show_facts, show_json


def compare(
    a: Annotated[str, text_argument("A", "A text, in quotes.")],
    b: Annotated[str, text_argument("B", "Another text.")],
    *,
    moves: Annotated[bool, Option("--moves", help="Show the whole flow, not only nearest words.")] = False,
    html: Html = None,
    plot: Plot = None,
    as_json: AsJson = False,
    recipe: RecipeFlags,
) -> None:
    """Say what differs between two texts, and show which word moved where.

    Example: wordmover compare "A dog runs" "The puppy sprints"
    """

    check_paths(recipe.paths(), others=[html, plot])
    if all(map(os.path.isfile, (a, b))):
        raise ValueError(f"{a} and {b} are files, and compare takes texts. Use `wordmover diff {a} {b}`.")
    mover = recipe.mover().fit([a, b])
    explanation = mover.explain(a, b)
    # Write the files first, because printing to a closed pipe ends the program.
    save_file(explanation.to_html, html)
    save_picture(explanation, plot)
    if as_json:
        show_json(explanation.to_dict())
    else:
        show_differences(explanation)
        metric = explanation.metric
        metric_name = metric.upper() if metric in ("wrd", "wmd") else metric
        show_facts(
            [(f"{metric_name} distance", explanation.distance), ("similarity", explanation.similarity)]
        )
        if math.isfinite(explanation.distance):
            if moves:
                show_moves(explanation)
            else:
                show_words(explanation)
            if moves and explanation.surplus:
                say(f"{explanation.surplus:.4f} of the mass stays where it is, at a cost of 1.", "dim")
        show_dropped(explanation)
