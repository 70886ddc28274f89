"""The features by which a matcher judges a pair of rows, column by column."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import regex

from wordmover._recipes.encoding import encode, text_batches
from wordmover._recipes.paired import between
from wordmover._recipes.recipe import Recipe
from wordmover._support.arrays import Floats, Ints
from wordmover._support.progress import progress
from wordmover._support.scheduler import batches
from wordmover._tables.numbers import readings
from wordmover._text.codes import is_code, without_spacing
from wordmover._text.forms import fold
from wordmover._transport.bags import Bags, counts_of
from wordmover._transport.metrics import COVER, Metric

ComparedCells = tuple[str, ...]
_SHORTEST_CODE = 5  # shorter words with digits are sizes and counts, which occur inside others by chance
_PAIRS_AT_ONCE = 10_000
# With this low ceiling, only nearly identical words match. Related ones, like "black" and "silver", do not.
_SAME_WORDS = COVER.with_ceiling(0.2)
_NOT_ALPHANUMERIC = regex.compile(r"[^\p{L}\p{N}]+")
_DIGITS = regex.compile(r"\d+(?:\.\d+)?")
_AMOUNT = regex.compile(r"[\p{Sc}\s]*(?:[A-Z]{3} )?([-+]?\d[\d.,]{0,30})[\p{Sc}%\s]*(?:[A-Z]{3})?")


class _Cell(NamedTuple):
    letters: str  # the cell's letters and digits, folded, with everything else removed
    codes: frozenset[str]
    numbers: frozenset[str]
    amount: float  # NaN unless the whole cell is an amount


def pair_features(
    recipe: Recipe, left: Sequence[ComparedCells], right: Sequence[ComparedCells]
) -> Iterator[Floats]:
    """Yield arrays of pairs × columns × features, a batch of pairs at a time."""
    cover = replace(recipe, metric=COVER.with_ceiling(recipe.metric.ceiling), normalize=True)
    with progress("Comparing rows", len(left)) as advance:
        for many in text_batches(recipe, zip(left, right, strict=True), lambda pair: pair[0] + pair[1]):
            for batch in batches(many, _PAIRS_AT_ONCE):
                yield _features(cover, batch)
                advance(len(batch))


def _features(recipe: Recipe, pairs: list[tuple[ComparedCells, ComparedCells]]) -> Floats:
    # A matcher saved with an earlier version of the text rules was trained on cells with their spacing.
    if recipe.lexicon.rules >= 4:
        pairs = [(tuple(map(without_spacing, a)), tuple(map(without_spacing, b))) for a, b in pairs]
    numbers: dict[str, int] = {}  # a row has many candidates, so each distinct text is read once
    rows = [
        [numbers.setdefault(text, len(numbers)) for text in (*row, " ".join(row))] for row in chain(*pairs)
    ]
    # The shape is pairs × 2 sides × cells. Each row has an extra last cell, which holds the whole row's text.
    cells = np.array(rows).reshape(len(pairs), 2, -1)
    by_words = _by_words(recipe, encode(recipe, list(numbers)).bags, cells)
    return np.dstack([by_words, _by_form([_read(recipe, text) for text in numbers], cells)])


def _by_words(recipe: Recipe, bags: Bags, cells: Ints) -> Floats:
    """How well each cell is covered by its partner and by the other row, and how much mass is left over."""
    a, b = cells[:, 0, :-1], cells[:, 1, :-1]
    count = len(bags.starts) - 1
    owners = np.arange(count).repeat(np.diff(bags.starts))
    masses = np.bincount(owners, counts_of(bags) * bags.weights[bags.words], count)

    def covered(own: Ints, other: Ints, metric: Metric = recipe.metric) -> Floats:
        pairs, places = np.unique(own * count + other, return_inverse=True)
        distances = between(bags, pairs // count, pairs % count, metric, recipe.cores)
        return np.asarray(1 - np.minimum(distances, 1)[places.reshape(own.shape)])

    forth, back = covered(a, b), covered(b, a)
    features = [forth, back, 2 * forth * back / np.maximum(forth + back, 1e-12)]
    for own, row in ((a, cells[:, 1, -1:]), (b, cells[:, 0, -1:])):
        within = covered(own, row)
        features += within, np.log1p(masses[own] * (1 - within)), within - covered(own, row, _SAME_WORDS)
    return np.dstack(features)


def _by_form(read: list[_Cell], cells: Ints) -> Floats:
    def compared(a: _Cell, b: _Cell, left: _Cell, right: _Cell) -> list[float]:
        has_both = bool(a.letters and b.letters)
        size = abs(a.amount) + abs(b.amount)
        gap = 0.0 if math.isnan(size) or not size else abs(a.amount - b.amount) / size
        is_equal = has_both and a.letters == b.letters and not gap
        return [
            has_both,
            is_equal,
            gap**0.5,
            *_code_and_number_features(a, right),
            *_code_and_number_features(b, left),
        ]

    return np.array(
        [
            [compared(read[a], read[b], read[left], read[right]) for a, b in zip(own, other, strict=True)]
            for (*own, left), (*other, right) in cells.tolist()
        ]
    )


def _code_and_number_features(cell: _Cell, row: _Cell) -> list[float]:
    """Return log counts of the cell's codes and numbers that the other row has and lacks.

    The last feature is the largest share of any one code that the other row has.
    """
    shares = [_share_found(code, row.letters) for code in cell.codes]
    equal_codes = len(cell.codes & row.codes)
    found_codes = shares.count(1)
    found_numbers = len(cell.numbers & row.numbers)
    missing_codes = len(shares) - found_codes
    missing_numbers = len(cell.numbers) - found_numbers
    counts = equal_codes, found_codes, missing_codes, found_numbers, missing_numbers
    return [*map(math.log1p, counts), max(shares, default=0.0)]


def _share_found(code: str, letters: str) -> float:
    """Return 1 if `letters` contains the code, or else a lower score from the code's 4-grams in it."""
    if code in letters:
        return 1.0
    return sum(code[at : at + 4] in letters for at in range(len(code) - 3)) / (len(code) - 2)


def _read(recipe: Recipe, text: str) -> _Cell:
    words = (_NOT_ALPHANUMERIC.sub("", word) for word in recipe.lexicon.words(text) if is_code(word))
    codes = frozenset(fold(word) for word in words if len(word) >= _SHORTEST_CODE)
    return _Cell(
        fold(_NOT_ALPHANUMERIC.sub("", text)), codes, frozenset(_DIGITS.findall(text)), _amount(text)
    )


def _amount(text: str) -> float:
    """Read a number such as "$1,299.00" or "12,5 €". Where it has two readings, a comma groups thousands."""
    found = _AMOUNT.fullmatch(text)
    values = readings(found[1]) if found else {}
    return float(values.get(".", values.get(",", math.nan)))
