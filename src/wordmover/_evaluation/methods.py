"""Making the caller's mover ready for several passes over the same texts."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from wordmover._mover.mover import Mover, mover_of, recipe_of
from wordmover._recipes.recipe import Recipe
from wordmover._text.texts import CleanText
from wordmover._transport.metrics import METRICS, OVERLAP, WMD, WRD, Metric

Result = TypeVar("Result")
SYMMETRIC = WMD, WRD, OVERLAP


def prepared(mover: Mover, texts: Sequence[CleanText]) -> Recipe:
    """Return the mover's recipe, fitted on the texts if it needs that, and caching contextual embeddings."""
    recipe = recipe_of(mover)
    if recipe.needs_fit:
        recipe = recipe.fitted(texts)
    return recipe.remembering()


def each_metric(recipe: Recipe, metrics: Iterable[Metric], texts: Sequence[CleanText]) -> dict[str, Mover]:
    """Return a mover for each of these metrics and for the recipe's own, fitted on the texts if needed."""
    variants = {metric.label: recipe.with_metric(metric) for metric in (*metrics, recipe.metric)}
    return {name: mover_of(each.fitted(texts) if each.needs_fit else each) for name, each in variants.items()}


def in_order(results: dict[str, Result]) -> dict[str, Result]:
    """Move the one-sided metrics to the end, since programs may read the first four rows by position."""
    return dict(sorted(results.items(), key=lambda item: item[0] in METRICS))
