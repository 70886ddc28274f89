"""A one-to-one alignment of two texts' words as they are written. docs/architecture.md has the method."""

import math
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

# A pair's gain is the similarity of its words plus that of their neighbours, minus the three penalties
# below. All of these values were tuned on MTRef's dev pairs.
_THRESHOLD = 0.4  # for every pair, so that dissimilar words stay unpaired
_POSITION_PENALTY = 0.3  # times the gap between the words' relative positions
_FUNCTION_WORD_PENALTY = 0.2  # for pairing an article or auxiliary with another kind of word
_NEIGHBOURS = {(1, 1): 0.2, (2, 2): 0.075, (1, 2): 0.075, (2, 1): 0.075}  # weights, by offset in each text
_INFLECTION = 0.9  # the least similarity of two inflections of one word
_PUNCTUATION = 0.45  # the similarity of two different marks
_EQUAL = 4.0  # a bonus above the gain of any two other pairs, so that equal words always pair up
_MOST_CELLS = 250_000  # in the gain matrix of one assignment problem
_CHUNK = re.compile(r"\S+")
_PART = re.compile(r"\d+|.{1,3}")  # the key of a date's part: "4th" matches "4", and "Sep" "September"
_LIGHT_ROLES = ("article", "punctuation")
_CONTENT_ROLES = ("content", "name")  # a block counts as moved only if it has one of these


class Alignment(NamedTuple):
    """The alignment of the words between two texts' common prefix and suffix, which pair up trivially."""

    rows: range  # the indices of the first text's words
    columns: range
    pairs: list[Pair]  # sorted
    in_order: list[Pair]  # the best chain of pairs that do not cross, without light words such as articles
    moved: list[list[Pair]]  # the blocks of words that cross that chain

    def ends(self, a: WrittenText) -> Iterator[Pair]:
        """Yield the pairs of the common prefix and suffix."""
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
    """Split a pair of dates, which count as one word each, into pairs of their days, months and years."""
    own = _parts_by_key(a, source)
    other = _parts_by_key(b, target)
    if len(own) == len(other) == 1:
        return [(source, target)]
    return [(span, other[part]) for part, span in own.items() if part in other] or [(source, target)]


def _parts_by_key(text: str, span: Span) -> dict[str, Span]:
    parts = {}
    for part in _CHUNK.finditer(text, *span):
        key = _PART.match(part[0].lower())[0]  # type: ignore[index]
        parts[key] = part.span()
    return parts


def align(a: WrittenText, b: WrittenText) -> Alignment:
    head, tail = common_ends(a.keys, b.keys)
    rows = range(head, len(a.keys) - tail)
    columns = range(head, len(b.keys) - tail)
    if len(rows) * len(columns) > _MOST_CELLS:
        pairs = _pair_between_anchors(a, rows, b, columns)
    else:
        pairs = _assign(a, rows, b, columns)
    heavy = [(i, j) for i, j in pairs if not (_is_light(a, i) or _is_light(b, j))]
    if len(heavy) < 2:
        return Alignment(rows, columns, pairs, heavy, [])
    weights = []
    for i, j in heavy:
        is_same_content = a.keys[i] == b.keys[j] and a.words[i].role in _CONTENT_ROLES
        # This breaks ties: of two words that swapped places, the one that went further counts as moved.
        displacement = abs(i - j) / len(a.keys) / 1e3
        weights.append((5 if is_same_content else 1) - displacement)
    in_order = increasing(heavy, weights)
    moved = []
    alone: set[Pair] = set()
    for block in _blocks(heavy, set(in_order)):
        if any(a.words[i].role in _CONTENT_ROLES and b.words[j].role in _CONTENT_ROLES for i, j in block):
            moved.append(block)
        else:
            # A number, negation or pronoun that moves alone applies to other words, so it is unpaired.
            alone.update((i, j) for i, j in block if a.keys[i] == b.keys[j] or a.words[i].role == "number")
    return Alignment(rows, columns, [pair for pair in pairs if pair not in alone], in_order, moved)


