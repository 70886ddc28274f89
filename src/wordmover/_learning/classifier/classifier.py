"""Classifier: labels for texts, with a confidence and a reason."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax

from wordmover._index.index import Index
from wordmover._learning.classifier import calibration
from wordmover._learning.classifier.evidence import Evidence, gather, typical_distance, words_of
from wordmover._learning.classifier.svm import Features, Svm, by_text
from wordmover._learning.estimator import Estimator
from wordmover._learning.labels import classes_of, given_labels, normal_form, warn_of_contradictions
from wordmover._mover.mover import Mover, recipe_of
from wordmover._recipes.text_warnings import TextWarnings
from wordmover._support.arrays import Array, Floats, Ints
from wordmover._support.errors import LimitError, WordMoverWarning, bad_option
from wordmover._support.limits import EXAMPLES_TIMES_CLASSES
from wordmover._support.progress import progress
from wordmover._support.scheduler import batches
from wordmover._text.texts import CleanText, Text, as_texts, naming, numbered

_MOST_WORDS = 5  # in the reason for a prediction
_LEAST_SHARE = 0.15  # a word in the reason has at least this share of the heaviest word's weight


class Prediction(NamedTuple):
    """What `Classifier.classify` returns for one text.

    Attributes:
        label: None for "none of these".
        confidence: The probability that `guess` is right, if the text belongs to any class.
        guess: The likeliest class, even where `label` is None.
        words: The words that most favoured `guess` over the runner-up, each with its log odds.
        example, example_label, distance: The nearest example. They are None and `inf` if none is in reach.
        score: It must reach the classifier's `cutoff_` for the text to get a label.
    """

    label: Any
    confidence: float
    guess: Any
    words: dict[str, float]
    example: CleanText
    example_label: Any
    distance: float
    score: float


class HeldOut(NamedTuple):
    """For each example, its class and its fold. For a scored one, also the answers without that fold."""

    codes: Ints
    folds: Ints
    is_scored: Array  # it was held out, and is no copy of an earlier one
    guesses: Ints
    nearest: Ints  # the class of the nearest example, or −1


class Classifier(Estimator):
    """Learns labels for texts from one example a class or more. It follows scikit-learn's conventions.

    A linear SVM over words and their vectors is joined with a vote of the nearest examples. `fit` needs the
    `sklearn` extra. A saved classifier holds its examples.

    Args:
        mover: The recipe; `Mover(metric="overlap")` by default. IDF is fitted on the examples.

    Attributes:
        classes_: The sorted labels, which are the columns of `predict_proba`.
        cutoff_: The least `Prediction.score` that gets a label. Set it lower for fewer "none of these".
        mover_: The recipe, as it was fitted.

    >>> examples = ["The cash machine kept my card", "I forgot my password"]
    >>> classifier = wm.Classifier().fit(examples, ["cards", "login"])
    >>> [each.label for each in classifier.classify(["An ATM swallowed my card", "Is it raining in Paris?"])]
    ['cards', None]
    """

    _KIND = "classifier"
    _features: Features
    _index: Index

    def __init__(self, mover: Mover | None = None) -> None:
        self.mover = mover

    def fit(self, texts: Iterable[Text], labels: Iterable[Any], *, out_of_scope: Iterable[Text] = ()) -> Self:
        """Learn from texts with one label each, and return self. `out_of_scope` are texts of no class.

        Raises ValueError for a missing label or a single class. Contradictory labels earn a warning.
        """
        self._fit(list(as_texts(texts)), labels, list(as_texts(out_of_scope, "out_of_scope")))
        return self

    def predict(self, texts: Iterable[Text]) -> Array:
        """Return the likeliest class of each text. Only `classify` says "none of these"."""
        best = self.predict_proba(texts).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, texts: Iterable[Text]) -> Floats:
        """Return each text's probability of each class. An empty text has the classes' frequencies."""
        parts = [self._probabilities(self._scores(seen)) for seen in self._gather(texts)]
        return np.concatenate([np.empty((0, len(self.classes_))), *parts])

    def score(
        self, texts: Iterable[Text], labels: Iterable[Any], sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the accuracy of `predict`."""
        guesses = self.predict(texts).tolist()
        pairs = zip(guesses, given_labels(labels, len(guesses), "text"), strict=True)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return float(np.average([normal_form(a) == normal_form(b) for a, b in pairs], weights=weights))

    def classify(self, texts: Iterable[Text], *, min_confidence: float = 0.0) -> list[Prediction]:
        """Return a `Prediction` for each text. One with less than `min_confidence` gets no label."""
        if not isinstance(min_confidence, Real) or not 0 <= min_confidence <= 1:
            raise bad_option("min_confidence", "a number from 0 to 1", min_confidence)
        found = (each for seen in self._gather(texts) for each in self._predictions(seen))
        return [each if each.confidence >= min_confidence else each._replace(label=None) for each in found]

    @staticmethod
    def _default_mover(**options: Any) -> Mover:
        options.setdefault("metric", "wrd" if options.get("order") else "overlap")
        return Mover(**options)

    def _fit(self, texts: list[CleanText], labels: Iterable[Any], others: list[CleanText]) -> HeldOut:
        """Out-of-scope examples are one more class, which comes last and is not in `classes_`."""
        classes, codes = classes_of(given_labels(labels, len(texts), "text"))
        texts, codes = texts + others, np.append(codes, np.full(len(others), len(classes)))
        if len(texts) * len(classes) > EXAMPLES_TIMES_CLASSES:
            raise LimitError(
                f"{len(texts):,} examples × {len(classes):,} classes is past the limit of "
                f"{EXAMPLES_TIMES_CLASSES:,}. Learn from a sample, or find the nearest example with a search."
            )
        index = Index.build(texts, self._given_mover())
        words = words_of(recipe_of(index.mover), texts)
        warn_of_contradictions([" ".join(each) for each in words], codes, "text")
        new = type(self)(self.mover)  # so that a fit that fails leaves this one as it was
        new.classes_, new._texts, new._codes = classes, texts, codes
        new._index, new.mover_ = index, index.mover
        new._features = Features.commonest(words, len(classes))
        held_out = new._learn(words)
        vars(self).update(vars(new))
        return held_out

    def _learn(self, words: list[list[str]]) -> HeldOut:
        codes, count, recipe = self._codes, len(self.classes_), recipe_of(self.mover_)
        random = calibration.random_texts(recipe, list(map(len, words)))
        self._unit = typical_distance(recipe, random)
        folds, is_first = calibration.folds_of(words, codes)
        folds[~np.array(list(map(bool, words))) | (codes == count)] = calibration.KEPT
        vectors, votes, nearest = self._read_examples(folds)
        if not vectors.any():
            raise ValueError("No example has a word that the model knows, so there is nothing to learn from.")
        counts = sparse.vstack([by_text(some, self._features.of_uses(some)) for some in batches(words, 1000)])
        counts = counts.tocsr()
        held = folds[folds != calibration.KEPT]
        heads = np.empty_like(votes)
        with progress("Learning", len(set(held)) + 1) as advance:
            for fold in np.unique(held):
                rest = folds != fold
                head = Svm.fit(self._features.kinds, counts[rest], vectors[rest], codes[rest])
                heads[held == fold] = head.scores(counts[~rest], vectors[~rest])
                advance(1)
            self._head = Svm.fit(self._features.kinds, counts, vectors, codes)
        is_scored = is_first & (folds != calibration.KEPT)
        once = is_first[folds != calibration.KEPT]
        parts = np.dstack([heads, votes])[once, :count]
        truth = codes[is_scored]
        self._weights = calibration.fitted_weights(parts, truth)
        scores = parts @ self._weights
        far: list[float] = []
        for seen in gather(self._index, random, TextWarnings()):
            is_far = seen.distances[:, 0] > self._unit / 2  # a random text may repeat an example by chance
            far += self._scores(seen)[is_far, :count].max(axis=1).tolist()
        guesses = scores.argmax(axis=1)
        self.cutoff_ = calibration.fitted_cutoff(scores.max(axis=1)[guesses == truth], np.array(far))
        return HeldOut(codes, folds, is_scored, guesses, nearest[once])

    def _read_examples(self, folds: Ints) -> tuple[Floats, Floats, Ints]:
        """Every example's mean vector. For the held-out ones, the other folds' votes and nearest class."""
        vectors: list[Array] = [np.empty(0)] * len(folds)
        votes, nearest = [np.empty((0, self._codes.max() + 1))], [np.empty(0, np.int64)]
        for is_held in (True, False):
            chosen = np.flatnonzero((folds != calibration.KEPT) == is_held)
            for seen in gather(
                self._index, [self._texts[at] for at in chosen], TextWarnings(), searches=is_held
            ):
                places, chosen = np.split(chosen, [len(seen.words)])
                for at, vector in zip(places, seen.vectors, strict=True):
                    vectors[at] = vector
                if is_held:
                    others = seen.without(folds[seen.examples] == folds[places, None])
                    votes.append(others.votes(self._codes, self._unit))
                    nearest.append(
                        np.where(others.distances[:, 0] < np.inf, self._codes[others.examples[:, 0]], -1)
                    )
        return np.array(np.broadcast_arrays(*vectors)), np.concatenate(votes), np.concatenate(nearest)

    def _gather(self, texts: Iterable[Text]) -> Iterator[Evidence]:
        self._check_fitted()
        clean = list(as_texts(texts))
        report = TextWarnings()
        with naming(lambda: numbered(texts=clean)):
            yield from gather(self._index, clean, report)
        report.warn()

    def _scores(self, seen: Evidence) -> Floats:
        """Each class's log odds, up to a constant for each text. They are all −inf for an empty text."""
        counts = by_text(seen.words, self._features.of_uses(seen.words))
        vectors = np.broadcast_to(seen.vectors, (len(seen.words), len(self._head.vector_weights)))
        scores = np.dstack([self._head.scores(counts, vectors), seen.votes(self._codes, self._unit)])
        is_read = vectors.any(axis=1) | (counts.sum(axis=1) > 0)
        return np.where(is_read[:, None], scores @ self._weights, -np.inf)

    def _probabilities(self, scores: Floats) -> Floats:
        count = len(self.classes_)
        frequencies = np.log(np.bincount(self._codes)[:count])
        return np.asarray(softmax(np.where(np.isinf(scores[:, :1]), frequencies, scores[:, :count]), axis=1))

    def _predictions(self, seen: Evidence) -> Iterator[Prediction]:
        scores = self._scores(seen)
        names = [*self.classes_.tolist(), None]
        probabilities = self._probabilities(scores)
        winners, rivals = np.argsort(-probabilities, axis=1, kind="stable")[:, :2].T
        for row, words in enumerate(self._deciding_words(seen, winners, rivals)):
            best, distance, at = winners.item(row), seen.distances.item(row, 0), seen.examples.item(row, 0)
            score = scores.item(row, best)
            is_in_scope = score >= max(self.cutoff_, scores.item(row, -1)) and score > -np.inf
            example, its_label = (
                (self._texts[at], names[self._codes[at]]) if distance < np.inf else (None, None)
            )
            label, confidence = names[best if is_in_scope else -1], probabilities.item(row, best)
            yield Prediction(label, confidence, names[best], words, example, its_label, distance, score)

    def _deciding_words(self, seen: Evidence, winners: Ints, rivals: Ints) -> Iterator[dict[str, float]]:
        uses = self._features.of_uses(seen.words)
        sizes = list(map(len, seen.words))
        owners = np.arange(len(sizes)).repeat(sizes)
        on_vectors = self._head.vector_weights.T
        shares = self._head.shares(by_text(seen.words, uses), uses, owners, winners, rivals)
        shares = self._weights[0] * (shares + seen.along(on_vectors[winners] - on_vectors[rivals]))
        for words, (start, stop) in zip(seen.words, pairwise(np.cumsum([0, *sizes])), strict=True):
            yield _heaviest(words, shares[start:stop].tolist())

    def _state(self) -> tuple[dict[str, Any], Mapping[str, Array]]:
        facts = {"classes": self.classes_.tolist(), "texts": self._texts, "features": self._features.names}
        numbers = np.array([self._unit, self.cutoff_, *self._weights])
        return facts, self._head._asdict() | {"codes": self._codes, "numbers": numbers}

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        classes, self._texts, self._codes = facts["classes"], facts["texts"], arrays.pop("codes")
        self.classes_ = np.array(classes, object if isinstance(classes[0], str) else None)
        numbers = arrays.pop("numbers")
        self._unit, self.cutoff_ = numbers[:2].tolist()
        self._weights = numbers[2:]
        self._features, self._head = Features(facts["features"]), Svm(**arrays)
        with warnings.catch_warnings():  # `fit` has said what is wrong with the examples
            warnings.simplefilter("ignore", WordMoverWarning)
            self._index = Index.build(self._texts, self.mover_)


def _heaviest(words: Sequence[str], shares: Sequence[float]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for word, share in zip(words, shares, strict=True):
        totals[word] = totals.get(word, 0) + share
    top = sorted(totals.items(), key=lambda item: -item[1])[:_MOST_WORDS]
    return {word: share for word, share in top if share > max(_LEAST_SHARE * top[0][1], 0)}
