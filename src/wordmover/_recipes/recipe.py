"""The resolved options that determine a distance. The layers below `Mover` take a Recipe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

from wordmover._models.converter import Converter
from wordmover._models.model import Model, RememberingModel
from wordmover._support.arrays import Floats
from wordmover._support.scheduler import thread_count
from wordmover._text.languages import language_code
from wordmover._text.lexicon import Lexicon, stop_list
from wordmover._text.spelling import Spelling
from wordmover._text.texts import CleanText
from wordmover._text.typos import meant
from wordmover._text.weights import Collection, Weights
from wordmover._transport.metrics import Metric

UNFITTED = Weights("bm25", "")


class TermCache(dict[str, Any]):
    size = 0  # in bytes


@dataclass(frozen=True)
class Recipe:
    lexicon: Lexicon
    weights: Weights
    converter: Converter | None
    metric: Metric
    normalize: bool
    contextual: bool
    stop_language: str | None  # set if the stop words came from a language's list
    device: str | None
    layer: int | None
    threads: int | None  # as given, since a pickle may go to a machine with other cores
    rarity: Weights = UNFITTED  # each word's BM25 IDF, for a metric that needs a collection
    spelling: Spelling | None = None
    assumes_english: bool = False  # no language was given, so jobs check their texts
    # A cache of the terms of recently used words. A copy made with `replace` starts with an empty one.
    memo: TermCache = field(default_factory=TermCache, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"memo": TermCache()}

    @property
    def model(self) -> Model:
        return self.lexicon.model

    @property
    def cores(self) -> int:
        return thread_count(self.threads)

    @property
    def needs_fit(self) -> bool:
        return self.weights.needs_fit or (self.metric.needs_collection and self.rarity.needs_fit)

    def fitted(self, texts: Iterable[CleanText]) -> Self:
        if not (self.weights.is_fitted_kind or self.metric.needs_collection):
            return self
        if not (collection := self.count(texts)).texts:
            raise ValueError("IDF cannot be fitted on no texts.")
        return self.with_counts(collection)

    def count(self, texts: Iterable[CleanText]) -> Collection:
        drops_words = self.model.has_vocabulary and not self.spelling
        is_known = self.model.__contains__ if drops_words and self.metric.needs_collection else None
        documents: Iterable[list[str]] = map(self.lexicon.words, texts)
        if self.spelling:
            corrected = cache(self.meant)
            documents = (list(map(corrected, words)) for words in documents)
        return Collection.of(documents, is_known)

    def with_counts(self, collection: Collection) -> Self:
        return replace(
            self,
            weights=self.weights.fit(collection),
            metric=self.metric.with_mean_length(collection.words / max(collection.texts, 1) or 1.0),
            rarity=UNFITTED.fit(collection) if self.metric.needs_collection else UNFITTED,
        )

    def meant(self, word: str) -> str:
        """Return the word that a typo probably stands for, whose vector and weight it then takes.

        Without `spelling`, every word stands for itself.
        """
        if not self.spelling or word in self.model:
            return word
        likely = meant(word, self.lexicon.language)
        return likely if likely in self.model or not self.model.has_vocabulary else word

    def weigh(self, words: Sequence[str], meant: Sequence[str]) -> Floats:
        weights = self.weights(words if self.weights.kind == "mapping" else meant)
        return weights * self.rarity(meant) if self.metric.needs_collection else weights

    def with_metric(self, metric: Metric) -> Self:
        """Return the recipe with another metric. The `order` cost is kept if that metric supports it."""
        if metric.name == self.metric.name:
            return self
        metric = metric if metric.filling else metric.with_order(self.metric.cost.order)
        return replace(self, metric=metric, normalize=self.normalize or metric.needs_unit_vectors)

    def remembering(self) -> Self:
        """Return a recipe that embeds each text in context only once. Its memory grows with the texts."""
        if not self.contextual:
            return self
        return replace(self, lexicon=self.lexicon.with_model(RememberingModel(self.model)))

    def agrees(self, name: str, value: Any) -> bool:
        """Whether an option of `Mover`, once it is resolved, is what the recipe has."""
        if name == "weighting":
            prefers_sif = self.model.is_transformer and not self.contextual
            asked = Weights.named(value, self.lexicon.language, prefers_sif)
            # An option such as "idf" has no table until it is fitted, so only its kind is compared.
            return asked.kind == self.weights.kind and asked.table in (None, self.weights.table)
        if name == "stop_words" and isinstance(value, str) and self.stop_language:
            # Compare the languages, since a language's list may have changed since the recipe was saved.
            return language_code(value) == language_code(self.stop_language)
        if name == "stop_words":
            return stop_list(value) == self.lexicon.stop_words
        return bool(self.summary()[name] == (language_code(value) if name == "language" else value))

    def summary(self) -> dict[str, Any]:
        stop_words, tokenizer = self.lexicon.stop_words, self.lexicon.tokenizer
        return {
            "model": self.model.name,
            "metric": self.metric.name,
            "weighting": self.weights.kind,
            "contextual": self.contextual,
            "normalize": self.normalize,
            "stop_words": self.stop_language or (sorted(stop_words) if stop_words else None),
            "language": self.lexicon.language,
            "tokenizer": tokenizer and getattr(tokenizer, "__qualname__", type(tokenizer).__qualname__),
            "converter": self.converter is not None,
            "device": self.device,
            "layer": self.layer,
            "ceiling": self.metric.ceiling,
            "spelling": self.spelling.share if self.spelling else 0.0,
            "order": self.metric.cost.order,
        }
