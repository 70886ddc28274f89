"""A one-to-one alignment of two texts' words as they are written. docs/architecture.md has the method."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from wordmover._differences.sequences import Pair, anchors, common_ends, equal_pairs, gaps, increasing
from wordmover._differences.written_text import WrittenText
from wordmover._support.arrays import Array, Floats
from wordmover._text.tokens import Span
from wordmover._text.word_lists import word_lists

# A pair's gain is its words' likeness and its neighbours', less these. All were chosen on MTRef's dev pairs.
_THRESHOLD, _POSITION, _FREE_WITH_OTHER = 0.4, 0.3, 0.2
_NEIGHBOURS = {(1, 1): 0.2, (2, 2): 0.075, (1, 2): 0.075, (2, 1): 0.075}  # by their steps along each text
_INFLECTION, _PUNCTUATION = 0.9, 0.45  # the likeness of such pairs
_EQUAL = 4.0  # more than any two other pairs gain, so equal words always pair up
_MOST_CELLS = 250_000  # of one assignment
_CHUNK = re.compile(r"\S+")
_PART = re.compile(r"\d+|.{1,3}")  # "4th" is "4", and "Sep" is "September"
_LIGHT_ROLES = ("article", "punctuation")
_CONTENT_ROLES = ("content", "name")  # only a block with one of these is said to move


class Alignment(NamedTuple):
    """The texts' common beginning and end pair up word by word. The rest describes what lies between."""

    rows: range  # of the first text's words
    columns: range
    pairs: list[Pair]  # sorted
    in_order: list[Pair]  # the longest chain that no other pair of it crosses, without the light words
    moved: list[list[Pair]]  # the blocks of words that cross that chain

    def ends(self, a: WrittenText) -> Iterator[Pair]:
        shift = self.columns.stop - self.rows.stop
        yield from ((at, at) for at in range(self.rows.start))
        yield from ((at, at + shift) for at in range(self.rows.stop, len(a.words)))

    def spans(self, a: WrittenText, b: WrittenText) -> list[tuple[Span, Span]]:
        """Return the pairs of spans. A span that has several parts, as "isn't" does, is used once."""
        targets: dict[Span, Span] = {}
        taken = set()
        for i, j in sorted([*self.ends(a), *self.pairs]):
            if (source := a.words[i].span) not in targets and (target := b.words[j].span) not in taken:
                targets[source] = target
                taken.add(target)
        return [
            pair for source, target in targets.items() for pair in _by_part(a.text, source, b.text, target)
        ]


def _by_part(a: str, source: Span, b: str, target: Span) -> list[tuple[Span, Span]]:
    """A date counts as one word. Pair its day, its month and its year where the other side has them."""
    own, other = (
        {_PART.match(part[0].lower())[0]: part.span() for part in _CHUNK.finditer(text, *span)}  # type: ignore[index]
        for text, span in ((a, source), (b, target))
    )
    if len(own) == len(other) == 1:
        return [(source, target)]
    return [(span, other[part]) for part, span in own.items() if part in other] or [(source, target)]


def align(a: WrittenText, b: WrittenText) -> Alignment:
    head, tail = common_ends(a.keys, b.keys)
    rows, columns = range(head, len(a.keys) - tail), range(head, len(b.keys) - tail)
    is_long = len(rows) * len(columns) > _MOST_CELLS
    pairs = (_pair_between_anchors if is_long else _assign)(a, rows, b, columns)
    heavy = [(i, j) for i, j in pairs if not (_is_light(a, i) or _is_light(b, j))]
    if len(heavy) < 2:
        return Alignment(rows, columns, pairs, heavy, [])
    # Of two words that changed places, the one that went further is said to have moved.
    weights = [
        1
        + 4 * (a.keys[i] == b.keys[j] and a.words[i].role in _CONTENT_ROLES)
        - abs(i - j) / len(a.keys) / 1e3
        for i, j in heavy
    ]
    in_order, moved, alone = increasing(heavy, weights), [], set[Pair]()
    for block in _blocks(heavy, set(in_order)):
        if any(a.words[i].role in _CONTENT_ROLES and b.words[j].role in _CONTENT_ROLES for i, j in block):
            moved.append(block)
        else:  # a number, a negation or a pronoun that moves alone now belongs to other words
            alone.update((i, j) for i, j in block if a.keys[i] == b.keys[j] or a.words[i].role == "number")
    return Alignment(rows, columns, [pair for pair in pairs if pair not in alone], in_order, moved)


def _is_light(text: WrittenText, at: int) -> bool:
    word = text.words[at]
    return (
        bool(word.optional) or word.role in _LIGHT_ROLES or word.key in word_lists(text.language).auxiliaries
    )


