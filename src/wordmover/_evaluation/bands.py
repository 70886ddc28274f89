"""Bands of distance with sample pairs, to help choose a threshold for duplicates or matches."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from typing import Any, NamedTuple

from wordmover._support.ids import Id
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._text.texts import CleanText

_SAMPLE = 500
_PAIRS_SHOWN = 2


class SamplePair(NamedTuple):
    id_a: Id
    id_b: Id
    distance: float
    text_a: CleanText
    text_b: CleanText


class Band(NamedTuple):
    max_distance: float
    texts: int
    pairs: list[SamplePair]


@dataclass(frozen=True, repr=False)
class Bands(Result):
    """How many texts each of several distance thresholds would match, with sample pairs.

    Attributes:
        texts, sampled: How many texts there are, and how many of them were searched for.
        bands: For each threshold, its `max_distance`, an estimate of how many `texts` have another that near,
            and the farthest `pairs` within it.
    """

    texts: int
    sampled: int
    bands: list[Band]
    _other: str

    def _json(self) -> dict[str, Any]:
        bands = [band._asdict() | {"pairs": [pair._asdict() for pair in band.pairs]} for band in self.bands]
        return {"texts": self.texts, "sampled": self.sampled, "bands": bands}

    def summary(self) -> Summary:
        """Return a summary for each band."""
        if not self.bands:
            return Summary([SummaryTable("There are no two texts to compare.")])
        is_estimate = self.sampled < self.texts
        scope = f"a seeded sample of {self.sampled:,} of the" if is_estimate else "all"
        tables = [SummaryTable(f"From the nearest neighbours of {scope} {self.texts:,} texts.")]
        for limit, texts, pairs in self.bands:
            if is_estimate:
                rounded = int(Context(prec=2).create_decimal(texts))
                count = f"about {counted(rounded, 'text')}"
            else:
                count = counted(texts, "text")
            rows = [row for pair in pairs for row in ([pair.distance, pair.text_a], ["", pair.text_b])]
            caption = f"Within {limit:g} of {self._other}: {count} ({texts / self.texts:.1%})"
            tables.append(SummaryTable(caption, (), rows))
        return Summary(tables)


def sample_of(count: int) -> list[int]:
    return sorted(random.Random(0).sample(range(count), min(_SAMPLE, count)))


def bands_of(
    nearest: list[SamplePair], texts: int, sampled: int, quantiles: Sequence[float], other: str
) -> Bands:
    """Return bands whose edges are quantiles of the distances, rounded up to two significant digits.

    Fixed edges would not do, because the scale of the distances depends on the model and the metric.
    """
    nearest = sorted(nearest, key=lambda pair: pair.distance)
    positive = [pair.distance for pair in nearest if pair.distance > 0]
    upward = Context(prec=2, rounding=ROUND_CEILING)
    edges = {float(upward.create_decimal(positive[int(q * len(positive))])) for q in quantiles if positive}
    if len(positive) < len(nearest):
        edges.add(0.0)
    bands = []
    below = 0
    for edge in sorted(edges):
        within = sum(pair.distance <= edge for pair in nearest)
        distinct = {frozenset((str(pair.text_a), str(pair.text_b))): pair for pair in nearest[below:within]}
        bands.append(Band(edge, round(within * texts / sampled), [*distinct.values()][-_PAIRS_SHOWN:]))
        below = within
    return Bands(texts, sampled, bands, other)
