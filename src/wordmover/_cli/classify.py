"""`wordmover classify`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

import wordmover as wm
from wordmover._cli.flags import CorpusPath, FileFlags, TextColumn, flag
from wordmover._cli.outputs import OutputFlags, check_paths
from wordmover._cli.recipe_flags import OpeningFlags
from wordmover._cli.terminal import ROWS_ON_SCREEN, note, note_rest, show_json, show_table


def classify(
    folder: Annotated[Path, Argument(metavar="CLASSIFIER", help="A folder that `learn` has saved.")],
    path: CorpusPath,
    *,
    min_confidence: Annotated[
        float, flag("--min-confidence", "P", "Give no label to a text with less confidence, such as 0.8.")
    ] = 0.0,
    out: OutputFlags,
    text_column: TextColumn = None,
    files: FileFlags,
    opening: OpeningFlags,
) -> None:
    """Give each text a label, with a confidence and a reason.

    Example: wordmover classify router messages.txt -o routed.csv
    """
    from wordmover._tables.corpus import open_corpus

    check_paths([folder, path, *opening.paths()], [out.output])
    classifier = wm.Classifier.load(folder, **opening.options())
    corpus = open_corpus(files.file(path), text_column, "")
    result = wm.classify(corpus, classifier, min_confidence=min_confidence)
    if out.output:
        out.save(result.table, "row")
    if out.as_json:
        show_json(result._json())
        return
    (preview,) = result.summary(ROWS_ON_SCREEN)
    if not out.output and not sys.stdout.isatty():
        out.pipe(result.table)
    elif not out.output:
        show_table(preview.columns, preview.rows)
        note_rest(len(corpus))
    note(preview.caption)
