"""Making lists of near words: for a vocabulary's common words once, and for a query's rare words each time."""

import numpy as np

from wordmover._search.kernels.near_words import (
    END,
    WORD_BITS,
    WORD_MASK,
    Codes,
    Lists,
    fill_levels,
    select_lists,
)
from wordmover._search.kernels.product import CODE_ROW
from wordmover._search.vocabulary import Vocabulary
from wordmover._support.arrays import Array, Ints, round_up
from wordmover._support.progress import progress
from wordmover._support.scheduler import run_each
from wordmover._support.scratch import Borrowed, aligned
from wordmover._transport.bags import Bags, frozen, vectors_of
from wordmover._transport.kernels.simd import BYTES, SINGLES

_COMMON_WORDS = 32_768  # they are about 95% of the entries in English
_COMMON_LENGTH, _RARE_LENGTH = 640, 384  # of a list
_PRODUCTS_AN_ENTRY = 220_000  # so that lists take about as long to make as the corpus took to tokenise
_AT_ONCE = 32  # words in one pass over the codes
_THREADED_BYTES = 20_000_000  # of codes that are worth starting threads for


def near_word_arrays(words: Bags, old: Vocabulary | None, entries: int, threads: int) -> dict[str, Array]:
    """The codes and lists of a vocabulary that begins with the old one, for a corpus of so many entries."""
    vectors, known = vectors_of(words), len(old) if old and 2 * len(old) > len(words.weights) else 0
    codes = _quantise(words, old.codes if old else None, len(old) if old else 0)
    common = min(_COMMON_WORDS, round_up(len(vectors), BYTES))
    length = min(_COMMON_LENGTH, common // 4) + _RARE_LENGTH * (len(vectors) > common)
    before = len(old.lists.items) if old else 0
    count = max(before, min(len(vectors), _COMMON_WORDS, entries * _PRODUCTS_AN_ENTRY // vectors.size))
    lists = Lists(np.empty((count, length), np.uint32), np.empty((count, 2), np.uint8))

    def fill(first: int) -> int:
        part = slice(first, min(first + _AT_ONCE, count))
        earlier = old if known and part.stop <= before else None
        chosen, into = np.arange(part.start, part.stop), Lists(lists.items[part], lists.floors[part])
        _fill_lists(words, chosen, codes, len(vectors), common, into, earlier)
        return len(chosen)

    with progress("Finding near words", count) as advance:
        for done in run_each(fill, range(0, count, _AT_ONCE), threads):
            advance(done)
    names = "codes", "code_scales", "code_errors", "near_words", "floors", "common"
    return dict(zip(names, (*codes, *lists, np.array([common], np.int64)), strict=True))


def lists_for(vocabulary: Vocabulary, queries: Bags, words: Ints, threads: int) -> Lists:
    """The lists of these words of the queries."""
    shape = len(words), vocabulary.lists.items.shape[1]
    lists = Lists(np.empty(shape, np.uint32), np.empty((len(words), 2), np.uint8))
    for first in range(0, len(words), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        into = Lists(lists.items[part], lists.floors[part])
        _fill_lists(
            queries, words[part], vocabulary.codes, len(vocabulary), vocabulary.common, into, None, threads
        )
    return Lists._make(map(frozen, lists))


def _fill_lists(
    bags: Bags,
    words: Ints,
    codes: Codes,
    size: int,
    common: int,
    into: Lists,
    old: Vocabulary | None,
    threads: int = 1,
) -> None:
    """With `old`, which has lists for these words, only the vocabulary's new words need a product."""
    width, start = round_up(size, BYTES), len(old) & -SINGLES if old else 0
    with Borrowed(_allocate, _AT_ONCE * width) as (flat,):
        levels = flat[: len(words) * width].reshape(len(words), width)
        if old:
            _recall(old, words, levels)
        stride = (
            round_up(-(-(size - start) // threads), SINGLES) if codes.codes.size > _THREADED_BYTES else size
        )

        def fill(first: int) -> None:
            buffer = np.zeros((SINGLES + len(words)) * codes.codes.shape[1], np.int16)
            fill_levels(bags, words, codes, first, min(first + stride, size), buffer, levels)

        list(run_each(fill, range(start, size, stride), threads))
        levels[:, size:] = 255
        length = into.items.shape[1]
        select_lists(
            levels, common, length - _RARE_LENGTH * (size > common), into, np.empty(length + 256, np.uint32)
        )


def _recall(old: Vocabulary, words: Ints, levels: Array) -> None:
    """Write the levels that old lists give: an item's own, and for every other word its floor."""
    items, floors = old.lists.items[words], old.lists.floors[words]
    levels[:, : old.common], levels[:, old.common :] = floors[:, :1], floors[:, 1:]
    rows, places = np.nonzero(items != END)
    levels[rows, items[rows, places] & WORD_MASK] = items[rows, places] >> WORD_BITS


def _allocate(size: int) -> tuple[Array]:
    return (aligned(size, np.uint8),)


def _quantise(words: Bags, old: Codes | None, start: int) -> Codes:
    vectors = vectors_of(words)
    rows = round_up(len(vectors), SINGLES)
    codes = Codes(
        np.zeros((rows, round_up(vectors.shape[1], CODE_ROW)), np.int8), *np.zeros((2, rows), np.float32)
    )
    for new, kept in zip(codes, old or (), strict=False):
        new[:start] = kept[:start]
    for first in range(start, len(vectors), 2048):
        part = slice(first, min(first + 2048, len(vectors)))
        directions = vectors[part] * (words.scales[part] / np.maximum(words.norms[part], 1e-150))[:, None]
        scales = codes.scales[part] = np.maximum(np.abs(directions).max(axis=1) / 127, 1e-30).astype(
            np.float32
        )
        rounded = codes.codes[part, : vectors.shape[1]] = np.rint(directions / scales[:, None])
        codes.errors[part] = np.linalg.norm(directions - rounded * scales[:, None], axis=1)
    return Codes._make(map(frozen, codes))
