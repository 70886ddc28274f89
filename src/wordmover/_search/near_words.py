"""Build the lists of near words: once for a vocabulary's common words, and on demand for the others."""

from typing import NamedTuple

import numpy as np

from wordmover._search import tuning
from wordmover._search.kernels.near_words import (
    END,
    WORD_BITS,
    WORD_MASK,
    Lists,
    fill_levels,
    fill_levels_roughly,
    select_lists,
)
from wordmover._search.kernels.product import CODE_ROW, Codes
from wordmover._search.kernels.rough import STORED_PART, allocate_rough
from wordmover._search.vocabulary import CODE_ARRAYS, LIST_ARRAYS, Vocabulary
from wordmover._support.arrays import Array, Ints, round_up
from wordmover._support.progress import progress
from wordmover._support.scheduler import run_each
from wordmover._support.scratch import Borrowed, aligned
from wordmover._transport.bags import Bags, vectors_of
from wordmover._transport.kernels.simd import BYTES, HAS_VNNI, SINGLES

_ROUGH_WORDS = 3 if HAS_VNNI else 5  # from this many words on, the rough product is the faster one
_BLOCK = 128  # vectors quantised at once, few enough to stay in the CPU cache
# Masks for the two groups into which the rough product splits each 32 coordinates (see kernels/rough.py).
_PARTS = np.array([[1.0, 1, 0, 0] * 8, [0, 0, 1, 1] * 8])


class _Target(NamedTuple):
    """The vocabulary whose words go into the lists."""

    codes: Codes
    size: int
    common: int
    is_rough: bool  # whether to use the rough product, which is faster but gives looser bounds
    common_share: float = 0.3  # common words may fill at least this fraction of a list