def _blocks(pairs: list[Pair], staying: set[Pair]) -> Iterator[list[Pair]]:
    """Group the pairs that do not stay into runs that are neighbours in both texts."""
    ranks = {j: rank for rank, j in enumerate(sorted(j for _, j in pairs))}
    shifts = (None if (i, j) in staying else ranks[j] - rank for rank, (i, j) in enumerate(pairs))
    for shift, run in groupby(zip(shifts, pairs, strict=True), lambda item: item[0]):
        if shift is not None:
            yield [pair for _, pair in run]


def _pair_between_anchors(a: WrittenText, rows: range, b: WrittenText, columns: range) -> list[Pair]:
    """Align long texts piece by piece, and then the equal words that are left anywhere."""
    found = anchors(a.keys[rows.start : rows.stop], b.keys[columns.start : columns.stop])
    pairs = [(rows[i], columns[j]) for i, j in found]
    for own, other in list(gaps(pairs, rows, columns)):
        count = -(-len(own) * len(other) // _MOST_CELLS)
        count = min(count, -(-max(len(own), len(other)) // int(_MOST_CELLS**0.5)))
        for part in range(count):
            some, more = (
                each[len(each) * part // count : len(each) * (part + 1) // count] for each in (own, other)
            )
            pairs += _assign(a, some, b, more)
    taken = {i for i, _ in pairs}, {j for _, j in pairs}
    left, right = (
        [at for at in places if at not in used and text.words[at].role not in _LIGHT_ROLES]
        for text, places, used in zip((a, b), (rows, columns), taken, strict=True)
    )
    return sorted(pairs + equal_pairs(a.keys, left, b.keys, right))


def _assign(a: WrittenText, rows: range, b: WrittenText, columns: range) -> list[Pair]:
    """Return the pairs with the greatest total gain."""
    if not (rows and columns):
        return []
    if len(rows) == len(columns) == 1:  # the commonest case among near copies, and it needs no vectors
        is_alike = (a.words[rows[0]].role == "punctuation") == (b.words[columns[0]].role == "punctuation")
        return [(rows[0], columns[0])] if is_alike else []
    from scipy.optimize import linear_sum_assignment

    gains = np.maximum(_gains(a, rows, b, columns), 0)
    chosen = zip(*(each.tolist() for each in linear_sum_assignment(gains, maximize=True)), strict=True)
    return [(rows[i], columns[j]) for i, j in chosen if gains[i, j]]


def _gains(a: WrittenText, rows: range, b: WrittenText, columns: range) -> Floats:
    n, m = len(rows), len(columns)
    (is_mark_a, is_free_a), (is_mark_b, is_free_b) = _light(a, rows), _light(b, columns)
    likeness, is_equal = _cosines(a, rows, b, columns), np.zeros((n, m), bool)
    likeness[is_mark_a[:, None] & is_mark_b] = _PUNCTUATION
    bases, uses = word_lists(a.language).bases, dict[str, list[int]]()
    for j, place in enumerate(columns):
        for base in bases(b.keys[place]):
            uses.setdefault(base, []).append(j)
    for i, place in enumerate(rows):
        for j in chain.from_iterable(uses.get(base, ()) for base in bases(a.keys[place])):
            is_equal[i, j] = a.keys[place] == b.keys[columns[j]]
            likeness[i, j] = 1 if is_equal[i, j] else max(likeness[i, j], _INFLECTION)
    gains = likeness - _THRESHOLD - _FREE_WITH_OTHER * (is_free_a[:, None] != is_free_b)
    gains += _EQUAL * (is_equal & ~(is_mark_a | is_free_a)[:, None])
    gains -= _POSITION * np.abs((np.arange(n)[:, None] + 0.5) / n - (np.arange(m) + 0.5) / m)
    support = np.zeros((n + 4, m + 4))
    support[2:-2, 2:-2], support[1, 1], support[-2, -2] = likeness**2, 1, 1  # both ends are aligned
    for (down, right), share in _NEIGHBOURS.items():
        gains += share * (support[2 - down :, 2 - right :][:n, :m] + support[2 + down :, 2 + right :][:n, :m])
    return np.where(is_mark_a[:, None] == is_mark_b, gains, 0)


def _light(text: WrittenText, places: range) -> tuple[Array, Array]:
    """Return which of these are marks, and which are articles or auxiliaries."""
    auxiliaries = word_lists(text.language).auxiliaries
    words = text.words[places.start : places.stop]
    are_marks = [
        word.role == "punctuation" or (word.role == "symbol" and word.key.isascii()) for word in words
    ]
    return np.array(are_marks), np.array(
        [word.role == "article" or word.key in auxiliaries for word in words]
    )


def _cosines(a: WrittenText, rows: range, b: WrittenText, columns: range) -> Floats:
    """A word without a vector is like no other."""
    (own, x), (other, y) = a.directions(rows), b.directions(columns)
    cosines = np.zeros((len(rows), len(columns)))
    if own and other:
        cosines[np.ix_(own, other)] = np.clip(x @ y.T, 0, 1)
    return cosines
