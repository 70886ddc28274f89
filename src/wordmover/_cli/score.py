"""`wordmover score`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import wordmover as wm
from wordmover._cli.flags import AsJson, FileFlags, Html, Output, PairColumns, TextColumn, flag
from wordmover._cli.outputs import check_paths, save_page, save_table
from wordmover._cli.recipe import RecipeFlags
from wordmover._cli.systems import Systems, from_files, from_table
from wordmover._cli.tables.table import fresh_name
from wordmover._cli.terminal import ROWS_ON_SCREEN, console, show_json, show_rows, table
from wordmover._explanation.wording import counted

if TYPE_CHECKING:
    from wordmover._explanation.page import Section

_FIGURES = "distance", "similarity", "precision", "recall"
_MOST_FLAGGED = 200  # sections of a page, beyond the most distant pairs
_NAMED_KINDS = "negation", "number", "name", "symbol", "order"  # a paraphrase always replaces words


def score(
    path: Annotated[Path, Argument(metavar="FILE", help="A table of pairs, or a file of references.")],
    others: Annotated[
        list[Path] | None, Argument(metavar="OUTPUT...", help="Each system's texts, line by line.")
    ] = None,
    *,
    reference: Annotated[
        list[str] | None, flag("--reference", "NAME", "One more file or column of references. Repeatable.")
    ] = None,
    system: Annotated[
        list[str] | None, flag("--system", "NAME", "One more file or column of outputs. Repeatable.")
    ] = None,
    worst: Annotated[
        int | None, Option(metavar="N", min=1, help="Show the N most distant pairs. --output gets all.")
    ] = None,
    html: Html = None,
    output: Output = None,
    as_json: AsJson = False,
    columns: PairColumns = None,
    text_column: TextColumn = None,
    files: FileFlags,
    recipe: RecipeFlags,
) -> None:
    """Score texts against references: translations, summaries or paraphrases."""
    references, systems = reference or [], system or []
    others = others or []
    are_files = bool(others) or (bool(systems) and all(Path(name).is_file() for name in systems))
    if (columns and are_files) or (text_column and not are_files):
        raise ValueError("--columns A B is for one table of pairs, and --text-column for aligned files.")
    if are_files:
        sides = [path, *map(Path, references)], [*others, *map(Path, systems)]
        check_paths([*sides[0], *sides[1], *recipe.paths()], tables=[output], others=[html])
        given = from_files(*sides, files.reading, text_column)
    else:
        check_paths([path, *recipe.paths()], tables=[output], others=[html])
        given = from_table(path, files.reading, columns, references, systems)
    mover = recipe.mover().fit(text for _, texts in given.references + given.outputs for text in texts)
    result = _Scored(given, mover)
    ranked = result.worst_first()[: worst or ROWS_ON_SCREEN]
    flagged = [number for number in result.worst_first()[len(ranked) :] if html and result.named(number)]
    if output:
        save_table(output, result.names, result.rows(), result.count, "pair")
    if html:
        name = given.table.name if given.table else ", ".join(name for name, _ in given.outputs)
        title = f"The most distant {counted(len(ranked), 'pair')} of {name}"
        if flagged:  # a negation hardly moves the distance
            some = f"{_MOST_FLAGGED} of the " * (len(flagged) > _MOST_FLAGGED)
            title += f", and {some}{len(flagged):,} more with a named difference"
        save_page(html, list(map(result.section, ranked + flagged[:_MOST_FLAGGED])), title)
    shown = _pick(result.rows(), ranked) if worst else result.rows()
    if as_json:
        pairs = (dict(zip(result.names, row, strict=True)) for row in shown)
        show_json({"pairs": pairs, "recipe": mover.recipe, "systems": result.means()})
        return
    if (worst or not output) and sys.stdout.isatty():
        result.show(ranked if worst else None)
    elif worst or not output:
        show_rows(result.names, shown)
    _show_means(result.means(), is_piped=not sys.stdout.isatty() and bool(worst or not output))


class _Scored:
    """The scores of all systems. Pairs are numbered from 0: the first system's rows, then the next one's."""

    def __init__(self, given: Systems, mover: "wm.Mover") -> None:
        self._given, self._mover, references = given, mover, [texts for _, texts in given.references]
        self._scores = [mover.score(texts, *references) for _, texts in given.outputs]
        self.count, self._has_many = len(given.lines) * len(given.outputs), len(given.outputs) > 1
        added = [*_FIGURES, "line"] + ["system"] * self._has_many + ["differences"]
        self.names = [*given.columns, *(fresh_name(name, given.columns) for name in added)]

    def worst_first(self) -> list[int]:
        distances = [distance for scores in self._scores for distance in scores.distance.tolist()]
        return sorted(range(self.count), key=lambda number: -distances[number])

    def rows(self) -> Iterator[list[Any]]:
        for system, ((name, texts), scores) in enumerate(zip(self._given.outputs, self._scores, strict=True)):
            figures = (getattr(scores, figure).tolist() for figure in _FIGURES)
            cells = self._given.cells(texts, scores.reference.tolist())
            for at, (row, *added) in enumerate(zip(cells, *figures, self._given.lines, strict=True)):
                yield [*row, *added, *[name] * self._has_many, self.named(system * len(texts) + at)]

    def show(self, numbers: list[int] | None) -> None:
        """Show these pairs, or all of them, on a terminal. The table's other columns would not fit."""

        def row(number: int) -> list[Any]:
            at, scores, (_, reference), (system, text) = self._pair(number)
            figures = (float(getattr(scores, figure)[at]) for figure in _FIGURES)
            return [
                *[system] * self._has_many,
                self._given.lines[at],
                *figures,
                reference,
                text,
                self.named(number),
            ]

        named = [self._given.references[0][0], self._given.outputs[0][0]]
        names = ["system"] * self._has_many + ["line", *_FIGURES]
        names += ["reference", "output"] if self._has_many or self._given.references[1:] else named
        show_rows(
            [*names, "differences"],
            map(row, numbers or range(self.count)),
            count=None if numbers else self.count,
        )

    def section(self, number: int) -> "Section":
        from wordmover._explanation.page import Section
        from wordmover._mover.mover import recipe_of
        from wordmover._mover.revisions import differences_by_sentence
        from wordmover._text.sentences import is_long

        at, scores, (source, reference), (system, text) = self._pair(number)
        figures = f"precision {scores.precision[at]:.2f}, recall {scores.recall[at]:.2f}"
        heading = f"{system}, {self._given.place(at)}: {figures}"
        sides, recipe = [(reference, "the reference"), (text, "the output")], recipe_of(self._mover)
        (a, first), (b, second) = sides if recipe.metric.symmetric else sides[::-1]  # as it was scored
        found = list(differences_by_sentence(recipe, a, b)) if is_long(a) or is_long(b) else None
        heading += f", against {source}" * bool(self._given.references[1:])
        return Section(heading, self._mover.explain(a, b), (first, second), differences=found)

    def named(self, number: int) -> str:
        """A pair's gravest differences, for one cell. In long texts, each has the number of its sentence."""
        from wordmover._explanation.summary import by_sentence
        from wordmover._text.sentences import is_long

        at, scores, (_, reference), (_, text) = self._pair(number)
        found = [each for each in scores.differences[at] if each.kind in _NAMED_KINDS]
        if not (is_long(reference) or is_long(text)):
            return "; ".join(map(str, found))
        groups = by_sentence(reference, text, found, ("the reference", "the output"))
        return " ".join(f"In {place}, {'; '.join(map(str, some))}." for place, some in groups)

    def means(self) -> list[dict[str, Any]]:
        from wordmover._evaluation.bootstrap import mean_interval

        return [
            {
                "system": name,
                **{figure: float(getattr(scores, figure).mean()) for figure in _FIGURES[1:]},
                "interval": mean_interval(scores.similarity),
                "empty": int((scores.distance == float("inf")).sum()),
            }
            for (name, _), scores in zip(self._given.outputs, self._scores, strict=True)
        ]

    def _pair(self, number: int) -> "tuple[int, wm.Scores, tuple[str, str], tuple[str, str]]":
        """Return a pair's row, its system's scores, and `(name, text)` for its reference and its output."""
        system, at = divmod(number, len(self._given.lines))
        scores, (name, texts) = self._scores[system], self._given.outputs[system]
        source, references = self._given.references[scores.reference[at]]
        return at, scores, (source, references[at]), (name, texts[at])


def _show_means(means: list[dict[str, Any]], is_piped: bool) -> None:
    """Show each system's means: on standard error if the rows are piped, so that they stay one table."""
    names = ["system", "mean similarity", "95% interval", "precision", "recall", "empty"]
    rows = [
        [
            *(each["system"], each["similarity"], "{:.4f} to {:.4f}".format(*each["interval"])),
            *(each["precision"], each["recall"], each["empty"]),
        ]
        for each in means
    ]
    screen = console(stderr=is_piped)
    screen.print()
    screen.print(table(names, rows, numeric=names[2:3]))
    if any(each["empty"] for each in means):
        screen.print("A pair with an empty text counts as the lowest similarity.", style="dim")


def _pick(rows: Iterator[list[Any]], positions: list[int]) -> Iterator[list[Any]]:
    wanted = set(positions)
    picked = {at: row for at, row in enumerate(rows) if at in wanted}
    return (picked[at] for at in positions)
