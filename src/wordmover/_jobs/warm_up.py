"""Compiling the kernels ahead of time, by running small jobs that together use all of them."""

from pathlib import Path

import numpy as np

from wordmover._index.index import Index
from wordmover._matching.match import match
from wordmover._mover.mover import Mover
from wordmover._search.exhaustive import stop_exhaustive
from wordmover._support import jit
from wordmover._support.errors import warn
from wordmover._support.progress import progress
from wordmover._transport.multiscale import points_optimum
from wordmover._transport.plan import Piles
from wordmover._transport.points import move
from wordmover._transport.pricing import TREE_DIMENSIONS

_WORDS = 2000
_DIMENSIONS = 16
_TEXT_WORDS = 20
_MANY = 2800  # an index of so many texts gets postings and lists of near words
_FEW = 16  # an index of so few texts gets neither


def warm_up() -> list[Path]:
    """Compile all the code that any job can need, or load it from the cache. Return the folders that hold it.

    Without this, each kind of job compiles its own code when it first runs. No model is loaded.

    >>> folders = wm.warm_up()
    """
    stop_exhaustive()
    random = np.random.default_rng(0)
    vectors = {
        f"w{at}": row for at, row in enumerate(random.standard_normal((_WORDS, _DIMENSIONS), np.float32))
    }
    numbers = random.integers(_WORDS, size=(_MANY, _TEXT_WORDS))
    texts = [[f"w{at}" for at in row] for row in numbers.tolist()]
    few = texts[:_FEW]
    with progress("Warming up"):
        for metric in ("wrd", "overlap"):
            mover = Mover(vectors, metric=metric, threads=1)
            mover.matrix(few, few)
            match(few, few, mover, one_to_one=True)
            index = Index.build(texts, mover)
            index.search(few[0])
            index.search_many(few)
            index.search_many(few, max_distance=0.05)
        Index.build(few, Mover(_InContext(vectors), contextual=True, threads=1)).search(few[0])
        move(*map(Piles, random.random((2, _FEW, 2))))
        # The solver for large point sets has separate kernels for low and high dimensions.
        for dimensions in (2, 2 * TREE_DIMENSIONS):
            x, y = random.random((2, 4 * _FEW, dimensions))
            points_optimum(x, y, np.ones(len(x)), np.ones(len(y)), 0.0, squared=False)
    folders = [cache.folder for cache in jit.CACHES.values()]
    if None in folders:
        warn("The compiled code cannot be saved for later runs. Set NUMBA_CACHE_DIR to a writable folder.")
    return list(dict.fromkeys(filter(None, folders)))


class _InContext:
    """A stand-in for a contextual encoder, which returns each word's static vector."""

    def __init__(self, vectors: dict[str, np.ndarray]) -> None:
        self._vectors = vectors

    def encode_in_context(self, texts: list[list[str]]) -> list[list[np.ndarray]]:
        return [[self._vectors[word] for word in words] for words in texts]
