"""The `score` job: it compares systems' outputs with references, from one table or from aligned files."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wordmover._differences.by_sentence import differences_by_sentence
from wordmover._differences.kinds import NAMED
from wordmover._evaluation.bootstrap import mean_interval
from wordmover._mover.mover import Mover, recipe_of
from wordmover._pages.explanation_lead import by_sentence
from wordmover._pages.explanation_page import PageSection, explanation_page
from wordmover._pages.html_file import save_page
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._tables.arrow import from_columns, records_of
from wordmover._tables.cells import cell_text
from wordmover._tables.column_names import ID_NAMES, fresh_names
from wordmover._tables.frames import ResultPart, assembled
from wordmover._tables.opening import TableLike
from wordmover._tables.table import Table
from wordmover._tables.text_pairs import open_pairs, read_aligned
from wordmover._text.sentences import is_long

_FIGURES = "distance", "similarity", "precision", "recall"
_MOST_FLAGGED = 200  # the most pairs that a page adds for their named differences, beyond the worst pairs

_Texts = list[tuple[str, list[str]]]  # the name of a file or a column, with a text for each row


class _ScoredPair(NamedTuple):
    row: int
    system: str
    output: str
    source: str  # the name of the best reference
    reference: str
    figures: list[float]


def score(
    table: TableLike | None = None,
    *,
    columns: tuple[str, str] | None = None,
    references: Sequence[Any] = (),
    systems: Sequence[Any] = (),
    text: ColumnNames = None,
    mover: Mover | None = None,
) -> "Scoring":
    """Return the `Scoring` of outputs, such as translations. For plain lists of texts, see `Mover.score`.

    Args:
        table: A table or a path, with a reference and an output in each row.
        columns: The table's reference column and output column. By default, they are found by name.
        references, systems: More columns of the table. Without a table, these are files or tables that are
            aligned row by row.
        text: The text column of those files or tables.

    >>> import pandas as pd
    >>> pairs = pd.DataFrame({"reference": ["He came home"], "candidate": ["He never came home"]})
    >>> wm.score(pairs).table.differences.tolist()
    ['negation: “never” added']
    """
    references, systems = (
        [each] if isinstance(each, str | os.PathLike) else list(each) for each in (references, systems)
    )
    if table is None:
        if not (references and systems):
            raise ValueError("Give a table of pairs, or else both references and systems.")
        named = read_aligned([*references, *systems], text)
        return Scoring(None, named[: len(references)], named[len(references) :], mover or Mover())
    if columns is None and references and systems:
        columns = references.pop(0), systems.pop(0)
    opened, first, second = open_pairs(table, columns)

    def read(names: list[str]) -> _Texts:
        distinct = dict.fromkeys(opened.column(name, (), "") for name in names)
        return [(column, list(opened.texts(column))) for column in distinct]

    return Scoring(opened, read([first, *references]), read([second, *systems]), mover or Mover())


class Scoring(Result):
    """The result of `score`. Pairs are numbered from 0: the first system's rows, then the next one's.

    Attributes:
        table: A row for each pair, with its `distance`, `similarity`, `precision`, `recall` and
            `differences`.
        means: For each system, the mean scores, and a 95% bootstrap interval of the mean similarity.
        mover: The `Mover` that gave the scores, fitted to the texts if its recipe needs that.
    """

    def __init__(self, table: Table | None, references: _Texts, outputs: _Texts, mover: Mover) -> None:
        self._table = table
        self._references = references
        self._outputs = outputs
        self._rows = len(outputs[0][1])
        if recipe_of(mover).needs_fit:
            mover = mover.fit(text for _, texts in references + outputs for text in texts)
        self.mover = mover
        reference_texts = [texts for _, texts in references]
        self._scores = [self.mover.score(texts, *reference_texts) for _, texts in outputs]

    def __len__(self) -> int:
        return self._rows * len(self._outputs)

    @cached_property
    def table(self) -> Any:
        return self._assembled(range(len(self)))

    @cached_property
    def means(self) -> list[dict[str, Any]]:
        return [
            {
                "system": name,
                **{figure: float(getattr(scores, figure).mean()) for figure in _FIGURES[1:]},
                "interval": mean_interval(scores.similarity),
                "empty": int(np.isinf(scores.distance).sum()),
            }
            for (name, _), scores in zip(self._outputs, self._scores, strict=True)
        ]

    def worst(self, count: int) -> Any:
        """Return the table's most distant rows, the worst first."""
        return self._assembled(self._numbers(count))

    def _json(self, worst: int | None = None) -> dict[str, Any]:
        own, added = (records_of(part.arrow()) for part in self._parts(self._numbers(worst)))
        pairs = (cells | figures for cells, figures in zip(own, added, strict=True))
        return {"pairs": pairs, "recipe": self.mover.recipe, "systems": self.means}

    def _preview(self, count: int, *, worst: bool = False) -> SummaryTable:
        """Return the first pairs, or the worst ones, without the table's other columns."""
        has_many_systems = len(self._outputs) > 1
        if has_many_systems or len(self._references) > 1:
            text_names = ["reference", "output"]
        else:
            text_names = [self._references[0][0], self._outputs[0][0]]
        columns = ["line", *_FIGURES, *text_names, "differences"]
        if has_many_systems:
            columns.insert(0, "system")
        rows = []
        for number in self._numbers(count if worst else None)[:count]:
            pair = self._pair(number)
            row = [
                self._line(pair.row),
                *pair.figures,
                pair.reference,
                pair.output,
                self._named_differences(number),
            ]
            rows.append([pair.system, *row] if has_many_systems else row)
        return SummaryTable("", columns, rows)

    def summary(self) -> Summary:
        """Return a summary with each system's means."""
        names = ["system", "mean similarity", "95% interval", "precision", "recall", "empty"]
        rows = [
            [
                each["system"],
                each["similarity"],
                "{:.4f} to {:.4f}".format(*each["interval"]),
                each["precision"],
                each["recall"],
                each["empty"],
            ]
            for each in self.means
        ]
        caption = f"Means of {counted(self._rows, 'pair')}."
        if any(each["empty"] for each in self.means):
            caption += " A pair with an empty text counts as the lowest similarity."
        return Summary([SummaryTable(caption, names, rows)])

    def to_html(self, path: str | os.PathLike[str] | None = None, *, worst: int = 20) -> str:
        """Return a self-contained page that explains the `worst` most distant pairs.

        The page also shows other pairs with a named difference, such as a negation or a changed number.
        If `path` is given, the page is saved there, which may raise OSError.
        """
        order = self._numbers(len(self))
        # A negation hardly changes the distance, so such pairs are shown even if they are not the worst.
        flagged = [number for number in order[worst:] if self._named_differences(number)]
        name = self._table.name if self._table else ", ".join(name for name, _ in self._outputs)
        title = f"The most distant {counted(len(order[:worst]), 'pair')} of {name}"
        if flagged:
            shown = f"{_MOST_FLAGGED} of the " if len(flagged) > _MOST_FLAGGED else ""
            title += f", and {shown}{len(flagged):,} more with a named difference"
        sections = map(self._section, [*order[:worst], *flagged[:_MOST_FLAGGED]])
        return save_page(explanation_page(sections, title), path)

    def _numbers(self, worst: int | None) -> Sequence[int]:
        """Return the numbers of the `worst` most distant pairs, worst first. None gives all, in order."""
        if worst is None:
            return range(len(self))
        distances = np.concatenate([scores.distance for scores in self._scores])
        return list(np.argsort(-distances, kind="stable")[:worst].tolist())

    def _pair(self, number: int) -> _ScoredPair:
        system, row = divmod(number, self._rows)
        scores = self._scores[system]
        name, texts = self._outputs[system]
        source, references = self._references[scores.reference[row]]
        figures = [getattr(scores, figure).item(row) for figure in _FIGURES]
        return _ScoredPair(row, name, texts[row], source, references[row], figures)

    def _line(self, row: int) -> int:
        return self._table.number(row) if self._table else row + 1

    def _parts(self, numbers: Sequence[int]) -> tuple[ResultPart, ResultPart]:
        """Return the input columns of these pairs, and the columns that scoring adds."""
        pairs = list(map(self._pair, numbers))
        if self._table:
            own = ResultPart(self._table, [pair.row for pair in pairs])
        else:
            own = ResultPart.of(
                text_a=[pair.reference for pair in pairs], text_b=[pair.output for pair in pairs]
            )
        added: dict[str, list[Any]] = {
            name: [pair.figures[at] for pair in pairs] for at, name in enumerate(_FIGURES)
        }
        if not self._table or self._table.frame is None:
            added["line"] = [self._line(pair.row) for pair in pairs]
        if len(self._outputs) > 1:
            added["system"] = [pair.system for pair in pairs]
        added["differences"] = list(map(self._named_differences, numbers))
        names = fresh_names(list(added), list(own.columns))
        renamed = dict(zip(names, added.values(), strict=True))
        return own, ResultPart(Table("", from_columns(renamed)))

    def _assembled(self, numbers: Sequence[int]) -> Any:
        own, added = self._parts(numbers)
        return assembled(own.table, own, added, index=own.places)

    def _named_differences(self, number: int) -> str:
        """Describe a pair's named differences in one string. For long texts, say which sentence has each."""
        pair = self._pair(number)
        differences = self._scores[number // self._rows].differences[pair.row]
        found = [each for each in differences if each.kind in NAMED]
        if not (is_long(pair.reference) or is_long(pair.output)):
            return "; ".join(map(str, found))
        groups = by_sentence(pair.reference, pair.output, found, ("the reference", "the output"))
        return " ".join(f"In {place}, {'; '.join(map(str, group))}." for place, group in groups)

    @cached_property
    def _id_suffixes(self) -> list[str]:
        """For each row, the ", id …" that follows its line in a heading, or "" if there are no ids."""
        if self._table and (column := self._table.find(None, ID_NAMES)):
            return [f", id {cell_text(id)}" for id in self._table.values(column)]
        return [""] * self._rows

    def _section(self, number: int) -> PageSection:
        pair = self._pair(number)
        recipe = recipe_of(self.mover)
        unit = self._table.unit if self._table else "line"
        place = f"{unit} {self._line(pair.row)}{self._id_suffixes[pair.row]}"
        heading = "{}, {}: precision {:.2f}, recall {:.2f}".format(pair.system, place, *pair.figures[2:])
        sides = [(pair.reference, "the reference"), (pair.output, "the output")]
        if not recipe.metric.symmetric:  # an asymmetric metric scored the output as the first text
            sides.reverse()
        (a, first), (b, second) = sides
        found = list(differences_by_sentence(recipe, a, b)) if is_long(a) or is_long(b) else None
        if len(self._references) > 1:
            heading += f", against {pair.source}"
        return PageSection(heading, self.mover.explain(a, b), (first, second), differences=found)
