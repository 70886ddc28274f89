"""Pairing the sentences that were edited, split or joined, and so have no exact match."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from wordmover._differences.sequences import Pair
from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._transport.metrics import OVERLAP

# Distances are by `overlap`, which has the same range with every model.
_METRIC = OVERLAP.with_ceiling(0.6)
_FARTHEST = 0.6  # the greatest distance between a sentence and its revision
# This is added to the distance of two sentences that are neither in the same gap between unchanged sentences
# nor under the same heading.
_ELSEWHERE = 0.2
_CANDIDATES = 4  # per sentence, chosen by the words that they share
_NEARBY = 2  # further candidates on either side of the sentence's expected position
_MOST_HOLDERS = 50  # a word in more sentences than this finds no candidates, which keeps the time linear
_MOST_PARTS = 12  # the most sentences that one may be split into
_FEW_WORDS = 3
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


class Sentence(NamedTuple):
    """A sentence, or whatever else is compared as a whole: a heading, a row or a line of code."""

    text: str  # with single spaces
    kind: Literal["prose", "heading", "row", "code"] = "prose"
    section: str = ""  # the nearest heading above it


class Group(NamedTuple):
    """Corresponding runs of sentences in two documents. One side is empty if they were added or removed."""

    old: range
    new: range
    is_moved: bool = False

    @classmethod
    def of(cls, row: int, column: int) -> "Group":
        return cls(range(row, row + 1), range(column, column + 1))

    def starts(self) -> Pair:
        return self.old.start, self.new.start

    def side(self, number: int) -> range:
        return self.new if number else self.old


class RevisedSentences:
    """Pairs old sentences (rows, side 0) with their revisions among the new ones (columns, side 1)."""

    def __init__(
        self,
        recipe: Recipe,
        old: Sequence[Sentence],
        new: Sequence[Sentence],
        open_gaps: list[tuple[range, range]],
    ) -> None:
        # Context is dropped for transformers only, since other contextual models may lack word vectors.
        in_context = recipe.contextual and not recipe.model.is_transformer
        self._recipe = replace(recipe, metric=_METRIC, normalize=True, contextual=in_context)
        self._sentences = old, new
        self._gap_of = {row: gap for gap in open_gaps for row in gap[0]}
        self._counts: dict[Pair, Counter[str]] = {}
        holders = Counter(word for each in (*old, *new) for word in set(_WORD.findall(each.text.lower())))
        self._weights = {word: math.log1p((len(old) + len(new)) / count) for word, count in holders.items()}

    def pair(self, rows: set[int], columns: set[int]) -> list[Group]:
        """Return groups of these sentences, chosen greedily by cost.

        One-to-one pairs compete with splits and joins in one ranking. Otherwise a removed sentence could be
        paired with one half of a sentence that was split.
        """
        free = set(rows), set(columns)
        singles = [Group.of(*pair) for pair in self._candidates(sorted(rows), sorted(columns))]
        candidates = list(dict.fromkeys([*singles, *(self._grown(group, free) for group in singles)]))
        costs = self._costs(candidates)
        displacements = map(self._displacement, candidates)
        ranked = sorted(zip(costs, displacements, range(len(candidates)), strict=True))
        chosen = []
        for cost, _, at in ranked:
            group = candidates[at]
            if cost <= _FARTHEST and free[0].issuperset(group.old) and free[1].issuperset(group.new):
                chosen.append(group)
                _take(group, free)
        for at, group in enumerate(chosen):
            chosen[at] = self._grown(group, free)
            _take(chosen[at], free)
        return self._merged(sorted(chosen, key=Group.starts))

    def _candidates(self, rows: list[int], columns: list[int]) -> Iterator[Pair]:
        holders = defaultdict(list)
        for column in columns:
            for word in self._words(1, column):
                holders[word].append(column)
        is_free = set(columns).__contains__
        for row in rows:
            shared: Counter[int] = Counter()
            for word in sorted(self._words(0, row)):
                if len(holders[word]) <= _MOST_HOLDERS:
                    shared.update(dict.fromkeys(holders[word], self._weights[word]))
            middle = self._expected_column(row)
            nearby = filter(is_free, range(middle - _NEARBY, middle + _NEARBY + 1))
            for column in sorted({*dict(shared.most_common(_CANDIDATES)), *nearby}):
                if self._may_pair(row, column):
                    yield row, column

    def _expected_column(self, row: int) -> int:
        own, other = self._gap_of[row]
        return other.start + (row - own.start) * len(other) // len(own)

    def _displacement(self, group: Group) -> int:
        return abs(group.new.start - self._expected_column(group.old.start))

    def _may_pair(self, row: int, column: int) -> bool:
        """Whether two sentences may pair. Table rows must share their first cell, or half of their cells."""
        old, new = self._sentences[0][row], self._sentences[1][column]
        if not old.kind == new.kind == "row":
            return True
        own, other = ([cell.strip() for cell in each.text.strip("|").split("|")] for each in (old, new))
        shared = (Counter(filter(None, own)) & Counter(other)).total()
        return len(own) == 1 or own[0] == other[0] != "" or 2 * shared >= max(len(own), len(other))

    def _costs(self, groups: list[Group]) -> list[float]:
        texts = ([self._text(group, side) for group in groups] for side in (0, 1))
        costs = []
        for group, distance in zip(groups, paired(self._recipe, *texts)[0].tolist(), strict=True):
            old = self._sentences[0][group.old.start]
            new = self._sentences[1][group.new.start]
            own, other = self._gap_of[group.old.start]
            # The distance is unreliable for short texts, so in the same position they always pair up.
            # "Yes" may become "No", and a heading may be renamed.
            is_short = max(len(old.text.split()), len(new.text.split())) <= _FEW_WORDS
            is_in_place = (own, other) == (group.old, group.new) and len(own) == len(other) == 1
            if old.kind == new.kind == "row" or (
                is_in_place and (is_short or distance == math.inf or old.kind == new.kind != "prose")
            ):
                distance = min(distance, _FARTHEST)
            is_near = group.new.start in other or old.section == new.section != ""
            costs.append(distance if is_near else distance + _ELSEWHERE)
        return costs

    def _grown(self, group: Group, free: tuple[set[int], set[int]]) -> Group:
        """Extend a group with each unpaired neighbour whose words are mostly unmatched on the other side."""
        for _ in range(_MOST_PARTS):
            for side, at in _beside(group):
                is_one_to_many = len(group.side(1 - side)) == 1
                if is_one_to_many and at in free[side] and self._belongs(group, side, at):
                    wider = range(min(group.side(side).start, at), max(group.side(side).stop, at + 1))
                    group = group._replace(new=wider) if side else group._replace(old=wider)
                    break
            else:
                break
        return group

    def _belongs(self, group: Group, side: int, at: int) -> bool:
        kinds = {self._sentences[side][at].kind, self._sentences[side][group.side(side).start].kind}
        if kinds & {"row", "code"}:
            return False
        words = self._words(side, at)
        return 2 * self._weight(words & self._spare(group, 1 - side)) > self._weight(words)

    def _merged(self, groups: list[Group]) -> list[Group]:
        """Merge neighbouring groups where only the sentence boundary between them has shifted."""
        merged = groups[:1]
        for group in groups[1:]:
            last = merged[-1]
            both = Group(range(last.old.start, group.old.stop), range(last.new.start, group.new.stop))
            is_next = (last.old.stop, last.new.stop) == group.starts() and len(both.old) <= _MOST_PARTS
            is_prose = is_next and all(self._sentences[0][at].kind == "prose" for at in both.old)
            if is_prose and self._has_shifted(last, group, both):
                merged[-1] = both
            else:
                merged.append(group)
        return merged

    def _has_shifted(self, first: Group, second: Group, both: Group) -> bool:
        """Whether words crossed the boundary of two groups. Two swapped values are not such a shift."""
        if len(self._text(first, 0).split()) == len(self._text(first, 1).split()):
            return False
        return 2 * self._unshared(both) < self._unshared(first) + self._unshared(second)

    def _text(self, group: Group, side: int) -> str:
        return " ".join(self._sentences[side][at].text for at in group.side(side))

    def _words(self, side: int, at: int) -> Counter[str]:
        if (side, at) not in self._counts:
            self._counts[side, at] = Counter(_WORD.findall(self._sentences[side][at].text.lower()))
        return self._counts[side, at]

    def _spare(self, group: Group, side: int) -> Counter[str]:
        """Return the counts of the words on this side that the other side lacks."""
        own, other = (
            sum((self._words(each, at) for at in group.side(each)), Counter[str]())
            for each in (side, 1 - side)
        )
        return own - other

    def _unshared(self, group: Group) -> float:
        return self._weight(self._spare(group, 0) + self._spare(group, 1))

    def _weight(self, words: Counter[str]) -> float:
        return sum(self._weights[word] * count for word, count in words.items())


def _take(group: Group, free: tuple[set[int], set[int]]) -> None:
    free[0].difference_update(group.old)
    free[1].difference_update(group.new)


def _beside(group: Group) -> list[Pair]:
    """Return the side and the place of each sentence next to the group."""
    return [(side, at) for side in (0, 1) for at in (group.side(side).stop, group.side(side).start - 1)]
