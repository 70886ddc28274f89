"""`wordmover evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wordmover._cli.flags import AsJson, FileFlags, PairColumns, TextColumn, flag
from wordmover._cli.outputs import check_paths
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.retrieval import evaluate_retrieval
from wordmover._cli.tables.corpus import read_corpus
from wordmover._cli.tables.judgements import beir_files
from wordmover._cli.tables.pairs import SCORE_NAMES, read_pairs
from wordmover._cli.tables.table import UnclearColumn
from wordmover._cli.tables.values import numbers, texts
from wordmover._cli.terminal import say, show_json, show_table
from wordmover._explanation.wording import counted

_LABEL_NAMES = ("label", "class", "category", "intent")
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
        int | None,
        Option("-k", metavar="N", min=1, help=f"How many neighbours vote. Default: {_NEIGHBOURS}."),
    ] = None,
    as_json: AsJson = False,
    columns: PairColumns = None,
    score_column: Annotated[
        str | None, flag("--score-column", "NAME", "The gold scores of pairs: higher is more alike.")
    ] = None,
    text_column: TextColumn = None,
    label_column: Annotated[str | None, flag("--label-column", "NAME", "The column of labels.")] = None,
    files: FileFlags,
    recipe: RecipeFlags,
) -> None:
    """Measure the metrics on your data, beside baselines."""
    check_paths([path, test, judgements])
    collection = (path, test, judgements) if test and judgements else None
    if collection := collection or (None if test else beir_files(path)):
        if k or columns or score_column or label_column:
            raise ValueError("-k, --columns, --score-column and --label-column are not for judged queries.")
        evaluate_retrieval(collection, files, text_column, recipe, as_json)
    elif test is None:
        if k or text_column or label_column:
            raise ValueError(
                "-k, --text-column and --label-column need two files: training texts and test texts."
            )
        _correlate(path, files, columns, score_column, recipe, as_json)
    else:
        if columns or score_column:
            raise ValueError("--columns and --score-column are for one file of scored pairs.")
        train, held_out = (_labelled(each, files, text_column, label_column) for each in (path, test))
        _classify(train, held_out, k or _NEIGHBOURS, recipe, as_json)


def _correlate(
    path: Path,
    files: FileFlags,
    columns: tuple[str, str] | None,
    score_column: str | None,
    recipe: RecipeFlags,
    as_json: bool,
) -> None:
    from wordmover._evaluation import score_pairs

    try:
        table, first, second = read_pairs(path, files.reading, columns)
    except UnclearColumn as error:
        raise ValueError(f"{error} Labelled texts need two files: training and test.") from None
    gold = [value for (value,) in numbers(table, [table.column(score_column, SCORE_NAMES, "--score-column")])]
    a, b = texts(table, first), texts(table, second)
    mover = recipe.mover()
    scores = score_pairs(mover, a, b, gold)
    if as_json:
        show_json({"pairs": len(gold), "scores": [each._asdict() for each in scores], "recipe": mover.recipe})
        return
    say(f"Correlation × 100 with the gold scores of {counted(len(gold), 'pair')}")
    say()
    rows = [[each.method, f"{100 * each.spearman:.1f}", f"{100 * each.pearson:.1f}"] for each in scores]
    show_table(["method", "Spearman", "Pearson"], rows, numeric=["Spearman", "Pearson"])


def _labelled(
    path: Path, files: FileFlags, text_column: list[str] | None, label_column: str | None
) -> tuple[list[str], list[str]]:
    corpus = read_corpus(path, files.reading, text_column, "")
    labels = corpus.table.column(label_column, _LABEL_NAMES, "--label-column")
    return corpus.texts(), texts(corpus.table, labels, required=True)


def _classify(
    train: tuple[list[str], list[str]],
    test: tuple[list[str], list[str]],
    k: int,
    recipe: RecipeFlags,
    as_json: bool,
) -> None:
    from wordmover._evaluation import classify
    from wordmover._mover.mover import recipe_of

    mover = recipe.mover()
    result = classify(mover, *train, *test, k=k)
    if as_json:
        sizes = {"train": len(train[0]), "test": len(test[0]), "k": k}
        cutoffs = [cutoff._asdict() for cutoff in result.cutoffs]
        show_json({**sizes, "accuracy": result.accuracy, "cutoffs": cutoffs, "recipe": mover.recipe})
        return
    say(f"{k}-NN on {counted(len(test[0]), 'test text')}, from {counted(len(train[0]), 'training text')}")
    say()
    rows = [[method, f"{accuracy:.1%}"] for method, accuracy in result.accuracy.items()]
    show_table(["method", "accuracy"], rows, numeric=["accuracy"])
    say()
    say(f"With {recipe_of(mover).metric.label} and a cutoff: the share of texts answered, and of those right")
    say()
    bands = [[each.max_distance, f"{each.coverage:.1%}", f"{each.accuracy:.1%}"] for each in result.cutoffs]
    show_table(["max distance", "coverage", "accuracy"], bands, numeric=["coverage", "accuracy"])
