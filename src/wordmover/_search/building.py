"""Joining bags into a segment, and moving a segment's words into the shared vocabulary."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from wordmover._search.kernels.sums import POSTING_SHARE_BITS, WHOLE_POSTING, WHOLE_SHARE
from wordmover._search.near_words import near_word_arrays
from wordmover._search.segment import View, shares_of
from wordmover._search.vocabulary import WORD_ARRAYS, Vocabulary, spelled
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._transport.bags import Bags, centroids, counts_of, make_bags, runs, vectors_of
from wordmover._transport.kernels.simd import SINGLES
from wordmover._transport.metrics import Metric

Arrays = dict[str, Array]
MOST_BAGS = 1 << 32 - POSTING_SHARE_BITS  # in a segment that has postings


class Piece(NamedTuple):
    """Bags on their way into a segment: text `serials[k]` has bag `owners[k]`."""

    bags: Bags
    words: Sequence[str]  # by the bags' word numbers; none with contextual vectors
    serials: Ints
    owners: Ints

    @classmethod
    def of(cls, view: View) -> "Piece":
        owners = np.repeat(np.arange(len(view.copies)), view.copies)
        return cls(view.segment.bags, view.segment.vocabulary.spellings(), view.members, owners)


class Builder:
    """Gathers pieces for one segment. It keeps one vector for each word, so that pieces need not be kept."""

    def __init__(self) -> None:
        self.texts = self.entries = self.vector_bytes = self._words = 0
        self._numbers: dict[str, int] = {}
        self._bags: list[list[Array]] = []  # serials, sizes, words and counts
        self._rows: list[list[Array]] = []  # as in `WORD_ARRAYS`

    def add(self, piece: Piece) -> None:
        bags, usable = piece.bags, np.diff(piece.bags.starts)[piece.owners] > 0
        starts, entries = runs(bags.starts, piece.owners[usable])
        if not len(entries):
            return
        words, numbers = bags.words[entries], np.zeros(len(bags.weights), np.uint32)
        used = np.flatnonzero(np.bincount(words))
        if piece.words:
            known = self._numbers
            numbers[used] = [known.setdefault(piece.words[word], len(known)) for word in used.tolist()]
        else:
            numbers[used] = np.arange(len(used)) + self._words
        new = used[numbers[used] >= self._words]
        counts = counts_of(bags)[entries].astype(np.float32)
        self._bags.append([piece.serials[usable], np.diff(starts), numbers[words], counts])
        self._rows.append([array[new] for array in (bags.weights, bags.scales, bags.norms, vectors_of(bags))])
        self.texts, self.entries = self.texts + len(starts) - 1, self.entries + len(entries)
        self._words, self.vector_bytes = self._words + len(new), self.vector_bytes + self._rows[-1][-1].nbytes

    def finish(self, reweigh: Callable[[list[str], Array], Floats] | None = None) -> Arrays:
        """Return the arrays of a segment with a vocabulary of its own. There must be an entry.

        `reweigh` gives new masses, from the words and their vectors.
        """
        serials, sizes, words, counts = _joined(self._bags)
        rows, starts = _joined(self._rows), np.concatenate([[0], sizes.cumsum()])
        if reweigh:
            rows[0] = reweigh(list(self._numbers), rows[-1])
        alike = words if self._numbers else _first_alike(rows[-1], rows[0])[words]
        distinct, numbers = _distinct(starts, alike, counts)
        starts, entries = runs(starts, distinct)
        words, counts = words[entries], counts[entries]
        del entries, alike
        if not self._numbers:  # the copies of a text in context had vectors of their own
            used, words = np.unique(words, return_inverse=True)
            rows = [array[used] for array in rows]
        bags = make_bags(starts, words, counts, *rows)
        arrays: Arrays = dict(
            zip(("starts", "words", "counts", *WORD_ARRAYS), (*bags[:6], vectors_of(bags)), strict=True)
        )
        arrays["counts"] = counts.astype(np.min_scalar_type(int(counts.max())))
        arrays["totals"], arrays["shares"] = shares_of(bags)
        arrays["spellings"] = spelled(list(self._numbers))
        arrays["member_starts"] = np.concatenate([[0], np.bincount(numbers).cumsum()])
        arrays["members"] = serials[np.lexsort((serials, numbers))]
        if not self._numbers:
            means = (centroids(bags) / Vocabulary(arrays).norm_range[1]).astype(np.float32)
            arrays["centroids"] = np.pad(means, ((0, 0), (0, -means.shape[1] % SINGLES)))
        return arrays


def share(arrays: Arrays, old: Vocabulary | None, metric: Metric, texts: int, threads: int) -> Arrays | None:
    """Move a segment's words out to the shared vocabulary, and give it postings in their place.

    Return the vocabulary's arrays if it has grown. Its old words keep their numbers, and the new ones follow,
    commonest first. `texts` counts those of the whole index.
    """
    spellings, known = Vocabulary(arrays).spellings(), len(old or ())
    numbers = np.array([old.number_of(word) if old else -1 for word in spellings])
    new = np.flatnonzero(numbers < 0)
    new = new[np.argsort(-np.bincount(arrays["words"])[new], kind="stable")]
    numbers[new] = np.arange(len(new)) + known
    grown, added = {}, [spellings[word] for word in new.tolist()]
    if added:
        grown["spellings"] = spelled(old.spellings() + added if old else added)
    del arrays["spellings"]
    for name in WORD_ARRAYS:
        rows = arrays.pop(name)[new]
        grown[name] = np.concatenate([old.arrays[name], rows]) if old and len(new) else rows
    arrays["words"] = numbers.astype(np.uint32)[arrays["words"]]
    arrays["posting_starts"], arrays["postings"] = _postings(arrays, known + len(new), metric)
    if not len(new):
        return None
    if metric.filling:  # such a search is quick only where a word has a list
        texts = max(texts, len(arrays["words"]) // 2)
    return grown | near_word_arrays(Vocabulary(grown).words, old, texts, bool(metric.filling), threads)


def _postings(arrays: Arrays, words: int, metric: Metric) -> tuple[Ints, Array]:
    sizes = np.diff(arrays["starts"])
    keys = arrays["words"].astype(np.uint64) << 32
    keys |= (np.arange(len(sizes), dtype=np.uint32) << POSTING_SHARE_BITS).repeat(sizes)
    if metric.filling:
        keys |= np.minimum(arrays["counts"], np.uint32(WHOLE_POSTING))
    else:
        keys |= (arrays["shares"] * np.uint32(WHOLE_POSTING) + (WHOLE_SHARE - 1)) // WHOLE_SHARE
    keys.sort()
    return keys.searchsorted(np.arange(words + 2, dtype=np.uint64) << 32), keys.astype(np.uint32)


def _joined(parts: list[list[Array]]) -> list[Array]:
    """Join the parts' arrays by position, and let the parts go."""
    joined = list(map(np.concatenate, zip(*parts, strict=True)))
    parts.clear()
    return joined


def _first_alike(vectors: Array, weights: Array) -> Array:
    """For each use of a word in context, the first with its vector and weight: so equal texts share a bag."""
    keys = zip(map(xxh3_128_digest, vectors), weights.tolist(), strict=True)
    firsts: dict[tuple[bytes, float], int] = {}
    return np.array([firsts.setdefault(key, row) for row, key in enumerate(keys)], np.uint32)


def _distinct(starts: Ints, words: Array, counts: Array) -> tuple[Ints, Ints]:
    """One bag of each kind, smallest first; and which of those each bag equals."""
    sizes = np.diff(starts)
    by_size = np.argsort(sizes, kind="stable")
    distinct, numbers, count = [], np.empty(len(sizes), np.int64), 0
    for group in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        entries = runs(starts, group)[1].reshape(len(group), -1)
        rows = np.hstack([words[entries], counts[entries].view(np.uint32)])
        _, first, inverse = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), True, True)
        numbers[group] = count + inverse
        distinct.append(group[first])
        count += len(first)
    return np.concatenate(distinct), numbers
