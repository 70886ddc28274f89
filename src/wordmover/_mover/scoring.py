"""Scoring candidates against their references: distance, precision, recall and differences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import InitVar, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from wordmover._differences.by_sentence import differences_by_sentence
from wordmover._differences.differences import differences
from wordmover._differences.embedding import read_texts
from wordmover._differences.kinds import Difference
from wordmover._recipes.encoding import encode, text_batches
from wordmover._recipes.paired import between
from wordmover._recipes.recipe import Recipe
from wordmover._recipes.text_warnings import TextWarnings
from wordmover._support.arrays import Floats, Ints
from wordmover._support.forks import cached_property
from wordmover._support.progress import progress
from wordmover._support.results import as_json
from wordmover._text.sentences import is_long
from wordmover._text.texts import CleanText
from wordmover._transport.bags import Bags
from wordmover._transport.metrics import COVER, Metric


@dataclass(frozen=True, eq=False)
class Scores:
    """Arrays with one value for each candidate, against its best reference.

    Attributes:
        distance, similarity: By the mover's metric, from the candidate to the reference. Where either has no
            usable word, the distance is `inf` and the similarity is the metric's lowest.
        precision: The share of the candidate that the reference supports: 1 − cover(candidate, reference).
        recall: The share of the reference that the candidate covers: 1 − cover(reference, candidate).
        reference: Which list held the best reference, counting from 0.
    """

    distance: Floats
    similarity: Floats
    precision: Floats
    recall: Floats
    reference: Ints
    find_differences: InitVar[Callable[[], list[list[Difference]]]]

    def __post_init__(self, find_differences: Callable[[], list[list[Difference]]]) -> None:
        vars(self)["_find_differences"] = find_differences

    def to_dict(self) -> dict[str, Any]:
        """Return the arrays and the differences as lists, ready for JSON. An infinite distance is None."""
        names = "distance", "similarity", "precision", "recall", "reference"
        differences = [[each.to_dict() for each in row] for row in self.differences]
        return {name: as_json(getattr(self, name).tolist()) for name in names} | {"differences": differences}

    @cached_property
    def differences(self) -> list[list[Difference]]:
        """For each row, the material differences between its best reference (the source) and its candidate.

        They are computed on first access, sentence by sentence for long texts. They are not a fact check.
        """
        return list(vars(self)["_find_differences"]())


def score(
    recipe: Recipe, candidates: Sequence[CleanText], references: Sequence[Sequence[CleanText]]
) -> Scores:
    metric = recipe.metric
    cores = recipe.cores
    cover = COVER.with_ceiling(metric.ceiling)
    width = 1 + len(references)  # each row is a candidate followed by its references
    report = TextWarnings()
    parts = [np.empty((4, 0))]
    with progress("Comparing", len(candidates)) as advance:
        for batch in text_batches(recipe, zip(candidates, *references, strict=True), lambda row: row):
            texts = [text for row in batch for text in row]
            candidate_at = np.arange(len(batch)) * width
            bags, cover_bags, found = _encode_with_cover(recipe, cover, texts)
            distances = np.array(
                [between(bags, candidate_at, candidate_at + at, metric, cores) for at in range(1, width)]
            )
            best = distances.argmin(axis=0)
            reference_at = candidate_at + 1 + best
            precision = cover.similarity(between(cover_bags, candidate_at, reference_at, cover, cores))
            recall = cover.similarity(between(cover_bags, reference_at, candidate_at, cover, cores))
            parts.append(np.array([distances.min(axis=0), precision, recall, best]))
            report.add(found)
            advance(len(batch))
    report.warn()
    distance, precision, recall, best = np.hstack(parts)
    best = best.astype(np.int64)
    nearest = [references[which][row] for row, which in enumerate(best.tolist())]
    find = partial(_material_differences, recipe, candidates, nearest)
    return Scores(distance, metric.similarity(distance), precision, recall, best, find)


def _encode_with_cover(
    recipe: Recipe, cover: Metric, texts: list[CleanText]
) -> tuple[Bags, Bags, TextWarnings]:
    """Return the texts' bags for the recipe's metric and for `cover`, and any warnings about the texts."""
    if recipe.metric.mass is cover.mass and not recipe.metric.needs_collection:
        bags, *_, report = encode(recipe, texts)
        return bags, bags, report
    # The masses differ, so the words are weighed twice. A contextual model still runs only once.
    recipe = recipe.remembering()
    bags, *_, report = encode(recipe, texts)
    return bags, encode(replace(recipe, metric=cover, normalize=True), texts).bags, report


def _material_differences(
    recipe: Recipe, candidates: Sequence[CleanText], references: Sequence[CleanText]
) -> list[list[Difference]]:
    def long_texts(*pair: CleanText) -> list[str]:
        texts = [text for text in pair if isinstance(text, str)]
        return texts if len(texts) == 2 and any(map(is_long, texts)) else []

    pairs = list(zip(references, candidates, strict=True))
    found = []
    readings = read_texts(recipe, (text for pair in pairs if not long_texts(*pair) for text in pair))
    with progress("Finding differences", len(pairs)) as advance:
        for pair in pairs:
            some: Iterable[Difference]
            if texts := long_texts(*pair):
                some = differences_by_sentence(recipe, *texts)
            else:
                some = differences(next(readings), next(readings))
            found.append([each for each in some if each.material])
            advance(1)
    return found
