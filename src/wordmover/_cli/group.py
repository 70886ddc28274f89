"""`wordmover group`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import wordmover as wm
from wordmover._cli.cluster import executor_at
from wordmover._cli.flags import CorpusFlags, CorpusOrIndex, SchedulerFlag, flag, is_index
from wordmover._cli.match import columns_of, load_matcher
from wordmover._cli.outputs import OutputFlags, check_paths, save_file
from wordmover._cli.recipe_flags import RecipeFlags
from wordmover._cli.terminal import note, show_json, show_summary
from wordmover._support.results import SummaryTable

_ADVICE = "Choose the last threshold whose groups are right, and pass it as --max-distance, with -o FILE."


def group(
    path: CorpusOrIndex,
    *,
    max_distance: Annotated[
        float | None,
        flag(
            "--max-distance",
            "D",
            "The greatest mean distance in a group. Without it, see samples, or use 0.5.",
        ),
    ] = None,
    block: Annotated[
        list[str] | None, flag("--block", "NAME", "A column that must be equal within a group. Repeatable.")
    ] = None,
    matcher: Annotated[
        Path | None,
        flag("--matcher", "FOLDER", "Use a matcher from `learn`. A distance is 1 − its probability."),
    ] = None,
    keep: Annotated[Path | None, flag("--keep", "FILE", "Write one row of each group.")] = None,
    gold: Annotated[
        str | None,
        flag("--gold", "FILE|COLUMN", "The true pairs, or the true groups: report precision and recall."),
    ] = None,
    html: Annotated[
        Path | None, flag("--html", "FILE", "Write a page on which to review the groups.")
    ] = None,
    out: OutputFlags,
    scheduler: SchedulerFlag = None,
    files: CorpusFlags,
    recipe: RecipeFlags,
) -> None:
    """Group the rows of one table that are the same thing.

    Example: wordmover group customers.csv --max-distance 0.5 -o grouped.csv
    """
    from wordmover._matching.grouping.columns import open_for_grouping

    gold_file = Path(gold) if gold and Path(gold).exists() else None
    check_paths([path, gold_file, matcher, *recipe.paths()], [out.output, keep], [html])
    learned = load_matcher(matcher, recipe) if matcher else None
    options: dict[str, Any] = {"block": block, "matcher": learned}
    if max_distance is not None:
        options["max_distance"] = max_distance
    if is_index(path):
        files.refuse_columns(path)
        table: Any = recipe.open(path)
    else:
        on = files.text_column or (learned and learned.on_) or None
        with ExitStack() as stack:
            table = open_for_grouping(
                files.file(path), stack, on, files.id_column, [*(block or ()), gold or ""]
            )
        if gold and not gold_file:
            table.table.find(gold)  # raises for a missing column before the slow work starts
        options["mover"] = None if learned else wm.Mover.for_matching(**recipe.options())
        note(f"Grouping by {columns_of(table)}. To choose the columns, give --text-column.")
    is_written = any([out.output, keep, html])
    with executor_at(scheduler) as executor:
        result = wm.group(table, executor=executor, **options)
        score = None
        if gold:
            truth = wm.TableFile(gold_file, encoding=files.encoding) if gold_file else gold
            score = result.score(truth)
        bands = result.bands() if max_distance is None and not (is_written or score or learned) else None
        save_file(result.to_html, html)
    if out.output:
        out.save(result.table, "row")
    if keep:
        out.save(result.representatives, "row", keep)
    if out.as_json:
        report = result._json()
        if score:
            report = report | {"gold": score.to_dict()}
        elif bands:
            report = report | {"bands": bands.to_dict()["bands"]}
        show_json(report)
        return
    is_piped = not (is_written or score or sys.stdout.isatty())
    if is_piped:
        out.pipe(result.table)
    if bands:
        show_summary([*bands.summary(), SummaryTable(_ADVICE)], stderr=is_piped)
    else:
        show_summary((score or result).summary(), stderr=is_piped)
