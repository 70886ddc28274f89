"""Sample groups at several thresholds, to help choose one."""

import random
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wordmover._matching.grouping.distinct_rows import DistinctRows
from wordmover._support.arrays import Ints
from wordmover._support.results import Result, Summary, SummaryTable
from wordmover._support.wording import counted
from wordmover._text.texts import as_string

THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7)
_GROUPS_SHOWN, _TEXTS_SHOWN = 3, 4


class GroupBand(NamedTuple):
    max_distance: float
    groups: int
    largest: int
    samples: list[list[str]]


@dataclass(frozen=True, repr=False)
class GroupBands(Result):
    """What each of several thresholds would give.

    Attributes:
        bands: For each threshold, its `max_distance`, the number of `groups`, the size of the `largest`, and
            `samples`: the texts of some groups that the previous threshold keeps apart.
    """

    rows: int
    bands: list[GroupBand]

    def _json(self) -> dict[str, Any]:
        return {"rows": self.rows, "bands": [band._asdict() for band in self.bands]}

    def summary(self) -> Summary:
        """Return a summary for each band."""
        tables = [SummaryTable(f"The groups of {counted(self.rows, 'row')}, by threshold.")]
        for limit, groups, largest, samples in self.bands:
            caption = f"Within {limit:g}: {counted(groups, 'group')}, of up to {counted(largest, 'row')}."
            rows = [["" if at else "•", text] for texts in samples for at, text in enumerate(texts)]
            tables.append(SummaryTable(f"{caption} New at this threshold:" if rows else caption, (), rows))
        return Summary(tables)


def group_bands(rows: DistinctRows) -> GroupBands:
    merges, thresholds = rows.merges_up_to(THRESHOLDS)
    bands = []
    earlier = np.arange(len(rows))
    for threshold in thresholds:
        groups = rows.groups(merges, threshold)
        sizes = np.bincount(groups)
        item_groups = groups[rows.first_rows]
        samples = _samples(rows, earlier, item_groups)
        bands.append(GroupBand(threshold, len(sizes), int(sizes.max(initial=0)), samples))
        earlier = item_groups
    return GroupBands(len(rows.item_of), bands)


def _samples(rows: DistinctRows, earlier: Ints, groups: Ints) -> list[list[str]]:
    """Return a sample of the newly merged groups, each as one text from each of its `earlier` groups."""
    parts: dict[int, dict[int, str]] = defaultdict(dict)
    for group, part, text in zip(groups.tolist(), earlier.tolist(), rows.texts, strict=True):
        parts[group].setdefault(part, as_string(text))
    joined = [list(texts.values())[:_TEXTS_SHOWN] for texts in parts.values() if len(texts) > 1]
    return random.Random(0).sample(joined, min(_GROUPS_SHOWN, len(joined)))
