"""join: the rows of two tables, paired by their texts."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from wordmover._evaluation.bands import Bands, SamplePair, bands_of
from wordmover._explanation.explanation import Explanation
from wordmover._index.as_table import is_index
from wordmover._index.index import Index
from wordmover._index.querying import Hit
from wordmover._matching.accuracy import GroundTruth, JoinScore, by_threshold, outcome, trigram_join
from wordmover._matching.choosing import RowMatches
from wordmover._matching.ground_truth import labelled_places
from wordmover._matching.match import Match, as_matches
from wordmover._matching.review import review
from wordmover._matching.table_pair import BlockColumns, TablePair, open_both, pair_tables
from wordmover._matching.with_matcher import MatcherCandidates
from wordmover._mover.mover import Mover
from wordmover._pages.html_file import save_page
from wordmover._search.nearest import Ranking
from wordmover._support.errors import OptionError, Setting, bad_option, check_model
from wordmover._support.forks import cached_property
from wordmover._support.ids import ColumnNames
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._tables.arrow import records_of
from wordmover._tables.column_names import fresh_names, name_key
from wordmover._tables.corpus import Corpus
from wordmover._tables.frames import Places, ResultPart, assembled, index_names, index_table
from wordmover._tables.opening import TableLike
from wordmover._text.texts import as_string

if TYPE_CHECKING:
    from wordmover._learning.matcher.matcher import Matcher

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)


class _Options(NamedTuple):
    k: int | None
    max_distance: float | None
    one_to_one: bool
    min_probability: float
    is_outer: bool
    explains: bool


def join(
    left: TableLike,
    right: TableLike | Index,
    on: ColumnNames = None,
    *,
    right_on: ColumnNames = None,
    id: str | None = None,
    right_id: str | None = None,
    block: BlockColumns = None,
    k: int | None = 1,
    max_distance: float | None = None,
    one_to_one: bool = False,
    matcher: "Matcher | None" = None,
    min_probability: float | None = None,
    outer: bool = False,
    explain: bool = False,
    mover: Mover | None = None,
    executor: Executor | None = None,
) -> "Join":
    """Return the `Join` of two pandas, Polars or Arrow tables, or paths. The right one may be an `Index`.

    Args:
        on: The column of texts, or several to join. By default it is "text", "name", "title" or the obvious
            one.
        id: The column of ids, which only `score` and the page need.
        right_on, right_id: The right table's columns, if they have other names.
        block: Columns that must be equal, apart from letter case and spaces; or a mapping from left to right
            ones.
        k, max_distance, one_to_one: As in `match`.
        matcher: A fitted `Matcher`, which chooses among each left row's ten nearest right rows, or k if that
            is more. With `one_to_one`, it maximises the sum of the probabilities among these candidates.
        min_probability: The lowest probability that the matcher may give a match; 0.5 by default.
        outer: Also keep the right rows that have no match.
        explain: Add the matched words of each pair.
        mover: By default `Mover.for_matching()`, or the matcher's.

    >>> import pandas as pd
    >>> ours = pd.DataFrame({"name": ["Sony SBV40S speaker"]})
    >>> theirs = pd.DataFrame({"name": ["Sony SBV41S speaker", "SONY SB-V40S"], "price": [50, 40]})
    >>> wm.join(ours, theirs, on="name").table[["name_right", "price"]].values.tolist()
    [['SONY SB-V40S', 40]]
    """
    if matcher is None and min_probability is not None:
        raise OptionError("min_probability", Setting("min_probability"), " needs ", Setting("matcher"), ".")
    least = 0.5 if min_probability is None else min_probability
    if not isinstance(least, Real) or not 0 <= least <= 1:
        raise bad_option("min_probability", "a number from 0 to 1", least)
    options = _Options(k, max_distance, bool(one_to_one), float(least), bool(outer), bool(explain))
    with ExitStack() as stack:
        if matcher is None:
            own, other = open_both(stack, left, right, on, right_on, id, right_id)
            sides = pair_tables(own, other, block, mover, executor)
            found = sides.search(k, max_distance, options.one_to_one, executor)
            return Join(sides, options, found.matches, found)
        check_model(matcher, "matcher")
        if on is None and not isinstance(left, Corpus):
            on = matcher.on_ or None
            if not is_index(right):
                right_on = right_on or matcher.right_on_ or None
        own, other = open_both(stack, left, right, on, right_on, id, right_id)
        matcher._cells(own, other, [], [])  # raises for a missing column before the slow work starts
        if mover is None and isinstance(other, Corpus):
            mover = matcher.mover_.fit(other.texts or [""])
        sides = pair_tables(own, other, block, mover, executor)
        cutoff = sides.searched._request(k, max_distance, None, None).cutoff
        judged = MatcherCandidates(sides, matcher, k, executor)
        chosen = judged.matches(k, cutoff, options.min_probability, options.one_to_one)
        return Join(sides, options, chosen, judged)


@dataclass(frozen=True, eq=False, repr=False)
class Join(Result):
    """The result of `join`. It identifies rows by their positions.

    Attributes:
        table: In the left table's type: every left row, beside each of its matches, and the columns
            `distance`, `similarity` and `matched`. A right column whose name is taken ends in "_right", and
            the right table's pandas index becomes a column. A matcher adds `probability`, and the columns
            that decided as `reason`. A k above 1 adds `rank`, and `explain` the matched words as `matches`.
        matches: Each `Match`, as `match` gives them.
    """

    _sides: TablePair
    _options: _Options
    _chosen: list[Ranking]
    _source: RowMatches | MatcherCandidates

    @property
    def _judged(self) -> MatcherCandidates | None:
        return self._source if isinstance(self._source, MatcherCandidates) else None

    @property
    def mover(self) -> Mover:
        """The recipe, as it was fitted."""
        return self._sides.searched.mover

    @cached_property
    def matches(self) -> list[Match]:
        return as_matches(self._chosen, range(len(self._sides.right)), self.mover)

    @cached_property
    def table(self) -> Any:
        rows, places, added = self._output_rows
        left = self._sides.left
        if self._options.explains:
            pairs = zip(rows, places, strict=True)
            briefs = [None if a is None or b is None else self.explain(a, b)._brief() for a, b in pairs]
            added = added | {"matches": briefs}
        parts = [left.part(rows), *self._right_parts(places)]
        names = fresh_names(list(added), [name for part in parts for name in part.columns.values()])
        ours = ResultPart.of(**dict(zip(names, added.values(), strict=True)))
        return assembled(left.table, *parts, ours, index=rows)

    def _right_parts(self, places: Places) -> list[ResultPart]:
        """Return the right table's index, if any, and its columns, renamed to avoid the left one's names."""
        left, right = self._sides.left, self._sides.right

        def renamed(names: list[str], taken: list[str]) -> dict[str, str]:
            keys = set(map(name_key, taken))
            suffixed = [f"{name}_right" if name_key(name) in keys else name for name in names]
            return dict(zip(names, fresh_names(suffixed, taken), strict=True))

        columns = renamed(right.columns, left.columns)
        index = index_table(right.table)
        if index is None or not (levels := [name for name in index.columns if name not in columns]):
            return [right.part(places, columns)]
        taken = [*left.columns, *index_names(left.table), *columns.values()]
        return [ResultPart(index, places, renamed(levels, taken)), right.part(places, columns)]

    def explain(self, left: int, right: int) -> Explanation:
        """Return the `Explanation` from a left row to a right row."""
        hit = Hit(right, self._sides.right_text(right) or "", 0.0, 0.0, {})
        return self._sides.searched.explain(self._sides.left.texts[left], hit)

    def _json(self) -> dict[str, Any]:
        whole = {"matches": self._records(), "recipe": self.mover.recipe}
        if self._options.max_distance is None and not self._judged:
            whole["bands"] = self.bands().to_dict()["bands"]
        return whole

    def _records(self) -> Iterator[dict[str, Any]]:
        """Return an iterator of the rows as JSON objects, each with its `left_row` and `right_row`."""
        rows, places, added = self._output_rows
        sides = (
            records_of(self._sides.left.part(rows).arrow()),
            records_of(self._sides.right.part(places).arrow()),
        )
        for a, b, own, other, *cells in zip(rows, places, *sides, *added.values(), strict=True):
            entry = {"left": a, "right": b, **dict(zip(added, cells, strict=True))}
            entry |= {"left_row": None if a is None else own, "right_row": None if b is None else other}
            if self._options.explains and a is not None and b is not None:
                entry |= self.explain(a, b)._details()
            yield entry

    def bands(self) -> Bands:
        """Return the `Bands` of distance of the rows' best matches, with positions in place of ids."""
        texts = self._sides.left.texts
        found = self._chosen
        pairs = [
            SamplePair(row, at, distance, texts[row], self._sides.right_text(at))
            for row, some in enumerate(found)
            for distance, at in some[:1]
        ]
        return bands_of(pairs, len(found), len(found), _QUANTILES, "a match")

    def score(self, true_pairs: Any, *, executor: Executor | None = None) -> JoinScore:
        """Return a `JoinScore`: precision and recall at each threshold, beside those of trigram TF-IDF.

        `true_pairs` is a list of pairs of ids, or a table or a file of them, or several. If that has
        labels, as a saved review does, only the rows that it can judge are scored.
        """
        labelled = labelled_places(true_pairs, self._sides.left, self._sides.right)
        truth = GroundTruth(labelled, labelled.is_complete)
        if not truth.true:
            raise ValueError("None of the pairs is labelled as a match, so there is nothing to find.")
        k, limit, one_to_one = self._options[:3]
        # Scoring every threshold needs a search that has no distance limit and no matcher.
        unlimited = self._source
        if limit is not None or isinstance(unlimited, MatcherCandidates):
            unlimited = self._sides.search(k or 10, None, one_to_one, executor)
        left, right = (list(map(as_string, side.texts)) for side in (self._sides.left, self._sides.right))
        farthest = max((some[-1][0] for some in unlimited.matches if some), default=0.0)
        top = max(math.ceil(2 * farthest) / 2, 1.0)
        methods = {
            "wordmover": unlimited.within,
            "trigram TF-IDF": trigram_join(left, right, self._sides.blocks, k or 10, one_to_one),
        }
        cutoff = math.inf if limit is None else limit
        chosen = None if unlimited is self._source else outcome(self._chosen, truth, cutoff)
        figures = {name: by_threshold(each, truth, top) for name, each in methods.items()}
        return JoinScore(len(truth.true), figures, chosen, self._judged is not None)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a self-contained page on which to review the matches. `path` saves it, or raises OSError."""
        limit = self._options.min_probability if self._judged else self._options.max_distance
        page = review(self._sides, self._chosen, self._judged, limit, self.explain, self._caption)
        return save_page(page, path)

    def summary(self, rows: int = 10) -> Summary:
        """Return a summary with the count of matches, and the texts of the first rows."""
        left, right = self._sides.left, self._sides.right
        judged = self._judged
        shown: list[list[Any]] = []
        for row, ranking in enumerate(islice(self._chosen, rows)):
            if not ranking:
                shown.append(["", left.texts[row], "(no match)"])
            for distance, at in ranking:
                figure = judged.probability(row, at) if judged else distance
                shown.append([figure, left.texts[row], self._sides.right_text(at)])
                if self._options.explains:
                    shown.append(["", "", self.explain(row, at)._brief()])
        header = ["probability" if judged else "distance", left.name, right.name]
        return Summary([SummaryTable(self._caption, header, shown)])

    @property
    def _caption(self) -> str:
        limit = self._options.max_distance
        count = sum(map(bool, self._chosen))
        rule = "" if limit is None else f" within {limit:g}"
        if self._judged:
            rule += f" with a probability of {self._options.min_probability:g} or more"
        return f"{count:,} of {counted(len(self._chosen), 'row')} have a match{rule}."

    @cached_property
    def _output_rows(self) -> tuple[list[int | None], list[int | None], dict[str, list[Any]]]:
        """For each row of the table: its left position, its right one, and the added cells."""
        rows: list[Any] = [
            (*each, True) if each.right is not None else (each.left, None, None, None, False)
            for each in self.matches
        ]
        if self._options.is_outer:
            used = {each.right for each in self.matches}
            rows += [(None, at, None, None, False) for at in range(len(self._sides.right)) if at not in used]
        left, right, *cells = ([row[at] for row in rows] for at in range(5))
        added = dict(zip(("distance", "similarity", "matched"), cells, strict=True))
        if judged := self._judged:
            verdicts = [None if None in row[:2] else judged.verdict(*row[:2]) for row in rows]
            added["probability"] = [each and each.probability for each in verdicts]
            added["reason"] = [each and each._brief() for each in verdicts]
        if self._options.k != 1 and not self._options.one_to_one:
            ranks = [rank for some in self._chosen for rank in (range(1, len(some) + 1) if some else [None])]
            added["rank"] = ranks + [None] * (len(rows) - len(ranks))
        return left, right, added
