"""The result of `match` as rows, JSON, bands, sections of a page and a table on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from wordmover._cli.bands import MATCH_QUANTILES, Pair, Survey, survey_of
from wordmover._cli.plans import explanation_json, matches
from wordmover._cli.sides import Cells, FileSide, Side
from wordmover._cli.tables.carried import ABSENT
from wordmover._cli.tables.table import fresh_names, name_key
from wordmover._cli.terminal import ROWS_ON_SCREEN, cell, note, show_rows, show_table

if TYPE_CHECKING:
    from wordmover import Explanation, Index
    from wordmover._explanation.page import Section
    from wordmover._search.nearest import Ranking
    from wordmover._text.texts import CleanText

_SECTIONS = 200  # a browser is slow with more


@dataclass(frozen=True)
class Joined:
    index: Index
    left: FileSide
    right: Side
    matches: list[Ranking]
    is_ranked: bool  # a left row may have several matches
    is_outer: bool  # the right rows without a match are kept too
    explains: bool

    @cached_property
    def used(self) -> set[int]:
        return {at for some in self.matches for _, at in some}

    @cached_property
    def _texts(self) -> dict[int, CleanText]:
        return self.right.texts_at(self.used)

    @property
    def count(self) -> int:
        return sum(len(some) or 1 for some in self.matches) + self.is_outer * (
            len(self.index) - len(self.used)
        )

    def _explain(self, row: int, at: int) -> Explanation:
        from wordmover._index.querying import Hit

        return self.index.explain(self.left.texts[row], Hit(at, self._texts[at] or "", 0.0, 0.0, {}))

    def _entries(self) -> Iterator[tuple[int | None, Cells | None, int | None, Cells | None, dict[str, Any]]]:
        """Yield each output row as the left position and cells, the right ones, and the added cells."""
        others, similarity = self.right.rows_at(self.used), self.index.mover.to_similarity
        none = {"distance": None, "similarity": None, "matched": False} | (
            {"rank": None} if self.is_ranked else {}
        )
        for row, (cells, some) in enumerate(zip(self.left.rows(), self.matches, strict=True)):
            for rank, (distance, at) in enumerate(some, 1):
                ours = dict(zip(none, (distance, float(similarity(distance)), True, rank), strict=False))
                yield row, cells, at, others[at], ours
            if not some:
                yield row, cells, None, None, none
        for at, cells in enumerate(self.right.rows() if self.is_outer else ()):
            if at not in self.used:
                yield None, None, at, cells, none

    def table(self) -> tuple[list[str], Iterator[Cells]]:
        """Return the header and rows of the join.

        The left table's columns keep their names. A right column whose name is taken is renamed, and so is an
        added column such as "distance".
        """
        names, taken = list(self.left.columns), set(map(name_key, self.left.columns))
        names += fresh_names(
            [name + "_right" * (name_key(name) in taken) for name in self.right.columns], names
        )
        ours = ["distance", "similarity", "matched"] + ["rank"] * self.is_ranked + ["matches"] * self.explains
        blanks = self.left.blank(), self.right.blank()

        def rows() -> Iterator[Cells]:
            for row, own, at, other, cells in self._entries():
                words = (
                    [None if row is None or at is None else matches(self._explain(row, at))]
                    if self.explains
                    else []
                )
                yield [*(own or blanks[0]), *(other or blanks[1]), *cells.values(), *words]

        return names + fresh_names(ours, names), rows()

    def json(self) -> Iterator[dict[str, Any]]:
        def named(side: Side, cells: Cells | None) -> dict[str, Any] | None:
            pairs = zip(side.columns, cells or (), strict=False)
            return {name: value for name, value in pairs if value is not ABSENT} if cells else None

        for row, own, at, other, ours in self._entries():
            entry = {"left": row, "right": at, **ours}
            entry |= {"left_row": named(self.left, own), "right_row": named(self.right, other)}
            has_words = self.explains and row is not None and at is not None
            yield entry | (explanation_json(self._explain(row or 0, at or 0)) if has_words else {})

    def survey(self) -> Survey:
        """Return the distance bands of each row's best match, with positions in place of ids."""
        pairs = [
            Pair(row, at, distance, self.left.texts[row], self._texts[at])
            for row, some in enumerate(self.matches)
            for distance, at in some[:1]
        ]
        return survey_of(pairs, len(self.matches), len(self.matches), MATCH_QUANTILES)

    def sections(self) -> tuple[list[Section], str]:
        """Return the page's sections and title. With too many matches, only the most distant are shown."""
        from wordmover._explanation.page import Section

        pairs = [(distance, row, at) for row, some in enumerate(self.matches) for distance, at in some]
        title = f"Matches of {self.left.name} in {self.right.name}"
        if len(pairs) > _SECTIONS:
            title += f": the {_SECTIONS} farthest of {len(pairs):,}"
            pairs = sorted(pairs, reverse=True)[:_SECTIONS]
        names = "the left text", "the right text"
        return [
            Section(
                f"Left {self.left.label(row)}, right {self.right.label(at)}",
                self._explain(row, at),
                names,
            )
            for _, row, at in pairs
        ], title

    def show(self) -> None:
        if not sys.stdout.isatty():
            show_rows(*self.table())
            return
        rows: list[Cells] = []
        for row, some in enumerate(islice(self.matches, ROWS_ON_SCREEN)):
            rows += [["", self.left.texts[row], cell("(no match)", "yellow")]] * (not some)
            for distance, at in some:
                text = cell(self._texts[at])
                if self.explains:
                    text.append("\n").append(cell(matches(self._explain(row, at)), "cyan"))
                rows.append([distance, self.left.texts[row], text])
        show_table(["distance", self.left.name, self.right.name], rows, numeric=["distance"])
        rest = len(self.matches) - ROWS_ON_SCREEN
        more = f"… and {rest:,} more. " if rest > 0 else ""
        note(f"{more}Write the join, with all its columns, with --output FILE or to a pipe.")
