"""`wordmover duplicates`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.flags import (
    CorpusFlags,
    CorpusOrIndex,
    SchedulerFlag,
    encoding_flag,
    flag,
    is_index,
    kinds_of,
)
from wordmover._cli.outputs import OutputFlags, check_paths
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import say, show_json, show_summary


@dataclass(frozen=True)
class Cleaning(OutputFlags):
    keep: Annotated[Path | None, flag("--keep", "FILE", "Write the corpus without its duplicates.")] = None
    dropped: Annotated[
        Path | None, flag("--dropped", "FILE", "Write each dropped row beside the one it duplicates.")
    ] = None
    groups: Annotated[
        Path | None, flag("--groups", "FILE", "Write every row, with the id of its group's kept text.")
    ] = None
    spared: Annotated[
        Path | None, flag("--spared", "FILE", "Write the near pairs that differ materially, with the reason.")
    ] = None

    @property
    def tables(self) -> list[Path | None]:
        return [self.output, self.dropped, self.groups, self.spared]


def duplicates(
    path: CorpusOrIndex,
    *,
    max_distance: Annotated[
        float | None, flag("--max-distance", "D", "Texts this near are duplicates. Without it, see samples.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        flag(
            "--ignore",
            "KIND",
            "Let duplicates differ in a kind, such as number, order or added; or in all. Repeatable.",
        ),
    ] = None,
    against: Annotated[
        Path | None, flag("--against", "CORPUS", "Find only the texts that have a copy in this other corpus.")
    ] = None,
    against_column: Annotated[
        list[str] | None, flag("--against-column", "NAME", "Its column of texts, if that has another name.")
    ] = None,
    against_encoding: Annotated[
        str | None, flag("--against-encoding", "NAME", "Its encoding, if not that of the first corpus.")
    ] = None,
    out: Cleaning,
    scheduler: SchedulerFlag = None,
    files: CorpusFlags,
    recipe: RecipeFlags,
) -> None:
    """Find near-duplicates, and clean a corpus of them.

    Example: wordmover duplicates tickets.csv --max-distance 0.05 --keep clean.csv
    """
    from wordmover._tables.corpus import open_corpus
    from wordmover._tables.saving import output_format

    if max_distance is None and any([out.keep, *out.tables]):
        raise ValueError(
            "--keep, --dropped, --groups, --spared and --output need --max-distance. Run without them to "
            "choose one."
        )
    check_paths([path, against, *recipe.paths()], out.tables, [out.keep])
    if (against_column or against_encoding) and (not against or is_index(against)):
        raise ValueError("--against-column and --against-encoding need a file as --against.")
    if is_index(path) and is_index(against or path):
        files.refuse_columns(path)
    corpus: Any = recipe.open(path) if is_index(path) else files.corpus(path)
    if out.keep:
        output_format(out.keep, ["id", "text"] if is_index(path) else corpus.columns)
    other: Any = None
    if against and is_index(against):
        other = recipe.open(against)
    elif against:
        with encoding_flag("--against-encoding"):
            other = open_corpus(
                files.file(against, against_encoding),
                against_column or files.text_column,
                files.id_column,
                option="against_text",
            )
    with executor_at(scheduler) as executor:
        result = wm.deduplicate(
            corpus,
            max_distance=max_distance,
            against=other,
            ignore=kinds_of(ignore),
            mover=None if is_index(against or path) else recipe.mover(),
            executor=executor,
        )
        bands = result.bands(executor=executor) if max_distance is None else None
    if not bands:
        _report(result, out)
    elif out.as_json:
        show_json(bands.to_dict() | {"recipe": result.mover.recipe})
    else:
        show_summary(bands.summary())
        if bands.bands:
            say()
            say("Choose the last band whose pairs are duplicates, if any is, and pass it as --max-distance.")


def _report(result: "wm.Deduplication", out: Cleaning) -> None:
    if out.output:
        out.save(result._pair_table(), "pair")
    for path, name, noun in (
        (out.dropped, "side_by_side", "dropped text"),
        (out.keep, "kept", "text"),
        (out.groups, "groups", "text"),
        (out.spared, "spared", "pair"),
    ):
        if path:
            out.save(getattr(result, name), noun, path)
    if out.as_json:
        show_json(result._json())
        return
    is_piped = not any([out.keep, *out.tables]) and not sys.stdout.isatty()
    if is_piped:
        out.pipe(result._pair_table())
    show_summary(result.summary(), stderr=not sys.stdout.isatty())