def _is_light(text: WrittenText, at: int) -> bool:
    word = text.words[at]
    return (
        bool(word.optional) or word.role in _LIGHT_ROLES or word.key in word_lists(text.language).auxiliaries
    )


def _blocks(pairs: list[Pair], staying: set[Pair]) -> Iterator[list[Pair]]:
    """Group the pairs that are not in `staying` into runs that are consecutive in both texts."""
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
        by_cells = math.ceil(len(own) * len(other) / _MOST_CELLS)
        by_length = math.ceil(max(len(own), len(other)) / int(_MOST_CELLS**0.5))
        count = min(by_cells, by_length)
        for part in range(count):
            part_rows = own[len(own) * part // count : len(own) * (part + 1) // count]
            part_columns = other[len(other) * part // count : len(other) * (part + 1) // count]
            pairs += _assign(a, part_rows, b, part_columns)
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
    chosen_rows, chosen_columns = linear_sum_assignment(gains, maximize=True)
    chosen = zip(chosen_rows.tolist(), chosen_columns.tolist(), strict=True)
    return [(rows[i], columns[j]) for i, j in chosen if gains[i, j]]


def _gains(a: WrittenText, rows: range, b: WrittenText, columns: range) -> Floats:
    """Return the gain of pairing each of these words of `a` with each of these words of `b`."""
    n, m = len(rows), len(columns)
    is_mark_a, is_function_a = _light_masks(a, rows)
    is_mark_b, is_function_b = _light_masks(b, columns)
    similarity = _cosines(a, rows, b, columns)
    similarity[is_mark_a[:, None] & is_mark_b] = _PUNCTUATION
    bases = word_lists(a.language).bases
    columns_by_base: dict[str, list[int]] = {}
    for j, place in enumerate(columns):
        for base in bases(b.keys[place]):
            columns_by_base.setdefault(base, []).append(j)
    is_equal = np.zeros((n, m), bool)
    for i, place in enumerate(rows):
        for j in chain.from_iterable(columns_by_base.get(base, ()) for base in bases(a.keys[place])):
            is_equal[i, j] = a.keys[place] == b.keys[columns[j]]
            similarity[i, j] = 1 if is_equal[i, j] else max(similarity[i, j], _INFLECTION)
    gains = similarity - _THRESHOLD - _FUNCTION_WORD_PENALTY * (is_function_a[:, None] != is_function_b)
    gains += _EQUAL * (is_equal & ~(is_mark_a | is_function_a)[:, None])
    gains -= _POSITION_PENALTY * np.abs((np.arange(n)[:, None] + 0.5) / n - (np.arange(m) + 0.5) / m)
    # What each pair adds to its neighbours' gains, padded by two. Both ends count as aligned pairs.
    support = np.zeros((n + 4, m + 4))
    support[2:-2, 2:-2] = similarity**2
    support[1, 1] = support[-2, -2] = 1
    for (down, right), share in _NEIGHBOURS.items():
        before = support[2 - down :, 2 - right :][:n, :m]
        after = support[2 + down :, 2 + right :][:n, :m]
        gains += share * (before + after)
    return np.where(is_mark_a[:, None] == is_mark_b, gains, 0)


def _light_masks(text: WrittenText, places: range) -> tuple[Array, Array]:
    """Return two masks over these words: of the marks, and of the articles and auxiliaries."""
    auxiliaries = word_lists(text.language).auxiliaries
    words = text.words[places.start : places.stop]
    are_marks = [
        word.role == "punctuation" or (word.role == "symbol" and word.key.isascii()) for word in words
    ]
    are_function_words = [word.role == "article" or word.key in auxiliaries for word in words]
    return np.array(are_marks), np.array(are_function_words)


def _cosines(a: WrittenText, rows: range, b: WrittenText, columns: range) -> Floats:
    """Return the cosine similarities, clipped to [0, 1]. They are 0 for a word without a vector."""
    own, x = a.directions(rows)
    other, y = b.directions(columns)
    cosines = np.zeros((len(rows), len(columns)))
    if own and other:
        cosines[np.ix_(own, other)] = np.clip(x @ y.T, 0, 1)
    return cosines
