"""The distances between two lists of texts, row by row."""

from collections.abc import Sequence

import numpy as np

from wordmover._recipes.encoding import encode, text_batches
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.text_warnings import TextWarnings
from wordmover._support.arrays import Floats, Ints
from wordmover._support.progress import progress
from wordmover._text.texts import CleanText
from wordmover._transport.bags import Bags, measure
from wordmover._transport.metrics import Metric


def paired(recipe: Recipe, a: Sequence[CleanText], b: Sequence[CleanText]) -> tuple[Floats, TextWarnings]:
    report = TextWarnings()
    parts = [np.empty(0)]
    with progress("Comparing", len(a)) as advance:
        for batch in text_batches(recipe, zip(a, b, strict=True), lambda pair: pair):
            bags, *_, found = encode(recipe, [text for pair in batch for text in pair])
            firsts = np.arange(0, 2 * len(batch), 2)
            parts.append(between(bags, firsts, firsts + 1, recipe.metric, recipe.cores))
            report.add(found)
            advance(len(batch))
    return np.concatenate(parts), report


def between(bags: Bags, a: Ints, b: Ints, metric: Metric, threads: int) -> Floats:
    return measure(bags, bags, np.column_stack([a, b]).astype(np.int64), metric, threads)
