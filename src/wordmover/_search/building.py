"""Joining bags into a segment."""

import json
from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_128_digest

from wordmover._search.kernels.quantised import quantise
from wordmover._search.segment import BAG_ARRAYS, Segment, View, max_norm
from wordmover._support.arrays import Array, Ints, round_up
from wordmover._transport.bags import Bags, centroids, make_bags, runs, take, vectors_of
from wordmover._transport.kernels.simd import SINGLES


class Piece:
    """Bags on their way into a segment: text `serials[k]` has bag `owners[k]`."""

    def __init__(self, bags: Bags, words: Sequence[str], serials: Ints, owners: Ints) -> None:
        self.bags, self.words, self.serials, self.owners = bags, words, serials, owners

    @classmethod
    def of(cls, view: View) -> "Piece":
        owners = np.repeat(np.arange(len(view.copies)), view.copies)
        return cls(view.segment.bags, list(view.segment.spellings), view.members, owners)


def make_segment(pieces: Sequence[Piece], contextual: bool) -> Segment | None:
    """Join pieces into one segment; None if no text has a usable word."""
    pieces = [piece for piece in pieces if len(piece.bags.words) and len(piece.serials)]
    if not pieces:
        return None
    bags, words = _join(pieces, contextual)
    offsets = np.cumsum([0, *(len(piece.bags.starts) - 1 for piece in pieces)])
    owners = np.concatenate([piece.owners + offset for piece, offset in zip(pieces, offsets, strict=False)])
    serials = np.concatenate([piece.serials for piece in pieces])
    usable = np.diff(bags.starts)[owners] > 0
    distinct, numbers = _distinct(
        bags, _first_alike(bags)[bags.words] if contextual else bags.words, owners[usable]
    )
    bags, used = take(bags, distinct)
    codes, norms = np.zeros((len(used), round_up(bags.vectors32.shape[1], 2)), np.int16), np.empty(len(used))
    quantise(bags, codes, norms)
    spellings = json.dumps([] if contextual else [words[k] for k in used.tolist()])
    arrays = {
        **dict(zip(BAG_ARRAYS, (*bags[:5], vectors_of(bags)), strict=True)),
        "codes": codes,
        "radii": norms,
        "totals": np.add.reduceat(bags.counts * bags.weights[bags.words], bags.starts[:-1]),
        "spellings": np.frombuffer(spellings.encode(), np.uint8),
        "member_starts": np.concatenate([[0], np.bincount(numbers).cumsum()]),
        "members": serials[usable][np.lexsort((serials[usable], numbers))],
    }
    if contextual:
        shares = (centroids(bags) / max_norm(norms)).astype(np.float32)
        arrays["centroids"] = np.pad(shares, ((0, 0), (0, -shares.shape[1] % SINGLES)))
    return Segment(arrays)


def _join(pieces: Sequence[Piece], contextual: bool) -> tuple[Bags, Sequence[str]]:
    """All the pieces' bags, over one vocabulary in the order that every bag keeps."""
    if len(pieces) == 1:
        return pieces[0].bags, pieces[0].words
    parts = [piece.bags for piece in pieces]
    weights, scales = np.concatenate([p.weights for p in parts]), np.concatenate([p.scales for p in parts])
    vectors = np.concatenate([vectors_of(p) for p in parts])
    numbers, words = np.arange(len(weights)), []
    if not contextual:
        every = [word for piece in pieces for word in piece.words]
        first_rows = dict(zip(reversed(every), range(len(every) - 1, -1, -1), strict=True))
        rows = np.array([first_rows[word] for word in sorted(first_rows)])
        rows = rows[np.lexsort((vectors[rows, -1], vectors[rows, 0]))]
        words = [every[row] for row in rows.tolist()]
        renumbered = dict(zip(words, range(len(words)), strict=True))
        numbers = np.array([renumbered[word] for word in every])
        weights, scales, vectors = weights[rows], scales[rows], vectors[rows]
    offsets = np.cumsum([0, *(len(p.weights) for p in parts)])
    entries = np.concatenate([numbers[p.words + offset] for p, offset in zip(parts, offsets, strict=False)])
    starts = np.concatenate([[0], *(np.diff(p.starts) for p in parts)]).cumsum()
    return make_bags(
        starts, entries, np.concatenate([p.counts for p in parts]), weights, scales, vectors
    ), words


def _first_alike(bags: Bags) -> Array:
    """For each use of a word in context, the first with its vector and weight: so equal texts share a bag."""
    keys = zip(map(xxh3_128_digest, vectors_of(bags)), bags.weights.tolist(), strict=True)
    firsts: dict[tuple[bytes, float], int] = {}
    return np.array([firsts.setdefault(key, row) for row, key in enumerate(keys)], np.uint32)


def _distinct(bags: Bags, words: Array, chosen: Ints) -> tuple[Ints, Ints]:
    """One of each kind among the chosen bags, smallest first; and which of those each chosen one equals."""
    sizes = np.diff(bags.starts)[chosen]
    entries = np.stack([words, bags.counts.view(np.uint32)], axis=1)
    by_size = np.argsort(sizes, kind="stable")
    distinct, numbers, count = [], np.empty(len(chosen), np.int64), 0
    for group in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        rows = entries[runs(bags.starts, chosen[group])[1]].reshape(len(group), -1)
        _, first, inverse = np.unique(
            rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True
        )
        numbers[group] = count + inverse
        distinct.append(chosen[group[first]])
        count += len(first)
    return np.concatenate(distinct), numbers
