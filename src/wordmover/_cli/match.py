"""`wordmover match`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.flags import (
    CORPUS_HELP,
    CorpusFlags,
    SchedulerFlag,
    as_flag,
    encoding_flag,
    flag,
    is_index,
)
from wordmover._cli.outputs import OutputFlags, check_paths, save_file
from wordmover._cli.recipe_flags import OpeningFlags, RecipeFlags
from wordmover._cli.terminal import ROWS_ON_SCREEN, note, show_json, show_summary, show_table
from wordmover._support.results import SummaryTable

if TYPE_CHECKING:
    from wordmover._tables.corpus import Corpus

BlockFlag = Annotated[
    list[str] | None, flag("--block", "NAME[=NAME]", "A column that must be equal on both sides. Repeatable.")
]


@dataclass(frozen=True)
class TableFlags(CorpusFlags):
    right_column: Annotated[
        list[str] | None, flag("--right-column", "NAME", "RIGHT's column of texts, if it has another name.")
    ] = None
    right_id_column: Annotated[
        str | None, flag("--right-id-column", "NAME", "RIGHT's column of ids, if it has another name.")
    ] = None
    right_encoding: Annotated[
        str | None, flag("--right-encoding", "NAME", "RIGHT's encoding, if it differs.")
    ] = None

    def left(self, path: Path) -> "Corpus":
        from wordmover._tables.corpus import THING_NAMES

        if is_index(path):
            raise ValueError(f"{path} is a stored index, which can only be the second of the two tables.")
        return self.corpus(path, THING_NAMES)

    def right(self, path: Path, recipe: OpeningFlags) -> "Corpus | wm.Index":
        from wordmover._tables.corpus import THING_NAMES, open_corpus

        if is_index(path):
            if self.right_column or self.right_id_column:
                raise ValueError(
                    f"{path} is a stored index, so --right-column and --right-id-column do not apply."
                )
            return recipe.open(path)
        with encoding_flag("--right-encoding"):
            return open_corpus(
                self.file(path, self.right_encoding),
                self.right_column or self.text_column,
                self.id_column if self.right_id_column is None else self.right_id_column,
                option="right_on",
                preferred=THING_NAMES,
            )


def match(
    left: Annotated[Path, Argument(metavar="LEFT", help=f"The rows to find matches for. {CORPUS_HELP}")],
    right: Annotated[Path, Argument(metavar="RIGHT", help="The rows to choose from, or a stored index.")],
    *,
    k: Annotated[
        int, flag("-k", "N", "Matches per row, or candidates with --one-to-one. Default: 1.", min=1)
    ] = 1,
    max_distance: Annotated[
        float | None, flag("--max-distance", "D", "Only matches this near. Without it, see samples.")
    ] = None,
    one_to_one: Annotated[bool, flag("--one-to-one", None, "Use each row at most once.")] = False,
    block: BlockFlag = None,
    matcher: Annotated[
        Path | None, flag("--matcher", "FOLDER", "Let a matcher from `learn` choose among the nearest rows.")
    ] = None,
    min_probability: Annotated[
        float | None, flag("--min-probability", "P", "The least that the matcher must give. Default: 0.5.")
    ] = None,
    outer: Annotated[bool, flag("--outer", None, "Also keep RIGHT's rows that have no match.")] = False,
    gold: Annotated[
        Path | None,
        flag("--gold", "FILE", "The ids of true pairs: report precision and recall by threshold."),
    ] = None,
    explain: Annotated[bool, flag("--explain", None, "Show the word matches of each pair.")] = False,
    html: Annotated[
        Path | None, flag("--html", "FILE", "Write a page on which to review the matches.")
    ] = None,
    out: OutputFlags,
    scheduler: SchedulerFlag = None,
    files: TableFlags,
    recipe: RecipeFlags,
) -> None:
    """Join two tables by their names, titles or other texts.

    Example: wordmover match orders.csv catalogue.csv --max-distance 0.6 -o joined.csv
    """
    from wordmover._index.as_table import open_input
    from wordmover._matching.ground_truth import labelled_places

    check_paths([left, right, gold, matcher, *recipe.paths()], [out.output], [html])
    learned = load_matcher(matcher, recipe) if matcher else None
    if learned and learned.on_ and not files.text_column:
        right_on = files.right_column or (None if is_index(right) else learned.right_on_)
        files = replace(files, text_column=learned.on_, right_column=right_on)
    left_table = files.left(left)
    right_table = files.right(right, recipe)
    truth = None
    # Read the true pairs first, so that an error in them is reported before the slow work starts.
    if gold:
        with ExitStack() as stack:
            gold_file = wm.TableFile(gold, encoding=files.encoding)
            truth = labelled_places(gold_file, left_table, open_input(right_table, stack))
    mover = None
    if isinstance(right_table, wm.Index):
        right_description = f"'text' of {right}, with its own recipe: {as_flags(right_table.mover)}"
    elif learned:
        right_description = f"{columns_of(right_table)}, with the matcher {matcher}"
    else:
        mover = wm.Mover.for_matching(**recipe.options())
        right_description = f"{columns_of(right_table)}, with {as_flags(mover)}"
    note(f"Matching {columns_of(left_table)} to {right_description}")
    with executor_at(scheduler) as executor:
        options: dict[str, Any] = {
            "k": k,
            "max_distance": max_distance,
            "one_to_one": one_to_one,
            "matcher": learned,
            "min_probability": min_probability,
            "outer": outer,
            "explain": explain,
        }
        blocking = column_pairs(block, left_table.columns)
        result = wm.join(left_table, right_table, block=blocking, mover=mover, executor=executor, **options)
        score = result.score(truth, executor=executor) if truth else None
    if out.output:
        out.save(result.table, "row")
    save_file(result.to_html, html)
    if out.as_json:
        show_json(result._json() | ({"gold": score.to_dict()} if score else {}))
        return
    (preview,) = result.summary(ROWS_ON_SCREEN)
    if score:
        show_summary(score.summary())
    elif not out.output and not sys.stdout.isatty():
        out.pipe(result.table)
    elif not out.output:
        show_table(preview.columns, preview.rows)
        hidden = len(left_table) - ROWS_ON_SCREEN
        more = f"… and {hidden:,} more. " if hidden > 0 else ""
        note(f"{more}Write the join, with all its columns, with --output FILE or to a pipe.")
    note(preview.caption)
    if max_distance is None and not (score or learned) and (found := result.bands()).bands:
        advice = SummaryTable(
            "Choose the last band whose pairs are true matches, if any is, and pass it as --max-distance."
        )
        show_summary([*found.summary(), advice], stderr=not out.output)


def column_pairs(given: Sequence[str] | None, columns: Sequence[str]) -> dict[str, str]:
    """Parse values of the form NAME or LEFT=RIGHT into a dict from left column to right column.

    A value that is one of the left table's `columns` is not split, even if it contains "=".
    """
    pairs = {}
    for value in given or ():
        names = [value] if value in columns else value.split("=", 1)
        pairs[names[0]] = names[-1]
    return pairs


def load_matcher(folder: Path, recipe: RecipeFlags) -> "wm.Matcher":
    options = recipe.options()
    opening = {each.name: options.pop(each.name) for each in fields(OpeningFlags) if each.name in options}
    matcher = wm.Matcher.load(folder, **opening)
    if conflicts := matcher.mover_._conflicts(**options):
        raise ValueError(
            f"{folder} has its own recipe, which {as_flag(conflicts[0])} cannot change. Give that to `learn`."
        )
    return matcher


def columns_of(corpus: "Corpus") -> str:
    return f"{', '.join(map(repr, corpus.text_columns))} of {corpus.name}"


def as_flags(mover: "wm.Mover") -> str:
    shown = ("metric", "weighting", "ceiling", "spelling", "order")
    recipe = mover.recipe
    return " ".join(as_flag(name, str(recipe[name])) for name in shown if recipe[name])
