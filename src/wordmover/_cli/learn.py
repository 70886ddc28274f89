"""`wordmover learn`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.flags import AsJson, LabelColumn, flag
from wordmover._cli.match import BlockFlag, TableFlags, column_pairs
from wordmover._cli.outputs import check_paths
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import note, show_json, show_summary


def learn(
    table: Annotated[
        Path,
        Argument(
            metavar="TABLE", help="Labelled texts, labelled pairs of rows, or a table to match or group."
        ),
    ],
    others: Annotated[
        list[Path] | None,
        Argument(
            metavar="[RIGHT] [PAIRS]...",
            help="A join's right table, and then the ids of true pairs or saved reviews. Later files win.",
        ),
    ] = None,
    *,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="Save the classifier or the matcher here."),
    ] = None,
    label_column: LabelColumn = None,
    out_of_scope: Annotated[
        str | None,
        flag("--out-of-scope", "LABEL|FILE", "The label that means 'none of these', or such texts."),
    ] = None,
    compare: Annotated[
        list[str] | None,
        flag("--compare", "NAME[=NAME]", "A column for the matcher. Repeatable. Default: all shared ones."),
    ] = None,
    block: BlockFlag = None,
    as_json: AsJson = False,
    files: TableFlags,
    recipe: RecipeFlags,
) -> None:
    """Learn a classifier or a matcher from your labels.

    Example: wordmover learn tickets.csv --label-column team -o router
    """
    from wordmover._matching.ground_truth import is_review

    check_paths([table, *(others or ())])
    pairs = [wm.TableFile(path, encoding=files.encoding) for path in others or ()]
    left: Any = files.file(table)
    right: Any = None
    options: dict[str, Any] = {
        "text": files.text_column,
        "right_on": files.right_column,
        "out_of_scope": out_of_scope,
    }
    left_columns: list[str] = []
    if len(pairs) > 1 and not is_review(pairs[0]):
        left = files.left(table)
        right = files.right(Path(pairs.pop(0).path), recipe)
        left_columns = left.columns
    elif pairs:
        options["id"] = files.id_column
    if out_of_scope and Path(out_of_scope).is_file():
        options["out_of_scope"] = wm.TableFile(out_of_scope, encoding=files.encoding)
    result = wm.learn(
        left,
        right,
        pairs or None,
        **options,
        label=label_column,
        compare=column_pairs(compare, left_columns),
        block=column_pairs(block, left_columns),
        right_id=files.right_id_column,
        mover=recipe.options(),
        path=output,
    )
    if as_json:
        show_json(result.to_dict())
    else:
        show_summary(result.summary())
    note(f"Saved it in {output}." if output else "Nothing was saved. To keep it, give --output FOLDER.")
