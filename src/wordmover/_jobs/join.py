"""join: the rows of two tables, paired by their texts."""

import math
import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from wordmover._evaluation.matching import JoinScore, by_threshold, outcome, trigram_join
from wordmover._explanation.document import saved
from wordmover._explanation.explanation import Explanation
from wordmover._explanation.figures import Figures, Summarised
from wordmover._explanation.page import Section, page
from wordmover._explanation.wording import counted
from wordmover._index.candidates import Blocks, block_key
from wordmover._index.index import Index
from wordmover._index.joining import Joined
from wordmover._index.matching import Match, as_matches, index_for_matching, join_index
from wordmover._index.querying import Hit
from wordmover._io.arrow import records_of
from wordmover._io.cells import cell_text
from wordmover._io.corpus import THING_NAMES, Corpus, Names
from wordmover._io.frames import Part, assembled
from wordmover._io.names import fresh_names, name_key, named_column
from wordmover._io.reading import TableLike
from wordmover._jobs.bands import Bands, Pair, bands_of
from wordmover._jobs.gold import labelled_places
from wordmover._jobs.sides import Side, index_of, open_side
from wordmover._mover.mover import Mover
from wordmover._support.forks import cached_property
from wordmover._text.texts import CleanText

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)
_SECTIONS = 200  # a browser is slow with more

Block = str | Sequence[str] | Mapping[str, str] | None


class _Options(NamedTuple):
    blocks: Blocks | None
    k: int | None
    max_distance: float | None
    one_to_one: bool


