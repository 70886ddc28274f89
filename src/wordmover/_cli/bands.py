"""Bands of distance with sample pairs, to help choose a threshold for duplicates or matches."""

from __future__ import annotations

import random
from collections.abc import Sequence
from concurrent.futures import Executor
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING, Any, NamedTuple

from wordmover._cli.terminal import cell, console, printable, table
from wordmover._explanation.wording import counted
from wordmover._support.ids import Id

if TYPE_CHECKING:
    from wordmover import Index
    from wordmover._text.texts import Text

_SAMPLE = 500
_PAIRS_SHOWN = 2
# Scales differ by model and metric, so the edges are quantiles: close together where duplicates are.
_QUANTILES = (0.01, 0.03, 0.1, 0.25, 0.5)
MATCH_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)


class Pair(NamedTuple):
    id_a: Id
    id_b: Id
    distance: float
    text_a: Text
    text_b: Text


class Band(NamedTuple):
    max_distance: float
    texts: int  # how many texts of the corpus have another within max_distance, estimated from the sample
    pairs: list[Pair]  # the farthest of the band, since they are what a threshold there would let in


class Survey(NamedTuple):
    texts: int
    sampled: int
    bands: list[Band]


def survey(index: Index, executor: Executor | None) -> Survey:
    """Search for the nearest other text of each of a seeded sample."""
    ids = index.ids
    sample = index.get([ids[at] for at in sample_of(len(ids))])
    found = index.search_many([record.text for record in sample], 2, executor=executor)
    nearest = []
    for record, hits in zip(sample, found, strict=True):
        if hit := next((hit for hit in hits if hit.id != record.id), None):
            nearest.append(Pair(record.id, hit.id, hit.distance, record.text, hit.text))
    return survey_of(nearest, len(ids), len(sample))


def sample_of(count: int) -> list[int]:
    return sorted(random.Random(0).sample(range(count), min(_SAMPLE, count)))


def survey_of(
    nearest: list[Pair], texts: int, sampled: int, quantiles: Sequence[float] = _QUANTILES
) -> Survey:
    nearest = sorted(nearest, key=lambda pair: pair.distance)
    bands: list[Band] = []
    below = 0
    for edge in _edges([pair.distance for pair in nearest], quantiles):
        within = sum(pair.distance <= edge for pair in nearest)
        distinct = {frozenset(map(str, pair[3:])): pair for pair in nearest[below:within]}
        bands.append(Band(edge, round(within * texts / sampled), [*distinct.values()][-_PAIRS_SHOWN:]))
        below = within
    return Survey(texts, sampled, bands)


def _edges(distances: list[float], quantiles: Sequence[float]) -> list[float]:
    """Round numbers at the quantiles of sorted distances. Exact copies get a band of their own."""
    positive = [distance for distance in distances if distance > 0]
    upward = Context(prec=2, rounding=ROUND_CEILING)
    edges = {float(upward.create_decimal(positive[int(q * len(positive))])) for q in quantiles if positive}
    return sorted(edges | ({0.0} if len(positive) < len(distances) else set()))


def survey_json(result: Survey) -> dict[str, Any]:
    bands = [band._asdict() | {"pairs": [pair._asdict() for pair in band.pairs]} for band in result.bands]
    return result._asdict() | {"bands": bands}


def show_survey(
    result: Survey, other: str = "another", kind: str = "duplicates", stderr: bool = False
) -> None:
    screen = console(stderr=stderr)
    if not result.bands:
        screen.print("There are no two texts to compare.")
        return
    estimated = result.sampled < result.texts
    scope = f"a seeded sample of {result.sampled:,} of the" if estimated else "all"
    screen.print(f"From the nearest neighbours of {scope} {result.texts:,} texts.")
    for band in result.bands:
        rounded = int(Context(prec=2).create_decimal(band.texts))
        count = f"about {counted(rounded, 'text')}" if estimated else counted(band.texts, "text")
        share = band.texts / result.texts
        screen.print(
            f"\nWithin {band.max_distance:g} of {printable(other)}: {count} ({share:.1%})", style="bold"
        )
        rows: list[list[Any]] = []
        for pair in band.pairs:
            rows += [pair.distance, pair.text_a], ["", cell(pair.text_b, "cyan")]
        screen.print(table(["", ""], rows, header=False))
    screen.print(f"\nChoose the last band whose pairs are {kind}, if any is, and pass it as --max-distance.")
