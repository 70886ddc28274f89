"""Which sentences of one document became which of another. docs/architecture.md has the method."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from wordmover._differences.sequences import Pair, anchors, equal_pairs, gaps, increasing
from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._transport.assignment import assign
from wordmover._transport.metrics import OVERLAP

# Distances by `overlap`, which has the same range with every model.
_METRIC = OVERLAP.with_ceiling(0.6)
_FARTHEST_PART = 0.8  # a piece of a split sentence is far from the whole
_FARTHEST = 0.6  # of a sentence from its revision
_ELSEWHERE = 0.2  # added for sentences that do not lie between the same two unchanged ones
_CANDIDATES, _NEARBY = 4, 2  # for each sentence: by shared words, and on either side of its own place
_MOST_HOLDERS = 50  # a word in more sentences than this finds no candidates, which keeps the time linear
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


class Group(NamedTuple):
    """Neighbouring sentences of each document that correspond. One side is empty if they came or went."""

    old: range
    new: range
    is_moved: bool = False


def pair_sentences(recipe: Recipe, old: Sequence[str], new: Sequence[str]) -> list[Group]:
    """Put every sentence into one group, in the order of the new document, with removed ones in place."""
    unchanged = anchors(old, new)
    open_gaps = list(gaps(unchanged, range(len(old)), range(len(new))))
    rows, columns = ([at for gap in open_gaps for at in gap[side]] for side in (0, 1))
    moved = equal_pairs(old, rows, new, columns)
    groups = [_single(*pair) for pair in unchanged + moved]
    rows, columns = (
        sorted({*some} - {pair[side] for pair in moved}) for side, some in enumerate((rows, columns))
    )
    if rows and columns:
        groups += _Revisions(recipe, old, new, open_gaps).among(rows, columns)
    return list(_in_reading_order(sorted(groups, key=_starts), len(old), len(new)))


def _single(row: int, column: int) -> Group:
    return Group(range(row, row + 1), range(column, column + 1))


def _starts(group: Group) -> Pair:
    return group.old.start, group.new.start


def _in_reading_order(groups: list[Group], rows: int, columns: int) -> Iterator[Group]:
    staying = set(increasing(list(map(_starts, groups)), [len(group.old) for group in groups]))
    kept = {at for group in groups for at in group.old}
    by_column = {group.new.start: group for group in groups}
    ends = [group for group in groups if _starts(group) in staying]
    row = column = 0
    for end in [*ends, Group(range(rows, rows), range(columns, columns))]:
        yield from (Group(range(at, at + 1), range(0)) for at in range(row, end.old.start) if at not in kept)
        while column < end.new.start:
            found = by_column.get(column)
            yield found._replace(is_moved=True) if found else Group(range(0), range(column, column + 1))
            column += len(found.new) if found else 1
        yield from [end] * bool(end.old)
        row, column = end.old.stop, end.new.stop


class _Revisions:
    """Pairs the sentences that have no equal in the other document."""

    def __init__(
        self, recipe: Recipe, old: Sequence[str], new: Sequence[str], open_gaps: list[tuple[range, range]]
    ) -> None:
        in_context = recipe.contextual and not recipe.model.is_transformer  # it may have no other vectors
        self._recipe = replace(recipe, metric=_METRIC, normalize=True, contextual=in_context)
        self._sentences = old, new
        self._gap_of = {row: gap for gap in open_gaps for row in gap[0]}
        holders = Counter(word for sentence in chain(old, new) for word in set(_words(sentence)))
        self._weights = {word: math.log1p((len(old) + len(new)) / count) for word, count in holders.items()}

    def among(self, rows: list[int], columns: list[int]) -> list[Group]:
        pairs = list(self._candidates(rows, columns))
        arcs: dict[int, list[tuple[float, int]]] = {row: [] for row in rows}
        for (row, column), cost in zip(pairs, self._costs([_single(*pair) for pair in pairs]), strict=True):
            arcs[row] += [(cost, column)] * (cost <= _FARTHEST_PART)
        chosen = zip(
            rows, assign(list(arcs.values()), len(self._sentences[1]), _FARTHEST_PART)[0], strict=True
        )
        groups = [_single(row, column) for row, some in chosen for _, column in some]
        free = {*rows} - {each.old.start for each in groups}, {*columns} - {each.new.start for each in groups}
        groups = self._merged([self._grown(group, free) for group in groups])
        return [group for group, cost in zip(groups, self._costs(groups), strict=True) if cost <= _FARTHEST]

    def _candidates(self, rows: list[int], columns: list[int]) -> Iterator[Pair]:
        holders, is_free = defaultdict(list), set(columns).__contains__
        for column in columns:
            for word in set(_words(self._sentences[1][column])):
                holders[word].append(column)
        for row in rows:
            shared: Counter[int] = Counter()
            for word in sorted(set(_words(self._sentences[0][row]))):
                if len(holders[word]) <= _MOST_HOLDERS:
                    shared.update(dict.fromkeys(holders[word], self._weights[word]))
            own, other = self._gap_of[row]
            middle = (row - own.start) * len(other) // len(own)
            nearby = filter(is_free, other[max(middle - _NEARBY, 0) : middle + _NEARBY + 1])
            yield from ((row, column) for column in sorted({*dict(shared.most_common(_CANDIDATES)), *nearby}))

    def _costs(self, groups: list[Group]) -> list[float]:
        texts = ([self._text(group, side) for group in groups] for side in (0, 1))
        costs = []
        for group, distance in zip(groups, paired(self._recipe, *texts)[0].tolist(), strict=True):
            own, other = self._gap_of[group.old.start]
            if distance == math.inf and len(own) == len(other) == 1:  # the model can say nothing of them
                distance = _FARTHEST
            costs.append(distance + _ELSEWHERE * (group.new.start not in other))
        return costs

    def _grown(self, group: Group, free: tuple[set[int], set[int]]) -> Group:
        """Take in each free neighbour whose words the other side mostly has to spare."""
        while True:
            for side, at in _beside(group):
                if at in free[side]:
                    words = Counter(_words(self._sentences[side][at]))
                    if 2 * self._weight(words & self._spare(group, 1 - side)) > self._weight(words):
                        free[side].remove(at)
                        sides = list(_sides(group))
                        sides[side] = range(min(sides[side].start, at), max(sides[side].stop, at + 1))
                        group = Group(sides[0], sides[1])
                        break
            else:
                return group

    def _merged(self, groups: list[Group]) -> list[Group]:
        """Join neighbouring groups between which the end of a sentence has only shifted."""
        merged = groups[:1]
        for group in groups[1:]:
            last = merged[-1]
            both = Group(range(last.old.start, group.old.stop), range(last.new.start, group.new.stop))
            is_next = (last.old.stop, last.new.stop) == _starts(group)
            if is_next and 2 * self._unshared(both) < self._unshared(last) + self._unshared(group):
                merged[-1] = both
            else:
                merged.append(group)
        return merged

    def _text(self, group: Group, side: int) -> str:
        return " ".join(map(self._sentences[side].__getitem__, _sides(group)[side]))

    def _spare(self, group: Group, side: int) -> Counter[str]:
        """The uses of words on this side that the other side lacks."""
        return Counter(_words(self._text(group, side))) - Counter(_words(self._text(group, 1 - side)))

    def _unshared(self, group: Group) -> float:
        return self._weight(self._spare(group, 0) + self._spare(group, 1))

    def _weight(self, words: Counter[str]) -> float:
        return sum(self._weights[word] * count for word, count in words.items())


def _sides(group: Group) -> tuple[range, range]:
    return group.old, group.new


def _beside(group: Group) -> list[Pair]:
    """Return the side and the place of each sentence next to the group."""
    return [(side, at) for side, own in enumerate(_sides(group)) for at in (own.stop, own.start - 1)]


def _words(sentence: str) -> list[str]:
    return _WORD.findall(sentence.lower())
