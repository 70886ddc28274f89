"""Making the caller's mover ready for several passes over the same texts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from wordmover._mover.mover import Mover, mover_of, recipe_of
from wordmover._mover.recipe import Recipe
from wordmover._support.arrays import Array
from wordmover._text.model import Model, Passage
from wordmover._text.texts import CleanText
from wordmover._transport.metrics import METRICS, OVERLAP, WMD, WRD, Metric

Result = TypeVar("Result")
SYMMETRIC = WMD, WRD, OVERLAP


def prepared(mover: Mover, texts: Sequence[CleanText]) -> Recipe:
    """Fit IDF on these texts, unless the caller has, and embed no text in context twice."""
    recipe = recipe_of(mover)
    if recipe.needs_fit:
        recipe = recipe.fitted(texts)
    if not recipe.contextual:
        return recipe
    return replace(recipe, lexicon=recipe.lexicon.with_model(_Remembering(recipe.model)))


def each_metric(recipe: Recipe, metrics: Iterable[Metric], texts: Sequence[CleanText]) -> dict[str, Mover]:
    """A mover for each of these metrics and for the recipe's own, fitted on the texts where it must be."""
    variants = {metric.label: recipe.with_metric(metric) for metric in (*metrics, recipe.metric)}
    return {name: mover_of(each.fitted(texts) if each.needs_fit else each) for name, each in variants.items()}


def in_order(results: dict[str, Result]) -> dict[str, Result]:
    """The one-sided metrics go last, since programs may read the first four rows by position."""
    return dict(sorted(results.items(), key=lambda item: item[0] in METRICS))


class _Remembering(Model):
    def __init__(self, model: Model) -> None:
        self.name, self.english_only, self.lowercases = model.name, model.english_only, model.lowercases
        self._model = model
        self._known: dict[tuple[Any, ...], Array] = {}

    def in_context(self, passages: Sequence[Passage]) -> list[Array]:
        keys = [(text, *spans) for text, spans in passages]
        if new := {
            key: passage for key, passage in zip(keys, passages, strict=True) if key not in self._known
        }:
            self._known.update(zip(new, self._model.in_context(list(new.values())), strict=True))
        return [self._known[key] for key in keys]

    def vectors(self, words: Sequence[str]) -> Array:
        return self._model.vectors(words)

    def reference(self) -> dict[str, Any]:
        return self._model.reference()
