"""Aligned lists of texts: their distances, and each candidate's precision and recall."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wordmover._mover.encoding import encode, text_batches
from wordmover._mover.recipe import Recipe
from wordmover._mover.report import Report
from wordmover._support.arrays import Floats, Ints
from wordmover._support.progress import progress
from wordmover._text.texts import CleanText
from wordmover._transport.bags import Bags, measure
from wordmover._transport.metrics import COVER, Metric


@dataclass(frozen=True, eq=False)
class Scores:
    """Arrays with one value for each candidate, against its best reference.

    Attributes:
        distance, similarity: By the mover's metric, from the candidate to the reference. Where either has no
            usable word, the distance is `inf` and the similarity is the metric's lowest.
        precision: How much of the candidate the reference supports: 1 − cover(candidate, reference).
        recall: How much of the reference the candidate says: 1 − cover(reference, candidate).
        reference: Which list held the best reference, counting from 0.
    """

    distance: Floats
    similarity: Floats
    precision: Floats
    recall: Floats
    reference: Ints


def paired(recipe: Recipe, a: Sequence[CleanText], b: Sequence[CleanText]) -> Floats:
    report, parts = Report(), [np.empty(0)]
    with progress("Comparing", len(a)) as advance:
        for batch in text_batches(recipe, zip(a, b, strict=True), lambda pair: pair):
            bags, *_, found = encode(recipe, [text for pair in batch for text in pair])
            firsts = np.arange(0, 2 * len(batch), 2)
            parts.append(_between(bags, firsts, firsts + 1, recipe.metric, recipe.cores))
            report.add(found)
            advance(len(batch))
    report.warn()
    return np.concatenate(parts)


def score(
    recipe: Recipe, candidates: Sequence[CleanText], references: Sequence[Sequence[CleanText]]
) -> Scores:
    metric, cores, report, parts = recipe.metric, recipe.cores, Report(), [np.empty((4, 0))]
    cover, width = COVER.with_ceiling(metric.ceiling), 1 + len(references)
    with progress("Comparing", len(candidates)) as advance:
        for batch in text_batches(recipe, zip(candidates, *references, strict=True), lambda row: row):
            texts, own = [text for row in batch for text in row], np.arange(len(batch)) * width
            bags, cover_bags, found = _encode_with_cover(recipe, cover, texts)
            distances = np.array([_between(bags, own, own + at, metric, cores) for at in range(1, width)])
            best = distances.argmin(axis=0)
            sides = own, own + 1 + best
            uncovered = [_between(cover_bags, a, b, cover, cores) for a, b in (sides, sides[::-1])]
            parts.append(np.array([distances.min(axis=0), *map(cover.similarity, uncovered), best]))
            report.add(found)
            advance(len(batch))
    report.warn()
    distance, precision, recall, best = np.hstack(parts)
    return Scores(distance, metric.similarity(distance), precision, recall, best.astype(np.int64))


def _encode_with_cover(recipe: Recipe, cover: Metric, texts: list[CleanText]) -> tuple[Bags, Bags, Report]:
    """Return the texts' bags for the recipe's metric and for `cover`, and what is wrong with the texts."""
    if recipe.metric.mass is cover.mass and not recipe.metric.needs_collection:
        bags, *_, report = encode(recipe, texts)
        return bags, bags, report
    # The masses differ, so the words are weighed twice. A contextual model still runs only once.
    recipe = recipe.remembering()
    bags, *_, report = encode(recipe, texts)
    return bags, encode(replace(recipe, metric=cover, normalize=True), texts).bags, report


def _between(bags: Bags, a: Ints, b: Ints, metric: Metric, threads: int) -> Floats:
    return measure(bags, bags, np.column_stack([a, b]).astype(np.int64), metric, threads)
