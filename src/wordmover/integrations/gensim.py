"""gensim's Word Mover's Distance, with its arguments, results and shapes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from wordmover._index.index import Index
from wordmover._mover.mover import Mover, mover_of, recipe_of
from wordmover._support.arrays import Floats
from wordmover._support.forks import cached_property
from wordmover._support.scheduler import batches
from wordmover._text.lexicon import Lexicon
from wordmover._text.texts import Text, as_texts

__all__ = ["WmdSimilarity", "wmdistance"]


def wmdistance(keyed_vectors: Any, document1: Text, document2: Text, norm: bool = True) -> float:
    """Return what `keyed_vectors.wmdistance(document1, document2, norm)` computes.

    Tokens are looked up exactly as they are, and unknown ones are dropped. With none left, it is `inf`.
    """
    return _literal_mover(keyed_vectors, norm).distance(document1, document2)


class WmdSimilarity:
    """The similarities `1 / (1 + wmdistance)` of a query to a corpus of token lists.

    `index[query]` is an array with one for each document or, with `num_best`, a list of the best
    `(position, similarity)`. Several queries give one row, or one such list, each. Iterating uses
    each document in turn as the query, `chunksize` at a time.
    """

    def __init__(
        self, corpus: Iterable[Text], kv_model: Any, num_best: int | None = None, chunksize: int = 256
    ) -> None:
        self.corpus = list(as_texts(corpus, "corpus"))
        self.wv, self.num_best, self.chunksize = kv_model, num_best, chunksize
        self._mover = _literal_mover(kv_model, norm=True)

    def __len__(self) -> int:
        return len(self.corpus)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<{len(self)} docs>"

    def __getitem__(self, query: Any) -> Any:
        return _unwrap(self._answer(self._queries(query)))

    def __iter__(self) -> Iterator[Any]:
        for chunk in batches(self.corpus, max(self.chunksize, 1)):
            yield from self._answer(chunk)

    def get_similarities(self, query: Any) -> Any:
        """Return the similarities to every document, whatever `num_best` is."""
        return _unwrap(self._similarities(self._queries(query)))

    @cached_property
    def _index(self) -> Index:
        return Index.build(self.corpus, self._mover)

    def _queries(self, query: Any) -> list[Any]:
        """gensim takes one query, a list of them, or an array of positions in the corpus."""
        if isinstance(query, str) or not isinstance(query, Iterable):
            return [query]
        items = list(query)
        if not items or isinstance(items[0], str):
            return [items]
        if isinstance(query, np.ndarray) and isinstance(items[0], Integral):
            return [self.corpus[position] for position in items]
        return items

    def _answer(self, queries: list[Any]) -> Any:
        if self.num_best is None:
            return self._similarities(queries)
        if self.num_best <= 0:
            return [[] for _ in queries]
        found = self._index.search_many(queries, self.num_best)
        return [[(hit.id, hit.similarity) for hit in hits] for hits in found]

    def _similarities(self, queries: list[Any]) -> Floats:
        return self._mover.to_similarity(self._mover.matrix(queries, self.corpus))


def _literal_mover(keyed_vectors: Any, norm: bool) -> Mover:
    recipe = recipe_of(Mover(keyed_vectors, metric="wmd", weighting="uniform", normalize=norm))
    lexicon = Lexicon(recipe.model, recipe.lexicon.language, frozenset(), None, literal=True)
    return mover_of(replace(recipe, lexicon=lexicon))


def _unwrap(answers: Any) -> Any:
    """gensim answers a batch of one query as it does a lone query."""
    return answers[0] if len(answers) == 1 else answers
