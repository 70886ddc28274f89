"""`wordmover match`."""

import math
from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import wordmover as wm
from wordmover._cli.bands import show_survey, survey_json
from wordmover._cli.cluster import executor_at
from wordmover._cli.corpora import is_index
from wordmover._cli.flags import CORPUS_HELP, AsJson, CorpusFlags, Html, Output, Scheduler, flag
from wordmover._cli.gold import METHODS, read_gold, show_gold
from wordmover._cli.joined import Joined
from wordmover._cli.outputs import check_paths, save_page, save_table
from wordmover._cli.recipe import RecipeFlags, as_flag
from wordmover._cli.sides import FileSide, IndexSide, Side
from wordmover._cli.tables.corpus import read_corpus
from wordmover._cli.tables.reading import Reading
from wordmover._cli.tables.table import listing
from wordmover._cli.tables.values import cell_text
from wordmover._cli.terminal import note, show_json
from wordmover._explanation.wording import counted
from wordmover._support.errors import Setting

if TYPE_CHECKING:
    from wordmover._index.candidates import Blocks
    from wordmover._index.joining import Join

_NAMES = ("text", "name", "title")  # a table of things is matched by their names before their descriptions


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

    def left(self, path: Path) -> FileSide:
        if is_index(path):
            raise ValueError(f"{path} is a stored index, which can only be the second of the two tables.")
        return FileSide(read_corpus(path, self.reading, self.text_column, self.id_column, preferred=_NAMES))

    def right(self, path: Path) -> FileSide:
        reading = replace(self.reading, encoding=self.right_encoding or self.encoding)
        columns = self.right_column or self.text_column
        ids = self.id_column if self.right_id_column is None else self.right_id_column
        return FileSide(read_corpus(path, reading, columns, ids, flag="--right-column", preferred=_NAMES))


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
    block: Annotated[
        list[str] | None,
        flag("--block", "NAME[=NAME]", "A column that must be equal on both sides. Repeatable."),
    ] = None,
    outer: Annotated[bool, flag("--outer", None, "Also keep RIGHT's rows that have no match.")] = False,
    gold: Annotated[
        Path | None,
        flag("--gold", "FILE", "The ids of true pairs: report precision and recall by threshold."),
    ] = None,
    explain: Annotated[bool, flag("--explain", None, "Show the word matches of each pair.")] = False,
    html: Html = None,
    output: Output = None,
    as_json: AsJson = False,
    scheduler: Scheduler = None,
    files: TableFlags,
    recipe: RecipeFlags,
) -> None:
    """Join two tables by their names, titles or other texts."""
    from wordmover._evaluation.matching import outcome
    from wordmover._index.index import pinned
    from wordmover._index.layout import built_for
    from wordmover._index.matching import join_index

    check_paths([left, right, gold, *recipe.paths()], tables=[output], others=[html])
    if is_index(right) and (files.right_column or files.right_id_column):
        raise ValueError(f"{right} is a stored index, so --right-column and --right-id-column do not apply.")
    with executor_at(scheduler) as executor, ExitStack() as stack:
        own = files.left(left)
        other = (
            IndexSide(right, stack.enter_context(pinned(recipe.open(right))))
            if is_index(right)
            else files.right(right)
        )
        blocks = _blocks(block, own, other) if block else None
        truth = read_gold(gold, Reading(encoding=files.encoding), own, other) if gold else None
        ours, theirs = (f"{listing(side.text_columns)} of {side.name}" for side in (own, other))
        columns = f"Matching {ours} to {theirs}"
        if isinstance(other, IndexSide):
            index = other.index
            note(f"{columns}, with its own recipe: {_as_flags(index.mover.recipe)}")
        else:
            mover = wm.Mover(**_with_defaults(recipe.options()))
            note(f"{columns}, with {_as_flags(mover.recipe)}")
            with built_for(len(own.texts)):
                index = wm.Index.build(other.texts, mover, executor=executor)
        found = join_index(index, own.texts, blocks, k, max_distance, one_to_one, executor)
        joined = Joined(index, own, other, found.matches, k > 1 and not one_to_one, outer, explain)
        report = None
        if truth:
            # The report covers every threshold.
            whole = (
                found
                if max_distance is None
                else join_index(index, own.texts, blocks, k, None, one_to_one, executor)
            )
            report = _judge(joined, whole, truth, blocks, k, one_to_one)
            if max_distance is not None:
                report["chosen"] = outcome(found.matches, truth, max_distance)._asdict()
        if output:
            save_table(output, *joined.table(), joined.count, "row")
        if html:
            save_page(html, *joined.sections())
        if as_json:
            bands = {"bands": survey_json(joined.survey())["bands"]} if max_distance is None else {}
            result = {"matches": joined.json(), "recipe": index.mover.recipe}
            show_json(result | bands | ({"gold": report} if report else {}))
            return
        if report:
            show_gold(report)
        elif not output:
            joined.show()
        within = "" if max_distance is None else f" within {max_distance:g}"
        note(f"{sum(map(bool, found.matches)):,} of {counted(len(own.texts), 'row')} have a match{within}.")
        if max_distance is None and not report and joined.used:
            show_survey(joined.survey(), "a match", "true matches", stderr=not output)


def _with_defaults(options: dict[str, Any]) -> dict[str, Any]:
    """Fill in the default recipe for matching. Its ceiling applies only if its metric is used too."""
    from wordmover._index.matching import RECIPE

    options = {"metric": "wrd"} | options if options.get("order") else options
    is_own = options.get("metric", RECIPE["metric"]) == RECIPE["metric"]
    return {name: value for name, value in RECIPE.items() if is_own or name != "ceiling"} | options


def _as_flags(recipe: dict[str, Any]) -> str:
    shown = "metric", "weighting", "ceiling", "spelling", "order"
    return " ".join(as_flag(Setting(name, str(recipe[name]))) for name in shown if recipe[name])


def _blocks(names: list[str], left: Side, right: Side) -> "Blocks":
    from wordmover._index.candidates import Blocks

    pairs = [
        (name, name) if name in left.columns or "=" not in name else name.split("=", 1) for name in names
    ]
    places = [[side.place_of(pair[at]) for pair in pairs] for at, side in enumerate((left, right))]
    keys = (
        [tuple(_key(row[at]) for at in some) for row in side.rows()]
        for side, some in zip((left, right), places, strict=True)
    )
    return Blocks(*keys)


def _key(value: Any) -> Hashable:
    """Normalise a cell for --block: ignore letter case, extra spaces, and a whole number's ".0"."""
    from wordmover._index.candidates import block_key

    text = " ".join(cell_text(value).casefold().split())
    return block_key(text.removesuffix(".0") if text[:-2].lstrip("-").isdecimal() else text)


def _judge(
    joined: Joined,
    whole: "Join",
    truth: set[tuple[int, int]],
    blocks: "Blocks | None",
    k: int,
    one_to_one: bool,
) -> dict[str, Any]:
    from wordmover._evaluation.matching import by_threshold, trigram_join

    others = joined.right.texts_at(range(len(joined.index))).values()
    texts = [text if isinstance(text, str) else " ".join(text or ()) for text in others]
    trigrams = trigram_join(joined.left.texts, texts, blocks, k, one_to_one)
    farthest = max((some[-1][0] for some in whole.matches if some), default=0.0)
    top = max(math.ceil(2 * farthest) / 2, 1.0)
    reports = (by_threshold(each, truth, top) for each in (whole.within, trigrams))
    return {"true_pairs": len(truth), **dict(zip(METHODS, reports, strict=True))}