def join(
    left: TableLike,
    right: TableLike | Index,
    on: Names = None,
    *,
    right_on: Names = None,
    id: str | None = None,
    right_id: str | None = None,
    block: Block = None,
    k: int | None = 1,
    max_distance: float | None = None,
    one_to_one: bool = False,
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
        outer: Also keep the right rows that have no match.
        explain: Add the matched words of each pair.
        mover: By default `Mover.for_matching()`.

    >>> import pandas as pd
    >>> ours = pd.DataFrame({"name": ["Sony SBV40S speaker"]})
    >>> theirs = pd.DataFrame({"name": ["Sony SBV41S speaker", "SONY SB-V40S"], "price": [50, 40]})
    >>> wm.join(ours, theirs, on="name").table[["name_right", "price"]].values.tolist()
    [['SONY SB-V40S', 40]]
    """
    with ExitStack() as stack:
        own = open_side(left, stack, on, id, option="on", preferred=THING_NAMES)
        ids = id if right_id is None else right_id
        other = open_side(right, stack, right_on or on, ids, option="right_on", preferred=THING_NAMES)
        options = _Options(_blocks(block, own, other) if block else None, k, max_distance, bool(one_to_one))
        if isinstance(other, Corpus):
            index = index_for_matching(other.texts, mover or Mover.for_matching(), len(own), executor)
        else:
            index = index_of(other, mover, executor)
        return Join(
            own,
            other,
            index,
            options,
            join_index(index, own.texts, *options, executor),
            bool(outer),
            bool(explain),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Join(Summarised):
    """The result of `join`. It knows rows by their positions.

    Attributes:
        table: In the left table's type: every left row, beside each of its matches, and the columns
            `distance`, `similarity` and `matched`. A right column whose name is taken ends in "_right".
        matches: Each `Match`, as `match` gives them.
    """

    _left: Side
    _right: Side
    _index: Index
    _options: _Options
    _found: Joined
    _is_outer: bool
    _explains: bool

    @property
    def mover(self) -> Mover:
        """The recipe, as it was fitted."""
        return self._index.mover

    @cached_property
    def matches(self) -> list[Match]:
        return as_matches(self._found.matches, range(len(self._right)), self.mover)

    @cached_property
    def table(self) -> Any:
        (rows, places, added), left, taken = self._entries, self._left, set(map(name_key, self._left.columns))
        if self._explains:
            added = added | {
                "matches": [
                    None if a is None or b is None else self.explain(a, b).brief()
                    for a, b in zip(rows, places, strict=True)
                ]
            }
        theirs = fresh_names(
            [name + "_right" * (name_key(name) in taken) for name in self._right.columns], left.columns
        )
        ours = dict(zip(fresh_names(list(added), [*left.columns, *theirs]), added.values(), strict=True))
        right = self._right.part(places, dict(zip(self._right.columns, theirs, strict=True)))
        return assembled(left.table, left.part(rows), right, Part.of(**ours), index=rows)

    def explain(self, left: int, right: int) -> Explanation:
        """Return the `Explanation` from a left row to a right row."""
        return self._index.explain(self._left.texts[left], Hit(right, self._text(right) or "", 0.0, 0.0, {}))

    def records(self) -> Iterator[dict[str, Any]]:
        """Return an iterator of the rows as JSON objects, each with its `left_row` and `right_row`."""
        rows, places, added = self._entries
        sides = records_of(self._left.part(rows).arrow()), records_of(self._right.part(places).arrow())
        for a, b, own, other, *cells in zip(rows, places, *sides, *added.values(), strict=True):
            entry = {"left": a, "right": b, **dict(zip(added, cells, strict=True))}
            entry |= {"left_row": None if a is None else own, "right_row": None if b is None else other}
            yield entry | (
                self.explain(a, b).details() if self._explains and a is not None and b is not None else {}
            )

    def bands(self) -> Bands:
        """Return the `Bands` of distance of the rows' best matches, with positions in place of ids."""
        texts, found = self._left.texts, self._found.matches
        pairs = [
            Pair(row, at, distance, texts[row], self._text(at))
            for row, some in enumerate(found)
            for distance, at in some[:1]
        ]
        return bands_of(pairs, len(found), len(found), _QUANTILES, "a match")

    def score(self, true_pairs: Any, *, executor: Executor | None = None) -> JoinScore:
        """Return a `JoinScore`: precision and recall at each threshold, beside those of trigram TF-IDF.

        `true_pairs` is a list of pairs of ids, or a table of them as `read_pairs` reads it.
        """
        truth = {
            pair for pair, is_true in labelled_places(true_pairs, self._left, self._right).items() if is_true
        }
        if not truth:
            raise ValueError("None of the pairs is labelled as a match, so there is nothing to find.")
        blocks, k, limit, one_to_one = self._options
        whole = (
            self._found
            if limit is None
            else join_index(self._index, self._left.texts, blocks, k or 10, None, one_to_one, executor)
        )
        left, right = (
            [text if isinstance(text, str) else " ".join(text or ()) for text in side.texts]
            for side in (self._left, self._right)
        )
        top = max(math.ceil(2 * max((some[-1][0] for some in whole.matches if some), default=0.0)) / 2, 1.0)
        methods = {
            "wordmover": whole.within,
            "trigram TF-IDF": trigram_join(left, right, blocks, k or 10, one_to_one),
        }
        chosen = None if limit is None else outcome(self._found.matches, truth, limit)
        return JoinScore(
            len(truth), {name: by_threshold(each, truth, top) for name, each in methods.items()}, chosen
        )

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return a self-contained page that explains the matches. `path` saves it, or raises OSError."""
        pairs = [(distance, row, at) for row, some in enumerate(self._found.matches) for distance, at in some]
        title, own, other = (
            f"Matches of {self._left.name} in {self._right.name}",
            self._left.labels(),
            self._right.labels(),
        )
        if len(pairs) > _SECTIONS:
            title += f": the {_SECTIONS} farthest of {len(pairs):,}"
            pairs = sorted(pairs, reverse=True)[:_SECTIONS]
        names = "the left text", "the right text"
        return saved(
            page(
                (Section(f"Left {own[a]}, right {other[b]}", self.explain(a, b), names) for _, a, b in pairs),
                title,
            ),
            path,
        )

    def summary(self, rows: int = 10) -> list[Figures]:
        """Return `Figures` with the count of matches, and the texts of the first rows."""
        shown: list[list[Any]] = []
        for row, some in enumerate(islice(self._found.matches, rows)):
            shown += [["", self._left.texts[row], "(no match)"]] * (not some)
            for distance, at in some:
                shown.append([distance, self._left.texts[row], self._text(at)])
                shown += [["", "", self.explain(row, at).brief()]] if self._explains else []
        limit, count = self._options.max_distance, sum(map(bool, self._found.matches))
        caption = (
            f"{count:,} of {counted(len(self._left), 'row')} have a "
            f"match{'' if limit is None else f' within {limit:g}'}."
        )
        return [Figures(caption, ["distance", self._left.name, self._right.name], shown)]

    def _text(self, place: int) -> CleanText:
        return self._right.texts_at([place])[0]

    @cached_property
    def _entries(self) -> tuple[list[int | None], list[int | None], dict[str, list[Any]]]:
        """For each row of the table: its left position, its right one, and the added cells."""
        rows: list[Any] = [
            (*each, True) if each.right is not None else (each.left, None, None, None, False)
            for each in self.matches
        ]
        used = {each.right for each in self.matches}
        rows += [
            (None, at, None, None, False) for at in range(len(self._right) * self._is_outer) if at not in used
        ]
        left, right, *cells = ([row[at] for row in rows] for at in range(5))
        added = dict(zip(("distance", "similarity", "matched"), cells, strict=True))
        if self._options.k != 1 and not self._options.one_to_one:
            ranks = [
                rank for some in self._found.matches for rank in (range(1, len(some) + 1) if some else [None])
            ]
            added["rank"] = ranks + [None] * (len(rows) - len(ranks))
        return left, right, added


def _blocks(block: Block, left: Side, right: Side) -> Blocks:
    names = [block] if isinstance(block, str) else block or ()
    pairs = list(names.items() if isinstance(names, Mapping) else zip(names, names, strict=True))

    def keys(side: Side, columns: list[str]) -> list[Hashable]:
        cells = (map(_key, side.values(named_column(str(name), side.columns, side.name))) for name in columns)
        return list(zip(*cells, strict=True))

    return Blocks(keys(left, [name for name, _ in pairs]), keys(right, [name for _, name in pairs]))


def _key(value: Any) -> Hashable:
    """Ignore letter case, extra spaces, and a whole number's ".0"."""
    text = " ".join(cell_text(value).casefold().split())
    return block_key(text.removesuffix(".0") if text[:-2].lstrip("-").isdecimal() else text)
