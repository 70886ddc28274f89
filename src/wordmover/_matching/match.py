"""match: joining two lists of texts."""

import math
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from wordmover._index.index import Index, pinned
from wordmover._index.new_rows import as_rows
from wordmover._index.writing import NewTexts
from wordmover._matching.candidates import BlockKeys, CandidateFinder, block_key
from wordmover._matching.choosing import RowMatches, choose_matches
from wordmover._mover.mover import Mover
from wordmover._search.nearest import Ranking
from wordmover._support.errors import OptionError
from wordmover._support.ids import Id
from wordmover._text.codes import without_spacing
from wordmover._text.texts import CleanText, Text, as_many, as_texts, naming, numbered


class Match(NamedTuple):
    """A left text's position, and the position of its match on the right (or its id, in an `Index`).

    For a text without a match, `right` is None, the distance is `inf` and the similarity is the lowest.
    """

    left: int
    right: Id | None
    distance: float
    similarity: float


def match(
    left: Iterable[Text],
    right: Iterable[Text] | Index,
    mover: Mover | None = None,
    *,
    k: int | None = 1,
    max_distance: float | None = None,
    one_to_one: bool = False,
    block: tuple[Iterable[Hashable], Iterable[Hashable]] | None = None,
    executor: Executor | None = None,
) -> list[Match]:
    """Return the nearest right texts of each left text, exactly, in the order of `left`.

    Every left text has at least one `Match`. With a one-sided metric, texts at distance 1 never match.

    Args:
        right: Texts, or an `Index`, which brings its own recipe.
        mover: By default `Mover.for_matching()`. One that still needs `fit` is fitted on `right`.
        k: How many matches a text may have, nearest first; None for all within `max_distance`. With
            `one_to_one`, a k above 1 is the number of candidates that a text chooses among.
        max_distance: The greatest distance of a match, inclusive.
        one_to_one: Use each text at most once, at the least total distance over all pairs. A text that
            stays unmatched counts as the greatest distance allowed.
        block: A key for each left text, and one for each right text. Only equal keys match.

    Raises:
        OptionError: An option cannot be used, or the keys of `block` do not pair up with the texts.

    >>> [each.right for each in wm.match(["Sony SBV40S speaker"], ["Sony SBV41S speaker", "SONY SB-V40S"])]
    [1]
    """
    texts = list(as_texts(left, "left"))
    if isinstance(right, Index) and mover is not None:
        raise OptionError("mover", "An index brings its own recipe, so it takes no mover.")
    if block is not None and not (isinstance(block, tuple | list) and len(block) == 2):
        raise OptionError("block", "block must be a pair: the keys of the left texts, and of the right.")
    if isinstance(right, Index):
        index = right
    else:
        texts = list(map(_without_spacing, texts))
        others = list(map(_without_spacing, as_texts(right, "right")))
        index = index_for_matching(others, mover or Mover.for_matching(), len(texts), executor)
    with pinned(index) as fixed:
        blocks = block and BlockKeys(
            _keys(block[0], len(texts), "left"), _keys(block[1], len(fixed), "right")
        )
        found = join_index(fixed, texts, blocks, k, max_distance, one_to_one, executor)
        return as_matches(found.matches, fixed.ids, fixed.mover)


def as_matches(rankings: list[Ranking], ids: Sequence[Id], mover: Mover) -> list[Match]:
    rows: list[tuple[int, Id | None, float]] = []
    for row, ranking in enumerate(rankings):
        if ranking:
            rows += [(row, ids[at], distance) for distance, at in ranking]
        else:
            rows.append((row, None, math.inf))
    similarities = mover.to_similarity(np.array([row[2] for row in rows])).tolist()
    return [Match(*row, similarity) for row, similarity in zip(rows, similarities, strict=True)]


def join_index(
    index: Index,
    texts: Sequence[CleanText],
    blocks: BlockKeys | None,
    k: int | None,
    max_distance: float | None,
    one_to_one: bool,
    executor: Executor | None,
) -> RowMatches:
    """Match texts to an index by position. The caller must pin it, so that positions do not change."""
    if k is None and max_distance is None:
        raise OptionError("k", "k=None needs a max_distance. For every distance, use Mover.matrix.")
    request = index._request(k, max_distance, None, executor)
    with naming(lambda: numbered(left=texts)):
        finder = CandidateFinder(index._reader.current(), texts, blocks)
        return choose_matches(finder, request, bool(one_to_one))


def index_for_matching(texts: Iterable[Text], mover: Mover, queries: int, executor: Executor | None) -> Index:
    clean = list(as_texts(texts, "right"))
    new = NewTexts(as_rows(clean, None, None), executor=executor, queries=queries)
    return Index._build(new, mover)


def _without_spacing(text: CleanText) -> CleanText:
    return without_spacing(text) if isinstance(text, str) else text


def _keys(given: Iterable[Hashable], count: int, side: str) -> list[Hashable]:
    keys = list(map(block_key, as_many(given, f"The {side} keys of block")))
    if len(keys) != count:
        raise OptionError("block", f"block has {len(keys):,} keys for the {count:,} {side} texts.")
    return keys
