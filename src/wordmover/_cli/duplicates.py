"""`wordmover duplicates`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wordmover as wm
from wordmover._cli.bands import Pair, show_survey, survey, survey_json
from wordmover._cli.cluster import executor_at
from wordmover._cli.corpora import load_index, read_unless_stored
from wordmover._cli.flags import AsJson, CorpusFlags, CorpusOrIndex, Output, Scheduler
from wordmover._cli.outputs import check_paths, save_table
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.tables.corpus import Corpus
from wordmover._cli.tables.table import fresh_name
from wordmover._cli.tables.writing import output_format
from wordmover._cli.terminal import note, show_json, show_rows
from wordmover._explanation.wording import counted
from wordmover._support.ids import Id

_BATCH = 2000


def duplicates(
    path: CorpusOrIndex,
    *,
    max_distance: Annotated[
        float | None, Option(metavar="D", help="Texts this near are duplicates. Without it, see samples.")
    ] = None,
    keep: Annotated[
        Path | None, Option(metavar="FILE", help="Write the corpus without its duplicates.")
    ] = None,
    dropped: Annotated[
        Path | None, Option(metavar="FILE", help="Write each dropped text beside the one it duplicates.")
    ] = None,
    output: Output = None,
    as_json: AsJson = False,
    scheduler: Scheduler = None,
    files: CorpusFlags,
    recipe: RecipeFlags,
) -> None:
    """Find near-duplicates, and clean a corpus of them."""
    if max_distance is None and (keep or dropped or output):
        raise ValueError(
            "--keep, --dropped and --output need --max-distance. Run without them to choose one."
        )
    check_paths([path], tables=[output, dropped], others=[keep])
    _require_symmetry(recipe.metric)  # before the long work
    corpus = read_unless_stored(path, files)
    with executor_at(scheduler) as executor:
        if keep and corpus:
            output_format(keep, corpus.table.columns)
        index = load_index(path, corpus, recipe, executor)
        _require_symmetry(index.mover.recipe["metric"])
        if keep and not corpus:
            output_format(keep, _stored_columns(index))
        if max_distance is None:
            result = survey(index, executor)
            if as_json:
                show_json(survey_json(result) | {"recipe": index.mover.recipe})
            else:
                show_survey(result)
            return
        found = index.duplicates(max_distance, executor=executor)
    twins = [(copy, kept, distance) for copy, (kept, distance) in found.duplicate_of.items()]
    if output:
        save_table(output, Pair._fields, _with_texts(index, found.pairs()), found.count, "pair")
    if dropped:
        columns = ["id", "duplicate_of", "distance", "text", "kept_text"]
        save_table(dropped, columns, _with_texts(index, twins), len(twins), "dropped text")
    if keep:
        save_table(keep, *_cleaned(index, corpus, found.keep), len(found.keep), "text")
    if as_json:
        pairs = (dict(zip(Pair._fields, pair, strict=False)) for pair in found.pairs())
        copies = [dict(zip(("id", "duplicate_of", "distance"), twin, strict=True)) for twin in twins]
        show_json({"pairs": pairs, "keep": found.keep, "dropped": copies, "recipe": index.mover.recipe})
        return
    if not (output or keep or dropped):
        show_rows(Pair._fields, _with_texts(index, found.pairs()), count=found.count)
    note(
        f"{counted(found.count, 'pair')} within {max_distance:g}: "
        f"{len(found.keep):,} to keep, {len(twins):,} to drop."
    )


def _require_symmetry(metric: str | None) -> None:
    from wordmover._transport.metrics import METRICS

    METRICS[metric or "wrd"].require_symmetry("Finding duplicates")


def _with_texts(index: "wm.Index", pairs: Iterable[tuple[Id, Id, float]]) -> Iterator[Pair]:
    from wordmover._support.scheduler import batches

    for batch in batches(pairs, _BATCH):
        ids = list({each for pair in batch for each in pair[:2]})
        text = {record.id: record.text for record in index.get(ids)}
        yield from (Pair(a, b, distance, text[a], text[b]) for a, b, distance in batch)


def _cleaned(
    index: "wm.Index", corpus: Corpus | None, keep: list[Id]
) -> tuple[list[str], Iterator[list[Any]]]:
    """The kept rows, with all their columns. Those of a corpus are read again, as the file has them."""
    from wordmover._support.scheduler import batches

    if corpus:
        kept = set(keep)
        rows = zip(index.ids, corpus.table.carried(), strict=True)
        return corpus.table.columns, (row for each, row in rows if each in kept)
    columns = _stored_columns(index)
    records = (record for batch in batches(keep, _BATCH) for record in index.get(batch))
    return columns, ([each.id, each.text, *map(each.columns.get, columns[2:])] for each in records)


def _stored_columns(index: "wm.Index") -> list[str]:
    others = index.info()["columns"]
    return [fresh_name("id", others), fresh_name("text", others), *others]