def near_word_arrays(
    words: Bags, old: Vocabulary | None, texts: int, is_one_sided: bool, threads: int
) -> dict[str, Array]:
    """Return the int8 codes and near-word lists of a vocabulary that extends `old`.

    The number of lists grows with the number of `texts` in the corpus.
    """
    size = len(words.weights)
    codes = _quantise(words, old)
    tuned = tuning.active()
    common = min(tuned.common_words, round_up(size, BYTES))
    old_count = len(old.lists.floors) if old else 0
    affordable = max(texts * tuned.products_per_text // vectors_of(words).size, texts // tuned.texts_per_list)
    count = max(old_count, min(size, tuned.common_words, affordable))
    longest = _longest_list(size)
    shortest = tuned.one_sided_list if is_one_sided else 0
    lengths = min(longest * tuned.full_lists**0.5, tuned.list_root_length) / np.sqrt(np.arange(1, count + 1))
    lists = _empty_lists(np.minimum(np.maximum(lengths, shortest), longest) + 16)
    # The rough product also serves a corpus that is too small to justify a list for every common word.
    is_rough = is_one_sided or count < min(size, tuned.common_words)
    # A scan can widen its radii to the common words' floor, so those words get more of each list. A one-sided
    # search reads postings, whose radii stop at the lower of the two floors.
    target = _Target(codes, size, common, is_rough, 0.3 if is_one_sided else 0.5)

    def fill(first: int) -> int:
        chosen = np.arange(first, min(first + tuned.lists_per_pass, count))
        earlier = old if old and chosen[-1] < old_count and 2 * len(old) > size else None
        with Borrowed(_allocate, len(chosen) * round_up(size, BYTES)) as (space,):
            _fill_lists(words, chosen, target, _lists_from(lists, first), earlier, space)
        return len(chosen)

    with progress("Finding near words", count) as advance:
        for done in run_each(fill, range(0, count, tuned.lists_per_pass), threads):
            advance(done)
    arrays = *codes, *lists, np.array([common], np.int64)
    return dict(zip((*CODE_ARRAYS, *LIST_ARRAYS, "common"), arrays, strict=True))


def lists_for(vocabulary: Vocabulary, queries: Bags, words: Ints, threads: int, scratch: Array) -> Lists:
    """Compute the near-word lists of these query words. They are long, since they are never stored.

    `scratch` is used as working memory if it is large enough.
    """
    target = _Target(vocabulary.codes, len(vocabulary), vocabulary.common, is_rough=True)
    lists = _empty_lists(np.full(len(words), 2 * _longest_list(target.size) + 16))
    at_once = tuning.active().lists_per_pass
    needed = min(len(words), at_once) * round_up(target.size, BYTES)
    scratch = scratch.reshape(-1).view(np.uint8)
    extra_bytes = needed if needed > len(scratch) else 0
    with Borrowed(_allocate, extra_bytes) as (own,):
        for first in range(0, len(words), at_once):
            chunk = words[first : first + at_once]
            space = max(own, scratch, key=len)
            _fill_lists(queries, chunk, target, _lists_from(lists, first), None, space, threads)
    return lists


def _longest_list(words: int) -> int:
    return min(max(words // 80, min(words // 8 + 16, 640)), tuning.active().longest_list)


def _empty_lists(lengths: Array) -> Lists:
    starts = np.concatenate([[0], lengths.astype(np.int64).cumsum()])
    return Lists(starts, np.empty(starts[-1], np.uint32), np.empty((len(lengths), 2), np.uint8))


def _lists_from(lists: Lists, first: int) -> Lists:
    return Lists(lists.starts[first:], lists.items, lists.floors[first:])


def _fill_lists(
    bags: Bags,
    words: Ints,
    target: _Target,
    into: Lists,
    old: Vocabulary | None,
    space: Array,
    threads: int = 1,
) -> None:
    """Write the lists of `words` to `into`. If `old` has their lists, only compare with newer words."""
    codes, size, common, is_rough, common_share = target
    width = round_up(size, BYTES)
    start = len(old) & -SINGLES if old else 0
    parts = threads if codes.codes.size > tuning.active().threaded_code_bytes else 1
    stride = round_up(1 + (size - start) // parts, SINGLES)
    levels = space[: len(words) * width].reshape(len(words), width)

    def fill(first: int) -> None:
        buffer = aligned((SINGLES + len(words)) * codes.codes.shape[1], np.int16)
        buffer[:] = 0
        given = bags, words, codes, first, min(first + stride, size), buffer
        if is_rough and len(words) >= _ROUGH_WORDS:
            fill_levels_roughly(*given, allocate_rough(len(words), codes.codes.shape[1]), levels)
        else:
            fill_levels(*given, levels)

    if old:
        for word, row in zip(words, levels, strict=True):
            _restore_levels(old, word, row)
    list(run_each(fill, range(start, size, stride), threads))
    levels[:, size:] = 255
    spare = np.empty(into.starts[1] - into.starts[0] + 256, np.uint32)
    select_lists(levels, common, min(max(common / size, common_share), 1.0), into, spare)


def _restore_levels(old: Vocabulary, word: int, levels: Array) -> None:
    """Rebuild a row of levels from an old list. A word that is not listed gets the list's floor."""
    starts, items, floors = old.lists
    items = items[starts[word] : starts[word + 1]]
    items = items[items != END]
    levels[: old.common], levels[old.common :] = floors[word]
    levels[items & WORD_MASK] = items >> WORD_BITS


def _allocate(size: int) -> tuple[Array]:
    return (aligned(size, np.uint8),)


def _quantise(words: Bags, old: Vocabulary | None) -> Codes:
    """Round the words' unit vectors to int8 and record each rounding error. `old`'s codes are reused."""
    vectors = vectors_of(words)
    start = len(old or ())
    rows = round_up(len(vectors), SINGLES)
    stride = round_up(vectors.shape[1], CODE_ROW)
    codes = Codes(np.zeros((rows, stride), np.int8), *np.zeros((2, rows), np.float32))
    for new, kept in zip(codes, old.codes if old else (), strict=False):
        new[:start] = kept[:start]
    for first in range(start, len(vectors), _BLOCK):
        part = slice(first, min(first + _BLOCK, len(vectors)))
        directions = np.zeros((part.stop - first, stride))
        factors = words.scales[part] / np.maximum(words.norms[part], 1e-150)
        np.multiply(vectors[part], factors[:, None], out=directions[:, : vectors.shape[1]])
        squares = np.einsum("ij,kj->ik", np.square(directions).reshape(-1, CODE_ROW), _PARTS)
        largest = np.abs(directions).max(axis=1)
        longest = np.sqrt(squares.reshape(len(directions), -1).max(axis=1))
        units = np.maximum(largest / 127, longest / STORED_PART)
        scales = codes.scales[part] = np.maximum(units, 1e-30).astype(np.float32)
        rounded = codes.codes[part] = np.rint(directions / scales[:, None])
        directions -= rounded * scales[:, None]
        codes.errors[part] = np.sqrt(np.einsum("ij,ij->i", directions, directions))
    return codes
