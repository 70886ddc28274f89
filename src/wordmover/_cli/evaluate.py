"""`wordmover evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import wordmover as wm
from wordmover._cli.flags import AsJson, FileFlags, LabelColumn, PairColumns, TextColumn, as_flag, flag
from wordmover._cli.outputs import check_paths
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import show_json, show_summary

_NEIGHBOURS = 5


def evaluate(
    path: Annotated[
        Path,
        Argument(metavar="FILE", help="Scored pairs, labelled training texts, documents, or a BEIR folder."),
    ],
    test: Annotated[Path | None, Argument(metavar="TEST", help="Labelled test texts, or queries.")] = None,
    judgements: Annotated[
        Path | None, Argument(metavar="QRELS", help="Which documents answer each query, as in BEIR or TREC.")
    ] = None,
    *,
    k: Annotated[
        int | None, flag("-k", "N", f"How many neighbours vote. Default: {_NEIGHBOURS}.", min=1)
    ] = None,
    as_json: AsJson = False,
    columns: PairColumns = None,
    score_column: Annotated[
        str | None, flag("--score-column", "NAME", "The gold scores of pairs: higher is more alike.")
    ] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    files: FileFlags,
    recipe: RecipeFlags,
) -> None:
    """Measure the metrics on your data, beside baselines.

    Example: wordmover evaluate train.csv test.csv --label-column team
    """
    from wordmover._evaluation.judgements import beir_files

    check_paths([path, test, judgements])
    tables: list[Any] = [files.file(each) for each in (path, test, judgements) if each]
    if judgements or (not test and beir_files(path)):
        if k or columns or score_column or label_column:
            raise ValueError("-k, --columns, --score-column and --label-column are not for judged queries.")
        result: Any = wm.evaluate.retrieval(*tables, mover=recipe.mover(), text=text_column)  # type: ignore[misc]
    elif test:
        if columns or score_column:
            raise ValueError("--columns and --score-column are for one file of scored pairs.")
        mover = recipe.mover()
        result = wm.evaluate.classification(
            tables[0], tables[1], mover, text=text_column, label=label_column, k=k or _NEIGHBOURS
        )
    elif k or text_column or label_column:
        raise ValueError(
            "-k, --text-column and --label-column need two files: training texts and test texts."
        )
    else:
        try:
            result = wm.evaluate.pairs(tables[0], recipe.mover(), columns=columns, score=score_column)
        except wm.OptionError as error:
            if error.option != "columns":
                raise
            raise ValueError(
                f"{error._spelled(as_flag)} Labelled texts need two files: training and test."
            ) from None
    if as_json:
        show_json(result.to_dict())
    else:
        show_summary(result.summary())
