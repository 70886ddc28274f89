"""What the classifier sees of a text: its words, its mean vector and its nearest examples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from wordmover._index.index import Index
from wordmover._index.querying import rank
from wordmover._index.size_checks import check_queries
from wordmover._recipes.encoding import Encoded, encode, text_batches
from wordmover._recipes.paired import paired
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.text_warnings import TextWarnings
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.progress import progress
from wordmover._support.scheduler import batches
from wordmover._text.forms import fold
from wordmover._text.texts import CleanText
from wordmover._transport.bags import centroids, vectors_of

_VOTERS = 20  # the nearest examples that vote; fifty were slower, and no better
_SHARPNESS = 15  # a vote weighs exp(−_SHARPNESS × distance / the typical distance between random texts)
_TEXTS_AT_ONCE = 1024


class Evidence(NamedTuple):
    """A batch of texts."""

    words: list[list[str]]
    encoded: Encoded
    vectors: Floats  # of length 1 or 0. A batch with no usable word has one column.
    examples: Ints  # texts × voters, nearest first
    distances: Floats  # to those examples; `inf` where too few were found

    def without(self, excluded: Array) -> Self:
        distances = np.where(excluded, np.inf, self.distances)
        order = distances.argsort(axis=1, kind="stable")
        examples, distances = (np.take_along_axis(each, order, 1) for each in (self.examples, distances))
        return self._replace(examples=examples, distances=distances)

    def votes(self, codes: Ints, unit: float) -> Floats:
        """The logarithm of each class's votes. Every class gets one more, as weak as the farthest voter's."""
        logs = -_SHARPNESS / unit * self.distances
        weakest = np.where(logs > -np.inf, logs, np.inf).min(axis=1, keepdims=True)
        weakest[weakest == np.inf] = -_SHARPNESS
        votes = weakest.repeat(codes.max() + 1, axis=1)
        np.logaddexp.at(votes, (np.arange(len(votes))[:, None], codes[self.examples]), logs)
        return np.asarray(votes)

    def along(self, directions: Floats) -> Floats:
        """Split the product of each text's mean vector with its direction among the uses of its words."""
        bags, parts = self.encoded.bags, [np.empty(0)]
        for text, direction in enumerate(directions):
            uses = self.encoded.uses[text]
            terms, shares = np.array(uses, np.int64), np.zeros(len(uses))
            if len(usable := terms[terms < len(bags.weights)]):
                points = vectors_of(bags)[usable] * (bags.weights[usable] * bags.scales[usable])[:, None]
                length = np.linalg.norm(points.sum(axis=0))
                shares[terms < len(bags.weights)] = points @ direction / (length or 1)
            parts.append(shares)
        return np.concatenate(parts)


def words_of(recipe: Recipe, texts: Sequence[CleanText]) -> list[list[str]]:
    return [list(map(fold, recipe.lexicon.words(text))) for text in texts]


def gather(
    index: Index, texts: Sequence[CleanText], report: TextWarnings, *, searches: bool = True
) -> Iterator[Evidence]:
    """Each text is embedded once, for both its mean vector and its search."""
    snapshot = index._reader.current()
    request = index._request(_VOTERS, None, None, None)
    recipe = snapshot.recipe
    with progress("Reading texts", len(texts)) as advance:
        for many in text_batches(recipe, texts, lambda text: [text]):
            for batch in batches(many, _TEXTS_AT_ONCE):
                encoded = encode(recipe, batch, snapshot.known)
                examples = np.zeros((len(batch), _VOTERS), np.int64)
                distances = np.full((len(batch), _VOTERS), np.inf)
                if searches:
                    check_queries(snapshot, snapshot.views, encoded.bags, None)
                    rankings, _ = rank(snapshot, snapshot.views, encoded, request, list)
                    for row, found in enumerate(rankings):
                        distances[row, : len(found)] = [distance for distance, _ in found]
                        # In a new index, a text's serial is its position.
                        examples[row, : len(found)] = [serial for _, serial in found]
                means = centroids(encoded.bags)
                lengths = np.linalg.norm(means, axis=1, keepdims=True)
                report.add(encoded.report)
                directions = means / np.where(lengths, lengths, 1)
                yield Evidence(words_of(recipe, batch), encoded, directions, examples, distances)
                advance(len(batch))


def typical_distance(recipe: Recipe, texts: Sequence[CleanText]) -> float:
    """The median distance between these texts, which sets the scale of a recipe."""
    distances = paired(recipe, texts[::2], texts[1::2])[0]
    usable = distances[(distances > 0) & (distances < np.inf)]
    return float(np.median(usable)) if len(usable) else 1.0
